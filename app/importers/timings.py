"""From another tool's timings to results: one for each benchmark, parameter set and device, and never checked."""

import math
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from statistics import median
from typing import Annotated, Self

from pydantic import BeforeValidator, Field

from app.importers.upload import NO_POSSIBLE_TIME, SHORTEST_SECONDS, ParsedFile, Setting, note_zero_times
from app.results.cases import row_of_foreign_case
from app.results.ingest import Entry
from app.results.line import LONGEST_SECONDS
from app.rules.dates import checked_date
from app.rules.names import MAIN_BRANCHES, MAIN_TRACK, Name, storable
from app.runs.limits import MAX_LINES_PER_IMPORT
from opsuite.cases import case_id
from opsuite.errors import InputError
from opsuite.results import DeviceKind, Json, Result, Status
from opsuite.schema import brief

Number = Annotated[float, Field(strict=True)]  # may be NaN or infinite
OptionalName = Annotated[Name | None, BeforeValidator(lambda name: name or None)]  # a script may leave it empty
WITHIN_LIMIT = Field(max_length=MAX_LINES_PER_IMPORT, fail_fast=True)

DETACHED_TRACK = "detached"
_MAIN_BRANCHES = (*MAIN_BRANCHES, "(unknown)")  # which pytest-benchmark writes outside a checkout
_NO_BRANCH = ("(detached head)", "HEAD")
# Google Benchmark's first releases, and its releases for Windows before it took up ISO 8601.
_OLD_DATE_FORMATS = ("%Y/%m/%d-%H:%M:%S", "%m/%d/%y %H:%M:%S")


@dataclass(frozen=True)
class Device:
    name: str
    kind: DeviceKind | None = None
    named: bool = True  # False where the file does not give the model


@dataclass(frozen=True)
class Trial:
    """How one go at a benchmark ended."""

    status: Status
    seconds: float | None = None
    reason: str | None = None
    timed_by: str | None = None  # said where it is not simply the median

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
        return self.status is Status.PASS and self.seconds is None


@dataclass(frozen=True)
class Timing:
    benchmark: str
    params: Json
    device: Device
    trial: Trial
    label: str | None = None


@dataclass(frozen=True, kw_only=True)
class Origin:
    """What a file says of all its timings."""

    tool: str
    facts: dict[str, str | None] = field(default_factory=dict)
    branch: str | None = None
    date: str | None = None
    date_place: str = ""


def fold(timings: Iterable[Timing], origin: Origin, setting: Setting) -> ParsedFile:
    options = setting.options
    groups: dict[tuple[str, str], list[Timing]] = defaultdict(list)
    for timing in timings:
        groups[case_id(_case(timing)), timing.device.name].append(timing)
    if len(groups) > MAX_LINES_PER_IMPORT:
        raise InputError("body", f"has {len(groups):,} results; the limit is {MAX_LINES_PER_IMPORT:,} a file")
    devices = {group[0].device for group in groups.values()}
    if options.device and len(devices) > 1:
        names = ", ".join(sorted(device.name for device in devices))
        raise InputError("device", f"would mix the timings of several devices in one series: {names}")
    measured_at = options.measured_at or _date_of(origin) or setting.now
    entries = [_entry(group, index, origin, setting, measured_at) for index, group in enumerate(groups.values())]
    by_entry = zip(entries, groups.values(), strict=True)
    zeros = {entry.case.label for entry, group in by_entry if any(timing.trial.is_impossible for timing in group)}
    return ParsedFile(entries, _track_of(origin.branch), note_zero_times(zeros) + _notes(origin, devices, setting))


def _case(timing: Timing) -> Json:
    return {"benchmark": timing.benchmark, "params": timing.params}


def _entry(group: list[Timing], position: int, origin: Origin, setting: Setting, measured_at: datetime) -> Entry:
    # One error among the repetitions must not hide behind the others' timings.
    order = (Status.ERROR, Status.PASS, Status.SKIPPED)
    first = min(group, key=lambda timing: (order.index(timing.trial.status), timing.trial.is_impossible))
    trial, options = first.trial, setting.options
    times = [timing.trial.seconds for timing in group if timing.trial.seconds is not None]
    facts = origin.facts | options.facts
    ran = ", ".join(filter(None, (first.label, trial.timed_by and f"timed by the {trial.timed_by}")))
    result = Result(
        case=_case(first),
        backend=options.backend or origin.tool,
        device=options.device or first.device.name,
        device_kind=None if options.device else first.device.kind,
        status=trial.status,
        reason=None if trial.seconds else storable(trial.reason or "The file gives no reason."),
        ran=storable(ran) or None,
        median_s=median(times) if trial.seconds else None,
        env={name: value for name, value in facts.items() if value},
        measured_at=measured_at.isoformat(),
    )
    return Entry(row_of_foreign_case(result.case), position, result, checked=False)


def _date_of(origin: Origin) -> datetime | None:
    if not origin.date:
        return None
    try:
        date = _parse_date(origin.date)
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


def _notes(origin: Origin, devices: set[Device], setting: Setting) -> list[str]:
    options, notes = setting.options, []
    if not (options.device or all(device.named for device in devices)):
        notes.append("The file names no device model. Give the import a device, so that its series follow the model.")
    if not (options.measured_at or origin.date):
        notes.append("The file has no date, so its results take the time of the import.")
    if not options.track and origin.branch in _NO_BRANCH:
        notes.append(f"The checkout was not on a branch, so the track is {DETACHED_TRACK}. Give the import a track.")
    return notes
