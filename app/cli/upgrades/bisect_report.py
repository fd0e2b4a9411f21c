"""The report of `bisect`: the cases, grouped by where they changed and how."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from app.cli.client.bench import Stopped
from app.cli.client.progress import one_line, tally
from app.cli.client.writers import ReportFiles, ReportSummary, Section, as_markdown
from app.cli.upgrades.measuring import Measurer
from app.compare.rules.bisection import Bisection, Bracket, BracketedChange, CaseKey
from app.compare.rules.wording import spell_difference, threshold_note, what_happened
from app.rules.verdicts import PairVerdict
from opsuite.commands.report import BAD_USAGE_OR_NOTHING_RAN
from opsuite.results import Json

FOUND, NO_CHANGE = 0, 1
_MOST_REASONS = 10
_HEADINGS = {"unsupported": "No longer supported", "supported": "Newly supported"}
_GOOD_NEWS = ("fixed", "faster", "supported")
_UNSEARCHED = {
    PairVerdict.STILL_FAILING: "wrong at both --good and --bad",
    PairVerdict.FASTER: "faster at --bad (swap --good and --bad to find where)",
    PairVerdict.WITHIN_NOISE: "unchanged",
    PairVerdict.NOT_COMPARED: "right at both --good and --bad, with no timings to compare",
}


@dataclass
class BisectReport:
    subject: str = ""
    lines: list[Json] = field(default_factory=list)  # one for each section
    sections: list[Section] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    signal: int | None = None

    @property
    def summary(self) -> ReportSummary:
        if self.problems:
            conclusion, code = "no verdict", 128 + self.signal if self.signal else BAD_USAGE_OR_NOTHING_RAN
        else:
            conclusion, code = ("found", FOUND) if self.lines else ("no change found", NO_CHANGE)
        exact = sum(line["exact"] for line in self.lines)
        return ReportSummary(
            subject=self.subject,
            conclusion=conclusion,
            exit_code=code,
            totals=tally({"change(s)": exact, "change(s) known only to lie in a range": len(self.lines) - exact}),
            sections=self.sections,
            notes=self.notes,
            problems=self.problems,
        )


def bisect_files(out: Path | None, markdown: Path | None, inputs: Sequence[Path | None]) -> ReportFiles[BisectReport]:
    wanted = {"--out": (out, _as_lines), "--markdown": (markdown, as_markdown)}
    return ReportFiles(wanted, lambda problem: BisectReport(problems=[problem]), inputs)


def report_of(
    measurer: Measurer, searches: Mapping[CaseKey, Bisection], stopped: Stopped | None = None
) -> BisectReport:
    """Build the report. If the search was stopped, it gives the ranges that had been reached."""
    versions, workload = measurer.versions, measurer.workload
    ends = f"{versions.subject} {versions.title(0)} to {versions.title(measurer.last)}"
    report = BisectReport(f"{workload.name} on {workload.backend}, from {ends}")
    groups: dict[tuple[Bracket, str], list[BracketedChange]] = defaultdict(list)
    for search in searches.values():
        for change in search.changes(versions.is_backwards):
            groups[change.step, change.kind].append(change)
    for (step, kind), changes in sorted(groups.items(), reverse=versions.is_backwards):
        _add_group(report, measurer, step, kind, changes)
    report.notes = list(dict.fromkeys(report.notes))
    ran = [search for search in searches.values() if search.was_executed]
    rest = Counter(_UNSEARCHED[search.verdict] for search in ran if not search.has_changed)
    if rest := rest + Counter({"not run": len(searches) - len(ran)}):
        report.notes.append(f"Cases not searched: {tally(rest)}.")
    if stopped:
        report.problems, report.signal = [str(stopped)], stopped.signal
    elif not ran:
        report.problems.append(f"Nothing was executed ({next(iter(measurer.tries.values()))[0][0].trouble}).")
    elif not groups:
        report.problems += measurer.blind_spots()
        report.notes.append("Only --good and --bad were tested, so a fault that came and went was not seen.")
        if workload.options.timing:
            report.notes.append(threshold_note(measurer.standard, ran[0].tries[0]))
    return report


def _add_group(
    report: BisectReport, measurer: Measurer, step: Bracket, kind: str, changes: list[BracketedChange]
) -> None:
    versions, labels = measurer.versions, measurer.labels
    older, newer = reversed(step) if versions.is_backwards else step
    between = range(step.good + 1, step.bad)
    before, after = versions.title(older), versions.title(newer)
    where = f"after {before}, and no later than {after}" if between else f"in {after}, after {before}"
    found = [change.pair.either for change in changes]
    names = [labels[each.case_id] + f" [{each.variant}]" * bool(each.variant) for each in found]
    rows = list(zip(names, map(_detail, changes), strict=True))
    heading = f"{_HEADINGS.get(kind, kind.capitalize())} {where} ({len(rows):,})"
    report.sections.append(Section(heading, "green" if kind in _GOOD_NEWS else "red", rows))
    reasons = {position: why for change in changes for position, why in change.skipped.items()}
    reasons |= {position: measurer.untestable[position] for position in between if position in measurer.untestable}
    for position in sorted(reasons)[:_MOST_REASONS]:
        report.notes.append(f"In doubt: {versions.title(position)} {reasons[position]}")
    if not between and (remark := versions.remark(older, newer)):
        report.notes.append(remark)
    others = measurer.installed_difference(older, newer)
    if len(others) > 1:
        report.notes.append(f"Packages that differ between {before} and {after}: {spell_difference(others)}.")
    report.lines.append(
        {
            "last_good": versions.names[step.good],
            "first_bad": versions.names[step.bad],
            "cases": [measurer.cases[key].canonical for key in dict.fromkeys(each.case_id for each in found)],
            "kind": kind,
            "changed_in": versions.names[newer],
            "exact": not between and not any(change.is_flaky for change in changes),
            "in_doubt": [versions.names[position] for position in between],
            "details": [one_line(f"{label}: {detail}") for label, detail in rows],
        }
    )


def _detail(change: BracketedChange) -> str:
    flaky = "fails only now and then, so it may have begun earlier: " * change.is_flaky
    return flaky + "gradually, over several versions: " * change.is_gradual + what_happened(change.pair)


def _as_lines(report: BisectReport) -> str:
    return "".join(json.dumps(line) + "\n" for line in report.lines)
