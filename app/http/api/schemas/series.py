from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from app.detection.records import Direction, Shape
from app.http.api.schemas.common import BeforeAndAfter
from app.http.api.schemas.results import Measures
from app.rules.measures import value_at
from app.rules.onsets import OutputEvent, SpeedChange
from app.rules.outcomes import Outcome
from app.rules.outputs import OutputChange
from app.storage.db.tables import Series
from opsuite.measures import Measure
from opsuite.results import Json, Status


class LatestOut(Measures):
    run_id: int
    status: Status
    outcome: Outcome
    disturbed: bool
    excluded: bool = Field(description="True only where none of the series' results counts.")
    measured_at: datetime


class SeriesOut(BaseModel):
    id: int
    name: str
    op: str
    case_id: str
    case: Json
    backend: str
    variant: str | None
    device: str
    on_cpu: bool
    track: str
    latest: LatestOut

    @classmethod
    def of(cls, series: Series) -> Self:
        return cls(
            id=series.id,
            name=series.case.label,
            op=series.op,
            case_id=series.case_id,
            case=series.case.canonical,
            backend=series.backend,
            variant=series.variant or None,
            device=series.device,
            on_cpu=series.on_cpu,
            track=series.track,
            latest=LatestOut.model_validate(series.latest),
        )


class ChangeOut(BaseModel):
    direction: Direction = Field(description="`slower` is a change for the worse, in any measure.")
    shape: Shape
    before: float = Field(description="The usual value of the measure.")
    after: float
    before_s: float | None = Field(description="The same as `before`, where the measure is the time.")
    after_s: float | None
    result_id: int = Field(description="The first result at the new level.")
    run_id: int
    measured_at: datetime
    environment_change: dict[str, BeforeAndAfter]

    @classmethod
    def of(cls, found: SpeedChange, measure: Measure) -> Self:
        change, first = found.change, found.first_after
        return cls.model_validate(
            {
                "direction": change.direction,
                "shape": change.shape,
                "before": value_at(measure, change.before),
                "after": value_at(measure, change.after),
                "before_s": change.before if measure is Measure.TIME else None,
                "after_s": change.after if measure is Measure.TIME else None,
                "result_id": first.id,
                "run_id": first.run_id,
                "measured_at": first.at,
                "environment_change": found.environment_change,
            }
        )


class OutputChangeOut(BaseModel):
    change: OutputChange
    result_id: int = Field(description="The first result that shows the change.")
    previous_result_id: int = Field(description="The result that it was compared with.")
    run_id: int
    measured_at: datetime
    environment_change: dict[str, BeforeAndAfter]

    @classmethod
    def of(cls, event: OutputEvent) -> Self:
        return cls.model_validate(
            {
                "change": event.change,
                "result_id": event.after.id,
                "previous_result_id": event.before.id,
                "run_id": event.after.run_id,
                "measured_at": event.after.at,
                "environment_change": event.onset.environment_change,
            }
        )
