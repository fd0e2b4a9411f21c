"""A team's own suites on the server, and grids in listed cases."""

from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update
from typer.testing import CliRunner

from app.cli.main import cli
from app.runs import suites
from app.runs.schedules.firing import fire_schedules
from app.storage import fleet
from app.storage.db.tables import Schedule
from opsuite.results import Status
from opsuite.spec.schema import Schema
from tests.app.calls import get, import_lines, items, line, refused_field, send, softmaxes, stories
from tests.app.live_server import live_server
from tests.app.servers import on_both_databases

GRID = {"op": "softmax", "grid": {"x": [[2, 3], [2, 4]], "dtype": ["float32", "float16"]}}


def widths(*sizes):
    return "".join(f'[[case]]\nop = "softmax"\nx = [2, {size}]\n' for size in sizes)


def store(client, text, name="ours"):
    return client.put(f"/api/v1/suites/{name}", content=text)


def night(service, gpus):
    with service.database.write() as session:
        session.execute(update(Schedule).values(next_run_at=datetime.now(UTC) - timedelta(seconds=1)))
    fire_schedules(service)
    while gpus.work("a"):
        pass


@on_both_databases
def test_revisions_are_read_back_as_they_were_written(client):
    first = '\ufeffdescription = "Décodage"\r\n' + "# in [0, 1)\r\n" * 40 + widths(3, 4).replace("\n", "\r\n")
    assert [store(client, text).status_code for text in (first, first, widths(3))] == [201, 200, 201]
    assert [(s["name"], s["revision"], s["case_count"]) for s in items(client, "/suites")] == [("ours", 2, 1)]
    revisions = items(client, "/suites/ours/revisions", limit=1)
    assert [(s["revision"], s["current"], s["description"]) for s in revisions] == [
        (2, True, None),
        (1, False, "Décodage"),
    ]
    assert (get(client, "/suites/ours?revision=1")["text"], get(client, "/suites/ours")["text"]) == (first, widths(3))
    runs = [send(client, "POST", "/runs", backend="numpy", suite="ours", suite_revision=n) for n in (None, 1)]
    assert [(run["suite_revision"], run["cases_total"]) for run in runs] == [(2, 1), (1, 2)]
    assert ">ours</option>" in client.get("/runs/new").text

    send(client, "DELETE", "/suites/ours")
    assert refused_field(client, "POST", "/runs", backend="numpy", suite="ours") == "suite"
    assert get(client, "/suites/ours?revision=1")["text"] == first
    assert store(client, widths(3)).json()["revision"] == 3


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("Smoke", widths(3), "name: smoke is a built-in suite"),
        ("our suite", widths(3), "name: must be up to 64"),
        ("ours.toml", widths(3), "name: must be up to 64"),
        ("ours", "", "case: a suite needs"),
        ("ours", "[[case]\n", "body: is not valid TOML"),
        ("ours", "a = " + "[" * 100_000, "body: is not valid TOML"),
        ("ours", widths(3).encode("utf-16"), "body: is not UTF-8"),
        ("ours", widths(3, 4).replace("softmax", "sofmax"), "case[0].op: unknown op 'sofmax'; did you mean"),
        ("ours", widths(2**36), "cases[0]: its tensors take"),
        ("ours", widths(3) + f"grid.axis = {[0] * 10_001}", "case[0].grid: makes the suite exceed the limit of 10,000"),
        ("ours", "#" * (4 * 2**20 + 1), "body: is larger than the limit of 4 MiB"),
    ],
    ids=range(11),
)
def test_a_bad_suite_is_refused_with_its_cause(client, name, text, complaint):
    assert store(client, text, name).json()["detail"].startswith(complaint)
    assert items(client, "/suites") == []


def test_mistakes_in_naming_a_suite(client, monkeypatch):
    store(client, widths(3))
    for wrong in ({"suite": "ours"}, {"suite": "smoke"}, {"cases": softmaxes(1)}):
        assert refused_field(client, "POST", "/runs", backend="numpy", suite_revision=2, **wrong) == "suite_revision"
    assert "did you mean 'ours'" in client.post("/api/v1/runs", json={"backend": "numpy", "suite": "our"}).text
    assert client.get("/api/v1/suites/ours?revision=2").status_code == 404
    monkeypatch.setattr(suites, "MAX_SUITES", 1)
    assert (store(client, widths(4), "more").status_code, store(client, widths(4)).status_code) == (422, 201)


def test_a_suite_may_use_a_plugins_op_for_as_long_as_a_worker_has_it(service, client):
    def announce(**ops):
        with service.database.write() as session:
            fleet.announce(session, "a", [], ops, alive_s=600)

    announce(warp=Schema(name="warp", shapes=("x", "grid"), params={}))
    text = '[[case]]\nop = "warp"\nx = [2]\n'
    assert store(client, text).json()["field"] == "case[0].grid"
    listed = send(client, "POST", "/runs", backend="numpy", cases=[{"op": "warp", "x": [2], "grid": [3]}])
    assert listed["cases_total"] == 1

    announce(warp=Schema(name="warp", shapes=("x",), params={}))
    assert store(client, text).status_code == 201
    assert send(client, "POST", "/runs", backend="numpy", suite="ours")["cases_total"] == 1
    announce()
    reply = client.post("/api/v1/runs", json={"backend": "numpy", "suite": "ours"})
    assert reply.json()["detail"].startswith("suite: revision 1 of ours is no longer valid: case[0].op: unknown")


@on_both_databases
def test_a_schedule_follows_the_newest_revision_and_a_removed_case_is_let_go(service, client, gpus):
    gpus.install("a", lambda case: {"status": Status.FAIL if case["x"][1] > 4 else Status.PASS})
    store(client, widths(6), "other")
    send(client, "POST", "/runs", backend="cudnn", suite="other")
    store(client, widths(3, 4, 5, 6))
    send(client, "POST", "/schedules", name="nightly", cron="0 2 * * *", run={"backend": "cudnn", "suite": "ours"})
    night(service, gpus)
    assert stories(client) == [("wrong", "open", 1), ("wrong", "open", 1)]
    store(client, widths(3))
    night(service, gpus)
    assert [(run["suite_revision"], run["cases_total"]) for run in items(client, "/runs", suite="ours")] == [
        (2, 1),
        (1, 4),
    ]
    assert stories(client) == [("wrong", "open", 1), ("wrong", "resolved", 1)]  # the other suite still has the first
    assert "nightly" in client.delete("/api/v1/suites/ours").json()["detail"]


def test_a_case_that_its_revision_still_lists_is_missed(client):
    def upload(day, revision, count):
        lines = [line(day=day, case=case) for case in softmaxes(count)]
        asked = {"backend": "cudnn", "against": "main", "suite": "ours", "suite_revision": revision, "results": lines}
        findings = send(client, "POST", "/gate", **asked)["verdict"]["findings"]
        import_lines(client, *lines, suite="ours", suite_revision=revision)
        return len(findings) - count

    for text in (widths(3, 4, 5, 6), widths(3, 4, 5), widths(3, 4)):
        store(client, text)
    upload(1, 1, 4)
    assert (upload(2, 2, 3), stories(client)) == (0, [])
    assert (upload(3, 3, 1), stories(client)) == (1, [("vanished", "open", 1)])


def test_listed_cases_and_schedules_take_grids(service, client, gpus):
    gpus.install("a")
    send(client, "POST", "/schedules", name="nightly", cron="0 2 * * *", run={"backend": "cudnn", "cases": [GRID]})
    night(service, gpus)
    assert get(client, "/runs/1")["cases_done"] == 4
    assert "listed cases on cudnn" in client.get("/workers").text
    flood = {"op": "softmax", "x": [2], "grid": {key: list(range(100)) for key in "abcdefgh"}}
    assert refused_field(client, "POST", "/runs", backend="cudnn", cases=[GRID, flood]) == "cases[1].grid"


def test_the_command_stores_a_suite_and_the_gate_runs_it(service, client, tmp_path):
    (file := tmp_path / "ours.toml").write_bytes(widths(3, 4).replace("\n", "\r\n").encode())
    with live_server(service) as url:

        def opwatch(*words):
            return CliRunner().invoke(cli, [*map(str, words), "--server", url])

        assert opwatch("suite", "push", file).stdout == "Stored revision 1 of ours, with 2 case(s).\n"
        assert opwatch("suite", "push", file).stdout.startswith("Nothing changed")
        assert opwatch("suite", "show", "ours").stdout_bytes == file.read_bytes()
        assert opwatch("suite", "list").stdout.splitlines()[1].split()[:3] == ["ours", "1", "2"]
        assert opwatch("run", "--suite", "ours", "--backend", "numpy", "--local").exit_code == 0
        assert opwatch("run", "--suite", "ours", "--backend", "numpy").exit_code == 0
        assert [(run["suite"], run["suite_revision"]) for run in items(client, "/runs")] == [("ours", 1)] * 2
        assert "did you mean 'ours'" in opwatch("run", "--suite", "our", "--backend", "numpy", "--local").output
        file.write_text("case = 1")
        assert f"{file}: case: a suite needs" in opwatch("suite", "push", file).output
        assert opwatch("suite", "remove", "ours").exit_code == 0
        assert opwatch("suite", "show", "ours").exit_code == 2
