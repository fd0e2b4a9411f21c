"""Loading what the judges read: a fixed number of queries for a batch of series, each reading a bounded tail."""

from collections.abc import Collection, Iterable, Iterator

from sqlalchemy import func, select
from sqlalchemy.orm import Session, joinedload

from app.alerts.findings import Subject
from app.db.statements import batches
from app.db.tables import AlertMember, ResultRow, Run, Series
from app.results.history import is_excluded, newest_points

WINDOW = 30  # points that every judge gets; only a possible slowdown needs more

_SUBJECT = (Series.id, Series.case_id, Series.op, Series.backend, Series.variant, Series.device, Series.on_cpu)


def subjects_of(session: Session, run: Run, only: Collection[int] | None = None) -> Iterator[list[Subject]]:
    """The series that the run added to, in batches."""
    query = select(*_SUBJECT, func.count()).join(ResultRow, ResultRow.series_id == Series.id)
    query = query.where(ResultRow.run_id == run.id, ~is_excluded(session))
    rows = session.execute(query.group_by(Series.id).order_by(Series.id)).all()
    wanted = None if only is None else set(only)
    for batch in batches(Subject(*row) for row in rows if wanted is None or row.id in wanted):
        yield _fill(session, batch)


def subjects_by_id(session: Session, ids: Iterable[int]) -> Iterator[Subject]:
    for batch in batches(ids):
        rows = session.execute(select(*_SUBJECT).where(Series.id.in_(batch)).order_by(Series.id))
        yield from _fill(session, [Subject(*row, 0) for row in rows])


def _fill(session: Session, batch: list[Subject]) -> list[Subject]:
    by_id = {subject.id: subject for subject in batch}
    depth = WINDOW + max(subject.fresh for subject in batch)
    for series_id, points in newest_points(session, list(by_id), depth).items():
        by_id[series_id].points = points
    spells = select(AlertMember).where(AlertMember.series_id.in_(by_id)).options(joinedload(AlertMember.alert))
    for spell in session.scalars(spells):
        by_id[spell.series_id].spells.append(spell)
    return [subject for subject in batch if subject.points]  # all of a series' results can be excluded
