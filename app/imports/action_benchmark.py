"""github-action-benchmark's `data.js`: for each of its charts' titles, an entry for every commit that was measured."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, Field

from app.imports.timings import (
    WITHIN_LIMIT,
    FileOrigin,
    ImportedDevice,
    ImportedTiming,
    OptionalName,
    Repetition,
    fold_history,
)
from app.imports.units import parse_unit
from app.imports.upload import HISTORY_FORMAT, ParsedFile, Setting, Upload, note_other_units
from app.rules.names import BenchmarkName, Name

_MACHINE = ImportedDevice("Unnamed machine", named=False)
_PROCESSORS = re.compile(r"^(\d+) procs$", re.MULTILINE)
_MEAN = re.compile(r"mean: (\d+(?:\.\d+)?(?:e[-+]?\d+)?) (\w+)")


class _Bench(BaseModel):
    name: BenchmarkName
    value: float | None = None
    unit: str = ""
    extra: object = None


class _Commit(BaseModel):
    id: OptionalName = None


class _Entry(BaseModel):
    commit: _Commit = _Commit()
    date: Annotated[float, Field(ge=1e11, lt=3e13)]  # in milliseconds since 1970
    tool: str = ""
    benches: Annotated[list[_Bench], WITHIN_LIMIT]


class _File(BaseModel):
    entries: dict[Name, list[_Entry]]


def read_action_benchmark(upload: Upload, setting: Setting) -> list[ParsedFile]:
    """Each title is a backend, since projects use titles to keep the same benchmarks on several systems apart."""
    left_out: dict[str, set[str]] = defaultdict(set)
    runs = []
    for title, entries in upload.parse_as(_File).entries.items():
        for index, entry in enumerate(entries):
            place = f"entries.{title}[{index}]"
            date = datetime.fromtimestamp(entry.date / 1000, UTC).isoformat()
            origin = FileOrigin(tool=HISTORY_FORMAT, facts={"commit": entry.commit.id}, date=date, date_place=place)
            runs.append((origin, list(_timings(entry, title, place, left_out))))
    runs.sort(key=lambda run: run[0].date or "")
    return fold_history(runs, setting, note_other_units(left_out))


def _timings(entry: _Entry, title: str, place: str, left_out: dict[str, set[str]]) -> Iterator[ImportedTiming]:
    """`left_out` gathers, by unit, the benchmarks that are neither a time nor a size."""
    processors = defaultdict(set)  # `go test -cpu 1,4` repeats each name
    for bench in entry.benches:
        processors[bench.name].update(_PROCESSORS.findall(str(bench.extra)))
    for index, bench in enumerate(entry.benches):
        name, value, written = bench.name, bench.value, bench.unit
        if entry.tool == "go":  # its first unit runs on into the other metrics, which follow as `NAME - UNIT`
            written = "".join(written.split()[:1])
            name = name.removesuffix(f" - {written}")
        elif entry.tool == "pytest" and (mean := _MEAN.match(str(bench.extra))):  # its value is a rate
            value, written = float(mean[1]), mean[2]
        unit = parse_unit(written)
        if unit is None or unit.work:
            left_out[written].add(bench.name)
        elif value is not None:
            found = _PROCESSORS.search(str(bench.extra)) if len(processors[bench.name]) > 1 else None
            # A custom tool may write a difference, or -1 for a failure. That must not cost the rest of the history.
            trial = Repetition.of(unit.measure, f"{place}.benches[{index}].value", unit.convert(value), lenient=True)
            yield ImportedTiming(name, {"procs": int(found[1])} if found else {}, _MACHINE, trial, backend=title)
