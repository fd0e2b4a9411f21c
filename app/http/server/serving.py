"""Putting the web application on a port, for `opwatch serve` and `opwatch up`."""

import shlex
import signal
import socket
from collections.abc import Callable

import uvicorn

from app.http.access import SIGN_IN, names_owners
from app.http.server.application import create_app
from app.runtime.service import Service, open_service, require_current_schema
from app.settings import Settings
from opsuite.errors import InputError


def serve(settings: Settings, port: int) -> None:
    """Run `opwatch serve` until SIGTERM or Ctrl-C."""
    with listen(settings.host, port) as listener, open_service(settings) as service:
        require_current_schema(service.database)
        server = make_server(service, listener)
        print(f"opwatch is serving at {address_of(listener)} (Ctrl-C stops it)")
        print(who_may_enter(settings, listener), flush=True)
        server.run([listener])


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError):
        raise InputError("--host", f"{host} is not an address") from None
    try:
        listener = socket.create_server(address[:2], family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError("--port", f"cannot listen on {port} at {host}: {cause}") from None
    # Connections inherit this. Without it, each reply on a kept-alive one waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):  # a wildcard address cannot be used in a link
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def who_may_enter(settings: Settings, listener: socket.socket) -> str:
    """Return a sentence that says who needs a token, and how to get one."""
    if settings.demands_tokens:
        who = "Everyone needs a token"
    elif names_owners():
        who = "Your account is let in, also through an SSH tunnel. Anyone else needs a token"
    else:
        who = "This system does not say which account connects, so everyone needs a token"
    folder = "" if settings.database_url else f" --data {shlex.quote(str(settings.data.absolute()))}"
    uses = f"enter it at {settings.public_address or address_of(listener)}{SIGN_IN} or set OPWATCH_TOKEN to it"
    return f"{who}: make one with `opwatch token{folder}`, and {uses}."


def make_server(
    service: Service, listener: socket.socket, is_ready: Callable[[], bool] = lambda: True
) -> uvicorn.Server:
    """Create a server that stops on SIGTERM or Ctrl-C, and then lets the process exit with 0."""
    app = create_app(service, is_ready, address_of(listener))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=3))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    return server
