"""Loading the series that the judges read, a batch at a time, with a fixed number of queries for each batch."""

from collections.abc import Collection, Iterator, Mapping

from sqlalchemy import ColumnElement, func, select, true
from sqlalchemy.orm import Session, joinedload

from app.alerts.findings import Subject
from app.alerts.thresholds import alert_policy, read_thresholds
from app.alerts.watches import is_watched
from app.db.statements import batches
from app.db.tables import AlertMember, ResultRow, Run, Series
from app.results.history import is_excluded, newest_points

WINDOW = 30  # points that every judge gets; only a possible slowdown needs more
POINTS_AT_ONCE = 100_000

_COLUMNS = ("id", "case_id", "op", "backend", "variant", "device", "on_cpu", "track")


def added_by(session: Session, run: Run, part: range | None = None) -> dict[int, int]:
    """How many points that count the run has added to each series."""
    query = select(ResultRow.series_id, func.count()).where(ResultRow.run_id == run.id, ~is_excluded(session))
    return dict(session.execute(query.where(is_in(part)).group_by(ResultRow.series_id)).all())


def is_in(part: range | None) -> ColumnElement[bool]:
    """Whether a result's series has an id in this part. None is the whole."""
    return true() if part is None else ResultRow.series_id.between(part.start, part.stop - 1)


def load_subjects(session: Session, fresh: Mapping[int, int], run: Run | None = None) -> Iterator[list[Subject]]:
    """`fresh` says how many of each series' points are to be judged. Without a run, each goes by its latest."""
    thresholds = read_thresholds(session)
    query = select(*(getattr(Series, name) for name in _COLUMNS), Run.id, Run.import_format, is_watched())
    query = query.join(ResultRow, ResultRow.id == Series.latest_result_id)
    query = query.join(Run, Run.id == (run.id if run else ResultRow.run_id)).order_by(Series.id)
    for ids in batches(sorted(fresh), min(2000, POINTS_AT_ONCE // (WINDOW + max(fresh.values(), default=0)) or 1)):
        points = newest_points(session, ids, WINDOW + max(fresh[key] for key in ids))
        spells = _spells(session, ids)
        batch = []
        for *columns, run_id, import_format, watched in session.execute(query.where(Series.id.in_(ids))):
            subject = Subject(**dict(zip(_COLUMNS, columns, strict=True)), run_id=run_id, is_watched=watched)
            subject.fresh, subject.points, subject.spells = fresh[subject.id], points[subject.id], spells[subject.id]
            subject.is_imported = import_format is not None
            subject.policy = alert_policy(thresholds, subject, imported=subject.is_imported)
            batch.append(subject)
        yield batch


def subjects_by_id(session: Session, ids: Collection[int], run: Run) -> Iterator[Subject]:
    """Those that have a result that counts."""
    return (s for batch in load_subjects(session, dict.fromkeys(ids, 0), run) for s in batch if s.points)


def _spells(session: Session, ids: list[int]) -> dict[int, list[AlertMember]]:
    spells: dict[int, list[AlertMember]] = {key: [] for key in ids}
    query = select(AlertMember).where(AlertMember.series_id.in_(ids)).options(joinedload(AlertMember.alert))
    for spell in session.scalars(query):
        spells[spell.series_id].append(spell)
    return spells
