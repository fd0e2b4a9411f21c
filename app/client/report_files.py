"""Where a verdict goes. The files are written however the gate ends, so an earlier run's never stands in."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from app.client.report_junit import as_junit
from app.client.report_markdown import as_markdown
from app.client.report_text import print_verdict
from app.client.verdict import GateReport
from opsuite.errors import InputError, RunnerError


class ReportFiles:
    def __init__(self, markdown: Path | None, junit: Path | None, inputs: Sequence[Path | None]) -> None:
        wanted = (("--markdown", markdown, as_markdown), ("--junit", junit, as_junit))
        self._files = [(option, path, render) for option, path, render in wanted if path]
        taken = [path.resolve() for path in inputs if path]
        for option, path, _ in self._files:
            if path.resolve() in taken:
                raise InputError(option, f"{path} is another of this command's files, and would be overwritten")
            taken.append(path.resolve())
        # This finds a bad path before the work is done, and is what remains if the process is killed.
        self._write(GateReport(problems=["The command was killed, or has not finished."]))

    @contextmanager
    def telling_of_errors(self) -> Iterator[None]:
        try:
            yield
        except (InputError, RunnerError) as error:
            self._write(GateReport(problems=[str(error)]))
            raise

    def publish(self, verdict: GateReport) -> int:
        """Write and print it, and give its exit code."""
        self._write(verdict)
        print_verdict(verdict)
        return verdict.exit_code

    def _write(self, verdict: GateReport) -> None:
        for option, path, render in self._files:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(render(verdict), encoding="utf-8")
            except OSError as error:
                raise InputError(option, f"cannot write {path}: {error.strerror}") from None
