from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, BaseModel, Field

from app.alerts.queries import AffectedCase, AlertReport
from app.alerts.thresholds import HIGHEST, LOWEST
from app.alerts.wording import what_changed
from app.detection.records import Shape
from app.http.api.schemas.common import BeforeAndAfter, Body, Record, RowId
from app.http.api.schemas.models import ModelCostOut
from app.http.api.schemas.results import Measures, RemeasurementOut
from app.rules.measures import measure_of
from app.rules.names import BenchmarkName, Note
from app.rules.outcomes import Outcome
from app.rules.symptoms import AlertKind, AlertState, Ending, Symptom
from app.storage.db.tables import AlertAction, Severity
from opsuite.measures import Measure
from opsuite.results import Json

MOST_TRIAGED = 200


class MuteIn(Body):
    """Give exactly one of `alert_id`, `series_id` and `op`."""

    alert_id: RowId | None = None
    series_id: RowId | None = None
    op: BenchmarkName | None = None
    until: AwareDatetime
    note: Note = Field(min_length=1, description="The reason for the mute.")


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
    min_change: float = Field(
        strict=True, allow_inf_nan=False, description=f"0.1 means 10% slower. From {LOWEST} to {HIGHEST}."
    )


class ThresholdOut(Record):
    id: int
    op: str | None
    series_id: int | None
    min_change: float


class OutputWatchIn(Body):
    """Give `op` or `series_id`. With neither, every series is watched."""

    op: BenchmarkName | None = None
    series_id: RowId | None = None


class OutputWatchOut(Record):
    id: int
    op: str | None
    series_id: int | None


ExpectedState = Annotated[
    AlertState | None, Field(description="The state that you saw. If that has changed, a new `state` gets a 409.")
]


class _Triage(Body):
    state: Literal["open", "acknowledged", "accepted"] | None = Field(None, description="Left out, it stays as it is.")
    note: Note | None = Field(None, description="It becomes the alert's `note`. Earlier ones stay in its history.")

    @property
    def new_state(self) -> AlertState | None:
        return AlertState(self.state) if self.state else None


class TriageIn(_Triage):
    expected_state: ExpectedState = None


class ChosenAlert(Body):
    id: RowId
    expected_state: ExpectedState = None


class TriageManyIn(_Triage):
    alerts: list[ChosenAlert] = Field(min_length=1, max_length=MOST_TRIAGED)
    until: AwareDatetime | None = Field(None, description="Mute each until then. The note is then the mutes' reason.")


class NoteIn(Body):
    note: Note = Field("", description="An empty one takes the note away.")
    expected_note: Note | None = Field(None, description="The text that you saw. If that has changed, you get a 409.")


class AlertEventOut(Record):
    id: int
    action: AlertAction
    actor: str | None = Field(description="The name of their token. Null on a server without tokens.")
    at: datetime
    note: str | None
    scope: str | None = Field(description="Of a mute that is not the alert's own.", examples=["all of softmax"])
    until: datetime | None = Field(description="Of a mute.")
    edited_by: str | None
    edited_at: datetime | None


class PointOut(Measures):
    id: int
    run_id: int
    outcome: Outcome
    measured_at: datetime


class CaseOut(BaseModel):
    series_id: int
    name: str
    backend: str
    variant: str | None
    device: str
    summary: str = Field(examples=["4.1 µs → 5.3 µs (29% slower)"])
    measure: Measure | None = Field(description="What rose. `before` and `after` are its usual values.")
    before: float | None
    after: float | None
    before_s: float | None = Field(description="The same as `before`, where the measure is the time.")
    after_s: float | None = Field(description="The usual time now, or before the series' next slowdown.")
    causes: list[str] = Field(description="What the call did differently, and whether its baseline slowed down too.")
    shape: Shape | None = Field(description="Of a slowdown.")
    last_good: PointOut | None
    first_bad: PointOut | None = Field(description="Null for a case that vanished.")
    algorithm_change: BeforeAndAfter | None
    remeasurements: list[RemeasurementOut]
    recovered_at: datetime | None = Field(description="When its problem ended. `ending` says whether by recovery.")
    ending: Ending | None = Field(description="Why its problem is over. Null while it goes on.")
    costs: list[ModelCostOut] = Field(description="What an ongoing slowdown costs each model that makes the call.")

    @classmethod
    def of(cls, case: AffectedCase) -> Self:
        problem, series = case.problem, case.problem.series
        own = ("series_id", "last_good", "first_bad", "ending")
        measure = measure_of(problem.symptom) if problem.after_s else None
        return cls(
            measure=measure,
            before=problem.before_s,
            after=problem.after_s,
            before_s=problem.before_s if measure is Measure.TIME else None,
            after_s=problem.after_s if measure is Measure.TIME else None,
            causes=case.causes,
            **{name: getattr(problem, name) for name in own},
            recovered_at=problem.ended_at,
            name=series.case.label,
            backend=series.backend,
            variant=series.variant or None,
            device=series.device,
            shape=("drift" if problem.drifts else "step") if problem.after_s else None,
            summary=what_changed(case),
            algorithm_change=BeforeAndAfter(**case.algorithm_change) if case.algorithm_change else None,
            remeasurements=[RemeasurementOut.of(row) for row in case.remeasurements],
            costs=[ModelCostOut.model_validate(cost) for cost in case.costs],
        )


class DeliveryOut(Record):
    target: str = Field(examples=["Slack 1"])
    attempts: int
    error: str | None = Field(description="Why the last attempt failed.")
    next_attempt_at: datetime | None
    sent_at: datetime | None


class AlertOut(BaseModel):
    id: int
    kind: AlertKind
    symptom: Symptom
    state: AlertState
    severity: Severity
    title: str
    reason: str | None = Field(description="What happened, where its series do not tell.")
    note: str | None
    backend: str | None = Field(description="Null where there are several.")
    device: str | None = Field(description="Null where there are several, or none.")
    track: str
    node: str | None = Field(description="The GPU's UUID, or else the host, of a node alert.")
    schedule_id: int | None
    run_id: int | None = Field(description="The run that opened the alert.")
    first_bad_run_id: int | None
    last_good_run_id: int | None
    environment_change: dict[str, BeforeAndAfter]
    series_count: int
    worst_cases: list[CaseOut]
    costs: list[ModelCostOut] = Field(description="What all its ongoing slowdowns cost each model.")
    mute: MuteOut | None
    deliveries: list[DeliveryOut]
    opened_at: datetime
    resolved_at: datetime | None

    @classmethod
    def of(cls, report: AlertReport) -> Self:
        derived: Json = {
            "title": report.title,
            "severity": report.severity,
            "first_bad_run_id": report.first_bad_run_id,
            "last_good_run_id": report.last_good_run_id,
            "worst_cases": [CaseOut.of(case) for case in report.worst],
            "costs": report.costs,
            "mute": report.mute,
            "deliveries": report.deliveries,
        }
        return cls(**{name: getattr(report.alert, name) for name in cls.model_fields if name not in derived}, **derived)
