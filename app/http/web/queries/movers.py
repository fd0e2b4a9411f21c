"""The ops whose mean time has changed most, by more than it varies from one day or run to the next."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, select, tuple_
from sqlalchemy.orm import Session

from app.http.web.queries.first_day import OpKey
from app.http.web.queries.matrix import MatrixColumn
from app.rules.days import time_ratio_of
from app.rules.noise import noise_ratio
from app.rules.verdicts import ALERTS_ON_WORKER_CPU, COMPARISON, PairVerdict, judge_timing
from app.storage.db.tables import OpDay

SHOWN = 5
MOST_CANDIDATES = 12  # of each direction; the noise of these is read

LogChanges = Mapping[OpKey, Sequence[float]]  # of each op, step by step


class Mover(NamedTuple):
    op: str
    target: MatrixColumn
    time_ratio: float
    timed: int

    @property
    def key(self) -> OpKey:
        return self.target.device, self.target.backend, self.op

    def verdict(self, noise: float | None = None) -> PairVerdict:
        return judge_timing(1, self.time_ratio, ALERTS_ON_WORKER_CPU if self.target.on_cpu else COMPARISON, noise or 1)


def candidates(ops: Iterable[Any], targets: Sequence[MatrixColumn]) -> list[Mover]:
    """Those that moved far enough to matter, the farthest first. `ops` has each one's sums over the period."""
    named = {target[:2]: target for target in targets}
    movers = [
        Mover(row.op, target, time_ratio_of(row.log_change, row.timed), row.timed)
        for row in ops
        if (target := named.get((row.device, row.backend)))
    ]
    movers.sort(key=lambda mover: (-abs(math.log(mover.time_ratio)), mover.op))
    slower, faster = _by_direction(movers)
    return slower[:MOST_CANDIDATES] + faster[:MOST_CANDIDATES]


def daily_changes(session: Session, movers: Sequence[Mover], *during: ColumnElement[bool]) -> LogChanges:
    key = (OpDay.device, OpDay.backend, OpDay.op)
    query = select(*key, OpDay.log_change).where(*during, OpDay.timed > 0, (OpDay.slow == 0) | (OpDay.log_change != 0))
    changes = defaultdict(list)
    for row in session.execute(query.where(tuple_(*key).in_([mover.key for mover in movers])).order_by(OpDay.day)):
        changes[row.device, row.backend, row.op].append(row.log_change)
    return changes


def biggest_movers(movers: Sequence[Mover], changes: LogChanges) -> list[Mover]:
    """The slower first. Many of one direction leave room for the other."""

    def stands_out(mover: Mover) -> bool:
        levels = [time_ratio_of(total, mover.timed) for total in accumulate(changes[mover.key])]
        return mover.verdict(noise_ratio(levels)) is not PairVerdict.WITHIN_NOISE

    slower, faster = _by_direction(list(filter(stands_out, movers)))
    return [*slower[: SHOWN - min(len(faster), SHOWN // 2)], *faster][:SHOWN]


def _by_direction(movers: Sequence[Mover]) -> tuple[list[Mover], list[Mover]]:
    slower, faster = ([m for m in movers if m.verdict() is each] for each in (PairVerdict.SLOWER, PairVerdict.FASTER))
    return slower, faster
