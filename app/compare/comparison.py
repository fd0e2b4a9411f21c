"""Comparing two sides that are stored, with what their histories say."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.alerts.thresholds import read_thresholds
from app.compare.rules.comparison import (
    ComparedPair,
    Comparison,
    Measurement,
    Pair,
    change_of,
    compare,
    is_across_backends,
    pair_up,
    time_ratio,
)
from app.compare.sides import Side, check_exists, read_side, read_whole
from app.db.paging import Page, PageRequest, start_of
from app.db.statements import batches
from app.db.tables import ResultRow, Series
from app.results.history import timings_up_to
from app.results.models import models_for
from app.rules.history import same_method, timings_like
from app.rules.names import MAIN_TRACK
from app.rules.noise import FEWEST_TIMINGS, NOISE_TIMINGS
from app.rules.verdicts import COMPARISON, PairVerdict, Thresholds, judge_timing
from app.runs.queries import get_run


class Origin(NamedTuple):
    """Where one side's result came from."""

    run_id: int
    measured_at: datetime
    commit: str | None


class NamedPair(NamedTuple):
    pair: ComparedPair
    series: Series  # of either side, for the case that they share
    origins: dict[int, Origin]  # by result


def compare_sides(session: Session, base: Side, head: Side) -> Comparison:
    before, after = _read_both(session, base, head)
    if is_across_backends(before, after):
        before, after = _with_default_plans_known(session, before), _with_default_plans_known(session, after)
    pairs, thresholds = pair_up(before, after), read_thresholds(session)
    if base.run_id is None:
        pairs = with_usable_timings(session, pairs)
    run_ids = [side.run_id for side in (base, head) if side.run_id is not None]
    track = base.track if base.run_id is None else get_run(session, base.run_id).track
    models = models_for(session, (change_of(*pair) for pair in pairs), track, run_ids)
    return compare(with_noise(session, pairs, thresholds), thresholds, models)


def with_usable_timings(session: Session, pairs: Sequence[Pair]) -> list[Pair]:
    """Where a track's last pass is disturbed, untimed or of another method, its last usable timing stands in."""
    stuck = [(old, new) for old, new in pairs if old and new and new.median_s and _lacks_timing(old, new)]
    histories = timings_up_to(session, {old.result_id for old, _ in stuck}, NOISE_TIMINGS)
    chosen = {
        (old.result_id, new.method): point.id
        for old, new in stuck
        for point in histories[old.result_id]
        if same_method(point.method, new.method)
    }
    found = read_whole(session, set(chosen.values()))
    return [
        (found[key]._replace(bits=old.bits), new)
        if old and new and (key := chosen.get((old.result_id, new.method)))
        else (old, new)
        for old, new in pairs
    ]


def with_noise(session: Session, pairs: Sequence[Pair], thresholds: Thresholds) -> list[Pair]:
    """Where a timing changed by enough to matter, add what tells its noise.

    That is the history of the same series on main, or else of base's own, up to base's result. So a branch's own
    changes are not noise, and later results do not change the verdict. Another backend or device adds its own.
    """
    changed = {
        index: (old, new)
        for index, (old, new) in enumerate(pairs)
        if old and new and (ratio := time_ratio(old, new))
        if judge_timing(1, ratio, thresholds.apply(COMPARISON, old.op, old.series_id)) is not PairVerdict.WITHIN_NOISE
    }
    bases = {old.result_id: old for old, _ in changed.values()}
    others = {new.result_id: new for old, new in changed.values() if new.key != old.key}
    histories = _histories(session, bases | others, MAIN_TRACK)
    histories |= _histories(session, {key: old for key, old in bases.items() if key not in histories}, track=None)
    young = [found for pair in changed.values() for found in pair if pair[0].result_id not in histories]
    whole = read_whole(session, {found.result_id for found in young if not found.whole})

    def informed(found: Measurement, has_history: bool = True) -> Measurement:
        history = histories.get(found.result_id, ()) if has_history else ()
        return whole.get(found.result_id, found)._replace(history=history)

    better = {index: (informed(old), informed(new, new.key != old.key)) for index, (old, new) in changed.items()}
    return [better.get(index, pair) for index, pair in enumerate(pairs)]


def page_of(session: Session, pairs: Sequence[ComparedPair], request: PageRequest) -> Page[NamedPair]:
    start = start_of(request)
    end = start + request.limit
    return Page(named(session, pairs[start:end]), str(end) if end < len(pairs) else None)


def named(session: Session, pairs: Sequence[ComparedPair]) -> list[NamedPair]:
    """With the names and dates that judging did without."""
    ids = {pair.either.series_id for pair in pairs}
    found = {s.id: s for batch in batches(ids) for s in session.scalars(select(Series).where(Series.id.in_(batch)))}
    results = {side.result_id: side for pair in pairs for side in (pair.base, pair.head) if side}
    origins = {
        key: Origin(results[key].run_id, at, results[key].env.get("commit"))
        for batch in batches(results)
        for key, at in session.execute(select(ResultRow.id, ResultRow.measured_at).where(ResultRow.id.in_(batch)))
    }
    return [NamedPair(pair, found[pair.either.series_id], origins) for pair in pairs]


def _read_both(session: Session, base: Side, head: Side) -> tuple[list[Measurement], list[Measurement]]:
    """A track is read only for the other side's backends. The rest of it is not missing from a run or a branch."""
    check_exists(session, base)
    check_exists(session, head)
    if base.run_id is not None and head.run_id is None:
        before = read_side(session, base)
        return before, read_side(session, head, {found.backend for found in before})
    after = read_side(session, head)
    backends = {found.backend for found in after} if base.run_id is None else set()
    before = read_side(session, base, backends)
    # Two tracks that share no backend can still be compared across their backends.
    return before or (read_side(session, base) if head.run_id is None else []), after


def _with_default_plans_known(session: Session, side: list[Measurement]) -> list[Measurement]:
    defaults = {(found.case_id, found.device) for found in side if not found.variant}
    whole = read_whole(session, [found.result_id for found in side if (found.case_id, found.device) not in defaults])
    return [whole.get(found.result_id, found) for found in side]


def _lacks_timing(base: Measurement, head: Measurement) -> bool:
    return base.status == "pass" and not (base.trusted_s and same_method(base.method, head.method))


def _histories(session: Session, results: dict[int, Measurement], track: str | None) -> dict[int, list[float]]:
    """Those that are long enough to tell the noise."""
    timings = {
        key: [point.seconds for point in timings_like(points, results[key].method)]
        for key, points in timings_up_to(session, results, NOISE_TIMINGS, track).items()
    }
    return {key: history for key, history in timings.items() if len(history) >= FEWEST_TIMINGS}
