"""Which measurements an operator has excluded. They stay stored, so lifting an exclusion brings them back."""

from sqlalchemy import ColumnElement, false, or_, select
from sqlalchemy.orm import Session, aliased

from app.db.tables import Environment, Exclusion, Remeasurement, ResultRow


def is_excluded(session: Session, table: type[ResultRow] | type[Remeasurement] = ResultRow) -> ColumnElement[bool]:
    if session.scalar(select(Exclusion.id).limit(1)) is None:
        return false()  # spares most databases a test for every point
    place = aliased(Environment)
    covering = select(Exclusion.id).join(place, or_(Exclusion.node == place.gpu_uuid, Exclusion.node == place.host))
    during = (Exclusion.since <= table.measured_at, table.measured_at < Exclusion.until)
    return covering.where(place.id == table.environment_id, *during).correlate_except(Exclusion, place).exists()
