"""The FastAPI dependencies that the handlers of the API and of the pages use."""

from collections.abc import Iterator
from datetime import date
from typing import Annotated

from fastapi import Depends, Path, Query, Request
from pydantic import Field
from sqlalchemy.orm import Session

from app.alerts.queries import AlertFilter
from app.http.access import caller_of
from app.rules.names import Name
from app.rules.symptoms import AlertKind, AlertState
from app.runs.queries import get_run
from app.runtime.service import Service
from app.storage.db.columns import MAX_ID
from app.storage.db.paging import PageRequest
from app.storage.db.tables import ResultRow, Run, Series
from app.storage.results.queries import Days, get_result, get_series
from app.storage.results.search import SeriesFilter
from app.upkeep import deletion
from opsuite.errors import InputError

MAX_PAGE = 1000
# How OpenAPI describes a RawBody.
FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}

Id = Annotated[int, Path(ge=0, le=MAX_ID)]


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


CurrentService = Annotated[Service, Depends(_service)]


async def _actor(request: Request) -> str | None:
    return caller_of(request).name


Actor = Annotated[str | None, Depends(_actor)]


def _reader(service: CurrentService) -> Iterator[Session]:
    with service.database.read() as session:
        yield session


Reader = Annotated[Session, Depends(_reader)]


async def _paging(
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = PageRequest.limit,
    cursor: Annotated[str | None, Query(description="The `next` of the page before.")] = None,
) -> PageRequest:
    return PageRequest(limit, cursor)


async def _alert_filter(
    state: AlertState | None = None, kind: AlertKind | None = None, track: Name | None = None, muted: bool | None = None
) -> AlertFilter:
    return AlertFilter(state, kind, track, muted)


async def _days(
    first: Annotated[date | None, Query(alias="from", description="The first day to include, in UTC.")] = None,
    last: Annotated[date | None, Query(alias="to", description="The last day to include, in UTC.")] = None,
) -> Days:
    return Days(first, last)


def _result(session: Reader, result_id: Id) -> ResultRow:
    return get_result(session, result_id)


def _run(session: Reader, run_id: Id) -> Run:
    return get_run(session, run_id)


def _series(session: Reader, series_id: Id) -> Series:
    return get_series(session, series_id)


async def _raw_body(request: Request) -> bytes:
    """Return the body as it was sent, whatever its Content-Type says."""
    return await request.body()


RawBody = Annotated[bytes, Depends(_raw_body)]
Paging = Annotated[PageRequest, Depends(_paging)]
WantedSeries = Annotated[SeriesFilter, Depends()]
WantedAlerts = Annotated[AlertFilter, Depends(_alert_filter)]
WantedDays = Annotated[Days, Depends(_days)]
ResultInPath = Annotated[ResultRow, Depends(_result)]
RunInPath = Annotated[Run, Depends(_run)]
SeriesInPath = Annotated[Series, Depends(_series)]

OptionalId = Annotated[int | None, Query(ge=0, le=MAX_ID)]


RunIds = Annotated[list[Annotated[int, Field(ge=0, le=MAX_ID)]], Query(max_length=MAX_PAGE, default_factory=list)]


def _preview(session: Reader, run: RunIds, series: OptionalId = None, track: Name | None = None) -> deletion.Preview:
    match run or None, series, track:
        case list(keys), None, None:
            return deletion.preview_runs(session, keys)
        case None, int(key), None:
            return deletion.preview_series(session, key)
        case None, None, str(name):
            return deletion.preview_track(session, name)
    raise InputError("run", "give exactly one of run, series and track")


WantedPreview = Annotated[deletion.Preview, Depends(_preview)]
