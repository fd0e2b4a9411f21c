"""A browser signs in by trading a token for a cookie that holds it."""

import re
from typing import Annotated
from urllib.parse import parse_qsl, quote

from fastapi import APIRouter, Depends, Request, Response

from app.http.access import COOKIE, SIGN_IN, SIGN_OUT, NeedsToken, holder_of
from app.http.dependencies import CurrentService
from app.http.sub_path import root_of, route_of
from app.http.web.rendering import redirect, render

COOKIE_SECONDS = 30 * 86_400

# Browsers take //host and /\host for another site, and drop tabs and line breaks before they look.
_OWN_PATH = re.compile(r"/(?!/)[^\\\x00-\x20]*")

router = APIRouter(include_in_schema=False)


def sign_in_form(request: Request, destination: str, problem: str | None = None) -> Response:
    return render(request, "sign_in.html", destination=destination, problem=problem)


def ask_to_sign_in(request: Request, refusal: NeedsToken) -> Response:
    """The form, in place of the page that was asked for, to which it then leads."""
    wanted = f"{quote(route_of(request))}?{request.query_params}".removesuffix("?")
    problem = refusal.detail if COOKIE in request.cookies else None
    return _refusing(sign_in_form(request, wanted if request.method == "GET" else "/", problem), refusal)


def _refusing(page: Response, refusal: NeedsToken) -> Response:
    page.status_code = refusal.status_code
    page.headers.update(refusal.headers or {})
    return page


async def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body())[:10_000].decode(errors="replace")))


@router.get(SIGN_IN)
def sign_in_page(request: Request, next: str = "/") -> Response:
    return sign_in_form(request, next)


@router.post(SIGN_IN)
def sign_in(request: Request, service: CurrentService, form: Annotated[dict[str, str], Depends(_form)]) -> Response:
    secret, destination = form.get("token", "").strip(), form.get("next", "/")
    try:
        holder_of(service, secret)
    except NeedsToken as refusal:
        return _refusing(sign_in_form(request, destination, refusal.detail), refusal)
    reply = redirect(request, destination if _OWN_PATH.fullmatch(destination) else "/")
    # Behind a proxy that ends TLS, only the browser's Origin tells of it.
    over_tls = request.headers.get("origin", request.scope["scheme"]).startswith("https")
    path = root_of(request) or "/"  # or the browser would send the token to the host's other applications
    reply.set_cookie(COOKIE, secret, COOKIE_SECONDS, path=path, httponly=True, samesite="lax", secure=over_tls)
    return reply


@router.post(SIGN_OUT)
def sign_out(request: Request) -> Response:
    reply = redirect(request, SIGN_IN)
    reply.delete_cookie(COOKIE, path=root_of(request) or "/")
    return reply
