"""One side of a comparison: how it is named, and the results that stand for it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, Subquery, Text, cast, or_, select, union
from sqlalchemy.orm import Session

from app.compare.rules.pairing import ResultSummary
from app.errors import NotFound
from app.rules.comparable import SeriesKey
from app.rules.names import MAIN_TRACK, REMEASURES_LABEL, tidy_name
from app.runs.queries import is_of_suite, suite_of
from app.storage.db.statements import batches, fetch, is_among
from app.storage.db.tables import CaseRow, Environment, Job, ResultRow, Run, RunState, Series, record_of
from app.storage.db.tables.results import MEASURED
from app.storage.results.history import ORDER, is_excluded, is_retired
from app.storage.results.queries import facts_by_id
from opsuite.cases.filter import CaseFilter
from opsuite.errors import InputError
from opsuite.spec.schema import brief

_RUNS_READ = 20  # of one suite, to find the newest for each device
_LONGEST_ID = 18
_NEVER = datetime.min.replace(tzinfo=UTC)
_COLUMNS = (
    *(Series.case_id, Series.variant, Series.backend, Series.device, Series.op, Series.on_cpu),
    *(ResultRow.status, ResultRow.outcome, ResultRow.median_s, ResultRow.disturbed, ResultRow.timing_method),
    *(ResultRow.bits, *(getattr(ResultRow, name) for name in MEASURED)),
    *(ResultRow.id, ResultRow.series_id, ResultRow.run_id, ResultRow.environment_id),
)
_RESULTS = select(*_COLUMNS).join_from(ResultRow, Series, ResultRow.series_id == Series.id)


@dataclass(frozen=True, kw_only=True)
class Side:
    """A run's results, or else those that stand for a track: of each of its cases, the last that counts."""

    run_id: int | None = None
    track: str = MAIN_TRACK
    backend: str | None = None
    device: str | None = None


class RunContents(NamedTuple):
    """Excluded results too: a run that holds a case has not dropped it."""

    keys: set[SeriesKey]
    stacks: set[str]
    last_measured: datetime

    def cases_on(self, backend: str, device: str) -> set[str]:
        return {key.case_id for key in self.keys if (key.backend, key.device) == (backend, device)}


def parse_side(field: str, text: str, track: str = MAIN_TRACK, device: str | None = None) -> Side:
    """`track` is where a backend's results are looked for."""
    match text.partition(":"):
        case ("run", _, number) if is_run_number(number):
            return Side(run_id=int(number), device=device)
        case ("track", _, name) if name:
            return Side(track=tidy_name(name), device=device)
        case ("backend", _, name) if name:
            return Side(track=track, backend=tidy_name(name), device=device)
    raise InputError(field, f"must be run:ID, track:NAME or backend:NAME, not {brief(text)}")


def is_run_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= _LONGEST_ID


def check_exists(session: Session, side: Side) -> None:
    """A misspelt name must not pass for a side on which nothing failed."""
    if side.run_id is not None:
        fetch(session, Run, side.run_id)
        return
    on_track = select(Series.id).filter_by(track=side.track).limit(1)
    if session.scalar(on_track.filter_by(backend=side.backend) if side.backend else on_track) is None:
        raise NotFound(f"result of {side.backend} on the track" if side.backend else "track", side.track)


def read_side(session: Session, side: Side, backends: Collection[str] = ()) -> list[ResultSummary]:
    """Oldest first. `backends` narrows a side that names none."""
    backends = [side.backend] if side.backend else backends
    where: list[ColumnElement[bool]] = [Series.backend.in_(backends)] if backends else []
    where += [Series.device == side.device] if side.device else []
    if side.run_id is not None:
        return read_results(session, ResultRow.run_id == side.run_id, *where)
    where += [ResultRow.id == Series.latest_result_id, Series.track == side.track, ~is_retired()]
    found = read_results(session, *where)
    dropped = set(_dropped_series(session, found))
    return [result for result in found if result.series_id not in dropped]


def read_results(session: Session, *where: ColumnElement[bool]) -> list[ResultSummary]:
    rows: Sequence[Any] = (
        session.connection().execute(_RESULTS.where(~is_excluded(session), *where).order_by(*ORDER)).all()
    )
    facts = facts_by_id(session, {row[-1] for row in rows})
    return [ResultSummary._make((*columns, facts[key], None, ())) for *columns, key in rows]


def read_whole(session: Session, result_ids: Collection[int]) -> dict[int, ResultSummary]:
    """From plain columns, as the gate reads thousands."""
    query = _RESULTS.join(CaseRow).add_columns(CaseRow.canonical, ResultRow.measured_at, ResultRow.details)
    whole = {}
    for batch in batches(result_ids):
        rows: Sequence[Any] = session.connection().execute(query.where(is_among(session, ResultRow.id, batch))).all()
        facts = facts_by_id(session, {row[-4] for row in rows})
        for *columns, environment_id, case, at, details in rows:
            found = ResultSummary._make((*columns, facts[environment_id], None, ()))
            names = {"backend": found.backend, "device": found.device, "variant": found.variant or None}
            measures = {name: getattr(found, name) for name in ("median_s", *MEASURED)}
            record = record_of(details, found.status, at, case=case, env=found.env, **names, **measures)
            whole[found.result_id] = found._replace(whole=record)
    return whole


def with_own_bounds(session: Session, result_ids: Collection[int]) -> set[int]:
    """Those that may have been held to another bound than the usual one. `details` leaves defaults out."""
    text = cast(ResultRow.details, Text)  # PostgreSQL cannot look into JSON that holds a NUL
    declares = or_(*(text.contains(part) for part in ('"tolerance"', '"approximate"', '"transform":%true')))
    queries = (
        select(ResultRow.id).where(is_among(session, ResultRow.id, ids), declares) for ids in batches(result_ids)
    )
    return {key for query in queries for key in session.scalars(query)}


def run_devices(run_ids: Select[int] | Collection[int]) -> Subquery:
    """Rows of `run_id` and `device`, by the runs' jobs and their first and last results. All would take too long."""
    own = select(Series.device).join(ResultRow, ResultRow.series_id == Series.id).where(ResultRow.run_id == Run.id)
    ends = [
        own.order_by(ResultRow.position, ResultRow.id),
        own.order_by(ResultRow.position.desc(), ResultRow.id.desc()),
    ]
    of_results = (select(Run.id, end.limit(1).scalar_subquery()).where(Run.id.in_(run_ids)) for end in ends)
    found = union(select(Job.run_id, Job.device).where(Job.run_id.in_(run_ids)), *of_results).subquery()
    return select(found).where(found.c.device.is_not(None)).subquery()


def contents_of(session: Session, run: Run) -> RunContents:
    remembered: dict[int, RunContents] = session.info.setdefault("run_contents", {})
    if run.id not in remembered:
        query = select(*_COLUMNS[:4], Environment.stack, ResultRow.measured_at).select_from(ResultRow)
        query = query.join(ResultRow.series).join(ResultRow.environment).where(ResultRow.run_id == run.id)
        rows: Sequence[Any] = session.connection().execute(query).all()
        last = max((row[5] for row in rows), default=_NEVER)
        remembered[run.id] = RunContents({SeriesKey._make(row[:4]) for row in rows}, {row[4] for row in rows}, last)
    return remembered[run.id]


def _dropped_series(session: Session, latest: Sequence[ResultSummary]) -> Iterator[int]:
    """Those whose case a later run of the same suite no longer holds. A track keeps their results for good."""
    by_run: dict[int, dict[tuple[str, str], list[ResultSummary]]] = defaultdict(lambda: defaultdict(list))
    for result in latest:
        by_run[result.run_id][result.backend, result.device].append(result)
    runs = [run for batch in batches(by_run) for run in session.scalars(select(Run).where(Run.id.in_(batch)))]
    for run in runs:
        successors = _later_runs_of_suite(session, run)
        for target, results in by_run[run.id].items():
            for later in successors:
                old, new = contents_of(session, run), contents_of(session, later)
                held = new.cases_on(*target)
                # Files of one name that share no case are different suites, and an import may be older than it seems.
                if held.isdisjoint(old.cases_on(*target)) or new.last_measured < old.last_measured:
                    continue
                asked = _asked_for(session, later, {result.case_id for result in results})
                yield from (result.series_id for result in results if result.case_id in asked - held)
                if not (results := [result for result in results if result.case_id not in asked]):
                    break


def _later_runs_of_suite(session: Session, run: Run) -> Sequence[Run]:
    """Newest first. On a branch, unnamed files count as one suite, and so do lists of cases that name a new commit."""
    original = run.labels.get(REMEASURES_LABEL, "")
    suite = suite_of((is_run_number(original) and session.get(Run, int(original))) or run)
    if suite is None and (run.track == MAIN_TRACK or run.explore):
        return []
    query = select(Run).filter_by(track=run.track, state=RunState.DONE).where(Run.id > run.id, Run.explore.is_(None))
    query = query.where(is_of_suite(suite))
    query = query.where((Run.backend == run.backend) | Run.backend.is_(None)) if run.backend else query
    return [
        later
        for later in session.scalars(query.order_by(Run.id.desc()).limit(_RUNS_READ))
        if suite
        or later.import_format
        or (later.commit not in (None, run.commit) and REMEASURES_LABEL not in later.labels)
    ]


def _asked_for(session: Session, run: Run, case_ids: set[str]) -> set[str]:
    if not (run.ops or run.dtypes):
        return case_ids
    cases = (
        row for batch in batches(case_ids) for row in session.scalars(select(CaseRow).where(CaseRow.id.in_(batch)))
    )
    return {case.id for case in cases if CaseFilter(run.ops, run.dtypes).keeps(case.canonical)}
