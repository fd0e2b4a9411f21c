"""Google Benchmark's `--benchmark_out`: a row for each repetition of a benchmark, then rows of aggregates."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, StrictBool

from app.imports.timings import (
    WITHIN_LIMIT,
    FileOrigin,
    ImportedDevice,
    ImportedTiming,
    Number,
    OptionalName,
    Repetition,
    fold,
)
from app.imports.upload import SHORTEST_SECONDS, ParsedFile, Setting, Upload
from app.rules.names import BenchmarkName, storable, tidy_name
from opsuite.errors import InputError
from opsuite.results import Json, Status

_ARGUMENT = re.compile(r"(?:(.*):)?(-?\d{1,19})")
# These say how long or how often to measure, or which clock decides that. The wall time means the same with any.
_SETTING = re.compile(r"(repeats|iterations|min_time|min_warmup_time):[\d.]+|real_time|process_time")
_MANUAL_TIME = "manual_time"
_ABBREVIATED = re.compile(r"(?<=[/:])(\d{1,4})([kMG])(?=/|$)")
_STATISTICS = ("mean", "median", "stddev", "cv")
_FITS = ("BigO", "RMS")
# Hosts that last for one job: those of Docker, GitHub Actions, GitLab's runners and Kubernetes, and any with a UUID.
_THROWAWAY_HOST = re.compile(
    r"[0-9a-f]{12}|fv-az\d+-\d+|(runner|pkr)vm\w+|Mac-\d{13}.*|runner-.+-project-\d+-concurrent-\d+.*"
    r"|.+-(?![a-z]*\d+$)[bcdfghj-np-tv-xz24-9]{5}|.*[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}.*"
)
_LONGEST_HOST = 100


class Identity(NamedTuple):
    benchmark: str
    params: Json
    settings: str


def identify(name: str) -> Identity:
    """`Fixture/Copy/8/rows:4/repeats:9/threads:2` is `Fixture/Copy` with arg0=8, rows=4 and threads=2."""
    family, *parts = name.split("/")
    while parts and not _is_generated(parts[0]):
        family += f"/{parts.pop(0)}"
    params: Json = {}
    for part in parts:
        if part == _MANUAL_TIME:
            params[_MANUAL_TIME] = True
        elif not _SETTING.fullmatch(part):
            key, value = (found[1], int(found[2])) if (found := _ARGUMENT.fullmatch(part)) else (None, part)
            key = key or f"arg{len(params)}"
            params[f"{key}#{len(params)}" if key in params else key] = value
    return Identity(family, params, "/".join(filter(_SETTING.fullmatch, parts)))


def spell_out(name: str) -> str:
    """The first releases wrote the argument 8192 as 8k."""
    return _ABBREVIATED.sub(lambda found: str(int(found[1]) * 1024 ** ("kMG".index(found[2]) + 1)), name)


def is_old_aggregate(name: str, counts: Counter[str]) -> bool:
    """Whether its suffix marks a row as an aggregate. A benchmark may itself be called `reduce_mean`."""
    stem, _, suffix = name.rpartition("_")
    if suffix in _FITS or (suffix in _STATISTICS and "/" in stem and _is_generated(stem.rpartition("/")[2])):
        return True
    was_repeated = counts[stem] > 1 or (f"{stem}_mean" in counts and f"{stem}_stddev" in counts)
    return was_repeated and counts[name] == 1 and "/" not in suffix


def _is_generated(part: str) -> bool:
    return part == _MANUAL_TIME or bool(_ARGUMENT.fullmatch(part) or _SETTING.fullmatch(part))


_PER_SECOND = {"ns": 1e9, "us": 1e6, "ms": 1e3, "s": 1.0}
_REPETITION = ""  # in place of an aggregate's name


class _Context(BaseModel):
    """Its extras are what `--benchmark_context` added, and the library's version and build type."""

    model_config = ConfigDict(extra="allow")

    date: str | None = None
    host_name: str | None = None
    executable: str | None = None
    num_cpus: Annotated[int, Field(lt=2**31)] | None = None
    caches: object = None
    device: OptionalName = Field(None, validation_alias=AliasChoices("device", "gpu_name", "gpu"))
    commit: OptionalName = Field(None, validation_alias=AliasChoices("commit", "git_commit", "git_sha"))
    branch: OptionalName = Field(None, validation_alias=AliasChoices("track", "branch", "git_branch"))


class _Row(BaseModel):
    name: BenchmarkName
    run_name: BenchmarkName | None = None
    run_type: Literal["iteration", "aggregate"] | None = None
    aggregate_name: str | None = None
    real_time: Number | None = None
    time_unit: Literal["ns", "us", "ms", "s"] = "ns"
    label: str | None = None
    error_occurred: StrictBool = False
    error_message: str | None = None
    skipped: StrictBool = False
    skip_message: str | None = None


class _File(BaseModel):
    context: _Context = Field(default_factory=lambda: _Context.model_validate({}))
    benchmarks: Annotated[list[_Row], WITHIN_LIMIT]


class _ParsedRow(NamedTuple):
    place: str
    row: _Row
    aggregate: str


def read_google_benchmark(upload: Upload, setting: Setting) -> ParsedFile:
    file = upload.parse_as(_File)
    context = file.context
    extras = {name: value for name, value in (context.model_extra or {}).items() if isinstance(value, str)}
    origin = FileOrigin(
        tool="google-benchmark",
        facts={**extras, "host": context.host_name, "commit": context.commit},
        branch=context.branch,
        date=context.date,
        date_place="context.date",
    )
    return fold(_timings(file, _device(context, setting)), origin, setting)


def _timings(file: _File, device: ImportedDevice) -> Iterator[ImportedTiming]:
    runs = _rows_by_run(file)
    identities = {name: identify(name) for name in runs}
    sharing = Counter(map(_without_settings, identities.values()))
    for name, rows in runs.items():
        benchmark, params, settings = identity = identities[name]
        # Side by side they are meant to differ: an argument may itself be called `iterations`.
        if settings and sharing[_without_settings(identity)] > 1:
            params = params | {"settings": settings}
        for placed in _telling(rows):
            yield ImportedTiming(benchmark, params, device, _trial(placed), label=placed.row.label)


def _without_settings(identity: Identity) -> tuple[object, ...]:
    return (identity.benchmark, *identity.params.items())


def _rows_by_run(file: _File) -> dict[str, list[_ParsedRow]]:
    counts = Counter(row.name for row in file.benchmarks)
    runs = defaultdict(list)
    for index, row in enumerate(file.benchmarks):
        name, aggregate = row.run_name or row.name, _REPETITION
        if row.run_type == "aggregate" or (row.run_type is None and is_old_aggregate(row.name, counts)):
            aggregate = row.aggregate_name or row.name.rpartition("_")[2]
            name = row.run_name or row.name.removesuffix(f"_{aggregate}")
        if row.run_type is None and file.context.caches is None:
            name = spell_out(name)
        if aggregate in (_REPETITION, "median", "mean"):
            runs[name].append(_ParsedRow(f"benchmarks[{index}]", row, aggregate))
    return runs


def _telling(rows: list[_ParsedRow]) -> list[_ParsedRow]:
    """The rows that a result is made of: any that failed, and the median, else the repetitions, else the mean."""
    repetitions = [placed for placed in rows if placed.aggregate == _REPETITION]
    if any(placed.row.real_time is not None and 0 <= _seconds(placed.row) < SHORTEST_SECONDS for placed in repetitions):
        return repetitions  # the aggregates count the impossible ones
    kinds = {placed.aggregate for placed in rows}
    best = next(kind for kind in ("median", _REPETITION, "mean") if kind in kinds)
    return [placed for placed in rows if placed.aggregate == best or placed.row.error_occurred]


def _trial(placed: _ParsedRow) -> Repetition:
    row, place = placed.row, f"{placed.place}.real_time"
    if row.error_occurred:
        return Repetition(Status.ERROR, reason=row.error_message)
    if row.skipped:
        return Repetition(Status.SKIPPED, reason=row.skip_message)
    if row.real_time is None:
        raise InputError(place, "is missing")
    timed_by = "mean of repetitions" if placed.aggregate == "mean" else None
    return Repetition.of_time(place, _seconds(row), timed_by)


def _seconds(row: _Row) -> float:
    return (row.real_time or 0) / _PER_SECOND[row.time_unit]


def _device(context: _Context, setting: Setting) -> ImportedDevice:
    """A machine goes by its host's name where that lasts. The clock rate is no help, since it varies by run."""
    if context.device:
        return ImportedDevice(context.device)
    machine = f"{context.num_cpus}-CPU machine" if context.num_cpus else "machine"
    host = tidy_name(storable(context.host_name or "")[:_LONGEST_HOST])
    if not host or _THROWAWAY_HOST.fullmatch(host):
        return ImportedDevice(f"Unnamed {machine}", named=False)
    return ImportedDevice(setting.as_stored(f"{host} ({machine})"), named=False)
