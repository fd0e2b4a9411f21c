"""The base of all tables, and column types that behave alike on both databases."""

from datetime import UTC, datetime
from enum import StrEnum

from sqlalchemy import BigInteger, DateTime, Dialect, Double, Enum, Integer, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase

MAX_ID = 2**63 - 1

# SQLite numbers rows by itself only for a column spelled INTEGER, which has 64 bits there.
Int64 = BigInteger().with_variant(Integer, "sqlite")
# Stored as plain text, so that a new member needs no migration.
TextEnum = Enum(StrEnum, native_enum=False, length=16, values_callable=lambda members: [m.value for m in members])


class UtcDateTime(TypeDecorator[datetime]):
    """An instant. SQLite drops the zone, so it is always stored in UTC."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map = {int: Int64, float: Double, str: Text, datetime: UtcDateTime, StrEnum: TextEnum}  # noqa: RUF012
