"""`opwatch upgrade`."""

import math

from app.client.bench import Stopped, stoppable
from app.client.progress import erase_progress
from app.upgrades.comparison_report import ComparisonReport, spell_difference
from app.upgrades.measuring import Measurer, Versions, Workload


def qualify(versions: Versions, workload: Workload) -> ComparisonReport:
    measurer = Measurer(versions, workload)
    subject = f"{workload.name}, from {versions.title(0)} to {versions.title(1)}"
    try:
        with stoppable(math.inf):
            measurer.measure_ends()
    except Stopped as why:
        return ComparisonReport(subject, problems=[str(why)], signal=why.signal)
    finally:
        erase_progress()
    report = ComparisonReport.of(
        subject, measurer.best_at(0), measurer.best_at(1), measurer.labels, measurer.min_change
    )
    installed = spell_difference(measurer.installed_difference(0, 1))
    report.notes += [f"Installed packages that differ: {installed or 'none'}.", *measurer.doubts()]
    return report
