from collections import Counter
from datetime import datetime
from typing import Annotated, Self

from pydantic import BaseModel, Field, StringConstraints

from app.compare.models import CaseCost, ModelReport
from app.compare.rules.op_time import CallChange, StepEstimate
from app.http.api.schemas.common import Body, Record
from app.rules.names import Name, Note
from app.rules.outcomes import Outcome
from app.runs.limits import MAX_CASES_PER_RUN
from app.storage.results.models import MOST_MODELS
from opsuite.cases.case import MAX_CALLS
from opsuite.cases.suites.model_calls import ModelCalls
from opsuite.results import Json

_CaseId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{1,64}$")]
_Calls = Annotated[int, Field(strict=True, ge=1, le=MAX_CALLS * MAX_CASES_PER_RUN)]


class ModelIn(Body):
    name: Note = Field("", description="Empty where the whole suite is the model.")
    description: Note | None = None
    coverage: float | None = Field(None, gt=0, le=1)
    calls: dict[_CaseId, _Calls] = Field(min_length=1, max_length=MAX_CASES_PER_RUN, description="By case id.")

    def record(self) -> ModelCalls:
        return ModelCalls(self.name, self.description, self.coverage, Counter(self.calls))


class RunModelsIn(Body):
    suite: Name
    models: list[ModelIn] = Field(max_length=MOST_MODELS)


class ModelOut(Record):
    id: int
    title: str
    suite: str = Field(description="Empty where its runs name none.")
    name: str = Field(description="Empty where the whole suite is the model.")


class ModelCostOut(Record):
    """What a change costs one model on one backend and device."""

    model_id: int
    model: str
    backend: str
    device: str
    added_s: float = Field(description="The time added to one step. It is negative for a saving.")
    share: float = Field(description="`added_s` over `op_time_s`, so 0.034 is 3.4%.")
    op_time_s: float = Field(description="The sum of calls × time per call before the change, over `cases_timed`.")
    cases: int
    cases_timed: int
    cases_not_compared: int = Field(description="Cases that lack a timing on one side. They count as unchanged.")
    coverage: float | None = Field(description="The share of the model's op time that its cases express, if known.")
    calls_before: int = Field(description="Calls in one step, of the cases that were compared.")
    calls_after: int
    summary: str = Field(examples=["+2.1 ms, 3.4% of its op time"])


class SetupOut(Record):
    track: str
    backend: str
    device: str
    on_cpu: bool


class EstimateOut(BaseModel):
    run_id: int
    measured_at: datetime
    op_time_s: float
    by_op: dict[str, float]
    cases_borrowed: int = Field(description="Cases that use another run's timing, because this run has none.")

    @classmethod
    def of(cls, estimate: StepEstimate) -> Self:
        return cls(
            run_id=estimate.measured.run_id,
            measured_at=estimate.measured.at,
            op_time_s=estimate.op_time_s,
            by_op=estimate.by_op,
            cases_borrowed=estimate.borrowed,
        )


class TimingOut(Record):
    result_id: int
    series_id: int
    run_id: int
    backend: str
    variant: str = Field(description="Empty for the backend's default choice.")
    median_s: float
    method: str | None


class CaseCostOut(BaseModel):
    case_id: str
    name: str | None = Field(description="This and `case` are null where every run's filters have left it out.")
    case: Json | None
    calls: int
    outcome: Outcome | None = Field(description="The outcome in the newest run.")
    timing: TimingOut | None = Field(description="The timing that the sum uses.")
    op_time_s: float | None
    best: TimingOut | None = Field(description="A faster plan or backend that is correct, timed in the same way.")
    saving_s: float

    @classmethod
    def of(cls, cost: CaseCost) -> Self:
        return cls(
            **{name: getattr(cost, name) for name in ("case_id", "calls", "timing", "op_time_s", "best", "saving_s")},
            name=cost.case.label if cost.case else None,
            case=cost.case.canonical if cost.case else None,
            outcome=cost.latest.outcome if cost.latest else None,
        )


class CallChangeOut(BaseModel):
    """A case's last change that still holds. A case that is new, or is no longer called, has no calls on one side."""

    name: str
    series_id: int
    since_run_id: int
    calls_before: int
    calls_after: int
    before_s: float = Field(description="The time of one call.")
    after_s: float
    added_s: float = Field(description="The time added to one step.")

    @classmethod
    def of(cls, change: CallChange, name: str) -> Self:
        return cls(
            name=name,
            series_id=change.timing.series_id,
            since_run_id=change.first_after.run_id,
            calls_before=change.before.calls,
            calls_after=change.after.calls,
            before_s=change.before.seconds,
            after_s=change.after.seconds,
            added_s=change.added_s,
        )


class ModelReportOut(BaseModel):
    model: ModelOut
    description: str | None
    coverage: float | None = Field(description="The share of the model's op time that its cases express, if known.")
    setup: SetupOut
    setups: list[SetupOut] = Field(description="Where else it has recently been measured.")
    op_time_s: float = Field(description="The sum of calls × time per call, over the cases that have a timing.")
    saving_s: float = Field(description="The time saved if each case used its `best` alternative.")
    cases_untimed: int
    methods: list[str]
    history: list[EstimateOut] = Field(description="Oldest first.")
    cases: list[CaseCostOut] = Field(description="The costliest first.")
    changes: list[CallChangeOut] = Field(description="Within `history`, with the most time added first.")

    @classmethod
    def of(cls, report: ModelReport) -> Self:
        return cls(
            **{
                name: getattr(report, name) for name in ("model", "setup", "setups", "op_time_s", "saving_s", "methods")
            },
            description=report.step.description,
            coverage=report.step.coverage,
            cases_untimed=len(report.untimed),
            history=[EstimateOut.of(estimate) for estimate in report.history],
            cases=[CaseCostOut.of(cost) for cost in report.cases],
            changes=[CallChangeOut.of(change, report.names[change.case_id]) for change in report.changes],
        )
