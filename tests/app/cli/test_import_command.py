"""`opwatch import`, and what both client commands say of a server that will not serve them."""

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from app.settings import Settings
from app.storage.db.tables import TokenScope
from app.storage.tokens import create_token
from tests.app.calls import jsonl, line
from tests.app.live_server import live_server


@pytest.fixture
def settings(tmp_path):
    return Settings(data=tmp_path / "data", auth="token")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good.jsonl").write_text(jsonl(line(day=1)))
    (tmp_path / "bad.jsonl").write_text(jsonl(line(), line(status="fine")))


def opwatch(url, *arguments, token=None):
    return CliRunner().invoke(cli, [*arguments], env={"OPWATCH_SERVER": url, "OPWATCH_TOKEN": token})


def new_token(service, scope):
    with service.database.write() as session:
        return create_token(session, "ci", scope)[1]


def test_each_file_stands_or_falls_alone(service, client):
    token = new_token(service, TokenScope.WRITE)
    options = ("--track", "a&b #1", "--commit", "abc", "--date", "2026-02-01T03:00:00+01:00", "--device", "GPU X")
    with live_server(service) as url:
        mixed = opwatch(url, "import", "bad.jsonl", "good.jsonl", "absent", "good.jsonl", *options, token=f"{token}\n")
        plain = opwatch(f"{url}/", "import", "good.jsonl", token=token)
    assert (mixed.exit_code, plain.exit_code) == (2, 0)
    assert (mixed.stdout + plain.stdout).splitlines() == [
        f"good.jsonl: imported as run 1 on a&b #1 (1 pass): {url}/runs/1",
        f"good.jsonl: already imported as run 1 on a&b #1 (1 pass): {url}/runs/1",
        f"good.jsonl: imported as run 2 on main (1 pass): {url}/runs/2",
    ]
    bad, absent, total = mixed.stderr.splitlines()
    assert bad.startswith("bad.jsonl: refused: line 2, status: ")
    assert (absent.startswith("absent: refused: cannot be read"), total) == (True, "2 of 4 files were refused.")
    (result,) = client.get("/api/v1/runs/1/results", headers={"Authorization": f"Bearer {token}"}).json()["items"]
    assert (result["device"], result["env"], result["measured_at"]) == (
        "GPU X",
        {"commit": "abc"},
        "2026-02-01T02:00:00Z",
    )


@pytest.mark.parametrize(
    "command", [("import", "good.jsonl", "bad.jsonl"), ("run", "--local", "--suite", "smoke", "--backend", "numpy")]
)
def test_a_refused_token_gives_one_line_before_any_work(service, command):
    complaints = {
        None: "needs a token: set OPWATCH_TOKEN to one from `opwatch token`",
        "guess": "refused the token: This token is unknown, or has been revoked.",
        new_token(service, TokenScope.READ): "refused the token: This token can only read.",
    }
    with live_server(service) as url:
        for token, complaint in complaints.items():
            ended = opwatch(url, *command, token=token)
            assert (ended.exit_code, ended.output) == (2, f"error: {url}: {complaint}\n")


@pytest.mark.parametrize("page", [None, "<html>Welcome</html>", '{"ok": true}'])
def test_another_kind_of_server_gives_one_line(tmp_path, page):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    if page:
        (tmp_path / "api/v1").mkdir(parents=True)
        (tmp_path / "api/v1/runs").write_text(page)
    with HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path)) as other:
        threading.Thread(target=other.handle_request).start()
        ended = opwatch(f"http://127.0.0.1:{other.server_port}", "import", "good.jsonl")
    assert (ended.exit_code, ended.output.count("\n")) == (2, 1)
    assert "does not look like an opwatch server" in ended.stderr
