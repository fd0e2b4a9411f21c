"""Comparing two sides that are stored, with what their histories say."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.alerts.thresholds import read_thresholds
from app.compare.rules.comparison import Comparison, change_of, sum_up
from app.compare.rules.judging import ComparedPair, has_time_changed, judge_if_steady, judge_pair
from app.compare.rules.pairing import Pair, ResultSummary, is_across_backends, pair_up
from app.compare.rules.standards import FOR_PAGES, Standard
from app.compare.rules.wording import needs_causes
from app.compare.sides import Side, check_exists, read_side, read_whole, with_own_bounds
from app.rules.comparable import same_setting, timings_like
from app.rules.names import MAIN_TRACK
from app.rules.noise import FEWEST_TIMINGS, NOISE_TIMINGS
from app.runs.queries import get_run
from app.storage.db.paging import Page, PageRequest, start_of
from app.storage.db.statements import batches
from app.storage.db.tables import ResultRow, Series
from app.storage.results.history import timings_up_to
from app.storage.results.models import models_for
from opsuite.backends import BUILT_IN
from opsuite.results import Status


class ResultOrigin(NamedTuple):
    """Where one side's result came from."""

    run_id: int
    measured_at: datetime
    commit: str | None


class NamedPair(NamedTuple):
    pair: ComparedPair
    series: Series  # of either side, for the case that they share
    origins: dict[int, ResultOrigin]  # by result


def compare_sides(session: Session, base: Side, head: Side) -> Comparison:
    before, after = _read_both(session, base, head)
    if is_across_backends(before, after):
        before, after = _with_default_plans_known(session, before), _with_default_plans_known(session, after)
    pairs, standard = pair_up(before, after), replace(FOR_PAGES, thresholds=read_thresholds(session))
    if base.run_id is None:
        pairs = with_earlier_timings(session, pairs)
    base_run = None if base.run_id is None else get_run(session, base.run_id)
    changes = (change_of(pair.base[0]) for pair in pairs if pair.base)
    models = models_for(session, changes, (base_run or base).track, base_run, head.run_id)
    pairs = _with_faults_and_bounds(session, pairs)
    steady = [judge_if_steady(pair, standard) for pair in pairs]
    others = with_noise(session, [pair for pair, judged in zip(pairs, steady, strict=True) if not judged], standard)
    return sum_up([*filter(None, steady), *(judge_pair(pair, standard) for pair in others)], models)


def with_earlier_timings(session: Session, pairs: Sequence[Pair]) -> list[Pair]:
    """Where a track's last result has no timing to hold the head's against, its last one that counts joins it."""
    stuck = {index: pair for index, pair in enumerate(pairs) if _lacks_timing(pair)}
    histories = timings_up_to(session, {base[0].result_id for base, _ in stuck.values()}, NOISE_TIMINGS)
    chosen = {
        index: point.id
        for index, (base, head) in stuck.items()
        for point in histories[base[0].result_id]
        if any(new.status is Status.PASS and same_setting(point.method, new.method) for new in head)
    }
    found = read_whole(session, set(chosen.values()))
    return [
        Pair((*pair.base, found[chosen[index]]), pair.head) if index in chosen else pair
        for index, pair in enumerate(pairs)
    ]


def with_noise(session: Session, pairs: Sequence[Pair], standard: Standard) -> list[Pair]:
    """Where a timing changed by enough to matter, add what tells its noise.

    That is the history of the same series on main, or else of base's own, up to base's result. So a branch's own
    changes are not noise, and later results do not change the verdict. Another backend or device adds its own.
    """
    changed = {index: pair for index, pair in enumerate(pairs) if has_time_changed(pair, standard)}
    bases = {old.result_id: old for pair in changed.values() for old in pair.base}
    others = {new.result_id: new for base, head in changed.values() for new in head if new.key != base[0].key}
    histories = _histories(session, bases | others, MAIN_TRACK)
    histories |= _histories(session, {key: old for key, old in bases.items() if key not in histories}, track=None)

    def informed(pair: Pair) -> Pair:
        base = [old._replace(history=histories.get(old.result_id, ())) for old in pair.base]
        is_other_series = pair.head[0].key != base[0].key
        head = [new._replace(history=histories.get(new.result_id, ())) for new in pair.head if is_other_series]
        return Pair(base, head or pair.head)

    young = {index for index, pair in changed.items() if pair.base[-1].result_id not in histories}
    pairs = made_whole(session, pairs, young)  # their intervals must do
    return [informed(pair) if index in changed else pair for index, pair in enumerate(pairs)]


def made_whole(session: Session, pairs: Sequence[Pair], indexes: Collection[int]) -> list[Pair]:
    """The pairs, with those at these indexes read whole."""
    wanted = {found.result_id for index in indexes for side in pairs[index] for found in side if not found.whole}
    whole = read_whole(session, wanted)
    return [
        Pair(*([whole.get(found.result_id, found) for found in side] for side in pair)) if index in indexes else pair
        for index, pair in enumerate(pairs)
    ]


def page_of(session: Session, pairs: Sequence[ComparedPair], request: PageRequest) -> Page[NamedPair]:
    start = start_of(request)
    end = start + request.limit
    return Page(named(session, pairs[start:end]), str(end) if end < len(pairs) else None)


def named(session: Session, pairs: Sequence[ComparedPair]) -> list[NamedPair]:
    """With the names, dates and causes that judging did without."""
    ids = {pair.either.series_id for pair in pairs}
    found = {s.id: s for batch in batches(ids) for s in session.scalars(select(Series).where(Series.id.in_(batch)))}
    explained = (side for pair in pairs if needs_causes(pair) for side in (pair.base, pair.head))
    whole = read_whole(session, [side.result_id for side in explained if side and not side.whole])
    results = {side.result_id: side for pair in pairs for side in (pair.base, pair.head) if side}
    origins = {
        key: ResultOrigin(results[key].run_id, at, results[key].env.get("commit"))
        for batch in batches(results)
        for key, at in session.execute(select(ResultRow.id, ResultRow.measured_at).where(ResultRow.id.in_(batch)))
    }
    return [NamedPair(_with_causes(pair, whole), found[pair.either.series_id], origins) for pair in pairs]


def _with_causes(pair: ComparedPair, whole: Mapping[int, ResultSummary]) -> ComparedPair:
    base, head = (side and whole.get(side.result_id, side) for side in (pair.base, pair.head))
    return pair._replace(base=base, head=head)


def _read_both(session: Session, base: Side, head: Side) -> tuple[list[ResultSummary], list[ResultSummary]]:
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


def _with_default_plans_known(session: Session, side: list[ResultSummary]) -> list[ResultSummary]:
    defaults = {(found.case_id, found.device) for found in side if not found.variant}
    whole = read_whole(session, [found.result_id for found in side if (found.case_id, found.device) not in defaults])
    return [whole.get(found.result_id, found) for found in side]


def _with_faults_and_bounds(session: Session, pairs: Sequence[Pair]) -> list[Pair]:
    """Read whole the few pairs whose verdict may turn on their kinds of fault, or on a bound of their own."""
    heads = {index: pair.head[0] for index, pair in enumerate(pairs) if pair.base and pair.head}
    declared = with_own_bounds(session, [new.result_id for new in heads.values() if new.backend not in BUILT_IN])
    chosen = {index for index, new in heads.items() if new.status is Status.FAIL or new.result_id in declared}
    return made_whole(session, pairs, chosen)


def _lacks_timing(pair: Pair) -> bool:
    passes = [new for new in pair.head if new.status is Status.PASS]
    usable = (old.trusted_s and same_setting(old.method, new.method) for old in pair.base for new in passes)
    return bool(pair.base and passes) and not any(usable)


def _histories(session: Session, results: dict[int, ResultSummary], track: str | None) -> dict[int, list[float]]:
    """Those that are long enough to tell the noise."""
    timings = {
        key: [point.seconds for point in timings_like(points, results[key].method)]
        for key, points in timings_up_to(session, results, NOISE_TIMINGS, track).items()
    }
    return {key: history for key, history in timings.items() if len(history) >= FEWEST_TIMINGS}
