"""Putting untrusted text into Markdown, so that it is never read as markup."""

import re
from collections.abc import Sequence


def printable(text: str) -> str:
    """Escape control characters other than the newline, and anything that UTF-8 cannot encode."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def code(text: str) -> str:
    line = printable(" ".join(text.split()))
    ticks = _more_ticks_than_in(line, 1)
    return f"{ticks} {line} {ticks}" if "`" in line or not line else f"`{line}`"


def block(text: str, language: str = "text") -> str:
    fence = _more_ticks_than_in(text, 3)
    return f"{fence}{language}\n{printable(text).strip(chr(10))}\n{fence}"


def table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A Markdown table. Bars in a cell become broken bars, since renderers disagree on escaping them."""
    lines = (head, ["---"] * len(head), *rows)
    return "\n".join(f"| {' | '.join(cell.replace('|', chr(0xA6)) for cell in cells)} |" for cells in lines)


def _more_ticks_than_in(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
