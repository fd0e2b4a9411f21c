from datetime import datetime
from typing import Self

from pydantic import AwareDatetime, BaseModel, Field

from app.http.api.schemas.common import Body, Record
from app.rules.names import ExactName, Note
from app.storage.fleet import WorkerReport, WorkerState
from opsuite.results import Json
from opsuite.spec.op import Op
from opsuite.spec.schema import Schema


class OpOut(BaseModel):
    id: str = Field(description="The same as `name`.")
    name: str
    summary: str | None = Field(description="Null for a plugin's op.")
    shapes: list[str] = Field(description="The inputs whose shapes a case gives.")
    params: dict[str, Json]
    backends: list[str] = Field(description="The backends on which a live worker can run it.")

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


class DrainIn(Body):
    node: ExactName = Field(description="A GPU's UUID or a host's name.")
    note: Note = Field("", description="The reason for the drain.")


class DrainOut(Record):
    id: int
    node: str
    note: str
    created_at: datetime


class ExclusionIn(Body):
    node: ExactName = Field(description="A GPU's UUID or a host's name.")
    since: AwareDatetime
    until: AwareDatetime = Field(description="It may be in the future.")
    note: Note = ""


class ExclusionOut(Record):
    id: int
    node: str
    since: datetime
    until: datetime
    note: str


class OfferOut(Record):
    backend: str
    environment: str
    device: str | None
    missing: str | None = Field(description="Why it does not work on this worker.")
    ops: list[str]
    env: dict[str, str]


class WorkerOut(BaseModel):
    name: str
    host: str
    gpu_uuid: str | None
    state: WorkerState
    gpu_taken: str | None = Field(description="The sign that another process is using its GPU.")
    run_id: int | None = Field(description="The run that it is working on.")
    drain: DrainOut | None
    alive_until: datetime = Field(description="When it counts as offline, unless it is heard from again.")
    backends: list[OfferOut]

    @classmethod
    def of(cls, report: WorkerReport) -> Self:
        worker = report.worker
        return cls(
            name=worker.name,
            host=worker.host,
            gpu_uuid=worker.gpu_uuid,
            state=report.state,
            gpu_taken=worker.gpu_taken,
            run_id=report.run_id,
            drain=DrainOut.model_validate(report.drain) if report.drain else None,
            alive_until=worker.alive_until,
            backends=[OfferOut.model_validate(offer) for offer in worker.offers],
        )
