"""A track's last 30 days, read from their summaries."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.db.tables import OpDay, Series
from app.results.days import last_day
from app.results.history import newest_points
from app.rules.days import DAYS, DaySummary, summarise, time_ratio_of, window
from app.rules.history import by_method
from app.rules.verdicts import ALERTS_ON_WORKER_CPU, COMPARISON, PairVerdict, judge_timing
from app.web.formats import day_name
from app.web.queries.matrix import Target

MOVERS = 5
IDLE_DAYS = 3  # a weekend is not idle
MOST_POINTS_BY_RUN = 4000
FEWEST_DAYS = 7  # a young track is drawn from its first day, so that it is not squeezed into a corner


class Step(NamedTuple):
    """A day or, while the track has results of only one day, a run."""

    label: str
    ran: int = 0
    failed: int = 0
    time_ratio: float | None = None  # at its end, against the start of the first step; None if nothing was timed
    upgrades: Sequence[str] = ()


class Mover(NamedTuple):
    op: str
    target: Target
    time_ratio: float
    timed: int
    verdict: PairVerdict


@dataclass(frozen=True)
class LastDays:
    days: list[date]
    is_past: bool  # the track has been idle for longer, so these are its last days with results
    by_target: dict[Target, list[Step]]
    is_by_run: bool
    movers: list[Mover]  # the slower first; many of one kind leave room for the other

    @property
    def most_failed(self) -> int:
        return max((step.failed for steps in self.by_target.values() for step in steps), default=0)

    def idleness(self, target: Target) -> str | None:
        """Says so if a backend has stopped running while others go on, since its latest results may be out of date."""
        ran = {each: [n for n, step in enumerate(steps) if step.ran] for each, steps in self.by_target.items()}
        if not ran[target]:
            return "Nothing ran in this period."
        own, newest = ran[target][-1], max(places[-1] for places in ran.values() if places)
        is_idle = newest - own > IDLE_DAYS and not self.is_by_run
        return f"It last ran on {self.by_target[target][own].label}." if is_idle else None


def last_days(session: Session, track: str, targets: Sequence[Target]) -> LastDays:
    today, last = datetime.now(UTC).date(), last_day(session, track)
    days = window(last if last and last < window(today)[0] else today)
    during = (OpDay.track == track, OpDay.day.between(days[0], days[-1]))
    where, change = (OpDay.device, OpDay.backend), func.sum(OpDay.log_change).label("log_change")
    per_op = select(*where, OpDay.op, change, func.max(OpDay.timed).label("timed"))
    ops = session.execute(per_op.where(*during).group_by(*where, OpDay.op)).all()
    counts = (func.sum(getattr(OpDay, name)).label(name) for name in ("ran", "failed", "timed"))
    keys = (*where, OpDay.day, OpDay.upgrade)
    rows: dict[tuple[str, str, date], list[Any]] = defaultdict(list)
    for row in session.execute(select(*keys, change, *counts).where(*during).group_by(*keys).order_by(OpDay.upgrade)):
        rows[row.device, row.backend, row.day].append(row)
    timed: Counter[tuple[str, str]] = Counter()
    for row in ops:
        timed[row.device, row.backend] += row.timed
    first = min([days[-FEWEST_DAYS], *(day for *_, day in rows)])
    days = [day for day in days if day >= first]
    by_run = _by_run(session, track, targets) if len({day for *_, day in rows}) == 1 else None
    by_target = by_run or {
        target: _steps({day_name(day): rows[target.device, target.backend, day] for day in days}, timed[target[:2]])
        for target in targets
    }
    return LastDays(days, days[-1] != today, by_target, bool(by_run), _movers(ops, targets))


def _by_run(session: Session, track: str, targets: Sequence[Target]) -> dict[Target, list[Step]] | None:
    """One day would be one point, so a track's first day is drawn from its results, if they are few enough."""
    columns = (Series.id, Series.variant, Series.device, Series.backend, Series.on_cpu)
    series = session.execute(select(*columns).where(Series.track == track).limit(MOST_POINTS_BY_RUN // 2)).all()
    depth = min(MOST_POINTS_BY_RUN // max(len(series), 1), DAYS + 1)
    histories = newest_points(session, [row.id for row in series], depth) if depth > 2 else {}
    days = {point.at.date() for points in histories.values() for point in points}
    if len(days) != 1 or any(len(points) == depth for points in histories.values()):
        return None
    runs: dict[Target, defaultdict[int, DaySummary]] = defaultdict(lambda: defaultdict(DaySummary))
    timed: Counter[Target] = Counter()
    for row in series:
        target, points = Target(*row[2:]), histories[row.id]
        summarise(runs[target], lambda point: point.run_id, points, not row.variant)
        for timings in by_method(points).values() if not row.variant else ():
            timed[target] += 1
            for point in timings:
                runs[target][point.run_id].timed += 1
    return {
        target: _steps({f"run {key}": [run] for key, run in sorted(runs[target].items())}, timed[target])
        for target in targets
    }


def _steps(summaries: dict[str, list[Any]], timed: int) -> list[Step]:
    """An upgrade is marked once, though it may reach nodes and suites on several days."""
    steps, change, seen = [], 0.0, {None}
    for label, some in summaries.items():
        change += sum(each.log_change for each in some)
        ratio = time_ratio_of(change, timed) if any(each.timed for each in some) else None
        upgrades = [each.upgrade for each in some if each.upgrade not in seen]
        seen.update(upgrades)
        ran, failed = int(sum(each.ran for each in some)), int(sum(each.failed for each in some))
        steps.append(Step(label, ran, failed, ratio, upgrades))
    return steps


def _movers(ops: Sequence[Any], targets: Sequence[Target]) -> list[Mover]:
    named, movers = {target[:2]: target for target in targets}, []
    for row in ops:
        if target := named.get((row.device, row.backend)):
            ratio = time_ratio_of(row.log_change, row.timed)
            verdict = judge_timing(1, ratio, ALERTS_ON_WORKER_CPU if target.on_cpu else COMPARISON)
            if verdict is not PairVerdict.WITHIN_NOISE:
                movers.append(Mover(row.op, target, ratio, row.timed, verdict))
    movers.sort(key=lambda mover: (-abs(math.log(mover.time_ratio)), mover.op))
    slower, faster = ([m for m in movers if m.verdict is each] for each in (PairVerdict.SLOWER, PairVerdict.FASTER))
    slower = slower[: MOVERS - min(len(faster), MOVERS // 2)]
    return [*slower, *faster][:MOVERS]
