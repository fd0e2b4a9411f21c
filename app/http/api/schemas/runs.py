from collections.abc import Sequence
from datetime import datetime
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from app.http.api.schemas.common import Body, Record, RowId
from app.rules.names import DEFAULT_ENVIRONMENT, MAIN_TRACK, ExactName, Name
from app.rules.outcomes import Outcome
from app.runs.limits import MAX_TRIES_PER_OP
from app.runs.schedules.manage import ScheduleOrder
from app.runs.submit import MAX_SEED, RunOrder
from app.runs.tracked import still_fails
from app.storage.db.tables import Run, RunState, Series, TrackedCase, WaitingFor
from opsuite.evaluation.baselines import BASELINE_HELP
from opsuite.explore.search import TRIES
from opsuite.results import Json, Status


class Explore(Body):
    ops: list[Name] | None = Field(
        None, min_length=1, max_length=200, description="By default, all the ops of the backend."
    )
    tries: int = Field(TRIES, strict=True, ge=1, description=f"Cases to try for each op, up to {MAX_TRIES_PER_OP:,}.")
    seed: int | None = Field(None, strict=True, ge=0, le=MAX_SEED, description="By default, each run gets a new seed.")


class RunIn(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"suite": "smoke", "backend": "numpy"}]})

    backend: Name | None = Field(None, description="Give this, `backends`, or both.")
    backends: list[Name] | None = Field(None, min_length=1, max_length=20, description="Each gets a run of its own.")
    baseline: Name | None = Field(None, description=BASELINE_HELP)
    suite: Name | None = Field(None, description="A built-in or stored suite. Give this, `cases` or `explore`.")
    suite_revision: RowId | None = Field(None, description="A stored suite's revision. By default, the newest.")
    cases: list[Json] | None = Field(None, examples=[[{"op": "softmax", "x": [64, 1000]}]])
    explore: Explore | None = Field(None, description="Search for failing cases, and track the smallest of each bug.")
    track: Name = MAIN_TRACK
    all_plans: StrictBool = Field(False, description="Also run every variant, each as a series of its own.")
    cuda_graph: StrictBool = Field(False, description="Time the replay of a captured CUDA graph, not a launch.")
    device: Name | None = Field(None, description="Only this device model. By default, every model.")
    host: Name | None = Field(None, description="Only this host's workers.")
    environment: Name = Field(DEFAULT_ENVIRONMENT, description="A worker's named Python environment. Not on `main`.")
    ops: list[Name] | None = Field(None, min_length=1, max_length=200, description="Only the cases of these ops.")
    dtypes: list[Name] | None = Field(None, min_length=1, max_length=20, description="Only the cases of these dtypes.")
    commit: Name | None = Field(None, description="The commit under test, for each result's `env`.")
    labels: dict[ExactName, ExactName] = Field(
        {}, max_length=20, description="Your own labels, which are kept with the run."
    )

    @model_validator(mode="after")
    def _has_a_backend(self) -> Self:
        if not (self.backend or self.backends):
            missing = InitErrorDetails(type="missing", loc=("backend",), input=None)
            raise ValidationError.from_exception_data(type(self).__name__, [missing])
        return self

    def order(self) -> RunOrder:
        names = list(dict.fromkeys(filter(None, [self.backend, *(self.backends or ())])))
        fields = self.model_dump(exclude={"backend", "backends"})
        return RunOrder(backend=names[0], backends=names if len(names) > 1 else None, **fields)


class RunOut(BaseModel):
    id: int
    state: RunState
    reason: str | None = Field(description="Why a failed run could not be carried out.")
    waiting_reason: str | None = Field(description="Why no worker can carry it out for now.")
    waiting_for: WaitingFor | None = Field(description="A `worker` that matches, or a `gpu` that is in use.")
    suite: str | None
    suite_revision: int | None = Field(description="The revision of a stored suite that it used.")
    import_format: str | None
    explore: Explore | None = Field(description="The ops, tries and seed. Send them again to repeat the search.")
    backend: str | None
    baseline: str | None
    track: str
    all_plans: bool
    cuda_graph: bool
    device: str | None
    host: str | None
    environment: str
    ops: list[str] | None
    dtypes: list[str] | None
    commit: str | None
    labels: dict[str, str]
    cases_total: int
    cases_done: int
    counts: dict[Status, int] = Field(description="Results by status, and an exploration's tries.")
    outcomes: dict[Outcome, int] = Field(description="The same results, with known, fixed and timed-only ones apart.")
    notes: list[str] = Field(description="Remarks that open no alert, such as new or removed plans.")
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


class RunsOut(RunOut):
    """One of the runs that a request has made: that of the first backend, or the latest of an imported history."""

    run_ids: list[int] = Field(description="All of the request's runs, in order.")

    @classmethod
    def among(cls, runs: Sequence[Run], shown: int = 0) -> Self:
        return cls(**dict(RunOut.of(runs[shown])), run_ids=[run.id for run in runs])


class TrackedCaseOut(BaseModel):
    id: int
    case: Json
    label: str
    backend: str
    track: str
    all_plans: bool = Field(description="Whether it runs with every plan, as it did when it was found.")
    run_id: int = Field(description="The exploration that found it.")
    found_at: datetime
    still_fails: bool | None = Field(description="By its latest results. Null where one of them was not checked.")
    series_ids: list[int] = Field(description="Its series on its track, worst first.")

    @classmethod
    def of(cls, row: TrackedCase, series: Sequence[Series]) -> Self:
        derived: Json = {
            "case": row.case.canonical,
            "label": row.case.label,
            "still_fails": still_fails(series),
            "series_ids": [each.id for each in series],
        }
        return cls(**{name: getattr(row, name) for name in cls.model_fields if name not in derived}, **derived)


class ScheduleIn(Body):
    name: Name = Field(examples=["nightly"])
    cron: Name = Field(examples=["0 2 * * *"])
    timezone: Name = Field("UTC", examples=["Europe/Paris"])
    paused: StrictBool = False
    run: RunIn

    def order(self) -> ScheduleOrder:
        return ScheduleOrder(
            name=self.name, cron=self.cron, timezone=self.timezone, paused=self.paused, run=self.run.order()
        )


class ScheduleChange(Body):
    """What is left out stays as it is."""

    name: Name | None = None
    cron: Name | None = None
    timezone: Name | None = None
    paused: StrictBool | None = None
    run: RunIn | None = Field(None, description="It replaces the whole of the schedule's run.")
    expected_version: Name | None = Field(None, description="The `version` that you saw. If it has changed, 409.")


class ScheduleOut(Record):
    id: int
    name: str
    cron: str
    timezone: str
    paused: bool
    run: RunIn
    version: str = Field(description="It changes with each edit, though not with a pause.")
    next_run_at: datetime | None = Field(description="Null while it is paused.")
