"""The gate's verdict as a report, and as JUnit XML."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from app.client.progress import one_line, tally
from app.client.writers import ReportFiles, Section, Summary, as_markdown
from app.compare.rules.gate import BLOCKING, UNDECIDED, Conclusion, FindingKind, GateFinding, GateVerdict
from app.rules.cost import SUM_OF_OP_TIMES, ModelCost, greatest_share
from opsuite.cases import Catalog, parse_case
from opsuite.errors import InputError
from opsuite.report import ALL_PASSED, BAD_USAGE_OR_NOTHING_RAN, WENT_WRONG
from opsuite.repro.markdown import printable

_EXIT_CODES = {
    Conclusion.PASSED: ALL_PASSED,
    Conclusion.BLOCKED: WENT_WRONG,
    Conclusion.NO_VERDICT: BAD_USAGE_OR_NOTHING_RAN,
}
_ONLY_COUNTED = (FindingKind.NOT_RUN, FindingKind.UNTIMED, FindingKind.NEW, FindingKind.UNCHANGED, FindingKind.PASSED)
_GOOD_NEWS = (FindingKind.FIXED, FindingKind.FASTER)
_JUNIT_TAGS = {
    **dict.fromkeys(BLOCKING, "failure"),
    **dict.fromkeys(UNDECIDED, "error"),
    # Neither green nor in the way.
    **dict.fromkeys(
        (FindingKind.OLD_FAILURE, FindingKind.KNOWN, FindingKind.PLAN_GONE, FindingKind.NOT_RUN), "skipped"
    ),
}


@dataclass
class Report:
    subject: str = ""  # what ran, and against what
    verdict: GateVerdict = field(default_factory=GateVerdict)
    catalog: Catalog = field(default_factory=dict)  # the server may not know a checkout's own ops
    link: str | None = None
    signal: int | None = None  # the one that stopped the gate

    @property
    def summary(self) -> Summary:
        counts = Counter(finding.kind for finding in self.verdict.findings)
        return Summary(
            subject=self.subject,
            conclusion=self.verdict.conclusion,
            exit_code=128 + self.signal if self.signal else _EXIT_CODES[self.verdict.conclusion],
            totals=tally({kind if counts[kind] == 1 else _plural(kind): counts[kind] for kind in FindingKind}),
            sections=list(self._sections()),
            notes=[*self.verdict.notes, *([SUM_OF_OP_TIMES] if self.verdict.costs else [])],
            problems=self.verdict.problems,
            link=self.link,
        )

    def name_of(self, finding: GateFinding) -> str:
        try:
            label = parse_case(finding.case, self.catalog).label
        except InputError:  # a case of the baseline whose op is gone
            label = json.dumps(finding.case, ensure_ascii=False)
        return label + (f" [{finding.variant}]" if finding.variant else "")

    def _sections(self) -> Iterator[Section]:
        """Each kind that is worth listing, worst first, with its heading and its cases, the costliest change first."""
        ranked = sorted(self.verdict.findings, key=lambda f: (-greatest_share(f.costs), -max(f.ratio, 1 / f.ratio)))
        name_devices = len({finding.device for finding in ranked}) > 1
        for kind in FindingKind:
            if kind not in _ONLY_COUNTED and (some := [finding for finding in ranked if finding.kind is kind]):
                heading = f"{kind.capitalize()} ({len(some):,}{', blocking' * (kind in BLOCKING)})"
                rows = [(self.name_of(f) + f" on {f.device}" * name_devices, f.detail) for f in some]
                yield Section(heading, "red" if kind in BLOCKING else "green" if kind in _GOOD_NEWS else "yellow", rows)
        yield from cost_sections(self.verdict.costs)


def cost_sections(costs: Sequence[ModelCost]) -> list[Section]:
    rows = [(cost.subject, cost.summary) for cost in costs]
    return [Section("Cost to each model, per step", "yellow", rows)] if rows else []


def report_files(markdown: Path | None, junit: Path | None, inputs: Sequence[Path | None]) -> ReportFiles[Report]:
    wanted = {"--markdown": (markdown, as_markdown), "--junit": (junit, _as_junit)}
    return ReportFiles(wanted, lambda problem: Report(verdict=GateVerdict(problems=[problem])), inputs)


def _as_junit(report: Report) -> str:
    """A test for each case, and one for the run as a whole."""
    verdict, root = report.verdict, Element("testsuites")
    suite = SubElement(root, "testsuite", name=one_line(f"opwatch {report.subject}"))
    whole = SubElement(suite, "testcase", classname="opwatch", name="the run can be judged")
    if verdict.problems:
        _explain(whole, "error", "no verdict", "\n".join(verdict.problems))
    SubElement(whole, "system-out").text = printable("\n".join([*verdict.notes, report.link or ""]))
    for finding in verdict.findings:
        test = SubElement(suite, "testcase", classname=one_line(finding.device), name=one_line(report.name_of(finding)))
        if tag := _JUNIT_TAGS.get(finding.kind):
            _explain(test, tag, finding.kind, finding.detail)
        else:
            SubElement(test, "system-out").text = one_line(f"{finding.kind} {finding.detail}")
    paths = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    for element in (root, suite):
        element.attrib |= {name: str(len(suite.findall(path))) for name, path in paths.items()}
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _explain(test: Element, tag: str, kind: str, detail: str) -> None:
    """XML cannot hold most control characters even as references, so `printable` spells them out."""
    SubElement(test, tag, message=one_line(f"{kind}: {detail}")).text = printable(detail)


def _plural(kind: FindingKind) -> str:
    return re.sub(r"\b(failure|issue|plan|timing)\b", r"\1s", kind)
