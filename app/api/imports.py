from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, status

from app.api.schemas.runs import RunOut
from app.dependencies import CurrentService
from app.importers import READERS, import_file
from app.names import MAIN_TRACK, Name

router = APIRouter(prefix="/imports", tags=["imports"])

_FILE_BODY = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}


async def _raw_body(request: Request) -> bytes:
    """The file as it was sent, whatever its Content-Type says."""
    return await request.body()


@router.post("", status_code=status.HTTP_201_CREATED, openapi_extra={"requestBody": _FILE_BODY})
def import_results(
    service: CurrentService,
    content: Annotated[bytes, Depends(_raw_body)],
    file_format: Annotated[str, Query(alias="format", json_schema_extra={"enum": [*READERS]})] = "opwatch",
    track: Name = MAIN_TRACK,
    suite: Annotated[Name | None, Query(description="Name it, and a case that its next file lacks alerts.")] = None,
) -> RunOut:
    """Store a file of results as one finished run. A bad file is refused whole."""
    return RunOut.of(import_file(service, content, file_format, track, suite))
