"""Our own format: one result a line, as `opwatch check --out` writes them, or a list of them, as an export has."""

from collections.abc import Iterator
from contextlib import suppress

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError
from pydantic_core import from_json

from app.errors import input_error
from app.imports.upload import (
    NO_POSSIBLE_TIME,
    SHORTEST_SECONDS,
    ImportOptions,
    ParsedFile,
    Setting,
    Upload,
    note_zero_times,
)
from app.rules.limits import check_nesting, checked_date
from app.rules.names import BenchmarkName, ExactName
from app.runs.limits import check_line_count
from app.storage.db.tables import CaseRow
from app.storage.results.cases import row_of_case, row_of_foreign_case
from app.storage.results.ingest import Entry
from app.storage.results.line import ResultLine
from opsuite.cases.case import Catalog, parse_case
from opsuite.errors import InputError
from opsuite.ops import OPS
from opsuite.results import Result, Status

# The API adds these to a result. Ignoring them lets one server's results be imported into another.
_SERVER_FIELDS = ("id", "run_id", "series_id", "outcome", "excluded")


class _Benchmark(BaseModel):
    model_config = ConfigDict(extra="forbid")

    benchmark: BenchmarkName
    params: dict[str, JsonValue] = {}


class _PluginCase(BaseModel):
    model_config = ConfigDict(extra="allow")

    op: ExactName


def read_opwatch_lines(upload: Upload, setting: Setting) -> ParsedFile:
    if not upload.is_list:
        check_line_count(upload.line_count)
    notes: list[str] = []
    return ParsedFile(_without_zero_times(_entries(upload, setting), notes), notes=notes)


def _without_zero_times(entries: Iterator[Entry], notes: list[str]) -> Iterator[Entry]:
    labels = set()
    for entry in entries:
        result = entry.result
        if result.median_s is not None and result.median_s < SHORTEST_SECONDS:
            result.median_s = result.timing = result.throughput = None
            result.reason = result.reason or NO_POSSIBLE_TIME
            labels.add(entry.case.label)
        yield entry
    notes += note_zero_times(labels)


def _entries(upload: Upload, setting: Setting) -> Iterator[Entry]:
    for position, (place, fields) in enumerate(_records(upload)):
        try:
            parsed = fields if upload.is_list else _parse(str(fields))
            yield _read_entry(_validated(parsed, setting.options), position, setting)
        except InputError as error:
            raise InputError(place + (error.field and f", {error.field}"), error.message) from None


def _records(upload: Upload) -> Iterator[tuple[str, object]]:
    if not upload.is_list:
        return ((f"line {number}", line) for number, line in enumerate(upload.lines(), start=1) if line.strip())
    check_nesting("body", upload.text)
    assert isinstance(upload.document, list)
    check_line_count(len(upload.document))
    return ((f"result {number}", fields) for number, fields in enumerate(upload.document, start=1))


def _parse(text: str) -> object:
    check_nesting("", text)
    try:
        return from_json(text.strip())
    except ValueError as error:
        cause = str(error).replace("line 1 ", "")
        raise InputError("", f"is not JSON ({cause}); each line must hold one whole result") from None


def _validated(fields: object, options: ImportOptions) -> ResultLine:
    if isinstance(fields, dict):
        fields = {key: value for key, value in fields.items() if value is not None and key not in _SERVER_FIELDS}
        given = {"backend": options.backend, "device": options.device, "measured_at": options.measured_at}
        fields |= {key: value for key, value in given.items() if value}
    try:
        return ResultLine.model_validate(fields)
    except ValidationError as error:
        raise input_error(error.errors()[0], whole="") from None


def _read_entry(line: ResultLine, position: int, setting: Setting) -> Entry:
    result = Result(**line.model_dump(exclude={"checked"}))
    if result.status is Status.PASS and result.faults:
        raise InputError("faults", "must be empty where the status is pass")
    measured_at = setting.options.measured_at or (
        checked_date("measured_at", line.measured_at) if line.measured_at else setting.now
    )
    try:
        case = _read_case(result, setting.catalog)
    except ValidationError as error:
        raise input_error(error.errors()[0], whole="").within("case") from None
    except InputError as error:
        raise error.within("case") from None
    result.case, result.measured_at = case.canonical, measured_at.isoformat()
    result.env |= setting.options.facts
    # Another tool's benchmark is timed only. One from our pytest plugin says what outputs it judged.
    judged = "benchmark" not in case.canonical or result.output_shapes is not None
    return Entry(case, position, result, checked=line.checked and judged)


def _read_case(line: Result, catalog: Catalog) -> CaseRow:
    if "benchmark" in line.case:
        return row_of_foreign_case(_Benchmark.model_validate(line.case).model_dump())
    # A plugin's op may be unknown here, or share its name with another. `check` wrote its case, in canonical form.
    if "plugin_hash" in line.env:
        with suppress(InputError):
            case = parse_case(line.case, catalog)
            if case.op not in OPS or case.canonical == line.case:
                return row_of_case(case)
        return row_of_foreign_case(_PluginCase.model_validate(line.case).model_dump())
    return row_of_case(parse_case(line.case, catalog))
