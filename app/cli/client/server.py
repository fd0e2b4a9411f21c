"""A server's API, with every way that it can fail turned into one line."""

import io
import ssl
import time
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import IO, Any, Self

import httpx

from app.cli.client.progress import one_line, say
from app.rules.names import check_suite_name
from app.settings import is_loopback
from opsuite.errors import InputError
from opsuite.results import Json

OUTAGE_PATIENCE_S = 120.0
RETRY_EVERY_S = 2.0
_PAGE = 1000
_QUICK = httpx.Timeout(15)
_USUAL = httpx.Timeout(60, connect=15)
_SLOW = httpx.Timeout(600, connect=15)  # a large import is judged before it is answered
_UNAVAILABLE = (HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT)

Query = Mapping[str, str | int | list[str] | None]


class ServerError(InputError):
    """No request to this server will succeed."""


class Refused(InputError):
    """The server refused this request, but may accept another."""

    def __init__(self, url: str, detail: str, blamed: str | None) -> None:
        super().__init__(url, detail)
        self.blamed = blamed  # the request's field, if one is at fault

    @property
    def cause(self) -> str:
        """What is wrong with that field."""
        return self.message.removeprefix(f"{self.blamed}: ")


class _Outage(ServerError):
    """The server is unreachable or unavailable, and may be back soon."""


class Server:
    def __init__(self, url: str, token: str | None) -> None:
        address = _parse_url(url)
        self.url = str(address).rstrip("/")
        self._token = (token or "").strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise InputError("--token", "contains characters that cannot be in a token")
        self._http = httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {self._token}"} if self._token else {},
            verify=address.scheme != "https" or _trusted_certificates(),
            trust_env=not is_loopback(address.host),  # a proxy cannot reach this machine's loopback
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def greet(self) -> None:
        """Fail at once unless an opwatch answers and takes the token. Later outages are waited out."""
        try:
            listing = self.once("GET", "/runs", params={"limit": 1})
        except Refused as refusal:
            raise self._not_opwatch(refusal.message) from None
        if not (isinstance(listing, dict) and listing.keys() >= {"items", "next"}):
            raise self._not_opwatch("its reply is not a list of runs")

    def once(self, method: str, path: str, **request: Any) -> Any:
        return self._attempt(method, path, timeout=_QUICK, **request)[1]

    def get(self, path: str, query: Query | None = None) -> Any:
        return self._patiently("GET", path, params=_given(query or {}))[1]

    def each(self, path: str, query: Query | None = None) -> Iterator[Json]:
        """Yield every item of a list, fetching a page at a time."""
        cursor = None
        while True:
            page = self.get(path, {**(query or {}), "limit": _PAGE, "cursor": cursor})
            yield from page["items"]
            if (cursor := page["next"]) is None:
                return

    def post(self, path: str, body: Json) -> Any:
        """POST a request, with retries. Use it only for requests that may safely be repeated."""
        return self._patiently("POST", path, json=body, timeout=_SLOW)[1]

    def start_run(self, body: Json, key: str) -> Json:
        """Start a run. The idempotency `key` makes a retry return the same run."""
        run: Json = self._patiently("POST", "/runs", json=body, headers={"Idempotency-Key": key})[1]
        return run

    def upload(self, content: bytes | IO[bytes], query: Query) -> tuple[Json, bool]:
        """Import a file, and return the run that holds it and whether that run is new."""
        status, run = self._patiently("POST", "/imports", params=_given(query), content=content, timeout=_SLOW)
        return run, status == HTTPStatus.CREATED

    def put(self, path: str, content: bytes, query: Query) -> tuple[Json, bool]:
        """PUT the content, and return what the server now holds and whether it is new."""
        status, stored = self._patiently("PUT", path, params=_given(query), content=content, timeout=_SLOW)
        return stored, status == HTTPStatus.CREATED

    def delete(self, path: str) -> None:
        self._attempt("DELETE", path, timeout=_SLOW)

    def page_of(self, run: Json) -> str:
        return f"{self.url}/runs/{run['id']}"

    def _patiently(self, method: str, path: str, **request: Any) -> tuple[int, Any]:
        give_up_at = None
        while True:
            try:
                return self._attempt(method, path, **{"timeout": _USUAL} | request)
            except _Outage as outage:
                if give_up_at is None:
                    give_up_at = time.monotonic() + OUTAGE_PATIENCE_S
                    say(f"{outage}; trying again for up to {OUTAGE_PATIENCE_S:g} s")
                if time.monotonic() >= give_up_at:
                    raise
                time.sleep(RETRY_EVERY_S)

    def _attempt(self, method: str, path: str, **request: Any) -> tuple[int, Any]:
        if isinstance(file := request.get("content"), io.IOBase):
            file.seek(0)  # an earlier attempt may have sent a part of it
        try:
            reply = self._http.request(method, path, **request)
        except httpx.RequestError as error:
            raise _Outage(self.url, one_line(f"cannot be reached: {error or type(error).__name__}")) from None
        except UnicodeEncodeError:
            raise InputError("options", "must be UTF-8 text") from None
        try:
            body = reply.json()
        except ValueError:
            body = None
        if reply.is_success:
            if body is None and reply.status_code != HTTPStatus.NO_CONTENT:
                raise self._not_opwatch("its reply is not JSON")
            return reply.status_code, body
        raise self._failure(reply, body)

    def _failure(self, reply: httpx.Response, body: object) -> InputError:
        status = f"HTTP {reply.status_code} {reply.reason_phrase}"
        detail = one_line(str(body.get("detail", status)) if isinstance(body, dict) else status)
        if reply.is_redirect:
            return ServerError(self.url, one_line(f"redirects to {reply.headers.get('location')}; check --server"))
        if reply.status_code == HTTPStatus.UNAUTHORIZED and not self._token:
            return ServerError(self.url, "needs a token: set OPWATCH_TOKEN to one from `opwatch token`")
        if reply.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return ServerError(self.url, f"refused {'the token' if self._token else 'access'}: {detail}")
        if reply.status_code in _UNAVAILABLE or (reply.is_server_error and reply.request.method == "GET"):
            return _Outage(self.url, f"is unavailable: {detail}")
        return Refused(self.url, detail, body.get("field") if isinstance(body, dict) else None)

    def _not_opwatch(self, sign: str) -> ServerError:
        return ServerError(self.url, f"does not look like an opwatch server ({sign}); check --server")


def suite_path(name: str) -> str:
    return f"/suites/{check_suite_name(name)}"


def _trusted_certificates() -> ssl.SSLContext:
    """Load the certificates of SSL_CERT_FILE or SSL_CERT_DIR, if set, even when proxy settings are ignored."""
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        raise InputError("SSL_CERT_FILE", f"is not a readable file of PEM certificates: {error.strerror}") from None


def _parse_url(url: str) -> httpx.URL:
    mistake = InputError("--server", "must be a URL such as https://opwatch.example.com, with no password or query")
    try:
        address = httpx.URL(url.strip())
    except (httpx.InvalidURL, UnicodeError):
        raise mistake from None
    extras = address.userinfo or address.query or address.fragment
    if address.scheme not in ("http", "https") or not address.host or extras or not 0 <= (address.port or 0) < 2**16:
        raise mistake
    return address


def _given(query: Query) -> Query:
    return {name: value for name, value in query.items() if value is not None}
