"""Comparing on this machine: two files for `compare`, and two versions in turns for `upgrade` and `gate`."""

import math
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from app.cli.client.bench import Stopped, stoppable
from app.cli.client.progress import erase_progress
from app.cli.client.reports import RunReport
from app.cli.client.uploads import name_of, open_upload
from app.cli.upgrades.measuring import Measurer
from app.compare.rules.comparison import compare, models_of
from app.compare.rules.gate import GateVerdict, conclude
from app.compare.rules.pairing import Pair, ResultSummary, pair_up
from app.compare.rules.standards import FOR_FILES, Standard
from app.compare.rules.wording import threshold_note
from app.imports import AUTO, read_file
from app.imports.upload import ImportOptions, Setting
from app.rules.names import name_some
from app.storage.results.ingest import Entry
from opsuite.errors import InputError
from opsuite.files import blaming
from opsuite.ops import OPS


def compare_files(base: Path, head: Path, options: ImportOptions, min_change: float | None) -> RunReport:
    """Compare two files of results, which are read as an import reads them."""
    sides = [_read(base, options), _read(head, options)]
    before, after = ([ResultSummary.of(entry.result, entry.checked) for entry in side] for side in sides)
    labels = {entry.case.id: entry.case.label for side in sides for entry in side}
    return _report(f"{head} against {base}", pair_up(before, after), FOR_FILES.with_min_change(min_change), labels)


def compare_in_turns(measurer: Measurer, *, is_gate: bool) -> RunReport:
    subject = f"{measurer.workload.name}, {measurer.versions.title(1)} against {measurer.versions.title(0)}"
    try:
        with stoppable(math.inf):
            measurer.measure_ends()
    except Stopped as why:
        return RunReport(subject, GateVerdict(problems=[str(why)]), is_gate, signal=why.signal)
    finally:
        erase_progress()
    pairs, notes = list(measurer.ends().values()), measurer.versions.notes(*measurer.setups_at_ends)
    report = _report(subject, pairs, measurer.standard, measurer.labels, measurer.blind_spots(), notes)
    report.is_gate = is_gate
    return report


def _report(
    subject: str,
    pairs: Sequence[Pair],
    standard: Standard,
    labels: Mapping[str, str],
    problems: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> RunReport:
    base, head = [found for pair in pairs for found in pair.base], [found for pair in pairs for found in pair.head]
    comparison = compare(pairs, standard, models_of(base, head))
    if not any(all(any(found.status.executed for found in side) for side in pair) for pair in pairs):
        cause = next((f" ({found.trouble})" for found in (*head, *base) if not found.status.executed), "")
        problems = [f"No case was executed on both sides{cause}."]
    if comparison.timed_pairs:
        notes = [threshold_note(standard, head), *notes]
    before, after = (name_some({f"{found.backend} on {found.device}" for found in side}) for side in (base, head))
    subject = f"{subject}: {after}" + f", against {before}" * (before != after)
    return RunReport(subject, conclude(comparison, problems, notes), False, labels, comparison=comparison)


def _read(path: Path, options: ImportOptions) -> list[Entry]:
    """Read a file's results. If it holds a history, keep only each backend's latest run."""
    entries: list[Entry] = []
    with open_upload(path) as file, blaming(path):
        setting = Setting(options, OPS, datetime.now(UTC), file_name=name_of(path) or "")
        for run in reversed(read_file(file, AUTO, setting).runs):
            later = {entry.result.backend for entry in entries}
            entries += [entry for entry in run.entries if entry.result.backend not in later]
    if not entries:
        raise InputError(str(path), "holds no results")
    return entries
