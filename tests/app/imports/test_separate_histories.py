"""Different things keep different histories, and one thing keeps one."""

import json
import subprocess
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select, text
from typer.testing import CliRunner

from app.alerts.rejudge import catch_up
from app.cli.main import cli
from app.http.server.application import create_app
from app.runs import jobs
from app.storage.db.migrate import upgrade
from app.storage.db.tables import KeptName, Message
from opsuite.cases.case import DRAWN
from opsuite.runner import Runner
from tests.app.calls import SOFTMAX, get, import_lines, items, line, send, softmaxes, start_run, stories
from tests.app.compare.test_gate import (
    scene,  # noqa: F401
    shared_server,  # noqa: F401
)
from tests.app.imports.traces.made_up import relus, trace_bytes
from tests.app.runs.test_stored_suites import store, widths
from tests.app.servers import on_both_databases
from tests.app.staged_fleet import failing, taking
from tests.app.storage.test_migrations import (
    copy_what_fits,
    empty,  # noqa: F401
)
from tests.app.tool_files import google, post, pytest_file, results_of, row, timed_test
from workers.worker import Worker

A, B, C, D = softmaxes(4)


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments], check=True)


def repository(folder, origin=None):
    git("init", "-q", folder)
    git("-C", folder, "commit", "-q", "--allow-empty", "-m", folder.name)
    if origin:
        git("-C", folder, "remote", "add", "origin", origin)


@pytest.mark.parametrize("repositories", [[], ["."], ["a", "b"]])
def test_two_files_of_one_name_are_two_suites(scene, repositories):  # noqa: F811
    for folder in "ab":
        (scene.folder / folder).mkdir()
    for folder in repositories:
        repository(scene.folder / folder)
    assert scene.seed(cases=(A, B), name="a/cases.json").exit_code == 0
    assert scene.gate(cases=(A, C, D), name="b/cases.json").exit_code == 0
    assert scene.seed(cases=(A, C, D), name="b/cases.json").exit_code == 0
    assert scene.gate(cases=(A, B), name="a/cases.json").exit_code == 0
    for name, cases, dropped in (("a/cases.json", [A], "2×4"), ("b/cases.json", [A, C], "2×6")):
        ended = scene.gate(cases=cases, name=name)
        assert (ended.exit_code, dropped in ended.stdout, ended.stdout.count("softmax x=")) == (1, True, 1)


def test_a_file_is_the_same_suite_in_another_checkout_and_after_a_move(scene):  # noqa: F811
    repository(scene.folder / "main", "git@example.com:team/kernels.git")
    assert scene.seed(name="main/cases.json").exit_code == 0
    import_lines(scene.client, line(case=C, median_s=1.0))
    git("clone", "-q", "--depth=1", f"file://{scene.folder}/main", "fork")
    git("-C", "fork", "remote", "set-url", "origin", "https://someone:secret@example.com/someone/kernels")
    assert scene.gate(cases=[A], name="fork/cases.json").exit_code == 1
    (scene.folder / "fork/cases.json").unlink()
    (scene.folder / "fork/tests").mkdir()
    assert scene.gate(cases=[C], name="fork/tests/cases.json").exit_code == 1  # although no case is left in common
    assert items(scene.client, "/suite-files") == [
        {"name": "cases.json", "path": "tests/cases.json", "repository": "kernels", "first_commit": None}
    ]


def test_a_push_replaces_another_files_suite_only_if_it_names_it(scene):  # noqa: F811
    def push(name, size, *options):
        (scene.folder / name).parent.mkdir(exist_ok=True)
        (scene.folder / name).write_text(widths(size))
        return CliRunner().invoke(cli, ["suite", "push", name, "--server", scene.url, *options])

    assert [push("a/ours.toml", size).exit_code for size in (3, 4)] == [0, 0]
    refused = push("b/ours.toml", 5)
    assert (refused.exit_code, "was pushed from a/ours.toml" in refused.output) == (2, True)
    assert get(scene.client, "/suites/ours")["text"] == widths(4)
    assert [push("b/ours.toml", 5, *options).exit_code for options in (["--name", "ours"], [])] == [0, 0]


def test_an_alert_says_so_when_its_case_is_removed(service, client, gpus):
    gpus.install("a", lambda case: (failing if case == B else taking(1.0))(case))
    for sizes in ((3, 4), (3,), (3,)):
        store(client, widths(*sizes))
        send(client, "POST", "/runs", backend="cudnn", suite="ours")
        while gpus.work("a"):
            pass
    note = "1 series left alert 1 without a fix: revision 2 removed them from the suite ours."
    assert [(alert["state"], alert["note"]) for alert in items(client, "/alerts")] == [("resolved", note)]
    assert [run["notes"] for run in items(client, "/runs")] == [[], [note], []]
    assert note in client.get("/alerts/1").text
    with service.database.read() as session:
        assert session.scalars(select(Message.body).order_by(Message.id)).all()[1:] == [note]


def night(day, host, milliseconds):
    return google(row("copy", milliseconds * (1 + day % 3 / 200)), host_name=host, date=f"2026-01-{day:02}T02:00:00Z")


def trace(day, microseconds):
    return trace_bytes(
        relus(microseconds=microseconds + day % 3), baseTimeNanoseconds=(1767225600 + day * 86400) * 10**9
    )


def test_a_host_that_lasts_has_its_own_series_and_those_of_ci_jobs_share_one(client):
    lasting = ["gpu-1", "gpu-2", "dgx-h100", "lab-rtx24", "node017.cluster"]
    throwaway = [
        "fv-az1234-56",
        "runnervmf4ws1",
        "0a1b2c3d4e5f",
        "runner-abc-project-12-concurrent-0",
        "ci-x7k2p",
        None,
    ]
    devices = [results_of(client, night(1, host, 1))[0]["device"] for host in (*lasting, *throwaway)]
    assert devices == [f"{host} (8-CPU machine)" for host in lasting] + ["Unnamed 8-CPU machine"] * len(throwaway)


def test_each_model_has_its_own_series_unless_its_traces_name_one_backend(client):
    for day, options in enumerate([{"suite": "a"}, {"suite": "b"}, {"suite": "a"}, {"suite": "c", "backend": "a"}, {}]):
        post(client, trace(day, 50), **options).raise_for_status()
    lengths = {s["backend"]: len(items(client, f"/series/{s['id']}/history")) for s in items(client, "/series")}
    assert lengths == {"a-profiler": 3, "b-profiler": 1, "torch-profiler": 1}


def as_revision_12(service, target):
    """Today's rows in the tables of that revision."""
    upgrade(target, "0012")
    copy_what_fits(service.database, target)
    if target.engine.dialect.name == "postgresql":
        with target.write() as session:
            numbered = "SELECT table_name FROM information_schema.columns WHERE column_default LIKE 'nextval%'"
            for table in session.scalars(text(numbered)).all():
                session.execute(text(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), 10000)"))


@pytest.mark.slow
def test_stored_series_are_separated_and_go_on(service, client, empty):  # noqa: F811
    def send_night(to, day, **options):
        for name, time in (("slow", 2), ("fast", 2 if day > 7 else 1)):
            post(to, night(day, name, time), device=options.get("device")).raise_for_status()
            post(
                to, trace(day, 1000 * time + 5 * (name == "slow")), suite=name, backend=options.get("backend")
            ).raise_for_status()

    def post(to, file, **query):
        content = json.dumps(file) if isinstance(file, dict) else file
        given = {name: value for name, value in query.items() if value}
        return to.post("/api/v1/imports", params={"format": "auto", **given}, content=content)

    for day in range(1, 14):
        send_night(client, day, device="Unnamed 8-CPU machine", backend="torch")
    send(client, "PUT", "/thresholds", series_id=1, min_change=0.2)
    as_revision_12(service, empty)
    with empty.write() as session:
        session.execute(text("UPDATE runs SET device = NULL"))
    upgrade(empty)
    upgraded = TestClient(create_app(replace(service, database=empty)))
    catch_up(empty)
    standing = {(alert["backend"], alert["device"]) for alert in items(upgraded, "/alerts", state="open")}
    assert standing == {("google-benchmark", "fast (8-CPU machine)"), ("fast-profiler", "NVIDIA H100")}
    send_night(upgraded, 14)
    series = items(upgraded, "/series")
    assert {(each["backend"], each["device"]) for each in series} == standing | {
        ("google-benchmark", "Unnamed 8-CPU machine"),
        ("torch-profiler", "NVIDIA H100"),
    }
    assert [len(items(upgraded, f"/series/{each['id']}/history")) for each in series] == [14] * 4
    assert len(items(upgraded, "/thresholds")) == 2
    with empty.read() as session:
        assert set(session.scalars(select(KeptName.name))) == {"slow (8-CPU machine)", "slow-profiler"}


def test_whether_to_time_belongs_to_the_request(service, client):
    worker = Worker(service, Runner(env={"CUDA_VISIBLE_DEVICES": ""}))
    worker.announce()

    def timing_of(run_id):
        worker.drain()
        [result] = items(client, f"/runs/{run_id}/results")
        return result["untimed"], result["median_s"] is not None

    for source, expected in ((DRAWN, (True, False)), ("ours", (False, True)), (DRAWN, (True, False))):
        assert timing_of(start_run(client, "numpy", [SOFTMAX | {"source": source}])) == expected
    assert "ours" in client.get("/series/1").text


def test_an_upgrade_frees_the_cases_that_edge_had_stored(service, client, gpus, empty):  # noqa: F811
    gpus.install("a")
    for suite, reason in (("edge", None), ("edge --op softmax", "a\0b"), ("ours", "c")):
        import_lines(client, line(ran=reason), suite=suite)
    start_run(client, "cudnn"), start_run(client, "cudnn")
    as_revision_12(service, empty)
    with empty.write() as session:
        session.execute(text("UPDATE cases SET source = :drawn"), {"drawn": DRAWN})
        session.execute(text("UPDATE runs SET suite = 'edge' WHERE id = 4"))
    upgrade(empty)
    upgraded = replace(service, database=empty)
    claimed = [jobs.claim(upgraded, "a") for _ in range(2)]
    assert [(len(each.untimed), each.cases[0].source) for each in claimed] == [(1, None), (0, None)]
    results = items(TestClient(create_app(upgraded)), "/series/1/history")
    assert [get(TestClient(create_app(upgraded)), f"/results/{n}")["untimed"] for n in range(1, len(results) + 1)] == [
        True,
        True,
        False,
    ]


def session_of(day, *tests):
    return pytest_file(*(timed_test(f"t.py::test_{name}") for name in tests), date=f"2026-01-{day:02}T02:00:00")


@on_both_databases
@pytest.mark.parametrize("suites", [(None, "ours"), ("ours", None), ("ours", "theirs")])
def test_one_file_is_stored_once_whatever_its_suite(client, suites):
    replies = [post(client, session_of(1, "a"), **{"suite": suite} if suite else {}) for suite in (*suites, *suites)]
    assert [(reply.status_code, reply.json()["id"]) for reply in replies] == [(201, 1), (200, 1), (200, 1), (200, 1)]
    assert (get(client, "/runs/1")["suite"], len(items(client, "/series/1/history"))) == ("ours", 1)


def test_a_suite_that_is_named_later_notices_what_it_lacks(client):
    import_lines(client, line(day=1, case=A), line(day=1, case=B), suite="ours")
    import_lines(client, line(day=2, case=A))
    assert stories(client) == []
    assert post(client, json.dumps(line(day=2, case=A)), suite="ours").status_code == 200
    assert stories(client) == [("vanished", "open", 1)]


@on_both_databases
@pytest.mark.parametrize("order", [(1, 2, 3), (3, 2, 1)])
def test_a_test_that_vanishes_is_noticed_without_a_suite(client, order):
    files = {1: "ab", 2: "xy", 3: "a"}  # the second is another job's
    runs = {day: post(client, session_of(day, *files[day])).json()["id"] for day in order}
    assert stories(client) == [("vanished", "open", 1)]
    send(client, "DELETE", f"/runs/{runs[3]}")
    assert stories(client) == []
