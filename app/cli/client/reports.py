"""The report of every command that compares, and the files that it can be written to."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from app.cli.client.progress import one_line, tally
from app.cli.client.writers import ReportFiles, ReportSummary, Section, as_markdown
from app.compare.rules.comparison import Comparison, compare
from app.compare.rules.gate import EFFECTS, Conclusion, GateFinding, GateVerdict
from app.compare.rules.judging import Excuse
from app.compare.rules.wording import WITH_CAUSES, spell_shift
from app.rules.cost import SUM_OF_OP_TIMES
from app.rules.outputs import OutputChange
from app.rules.verdicts import PairVerdict
from opsuite.cases.case import Catalog, parse_case
from opsuite.commands.report import ALL_PASSED, BAD_USAGE_OR_NOTHING_RAN, WENT_WRONG
from opsuite.errors import InputError
from opsuite.repro.markdown import printable

_EXIT_CODES = {
    Conclusion.PASSED: ALL_PASSED,
    Conclusion.BLOCKED: WENT_WRONG,
    Conclusion.NO_VERDICT: BAD_USAGE_OR_NOTHING_RAN,
}
_WHERE_NOTHING_IS_MERGED = {Conclusion.BLOCKED: "regression", Conclusion.PASSED: "no regression"}
_ONLY_COUNTED = (Excuse.NOT_RUN, Excuse.UNTIMED, PairVerdict.ONLY_HEAD, PairVerdict.WITHIN_NOISE)
_GOOD_NEWS = (PairVerdict.FIXED, PairVerdict.FASTER)
_JUNIT_TAGS = {Conclusion.BLOCKED: "failure", Conclusion.NO_VERDICT: "error"}
_OUTPUT_CHANGES = {
    OutputChange.NO_LONGER_DETERMINISTIC: "still right, but calls on the same inputs now give different bits",
    OutputChange.OUTPUT_CHANGED: "still right, but the same inputs give different bits",
}


@dataclass
class RunReport:
    subject: str = ""  # what ran, and against what
    verdict: GateVerdict = field(default_factory=GateVerdict)
    is_gate: bool = True
    labels: Mapping[str, str] = field(default_factory=dict)  # by case id
    catalog: Catalog = field(default_factory=dict)  # for cases without a label; a server may not know a checkout's ops
    comparison: Comparison = field(default_factory=lambda: compare([]))  # where it was made on this machine
    link: str | None = None
    signal: int | None = None  # the signal that stopped the command

    @property
    def summary(self) -> ReportSummary:
        verdict, counts = self.verdict, Counter(finding.kind for finding in self._ranked)
        words = {} if self.is_gate else _WHERE_NOTHING_IS_MERGED
        return ReportSummary(
            subject=self.subject,
            conclusion=words.get(verdict.conclusion, verdict.conclusion),
            exit_code=128 + self.signal if self.signal else _EXIT_CODES[verdict.conclusion],
            totals=tally({kind if count == 1 else _plural(kind): count for kind, count in counts.items()}),
            sections=list(self._sections()),
            notes=[*self._means(), *verdict.notes, *([SUM_OF_OP_TIMES] if verdict.costs else [])],
            problems=verdict.problems,
            link=self.link,
        )

    def name_of(self, case_id: str, variant: str | None, backend: str, device: str) -> str:
        where = f", {backend} on {device}" * self._has_several_targets
        return self._labels[case_id] + (f" [{variant}]" if variant else "") + where

    def title_of(self, finding: GateFinding) -> str:
        return self.name_of(finding.case_id, finding.variant, finding.backend, finding.device)

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {each.case_id: self.labels.get(each.case_id) or self._label(each) for each in self.verdict.findings}

    def _label(self, finding: GateFinding) -> str:
        try:
            return parse_case(finding.case, self.catalog).label
        except InputError:  # a case of the baseline whose op is gone
            return json.dumps(finding.case, ensure_ascii=False)

    @cached_property
    def _has_several_targets(self) -> bool:
        present = (each for each in self.verdict.findings if each.verdict is not PairVerdict.ONLY_BASE)
        return len({(each.backend, each.device) for each in present}) > 1

    @cached_property
    def _ranked(self) -> list[GateFinding]:
        """The findings with blocking ones first. Within a kind, the costliest change comes first."""
        effects, verdicts = list(Conclusion), list(EFFECTS)
        return sorted(self.verdict.findings, key=lambda f: (effects.index(f.effect), verdicts.index(f.verdict)))

    def _sections(self) -> Iterator[Section]:
        kinds: dict[str, list[GateFinding]] = {}
        for finding in self._ranked:
            if (finding.excuse or finding.verdict) not in _ONLY_COUNTED:
                kinds.setdefault(finding.kind, []).append(finding)
        for kind, some in kinds.items():
            blocks = some[0].effect is Conclusion.BLOCKED
            yield Section(
                f"{kind.capitalize()} ({len(some):,}{', blocking' * (blocks and self.is_gate)})",
                "red" if blocks else "green" if some[0].verdict in _GOOD_NEWS else "yellow",
                [(self.title_of(finding), finding.detail) for finding in some],
            )
        rest = (finding for finding in self._ranked if finding.shifts and finding.verdict not in WITH_CAUSES)
        if rows := [(self.title_of(finding), "; ".join(map(spell_shift, finding.shifts))) for finding in rest]:
            yield Section(f"Other measures that changed ({len(rows):,})", "yellow", rows)
        for change, meaning in _OUTPUT_CHANGES.items():
            if rows := [(self.title_of(finding), meaning) for finding in self._ranked if finding.output is change]:
                yield Section(f"{change.replace('_', ' ').capitalize()} ({len(rows):,})", "yellow", rows)
        if rows := [(cost.subject, cost.summary) for cost in self.verdict.costs]:
            yield Section("Cost to each model, per step", "yellow", rows)

    def _means(self) -> Iterator[str]:
        comparison = self.comparison
        if mean := comparison.geometric_mean:
            yield f"Geometric mean: {mean:.2f}× the time, over {comparison.timed_pairs:,} timed case(s)."
        if mean := comparison.weighted_mean:
            yield f"Weighted by calls: {mean:.2f}× the time, over {comparison.weighted_pairs:,} case(s)."


def report_files(inputs: Sequence[Path | None], **paths: Path | None) -> ReportFiles[RunReport]:
    """Set up the report files. Each keyword of `paths` is the name of a command-line option."""
    writers: dict[str, Callable[[RunReport], str]] = {
        "markdown": as_markdown,
        "junit": _as_junit,
        "html": _as_html,
        "out_from": partial(_as_lines, "base"),
        "out_to": partial(_as_lines, "head"),
    }
    wanted = {f"--{name.replace('_', '-')}": (path, writers[name]) for name, path in paths.items()}
    return ReportFiles(wanted, lambda problem: RunReport(verdict=GateVerdict(problems=[problem])), inputs)


def _as_html(report: RunReport) -> str:
    from app.http.web.rendering import render_file  # it brings in the whole web service

    return render_file("comparison_file.html", report=report)


def _as_lines(side: str, report: RunReport) -> str:
    results = (getattr(pair, side) for pair in report.comparison.pairs)
    return "".join(json.dumps(found.whole.to_json()) + "\n" for found in results if found)


def _as_junit(report: RunReport) -> str:
    """Write JUnit XML with a test for each case, and one for the run as a whole."""
    verdict, root = report.verdict, Element("testsuites")
    suite = SubElement(root, "testsuite", name=one_line(f"opwatch {report.subject}"))
    whole = SubElement(suite, "testcase", classname="opwatch", name="the run can be judged")
    if verdict.problems:
        _explain(whole, "error", "no verdict", "\n".join(verdict.problems))
    SubElement(whole, "system-out").text = printable("\n".join([*verdict.notes, report.link or ""]))
    for finding in verdict.findings:
        test = SubElement(
            suite, "testcase", classname=one_line(finding.device), name=one_line(report.title_of(finding))
        )
        is_amiss = finding.verdict is PairVerdict.STILL_FAILING or finding.excuse not in (None, Excuse.UNTIMED)
        # Skipped means that it neither passed nor blocks.
        if tag := _JUNIT_TAGS.get(finding.effect, "skipped" if is_amiss else None):
            _explain(test, tag, finding.kind, finding.detail)
        else:
            SubElement(test, "system-out").text = one_line(f"{finding.kind} {finding.detail}")
    paths = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    for element in (root, suite):
        element.attrib |= {name: str(len(suite.findall(path))) for name, path in paths.items()}
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _explain(test: Element, tag: str, kind: str, detail: str) -> None:
    """Add a failure, error or skip to the test. XML cannot hold most control characters, so they are escaped."""
    SubElement(test, tag, message=one_line(f"{kind}: {detail}")).text = printable(detail)


def _plural(kind: str) -> str:
    return re.sub(r"\b(failure|issue|plan|bound)\b", r"\1s", kind)
