"""Reading a request's body, and refusing one that is too large, too deep or not text."""

import json
import os
import re
import tempfile
from collections.abc import AsyncIterator
from http import HTTPStatus
from typing import IO

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from app.http.sub_path import route_of
from app.imports import AUTO
from app.imports.traces.stream import looks_like_trace
from app.rules.limits import (
    MAX_BODY_BYTES,
    MAX_IMPORT_BYTES,
    MAX_SUITE_BYTES,
    MAX_TRACE_BYTES,
    MIB,
    check_nesting,
    spell_bytes,
)
from app.rules.names import TRACE_FORMAT
from opsuite.errors import InputError

IMPORTS, GATE, SUITES = "/api/v1/imports", "/api/v1/gate", "/api/v1/suites/"


async def read_body(request: Request) -> bytes | None:
    """Read and check the body. Return None for an import, whose route reads it through `spooled_import`."""
    if route_of(request) == IMPORTS:
        return None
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


async def spooled_import(request: Request) -> AsyncIterator[IO[bytes]]:
    """Yield the body as a temporary file. Only a trace, which is never held in memory, gets the higher size limit."""
    may_be_trace = request.query_params.get("format") in (AUTO, TRACE_FORMAT)
    with tempfile.SpooledTemporaryFile(MIB) as file:
        try:
            async for chunk in _chunks(request, MAX_TRACE_BYTES if may_be_trace else MAX_IMPORT_BYTES):
                await run_in_threadpool(file.write, chunk)
                if file.tell() - len(chunk) <= MAX_IMPORT_BYTES < file.tell():
                    if not looks_like_trace(file):
                        raise _too_large(MAX_IMPORT_BYTES)
                    file.seek(0, os.SEEK_END)
        except ClientDisconnect:
            raise InputError("body", "was not sent completely") from None
        file.seek(0)
        yield file


async def _read_at_most(request: Request, limit: int) -> bytes:
    return b"".join([chunk async for chunk in _chunks(request, limit)])


async def _chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    declared, received = request.headers.get("content-length", ""), 0
    if declared.isdecimal() and int(declared) > limit:
        raise _too_large(limit)
    async for chunk in request.stream():  # a chunked body declares no length
        if (received := received + len(chunk)) > limit:
            raise _too_large(limit)
        yield chunk


def _too_large(limit: int) -> HTTPException:
    return HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"body: is larger than the limit of {spell_bytes(limit)}")


_HALF = re.compile(r"[\ud800-\udfff]")
_HALF_OR_ITS_ESCAPE = re.compile(rf"{_HALF.pattern}|\\u[dD][89a-fA-F]")


def check_surrogates(text: str) -> None:
    """Refuse JSON that holds half of a surrogate pair, which neither a database nor a reply can hold.

    `text` must already have passed `check_nesting`.
    """
    if not _HALF_OR_ITS_ESCAPE.search(text):
        return
    try:
        value = json.loads(text)
    except ValueError:  # the route will report this, or does not take JSON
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
