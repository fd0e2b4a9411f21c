from fastapi import Request, Response

from app.alerts.changes import output_change_at, trouble_of
from app.http.dependencies import Reader, ResultInPath
from app.web.bundles import bundle_of, bundle_offer
from app.web.charts.wrong_elements import map_of, spans_of
from app.web.queries.results import alerts_about, counts, plans_of, remeasurements_of
from app.web.rendering import page_router, render

router = page_router("/results")


@router.get("/{result_id}")
def result_page(request: Request, session: Reader, result: ResultInPath) -> Response:
    trouble = trouble_of(session, result)
    return render(
        request,
        "result.html",
        result=result,
        trouble=trouble,
        output_event=output_change_at(session, result),
        excluded=not counts(session, result),
        bundle=bundle_offer(result, trouble),
        error_map=map_of(result.record),
        spans=spans_of(result.record),
        plans=plans_of(session, result),
        remeasurements=remeasurements_of(session, result),
        alerts=alerts_about(session, result),
    )


@router.get("/{result_id}/repro.zip")
def download_bundle(session: Reader, result: ResultInPath) -> Response:
    bundle = bundle_of(result, trouble_of(session, result))
    headers = {"Content-Disposition": f'attachment; filename="{bundle.name}.zip"'}
    return Response(bundle.zipped(), headers=headers, media_type="application/zip")
