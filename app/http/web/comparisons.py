from fastapi import Request, Response

from app.compare.comparison import page_of
from app.compare.sides import parse_side
from app.http.api.compare import comparison_of
from app.http.dependencies import Paging, Reader
from app.http.web.queries.listing import choices
from app.http.web.queries.run_choices import run_choices
from app.http.web.rendering import page_router, render
from app.rules.names import MAIN_TRACK, BenchmarkName, Name
from app.rules.outputs import OutputChange
from app.rules.verdicts import PairVerdict
from app.storage.results.history import slow_run_ids

router = page_router("/compare")


@router.get("")
def compare_page(
    request: Request,
    session: Reader,
    page: Paging,
    base: BenchmarkName | None = None,
    head: BenchmarkName | None = None,
    track: Name = MAIN_TRACK,
    base_device: Name | None = None,
    head_device: Name | None = None,
    verdict: PairVerdict | None = None,
    output: OutputChange | None = None,
    find: Name | None = None,
) -> Response:
    comparison = comparison_of(session, base, head, track, base_device, head_device) if base and head else None
    sides = {"base": base, "head": head}
    run_ids = [run_id for name, text in sides.items() if text and (run_id := parse_side(name, text).run_id)]
    return render(
        request,
        "compare.html",
        sides=sides,
        devices={"base": base_device, "head": head_device},
        track=track,
        verdict=verdict,
        output=output,
        comparison=comparison,
        rows=page_of(session, comparison.with_verdict(verdict, output), page) if comparison else None,
        find=find,
        slow_runs=slow_run_ids(session, run_ids),
        runs=run_choices(session, find, run_ids),
        choices=choices(session),
    )
