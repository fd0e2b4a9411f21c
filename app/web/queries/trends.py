"""Where some series are heading: their last few points, and the change that those show."""

from collections.abc import Collection
from dataclasses import dataclass
from statistics import median

from sqlalchemy.orm import Session

from app.db.tables import ProblemRow
from app.results.history import newest_points
from app.results.search import slowdowns
from app.rules.history import Point, timings_like
from app.rules.noise import noise_ratio
from app.rules.verdicts import COMPARISON, PairVerdict, judge_timing

POINTS = 20


@dataclass(frozen=True)
class Trend:
    points: list[Point]
    ratio: float | None = None  # the latest timing over the usual one before it, or the slowdown that stands
    stands_out: bool = False  # from the series' noise
    alert_id: int | None = None  # of the slowdown that stands


def trends_of(session: Session, series_ids: Collection[int]) -> dict[int, Trend]:
    points = newest_points(session, list(series_ids), POINTS)
    problems = {s.series_id: s for s in session.scalars(slowdowns().where(ProblemRow.series_id.in_(series_ids)))}
    return {key: _trend(points[key], problems.get(key)) for key in series_ids}


def _trend(points: list[Point], problem: ProblemRow | None) -> Trend:
    # A line through timings of two methods would show a change where there is none.
    alike = {point.id for point in timings_like(points, None)}
    points = [point for point in points if point.id in alike or not point.seconds]
    if problem and problem.before_s and problem.after_s:
        return Trend(points, problem.after_s / problem.before_s, True, problem.alert_id)
    earlier = [point.seconds for point in points[:-1] if point.seconds]
    if not earlier or not points[-1].seconds:
        return Trend(points)
    usual, latest, noise = median(earlier), points[-1].seconds, noise_ratio(earlier, against_level=True)
    stands_out = noise is not None and judge_timing(usual, latest, COMPARISON, noise) is not PairVerdict.WITHIN_NOISE
    return Trend(points, latest / usual, stands_out)
