from datetime import datetime

from pydantic import AwareDatetime, Field

from app.api.schemas.common import Body, Record, RowId
from app.names import BenchmarkName, Note


class MuteIn(Body):
    """Give exactly one of `alert_id`, `series_id` and `op`."""

    alert_id: RowId | None = None
    series_id: RowId | None = None
    op: BenchmarkName | None = None
    until: AwareDatetime
    note: Note = Field(min_length=1, description="Why, for whoever wonders at the silence.")


class MuteOut(Record):
    id: int
    alert_id: int | None
    series_id: int | None
    op: str | None
    until: datetime
    note: str


class ThresholdIn(Body):
    """Give either `op` or `series_id`."""

    op: BenchmarkName | None = None
    series_id: RowId | None = None
    min_change: float = Field(strict=True, ge=0.001, le=100, allow_inf_nan=False, description="0.1 means 10% slower.")


class ThresholdOut(Record):
    id: int
    op: str | None
    series_id: int | None
    min_change: float
