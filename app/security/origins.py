"""Telling our own pages from other sites, by headers that a page's script cannot forge."""

from urllib.parse import urlsplit

from fastapi import Request

from app.settings import Settings, is_loopback


def has_foreign_host(request: Request) -> bool:
    """True under DNS rebinding, where another site has pointed its own name at this machine."""
    try:
        name = urlsplit("//" + request.headers.get("host", "")).hostname or ""
    except ValueError:
        return True
    listening_on, _port = request.scope.get("server") or (None, None)
    return not (is_loopback(name) or name == listening_on)


def has_foreign_origin(request: Request, settings: Settings) -> bool:
    """Another port is foreign too: on a shared machine it is another person's program."""
    host = request.headers.get("host", "").lower()
    own = {f"http://{host}", f"https://{host}"}
    if settings.public_url:  # a proxy may have rewritten the Host
        public = urlsplit(str(settings.public_url))
        own.add(f"{public.scheme}://{public.netloc}")
    origin = request.headers.get("origin")
    return origin is not None and origin.lower() not in own


def is_cross_site(request: Request, settings: Settings) -> bool:
    site = request.headers.get("sec-fetch-site", "none")
    return has_foreign_origin(request, settings) or site not in ("same-origin", "none")


def is_from_own_page(request: Request, settings: Settings) -> bool:
    """Browsers name the origin of every write, so silence proves nothing."""
    return ("origin" in request.headers or "sec-fetch-site" in request.headers) and not is_cross_site(request, settings)
