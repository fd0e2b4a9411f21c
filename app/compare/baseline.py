"""The gate's verdict on a run's results: finding their baseline, and keeping a regression from becoming it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, takewhile

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from app.alerts.blocked import BLOCKING, Slowdown, flag_blocked_timings, ongoing_slowdowns
from app.alerts.thresholds import read_thresholds
from app.compare.comparison import made_whole, with_earlier_timings, with_noise
from app.compare.coverage import GateQuestion, dropped_cases, expected_of_run, expected_of_track, runs_of_suite
from app.compare.rules.comparison import change_of
from app.compare.rules.gate import Conclusion, GateBaseline, GateVerdict, StandingSlowdown, judge_gate
from app.compare.rules.pairing import Pair, ResultSummary, Tries, tries_by_key
from app.compare.rules.standards import FOR_GATE, Standard
from app.compare.sides import contents_of, is_run_number, read_results, read_whole
from app.rules.comparable import SeriesKey, same_method
from app.rules.environments import node_of, stack_difference, stack_of
from app.rules.measures import measure_of
from app.rules.names import MAIN_TRACK, REMEASURES_LABEL
from app.rules.verdicts import PairVerdict
from app.runs.queries import RunFilter, lock_run
from app.storage.db.tables import ResultRow, Run, RunState, Series
from app.storage.results.history import last_result_id, timings_up_to
from app.storage.results.models import models_for
from opsuite.errors import InputError
from opsuite.spec.schema import brief

RECENT_CPU_TIMINGS = 9  # a run, all its re-measurements, and one more


def newest_run_id(session: Session) -> int:
    return session.scalar(select(func.max(Run.id))) or 0


def judge(session: Session, question: GateQuestion) -> tuple[GateBaseline | None, GateVerdict]:
    standard = replace(FOR_GATE, thresholds=read_thresholds(session))
    baseline = _read_baseline(session, question, question.against, standard) if question.against else None
    return baseline, judge_gate(question.results, baseline, standard)


def keep_verdict(session: Session, run_id: int, baseline: GateBaseline, verdict: GateVerdict, is_final: bool) -> None:
    """So that neither a retry nor a later commit takes what was blocked for its baseline."""
    held = [finding for finding in verdict.findings if finding.effect is not Conclusion.PASSED]
    slow = {
        SeriesKey(finding.case_id, finding.variant or "", finding.backend, finding.device)
        for finding in held
        if finding.verdict in (PairVerdict.SLOWER, PairVerdict.NOT_COMPARED) and finding.ratio > 1
        if finding.verdict is PairVerdict.SLOWER or not finding.measure_again
    }
    is_worse = any(finding.effect is Conclusion.BLOCKED or finding.ratio > 1 for finding in held)
    lock_run(session, run_id).blocked = is_worse
    if is_final and baseline.is_own_track:
        own = (ResultRow.run_id == run_id) | _measures_again(run_id)
        timings = tries_by_key(found for found in read_results(session, own) if found.key in slow and found.trusted_s)
        flag_blocked_timings(session, own, {tries[0].result_id for tries in timings.values()})


def _read_baseline(session: Session, question: GateQuestion, against: str, standard: Standard) -> GateBaseline:
    """`against` is a run's number or a track's name. `run:` or `track:` before it settles which."""
    number = against.removeprefix("run:")
    run = _finished_run(session, int(number)) if is_run_number(number) else None
    track = run.track if run else _known_track(session, question, against.removeprefix("track:"))
    tries, notes = tries_by_key(question.results), []
    slowdowns: list[Slowdown] = []
    if run:
        base = _read(session, question, ResultRow.run_id == run.id)
        expected = expected_of_run(session, question, run)
    else:
        if left_out := _first_run_left_out(session, question, track):
            notes.append(f"Run {left_out} was cut short or did not pass, so the baseline is from before it.")
        before = left_out or question.as_of + 1
        base, slowdowns = _read_track(session, question, track, before)
        expected = expected_of_track(session, question, track, before)
    if question.suite and not expected:
        notes.append(f"The baseline has no run of {question.suite}, so a dropped case would go unnoticed.")
    changes = (change_of(base[key]) for key in tries.keys() & base.keys())
    return GateBaseline(
        name=f"run {run.id}" if run else f"track {track}",
        backend=question.backend,
        results={key: (old,) for key, old in base.items()} | _informed(session, run, base, tries, standard),
        dropped=dropped_cases(session, question, track, [base[key] for key in (expected - tries.keys()) & base.keys()]),
        slowdowns=_standing(session, slowdowns, tries, standard),
        is_own_track=not run and track == question.track,
        notes=notes,
        models=models_for(session, changes, track, run, question.run_id),
        # A track falls back on an earlier result, but a run has no other.
        excluded=len((tries.keys() & contents_of(session, run).keys) - base.keys()) if run else 0,
    )


def _finished_run(session: Session, run_id: int) -> Run:
    if (run := session.get(Run, run_id)) is None:
        raise InputError("against", f"the baseline is missing: there is no run {run_id}")
    if run.state is not RunState.DONE:
        raise InputError("against", f"run {run_id} is {run.state}, but a baseline must be done")
    return run


def _known_track(session: Session, question: GateQuestion, track: str) -> str:
    """A mistyped baseline must not get as far as measuring, and then writing to the default track."""
    if track not in (MAIN_TRACK, question.track) and not session.scalar(select(Run.id).filter_by(track=track).limit(1)):
        raise InputError("against", f"the baseline is missing: there is no track {brief(track)}")
    return track


def _read(session: Session, question: GateQuestion, chosen: ColumnElement[bool]) -> dict[SeriesKey, ResultSummary]:
    return {found.key: found for found in read_results(session, chosen, Series.backend == question.backend)}


def _read_track(
    session: Session, question: GateQuestion, track: str, before: int
) -> tuple[dict[SeriesKey, ResultSummary], list[Slowdown]]:
    """Its last results, and its slowdowns that nobody has accepted.

    A case that the track has since dropped keeps its baseline, or it could come back slower unnoticed.
    """
    on_track = Series.track == track
    base = _read(session, question, on_track & (ResultRow.id == last_result_id(session, before)))
    ongoing = ongoing_slowdowns(session, track, question.backend)
    # What was accepted is the baseline for a retry too.
    if before <= question.as_of and (accepted := [each.series_id for each in ongoing if each.is_accepted]):
        latest = ResultRow.id == last_result_id(session, question.as_of + 1)
        base |= {key: m for key, m in _read(session, question, on_track & latest).items() if m.series_id in accepted}
    return base, [each for each in ongoing if not each.is_accepted]


def _standing(
    session: Session, slowdowns: Sequence[Slowdown], head: Mapping[SeriesKey, Tries], standard: Standard
) -> dict[SeriesKey, list[StandingSlowdown]]:
    """Those of the head's cases, each with the results from before it."""
    standing = defaultdict(list)
    for symptom in BLOCKING:
        alerts = {each.last_good_id: each.alert_id for each in slowdowns if each.symptom is symptom}
        good = {old.key: old for old in read_whole(session, alerts.keys()).values()}
        for key, before in _informed(session, None, good, head, standard).items() if good else ():
            standing[key].append(StandingSlowdown(measure_of(symptom), alerts[good[key].result_id], before))
    return standing


def _first_run_left_out(session: Session, question: GateQuestion, track: str) -> int | None:
    """The first of the track's latest runs on these devices that were cut short, or were blocked and are now retried.

    A retry has the same commit or, without one, the same hash of its plugin and versions of its libraries.
    """
    keys, stacks = {found.key for found in question.results}, {stack_of(found.env) for found in question.results}

    def latest(among: RunFilter) -> Iterator[Run]:
        runs = runs_of_suite(session, question, among, question.as_of + 1)
        return (run for run in runs if not keys.isdisjoint(contents_of(session, run).keys))

    def is_retried(run: Run) -> bool:
        is_same_code = bool(question.commit) or not stacks.isdisjoint(contents_of(session, run).stacks)
        return is_same_code and (run.blocked or run.state is not RunState.DONE)

    left_out = list(takewhile(lambda run: run.state is not RunState.DONE, latest(RunFilter(track=track))))
    if question.track in (track, None):
        left_out += takewhile(is_retried, latest(RunFilter(track=track, commit=question.commit)))
    return min((run.id for run in left_out), default=None)


def _informed(
    session: Session,
    run: Run | None,
    base: Mapping[SeriesKey, ResultSummary],
    head: Mapping[SeriesKey, Tries],
    standard: Standard,
) -> dict[SeriesKey, Tries]:
    """The baseline's results for the head's cases: whole, with timings to compare, and with their noise."""
    pairs = [Pair((base[key],), tries) for key, tries in head.items() if key in base]
    pairs = made_whole(session, pairs if run else with_earlier_timings(session, pairs), range(len(pairs)))
    recent = _recent_timings(session, run, [pair.base[-1] for pair in pairs if run or pair.base[-1].on_cpu])
    pairs = [Pair((*old, *_of_same_code(old[-1], recent.get(old[-1].key, ()))), new) for old, new in pairs]
    return {pair.base[0].key: pair.base for pair in with_noise(session, pairs, standard)}


def _recent_timings(
    session: Session, run: Run | None, results: Collection[ResultSummary]
) -> dict[SeriesKey, list[ResultSummary]]:
    """The series' last few timings or, for a named run, those of the runs that measured it again."""
    if results and run:
        ids = [found.result_id for found in read_results(session, _measures_again(run.id))]
    else:
        histories = timings_up_to(session, [found.result_id for found in results], RECENT_CPU_TIMINGS)
        ids = [point.id for point in chain(*histories.values())]
    return tries_by_key(read_whole(session, ids).values())


def _of_same_code(base: ResultSummary, recent: Sequence[ResultSummary]) -> list[ResultSummary]:
    """A timing that a neighbour doubled would hide a kernel that takes twice as long, so these compete with it."""
    timed = (m for m in recent if m.trusted_s and m.result_id != base.result_id and same_method(m.method, base.method))
    return [m for m in timed if node_of(m.env) == node_of(base.env) and not stack_difference(m.env, base.env)]


def _measures_again(run_id: int) -> ColumnElement[bool]:
    again = RunFilter(labels={REMEASURES_LABEL: str(run_id)}).query().with_only_columns(Run.id)
    return ResultRow.run_id.in_(again)
