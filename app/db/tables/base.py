"""How Python types become columns, and how constraints are named."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import Double, MetaData, Text
from sqlalchemy.orm import DeclarativeBase

from app.db.columns import Int64, TextEnum, UtcDateTime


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
