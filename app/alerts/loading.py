"""Loading histories and judging them, a batch of series at a time, with a fixed number of queries for each batch."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, fields
from datetime import datetime, timedelta

from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from app.alerts.absences import plan_tries, read_absences
from app.alerts.rules.derive import Judgement, find_problems, moving_measures, plan_absences, replay_start
from app.alerts.rules.evidence import blamed_nodes
from app.alerts.rules.problems import WINDOW, Absence, History, NeedsMoreHistory, Runs, SeriesInfo, SeriesProblem
from app.alerts.rules.slowdowns import may_hold_slowdown
from app.alerts.snapshots import read_snapshots
from app.alerts.thresholds import alert_policy, read_thresholds
from app.alerts.watches import read_watches
from app.detection import LOOKBACK
from app.detection.screen import DRIFT_RANK, DRIFT_REACH
from app.rules.measures import RISES, measure_of
from app.rules.symptoms import Ending, Flag
from app.storage.db.statements import batches, is_among
from app.storage.db.tables import FlagRow, ProblemRow, Run, Series
from app.storage.results.history import LONG_AGO, Changes, Histories, low_timings, newest_points, remeasured_results
from opsuite.measures import Measure

POINTS_AT_ONCE = 40_000
FEWEST_SERIES = 50
_SAME_BATCH = timedelta(days=1)  # a batch is read from its earliest change on

PROBLEM_COLUMNS = [getattr(ProblemRow, field.name) for field in fields(SeriesProblem)]
_SERIES_COLUMNS = [getattr(Series, name) for name in SeriesInfo._fields]


@dataclass(slots=True)
class Judged:
    """The new judgement of a series from `since` on, together with what is stored for that period."""

    series: SeriesInfo
    since: datetime
    judgement: Judgement
    stored: list[SeriesProblem]
    stored_flags: set[tuple[int, Flag]]
    plan_absences: list[Absence] | None  # None if the stored ones are already right


def judge(
    session: Session, changes: Changes, *, ending: int | None = None, without: Collection[int] = ()
) -> Iterator[dict[int, Judged]]:
    """Judge the changed series in batches, without writing anything.

    `ending` is the id of a run that is about to end and can still be measured again. `without` lists runs to ignore.
    """
    if not changes:
        return
    unfinished = select(Run.id, Run.continued_at).where(
        Run.ended_at.is_(None), Run.import_format.is_(None), Run.id != (ending or 0)
    )
    # The results of an unfinished run are skipped, because they may still be measured again.
    skipped = {key: at or LONG_AGO for key, at in session.execute(unfinished)} | dict.fromkeys(without, LONG_AGO)
    later_runs = select(func.count()).where(Run.measured_at >= min(changes.values()))
    size = max(POINTS_AT_ONCE // (WINDOW + session.execute(later_runs).scalar_one()), FEWEST_SERIES)
    for ids in batches(changes, size):
        starts: Changes = {}
        earlier = {key: changes[key] for key in ids}
        while earlier != starts:  # an earlier start may reach problems that were not read yet
            starts, stored = earlier, _problems(session, ids, min(earlier.values()))
            earlier = {key: replay_start(starts[key], stored[key]) for key in ids}
        judged: dict[int, Judged] = {}
        for alike in _by_start(starts):
            judged |= _Batch(session, alike, skipped, ending).judge(stored)
        yield judged


def _by_start(starts: Changes) -> Iterator[dict[int, datetime]]:
    batch: dict[int, datetime] = {}
    for key in sorted(starts, key=starts.__getitem__):
        if batch and starts[key] - next(iter(batch.values())) > _SAME_BATCH:
            yield batch
            batch = {}
        batch[key] = starts[key]
    yield batch


def _problems(session: Session, ids: Collection[int], since: datetime) -> dict[int, list[SeriesProblem]]:
    """Read the series' problems that had not ended before `since`, in the order in which they were found."""
    not_over = or_(ProblemRow.ending.is_(None), ProblemRow.last_seen_at >= since)
    query = select(*PROBLEM_COLUMNS).where(is_among(session, ProblemRow.series_id, ids), not_over)
    found = defaultdict(list)
    for row in session.connection().execute(query.order_by(ProblemRow.found_at, ProblemRow.since, ProblemRow.id)):
        found[row.series_id].append(SeriesProblem(*row))
    return found


class _Batch:
    """Series that are judged from about the same moment on."""

    def __init__(self, session: Session, starts: Changes, skipped: Mapping[int, datetime], ending: int | None) -> None:
        self._session, self._starts, self._skipped, self._ending = session, starts, skipped, ending
        self._since = min(starts.values())
        self._eve = self._since - datetime.resolution
        query = select(*_SERIES_COLUMNS).where(is_among(session, Series.id, starts))
        self._series = {row.id: SeriesInfo(*row) for row in session.connection().execute(query)}
        self._later = newest_points(session, self._series, None, since=self._since)
        self._runs, self._remeasurements = self._read_runs()
        self._stored_flags: dict[int, set[tuple[int, Flag]]] = defaultdict(set)

    def _counts(self, run_id: int | None, at: datetime) -> bool:
        """Whether a result or absence counts. A skipped run is ignored only from its recorded time on."""
        return run_id is None or run_id not in self._skipped or at < self._skipped[run_id]

    def judge(self, stored: Mapping[int, list[SeriesProblem]]) -> dict[int, Judged]:
        session, histories = self._session, self._histories()
        self._add_context(list(histories.values()))
        cut_short = [key for key, history in histories.items() if not history.is_whole and self._later[key]]
        self._find_moving(histories, set(cut_short))
        long = [key for key in cut_short if histories[key].moving]
        timings = newest_points(session, long, LOOKBACK, timed=True, until=self._eve)
        for key in long:
            history = histories[key]
            history.points = sorted(
                {p.id: p for p in (*timings[key], *history.points)}.values(), key=lambda p: (p.at, p.id)
            )
            history.has_first_timing = len(timings[key]) < LOOKBACK
        self._add_context([histories[key] for key in long])
        changed_plans = self._add_absences(histories)
        return {
            key: self._judged(history, stored.get(key, []), changed_plans.get(key))
            for key, history in histories.items()
        }

    def _find_moving(self, histories: Mapping[int, History], cut_short: Set[int]) -> None:
        """Set each history's `moving` to the measures that may have risen."""
        candidates = {key: [Measure.TIME, *moving_measures(history)] for key, history in histories.items()}
        lows = {
            measure: low_timings(self._session, keys, DRIFT_REACH, DRIFT_RANK, self._eve, measure)
            for measure in RISES
            if (keys := [key for key in cut_short if measure in candidates[key]])
        }
        for key, history in histories.items():
            troubled = {measure_of(problem.symptom) for problem in history.earlier} - {Measure.TIME}
            history.moving = [
                measure
                for measure in candidates[key]
                if measure in troubled or may_hold_slowdown(history.of(measure), lows.get(measure, {}).get(key))
            ]

    def _histories(self) -> dict[int, History]:
        session, thresholds, watches = self._session, read_thresholds(self._session), read_watches(self._session)
        # A series without later points has only absences to judge, and those need just its last point.
        moving = [key for key in self._series if self._later[key]]
        earlier = newest_points(session, moving, WINDOW, until=self._eve)
        earlier |= newest_points(session, self._series.keys() - moving, 1, until=self._eve)
        histories = {}
        for key, series in self._series.items():
            history = histories[key] = History(key, self._starts[key], earlier[key] + self._later[key])
            history.is_whole = history.has_first_timing = len(earlier[key]) < WINDOW
            history.is_default_plan = not series.variant
            history.watches = [watch.span for watch in watches if watch.covers(key, series.op)]
            history.import_policy = history.worker_policy = alert_policy(thresholds, series, imported=True)
            if series.on_cpu:
                history.worker_policy = alert_policy(thresholds, series, imported=False)
        return histories

    def _add_context(self, histories: Sequence[History]) -> None:
        """Load the runs, flags, re-measurements, problems and snapshots that go with the histories' points."""
        for history in histories if self._skipped else ():
            history.points = [point for point in history.points if self._counts(point.run_id, point.at)]
        if not histories:
            return
        session, by_id = self._session, {history.series_id: history for history in histories}
        starts = (history.points[0].at for history in histories if history.points and self._later[history.series_id])
        oldest = min([self._since, *starts])
        flags: dict[int, dict[int, set[Flag]]] = defaultdict(lambda: defaultdict(set))
        flagged = select(FlagRow.series_id, FlagRow.result_id, FlagRow.flag, FlagRow.at).where(FlagRow.at >= oldest)
        for key, result_id, flag, at in session.connection().execute(
            flagged.where(is_among(session, FlagRow.series_id, by_id))
        ):
            flags[key][result_id].add(flag)
            if at >= self._starts[key]:
                self._stored_flags[key].add((result_id, flag))
        runs, remeasurements = self._runs, self._remeasurements
        problems = _problems(session, by_id, oldest)
        # During a rolling upgrade, a node that is still on the old stack may show a problem that ended long ago.
        if mixed := [key for key, history in by_id.items() if _has_straggler(history)]:
            problems |= _problems(session, mixed, LONG_AGO)
        snapshots = read_snapshots(session, list(problems))
        for key, history in by_id.items():
            history.runs, history.flags = runs, flags.get(key, {})
            history.earlier = [problem for problem in problems.get(key, ()) if problem.last_seen_at < history.since]
            history.snapshots = snapshots.get(key, ())
            if remeasurements:
                history.remeasurements = {
                    p.id: remeasurements[p.id] for p in self._later[key] if p.id in remeasurements
                }

    def _read_runs(self) -> tuple[Runs, Histories]:
        """Read the facts about the runs whose points are to be judged, and their re-measurements by result id."""
        session, run_ids = self._session, {point.run_id for points in self._later.values() for point in points}
        query = select(Run.id, Run.import_format, Run.backend)
        runs = [row for ids in batches(run_ids) for row in session.execute(query.where(is_among(session, Run.id, ids)))]
        remeasured = remeasured_results(session, [run.id for run in runs if not run.import_format])
        known = Runs(
            imported=frozenset(run.id for run in runs if run.import_format),
            of_several_backends=frozenset(run.id for run in runs if run.backend is None),
            blamed_nodes=blamed_nodes(remeasured),
            ending=self._ending,
        )
        return known, {point.id: again for point, again in remeasured}

    def _add_absences(self, histories: Mapping[int, History]) -> dict[int, list[Absence]]:
        """Add each history's absences. Return the new NOT_OFFERED absences of the variants for which those changed."""
        absences = read_absences(self._session, histories)
        tries = plan_tries(self._session, [row for row in self._series.values() if row.variant], self._since)
        changed = {}
        for key, history in histories.items():
            if not (absences.get(key) or key in tries):
                continue
            recent = [each for each in absences[key] if each.at >= history.since]
            gone = [each.at for each in absences[key] if each.ending is Ending.NOT_OFFERED and each.at < history.since]
            tried = [(at, run) for at, run in tries.get(key, ()) if at >= history.since and self._counts(run, at)]
            derived = plan_absences(history.points, max(gone, default=None), tried)
            if derived != [each for each in recent if each.ending is Ending.NOT_OFFERED]:
                changed[key] = derived
            others = (
                each for each in recent if each.ending is not Ending.NOT_OFFERED and self._counts(each.run_id, each.at)
            )
            history.absences = sorted([*others, *derived], key=lambda each: (each.at, bool(each.ending)))
        return changed

    def _judged(self, history: History, stored: list[SeriesProblem], plans: list[Absence] | None) -> Judged:
        key, since = history.series_id, history.since
        try:
            judgement = find_problems(history)
        except NeedsMoreHistory:
            history.points, history.is_whole = newest_points(self._session, [key], None)[key], True
            self._add_context([history])
            judgement = find_problems(history)
        replaced = [problem for problem in stored if problem.ending is None or problem.last_seen_at >= since]
        for problem in judgement.problems:
            problem.alert_id = _alert_of_predecessor(problem, replaced) if problem.reported_at else None
        return Judged(self._series[key], since, judgement, replaced, self._stored_flags.get(key, set()), plans)


def _has_straggler(history: History) -> bool:
    births = [point.place.born for point in history.points]
    return births != sorted(births)


def _alert_of_predecessor(problem: SeriesProblem, stored: Sequence[SeriesProblem]) -> int | None:
    """Find the alert that a problem stays in: that of the overlapping stored problem that began closest to it."""
    overlapping = [
        old
        for old in stored
        if old.alert_id and old.symptom is problem.symptom
        if old.since <= problem.last_seen_at and problem.since <= old.last_seen_at
    ]
    overlapping.sort(key=lambda old: (abs(old.since - problem.since), abs(old.found_at - problem.found_at)))
    return overlapping[0].alert_id if overlapping else None
