"""What the filters offer."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.db.tables import Series
from app.results.queries import is_archived
from app.web.formats import device_name

MOST_OPS = 500


@dataclass(frozen=True)
class Choices:
    tracks: list[str]
    backends: list[str]
    devices: dict[str, str]  # each with the name that it is shown by


def choices(session: Session) -> Choices:
    query = select(Series.track, Series.backend, Series.device, Series.on_cpu).where(~is_archived(Series.track))
    rows = session.execute(query.distinct()).all()
    return Choices(
        tracks=sorted({row.track for row in rows}),
        backends=sorted({row.backend for row in rows}),
        devices=dict(sorted((row.device, device_name(row.device, row.on_cpu)) for row in rows)),
    )


def measured_ops(session: Session) -> list[str]:
    return list(session.scalars(select(Series.op).distinct().order_by(Series.op).limit(MOST_OPS)))
