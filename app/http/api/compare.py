from typing import Annotated

from fastapi import APIRouter, Depends, Query

from app.compare.comparison import compare_sides, page_of
from app.compare.rules.comparison import Comparison
from app.compare.sides import parse_side
from app.http.api.schemas.compare import ComparisonOut, PairOut
from app.http.dependencies import Paging, Reader
from app.rules.names import MAIN_TRACK, BenchmarkName, Name
from app.rules.outputs import OutputChange
from app.rules.verdicts import PairVerdict

router = APIRouter(prefix="/compare", tags=["compare"])

SideName = Annotated[BenchmarkName, Query(description="`run:ID`, `track:NAME` or `backend:NAME`.")]


def comparison_of(
    session: Reader,
    base: SideName,
    head: SideName,
    track: Annotated[Name, Query(description="Where a `backend:` side's results are looked for.")] = MAIN_TRACK,
    base_device: Name | None = None,
    head_device: Name | None = None,
) -> Comparison:
    return compare_sides(
        session, parse_side("base", base, track, base_device), parse_side("head", head, track, head_device)
    )


WantedComparison = Annotated[Comparison, Depends(comparison_of)]


@router.get("")
def get_comparison(
    session: Reader,
    comparison: WantedComparison,
    page: Paging,
    verdict: PairVerdict | None = None,
    output: OutputChange | None = None,
) -> ComparisonOut:
    """`head` against `base`, case by case, worst first. A track or a backend stands for its latest results."""
    rows = page_of(session, comparison.with_verdict(verdict, output), page)
    summary = {name: value for name, value in vars(comparison).items() if name != "pairs"}
    return ComparisonOut(items=[PairOut.of(row) for row in rows.items], next=rows.next, **summary)
