"""Runs and schedules on several backends, and against a baseline."""

import json

import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from app.runs import jobs
from opsuite.runner import Runner
from tests.app.calls import SOFTMAX, get, items, send, stories
from tests.app.live_server import live_server
from tests.app.runs.test_schedules import fall_due
from tests.app.servers import on_both_databases
from workers.worker import Worker

BOTH = {"backends": ["mine", "numpy"], "cases": [SOFTMAX], "baseline": "numpy"}


@pytest.fixture
def worker(service, plugin):
    worker = Worker(service, Runner([plugin], env={"CUDA_VISIBLE_DEVICES": ""}))
    worker.announce()
    return worker


def test_each_backend_gets_a_run_and_the_worker_times_the_baseline(client, worker):
    replies = [client.post("/api/v1/runs", json=BOTH, headers={"Idempotency-Key": "k"}).json() for _ in range(2)]
    assert [(reply["backend"], reply["run_ids"]) for reply in replies] == [("mine", [1, 2])] * 2
    worker.drain()
    [mine], [numpy] = (items(client, f"/runs/{run_id}/results") for run_id in (1, 2))
    assert (mine["baseline"], mine["baseline_s"] > 0) == ("numpy", True)
    assert (numpy["backend"], numpy["baseline"]) == ("numpy", None)
    assert 'name="baseline" value="numpy"' in client.get("/runs/new?repeat=1").text


@pytest.mark.parametrize(
    ("given", "field"),
    [
        ({}, "backend"),
        ({"backends": ["numpy", "nope"]}, "backends"),
        ({"backend": "numpy", "baseline": "x"}, "baseline"),
    ],
)
def test_a_bad_request_starts_nothing(client, given, field):
    reply = client.post("/api/v1/runs", json={"cases": [SOFTMAX], **given})
    assert (reply.status_code, reply.json()["field"], items(client, "/runs")) == (422, field, [])


@on_both_databases
def test_one_backends_run_neither_hides_nor_waits_for_anothers(client, service, gpus):
    gpus.install("a")
    order = {"backends": ["cudnn", "torch"], "cases": [SOFTMAX]}
    schedule = send(client, "POST", "/schedules", name="nightly", cron="0 2 1 7 *", run=order)
    assert send(client, "PUT", "/schedules/1", name="nightly", cron="0 2 1 7 *", run=schedule["run"]) == schedule
    fall_due(service)
    gpus.work("a")
    assert (stories(client), "has torch" in get(client, "/alerts/1")["reason"]) == ([("schedule", "open", 0)], True)
    assert send(client, "POST", "/schedules/1/runs")["run_ids"] == [2, 3]
    page = client.get("/schedules").text
    assert ("on cudnn, torch" in page, "/runs/2" in page, "/runs/3" in page) == (True, True, True)
    assert 'name="run.backends" value="torch"' in client.get("/schedules/1/edit").text


def test_a_schedules_alert_ends_once_every_backend_has_run(client, service, worker):
    send(client, "POST", "/schedules", name="nightly", cron="0 2 1 7 *", run=BOTH | {"baseline": None})
    fall_due(service)
    jobs.fail(service, jobs.claim(service, worker.name).lease, "The plugin is broken.")
    fall_due(service)  # numpy's first run is still queued
    assert [run["backend"] for run in items(client, "/runs")] == ["mine", "numpy", "mine"]
    worker.drain()
    assert stories(client) == [("schedule", "open", 0)]
    fall_due(service)
    worker.drain()
    assert stories(client) == [("schedule", "resolved", 0)]


def test_the_command_takes_several_backends(client, service, tmp_path):
    (cases := tmp_path / "cases.json").write_text(json.dumps([SOFTMAX]))
    with live_server(service) as url:

        def run(*words):
            return CliRunner().invoke(cli, ["run", "--server", url, "--cases", str(cases), *words])

        assert run("--backend", "numpy", "--backend", "nope").exit_code == 2
        assert run("--backend", "numpy", "--backend", "cupy", "--baseline", "numpy").exit_code == 0
        queued = [(each["backend"], each["baseline"]) for each in items(client, "/runs")]
        assert queued == [("cupy", "numpy"), ("numpy", "numpy")]
        here = run("--local", "--track", "t", "--backend", "numpy", "--baseline", "reference")
        assert (here.exit_code, items(client, "/runs/3/results")[0]["baseline"]) == (0, "reference"), here.output
