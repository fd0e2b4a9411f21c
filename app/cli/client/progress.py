"""Progress, on standard error: one line that is redrawn on a terminal, and a line now and then in a log."""

import shutil
import sys
import time

import typer

from opsuite.repro.markdown import printable

LOG_EVERY_S = 15.0
_ERASE_LINE = "\r\x1b[K"


def one_line(text: str) -> str:
    """Flatten and escape a kernel's or a server's text, so it can neither control the terminal nor forge a line."""
    return printable(" ".join(text.split()))


def say(text: str) -> None:
    erase_progress()
    typer.echo(one_line(text), err=True)


def erase_progress() -> None:
    if sys.stderr.isatty():
        typer.echo(_ERASE_LINE, err=True, nl=False)


class ProgressLine:
    def __init__(self) -> None:
        self._stage = self._counts = ""
        self._shown_at = time.monotonic()

    def show(self, stage: str, counts: str) -> None:
        """Show the progress. A log gets each new stage at once, but new counts only every LOG_EVERY_S."""
        line, now = one_line(f"{stage}: {counts}"), time.monotonic()
        if sys.stderr.isatty():
            typer.echo(_ERASE_LINE + line[: shutil.get_terminal_size().columns - 1], err=True, nl=False)
        elif stage != self._stage or (counts != self._counts and now - self._shown_at >= LOG_EVERY_S):
            self._stage, self._counts, self._shown_at = stage, counts, now
            typer.echo(line, err=True)


def tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def so_far(done: int, total: int, counts: dict[str, int]) -> str:
    return f"{done:,} of {total:,} cases" + (f" ({tally(counts)})" if done else "")
