from fastapi import Request, Response

from app.compare.models import list_models, report_on
from app.errors import NotFound
from app.http.dependencies import Id, Paging, Reader
from app.http.web.charts.op_time import op_time_chart
from app.http.web.rendering import page_router, render
from app.rules.names import Name
from app.storage.db.tables import RunModel
from app.storage.results.models import steps_of

CASES_SHOWN = 15

router = page_router("/models")


@router.get("")
def models_page(request: Request, session: Reader, page: Paging) -> Response:
    models = list_models(session, page)
    steps = steps_of(session, RunModel.model_id.in_([model.id for model in models.items]))
    return render(request, "models.html", models=models, newest={step.model_id: (run, step) for run, step in steps})


@router.get("/{model_id}")
def model_page(
    request: Request,
    session: Reader,
    model_id: Id,
    track: Name | None = None,
    backend: Name | None = None,
    device: Name | None = None,
    every_case: bool = False,
) -> Response:
    try:
        report, missing = report_on(session, model_id, track, backend, device), None
    except NotFound:  # a comparison also costs a model on a backend or device where it has not run as a whole
        report, missing = report_on(session, model_id, track), ", ".join(filter(None, (backend, device)))
    shown = None if every_case else CASES_SHOWN
    timed = [case for case in report.cases if case.timing]
    return render(
        request,
        "model.html",
        report=report,
        chart=op_time_chart(report.history),
        missing=missing,
        changes=sorted(report.changes, key=lambda change: (change.added_s < 0, -abs(change.added_s)))[:shown],
        timed=timed,
        costliest=timed[:shown],
        savings=sorted((case for case in timed if case.best), key=lambda case: -case.saving_s)[:shown],
        untimed=report.untimed[:shown],
    )
