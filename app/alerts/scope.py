"""What a mute or threshold applies to."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.storage import fleet
from app.storage.db.tables import Series
from opsuite.cases.case import suggest
from opsuite.errors import InputError
from opsuite.spec.schema import brief


def check_scope(session: Session, op: str | None, series_id: int | None) -> None:
    """Refuse an unknown op or series, because a rule for a misspelt one would silently do nothing."""
    if series_id is not None and session.get(Series, series_id) is None:
        raise InputError("series_id", f"there is no series {series_id}")
    if op is not None:
        ops = fleet.known_ops(session)
        if op not in ops and not session.scalar(select(Series.id).where(Series.op == op).limit(1)):
            raise InputError("op", f"unknown op {brief(op)}{suggest(op, ops)}")
