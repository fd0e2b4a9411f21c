"""A file as it was sent, which format it has, and what a reader makes of it."""

import hashlib
import io
import json
import re
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import IO, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from app.errors import input_error
from app.imports.cells import looks_like_table
from app.rules.limits import check_nesting
from app.rules.names import MAIN_TRACK, name_some
from app.storage.results.ingest import Entry
from app.storage.results.line import ResultLine
from opsuite.cases.case import Catalog
from opsuite.errors import InputError
from opsuite.spec.schema import brief

OWN_FORMAT = "opwatch"
TABLE_FORMAT = "csv"
HISTORY_FORMAT = "github-action-benchmark"
# Less is a clock that did not run, or a loop that the compiler removed. A cycle shared among 1,000 threads is more.
SHORTEST_SECONDS = 1e-13
NO_POSSIBLE_TIME = "The file's time for it is impossible, and was left out."

# Keys that only one tool writes, at the top of its file or in each of its benchmarks.
_MARKS = {
    **dict.fromkeys(("states", "devices", "meta"), "nvbench"),
    **dict.fromkeys(("stats", "machine_info", "commit_info"), "pytest-benchmark"),
    **dict.fromkeys(("real_time", "context"), "google-benchmark"),
    **dict.fromkeys(("lastUpdate", "repoUrl", "entries"), HISTORY_FORMAT),
}
_SCRIPT = re.compile(r"\s*window\.BENCHMARK_DATA\s*=")  # what makes `data.js` of its JSON
_FIRST_KEY = re.compile(r'\s*(?:\[\s*)?\{\s*"(\w+)"')
_RESULT_LINE = re.compile(r'\s*(?:\[\s*)?\{.*"case"\s*:\s*\{')
_PLACE = re.compile(r"(.*) at line (\d+) (column \d+)")

Model = TypeVar("Model", bound=BaseModel)


class Upload:
    """A file of lines is never held in memory. Each reading of it starts over, so only one may be in progress."""

    def __init__(self, file: IO[bytes]) -> None:
        file.seek(0)
        self._file = file
        self._encoding: str = json.detect_encoding(file.read(4))
        try:
            self.line_count = sum(1 for _ in self.lines())
        except UnicodeDecodeError:
            if not (self._encoding == "utf-8" and self._is_table):
                raise InputError(f"line {self._first_bad_line()}", "is not UTF-8 text") from None
            self._encoding = "cp1252"  # in which Excel saves plain CSV in the Americas and western Europe
            self.line_count = sum(1 for _ in self.lines())
        self.first_lines = list(islice(self._filled_lines(), 3))

    @property
    def _is_table(self) -> bool:
        lines = list(islice(self.lines("replace"), 200))
        start = "".join(lines).lstrip()
        return not (start.startswith(("{", "[", "<")) or _SCRIPT.match(start) or "\0" in start) and looks_like_table(
            lines
        )

    def lines(self, errors: str = "strict") -> Iterator[str]:
        self._file.seek(0)
        text = io.TextIOWrapper(self._file, self._encoding, "replace" if self._encoding == "cp1252" else errors)
        try:
            yield from iter(text.readline, "")
        finally:
            with suppress(ValueError):  # its owner may have closed the file already
                text.detach()

    @property
    def notes(self) -> list[str]:
        guess = "The file is not UTF-8, and was read as Windows-1252. If its names look wrong, save it as UTF-8."
        return [guess] if self._encoding == "cp1252" else []

    @property
    def is_list(self) -> bool:
        return bool(re.match(r"\[\s*\{", "".join(self.first_lines)))

    def _filled_lines(self) -> Iterator[str]:
        return filter(None, map(str.strip, self.lines()))

    def _first_bad_line(self) -> int:
        pairs = zip(list(map(len, self.lines("replace"))), self.lines("backslashreplace"), strict=True)
        return next(number for number, (length, line) in enumerate(pairs, start=1) if length != len(line))

    @cached_property
    def text(self) -> str:
        text = "".join(self.lines())
        if found := _SCRIPT.match(text):  # blanked, so that an error's line and column stay right
            return re.sub(r"\S", " ", found[0]) + text[found.end() :].rstrip().removesuffix(";")
        return text

    @cached_property
    def document(self) -> object:
        """The whole file as one value. NaN and Infinity are allowed, as the tools write them."""
        try:
            return from_json(self.text)
        except ValueError as error:
            found = _PLACE.fullmatch(str(error))
            place, cause = (f"line {found[2]}", f"{found[1]} at {found[3]}") if found else ("body", str(error))
            hint = "; the file is cut short, so the benchmark may have been killed" if cause.startswith("EOF") else ""
            raise InputError(place, f"is not JSON ({cause}){hint}") from None

    @cached_property
    def apparent_format(self) -> str | None:
        first, second, third = [*self.first_lines, "", "", ""][:3]
        if _SCRIPT.match(first):
            return HISTORY_FORMAT
        if self._is_table:
            return TABLE_FORMAT
        is_many_values = first.endswith("}") and second.startswith("{")
        with suppress(InputError):  # a broken file still has its first key
            match None if is_many_values else self.document:
                case {"benchmarks": [dict(first_benchmark), *_], **rest}:
                    return _marked(first_benchmark) or _marked(rest)
                case {"benchmarks": _, **rest}:
                    return _marked(rest)
        start = f"{first}\n{second}\n{third}"
        key = found[1] if (found := _FIRST_KEY.match(start)) else ""
        return OWN_FORMAT if key in ResultLine.model_fields or _RESULT_LINE.match(start) else _MARKS.get(key)

    def parse_as(self, model: type[Model]) -> Model:
        document = self.document
        check_nesting("body", self.text)
        try:
            return model.model_validate(document)
        except ValidationError as error:
            raise input_error(error.errors()[0], whole="body") from None

    def digest(self, file_format: str) -> str:
        """The same however an editor has saved the file."""
        if file_format != OWN_FORMAT:
            return hashlib.sha256(json.dumps(self.document, sort_keys=True).encode()).hexdigest()
        digest = hashlib.sha256()
        for number, line in enumerate(self._filled_lines()):
            digest.update((f"\n{line}" if number else line).encode())
        return digest.hexdigest()


def _marked(keys: Container[object]) -> str | None:
    return next((tool for key, tool in _MARKS.items() if key in keys), None)


def note_zero_times(labels: Collection[str]) -> list[str]:
    """What to say of the cases that had a time under SHORTEST_SECONDS."""
    note = f"A time of zero is impossible, so it was left out of the timings of {len(labels):,} case(s)"
    return [f"{note}: {name_some(labels, room=300)}."] if labels else []


def note_other_units(benchmarks: Mapping[str, Collection[str]]) -> list[str]:
    """What to say of the benchmarks, given by unit, that were left out."""
    count, units = sum(map(len, benchmarks.values())), name_some([brief(unit) for unit in benchmarks])
    return (
        [f"{count:,} benchmark(s) were left out, since their unit is not a time or a size: {units}."] if count else []
    )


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
    # Only for a table:
    columns: tuple[str, ...] = ()  # each as ROLE=HEADING
    unit: str | None = None
    baselines: tuple[str, ...] = ()

    @property
    def facts(self) -> dict[str, str]:
        return {"commit": self.commit} if self.commit else {}


@dataclass(frozen=True)
class Setting:
    options: ImportOptions
    catalog: Catalog
    now: datetime  # the date of a result that has none
    kept_names: Mapping[str, str] = field(default_factory=dict)
    file_name: str = ""

    def as_stored(self, name: str) -> str:
        """A device or backend that a reader has named, as the series that it continues have it."""
        return self.kept_names.get(name, name)


@dataclass(frozen=True)
class ParsedFile:
    """What becomes one run."""

    entries: Iterable[Entry]  # may be read as they are taken, once, and then raise InputError
    track: str = MAIN_TRACK
    notes: list[str] = field(default_factory=list)  # what was assumed or left out; whole once `entries` is read
    description: str | None = None  # of the model whose calls it holds
    digest: str = ""  # of its results
