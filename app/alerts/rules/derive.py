"""What is wrong with a series, since when, and what changed: one pure function over its history.

The history is judged one point at a time, and no verdict reads a later point. So the problems as they stood at any
moment, and the points since, give the same answer as the whole history.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from app.alerts.rules import faults
from app.alerts.rules.controls import Flagged, flag_timings
from app.alerts.rules.problems import WINDOW, Absence, History, Ledger, SeriesProblem, Suspect
from app.alerts.rules.slowdowns import SlowdownJudge
from app.rules.comparable import Point, Points
from app.rules.measures import RISES, measure_of
from app.rules.onsets import Onset, is_wrong
from app.rules.outcomes import NOT_RUN, WRONG
from app.rules.symptoms import AlertKind, Ending, Symptom
from opsuite.measures import Measure

_TROUBLE = (*WRONG, *NOT_RUN)


class Judgement(NamedTuple):
    problems: list[SeriesProblem]  # the problems that had not ended before the history's `since`
    flags: list[Flagged]
    suspects: list[Suspect]


def find_problems(history: History) -> Judgement:
    problems, flags, suspects = _judge(history.of(Measure.TIME))
    for measure in RISES:
        if measure is not Measure.TIME and measure in history.moving:
            problems += _judge(history.of(measure)).problems
    return Judgement(problems, flags, suspects)


def moving_measures(history: History) -> list[Measure]:
    """Return the measures other than time that have varied or have a problem. Most series have none."""
    troubled = {measure_of(problem.symptom) for problem in history.earlier}
    others = (measure for measure in RISES if measure is not Measure.TIME)
    return [m for m in others if m in troubled or len(set(map(attrgetter(m), history.points)) - {None}) > 1]


def _judge(history: History) -> Judgement:
    ledger = Ledger(history)
    settled = {problem for problem in ledger.problems if problem.ending}
    points, absences, slowdowns = history.points, deque(history.absences), SlowdownJudge(ledger)
    is_steady = history.measure not in history.moving
    has_faults = history.measure is Measure.TIME and (
        any(point.disturbed for point in points) or not {point.outcome for point in points}.isdisjoint(_TROUBLE)
    )
    is_idle = is_steady and not (has_faults or history.watches or history.absences or ledger.problems)
    for index, point in () if is_idle else enumerate(points):
        if point.at < history.since:
            continue
        while absences and absences[0].at < point.at:
            _judge_absence(ledger, absences.popleft(), points[:index])
        standing = [problem for problem in ledger.problems if problem.ending is None]
        for problem in standing:
            problem.last_seen_at = point.at
        if has_faults or history.watches or any(p.symptom.kind is not AlertKind.PERFORMANCE for p in standing):
            _judge_faults(ledger, points, index)
        if point.seconds and not is_steady:
            slowdowns.judge(point)
    for absence in absences:
        _judge_absence(ledger, absence, points)
    problems = [problem for problem in ledger.problems if problem not in settled]
    return Judgement(problems, [*flag_timings(history), *slowdowns.confirmed], ledger.suspects)


def replay_start(changed_at: datetime, stored: Iterable[SeriesProblem]) -> datetime:
    """Return the time from which to judge again after a change, early enough to redo each problem that it affects."""
    start = changed_at
    for problem in sorted(stored, key=lambda problem: problem.last_seen_at, reverse=True):
        if problem.last_seen_at >= start:
            start = min(start, problem.found_at)
    return start


def plan_absences(
    points: Points, last_absence: datetime | None, tries: Sequence[tuple[datetime, int]]
) -> list[Absence]:
    """Find when a variant stopped being offered.

    `tries` has the date and id of each run that tried its case's plans.
    """
    executed, found = {point.run_id for point in points if not faults.did_not_run(point)}, []
    for at, run_id in sorted(tries):
        last = next((point.at for point in reversed(points) if point.at <= at), None)
        if run_id not in executed and last and (last_absence is None or last_absence < last):
            found.append(Absence(at, Ending.NOT_OFFERED, run_id))
            last_absence = at
    return found


def _judge_faults(ledger: Ledger, points: list[Point], index: int) -> None:
    point, window = points[index], points[max(index - WINDOW, 0) : index + 1]
    if is_wrong(point) or point.disturbed or ledger.ongoing(Symptom.FAULTY_NODE, Symptom.DISTURBED_NODE):
        # This is the only rule that reads later points: a pass on another node in the same run clears the kernel.
        beside = [later for later in points[index + 1 : index + WINDOW] if faults.is_beside(point, later)]
        faults.judge_nodes(ledger, window + beside, point)
    if is_wrong(point) or ledger.ongoing(Symptom.WRONG, Symptom.FLAKY):
        faults.judge_correctness(ledger, points[: index + 1])
    faults.judge_coverage(ledger, window)
    if point.bits and (ledger.history.watches or ledger.ongoing(Symptom.OUTPUT_CHANGED, Symptom.NONDETERMINISTIC)):
        faults.judge_outputs(ledger, window)


def _judge_absence(ledger: Ledger, absence: Absence, points: Points) -> None:
    if absence.ending:
        for problem in ledger.ongoing(*Symptom):
            # Accepting that a case no longer runs does not end its coverage problem, since it still does not run.
            if not (absence.ending is Ending.DROPPED and problem.symptom.kind is AlertKind.COVERAGE):
                ledger.end(problem, absence.ending, absence)
    elif points and not ledger.ongoing(Symptom.VANISHED):
        problem = ledger.open(Symptom.VANISHED, points[-1], Onset(points[-1], None))
        problem.found_at = problem.reported_at = problem.last_seen_at = absence.at
        problem.run_id, problem.evidence_id = absence.run_id, None
