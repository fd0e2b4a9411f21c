"""How far apart two timings can be for no reason."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from statistics import median
from typing import Any, Literal, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.compare.sides import SERIES_IN_A_QUERY, SideResult
from app.db.statements import batches, join_results
from app.db.tables import ResultRow, Series

FEWEST_TIMINGS = 5
TIMINGS_READ = 12
SIGMAS = 3
_MEDIAN_STEP_IN_SIGMAS = 0.954  # between two draws of normal noise

Basis = Literal["history", "intervals"]


class Noise(NamedTuple):
    ratio: float  # the slower timing over the faster can reach this by chance
    basis: Basis


def jitter(timings: Sequence[float]) -> float | None:
    """The standard deviation of a series' log timings. Taken from successive ones, so that a step is not noise."""
    if len(timings) < FEWEST_TIMINGS:
        return None
    return (
        median(abs(math.log(after) - math.log(before)) for before, after in pairwise(timings)) / _MEDIAN_STEP_IN_SIGMAS
    )


def reach(*jitters: float) -> float:
    """The ratio that independent noises of these sizes rarely exceed together."""
    return math.exp(min(SIGMAS * math.hypot(*jitters), 100))


def noise_of(session: Session, pairs: Sequence[tuple[SideResult, SideResult]]) -> list[Noise | None]:
    """For each pair, from its series' histories, or else from the two timings' own intervals."""
    jitters = _jitters(session, {reading.series_id for pair in pairs for reading in pair})
    young = [pair for pair in pairs if pair[0].series_id not in jitters and pair[1].series_id not in jitters]
    intervals = _intervals(session, {reading.result_id for pair in young for reading in pair})

    def of(base: SideResult, head: SideResult) -> Noise | None:
        if known := [jitters[reading.series_id] for reading in (base, head) if reading.series_id in jitters]:
            return Noise(reach(known[0], known[-1]), "history")  # a young series borrows the other's
        fast, slow = sorted((base, head), key=lambda reading: reading.median_s or 0)
        if fast.result_id in intervals and slow.result_id in intervals:
            return Noise(intervals[fast.result_id].high / intervals[slow.result_id].low, "intervals")
        return None

    return [of(*pair) for pair in pairs]


def _jitters(session: Session, series_ids: Collection[int]) -> dict[int, float]:
    usable = select(ResultRow).where(ResultRow.series_id == Series.id, ResultRow.median_s > 0, ~ResultRow.disturbed)
    newest = usable.order_by(ResultRow.measured_at.desc(), ResultRow.id.desc()).limit(TIMINGS_READ)
    timings = defaultdict(list)
    for batch in batches(series_ids, SERIES_IN_A_QUERY):
        query, result = join_results(session, select(Series.id).where(Series.id.in_(batch)), newest)
        query = query.add_columns(result.median_s).order_by(Series.id, result.measured_at, result.id)
        rows: Sequence[Any] = session.connection().execute(query).all()
        for series_id, seconds in rows:
            timings[series_id].append(seconds)
    return {key: found for key, history in timings.items() if (found := jitter(history)) is not None}


class _Interval(NamedTuple):
    """As shares of its median."""

    low: float
    high: float


def _intervals(session: Session, result_ids: Collection[int]) -> dict[int, _Interval]:
    found = {}
    for batch in batches(result_ids, SERIES_IN_A_QUERY):
        query = select(ResultRow.id, ResultRow.median_s, ResultRow.details).where(ResultRow.id.in_(batch))
        for result_id, seconds, details in session.connection().execute(query):
            if (timing := details.get("timing")) and 0 < timing["low_s"] <= seconds <= timing["high_s"]:
                found[result_id] = _Interval(timing["low_s"] / seconds, timing["high_s"] / seconds)
    return found
