from typing import NamedTuple

from fastapi import Request, Response

from app.alerts.changes import Trouble, output_change_at, trouble_of
from app.http.dependencies import Reader, ResultInPath
from app.http.web.charts.wrong_elements import map_of, spans_of
from app.http.web.queries.series import alerts_about, counts, plans_of, remeasurements_of
from app.http.web.rendering import page_router, render
from app.storage.db.tables import ResultRow
from opsuite.errors import InputError, NoBundle
from opsuite.repro.bundle import Bundle, check_bundle, make_bundle
from opsuite.repro.series_history import SeriesHistory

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


class BundleOffer(NamedTuple):
    available: bool = False
    refusal: str | None = None  # why a result that is wrong or slow has none


def bundle_offer(row: ResultRow, trouble: Trouble | None) -> BundleOffer:
    if trouble is None and not row.status.went_wrong:
        return BundleOffer()
    try:
        check_bundle(row.record, _history(trouble))
    except NoBundle as refusal:
        return BundleOffer(refusal=str(refusal))
    return BundleOffer(available=True)


def bundle_of(row: ResultRow, trouble: Trouble | None) -> Bundle:
    try:
        return make_bundle(row.record, _history(trouble))
    except NoBundle as refusal:
        raise InputError(f"result {row.id} has no bug report", str(refusal)) from None


def _history(trouble: Trouble | None) -> SeriesHistory:
    trouble = trouble or Trouble(None, None)
    return SeriesHistory(
        last_good=trouble.last_good.environment.facts if trouble.last_good else None,
        first_bad=trouble.first_bad.environment.facts if trouble.last_good and trouble.first_bad else None,
        before_s=trouble.slowdown.before_s if trouble.slowdown else None,
        after_s=trouble.slowdown.after_s if trouble.slowdown else None,
    )
