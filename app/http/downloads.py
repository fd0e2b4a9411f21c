"""Writing records as a file, a batch at a time, so that a long history never sits in memory."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any

from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from app.rules.names import storable
from opsuite.results import Json

Batches = Iterable[Sequence[Json]]
Columns = Mapping[str, str]  # from a heading to the dotted path of its value in a record

# A spreadsheet takes a cell that begins so for a formula, quoted or not. Some take the full-width signs too.
_FORMULA_SIGNS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_BYTE_ORDER_MARK = "\ufeff"  # without it, Excel misreads the × in shapes


class FileFormat(StrEnum):
    CSV = "csv"
    JSON = "json"


def download(stem: str, file_format: FileFormat, columns: Columns, records: Batches) -> StreamingResponse:
    """Stream the records as a file. `stem` goes into a header, so it must not contain a user's text."""
    headers = {"Content-Disposition": f'attachment; filename="opwatch-{stem}.{file_format}"'}
    if file_format is FileFormat.CSV:
        return StreamingResponse(_csv(columns, records), headers=headers, media_type="text/csv")
    return StreamingResponse(_json(records), headers=headers, media_type="application/json")


def _json(records: Batches) -> Iterator[bytes]:
    yield b"["
    for index, batch in enumerate(filter(None, records)):
        yield (b",\n" if index else b"\n") + b",\n".join(map(to_json, batch))
    yield b"\n]\n"


def _csv(columns: Columns, records: Batches) -> Iterator[str]:
    yield _BYTE_ORDER_MARK + _lines([list(columns)])
    paths = [path.split(".") for path in columns.values()]
    for batch in records:
        yield _lines([_cell(_follow(record, path)) for path in paths] for record in batch)


def _lines(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    # Quoting all text keeps it in one cell where the reader's separator is a semicolon or a tab.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


def _follow(record: Json, path: Sequence[str]) -> Any:
    value: Any = record
    for key in path:
        value = (value or {}).get(key)
    return value


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    elif isinstance(value, dict):
        value = to_json(value).decode()
    if not isinstance(value, str):
        return value
    text = storable(value)
    return f"'{text}" if text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(_FORMULA_SIGNS) else text
