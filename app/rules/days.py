"""Daily summaries of results: how many series failed, how their times moved, and what was upgraded."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Container
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby, pairwise
from typing import TypeVar

from app.rules.comparable import Place, Point, Points, by_method
from app.rules.environments import is_own_code, stack_difference
from app.rules.names import storable
from app.rules.outcomes import NOT_RUN, WRONG

PERIODS = (30, 90, 365)  # in days; summaries are kept for the longest
RECENT_DAYS = 30
LONGEST_GAP = timedelta(days=PERIODS[-1])  # a series that was not timed for longer starts afresh
_LONGEST_UPGRADE = 200

Period = TypeVar("Period")


@dataclass
class DaySummary:
    """One day's totals over several series. Each figure is a sum, so the summaries of different ops can be added."""

    ran: int = 0
    failed: int = 0  # series that failed at least once that day
    timed: int = 0  # series timed that day or in the RECENT_DAYS before, counted once for each timing method
    slow: int = 0  # timings that are left out, because the whole run was slow
    log_change: float = 0.0  # the sum of log(last timing that day / last timing before that day)
    upgrade: str | None = None


def window(last: date, length: int = PERIODS[-1]) -> list[date]:
    return [last - timedelta(days=back) for back in reversed(range(length))]


def time_ratio_of(log_change: float, timed: int) -> float:
    """Return the geometric mean of the timed series' changes. A series that did not run counts as unchanged."""
    return math.exp(max(-40, min(log_change / timed, 40))) if timed else 1.0


def summarise(
    summaries: defaultdict[Period, DaySummary],
    period_of: Callable[[Point], Period],
    points: Points,
    is_default_plan: bool,
    slow_ids: Container[int],
) -> list[list[Point]]:
    """Add one series to the summary of each period (a day or a run) in which it has points.

    This does not update `timed`. Instead it returns, for each timing method, the timings that count towards it.
    """
    for period, some in groupby(points, key=period_of):
        outcomes = {point.outcome for point in some}
        summaries[period].ran += not outcomes.issubset(NOT_RUN)
        summaries[period].failed += not outcomes.isdisjoint(WRONG)
    for point in points:
        summaries[period_of(point)].slow += point.id in slow_ids
    for before, after in pairwise(points):
        summary = summaries[period_of(after)]
        if before.place.stack != after.place.stack and summary.upgrade is None:
            summary.upgrade = _upgrade(before.place, after.place)
    counted = [*by_method([point for point in points if point.id not in slow_ids]).values()] if is_default_plan else []
    for timings in counted:
        for before, after in pairwise(timings):
            if after.at - before.at <= LONGEST_GAP:
                summaries[period_of(after)].log_change += math.log(after.seconds) - math.log(before.seconds)
    return counted


class DaySummaries:
    """Builds one op's daily summaries from the day `first` on. Earlier points only supply the starting times."""

    def __init__(self, first: date) -> None:
        self._first = first
        self._days: defaultdict[date, DaySummary] = defaultdict(DaySummary)
        self._timed_on: dict[tuple[date, ...], int] = defaultdict(int)  # most series are timed on the same days

    def add(self, points: Points, is_default_plan: bool, slow_ids: Container[int]) -> None:
        for timings in summarise(self._days, lambda point: point.at.date(), points, is_default_plan, slow_ids):
            self._timed_on[tuple(dict.fromkeys(point.at.date() for point in timings))] += 1

    def by_day(self) -> dict[date, DaySummary]:
        days = {day: summary for day, summary in self._days.items() if day >= self._first}
        for timed, count in self._timed_on.items():
            for day, summary in days.items():
                earlier = bisect_right(timed, day)
                summary.timed += count * (earlier > 0 and (day - timed[earlier - 1]).days <= RECENT_DAYS)
        return days


def _upgrade(before: Place, after: Place) -> str | None:
    changes = stack_difference(before.facts, after.facts).items()
    words = [f"{name} {c['before'] or 'none'} → {c['after'] or 'none'}" for name, c in changes if not is_own_code(name)]
    return storable(", ".join(words)[:_LONGEST_UPGRADE]) or None
