import os
from datetime import datetime
from typing import IO, Annotated

from anyio import to_thread
from fastapi import APIRouter, Depends, Query, Request, Response, status

from app.http.api.schemas.runs import RunsOut
from app.http.body import spooled_import
from app.http.dependencies import FILE_BODY, CurrentService
from app.imports import FORMATS, import_file
from app.imports.upload import OWN_FORMAT, ImportOptions
from app.rules.limits import checked_date
from app.rules.names import BenchmarkName, Name
from app.storage.db.columns import MAX_ID
from opsuite.errors import InputError
from opsuite.spec.schema import brief

router = APIRouter(prefix="/imports", tags=["imports"])


def _options(
    track: Annotated[Name | None, Query(description="By default, the file's branch, or `main`.")] = None,
    suite: Annotated[
        Name | None, Query(description="A suite name, so that a case missing from a later file alerts.")
    ] = None,
    suite_revision: Annotated[int | None, Query(ge=1, le=MAX_ID, description="The revision of a stored suite.")] = None,
    backend: Annotated[
        Name | None, Query(description="By default, the line's backend or the name of the tool.")
    ] = None,
    device: Annotated[Name | None, Query(description="The device model that was measured.")] = None,
    commit: Annotated[Name | None, Query(description="The commit of the code under test.")] = None,
    measured_at: Annotated[
        Name | None, Query(description="ISO 8601. A date alone will do; the default zone is UTC.")
    ] = None,
    column: Annotated[
        list[Name] | None, Query(max_length=200, description="For CSV: `ROLE=HEADING`, such as `time=p50`.")
    ] = None,
    unit: Annotated[Name | None, Query(description="For CSV: the unit of the numbers that have none.")] = None,
    baseline: Annotated[
        list[Name] | None,
        Query(
            max_length=20, description="For CSV: the backend that speed-ups are over. A case takes the first it has."
        ),
    ] = None,
) -> ImportOptions:
    date = _parse_date(measured_at) if measured_at else None
    return ImportOptions(
        track=track,
        suite=suite,
        suite_revision=suite_revision,
        backend=backend,
        device=device,
        commit=commit,
        measured_at=date,
        columns=tuple(column or ()),
        unit=unit,
        baselines=tuple(baseline or ()),
    )


def _parse_date(text: str) -> datetime:
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        hint = "; in a URL, write + as %2B" if " " in text and "T" in text else ""
        problem = f"must be a date such as 2026-01-31 or 2026-01-31T02:00:00Z, not {brief(text)}{hint}"
        raise InputError("measured_at", problem) from None
    return checked_date("measured_at", date)


@router.post(
    "",
    status_code=status.HTTP_201_CREATED,
    responses={status.HTTP_200_OK: {"model": RunsOut, "description": "It was imported before, as this run."}},
    openapi_extra=FILE_BODY,
)
async def import_results(
    request: Request,
    service: CurrentService,
    response: Response,
    file: Annotated[IO[bytes], Depends(spooled_import)],
    options: Annotated[ImportOptions, Depends(_options)],
    file_format: Annotated[str, Query(alias="format", json_schema_extra={"enum": [*FORMATS]})] = OWN_FORMAT,
    name: Annotated[
        BenchmarkName | None, Query(description="The file's name, which may give a CSV's benchmark, date and commit.")
    ] = None,
) -> RunsOut:
    """Store a file of results as finished runs. An option wins over the file. A bad file is refused whole."""
    lane = request.app.state.lanes.for_import(file.seek(0, os.SEEK_END))
    file.seek(0)
    runs = await to_thread.run_sync(import_file, service, file, file_format, options, name or "", limiter=lane)
    if not any(each.is_new for each in runs):
        response.status_code = status.HTTP_200_OK
    return RunsOut.among([each.run for each in runs], shown=-1)
