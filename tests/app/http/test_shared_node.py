"""Without a token, a server on loopback serves only the account that started it."""

import os
import socket
import stat
import subprocess
import sys
from contextlib import closing, suppress

import httpx
import pytest

from app.http import access
from app.runtime.service import open_service
from app.settings import Settings
from tests.app.calls import import_lines, items, line
from tests.app.http.test_access import OWN, bearer, client_with, new_token
from tests.app.live_server import live_server
from tests.app.servers import Nginx, Up, free_port, wait_for

RUNS = "/api/v1/runs"
# It changes its account after its imports, which may lie where only root can read.
ASK = """
import encodings.idna, os, socket, sys
account, host, port, request = sys.argv[1:]
os.setuid(int(account))
with socket.create_connection((host, int(port))) as connection:
    connection.sendall(request.encode())
    print(connection.makefile().readline().split()[1])
"""


def has_ipv6():
    with suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        return True
    return False


def status(url, request=f"GET {RUNS} HTTP/1.1", header="Accept: */*", *, host="127.0.0.1", as_other=False):
    """Only root can act as a second account. Anyone else has the server take itself for one."""
    me, text = os.geteuid(), f"{request}\r\nHost: localhost\r\n{header}\r\n\r\n"
    with pytest.MonkeyPatch.context() as patch:
        if as_other and me != 0:
            patch.setattr(os, "geteuid", lambda: me + 1)
        account = 54321 if as_other and me == 0 else me
        command = [sys.executable, "-S", "-c", ASK, str(account), host, url.rpartition(":")[2], text]
        return int(subprocess.check_output(command, timeout=60))


@pytest.mark.parametrize(
    ("listening", "host"),
    [("127.0.0.1", "127.0.0.1"), *([("::1", "::1"), ("127.0.0.1", "::ffff:127.0.0.1")] if has_ipv6() else [])],
)
def test_another_account_needs_a_token(service, client, listening, host):
    import_lines(client, line())
    reads, deletion = [f"GET {path} HTTP/1.1" for path in (RUNS, "/", "/healthz")], f"DELETE {RUNS}/1 HTTP/1.1"
    with live_server(service, listening) as url:
        assert [status(url, read, host=host) for read in reads] == [200, 200, 200]
        assert [status(url, each, host=host, as_other=True) for each in (*reads, deletion)] == [401, 401, 200, 401]
        assert len(items(client, "/runs")) == 1
        assert status(url, deletion, f"Authorization: Bearer {new_token(service)}", host=host, as_other=True) == 204


def test_a_closed_socket_belongs_to_nobody():
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()) as asking:
        connection, peer = listener.accept()
        with connection:
            assert access.owner_of(peer, listener.getsockname()) == os.geteuid()
            asking.close()
            assert access.owner_of(peer, listener.getsockname()) is None


@pytest.mark.parametrize("header", ["Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP"])
def test_the_owners_own_proxy_does_not_speak_for_the_owner(service, client, header):
    assert client.get(RUNS, headers={header: "127.0.0.1"}).status_code == 401
    assert client.get(RUNS, headers={header: "127.0.0.1"} | bearer(new_token(service))).status_code == 200


def test_a_plain_nginx_needs_a_token_although_the_owner_runs_it(service, tmp_path):
    port = free_port()
    with live_server(service) as url, closing(Nginx(tmp_path, port, f"location / {{ proxy_pass {url}; }}")):
        assert (status(url), status(f"http://127.0.0.1:{port}")) == (200, 401)


def test_a_public_address_means_that_there_is_a_proxy(service):
    assert client_with(service, public_url="https://opwatch.example/").get(RUNS).status_code == 401
    assert client_with(service, public_url="http://localhost:9000/").get(RUNS).status_code == 200


def test_a_system_that_names_no_owner_asks_everyone_to_sign_in(service, monkeypatch, tmp_path):
    assert access.names_owners()
    monkeypatch.setattr(access, "SOCKET_TABLES", tmp_path / "absent")
    assert not access.names_owners()
    with live_server(service) as url, httpx.Client(base_url=url, trust_env=False) as browser:
        assert (page := browser.get("/")).status_code == 401
        assert "opwatch token" in page.text
        browser.post("/sign-in", data={"token": new_token(service)}, headers={"Origin": url})
        page = browser.get("/")
        assert (page.status_code, "can write" in page.text, page.headers["Cache-Control"]) == (200, True, "no-store")


def test_the_owner_is_not_asked_to_sign_in(client):
    assert "Sign in" not in client.get("/", headers=OWN).text


def open_to_others(folder):
    return sorted(path.name for path in (folder, *folder.iterdir()) if stat.S_IMODE(path.stat().st_mode) & 0o077)


def test_an_earlier_data_folder_becomes_private_but_a_shared_one_keeps_its_mode(tmp_path):
    for name, files in {"ours": ["opwatch.db"], "shared": ["opwatch.db", "notes.txt"]}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name).chmod(0o775)
        for file in files:
            (tmp_path / name / file).touch()
            (tmp_path / name / file).chmod(0o664)
        with open_service(Settings(data=tmp_path / name)) as service:
            service.broker.declare("a")
            assert open_to_others(tmp_path / name) == (["notes.txt", "shared"] if name == "shared" else [])


@pytest.mark.slow
def test_up_keeps_its_files_private_and_says_how_to_sign_in(tmp_path):
    with Up(tmp_path, "--no-first-run", "--data", "my data") as up:
        wait_for(lambda: "Anyone else needs a token" in up.log.read_text(), "the advice")
        assert f"`opwatch token --data '{tmp_path / 'my data'}'`" in up.log.read_text()
        assert open_to_others(tmp_path / "my data") == []
        assert [status(str(up.client.base_url).rstrip("/"), as_other=other) for other in (False, True)] == [200, 401]
