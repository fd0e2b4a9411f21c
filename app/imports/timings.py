"""From another tool's timings to results: one for each benchmark, parameter set and device, and never checked."""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from statistics import median
from typing import Annotated, Self

from pydantic import BeforeValidator, Field

from app.imports.upload import NO_POSSIBLE_TIME, SHORTEST_SECONDS, ParsedFile, Setting, note_zero_times
from app.rules.limits import checked_date
from app.rules.names import MAIN_BRANCHES, MAIN_TRACK, Name, name_some, storable
from app.runs.limits import MAX_LINES_PER_IMPORT, MAX_RUNS_PER_IMPORT
from app.storage.results.cases import row_of_foreign_case
from app.storage.results.ingest import Entry
from app.storage.results.line import LONGEST_SECONDS, MOST_BYTES
from opsuite.cases.case import case_id
from opsuite.errors import InputError
from opsuite.measures import Measure
from opsuite.results import DeviceKind, Json, Result, Status
from opsuite.spec.schema import brief

Number = Annotated[float, Field(strict=True)]  # may be NaN or infinite
OptionalName = Annotated[Name | None, BeforeValidator(lambda name: name or None)]  # a script may leave it empty
WITHIN_LIMIT = Field(max_length=MAX_LINES_PER_IMPORT, fail_fast=True)

DETACHED_TRACK = "detached"
_MAIN_BRANCHES = (*MAIN_BRANCHES, "(unknown)")  # which pytest-benchmark writes outside a checkout
_NO_BRANCH = ("(detached head)", "HEAD")
# Where an import names no baseline, a case's is the first of these backends that has a time for it.
_BASELINES = ("baseline", "reference", "ref", "torch", "pytorch", "eager", "torch_eager", "huggingface", "hf", "cublas")
# Google Benchmark's first releases, and its releases for Windows before it took up ISO 8601.
_OLD_DATE_FORMATS = ("%Y/%m/%d-%H:%M:%S", "%m/%d/%y %H:%M:%S")


@dataclass(frozen=True)
class ImportedDevice:
    name: str
    kind: DeviceKind | None = None
    named: bool = True  # False where the file does not give the model


@dataclass(frozen=True)
class Repetition:
    """How one go at a benchmark ended."""

    status: Status
    value: float | None = None  # in seconds or bytes
    reason: str | None = None
    timed_by: str | None = None  # said where it is not simply the median
    measure: Measure = Measure.TIME

    @classmethod
    def of(cls, measure: Measure, place: str, value: float, lenient: bool = False) -> Self:
        """A value that cannot be right is refused or, if `lenient`, left out."""
        is_size = measure is Measure.MEMORY
        if 0 <= value <= (MOST_BYTES if is_size else LONGEST_SECONDS) and measure is not Measure.TIME:
            return cls(Status.PASS, round(value) if is_size else value, measure=measure)
        if lenient and math.isfinite(value) and (is_size or not 0 <= value <= LONGEST_SECONDS):
            return cls(Status.PASS, reason=NO_POSSIBLE_TIME, measure=measure)
        if is_size and math.isfinite(value):
            raise InputError(place, f"a size of {value:g} bytes cannot be right")
        trial = cls.of_time(place, value)
        return trial if measure is Measure.TIME else cls(Status.PASS, reason=trial.reason, measure=measure)

    @classmethod
    def of_time(cls, place: str, seconds: float, timed_by: str | None = None) -> Self:
        if not math.isfinite(seconds):  # the tools do write these, when a clock fails or no sample is kept
            return cls(Status.ERROR, reason=f"Its time was reported as {seconds}.", timed_by=timed_by)
        if not 0 <= seconds <= LONGEST_SECONDS:
            raise InputError(place, f"a time of {seconds:g} s cannot be right")
        if seconds < SHORTEST_SECONDS:
            return cls(Status.PASS, reason=NO_POSSIBLE_TIME)
        return cls(Status.PASS, seconds, timed_by=timed_by)

    @property
    def is_impossible(self) -> bool:
        return self.status is Status.PASS and self.value is None and self.measure is Measure.TIME


@dataclass(frozen=True)
class ImportedTiming:
    benchmark: str
    params: Json
    device: ImportedDevice
    trial: Repetition
    label: str | None = None
    # Where the timings of one run differ in these:
    backend: str | None = None
    measured_at: datetime | None = None
    facts: Mapping[str, str] = field(default_factory=dict)

    @property
    def case(self) -> Json:
        return {"benchmark": self.benchmark, "params": self.params}


@dataclass(frozen=True, kw_only=True)
class FileOrigin:
    """What a file says of all its timings."""

    tool: str
    facts: dict[str, str | None] = field(default_factory=dict)
    branch: str | None = None
    date: str | None = None
    date_place: str = ""


def fold_history(
    runs: Sequence[tuple[FileOrigin, Sequence[ImportedTiming]]], setting: Setting, notes: Sequence[str]
) -> list[ParsedFile]:
    """The runs of a file that may have several. Each has its own digest, so a file that has grown adds only the new."""
    runs, options = [(origin, timings) for origin, timings in runs if timings], setting.options
    if not runs:
        raise InputError("body", " ".join(["holds no times or sizes.", *notes]))
    if len(runs) > MAX_RUNS_PER_IMPORT:
        raise InputError("body", f"has {len(runs):,} runs; the limit is {MAX_RUNS_PER_IMPORT:,} a file")
    if len(runs) > 1 and (options.commit or options.measured_at):
        raise InputError(
            "commit" if options.commit else "measured_at", f"cannot be the same for all {len(runs):,} runs"
        )
    backends = {timing.backend or origin.tool for origin, timings in runs for timing in timings}
    if options.backend and len(backends) > 1:
        raise InputError("backend", f"would mix the timings of several backends in one series: {name_some(backends)}")
    if options.device:
        _check_one_device({timing.device for _, timings in runs for timing in timings})
    if options.baselines and not {name.lower() for name in options.baselines} & set(map(str.lower, backends)):
        raise InputError("baseline", f"is none of the file's backends, which are {name_some(backends)}")
    parsed = [replace(fold(timings, origin, setting), digest=_digest(origin, timings)) for origin, timings in runs]
    return [replace(run, notes=[*notes, *run.notes]) for run in parsed]


def _digest(origin: FileOrigin, timings: Iterable[ImportedTiming]) -> str:
    """The same in whatever order the file has its rows and columns."""
    rows = (
        [each.case, each.backend, each.device.name, each.trial.value, each.trial.status, each.measured_at, each.facts]
        for each in timings
    )
    texts = sorted(json.dumps(row, sort_keys=True, default=str) for row in rows)
    return hashlib.sha256(json.dumps([origin.facts, origin.date, origin.branch, texts]).encode()).hexdigest()


def fold(timings: Iterable[ImportedTiming], origin: FileOrigin, setting: Setting) -> ParsedFile:
    options = setting.options
    groups: dict[tuple[str, str, str | None], list[ImportedTiming]] = defaultdict(list)
    for timing in timings:
        groups[case_id(timing.case), timing.device.name, timing.backend].append(timing)
    if len(groups) > MAX_LINES_PER_IMPORT:
        raise InputError("body", f"has {len(groups):,} results; the limit is {MAX_LINES_PER_IMPORT:,} a file")
    devices = {group[0].device for group in groups.values()}
    if options.device:
        _check_one_device(devices)
    measured_at = _date_of(origin) if origin.date and not options.measured_at else setting.now
    entries = [_entry(group, index, origin, setting, measured_at) for index, group in enumerate(groups.values())]
    by_entry = zip(entries, groups.values(), strict=True)
    zeros = {entry.case.label for entry, group in by_entry if any(timing.trial.is_impossible for timing in group)}
    is_dated = bool(origin.date) or any(group[0].measured_at for group in groups.values())
    notes = note_zero_times(zeros) + _notes(origin, devices, is_dated, setting)
    if (used := _add_baselines(entries, options.baselines or _BASELINES)) and not options.baselines:
        notes.append(f"Speed-ups are over {' or '.join(sorted(used))}. Give the import a baseline to choose another.")
    return ParsedFile(entries, _track_of(origin.branch), notes)


def _check_one_device(devices: set[ImportedDevice]) -> None:
    if len(devices) > 1:
        names = ", ".join(sorted(device.name for device in devices))
        raise InputError("device", f"would mix the timings of several devices in one series: {names}")


def _entry(
    group: list[ImportedTiming], position: int, origin: FileOrigin, setting: Setting, measured_at: datetime
) -> Entry:
    # One error among the repetitions must not hide behind the others' timings.
    order = (Status.ERROR, Status.PASS, Status.SKIPPED)
    first = min(group, key=lambda timing: (order.index(timing.trial.status), timing.trial.value is None))
    trial, options = first.trial, setting.options
    values = defaultdict(list)
    for timing in group if trial.status is Status.PASS else ():
        if timing.trial.value is not None:
            values[timing.trial.measure].append(timing.trial.value)
    measures: Json = {
        key.value: round(median(of)) if key is Measure.MEMORY else median(of) for key, of in values.items()
    }
    facts = {**origin.facts, **first.facts, **options.facts}
    ran = ", ".join(filter(None, (first.label, trial.timed_by and f"timed by the {trial.timed_by}")))
    result = Result(
        case=first.case,
        backend=options.backend or first.backend or origin.tool,
        device=options.device or first.device.name,
        device_kind=None if options.device else first.device.kind,
        status=trial.status,
        reason=None if measures else storable(trial.reason or "The file gives no reason."),
        ran=storable(ran) or None,
        env={name: value for name, value in facts.items() if value},
        measured_at=(options.measured_at or first.measured_at or measured_at).isoformat(),
        **measures,
    )
    return Entry(row_of_foreign_case(result.case), position, result, checked=False)


def _add_baselines(entries: Sequence[Entry], names: Sequence[str]) -> set[str]:
    """Give each timing the time of its case on the first of these backends that has one. Returns those used."""
    timed: dict[tuple[str, str], dict[str, Result]] = defaultdict(dict)
    for entry in entries:
        if entry.result.median_s:
            timed[entry.case.id, entry.result.device][entry.result.backend.lower()] = entry.result
    used = set()
    for rivals in timed.values():
        if baseline := next((rivals.pop(name) for name in map(str.lower, names) if name in rivals), None):
            for result in rivals.values():
                result.baseline, result.baseline_s = baseline.backend, baseline.median_s
                used.add(baseline.backend)
    return used


def _date_of(origin: FileOrigin) -> datetime:
    try:
        date = _parse_date(origin.date or "")
    except ValueError:
        problem = f"cannot read the date {brief(origin.date)}; give the import a date"
        raise InputError(origin.date_place, problem) from None
    return checked_date(origin.date_place, date)


def _parse_date(text: str) -> datetime:
    for pattern in _OLD_DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(text, pattern)  # noqa: DTZ007 - they are in local time
    return datetime.fromisoformat(text)


def _track_of(branch: str | None) -> str:
    """CI checks out pull requests detached, and those must never enter main."""
    if branch in _NO_BRANCH:
        return DETACHED_TRACK
    return branch if branch and branch not in _MAIN_BRANCHES else MAIN_TRACK


def _notes(origin: FileOrigin, devices: set[ImportedDevice], is_dated: bool, setting: Setting) -> list[str]:
    options, notes = setting.options, []
    if not (options.device or all(device.named for device in devices)):
        notes.append("The file names no device model. Give the import a device, so that its series follow the model.")
    if not (options.measured_at or is_dated):
        notes.append("The file has no date, so its results take the time of the import.")
    if not options.track and origin.branch in _NO_BRANCH:
        notes.append(f"The checkout was not on a branch, so the track is {DETACHED_TRACK}. Give the import a track.")
    return notes
