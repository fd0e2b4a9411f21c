"""How large and how deep a request's body may be."""

import json
from http import HTTPStatus

import numpy as np
from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from app.security.surrogates import check_surrogates
from opsuite.errors import InputError

MIB = 2**20
MAX_BODY_BYTES = 8 * MIB
MAX_IMPORT_BYTES = 64 * MIB
MAX_NESTING = 32
IMPORTS = "/api/v1/imports"

_ALL_BUT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


async def read_body(request: Request) -> bytes:
    if request.scope["path"] == IMPORTS:  # its reader knows the format, and checks the nesting
        return await _read_at_most(request, MAX_IMPORT_BYTES)
    body = await _read_at_most(request, MAX_BODY_BYTES)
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


def check_nesting(field: str, text: str) -> None:
    """Refuse deep JSON before any parser recurses into it. The time is linear, whatever the text."""
    if text.count("[") + text.count("{") <= MAX_NESTING:
        return
    unescaped = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _ALL_BUT_STRUCTURE), np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~(is_quote | np.logical_xor.accumulate(is_quote))]
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    if steps.cumsum(dtype=np.int32).max(initial=0) > MAX_NESTING:
        raise InputError(field, f"is nested too deeply; the limit is {MAX_NESTING} levels")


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
