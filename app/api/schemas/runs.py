from datetime import datetime
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool

from app.api.schemas.common import Body
from app.db.tables import Run, RunState
from app.names import MAIN_TRACK, Name
from app.results.outcome import Outcome
from app.runs.submit import RunOrder
from opsuite.results import Json, Status


class RunIn(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"suite": "smoke", "backend": "numpy"}]})

    backend: Name
    suite: Name | None = Field(None, description="A built-in suite. Give either this or `cases`.")
    cases: list[Json] | None = Field(None, examples=[[{"op": "softmax", "x": [64, 1000]}]])
    track: Name = MAIN_TRACK
    all_plans: StrictBool = Field(False, description="Also run every variant, each as a series of its own.")

    def order(self) -> RunOrder:
        return RunOrder(**dict(self))


class RunOut(BaseModel):
    id: int
    state: RunState
    reason: str | None = Field(description="Why a failed run could not be carried out.")
    suite: str | None
    import_format: str | None
    backend: str | None
    track: str
    all_plans: bool
    cases_total: int
    cases_done: int
    counts: dict[Status, int] = Field(description="Results by status.")
    outcomes: dict[Outcome, int] = Field(description="The same results, with known, fixed and timed-only ones apart.")
    notes: list[str] = Field(description="Worth knowing but no alert, such as plans that came or went.")
    schedule_id: int | None
    created_at: datetime
    ended_at: datetime | None

    @classmethod
    def of(cls, run: Run) -> Self:
        counts: Json = {
            "counts": dict.fromkeys(Status, 0) | run.status_counts,
            "outcomes": dict.fromkeys(Outcome, 0) | run.outcome_counts,
        }
        return cls(**{name: getattr(run, name) for name in cls.model_fields if name not in counts}, **counts)
