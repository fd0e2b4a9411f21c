"""The gate's verdict for a terminal, as Markdown and as JUnit XML."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import typer

from app.client.progress import one_line, tally
from app.rules.gate import BLOCKING, UNDECIDED, Conclusion, FindingKind, GateFinding, GateVerdict
from opsuite.cases import Catalog, parse_case
from opsuite.errors import InputError, RunnerError
from opsuite.report import ALL_PASSED, BAD_USAGE_OR_NOTHING_RAN, WENT_WRONG
from opsuite.repro.markdown import code, printable, table

# So that the worst report still fits in a comment on GitHub, which holds 65,536 characters.
MOST_ROWS = 100
MOST_ROWS_OF_A_KIND = 30
LONGEST_CELL = 200
LONGEST_NOTE = 1000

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
    def exit_code(self) -> int:
        return 128 + self.signal if self.signal else _EXIT_CODES[self.verdict.conclusion]

    @property
    def totals(self) -> str:
        counts = Counter(finding.kind for finding in self.verdict.findings)
        return tally({kind if counts[kind] == 1 else _plural(kind): counts[kind] for kind in FindingKind})

    def name_of(self, finding: GateFinding) -> str:
        try:
            label = parse_case(finding.case, self.catalog).label
        except InputError:  # a case of the baseline whose op is gone
            label = json.dumps(finding.case, ensure_ascii=False)
        return label + (f" [{finding.variant}]" if finding.variant else "")

    def sections(self) -> Iterator[tuple[FindingKind, str, list[tuple[str, str]]]]:
        """Each kind that is worth listing, worst first, with its heading and its cases, the greatest change first."""
        ranked = sorted(self.verdict.findings, key=lambda finding: -max(finding.ratio, 1 / finding.ratio))
        name_devices = len({finding.device for finding in ranked}) > 1
        for kind in FindingKind:
            if kind not in _ONLY_COUNTED and (some := [finding for finding in ranked if finding.kind is kind]):
                heading = f"{kind.capitalize()} ({len(some):,}{', blocking' * (kind in BLOCKING)})"
                yield kind, heading, [(self.name_of(f) + f" on {f.device}" * name_devices, f.detail) for f in some]


class ReportFiles:
    """They are written however the gate ends, so that an earlier run's never stand in."""

    def __init__(self, markdown: Path | None, junit: Path | None, inputs: Sequence[Path | None]) -> None:
        wanted = (("--markdown", markdown, _as_markdown), ("--junit", junit, _as_junit))
        self._files = [(option, path, render) for option, path, render in wanted if path]
        taken = [path.resolve() for path in inputs if path]
        for option, path, _ in self._files:
            if path.resolve() in taken:
                raise InputError(option, f"{path} is another of this command's files, and would be overwritten")
            taken.append(path.resolve())
        # This finds a bad path before the work is done, and is what remains if the process is killed.
        self._write(Report(verdict=GateVerdict(problems=["The command was killed, or has not finished."])))

    @contextmanager
    def telling_of_errors(self) -> Iterator[None]:
        try:
            yield
        except (InputError, RunnerError) as error:
            self._write(Report(verdict=GateVerdict(problems=[str(error)])))
            raise

    def publish(self, report: Report) -> int:
        """Write and print it, and give its exit code."""
        self._write(report)
        _print(report)
        return report.exit_code

    def _write(self, report: Report) -> None:
        for option, path, render in self._files:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(render(report), encoding="utf-8")
            except OSError as error:
                raise InputError(option, f"cannot write {path}: {error.strerror}") from None


def _print(report: Report) -> None:
    """Every line begins with text of ours, since a CI system takes some beginnings for commands."""
    typer.secho(one_line(f"Results of {report.subject}"), bold=True)
    for kind, heading, rows in report.sections():
        typer.secho(f"\n{heading}", fg="red" if kind in BLOCKING else "green" if kind in _GOOD_NEWS else "yellow")
        for case, detail in rows:
            typer.echo(f"  - {one_line(f'{case}: {detail}')}")
    typer.echo()
    for note in report.verdict.notes:
        typer.echo(one_line(note))
    for problem in report.verdict.problems:
        typer.secho(one_line(problem), fg="red")
    conclusion = ": ".join(filter(None, (report.verdict.conclusion.capitalize(), report.totals)))
    typer.secho(f"{conclusion}. {report.link or ''}".strip(), fg="red" if report.exit_code else "green", bold=True)


def _as_markdown(report: Report) -> str:
    """For a job summary or a pull request's comment. All text that is not ours stands in code spans."""
    parts = [f"## opwatch: {report.verdict.conclusion}"]
    if report.subject:
        link = f" ([the run]({quote(report.link, safe=':/%[]')}))" if report.link else ""
        parts.append(_span(report.subject, LONGEST_NOTE) + link)
    parts += [f"**Problem:** {_span(problem, LONGEST_NOTE)}" for problem in report.verdict.problems]
    parts += [f"{report.totals}."] if report.totals else []
    room = MOST_ROWS
    for _, heading, rows in report.sections():
        parts.append(f"### {heading}")
        shown = rows[: min(room, MOST_ROWS_OF_A_KIND)]
        room -= len(shown)
        parts += [table(["Case", "What happened"], [list(map(_span, row)) for row in shown])] if shown else []
        parts += [f"{len(rows) - len(shown):,} more are in the log."] if len(rows) > len(shown) else []
    parts += [f"Note: {_span(note, LONGEST_NOTE)}" for note in report.verdict.notes]
    return "\n\n".join(parts) + "\n"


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


def _span(text: str, longest: int = LONGEST_CELL) -> str:
    line = one_line(text)
    return code(line if len(line) <= longest else line[: longest - 1] + "…")


def _plural(kind: FindingKind) -> str:
    return re.sub(r"\b(failure|issue|plan|timing)\b", r"\1s", kind)
