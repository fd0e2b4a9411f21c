"""A command's report in a terminal and as Markdown, and the files that it goes to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar
from urllib.parse import quote

import typer

from app.cli.client.progress import one_line
from opsuite.errors import InputError, RunnerError
from opsuite.repro.markdown import code, table

# So that the worst report still fits in a comment on GitHub, which holds 65,536 characters.
MOST_ROWS = 100
MOST_ROWS_OF_A_KIND = 30
LONGEST_CELL = 200
LONGEST_NOTE = 1000


class Section(NamedTuple):
    heading: str  # never a user's text, since it is not escaped
    colour: Literal["red", "yellow", "green"]
    rows: list[tuple[str, str]]  # a case, and what happened to it


@dataclass(frozen=True, kw_only=True)
class ReportSummary:
    subject: str  # what ran, and against what
    conclusion: str
    exit_code: int
    totals: str
    sections: Sequence[Section]
    notes: Sequence[str]
    problems: Sequence[str]  # why there can be no verdict
    link: str | None = None


class Summarised(Protocol):
    @property
    def summary(self) -> ReportSummary: ...


ReportT = TypeVar("ReportT", bound=Summarised)


class ReportFiles(Generic[ReportT]):
    """A command's report files. They are written however the command ends, so a stale report is never left behind."""

    def __init__(
        self,
        wanted: Mapping[str, tuple[Path | None, Callable[[ReportT], str]]],
        failed: Callable[[str], ReportT],
        inputs: Sequence[Path | None],
    ) -> None:
        """`wanted` has each option's file and writer. `failed` builds the report for an error message."""
        self._files = [(option, path, render) for option, (path, render) in wanted.items() if path]
        self._failed = failed
        taken = [path.resolve() for path in inputs if path]
        for option, path, _ in self._files:
            if path.resolve() in taken:
                raise InputError(option, f"{path} is used twice by this command, and would be overwritten")
            taken.append(path.resolve())
        # This finds a bad path before the work is done, and is what remains if the process is killed.
        self._write(failed("The command was killed, or has not finished."))

    @contextmanager
    def telling_of_errors(self) -> Iterator[None]:
        try:
            yield
        except (InputError, RunnerError) as error:
            self._write(self._failed(str(error)))
            raise

    def publish(self, report: ReportT) -> int:
        """Write and print the report, and return its exit code."""
        self._write(report)
        _print(summary := report.summary)
        return summary.exit_code

    def _write(self, report: ReportT) -> None:
        for option, path, render in self._files:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(render(report), encoding="utf-8", errors="backslashreplace")
            except OSError as error:
                raise InputError(option, f"cannot write {path}: {error.strerror}") from None


def _print(report: ReportSummary) -> None:
    """Print the report. No line starts with a user's text, since CI systems treat some prefixes as commands."""
    typer.secho(one_line(f"Results of {report.subject}"), bold=True)
    for heading, colour, rows in report.sections:
        typer.secho(f"\n{heading}", fg=colour)
        for case, detail in rows:
            typer.echo(f"  - {one_line(f'{case}: {detail}')}")
    typer.echo()
    for note in report.notes:
        typer.echo(one_line(note))
    for problem in report.problems:
        typer.secho(one_line(problem), fg="red")
    conclusion = ": ".join(filter(None, (report.conclusion.capitalize(), report.totals)))
    typer.secho(f"{conclusion}. {report.link or ''}".strip(), fg="red" if report.exit_code else "green", bold=True)


def as_markdown(whole: Summarised) -> str:
    """Write Markdown for a job summary or a pull request's comment. All text from outside goes in code spans."""
    report = whole.summary
    parts = [f"## opwatch: {report.conclusion}"]
    if report.subject:
        link = f" ([the run]({quote(report.link, safe=':/%[]')}))" if report.link else ""
        parts.append(_span(report.subject, LONGEST_NOTE) + link)
    parts += [f"**Problem:** {_span(problem, LONGEST_NOTE)}" for problem in report.problems]
    parts += [f"{report.totals}."] if report.totals else []
    room = MOST_ROWS
    for heading, _, rows in report.sections:
        parts.append(f"### {heading}")
        shown = rows[: min(room, MOST_ROWS_OF_A_KIND)]
        room -= len(shown)
        parts += [table(["Case", "What happened"], [list(map(_span, row)) for row in shown])] if shown else []
        parts += [f"{len(rows) - len(shown):,} more are in the log."] if len(rows) > len(shown) else []
    parts += [f"Note: {_span(note, LONGEST_NOTE)}" for note in report.notes]
    return "\n\n".join(parts) + "\n"


def _span(text: str, longest: int = LONGEST_CELL) -> str:
    line = one_line(text)
    return code(line if len(line) <= longest else line[: longest - 1] + "…")
