"""CSV: a long table with a row for each measurement, or Triton's `perf_report` with a column for each backend."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from app.errors import input_error
from app.imports.cells import CsvTable, Dates, Row, is_missing, read_table
from app.imports.columns import MEASURES, Columns, key_of, role_of_metric, split_heading
from app.imports.timings import FileOrigin, ImportedDevice, ImportedTiming, Repetition, fold_history
from app.imports.units import Unit, parse_unit
from app.imports.upload import TABLE_FORMAT, ParsedFile, Setting, Upload, note_other_units
from app.rules.limits import check_nesting
from app.rules.names import BenchmarkName, Name, storable
from app.runs.limits import check_line_count
from opsuite.cases.case import case_id
from opsuite.errors import InputError
from opsuite.measures import Measure
from opsuite.results import Json, Status
from opsuite.spec.schema import brief

# A run ends with a pause this long, or where a benchmark comes again too late to be a repetition.
_PAUSE = timedelta(hours=3)
_REPETITION = timedelta(minutes=1)

_NAMES, _BENCHMARKS = TypeAdapter[str](Name), TypeAdapter[str](BenchmarkName)
_UNNAMED = ImportedDevice("Unnamed machine", named=False)
_PASSED = ("", "pass", "passed", "ok", "success", "succeeded", "done", "completed", "true", "yes")
_SKIPPED = re.compile(r"skip(ped)?|unsupported|not supported", re.IGNORECASE)
_FAILED = re.compile(r".*\b(oom|out of memory|error|fail|failed|timeout|crash|crashed)\b.*", re.IGNORECASE)
_PARAMETER_NAMES = {"kernel_operation_mode": "pass"}  # Liger-Kernel's
_DATE_IN_NAME = re.compile(r"(?<![\da-f])20\d\d-\d\d-\d\d(?!\d)")
_COMMIT_IN_NAME = re.compile(r"(?<![^\W_])(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,40}(?![^\W_])|(?<=\0_)\d{7}(?![^\W_])")
_ENDING = re.compile(r"( \(\d+\))?(\.(csv|tsv|txt))?(\.gz)?$", re.IGNORECASE)


class _FileName(NamedTuple):
    stem: str
    date: str | None
    commit: str | None

    @classmethod
    def of(cls, name: str) -> "_FileName":
        """`softmax_2026-01-31_4f2a9c1.csv` has all three. Digits alone are a commit only just after a date."""
        date, rest = _DATE_IN_NAME.search(name), _DATE_IN_NAME.sub("\0", _ENDING.sub("", name, count=1))
        commit = _COMMIT_IN_NAME.search(rest)
        stem = _COMMIT_IN_NAME.sub("", rest).replace("\0", "").strip(" _-.")
        return cls(stem, date and date[0], commit and commit[0])


class _TimingAtCommit(NamedTuple):
    branch: str | None
    commit: str | None
    timing: ImportedTiming


def read_csv(upload: Upload, setting: Setting) -> list[ParsedFile]:
    check_line_count(upload.line_count)
    table, options = read_table(list(upload.lines())), setting.options
    columns, named = Columns(table, options.columns), _FileName.of(setting.file_name)
    reader = _Reader(table, columns, named.stem, options.unit)
    groups: dict[tuple[str | None, str | None], list[ImportedTiming]] = defaultdict(list)
    for branch, commit, timing in reader.read():
        groups[branch, commit].append(timing)
    found = [(branch, commit, run) for (branch, commit), timings in groups.items() for run in _runs(timings)]
    if columns.all("date"):
        found.sort(key=lambda each: each[2][0].measured_at or setting.now)
    notes = [columns.note, *upload.notes, *reader.notes]
    if len(found) > 1:
        named = _FileName(named.stem, None, None)
    elif named.commit and not (options.commit or columns.all("commit")):
        notes.append("The commit was taken from the file's name.")
    date = None if columns.all("date") else named.date
    origins = (
        FileOrigin(
            tool=TABLE_FORMAT, facts={"commit": commit or named.commit}, branch=branch, date=date, date_place="name"
        )
        for branch, commit, _ in found
    )
    return fold_history(list(zip(origins, (run for *_, run in found), strict=True)), setting, notes)


def _runs(timings: Sequence[ImportedTiming]) -> list[list[ImportedTiming]]:
    """Split the rows of one commit by their dates."""
    dated = sorted(((each.measured_at, each) for each in timings if each.measured_at), key=lambda pair: pair[0])
    if not dated:
        return [list(timings)]
    runs: list[list[ImportedTiming]] = [[]]
    seen: dict[object, datetime] = {}
    previous = dated[0][0]
    for at, timing in dated:
        key = (case_id(timing.case), timing.backend, timing.device, timing.trial.measure)
        if at - previous > _PAUSE or at - seen.get(key, at) > _REPETITION:
            runs.append([])
            seen.clear()
        runs[-1].append(timing)
        seen[key] = previous = at
    return runs


class _Reader:
    def __init__(self, table: CsvTable, columns: Columns, stem: str, unit: str | None) -> None:
        if unit and not parse_unit(unit):
            raise InputError("unit", f"must be a time, a size or a rate, such as ms, MiB or GB/s, not {brief(unit)}")
        self._table, self._columns, self._stem, self._unit = table, columns, stem, unit
        self._measured = [(role, index) for role in MEASURES for index in columns.all(role)]
        self._numbers = columns.numbers
        self._params_named = {
            index: (storable(_PARAMETER_NAMES.get(key_of(heading), heading)), columns.is_shape(index))
            for index, heading in enumerate(table.headings)
            if index in columns.all("param")
        }
        self._other_units: dict[str, set[str]] = defaultdict(set)
        self._rates: set[str] = set()
        self._empty = 0
        # Most cells recur in many rows.
        self._date = cache(Dates(cell for index in columns.all("date") for cell in table.column(index)).read)
        self._name, self._benchmark = cache(_NAMES.validate_python), cache(_BENCHMARKS.validate_python)
        self._value, self._object, self._parse_unit = cache(self._parameter), cache(_json_object), cache(parse_unit)
        self._role_of_metric = cache(role_of_metric)

    @property
    def notes(self) -> list[str]:
        notes = [f"A rate is stored as the time for one {work}, with per={work}." for work in sorted(self._rates)]
        empty = [f"{self._empty:,} empty cell(s) gave no result."] if self._empty else []
        return notes + empty + note_other_units(self._other_units)

    def read(self) -> Iterator[_TimingAtCommit]:
        for row in self._table.rows:
            if all(is_missing(row.cells[index]) for _, index in self._measured) and not self._text(row, "status"):
                self._empty += len(self._measured)
                continue
            branch, commit, device, backend = (
                self._read(row, role, self._name) if self._text(row, role) else None
                for role in ("branch", "commit", "device", "backend")
            )
            at = self._read(row, "date", self._date) if self._columns.all("date") else None
            name, facts, on = self._benchmark_of(row), self._facts(row), ImportedDevice(device) if device else _UNNAMED
            for line, params, trial in self._trials(row, name):
                timing = ImportedTiming(name, params, on, trial, backend=line or backend, measured_at=at, facts=facts)
                yield _TimingAtCommit(branch, commit, timing)

    def _text(self, row: Row, role: str) -> str:
        return " ".join(row.cells[index] for index in self._columns.all(role)).strip()

    def _read(self, row: Row, role: str, parse: Callable[[str], Any]) -> Any:
        try:
            return parse(self._text(row, role))
        except (ValidationError, InputError) as error:
            cause = error if isinstance(error, InputError) else input_error(error.errors()[0], whole="")
            raise InputError(self._place(row, self._columns.all(role)[0]), cause.message) from None

    def _place(self, row: Row, index: int) -> str:
        return f"line {row.line}, {self._table.headings[index][:60]}"

    def _benchmark_of(self, row: Row) -> str:
        if self._columns.all("benchmark"):
            return str(self._read(row, "benchmark", self._benchmark))
        if not self._stem:
            problem = (
                "no column names the benchmark, and nor does the file's name; give either, as in benchmark=HEADING"
            )
            raise InputError("column", problem)
        return self._stem

    def _facts(self, row: Row) -> dict[str, str]:
        names = {index: key_of(self._table.headings[index]) for index in self._columns.all("env")}
        return {
            "host" if name == "hostname" else name.removesuffix("_version"): storable(row.cells[index])
            for index, name in names.items()
        }

    def _params(self, row: Row) -> Json:
        cells = [(*named, row.cells[index]) for index, named in self._params_named.items()]
        if self._columns.all("x_name"):
            cells.append((storable(self._text(row, "x_name")), False, self._text(row, "x_value")))
        listed = self._read(row, "params", self._object) if self._text(row, "params") else {}
        if listed is None:
            cells.append(("params", False, self._text(row, "params")))
        params: Json = {name: self._value(cell, is_shape) for name, is_shape, cell in cells if cell}
        for name, value in (listed or {}).items():
            params[name if params.get(name, value) == value else f"params.{name}"] = value
        return params

    def _parameter(self, text: str, is_shape: bool) -> object:
        """Triton writes the size 1024 as 1024.000000, and a spreadsheet writes True as TRUE."""
        number = None if is_shape and not text.isdigit() else self._numbers.plain(text)
        if number is None or abs(number) > 2**53:
            return {"true": True, "false": False}.get(text.lower(), storable(text))
        return int(number) if number.is_integer() else number

    def _trials(self, row: Row, name: str) -> Iterator[tuple[str | None, Json, Repetition]]:
        """For each measured cell: the backend that its heading names, its case's parameters, and what it holds."""
        params, metric, status = self._params(row), self._text(row, "metric"), self._text(row, "status")
        for role, index in self._measured:
            heading, text, place = self._columns.heading(index), row.cells[index], self._place(row, index)
            is_line = len(self._columns.all(role)) > 1 or not (role_of_metric(heading.stem) or self._is_long)
            line = self._name(heading.stem[:160]) if is_line and heading.stem else None
            if status.lower() not in _PASSED:
                text = status
            elif is_missing(text):
                self._empty += 1
                continue
            try:
                amount = None if text is status else self._numbers.amount(text)
            except InputError as error:
                raise InputError(place, error.message) from None
            if amount is None and not (text is status or _SKIPPED.fullmatch(text) or _FAILED.fullmatch(text)):
                raise InputError(place, f"must be a number, not {brief(text)}")
            written = (amount and amount[1]) or heading.unit or self._unit_of(row, role)
            unit, measure = self._parse_unit(written), MEASURES[role]
            if amount and (unit is None or (unit.work and self._columns.all("metric"))):
                self._check_unit_is_given(written, place, index)
                self._other_units[written].add(name)
                continue
            own = params | ({"per": unit.work} if unit and unit.work else {})
            if metric and role in ("time", "value"):
                known = self._role_of_metric(metric)
                measure = MEASURES[known] if known in ("launch", "first_call") else None
                own |= {} if known else {"metric": storable(metric)}  # such as p99, which is not the median
            if amount and unit:
                yield line, own, self._trial(measure or unit.measure, amount[0], unit, place)
            else:
                ended = Status.SKIPPED if _SKIPPED.fullmatch(text) else Status.ERROR
                yield line, own, Repetition(ended, reason=f"The file says {brief(text)}.")

    @property
    def _is_long(self) -> bool:
        return bool(self._columns.all("backend") or self._columns.all("benchmark"))

    def _unit_of(self, row: Row, role: str) -> str:
        given = self._unit or ""
        if role == "memory":
            return given if (unit := parse_unit(given)) and unit.measure is Measure.MEMORY else ""
        return self._text(row, "unit") or split_heading(self._text(row, "metric")).unit or given

    def _check_unit_is_given(self, written: str, place: str, index: int) -> None:
        if not written and not (self._columns.all("unit") and self._columns.all("metric")):
            heading = self._table.headings[index]
            example = brief(f"{heading} ({'MiB' if index in self._columns.all('memory') else 'ms'})")
            raise InputError("unit", f"{place} has no unit; give the import one, or write the heading as {example}")

    def _trial(self, measure: Measure, number: float, unit: Unit, place: str) -> Repetition:
        if (measure is Measure.MEMORY) != (unit.measure is Measure.MEMORY):
            raise InputError(place, f"its unit is not that of a {measure.noun}")
        if unit.work:
            self._rates.add(unit.work)
        return Repetition.of(measure, place, unit.convert(number))


def _json_object(text: str) -> Json | None:
    check_nesting("", text)
    with suppress(ValueError):
        found = from_json(text)
        json.dumps(found, allow_nan=False)
        return found if isinstance(found, dict) else None
    return None
