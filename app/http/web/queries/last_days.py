"""A track's last days, read from their summaries."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import zip_longest
from typing import Any, NamedTuple

from sqlalchemy import func, select, tuple_
from sqlalchemy.orm import Session

from app.http.web.formats import day_name
from app.http.web.queries.first_day import RunSummaries, summaries_by_run
from app.http.web.queries.matrix import MatrixColumn
from app.http.web.queries.movers import LogChanges, Mover, biggest_movers, candidates, daily_changes
from app.rules.days import PERIODS, RECENT_DAYS, time_ratio_of, window
from app.storage.db.tables import OpDay, ResultRow, Series

IDLE_DAYS = 3  # a weekend is not idle
ENOUGH_DAYS = 8  # with results; the default period is the shortest that has them
FEWEST_DAYS = 7  # a young track is drawn from its first day, so that it is not squeezed into a corner


class TimeSlot(NamedTuple):
    """A day or, while the track has results of only one day, a run."""

    label: str
    ran: int = 0
    failed: int = 0
    time_ratio: float | None = None  # at its end, against the start of the first step; None if nothing was timed
    upgrades: Sequence[str] = ()
    is_slow: bool = False  # the machine was, so those timings are left out


@dataclass(frozen=True)
class LastDays:
    period: int
    days: list[date]
    is_past: bool  # the track has been idle for longer, so these are its last days with results
    by_target: dict[MatrixColumn, list[TimeSlot]]
    stopped: dict[MatrixColumn, datetime]  # when each last ran, of those that no longer do
    is_by_run: bool
    movers: list[Mover]

    @property
    def most_failed(self) -> int:
        return max((step.failed for steps in self.by_target.values() for step in steps), default=0)

    def by_device(self, *, stopped: bool) -> dict[str, list[MatrixColumn]]:
        devices = defaultdict(list)
        for target in self.by_target:
            if (target in self.stopped) == stopped:
                devices[target.device].append(target)
        return devices

    def upgrades(self, targets: Sequence[MatrixColumn]) -> dict[str, str]:
        """What was upgraded on any of these, with the step at which it first was, oldest first."""
        steps = (step for together in zip_longest(*(self.by_target[t] for t in targets)) for step in together if step)
        first: dict[str, str] = {}
        for step in steps:
            first |= {upgrade: step.label for upgrade in step.upgrades if upgrade not in first}
        return first

    def idleness(self, target: MatrixColumn) -> str | None:
        """Says so if a backend has stopped running while others go on, since its latest results may be out of date."""
        ran = {each: [n for n, step in enumerate(steps) if step.ran] for each, steps in self.by_target.items()}
        if not ran[target]:
            return "Nothing ran in this period."
        own, newest = ran[target][-1], max(places[-1] for places in ran.values() if places)
        is_idle = newest - own > IDLE_DAYS and not self.is_by_run
        return f"It last ran on {self.by_target[target][own].label}." if is_idle else None


def last_days(session: Session, track: str, targets: Sequence[MatrixColumn], period: int | None = None) -> LastDays:
    today = datetime.now(UTC).date()
    newest = select(OpDay.day).where(OpDay.track == track, OpDay.day <= today).distinct().order_by(OpDay.day.desc())
    latest = session.scalars(newest.limit(ENOUGH_DAYS)).all() or [today]
    end = today if (today - latest[0]).days < RECENT_DAYS else latest[0]
    period = period or next((length for length in PERIODS if (end - latest[-1]).days < length), PERIODS[-1])
    days = window(end, period)
    during = (OpDay.track == track, OpDay.day.between(days[0], days[-1]))
    where, change = (OpDay.device, OpDay.backend), func.sum(OpDay.log_change).label("log_change")
    per_op = select(*where, OpDay.op, change, func.max(OpDay.timed).label("timed"))
    ops = session.execute(per_op.where(*during).group_by(*where, OpDay.op)).all()
    counts = (func.sum(getattr(OpDay, name)).label(name) for name in ("ran", "failed", "timed", "slow"))
    keys = (*where, OpDay.day, OpDay.upgrade)
    rows: dict[tuple[str, str, date], list[Any]] = defaultdict(list)
    for row in session.execute(select(*keys, change, *counts).where(*during).group_by(*keys).order_by(OpDay.upgrade)):
        rows[row.device, row.backend, row.day].append(row)
    timed: Counter[tuple[str, str]] = Counter()
    for row in ops:
        timed[row.device, row.backend] += row.timed
    first = min([days[-FEWEST_DAYS], *(day for *_, day in rows)])
    days = [day for day in days if day >= first]
    active = {key[:2] for key in rows if (latest[0] - key[2]).days < RECENT_DAYS}
    stopped = _last_ran(
        session, track, [target for target in targets if active and target[:2] not in active], latest[0]
    )
    movers = candidates(ops, [target for target in targets if target not in stopped])
    by_run = summaries_by_run(session, track) if len({day for *_, day in rows}) == 1 else None
    if by_run:
        summaries = {target: _of_each_run(by_run, target) for target in targets}
        changes: LogChanges = {
            mover.key: [run.log_change for _, run in sorted(by_run[mover.key].items()) if run.timed] for mover in movers
        }
    else:
        summaries = {t: {day_name(day): rows.get((t.device, t.backend, day), []) for day in days} for t in targets}
        changes = daily_changes(session, movers, *during)
    by_target = {target: _steps(summaries[target], timed[target[:2]]) for target in targets}
    return LastDays(period, days, end != today, by_target, stopped, bool(by_run), biggest_movers(movers, changes))


def _last_ran(
    session: Session, track: str, targets: Sequence[MatrixColumn], newest: date
) -> dict[MatrixColumn, datetime]:
    """Of those among the targets whose last result is long before the track's newest."""
    keys = (Series.device, Series.backend, Series.on_cpu)
    query = select(func.max(ResultRow.measured_at), *keys).join(Series, Series.latest_result_id == ResultRow.id)
    query = query.where(Series.track == track, tuple_(*keys).in_(targets)).group_by(*keys)
    found: Any = session.execute(query) if targets else ()
    return {MatrixColumn(*key): at for at, *key in found if (newest - at.date()).days >= RECENT_DAYS}


def _of_each_run(by_run: RunSummaries, target: MatrixColumn) -> dict[str, list[Any]]:
    runs = defaultdict(list)
    for key, summaries in by_run.items():
        for run_id, summary in summaries.items() if key[:2] == target[:2] else ():
            runs[run_id].append(summary)
    return {f"run {run_id}": runs[run_id] for run_id in sorted(runs)}


def _steps(summaries: dict[str, list[Any]], timed: int) -> list[TimeSlot]:
    """An upgrade is marked once, though it may reach nodes and suites on several days."""
    steps, change, seen = [], 0.0, {None}
    for label, some in summaries.items():
        change += sum(each.log_change for each in some)
        is_timed = any(each.log_change or (each.timed and not each.slow) for each in some)
        ratio = time_ratio_of(change, timed) if is_timed else None
        upgrades = list(dict.fromkeys(each.upgrade for each in some if each.upgrade not in seen))
        seen.update(upgrades)
        ran, failed = int(sum(each.ran for each in some)), int(sum(each.failed for each in some))
        steps.append(TimeSlot(label, ran, failed, ratio, upgrades, any(each.slow for each in some)))
    return steps
