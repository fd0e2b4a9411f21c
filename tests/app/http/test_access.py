"""Tokens, signing in, and requests that other sites send."""

import re
from contextlib import contextmanager
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import text
from typer.testing import CliRunner

from app.cli.main import cli
from app.http.server.application import create_app
from app.storage.db.tables import TokenScope
from app.storage.tokens import create_token, revoke_token
from tests.app.calls import SOFTMAX, items
from tests.app.servers import on_both_databases

RUNS, ORDER = "/api/v1/runs", {"backend": "numpy", "cases": [SOFTMAX]}
OWN = {"Origin": "http://testserver"}
OFF_LOOPBACK = {"host": "0.0.0.0"}  # only a setting: nothing listens
OTHER_SITES = [
    {"Origin": "https://other.example"},
    {"Origin": "http://testserver:3000"},
    {"Origin": "http://testserver.other.example"},
    {"Origin": "null"},
    {"Sec-Fetch-Site": "cross-site"},
    {"Sec-Fetch-Site": "same-site"},
]


def client_with(service, **settings):
    changed = replace(service, settings=service.settings.model_copy(update=settings))
    return TestClient(create_app(changed), follow_redirects=False)


def new_token(service, scope=TokenScope.WRITE):
    with service.database.write() as session:
        return create_token(session, "test", scope)[1]


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


@contextmanager
def nothing_queued(client):
    yield
    assert items(client, "/runs") == []


@pytest.fixture
def guarded(service):
    return client_with(service, **OFF_LOOPBACK)


@pytest.fixture
def browser(service, guarded):
    assert guarded.post("/sign-in", data={"token": new_token(service)}, headers=OWN).status_code == 303
    return guarded


@on_both_databases
def test_the_command_makes_lists_and_revokes_tokens(service, guarded):
    def token(*arguments):
        env = {"OPWATCH_DATABASE_URL": service.settings.database_url}
        return CliRunner().invoke(cli, ["token", "--data", str(service.settings.data), *arguments], env=env)

    writer, reader = token("--name", "nightly CI").stdout, token("--read-only").stdout
    assert re.fullmatch(r"opw_\w{64}\n", writer)
    writer, reader = writer.strip(), reader.strip()
    assert guarded.post(RUNS, json=ORDER, headers=bearer(writer)).status_code == 202
    assert guarded.post(RUNS, json=ORDER, headers=bearer(reader)).status_code == 403
    assert len(guarded.get(RUNS, headers=bearer(reader)).json()["items"]) == 1

    with service.database.read() as session:
        stored = str(session.execute(text("SELECT * FROM tokens")).all())
    assert "nightly CI" in stored
    assert writer.removeprefix("opw_") not in stored

    assert token("--revoke", "1").exit_code == 0
    assert guarded.get(RUNS, headers=bearer(writer)).status_code == 401
    assert guarded.get(RUNS, headers=bearer(reader)).status_code == 200
    for mistake in (["--revoke", "9"], ["--list", "--read-only"], ["--name", " "]):
        assert token(*mistake).exit_code == 2
    assert re.fullmatch(r"ID.*\n1 +write +\S+ +\d\S+ +nightly CI\n2 +read +\S+ +- +unnamed\n", token("--list").stdout)


@pytest.mark.parametrize("closed_by", [OFF_LOOPBACK, {"host": "gpu1.example"}, {"auth": "token"}])
def test_every_route_but_health_needs_a_token(service, closed_by):
    guarded = client_with(service, **closed_by)
    routes = [(method, path) for path, methods in guarded.app.openapi()["paths"].items() for method in methods]
    routes += [("get", path) for path in ("/", "/runs/1", "/docs", "/openapi.json", "/metrics", "/not-built-yet")]
    statuses = {(m, path): guarded.request(m, re.sub(r"{\w+}", "1", path)).status_code for m, path in routes}
    assert {route: status for route, status in statuses.items() if status != 401} == {("get", "/healthz"): 200}
    assert guarded.get("/static/icon.svg").status_code == 200


@pytest.mark.parametrize("header", [b"", b"Bearer", b"Bearer opw_wrong", b"Bearer \xff", b"Basic dXNlcjpwdw=="])
def test_a_bad_token_is_refused(client, guarded, header):
    with nothing_queued(client):
        reply = guarded.post(RUNS, json=ORDER, headers={"Authorization": header})
    assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert "token" in reply.json()["detail"]


def test_public_reads_leave_writes_closed(service):
    public = client_with(service, public_reads=True, **OFF_LOOPBACK)
    overview = public.get("/")
    assert (overview.status_code, 'href="/sign-in"' in overview.text) == (200, True)
    with nothing_queued(public):
        assert public.post(RUNS, json=ORDER).status_code == 401
    assert public.post(RUNS, json=ORDER, headers=bearer(new_token(service))).status_code == 202


def test_a_public_page_knows_who_is_signed_in_and_is_never_stored(service):
    public = client_with(service, public_reads=True, **OFF_LOOPBACK)
    public.post("/sign-in", data={"token": new_token(service)}, headers=OWN)
    page = public.get("/")
    assert ("can write" in page.text, page.headers["Cache-Control"]) == (True, "no-store")
    with service.database.write() as session:
        revoke_token(session, 1)
    page = public.get("/")
    assert (page.status_code, "can write" in page.text, 'class="read-only"' in page.text) == (200, False, True)


def test_without_tokens_only_this_machines_names_are_served(client):
    for host in ("localhost:8000", "LOCALHOST", "127.0.0.1:8000", "[::1]:8000"):
        assert client.get(RUNS, headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200
    for host in ("other.example", "127.0.0.1.other.example:8000", "localhost.other.example", "[", ""):
        for path in (RUNS, "/"):
            assert client.get(path, headers={"Host": host}).status_code == 403


def test_without_tokens_other_sites_are_refused(client):
    with nothing_queued(client):
        assert {client.post(RUNS, json=ORDER, headers=headers).status_code for headers in OTHER_SITES} == {403}
    assert client.get(RUNS, headers=OTHER_SITES[0]).status_code == 403
    followed_link = client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert (followed_link.status_code, followed_link.headers["X-Frame-Options"]) == (200, "DENY")
    assert client.post(RUNS, json=ORDER, headers=OWN).status_code == 202


def test_signing_in_leads_back_to_the_page(service, guarded):
    asked = guarded.get("/alerts?state=open")
    assert asked.status_code == 401
    assert 'name="next" value="/alerts?state=open"' in asked.text

    wrong = guarded.post("/sign-in", data={"token": "opw_wrong"})
    assert (wrong.status_code, "set-cookie" in wrong.headers) == (401, False)
    assert "unknown" in wrong.text

    reply = guarded.post("/sign-in", data={"token": f" {new_token(service)}\n", "next": "/alerts?state=open"})
    assert reply.headers["Location"] == "/alerts?state=open"
    assert {"HttpOnly", "SameSite=lax"} <= set(reply.headers["set-cookie"].split("; "))
    assert guarded.get("/alerts?state=open").status_code == 200

    guarded.post("/sign-out", headers=OWN)
    assert guarded.get("/").status_code == 401


def test_signing_in_never_leads_to_another_site(service, guarded):
    token = new_token(service)
    for place in ("https://other.example", "//other.example", "/\\other.example", "/\t/other.example"):
        assert guarded.post("/sign-in", data={"token": token, "next": place}).headers["Location"] == "/"


def test_a_signed_in_browser_writes_only_from_our_pages(service, browser):
    with nothing_queued(browser):
        for path in (RUNS, "/not-built-yet"):
            assert {browser.post(path, json=ORDER, headers=h).status_code for h in [*OTHER_SITES, {}]} == {403}
    for path in ("/sign-in", "/sign-out"):
        assert browser.post(path, data={"token": new_token(service)}, headers=OTHER_SITES[0]).status_code == 403
    assert browser.post(RUNS, json=ORDER, headers=OWN).status_code == 202


def test_revoking_a_token_signs_its_browser_out(service, browser):
    with service.database.write() as session:
        revoke_token(session, 1)
    page = browser.get("/")
    assert page.status_code == 401
    assert "revoked" in page.text


def test_a_proxy_that_ends_tls_is_known_by_the_public_url(service):
    proxied = client_with(service, auth="token", public_url="https://opwatch.example/")
    token, origin = new_token(service), {"Origin": "https://opwatch.example"}
    assert "Secure" in proxied.post("/sign-in", data={"token": token}, headers=origin).headers["set-cookie"]
    assert proxied.post(RUNS, json=ORDER, headers=origin | {"Cookie": f"opwatch_token={token}"}).status_code == 202
