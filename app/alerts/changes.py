"""For pages and bug reports: a series' changes, and the onset of the problem that a result belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session, joinedload

from app.alerts.thresholds import alert_policy, read_thresholds
from app.detection import LOOKBACK
from app.rules.comparable import in_measure, method_setting, same_method
from app.rules.environments import Difference, node_of, stack_difference
from app.rules.measures import RULES, is_exact, measure_of
from app.rules.onsets import OutputEvent, SpeedChange, output_changes, speed_changes, wrong_since
from app.rules.outcomes import WRONG
from app.rules.symptoms import Symptom
from app.rules.verdicts import ALERTS, is_graver
from app.storage.db.columns import MAX_ID
from app.storage.db.tables import ProblemRow, ResultRow, Run, Series
from app.storage.results.history import newest_points
from opsuite.measures import Measure


@dataclass(frozen=True)
class Trouble:
    """Where the run of wrong or slow results that includes a given result began."""

    last_good: ResultRow | None
    first_bad: ResultRow | None
    slowdown: ProblemRow | None = None

    @property
    def environment_change(self) -> Difference:
        if not (self.last_good and self.first_bad):
            return {}
        return stack_difference(self.last_good.environment.facts, self.first_bad.environment.facts)


def recent_changes(session: Session, series: Series, measure: Measure = Measure.TIME) -> list[SpeedChange]:
    """Find the series' recent changes, for display only. Their levels are the measure's costs."""
    if measure in RULES:
        points = newest_points(session, [series.id], LOOKBACK, normal_runs=not is_exact(measure))[series.id]
        return speed_changes(in_measure(points, measure), RULES[measure].policy.min_change)
    points = newest_points(session, [series.id], LOOKBACK, timed=True, normal_runs=True)[series.id]
    if not points:
        return []
    imported = session.get_one(Run, points[-1].run_id).import_format is not None
    return speed_changes(points, alert_policy(read_thresholds(session), series, imported=imported).min_change)


def recent_output_changes(session: Session, series_id: int, until: datetime | None = None) -> list[OutputEvent]:
    """Find the series' recent changes of output, whether or not it is watched."""
    return output_changes(newest_points(session, [series_id], LOOKBACK, until=until)[series_id])


def output_change_at(session: Session, result: ResultRow) -> OutputEvent | None:
    events = recent_output_changes(session, result.series_id, result.measured_at) if result.bits else []
    return next((event for event in events if event.after.id == result.id), None)


def problems_around(session: Session, result: ResultRow) -> Sequence[ProblemRow]:
    """Return the problems of the result's series that were ongoing when it was measured, newest first."""
    at = result.measured_at
    ended_later = (ProblemRow.ended_at == at) & (func.coalesce(ProblemRow.ended_id, MAX_ID) > result.id)
    not_over = or_(ProblemRow.ended_at.is_(None), ProblemRow.ended_at > at, ended_later)
    query = select(ProblemRow).where(ProblemRow.series_id == result.series_id, ProblemRow.since <= at, not_over)
    query = query.options(joinedload(ProblemRow.alert)).order_by(ProblemRow.since.desc(), ProblemRow.found_at.desc())
    return session.scalars(query).all()


def trouble_of(session: Session, result: ResultRow) -> Trouble | None:
    """Find the onset of a bad result, as its alert gives it or would give it. Return None if it is good or excluded."""
    if result.excluded:
        return None

    def load(*ids: int | None) -> list[ResultRow | None]:
        return [session.get(ResultRow, key) if key else None for key in ids]

    for problem in problems_around(session, result):
        if _shows(problem, result):
            last_good, first_bad = load(problem.last_good_id, problem.first_bad_id)
            return Trouble(last_good, first_bad, problem if problem.before_s else None)
    if not result.status.went_wrong:
        return None
    # A known issue, or a result that has not been judged.
    points = newest_points(session, [result.series_id], None, until=result.measured_at)[result.series_id]
    last_good, first_bad = load(*wrong_since(points, next(point for point in points if point.id == result.id)).ids)
    return Trouble(last_good, first_bad)


def _shows(problem: ProblemRow, result: ResultRow) -> bool:
    """Whether the result is wrong or slow in the way that the problem is about."""
    # A bug report must not blame the library for a slow machine, and its script measures only time.
    if problem.symptom is Symptom.SLOW_NODE or measure_of(problem.symptom) is not Measure.TIME:
        return False
    if problem.symptom is Symptom.FAULTY_NODE and node_of(result.environment.facts) != problem.node:
        return False
    if problem.before_s and problem.after_s:
        slow_limit = min(problem.before_s * ALERTS.limit(), (problem.before_s + problem.after_s) / 2)
        is_slow = not result.disturbed and (result.median_s or 0) > slow_limit
        is_slow = is_slow and same_method(method_setting(result.timing_method), problem.timing_method)
        return problem.alert_id is not None and (is_slow or result.id == problem.first_bad_id)
    is_about_faults = problem.symptom in (Symptom.WRONG, Symptom.FLAKY, Symptom.FAULTY_NODE)
    # A crash and a wrong output that follow each other have an onset each.
    is_alike = not (is_graver(result.outcome, problem.outcome) or is_graver(problem.outcome, result.outcome))
    return is_about_faults and result.outcome in WRONG and is_alike
