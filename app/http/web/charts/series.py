"""A series over time. static/history.js draws it."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from sqlalchemy.orm import Session

from app.alerts.changes import recent_changes, recent_output_changes
from app.http.web.charts.labels import axis_title, plain, unit_for
from app.http.web.formats import device_name, iso, share_of_bound
from app.http.web.queries.series import Sample, samples_of
from app.http.web.status_styles import EXCLUDED, OUTCOMES, OUTPUT_CHANGES
from app.rules.environments import Difference, Facts, stack_difference
from app.rules.measures import spell_change
from app.rules.noise import noise_ratio
from app.rules.onsets import OutputEvent, SpeedChange
from app.storage.db.statements import batches
from app.storage.db.tables import ProblemRow, Series
from app.storage.results.queries import Days, facts_by_id
from opsuite.measures import Measure
from opsuite.results import Json

FACTS_IN_HOVER = 6
STRETCH = 40  # long enough to know its noise, short enough to follow a drift
MOST_STRETCHES = 300
MOST_MARKS = 200
UNTHINNED = 1200
STRETCHES = 300
MOST_FAILURES = 2000


class Mark(NamedTuple):
    sample: Sample  # the first after the change
    difference: Difference

    @property
    def routine(self) -> bool:
        """A nightly run has a new commit every time."""
        return set(self.difference) <= {"commit"}


@dataclass(frozen=True)
class HistoryChart:
    data: Json
    changes: list[SpeedChange]
    output_changes: list[OutputEvent]
    marks: list[Mark]
    shown: int
    total: int
    has_errors: bool
    measure: Measure


def history_chart(
    session: Session,
    series: Series,
    days: Days,
    measure: Measure,
    overlays: Sequence[Series] = (),
    problem: ProblemRow | None = None,
) -> HistoryChart:
    """`problem` is an alert's, whose beginning is then flagged."""
    samples = samples_of(session, series.id, days, measure)
    shown, by_id = thin(samples), {sample.id: sample for sample in samples}
    changes = [found for found in recent_changes(session, series, measure) if found.first_after.id in by_id]
    events = recent_output_changes(session, series.id, samples[-1].at) if samples else []
    events = [event for event in events if event.after.id in by_id]
    flags = {found.first_after.id: spell_change(found.change.ratio, measure) for found in changes}
    if problem and problem.first_bad_id in by_id:
        flags.setdefault(problem.first_bad_id, "first bad")
    marks = marks_along(samples, facts_by_id(session, {sample.environment_id for sample in samples}))
    beside = [(other, thin(samples_of(session, other.id, days, measure))) for other in overlays]
    unit, size = unit_for((s.value or 0 for s in shown or [s for _, some in beside for s in some]), measure)
    data = {
        "name": plain(_name(series, overlays)) if overlays else "median" if measure is Measure.TIME else measure.noun,
        "axis": axis_title(measure, unit),
        "points": [_point(sample, measure, size) for sample in shown],
        "band": [
            {"from": iso(s.start), "to": iso(s.end), "low": s.low / size, "high": s.high / size}
            for s in noise_band(samples, flags)
        ],
        "flags": [{"at": iso(by_id[key].at), "text": text} for key, text in flags.items()],
        "outputs": [_output_mark(event) for event in events],
        "marks": [_mark(mark) for mark in marks],
        "overlays": [
            {
                "name": plain(_name(other, [series, *overlays])),
                "points": [_point(sample, measure, size) for sample in some],
            }
            for other, some in beside
        ],
    }
    has_errors = any(sample.error_share is not None for sample in shown)
    return HistoryChart(data, changes, events, marks, len(shown), len(samples), has_errors, measure)


def _name(series: Series, others: Sequence[Series]) -> str:
    """Its backend, and whatever else tells it from the others."""
    words = [series.backend, series.variant]
    if series.on_cpu or any(other.device != series.device for other in others):
        words.append(device_name(series.device, series.on_cpu))
    if any(other.track != series.track for other in others):
        words.append(series.track)
    return " · ".join(filter(None, words))


def _point(sample: Sample, measure: Measure, unit: float) -> Json:
    style = EXCLUDED if sample.excluded else OUTCOMES[sample.outcome]
    time = "" if sample.value is None else f", {measure.spell(sample.value)}"
    error = None if sample.error_share is None else f"largest finite error: {share_of_bound(sample.error_share)}"
    return {
        "id": sample.id,
        "at": iso(sample.at),
        "time": None if sample.value is None else sample.value / unit,
        "error": sample.error_share,
        "disturbed": sample.is_set_apart,
        "wrong": sample.went_wrong and not sample.excluded,
        "method": plain(sample.method),
        "word": style.word,
        "tone": style.tone,
        "hover": plain(f"Run {sample.run_id}: {style.word}{time}", sample.remark, sample.ran, error),
    }


def _mark(mark: Mark) -> Json:
    return {
        "id": mark.sample.id,
        "at": iso(mark.sample.at),
        "routine": mark.routine,
        "hover": plain(*_hover_lines(mark.difference)),
    }


def _output_mark(event: OutputEvent) -> Json:
    style, after = OUTPUT_CHANGES[event.change], event.after
    hover = plain(f"Run {after.run_id}: {style.word}", *_hover_lines(event.onset.environment_change))
    return {"id": after.id, "at": iso(after.at), "word": style.word, "tone": style.tone, "hover": hover}


def _hover_lines(difference: Difference) -> list[str]:
    lines = [f"{name}: {c['before'] or 'none'} → {c['after'] or 'none'}" for name, c in difference.items()]
    return lines[:FACTS_IN_HOVER]


class Stretch(NamedTuple):
    start: datetime
    end: datetime
    low: float
    high: float


def noise_band(samples: Sequence[Sample], onset_ids: Collection[int]) -> Iterator[Stretch]:
    """A stretch never spans a detected change, or two methods. One that is too short to show its noise has no band."""
    timed = [sample for sample in samples if sample.value and not sample.is_set_apart]
    for method in dict.fromkeys(sample.method for sample in timed):
        yield from _stretches([sample for sample in timed if sample.method == method], onset_ids)


def _stretches(timed: Sequence[Sample], onset_ids: Collection[int]) -> Iterator[Stretch]:
    longest = max(STRETCH, len(timed) / MOST_STRETCHES)
    onsets = [index for index, sample in enumerate(timed) if sample.id in onset_ids]
    for start, end in pairwise([0, *onsets, len(timed)]):
        pieces = max(math.ceil((end - start) / longest), 1)
        for first, after in pairwise(start + (end - start) * piece // pieces for piece in range(pieces + 1)):
            timings = [sample.value or 0 for sample in timed[first:after]]
            if width := noise_ratio(timings, against_level=True):
                level = median(timings)
                yield Stretch(timed[first].at, timed[min(after, end - 1)].at, level / width, level * width)


def marks_along(samples: Sequence[Sample], facts: Mapping[str, Facts]) -> list[Mark]:
    """Of very many, the newest, and routine ones last of all."""
    marks = []
    environment_id, algorithm = samples[0].environment_id if samples else "", None
    for sample in samples:
        moved = sample.environment_id != environment_id
        difference = stack_difference(facts[environment_id], facts[sample.environment_id]) if moved else {}
        if algorithm and sample.ran and sample.ran != algorithm:
            difference["algorithm"] = {"before": algorithm, "after": sample.ran}
        if difference:
            marks.append(Mark(sample, difference))
        environment_id, algorithm = sample.environment_id, sample.ran or algorithm
    kept = sorted(marks, key=lambda mark: not mark.routine)[-MOST_MARKS:]
    return sorted(kept, key=lambda mark: (mark.sample.at, mark.sample.id))


def thin(samples: Sequence[Sample]) -> list[Sample]:
    """Each stretch keeps its extremes and one result of each outcome. Failures all stay, unless they are legion."""
    if len(samples) <= UNTHINNED:
        return list(samples)
    kept = {samples[0].id, samples[-1].id}
    for stretch in batches(samples, math.ceil(len(samples) / STRETCHES)):
        kept.update(sample.id for sample in _notable(stretch))
    failures = [sample.id for sample in samples if sample.went_wrong]
    onsets = [after.id for before, after in pairwise(samples) if after.went_wrong and not before.went_wrong]
    kept.update(failures if len(failures) <= MOST_FAILURES else onsets[-MOST_FAILURES:])
    return [sample for sample in samples if sample.id in kept]


def _notable(stretch: Sequence[Sample]) -> Iterator[Sample]:
    for disturbed in (False, True):
        if timed := [s for s in stretch if s.value is not None and s.is_set_apart == disturbed]:
            yield from (extreme(timed, key=lambda s: s.value or 0) for extreme in (min, max))
    yield max(stretch, key=lambda sample: sample.error_share or 0)
    yield from {sample.outcome: sample for sample in reversed(stretch)}.values()
