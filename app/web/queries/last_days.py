"""A track's last 30 days, read from their summaries."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.db.tables import OpDay
from app.results.days import last_day
from app.rules.days import time_ratio_of, window
from app.rules.verdicts import ALERTS_ON_WORKER_CPU, COMPARISON, PairVerdict, judge_timing
from app.web.queries.matrix import Target

MOVERS = 5
FEWEST_DAYS = 7  # a young track is drawn from its first day, so that it is not squeezed into a corner


class Day(NamedTuple):
    day: date
    ran: int = 0
    failed: int = 0
    time_ratio: float | None = None  # at its end, against the start of the first day; None if nothing was timed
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
    by_target: dict[Target, list[Day]]
    movers: list[Mover]  # the slower first; many of one kind leave room for the other


def last_days(session: Session, track: str, targets: Sequence[Target]) -> LastDays:
    today, last = datetime.now(UTC).date(), last_day(session, track)
    days = window(last if last and last < window(today)[0] else today)
    during = (OpDay.track == track, OpDay.day.between(days[0], days[-1]))
    where, change = (OpDay.device, OpDay.backend), func.sum(OpDay.log_change).label("change")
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
    by_target = {t: _days({day: rows[t.device, t.backend, day] for day in days}, timed[t[:2]]) for t in targets}
    return LastDays(days, days[-1] != today, by_target, _movers(ops, targets))


def _days(rows: dict[date, list[Any]], timed: int) -> list[Day]:
    """An upgrade is marked once, though it may reach nodes and suites on several days."""
    days, change, seen = [], 0.0, {None}
    for day, some in rows.items():
        change += sum(row.change for row in some)
        ratio = time_ratio_of(change, timed) if any(row.timed for row in some) else None
        upgrades = [row.upgrade for row in some if row.upgrade not in seen]
        seen.update(upgrades)
        days.append(Day(day, int(sum(row.ran for row in some)), int(sum(row.failed for row in some)), ratio, upgrades))
    return days


def _movers(ops: Sequence[Any], targets: Sequence[Target]) -> list[Mover]:
    named, movers = {target[:2]: target for target in targets}, []
    for row in ops:
        if target := named.get((row.device, row.backend)):
            ratio = time_ratio_of(row.change, row.timed)
            verdict = judge_timing(1, ratio, ALERTS_ON_WORKER_CPU if target.on_cpu else COMPARISON)
            if verdict is not PairVerdict.WITHIN_NOISE:
                movers.append(Mover(row.op, target, ratio, row.timed, verdict))
    movers.sort(key=lambda mover: (-abs(math.log(mover.time_ratio)), mover.op))
    slower, faster = ([m for m in movers if m.verdict is each] for each in (PairVerdict.SLOWER, PairVerdict.FASTER))
    slower = slower[: MOVERS - min(len(faster), MOVERS // 2)]
    return [*slower, *faster][:MOVERS]
