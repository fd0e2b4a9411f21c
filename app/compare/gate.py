"""The gate's verdict on a run's results: finding their baseline, and keeping a retry from changing the answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.alerts.thresholds import read_thresholds
from app.compare.comparison import with_noise, with_usable_timings
from app.compare.sides import RUNS_READ, Side, contents_of, is_run_number, read_results, read_side, read_whole
from app.db.tables import ResultRow, Run, RunState, Series, TrackedCase
from app.results.history import is_excluded, timings_up_to
from app.rules.case_filter import REMEASURES_LABEL, CaseFilter
from app.rules.comparison import Measurement, Pair, SeriesKey
from app.rules.environments import stack_of
from app.rules.gate import BLOCKING, FindingKind, GateBaseline, GateVerdict, calmest, judge_gate
from app.rules.history import same_method
from app.rules.names import MAIN_TRACK
from app.rules.verdicts import Thresholds
from app.runs.queries import RunFilter, is_of_suite, lock_run
from opsuite.errors import InputError
from opsuite.suites import suite_names

RECENT_CPU_TIMINGS = 6  # a run and all its re-measurements
MOST_RETRIES = 200


@dataclass(frozen=True, kw_only=True)
class GateQuestion:
    backend: str
    commit: str | None
    suite: str | None
    cases: CaseFilter
    all_plans: bool
    against: str | None
    as_of: int  # the last run that may be part of the baseline
    results: Sequence[Measurement]  # in the order measured


def newest_run_id(session: Session) -> int:
    return session.scalar(select(func.max(Run.id))) or 0


def judge(session: Session, question: GateQuestion) -> tuple[GateBaseline | None, GateVerdict]:
    thresholds = read_thresholds(session)
    baseline = _read_baseline(session, question, question.against, thresholds) if question.against else None
    return baseline, judge_gate(question.results, baseline, thresholds)


def keep_verdict(session: Session, run_id: int, verdict: GateVerdict) -> None:
    """So that a retry of the same code does not take this run for its baseline."""
    kinds = {finding.kind for finding in verdict.findings}
    lock_run(session, run_id).blocked = not kinds.isdisjoint([*BLOCKING, FindingKind.UNSETTLED])


def _read_baseline(session: Session, question: GateQuestion, against: str, thresholds: Thresholds) -> GateBaseline:
    """`against` is a run's number or a track's name. `run:` or `track:` before it settles which."""
    head, notes = question.results, []
    if is_run_number(number := against.removeprefix("run:")):
        run = _finished_run(session, int(number))
        name, side = f"run {run.id}", Side(run_id=run.id, track=run.track, backend=question.backend)
    else:
        track = against.removeprefix("track:")
        blocked = _first_blocked_try(session, question, track)
        name, side = (
            f"track {track}",
            Side(track=track, backend=question.backend, before_run=blocked or question.as_of + 1),
        )
        if blocked:
            notes.append(
                f"Run {blocked} tried the same code and did not pass, so the baseline is the one from before it."
            )
    base = {found.key: found for found in read_side(session, side)}
    expected = _expected_keys(session, question, side, set(base))
    if expected is None:
        notes.append(f"The baseline has no run of {question.suite}, so a case dropped from it would not show.")
    keys = {found.key for found in head}
    missing = _missing(session, question, side, [base[key] for key in (expected or set()) - keys if key in base])
    base |= _informed(session, side, [(base[new.key], new) for new in head if new.key in base], thresholds)
    return GateBaseline(
        name, question.backend, list(base.values()), missing, notes, _excluded(session, side, keys - set(base))
    )


def _finished_run(session: Session, run_id: int) -> Run:
    if (run := session.get(Run, run_id)) is None:
        raise InputError("against", f"the baseline is missing: There is no run {run_id}")
    if run.state is not RunState.DONE:
        raise InputError("against", f"run {run_id} is {run.state}, and only one that is done can be a baseline")
    return run


def _runs_of_suite(session: Session, question: GateQuestion, among: RunFilter, before: int, most: int) -> Iterator[Run]:
    """Newest first, those that asked for all that the question's filters do."""
    if question.suite:
        query = among.query().where(Run.id < before, is_of_suite(question.suite, question.cases.name(question.suite)))
        query = query.where((Run.backend == question.backend) | Run.backend.is_(None))
        runs = session.scalars(query.order_by(Run.id.desc()).limit(most)).all()
        yield from (run for run in runs if CaseFilter(run.ops, run.dtypes).covers(question.cases))


def _first_blocked_try(session: Session, question: GateQuestion, track: str) -> int | None:
    """The first of the track's latest runs of this very code, on these devices, that were blocked or cut short.

    Code is known by its commit or, without one, by its plugin's hash and its libraries' versions.
    """
    keys, stacks = {found.key for found in question.results}, {stack_of(found.env) for found in question.results}
    first, among = None, RunFilter(track=track, commit=question.commit)
    for run in _runs_of_suite(session, question, among, question.as_of + 1, MOST_RETRIES) if keys else ():
        held = contents_of(session, run)
        if not keys.isdisjoint(held.keys):
            is_same_code = question.commit or not stacks.isdisjoint(held.stacks)
            if not is_same_code or (run.state is RunState.DONE and not run.blocked):
                break
            first = run.id
    return first


def _expected_keys(session: Session, question: GateQuestion, side: Side, base: set[SeriesKey]) -> set[SeriesKey] | None:
    """What the baseline ran as part of the same suite, on the same devices. None where it has no run of that suite."""
    keys = {found.key for found in question.results}
    if side.before_run is None:
        suite = session.get_one(Run, side.run_id).suite
        devices = {key[3] for key in keys}
        return None if suite in suite_names() and suite != question.suite else {k for k in base if k[3] in devices}
    expected, devices = set(), {key[3] for key in keys & base}
    among = RunFilter(track=side.track, state=RunState.DONE)
    for run in _runs_of_suite(session, question, among, side.before_run, RUNS_READ * 10):
        if not devices:
            break
        held = contents_of(session, run).keys
        covered = devices & {key[3] for key in held & keys}  # files of one name that share no case are different suites
        expected |= {key for key in held if key[3] in covered}
        devices -= covered
    return expected or None


def _missing(session: Session, question: GateQuestion, side: Side, absent: Sequence[Measurement]) -> list[Measurement]:
    """What explorations found joins the baseline's runs, but is no part of their suite."""
    query = select(TrackedCase.case_id).filter_by(backend=question.backend)
    tracked = set(session.scalars(query.where(TrackedCase.track.in_([side.track, MAIN_TRACK]))))
    ran = [
        m for m in absent if m.status.executed and m.case_id not in tracked and (question.all_plans or not m.variant)
    ]
    whole = read_whole(session, [found.result_id for found in ran])
    return [m for _, m in sorted(whole.items()) if m.whole and question.cases.keeps(m.whole.case)]


def _informed(
    session: Session, side: Side, tries: Sequence[tuple[Measurement, Measurement]], thresholds: Thresholds
) -> dict[SeriesKey, Measurement]:
    """The baseline's results for these cases: whole, with a timing to compare, and with their noise."""
    # Where one try was timed as the baseline was, that decides which of the baseline's timings is wanted.
    deciding = {old.key: (old, new) for old, new in sorted(tries, key=lambda t: same_method(t[0].method, t[1].method))}
    pairs: Sequence[Pair] = list(deciding.values())
    chosen = [old for old, _ in (pairs if side.run_id else with_usable_timings(session, pairs)) if old]
    whole = read_whole(session, [old.result_id for old in chosen])
    recent = _recent_on_cpu(session, side, [old for old in chosen if old.on_cpu])
    base = {old.key: calmest(whole[old.result_id], recent.get(old.key, ())) for old in chosen}
    noisy = with_noise(session, [(base[new.key], new) for _, new in tries], thresholds)
    return base | {old.key: old for old, _ in noisy if old and old.history}


def _recent_on_cpu(session: Session, side: Side, results: Sequence[Measurement]) -> dict[SeriesKey, list[Measurement]]:
    """The series' last few timings or, for a named run, those of the runs that measured it again."""
    if results and side.run_id:
        again = RunFilter(labels={REMEASURES_LABEL: str(side.run_id)}).query().with_only_columns(Run.id)
        ids = [found.result_id for found in read_results(session, ResultRow.run_id.in_(again))]
    else:
        histories = timings_up_to(session, [found.result_id for found in results], RECENT_CPU_TIMINGS)
        ids = [point.id for point in chain(*histories.values())]
    recent: dict[SeriesKey, list[Measurement]] = {}
    for found in read_whole(session, ids).values():
        recent.setdefault(found.key, []).append(found)
    return recent


def _excluded(session: Session, side: Side, unmatched: set[SeriesKey]) -> int:
    """For how many of these a named run has only an excluded result. A track falls back on an earlier one."""
    if side.run_id is None:
        return 0
    query = select(Series.case_id, Series.variant, Series.backend, Series.device).join(ResultRow.series)
    held = session.execute(query.select_from(ResultRow).where(ResultRow.run_id == side.run_id, is_excluded(session)))
    return len(unmatched.intersection(map(tuple, held)))
