"""Tracked cases: the smallest case of each bug that an exploration found, run from then on."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from sqlalchemy import ColumnElement, Select, and_, delete, select, update
from sqlalchemy.orm import Session, joinedload

from app.alerts.absences import absent_in, stop_expecting
from app.alerts.rejudge import lock_alerts, rejudge
from app.rules.names import MAIN_TRACK, tidy_name
from app.rules.outcomes import CORRECT, WRONG, Outcome, op_of
from app.rules.symptoms import Ending
from app.runs.matching import Candidates
from app.storage import fleet
from app.storage.db.paging import Page, PageRequest, paginate
from app.storage.db.statements import database_now, fetch, insert_missing
from app.storage.db.tables import AbsenceRow, CaseRow, Job, ResultRow, Run, Series, TrackedCase
from app.storage.results.cases import store_cases
from app.storage.results.history import is_retired
from app.storage.results.ingest import Entry, ingest
from opsuite.cases.case import parse_case
from opsuite.cases.filter import CaseFilter
from opsuite.errors import InputError
from opsuite.known_issues import KnownIssues
from opsuite.ops import OPS
from opsuite.results import Json, Result


@dataclass(frozen=True)
class Bug:
    case: CaseRow
    numbers: Mapping[str, int]
    results: Sequence[Result]  # of every plan that ran

    def to_json(self) -> Json:
        case = {column.key: getattr(self.case, column.key) for column in CaseRow.__table__.columns}
        return {"case": case, "numbers": self.numbers, "results": [result.to_json() for result in self.results]}

    @classmethod
    def from_json(cls, bug: Json) -> Self:
        return cls(CaseRow(**bug["case"]), bug["numbers"], [Result.from_json(result) for result in bug["results"]])


def keep_unshrunk_bug(session: Session, run: Run, job: Job, known_issues: KnownIssues) -> None:
    """Store and track the failure that a search was shrinking when its job was cut short."""
    bug, job.bug = job.bug and Bug.from_json(job.bug), None
    if bug and not has_result(session, run, bug.case, bug.results[0].device):
        track(session, run, bug.case, bug.numbers, all_plans=any(result.variant for result in bug.results))
        ingest(session, run, [Entry(bug.case, job.positions[0], result) for result in bug.results], known_issues)
        job.cases_done += 1
        run.notes = [*run.notes, f"The search ended while it shrank {bug.case.label}, so a smaller case may fail too."]


def has_result(session: Session, run: Run, case: CaseRow, device: str) -> bool:
    stored = select(ResultRow.id).join(ResultRow.series).where(ResultRow.run_id == run.id, Series.case_id == case.id)
    return session.scalar(stored.where(Series.device == tidy_name(device)).limit(1)) is not None


def track(session: Session, run: Run, case: CaseRow, numbers: Mapping[str, int], *, all_plans: bool) -> None:
    store_cases(session, [case])
    key = {"backend": run.backend, "track": run.track, "case_id": case.id}
    found = {"numbers": numbers, "run_id": run.id, "found_at": database_now(session), "stopped_at": None}
    insert_missing(session, TrackedCase, [key | found | {"op": op_of(case.canonical), "all_plans": all_plans}])
    session.execute(update(TrackedCase).filter_by(**key).values(**found, all_plans=TrackedCase.all_plans | all_plans))


def stop_tracking(session: Session, tracked_id: int) -> None:
    """Stop running a tracked case, and end its problems, which would otherwise keep their alerts open for ever."""
    tracked = fetch(session, TrackedCase, tracked_id, with_for_update={"of": TrackedCase})
    lock_alerts(session)
    tracked.stopped_at = database_now(session)
    rejudge(session, stop_expecting(session, _series_running(tracked), Ending.UNTRACKED))


def resume_tracking(session: Session, tracked_id: int) -> None:
    """Undo `stop_tracking`, so that a case that still fails has its alert again."""
    tracked = fetch(session, TrackedCase, tracked_id, with_for_update={"of": TrackedCase})
    lock_alerts(session)
    tracked.stopped_at = None
    # Lift only the absences that still apply. One that later results have ended stays in the history.
    standing = select(AbsenceRow.id).join(Series).join(ResultRow, ResultRow.id == Series.latest_result_id)
    standing = standing.where(AbsenceRow.ending == Ending.UNTRACKED, AbsenceRow.at >= ResultRow.measured_at)
    lifted = AbsenceRow.id.in_(session.scalars(standing.where(_series_running(tracked))).all())
    changes = absent_in(session, lifted)
    session.execute(delete(AbsenceRow).where(lifted))
    rejudge(session, changes)


def _series_running(tracked: TrackedCase) -> ColumnElement[bool]:
    """Match the series of a tracked case. A case that is tracked on main runs on every track."""
    chosen = (Series.case_id == tracked.case_id) & (Series.backend == tracked.backend)
    return chosen if tracked.track == MAIN_TRACK else chosen & (Series.track == tracked.track)


def list_tracked(
    session: Session, page: PageRequest, stopped: bool = False, **filters: str | None
) -> Page[TrackedCase]:
    query = _tracked(stopped, **{name: value for name, value in filters.items() if value})
    return paginate(session, query, (TrackedCase.id,), page, descending=True)


def series_of(session: Session, rows: Sequence[TrackedCase]) -> dict[int, list[Series]]:
    """Return each tracked case's series on its own track, with their latest results, worst first.

    A plan that is no longer offered cannot fail any more, so it is left out.
    """
    same = (getattr(Series, name) == getattr(TrackedCase, name) for name in ("case_id", "backend", "track"))
    query = select(TrackedCase.id, Series).join(Series, and_(*same)).options(joinedload(Series.latest, innerjoin=True))
    query = query.where(TrackedCase.id.in_([row.id for row in rows]))
    query = query.where(TrackedCase.stopped_at.is_not(None) | ~is_retired())  # stopping retires them all
    found = sorted(session.execute(query), key=lambda pair: (list(Outcome).index(pair[1].latest.outcome), pair[1].id))
    by_case: dict[int, list[Series]] = {row.id: [] for row in rows}
    for key, series in found:
        by_case[key].append(series)
    return by_case


def still_fails(series: Sequence[Series]) -> bool | None:
    """Whether a tracked case still fails. None if it did not run, or was not checked, on some device or plan."""
    outcomes = {each.latest.outcome for each in series}
    return True if outcomes & {*WRONG, Outcome.KNOWN} else False if outcomes and outcomes <= {*CORRECT} else None


def tracked_for(session: Session, run: Run, op: str | None = None) -> Sequence[TrackedCase]:
    """Return the tracked cases that pass the run's filters. Those that workers can no longer parse are left out."""
    # A branch must not break the cases that main tracks. But an exploration reruns only its own track's cases.
    tracks = [run.track] if op else [run.track, MAIN_TRACK]
    query = _tracked(False, backend=run.backend, **{"op": op} if op else {}).where(TrackedCase.track.in_(tracks))
    if not (rows := session.scalars(query.order_by(TrackedCase.id)).all()):
        return []
    catalog, offers = fleet.known_ops(session, run.backend), Candidates.of(session, run).in_service
    fitting = []
    for row in rows:
        with suppress(InputError):
            case = parse_case(row.case.canonical, catalog)
            wanted = CaseFilter(run.ops, run.dtypes).keeps(case.canonical)
            if wanted and (op or catalog[case.op] is OPS.get(case.op) or all(case.op in offer.ops for offer in offers)):
                fitting.append(row)
    return fitting


def _tracked(stopped: bool, /, **filters: str | None) -> Select[TrackedCase]:
    return select(TrackedCase).filter_by(**filters).where(TrackedCase.stopped_at.is_not(None) == stopped)
