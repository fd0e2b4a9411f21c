"""The suites that a team stores: their list, each one's revisions, and the form that stores one."""

from typing import Annotated

from fastapi import Query, Request, Response

from app.http.dependencies import Paging, Reader
from app.http.web.rendering import page_router, render
from app.rules.names import ExactName
from app.runs.suites import get_revision, list_revisions, list_suites
from app.storage import fleet
from app.storage.db.columns import MAX_ID
from opsuite.cases.suites import suite_names

Revision = Annotated[int | None, Query(ge=1, le=MAX_ID)]

router = page_router("/suites")


@router.get("")
def suites_page(request: Request, session: Reader, page: Paging) -> Response:
    return render(request, "suites.html", suites=list_suites(session, page), built_in=suite_names())


@router.get("/_new")  # no suite's name starts with an underscore
def new_suite_page(request: Request, session: Reader) -> Response:
    return render(request, "suite_form.html", suite=None, backends=fleet.known_backends(session))


@router.get("/{name}")
def suite_page(request: Request, session: Reader, name: ExactName, page: Paging, revision: Revision = None) -> Response:
    suite = get_revision(session, name, revision)
    return render(request, "suite.html", suite=suite, revisions=list_revisions(session, name, page))


@router.get("/{name}/edit")
def edit_suite_page(request: Request, session: Reader, name: ExactName) -> Response:
    return render(request, "suite_form.html", suite=get_revision(session, name), backends=fleet.known_backends(session))
