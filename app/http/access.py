"""Whether a request may go on. The decision goes by method and path, so a new route is closed by default."""

import os
import socket
import struct
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, ip_address
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import HTTPException, Request, status
from fastapi.concurrency import run_in_threadpool
from fastapi.security.utils import get_authorization_scheme_param

from app.http.sub_path import route_of
from app.runtime.service import Service
from app.settings import Settings, is_loopback
from app.storage.db.tables import TokenScope
from app.storage.tokens import find_token

COOKIE = "opwatch_token"
SIGN_IN, SIGN_OUT = "/sign-in", "/sign-out"

_READS = ("GET", "HEAD", "OPTIONS")
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")  # how their names begin
_CROSS_SITE = "This request came from another site. If that site is this server's own, set OPWATCH_PUBLIC_URL to it."


class NeedsToken(HTTPException):
    def __init__(self, detail: str) -> None:
        super().__init__(status.HTTP_401_UNAUTHORIZED, detail, {"WWW-Authenticate": "Bearer"})


class Forbidden(HTTPException):
    def __init__(self, detail: str) -> None:
        super().__init__(status.HTTP_403_FORBIDDEN, detail)


@dataclass(frozen=True)
class Caller:
    name: str | None = None  # of their token
    may_write: bool = False
    is_owner: bool = False  # the account that started the server, which needs no token


def caller_of(request: Request) -> Caller:
    """Return who sent the request. A request that was refused has an anonymous caller."""
    return getattr(request.state, "caller", Caller())


async def check_access(request: Request, service: Service) -> None:
    settings, path, writes = service.settings, route_of(request), request.method not in _READS
    if not settings.demands_tokens and await run_in_threadpool(_is_from_owner, request):
        _admit_owner(request, settings, writes)
        request.state.caller = Caller(may_write=True, is_owner=True)
    elif writes and path in (SIGN_IN, SIGN_OUT):
        if is_cross_site(request, settings):
            raise Forbidden(_CROSS_SITE)
    elif not writes and (path == "/healthz" or path.startswith("/static/")):
        return
    elif writes or not (settings.public_reads or path in (SIGN_IN, SIGN_OUT)):
        request.state.caller = await run_in_threadpool(_admit_token_holder, request, service, writes)
    elif COOKIE in request.cookies:  # anyone may read this, but its page says who is signed in
        with suppress(NeedsToken):
            request.state.caller = await run_in_threadpool(holder_of, service, request.cookies[COOKIE])


def _is_from_owner(request: Request) -> bool:
    """Whether the account that started the server sent it, and not on behalf of someone else."""
    # Unless told otherwise, nginx adds no header and speaks HTTP/1.0, which no browser does.
    if request.scope["http_version"] == "1.0" or any(name.startswith(_PROXY_HEADERS) for name in request.headers):
        return False
    client, server = request.scope["client"], request.scope["server"]
    try:
        for host, _port in filter(None, (client, server)):
            ip_address(host)
    except ValueError:  # no socket carried it, so it was made inside this process
        return True
    return client is not None and owner_of(client, server) == os.geteuid()


def _admit_owner(request: Request, settings: Settings, writes: bool) -> None:
    """Refuse a request that another site made through the owner's browser.

    The owner is trusted, but not those sites.
    """
    if has_foreign_host(request):
        raise Forbidden("Without tokens, the Host must be localhost. Behind a proxy, set OPWATCH_AUTH=token.")
    if has_foreign_origin(request, settings) or (writes and is_cross_site(request, settings)):
        raise Forbidden(_CROSS_SITE)


def _admit_token_holder(request: Request, service: Service, writes: bool) -> Caller:
    scheme, secret = get_authorization_scheme_param(request.headers.get("authorization"))
    by_cookie = scheme.lower() != "bearer"
    if by_cookie:
        secret = request.cookies.get(COOKIE, "")
    if not secret:
        raise NeedsToken(f"This needs a token from `opwatch token`: send it as a Bearer token, or use it at {SIGN_IN}.")
    # A browser adds the cookie whichever site asks it to send the request.
    if writes and by_cookie and not is_from_own_page(request, service.settings):
        raise Forbidden(_CROSS_SITE)
    caller = holder_of(service, secret)
    if writes and not caller.may_write:
        raise Forbidden("This token can only read.")
    return caller


def holder_of(service: Service, secret: str) -> Caller:
    """Look up whose token this is.

    It is never cached, so that revoking a token takes effect at once on every server.
    """
    with service.database.read() as session:
        if (token := find_token(session, secret)) is None:
            raise NeedsToken("This token is unknown, or has been revoked.")
        return Caller(token.name, token.scope is TokenScope.WRITE)


def has_foreign_host(request: Request) -> bool:
    """True under DNS rebinding, where another site has pointed its own name at this machine."""
    try:
        name = urlsplit("//" + request.headers.get("host", "")).hostname or ""
    except ValueError:
        return True
    listening_on, _port = request.scope.get("server") or (None, None)
    return not (is_loopback(name) or name == listening_on)


def has_foreign_origin(request: Request, settings: Settings) -> bool:
    """Whether the Origin is another site. That includes another port, which may be another person's program."""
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
    """Whether the headers show that our own page sent this. Browsers name the origin of every write, so one must."""
    return ("origin" in request.headers or "sec-fetch-site" in request.headers) and not is_cross_site(request, settings)


# Which account of this machine holds the other end of a loopback connection. Linux lists that in /proc.


Address = tuple[str, int]

SOCKET_TABLES = Path("/proc/net")
_MAPPED_IPV4 = bytes(10) + b"\xff\xff"


def names_owners() -> bool:
    """Whether this system reports which account owns a socket. This is tested on a socket of our own."""
    with suppress(OSError), socket.create_server(("127.0.0.1", 0)) as own:
        return owner_of(own.getsockname(), ("0.0.0.0", 0)) == os.geteuid()
    return False


def owner_of(local: Address, remote: Address) -> int | None:
    """Return the user id of the open TCP socket with these ends, or None if it is gone or the system does not say."""
    ends = [(ip_address(host), port) for host, port in (local, remote)]
    # An IPv6 socket may have reached an IPv4 address, and is then listed with the IPv6 ones.
    tables = {"tcp": b"", "tcp6": _MAPPED_IPV4} if isinstance(ends[0][0], IPv4Address) else {"tcp6": b""}
    for table, prefix in tables.items():
        wanted = " ".join(_spelled(prefix + address.packed, port) for address, port in ends)
        with suppress(OSError), (SOCKET_TABLES / table).open() as lines:
            for line in lines:
                if f": {wanted} " in line:
                    *_, uid, _, inode = line.split()[:10]
                    if inode != "0":  # a socket that its program has closed is listed as root's
                        return int(uid)
    return None


def _spelled(address: bytes, port: int) -> str:
    """Format an address as /proc/net/tcp does: in words of 32 bits, each in this machine's byte order."""
    return "".join(f"{word:08X}" for (word,) in struct.iter_unpack("=I", address)) + f":{port:04X}"
