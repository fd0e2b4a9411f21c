"""`opwatch compare`: two files, read as an import reads them and judged as the service judges two runs."""

from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

from app.client.uploads import read_results_file
from app.compare.rules.comparison import Measurement
from app.importers.opwatch_lines import read_opwatch_lines
from app.importers.upload import OWN_FORMAT, ImportOptions, Setting, Upload
from app.results.ingest import Entry
from app.rules.verdicts import COMPARISON
from app.upgrades.comparison_report import ComparisonReport
from opsuite.errors import InputError
from opsuite.files import blaming
from opsuite.ops import OPS


def compare_files(base: Path, head: Path, min_change: float | None) -> ComparisonReport:
    sides = [_read(base), _read(head)]
    before, after = ([Measurement.of(entry.result, entry.checked) for entry in side] for side in sides)
    labels = {entry.case.id: entry.case.label for side in sides for entry in side}
    report = ComparisonReport.of(f"{head} against {base}", before, after, labels, min_change or COMPARISON.min_change)
    if report.comparison.timed_pairs and any(found.on_cpu for found in after):
        report.notes.append("One timing on a CPU can be off by far more than that. `opwatch upgrade` measures again.")
    return report


def _read(path: Path) -> list[Entry]:
    content = read_results_file(path)
    with blaming(path):
        upload = Upload(BytesIO(content))
        if upload.apparent_format not in (OWN_FORMAT, None):
            raise InputError("format", f"it is from {upload.apparent_format}; import it, and compare on the server")
        entries = list(read_opwatch_lines(upload, Setting(ImportOptions(), OPS, datetime.now(UTC))).entries)
    if not entries:
        raise InputError(str(path), "holds no results")
    return entries
