from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from app.http.api.schemas.common import Record
from app.rules.outcomes import Outcome
from app.storage.db.tables import Remeasurement, ResultRow
from app.storage.db.tables.results import MEASURED
from app.storage.results.line import ResultLine
from opsuite.results import Status


class Measures(Record):
    """The measures of a result. Only a pass has any."""

    median_s: float | None
    baseline_s: float | None
    speedup: float | None = Field(description="`baseline_s` over `median_s`.")
    peak_bytes: int | None
    launch_s: float | None
    first_call_s: float | None


class ResultOut(ResultLine):
    # A worker's results are not subject to the limits on names that apply to imports.
    backend: str
    device: str
    variant: str | None = None

    id: int
    run_id: int
    series_id: int
    outcome: Outcome
    excluded: bool = Field(description="Its node is excluded for that time, so it does not count.")

    @classmethod
    def of(cls, row: ResultRow) -> Self:
        own = {name: getattr(row, name) for name in ("id", "run_id", "series_id", "outcome", "checked", "excluded")}
        return cls(**row.record.to_json(), **own)

    @classmethod
    def in_history(cls, row: ResultRow) -> Self:
        """Convert a row for a history, leaving out the timings of a result that did not pass."""
        untimed = {} if row.status is Status.PASS else dict.fromkeys(("median_s", "timing", "throughput", *MEASURED))
        return cls.of(row).model_copy(update=untimed)


class RemeasurementOut(BaseModel):
    result_id: int = Field(description="The result that was measured again.")
    outcome: Outcome
    median_s: float | None
    disturbed: bool
    reason: str | None
    env: dict[str, str]
    measured_at: datetime

    @classmethod
    def of(cls, row: Remeasurement) -> Self:
        return cls(
            **{name: getattr(row, name) for name in cls.model_fields if name != "env"}, env=row.environment.facts
        )
