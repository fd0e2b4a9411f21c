from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Response, status
from pydantic import Field

from app.http.api.schemas.common import Body, Listing, Record
from app.http.dependencies import FILE_BODY, CurrentService, Paging, RawBody, Reader
from app.rules.names import ExactName, Name, Note
from app.runs import suites
from app.storage import fleet
from app.storage.db.columns import MAX_ID

router = APIRouter(prefix="/suites", tags=["suites"])
files_router = APIRouter(prefix="/suite-files", tags=["suites"])


class SuiteOut(Record):
    name: str
    revision: int
    current: bool = Field(description="Whether a run that names the suite gets this revision.")
    description: str | None
    case_count: int
    created_at: datetime


class SuiteFileOut(SuiteOut):
    text: str = Field(description="The file, exactly as it was sent.")


class SuitePlaceIn(Body):
    name: Name = Field(description="The suite's name, as runs give it.")
    path: Note = Field(description="The file, within its checkout.")
    repository: Note | None = None
    first_commit: Note | None = Field(None, description="Of the repository.")


class SuitePlaceOut(Record):
    name: str
    path: str
    repository: str | None
    first_commit: str | None


@files_router.get("")
def list_suite_files(
    session: Reader, page: Paging, name: Annotated[list[Name], Query(max_length=20, default_factory=list)]
) -> Listing[SuitePlaceOut]:
    """The file that each suite's name stands for. The commands read it to keep files of one name apart."""
    return Listing[SuitePlaceOut].of(suites.list_suite_files(session, name, page), SuitePlaceOut.model_validate)


@files_router.post("")
def record_suite_file(service: CurrentService, place: SuitePlaceIn) -> SuitePlaceOut:
    """Say which file a suite's name stands for from now on."""
    with service.database.write() as session:
        suites.record_suite_file(session, **place.model_dump())
    return SuitePlaceOut.model_validate(place)


@router.put(
    "/{name}",
    status_code=status.HTTP_201_CREATED,
    responses={status.HTTP_200_OK: {"model": SuiteOut, "description": "The current revision already has this text."}},
    openapi_extra=FILE_BODY,
)
def store_suite(
    service: CurrentService,
    response: Response,
    name: ExactName,
    content: RawBody,
    backend: Annotated[Name | None, Query(description="Needed where a plugin's op has a built-in op's name.")] = None,
    expected_revision: Annotated[
        int | None, Query(ge=0, le=MAX_ID, description="The one that you edited, or 0 for a new suite.")
    ] = None,
) -> SuiteOut:
    """Store a suite file, in TOML, as the next revision of this name."""
    with service.database.read() as session:
        catalog = fleet.known_ops(session, backend)
    file = suites.check_suite_file(name, content, catalog)
    with service.database.write() as session:
        stored, is_new = suites.store_suite(session, file, expected_revision)
    if not is_new:
        response.status_code = status.HTTP_200_OK
    return SuiteOut.model_validate(stored)


@router.get("")
def list_suites(session: Reader, page: Paging) -> Listing[SuiteOut]:
    """The current revision of each stored suite."""
    return Listing[SuiteOut].of(suites.list_suites(session, page), SuiteOut.model_validate)


@router.get("/{name}")
def get_suite(
    session: Reader, name: ExactName, revision: Annotated[int | None, Query(ge=1, le=MAX_ID)] = None
) -> SuiteFileOut:
    return SuiteFileOut.model_validate(suites.get_revision(session, name, revision))


@router.get("/{name}/revisions")
def list_revisions(session: Reader, name: ExactName, page: Paging) -> Listing[SuiteOut]:
    """Newest first."""
    return Listing[SuiteOut].of(suites.list_revisions(session, name, page), SuiteOut.model_validate)


@router.delete("/{name}", status_code=status.HTTP_204_NO_CONTENT)
def remove_suite(service: CurrentService, name: ExactName) -> None:
    """Its runs stay, and so do its revisions, which can still be read by number."""
    with service.database.write() as session:
        suites.remove_suite(session, name)
