"""A file as it was sent, which format it has, and what a reader makes of it."""

import hashlib
import io
import json
import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from app.errors import input_error
from app.results.ingest import Entry
from app.results.line import ResultLine
from app.rules.limits import check_nesting
from app.rules.names import MAIN_TRACK
from opsuite.cases import Catalog
from opsuite.errors import InputError

OWN_FORMAT = "opwatch"

# Keys that only one tool writes, at the top of its file or in each of its benchmarks.
_MARKS = {
    **dict.fromkeys(("states", "devices", "meta"), "nvbench"),
    **dict.fromkeys(("stats", "machine_info", "commit_info"), "pytest-benchmark"),
    **dict.fromkeys(("real_time", "context"), "google-benchmark"),
}
_FIRST_KEY = re.compile(r'\s*\{\s*"(\w+)"')
_RESULT_LINE = re.compile(r'\s*\{.*"case"\s*:\s*\{')
_PLACE = re.compile(r"(.*) at line (\d+) (column \d+)")

Model = TypeVar("Model", bound=BaseModel)


class Upload:
    def __init__(self, content: bytes) -> None:
        try:
            text = content.decode(json.detect_encoding(content))
        except UnicodeDecodeError as error:
            number = content.count(b"\n", 0, error.start) + 1
            raise InputError(f"line {number}", "is not UTF-8 text") from None
        self.text = io.StringIO(text, newline=None).getvalue()

    @cached_property
    def document(self) -> object:
        """The whole file as one value. NaN and Infinity are allowed, as the tools write them."""
        try:
            return from_json(self.text)
        except ValueError as error:
            found = _PLACE.fullmatch(str(error))
            place, cause = (f"line {found[2]}", f"{found[1]} at {found[3]}") if found else ("body", str(error))
            hint = "; the file is cut short, as when its benchmark is killed" if cause.startswith("EOF") else ""
            raise InputError(place, f"is not JSON ({cause}){hint}") from None

    @cached_property
    def apparent_format(self) -> str | None:
        with suppress(InputError):  # lines are no single value, and a broken file still has its first key
            match self.document:
                case {"benchmarks": [dict(first), *_], **rest}:
                    return _marked(first) or _marked(rest)
                case {"benchmarks": _, **rest}:
                    return _marked(rest)
        key = found[1] if (found := _FIRST_KEY.match(self.text)) else ""
        return OWN_FORMAT if key in ResultLine.model_fields or _RESULT_LINE.match(self.text) else _MARKS.get(key)

    def parse_as(self, model: type[Model]) -> Model:
        document = self.document
        check_nesting("body", self.text)
        try:
            return model.model_validate(document)
        except ValidationError as error:
            raise input_error(error.errors()[0], whole="body") from None

    def digest(self, file_format: str) -> str:
        """The same however an editor has saved the file."""
        if file_format == OWN_FORMAT:
            content = "\n".join(filter(None, map(str.strip, self.text.split("\n"))))
        else:
            content = json.dumps(self.document, sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()


def _marked(keys: Container[object]) -> str | None:
    return next((tool for key, tool in _MARKS.items() if key in keys), None)


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    """Each wins over what the file says."""

    track: str | None = None
    suite: str | None = None
    suite_revision: int | None = None
    backend: str | None = None
    device: str | None = None
    commit: str | None = None
    measured_at: datetime | None = None

    @property
    def facts(self) -> dict[str, str]:
        return {"commit": self.commit} if self.commit else {}


@dataclass(frozen=True)
class Setting:
    options: ImportOptions
    catalog: Catalog
    now: datetime  # the date of a result that has none


@dataclass(frozen=True)
class ParsedFile:
    entries: list[Entry]
    track: str = MAIN_TRACK
    notes: list[str] = field(default_factory=list)  # what had to be assumed
