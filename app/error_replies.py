"""How errors reach a client: as JSON from the API, and as a page anywhere else."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException

from app.errors import NotFound, input_error
from app.web.rendering import render
from opsuite.errors import InputError

log = logging.getLogger(__name__)


def add_error_replies(app: FastAPI) -> None:
    @app.exception_handler(InputError)
    def refuse(request: Request, error: InputError) -> Response:
        return _reply(request, 422, str(error), error.field)

    @app.exception_handler(RequestValidationError)
    def refuse_malformed(request: Request, error: RequestValidationError) -> Response:
        return refuse(request, _explain(error.errors()[0]))

    @app.exception_handler(NotFound)
    def not_found(request: Request, error: NotFound) -> Response:
        return _reply(request, 404, str(error))

    @app.exception_handler(HTTPException)
    def http_error(request: Request, error: HTTPException) -> Response:
        return _reply(request, error.status_code, error.detail, headers=error.headers)

    @app.exception_handler(OperationalError)
    def database_down(request: Request, error: OperationalError) -> Response:
        log.error("The database did not answer: %s", error.orig)
        return _reply(request, 503, "The database did not answer. Try again shortly.")


def _explain(details: Any) -> InputError:
    place, *path = details["loc"]
    if details["type"] == "json_invalid":
        return InputError("body", f"is not JSON: {details['ctx']['error']} at character {path[0]}")
    if place == "body" and not path:
        return InputError("body", "must be a JSON object, sent with Content-Type: application/json")
    return input_error(details | {"loc": path}, whole=place)


def _reply(
    request: Request, status: int, detail: str, field: str | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    if request.url.path.startswith(("/api/", "/healthz")):
        # json.dumps escapes the lone surrogates that a user's key may hold; JSONResponse would raise.
        return Response(json.dumps({"detail": detail, "field": field}), status, headers, "application/json")
    page = render(request, "error.html", title=HTTPStatus(status).phrase, detail=detail)
    page.status_code = status
    page.headers.update(headers or {})
    return page
