from typing import Annotated

from fastapi import APIRouter, Depends

from app.compare import models
from app.http.api.schemas.common import Listing
from app.http.api.schemas.models import ModelOut, ModelReportOut, RunModelsIn
from app.http.api.schemas.runs import RunOut
from app.http.dependencies import CurrentService, Id, Paging, Reader
from app.rules.names import Name
from app.runs.queries import lock_run
from app.storage.results.models import record_models

router = APIRouter(tags=["models"])


def _report(
    session: Reader, model_id: Id, track: Name | None = None, backend: Name | None = None, device: Name | None = None
) -> models.ModelReport:
    return models.report_on(session, model_id, track, backend, device)


WantedModel = Annotated[models.ModelReport, Depends(_report)]


@router.get("/models")
def list_models(session: Reader, page: Paging) -> Listing[ModelOut]:
    """The models whose calls a run or an import has counted."""
    return Listing[ModelOut].of(models.list_models(session, page), ModelOut.model_validate)


@router.get("/models/{model_id}")
def get_model(report: WantedModel) -> ModelReportOut:
    """Its op time per step in each recent run, its costliest cases, and what other plans or backends would save."""
    return ModelReportOut.of(report)


@router.post("/runs/{run_id}/models")
def set_models(service: CurrentService, run_id: Id, body: RunModelsIn) -> RunOut:
    """Say what a local suite file says of its models. A run's own cases lack its coverage and what filters left out."""
    with service.database.write() as session:
        run = lock_run(session, run_id)
        record_models(session, run, body.suite, [model.record() for model in body.models])
    return RunOut.of(run)
