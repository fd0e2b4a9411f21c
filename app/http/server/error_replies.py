"""How errors reach a client: as JSON from the API, and as a page anywhere else."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import DBAPIError, OperationalError
from starlette.exceptions import HTTPException

from app.errors import Conflict, NotFound, input_error
from app.http.access import NeedsToken
from app.http.sub_path import route_of
from app.http.web.rendering import render
from app.http.web.sign_in import ask_to_sign_in
from app.runs.limits import QueueFull
from app.storage.db.database import SchemaChanged, cannot_store, cause_of
from opsuite.errors import InputError, is_disk_full

_FOR_PROGRAMS = ("/api/", "/healthz", "/metrics", "/openapi.json")

log = logging.getLogger(__name__)


def add_error_replies(app: FastAPI) -> None:
    refusals = (InputError, RequestValidationError, NotFound, Conflict, HTTPException)
    for kind in (*refusals, DBAPIError, SchemaChanged, OSError):
        app.add_exception_handler(kind, reply_to)


def reply_to(request: Request, error: Exception) -> Response:
    match error:
        case NeedsToken() if not _is_for_programs(request):
            return ask_to_sign_in(request, error)
        case QueueFull():
            return _reply(request, 429, str(error), headers={"Retry-After": "60"})
        case InputError():
            return _reply(request, 422, str(error), error.field)
        case RequestValidationError():
            return reply_to(request, _explain(error.errors()[0]))
        case NotFound():
            return _reply(request, 404, str(error))
        case Conflict():
            return _reply(request, 409, str(error))
        case HTTPException():
            return _reply(request, error.status_code, error.detail, headers=error.headers)
        case SchemaChanged():
            return _reply(request, 503, f"Nothing was stored, because {error}.")
        case DBAPIError() if cannot_store(error):
            log.error("The database cannot be written: %s", error.orig)
            return _reply(request, 503, f"The database cannot be written: {cause_of(error)}.")
        case OSError() if is_disk_full(error):  # while writing an upload's temporary file
            return _reply(request, 503, f"The server cannot keep the file: {error.strerror}.")
        case OperationalError():
            log.error("The database did not answer: %s", error.orig)
            return _reply(request, 503, "The database did not answer. Try again shortly.")
    raise error


def _explain(details: Any) -> InputError:
    place, *path = details["loc"]
    if details["type"] == "json_invalid":
        return InputError("body", f"is not JSON: {details['ctx']['error']} at character {path[0]}")
    if place == "body" and not path:
        return InputError("body", "must be a JSON object, sent with Content-Type: application/json")
    return input_error(details | {"loc": path}, whole=place)


def _is_for_programs(request: Request) -> bool:
    """Whether to answer in JSON. The pages' own scripts ask for it too, to show an error in the page that is open."""
    asks_for_json = request.headers.get("accept", "").startswith("application/json")
    return asks_for_json or route_of(request).startswith(_FOR_PROGRAMS)


def _reply(
    request: Request, status: int, detail: str, field: str | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    if _is_for_programs(request):
        # json.dumps escapes the lone surrogates that a user's key may hold; JSONResponse would raise.
        return Response(json.dumps({"detail": detail, "field": field}), status, headers, "application/json")
    page = render(request, "error.html", title=HTTPStatus(status).phrase, detail=detail)
    page.status_code = status
    page.headers.update(headers or {})
    return page
