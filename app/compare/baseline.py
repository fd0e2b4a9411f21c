"""The gate's verdict on a run's results: finding their baseline, and keeping a retry from changing the answer."""

from collections.abc import Sequence
from itertools import chain

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.alerts.thresholds import read_thresholds
from app.compare.comparison import with_noise, with_usable_timings
from app.compare.coverage import GateQuestion, dropped_cases, expected_of_run, expected_of_track, runs_of_suite
from app.compare.rules.comparison import Measurement, Pair, SeriesKey, change_of
from app.compare.rules.gate import BLOCKING, FindingKind, GateBaseline, GateVerdict, calmest, judge_gate
from app.compare.sides import contents_of, is_run_number, read_results, read_whole
from app.db.tables import ResultRow, Run, RunState, Series
from app.results.history import last_result_id, timings_up_to
from app.results.models import models_for
from app.rules.environments import stack_of
from app.rules.history import same_method
from app.rules.names import REMEASURES_LABEL
from app.rules.verdicts import Thresholds
from app.runs.queries import RunFilter, lock_run
from opsuite.errors import InputError

RECENT_CPU_TIMINGS = 6  # a run and all its re-measurements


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
    number = against.removeprefix("run:")
    run = _finished_run(session, int(number)) if is_run_number(number) else None
    track = run.track if run else against.removeprefix("track:")
    keys, notes = {found.key for found in question.results}, []
    if run:
        chosen = ResultRow.run_id == run.id
        expected = expected_of_run(session, question, run)
    else:
        if blocked := _first_blocked_try(session, question, track):
            notes.append(f"Run {blocked} tried the same code and did not pass, so the baseline is from before it.")
        before = blocked or question.as_of + 1
        # A case that the track has since dropped keeps its baseline, or it could come back slower unnoticed.
        chosen = (ResultRow.id == last_result_id(session, before)) & (Series.track == track)
        expected = expected_of_track(session, question, track, before)
    if question.suite and not expected:
        notes.append(f"The baseline has no run of {question.suite}, so a dropped case would go unnoticed.")
    base = {found.key: found for found in read_results(session, chosen, Series.backend == question.backend)}
    base |= _informed(session, run, [(base[new.key], new) for new in question.results if new.key in base], thresholds)
    run_ids = [key for key in (run.id if run else None, question.run_id) if key]
    return GateBaseline(
        name=f"run {run.id}" if run else f"track {track}",
        backend=question.backend,
        results=list(base.values()),
        dropped=dropped_cases(session, question, track, [base[key] for key in (expected - keys) & base.keys()]),
        notes=notes,
        models=models_for(session, (change_of(base[key], None) for key in keys & base.keys()), track, run_ids),
        # A track falls back on an earlier result, but a run has no other.
        excluded=len((keys & contents_of(session, run).keys) - base.keys()) if run else 0,
    )


def _finished_run(session: Session, run_id: int) -> Run:
    if (run := session.get(Run, run_id)) is None:
        raise InputError("against", f"the baseline is missing: there is no run {run_id}")
    if run.state is not RunState.DONE:
        raise InputError("against", f"run {run_id} is {run.state}, but a baseline must be done")
    return run


def _first_blocked_try(session: Session, question: GateQuestion, track: str) -> int | None:
    """The first of the track's latest runs of this very code, on these devices, that were blocked or cut short.

    Code is known by its commit or, without one, by its plugin's hash and its libraries' versions.
    """
    keys, stacks = {found.key for found in question.results}, {stack_of(found.env) for found in question.results}
    first, among = None, RunFilter(track=track, commit=question.commit)
    for run in runs_of_suite(session, question, among, question.as_of + 1):
        held = contents_of(session, run)
        if not keys.isdisjoint(held.keys):
            is_same_code = question.commit or not stacks.isdisjoint(held.stacks)
            if not is_same_code or (run.state is RunState.DONE and not run.blocked):
                break
            first = run.id
    return first


def _informed(
    session: Session, run: Run | None, tries: Sequence[tuple[Measurement, Measurement]], thresholds: Thresholds
) -> dict[SeriesKey, Measurement]:
    """The baseline's results for these cases: whole, with a timing to compare, and with their noise."""
    # Where one try was timed as the baseline was, that decides which of the baseline's timings is wanted.
    deciding = {old.key: (old, new) for old, new in sorted(tries, key=lambda t: same_method(t[0].method, t[1].method))}
    pairs: Sequence[Pair] = list(deciding.values())
    chosen = [old for old, _ in (pairs if run else with_usable_timings(session, pairs)) if old]
    whole = read_whole(session, [old.result_id for old in chosen])
    recent = _recent_on_cpu(session, run, [old for old in chosen if old.on_cpu])
    base = {old.key: calmest(whole[old.result_id], recent.get(old.key, ())) for old in chosen}
    noisy = with_noise(session, [(base[new.key], new) for _, new in tries], thresholds)
    return base | {old.key: old for old, _ in noisy if old and old.history}


def _recent_on_cpu(
    session: Session, run: Run | None, results: Sequence[Measurement]
) -> dict[SeriesKey, list[Measurement]]:
    """The series' last few timings or, for a named run, those of the runs that measured it again."""
    if results and run:
        again = RunFilter(labels={REMEASURES_LABEL: str(run.id)}).query().with_only_columns(Run.id)
        ids = [found.result_id for found in read_results(session, ResultRow.run_id.in_(again))]
    else:
        histories = timings_up_to(session, [found.result_id for found in results], RECENT_CPU_TIMINGS)
        ids = [point.id for point in chain(*histories.values())]
    recent: dict[SeriesKey, list[Measurement]] = {}
    for found in read_whole(session, ids).values():
        recent.setdefault(found.key, []).append(found)
    return recent
