"""Judging every pair, and summing up."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.compare.noise import Noise, noise_of
from app.compare.pairing import pair_up
from app.compare.sides import Side, SideResult, read_sides
from app.db.statements import batches
from app.db.tables import Environment
from app.detection import MIN_CHANGE
from app.rules.environments import Difference, stack_difference
from app.rules.names import name_some
from app.rules.verdicts import PairVerdict, judge_outcome

_WIDEST_RATIO = 1e18
_RANK = {verdict: rank for rank, verdict in enumerate(PairVerdict)}


@dataclass(slots=True)
class Row:
    base: SideResult | None
    head: SideResult | None
    verdict: PairVerdict
    ratio: float | None = None  # head's time over base's, where both can be trusted
    noise: Noise | None = None  # looked up only for a change that is large enough to matter

    @property
    def series_id(self) -> int:
        reading = self.head or self.base
        assert reading
        return reading.series_id


@dataclass(frozen=True)
class Comparison:
    rows: list[Row]  # worst first
    counts: dict[PairVerdict, int]
    geometric_mean: float | None  # of the ratios
    timed_pairs: int
    environment_change: Difference


def compare(session: Session, base: Side, head: Side) -> Comparison:
    rows = [_first_look(*pair) for pair in pair_up(session, *read_sides(session, base, head))]
    _discount_noise(session, [row for row in rows if row.verdict in (PairVerdict.SLOWER, PairVerdict.FASTER)])
    rows.sort(key=_badness)
    logs = [math.log(row.ratio) for row in rows if row.ratio]
    return Comparison(
        rows=rows,
        counts=dict.fromkeys(PairVerdict, 0) | Counter(row.verdict for row in rows),
        geometric_mean=math.exp(fmean(logs)) if logs else None,
        timed_pairs=len(logs),
        environment_change=_environment_change(session, rows),
    )


def _first_look(base: SideResult | None, head: SideResult | None) -> Row:
    if verdict := judge_outcome(base.outcome if base else None, head.outcome if head else None):
        return Row(base, head, verdict)
    if not (base and head and base.median_s and head.median_s) or base.disturbed or head.disturbed:
        return Row(base, head, PairVerdict.NOT_COMPARED)
    ratio = head.median_s / base.median_s
    if not 1 / _WIDEST_RATIO < ratio < _WIDEST_RATIO:  # an import can claim any time, and JSON has no infinity
        return Row(base, head, PairVerdict.NOT_COMPARED)
    if 1 / (1 + MIN_CHANGE) < ratio < 1 + MIN_CHANGE:
        return Row(base, head, PairVerdict.WITHIN_NOISE, ratio)
    return Row(base, head, PairVerdict.SLOWER if ratio > 1 else PairVerdict.FASTER, ratio)


def _discount_noise(session: Session, changed: Sequence[Row]) -> None:
    pairs = [(row.base, row.head) for row in changed if row.base and row.head]
    for row, noise in zip(changed, noise_of(session, pairs), strict=True):
        row.noise = noise
        if noise and row.ratio and max(row.ratio, 1 / row.ratio) <= noise.ratio:
            row.verdict = PairVerdict.WITHIN_NOISE


def _badness(row: Row) -> tuple[int, float, int]:
    ratio = row.ratio or 1
    return _RANK[row.verdict], ratio if row.verdict is PairVerdict.FASTER else -ratio, row.series_id


def _environment_change(session: Session, rows: Sequence[Row]) -> Difference:
    """Between the results that have a counterpart."""
    ids = {(row.base.environment_id, row.head.environment_id) for row in rows if row.base and row.head}
    return stack_difference(_facts(session, {pair[0] for pair in ids}), _facts(session, {pair[1] for pair in ids}))


def _facts(session: Session, environment_ids: Collection[str]) -> dict[str, str]:
    """A side may span several environments, so a fact may have several values."""
    values = defaultdict(set)
    for batch in batches(environment_ids):
        for facts in session.scalars(select(Environment.facts).where(Environment.id.in_(batch))):
            for name, value in facts.items():
                values[name].add(value)
    return {name: name_some(found) for name, found in values.items()}
