"""The bodies of requests and replies."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StrictBool

from app.db.paging import Page
from app.db.tables import AlertKind, AlertState, ResultRow, Run, RunState, Series
from app.names import MAIN_TRACK, Name
from app.results.line import ResultLine
from app.results.outcome import Outcome
from opsuite.op import Op
from opsuite.results import Json, Status
from opsuite.schema import Schema

T = TypeVar("T")


class Problem(BaseModel):
    detail: str = Field(examples=["cases[0].op: unknown op 'sofmax'; did you mean 'softmax'?"])
    field: str | None = Field(None, examples=["cases[0].op"])


class Listing(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = Field(description="Pass it as `cursor` for the next page. Null on the last one.")

    @classmethod
    def of(cls, page: Page[Any], convert: Callable[[Any], T]) -> Self:
        return cls(items=[convert(item) for item in page.items], next=page.next)


class RunIn(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"suite": "smoke", "backend": "numpy"}]})

    backend: Name
    suite: Name | None = Field(None, description="A built-in suite. Give either this or `cases`.")
    cases: list[Json] | None = Field(None, examples=[[{"op": "softmax", "x": [64, 1000]}]])
    track: Name = MAIN_TRACK
    all_plans: StrictBool = Field(False, description="Also run every variant, each as a series of its own.")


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
    created_at: datetime
    ended_at: datetime | None

    @classmethod
    def of(cls, run: Run) -> Self:
        counts: Json = {
            "counts": dict.fromkeys(Status, 0) | run.status_counts,
            "outcomes": dict.fromkeys(Outcome, 0) | run.outcome_counts,
        }
        return cls(**{name: getattr(run, name) for name in cls.model_fields if name not in counts}, **counts)


class ResultOut(ResultLine):
    # A worker's own results were never held to an import's limits on names.
    backend: str
    device: str
    variant: str | None = None

    id: int
    run_id: int
    series_id: int
    outcome: Outcome

    @classmethod
    def of(cls, row: ResultRow) -> Self:
        columns = ("id", "run_id", "series_id", "status", "outcome", "checked", "median_s", "measured_at")
        return cls(
            case=row.series.case.canonical,
            backend=row.series.backend,
            device=row.series.device,
            variant=row.series.variant or None,
            env=row.environment.facts,
            **{name: getattr(row, name) for name in columns} | row.details,
        )

    @classmethod
    def in_history(cls, row: ResultRow) -> Self:
        """How fast a wrong answer came is no part of a performance history."""
        untimed = {} if row.status is Status.PASS else {"median_s": None, "timing": None, "throughput": None}
        return cls.of(row).model_copy(update=untimed)


class LatestOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    run_id: int
    status: Status
    outcome: Outcome
    median_s: float | None
    disturbed: bool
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


class AlertOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    kind: AlertKind
    state: AlertState
    title: str
    backend: str
    device: str
    track: str
    run_id: int
    series_count: int
    opened_at: datetime
    resolved_at: datetime | None


class OpOut(BaseModel):
    id: str = Field(description="The same as `name`.")
    name: str
    summary: str | None = Field(description="Null for a plugin's op.")
    shapes: list[str] = Field(description="The inputs whose shapes a case gives.")
    params: dict[str, Json]
    backends: list[str] = Field(description="Those on which a live worker can run it.")

    @classmethod
    def of(cls, op: Schema, backends: set[str]) -> Self:
        schema = op.to_json()
        return cls(
            id=op.name,
            name=op.name,
            summary=op.summary if isinstance(op, Op) else None,
            shapes=schema["shapes"],
            params=schema["params"],
            backends=sorted(backends),
        )
