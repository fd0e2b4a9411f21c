"""Reading a request's body, and refusing one that is too large, too deep or not text."""

import json
import re
from http import HTTPStatus

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from app.http.sub_path import route_of
from app.rules.limits import MAX_BODY_BYTES, MAX_IMPORT_BYTES, MAX_SUITE_BYTES, MIB, check_nesting
from opsuite.errors import InputError

IMPORTS, GATE, SUITES = "/api/v1/imports", "/api/v1/gate", "/api/v1/suites/"


async def read_body(request: Request) -> bytes:
    if route_of(request) == IMPORTS:  # its reader knows the format, and checks the nesting
        return await _read_at_most(request, MAX_IMPORT_BYTES)
    if route_of(request).startswith(SUITES):  # TOML
        return await _read_at_most(request, MAX_SUITE_BYTES)
    body = await _read_at_most(request, MAX_IMPORT_BYTES if route_of(request) == GATE else MAX_BODY_BYTES)
    if body:
        await run_in_threadpool(_check_text, body)
    return body


def _check_text(body: bytes) -> None:
    try:
        text = body.decode(json.detect_encoding(body), errors="surrogatepass")  # as json.loads does
    except UnicodeDecodeError:
        raise InputError("body", "is not UTF-8 text") from None
    check_nesting("body", text)
    check_surrogates(text)


async def _read_at_most(request: Request, limit: int) -> bytes:
    problem = f"body: is larger than the limit of {limit // MIB} MiB"
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, problem)
    body = bytearray()
    async for chunk in request.stream():  # a chunked body declares no length
        body += chunk
        if len(body) > limit:
            raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, problem)
    return bytes(body)


_HALF = re.compile(r"[\ud800-\udfff]")
_HALF_OR_ITS_ESCAPE = re.compile(rf"{_HALF.pattern}|\\u[dD][89a-fA-F]")


def check_surrogates(text: str) -> None:
    """JSON can spell half of a surrogate pair, which neither a database nor a reply can hold.

    `text` must be within the limit on nesting.
    """
    if not _HALF_OR_ITS_ESCAPE.search(text):
        return
    try:
        value = json.loads(text)
    except ValueError:  # the route will say so, or takes no JSON
        return
    _check_value(value, "")


def _check_value(value: object, place: str) -> None:
    match value:
        case str() if _HALF.search(value):
            raise InputError(place.removeprefix(".") or "body", "holds a lone surrogate, which is not valid Unicode")
        case list():
            for index, item in enumerate(value):
                _check_value(item, f"{place}[{index}]")
        case dict():
            for key, item in value.items():
                _check_value(key, place)
                _check_value(item, f"{place}.{key[:60]}")
