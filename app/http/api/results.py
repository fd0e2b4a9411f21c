from fastapi import APIRouter

from app.http.api.schemas.results import ResultOut
from app.http.dependencies import ResultInPath

router = APIRouter(prefix="/results", tags=["results"])


@router.get("/{result_id}")
def get_result(result: ResultInPath) -> ResultOut:
    """One result. Saved to a file, it is what `opwatch repro` takes."""
    return ResultOut.of(result)
