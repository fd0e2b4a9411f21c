"""A CSV file as people and spreadsheets save it: its rows, and the numbers and dates in its cells."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

from dateutil import parser

from app.rules.limits import checked_date
from app.rules.names import tidy_name
from opsuite.errors import InputError
from opsuite.spec.schema import brief

_SAMPLE_ROWS = 50
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # as an East Asian keyboard types ASCII
_MISSING = ("", "-", "--", "–", "\u2014", "n/a", "na", "#n/a", "null", "none")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf|infinity)", re.IGNORECASE | re.ASCII)
_AMOUNT = re.compile(r"([-+−]?[\d.,' \u2019]*\d\.?(?:e[-+]?\d+)?) ?([^\d\s.,].*)?", re.IGNORECASE)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark}' \u2019]\d{{3}})+(?![\d{mark}])") for mark in ",."}
_EPOCH = re.compile(r"(\d{10})(\d{3}|\.\d+)?")
_YEAR_FIRST = re.compile(r"\d{4}")


class Row(NamedTuple):
    line: int
    cells: list[str]


class CsvTable(NamedTuple):
    headings: list[str]
    rows: list[Row]

    def column(self, index: int) -> set[str]:
        return {row.cells[index] for row in self.rows} - {""}


def read_table(lines: Sequence[str]) -> CsvTable:
    """Titles above the headings, comments, empty rows and repeats of the headings are passed over."""
    delimiter = max(",;\t|", key=lambda each: _shape(lines, each))
    _, width = _shape(lines, delimiter)
    rows = _rows(lines, delimiter)
    # A spreadsheet pads a title to the table's width. pandas leaves the heading of its index empty.
    headings = next((row.cells for row in rows if sum(map(bool, row.cells)) > max(1, width / 2)), None)
    if headings is None:
        raise InputError("body", "has no row of headings")
    if twice := [name for name, count in Counter(headings).items() if name and count > 1]:
        raise InputError("body", f"has two columns named {brief(twice[0])}")
    table = CsvTable(headings, [])
    for line, cells in rows:
        if any(cells[len(headings) :]):
            raise InputError(f"line {line}", f"has {len(cells)} cells, but there are {len(headings)} headings")
        if cells != headings:
            table.rows.append(Row(line, (cells + [""] * len(headings))[: len(headings)]))
    return table


def looks_like_table(lines: Sequence[str]) -> bool:
    return any(_shape(lines, delimiter)[0] > 1 for delimiter in ",;\t|")


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for written in reader:
            cells = [tidy_name(cell if cell.isascii() else cell.translate(_FULL_WIDTH)) for cell in written]
            if any(cells) and not (cells[0].startswith("#") and not any(cells[len(cells) // 2 + 1 :])):
                yield Row(reader.line_num, cells)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}", f"is not CSV ({error}); a quote may be left open") from None


def _shape(lines: Sequence[str], delimiter: str) -> tuple[int, int]:
    """How many of the first rows agree on a number of cells, and how many of those cells are in use."""
    try:
        rows = [row.cells for row in islice(_rows(lines, delimiter), _SAMPLE_ROWS) if len(row.cells) > 1]
    except InputError:
        return 0, 0
    agreeing = max(Counter(map(len, rows)).values(), default=0)
    return agreeing, max((sum(map(bool, cells)) for cells in rows), default=0)


def is_missing(text: str) -> bool:
    return text.lower() in _MISSING


class Numbers:
    """Reads a table's numbers. Those that can be read in only one way say whether 1,234 is more than a thousand."""

    def __init__(self, cells: Iterable[str]) -> None:
        written = {found[1] for cell in cells if (found := _AMOUNT.fullmatch(cell))}
        marks = {mark for mark in ",." if any(_has_decimal(text, mark) for text in written)}
        self._decimal = "," if marks == {","} else "."
        self._is_settled = len(marks) == 1

    def plain(self, text: str) -> float | None:
        """A finite number that has no unit, and only one reading."""
        with suppress(InputError):
            if (found := self.amount(text)) and not found[1] and math.isfinite(found[0]):
                return found[0]
        return None

    def amount(self, text: str) -> tuple[float, str] | None:
        """The number, and any unit that follows it."""
        if not (found := _AMOUNT.fullmatch(text)):
            return (float(text), "") if _NUMBER.fullmatch(text) else None
        digits, grouping = found[1].replace("−", "-"), "." if self._decimal == "," else ","
        if grouped := _GROUPED[grouping].match(digits):
            if not self._is_settled and grouped[0] == digits and digits.count(",") == 1:
                raise InputError("", f"the comma in {text} may mark decimals or thousands; write it without one")
            digits = re.sub(r"[^-\d]", "", grouped[0]) + digits[grouped.end() :]
        elif grouping in digits:
            return None
        digits = digits.replace(",", ".")
        return (float(digits), found[2] or "") if _NUMBER.fullmatch(digits) else None


def _has_decimal(text: str, mark: str) -> bool:
    is_last = re.search(rf"[{mark}]\d+(e[-+]?\d+)?$", text, re.IGNORECASE)
    return bool(is_last) and not _GROUPED[mark].fullmatch(text)


class Dates:
    """Reads a column's dates. Those that can be read in only one way say whether the day or the month is first."""

    def __init__(self, cells: Iterable[str]) -> None:
        parts = [found for cell in cells if (found := re.match(r"(\d\d?)([-./])(\d\d?)[-./]\d\d", cell))]
        orders = {int(found[1]) > 12 for found in parts if max(int(found[1]), int(found[3])) > 12}
        self._day_first = orders if len(orders) == 1 else {False, True}

    def read(self, text: str) -> datetime:
        if found := _EPOCH.fullmatch(text):
            return checked_date("", datetime.fromtimestamp(float(f"{found[1]}.{(found[2] or '').lstrip('.')}"), UTC))
        with suppress(ValueError):
            return checked_date("", datetime.fromisoformat(text))
        orders = {False} if _YEAR_FIRST.match(text) else self._day_first
        try:
            # With two defaults, a date that lacks its year or its day gets two readings.
            readings = {
                parser.parse(text, default=datetime(year, month, month), dayfirst=order, tzinfos=_zone)  # noqa: DTZ001
                for order in orders
                for year, month in ((2000, 1), (2004, 3))
            }
        except (ValueError, OverflowError):
            readings = set()
        if len(readings) != 1:
            cause = "is ambiguous" if readings else "cannot be read"
            raise InputError("", f"the date {brief(text)} {cause}; write it as 2026-01-31 or 2026-01-31T02:00:00Z")
        return checked_date("", readings.pop())


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("an abbreviation such as CST names several zones")
    return offset
