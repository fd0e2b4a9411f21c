"""Where a run's cases go, and what an operator can do about it, with the test in the workers' place."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.runs import jobs
from app.runs.jobs import sweep
from app.storage import fleet
from opsuite.results import Result, Status
from opsuite.runner import BackendInfo
from tests.app.calls import H100, SOFTMAX, counts, get, items, refused_field, send, softmaxes, start_run, stories
from tests.app.servers import on_both_databases
from tests.app.staged_fleet import StagedFleet, failing, in_turn, taking

A100 = "NVIDIA A100"


def gpus_of(client, run_id):
    return [result["env"]["gpu_uuid"] for result in items(client, f"/runs/{run_id}/results")]


def work_in_turn(gpus, names):
    while [name for name in names if gpus.work(name)]:
        pass


def waiting_reason(client, run_id):
    return get(client, f"/runs/{run_id}")["waiting_reason"]


@on_both_databases
def test_cases_are_shared_and_then_stay_on_their_gpu_while_it_is_there(client, service, gpus):
    for name in "ab":
        gpus.install(name)
    first = start_run(client, "cudnn", softmaxes(8))
    work_in_turn(gpus, "ab")
    assert gpus_of(client, first) == ["GPU-a"] * 4 + ["GPU-b"] * 4

    second = start_run(client, "cudnn", softmaxes(8)[::-1], track="branch")
    assert (bool(gpus.work("b")), gpus.work("b"), bool(gpus.work("a"))) == (True, None, True)
    assert gpus_of(client, second) == gpus_of(client, first)[::-1]

    third = start_run(client, "cudnn", softmaxes(8))
    with service.database.write() as session:
        fleet.sign_off(session, "a")
    work_in_turn(gpus, "b")
    assert gpus_of(client, third) == ["GPU-b"] * 8


def test_a_new_gpu_relieves_one_with_a_backlog_of_all_but_its_next_job(client, service, gpus):
    gpus.install("a")
    gpus.run_on("a", softmaxes(16))
    for name in "bcd":
        gpus.install(name)
    start_run(client, "cudnn", softmaxes(16))
    assert jobs.claim(service, "b") is None
    assert [bool(jobs.claim(service, name)) for name in "abcd"] == [True, True, True, False]


def test_a_worker_without_its_driver_leaves_the_jobs_to_a_sound_one(client, service, gpus):
    for name in "ab":
        gpus.install(name)
    with service.database.write() as session:
        fleet.announce(session, "b", [BackendInfo("cudnn", "no GPU", "gpu", "no driver", [], {})], {}, alive_s=600)
    run_id = start_run(client, "cudnn")
    assert jobs.claim(service, "b") is None
    send(client, "POST", "/drains", node="GPU-a")
    sweep(service)
    assert "will be skipped. b: no driver" in waiting_reason(client, run_id)
    assert jobs.claim(service, "b").device == H100


@on_both_databases
def test_a_run_names_its_device_and_host_or_says_that_nothing_matches(client, service, gpus):
    older = StagedFleet(service, client, device=A100)
    gpus.install("a", host="one")
    gpus.install("b", host="two")
    reply = send(client, "POST", "/runs", backend="cudnn", cases=[SOFTMAX], device=A100)
    assert reply["waiting_reason"].startswith(f"No worker matches: no live worker has cudnn on {A100}. The live")
    elsewhere = start_run(client, "cudnn", environment="next", track="next")
    assert "in the environment next" in waiting_reason(client, elsewhere)
    on_two = start_run(client, "cudnn", host="two")
    work_in_turn(gpus, "ab")
    older.install("c")
    sweep(service)
    assert waiting_reason(client, reply["id"]) is None
    older.work("c")
    assert (gpus_of(client, on_two), gpus_of(client, reply["id"])) == (["GPU-b"], ["GPU-c"])
    assert get(client, f"/runs/{elsewhere}")["state"] == "queued"


def test_a_run_queued_before_any_worker_runs_once_on_each_model(client, service, gpus):
    run_id = start_run(client, "cudnn", softmaxes(2))
    older = StagedFleet(service, client, device=A100)
    gpus.install("a")
    older.install("b")
    work_in_turn(gpus, "a")
    work_in_turn(older, "b")
    run = get(client, f"/runs/{run_id}")
    assert (run["state"], run["cases_done"], run["cases_total"]) == ("done", 4, 4)
    assert gpus_of(client, run_id) == ["GPU-a", "GPU-b"] * 2


@on_both_databases
def test_a_drained_node_loses_its_job_and_gets_none_until_it_is_back(client, service, gpus):
    for name in "ab":
        gpus.install(name)
    run_id = start_run(client, "cudnn")
    held = jobs.claim(service, "a")
    assert [(worker["state"], worker["run_id"]) for worker in items(client, "/workers")] == [
        ("working", run_id),
        ("idle", None),
    ]
    assert refused_field(client, "POST", "/drains", node="GPU-z") == "node"
    send(client, "POST", "/drains", node="GPU-a", note="fan")
    host = send(client, "POST", "/drains", node="box")
    with pytest.raises(jobs.LeaseLost):
        jobs.finish(service, held.lease)
    assert (gpus.work("a"), gpus.work("b")) == (None, None)
    sweep(service)
    assert "is drained" in waiting_reason(client, run_id)
    send(client, "DELETE", f"/drains/{host['id']}")
    work_in_turn(gpus, "ab")
    assert gpus_of(client, run_id) == ["GPU-b"]
    assert [worker["drain"] and worker["drain"]["note"] for worker in items(client, "/workers")] == ["fan", None]


def test_a_cancelled_run_keeps_and_judges_its_results_and_takes_no_more(client, service, gpus):
    gpus.install("a")
    untouched = start_run(client, "cudnn")
    assert (send(client, "POST", f"/runs/{untouched}/cancel")["state"], stories(client)) == ("cancelled", [])
    run_id = start_run(client, "cudnn", softmaxes(2))
    held = jobs.claim(service, "a")
    results = [Result(case=SOFTMAX, backend="cudnn", device=H100, status=Status.FAIL)]
    jobs.record_case(service, held.lease, held.cases[0], results)
    run = send(client, "POST", f"/runs/{run_id}/cancel")
    with pytest.raises(jobs.LeaseLost):
        jobs.record_case(service, held.lease, held.cases[1], results)
    assert (run["cases_done"], run["cases_total"], counts(run), gpus.work("a")) == (1, 2, {"fail": 1}, None)
    assert (send(client, "POST", f"/runs/{run_id}/cancel"), stories(client)) == (run, [("wrong", "open", 1)])
    assert refused_field(client, "POST", f"/runs/{gpus.run_on('a')}/cancel") == "run_id"
    assert client.post("/api/v1/runs/99/cancel").status_code == 404


@on_both_databases
def test_an_idempotency_key_starts_one_run(client):
    def post(backend):
        body = {"backend": backend, "cases": [SOFTMAX]}
        return client.post("/api/v1/runs", json=body, headers={"Idempotency-Key": "build-7"}).json()

    with ThreadPoolExecutor(4) as pool:
        assert [run["id"] for run in pool.map(post, ["cudnn"] * 4)] == [1] * 4
    assert (post("numpy")["field"], len(items(client, "/runs"))) == ("Idempotency-Key", 1)


@on_both_databases
def test_filters_choose_cases_and_nothing_vanishes(client, gpus, monkeypatch):
    def run(**fields):
        run_id = send(client, "POST", "/runs", backend="cudnn", suite="smoke", **fields)["id"]
        work_in_turn(gpus, "a")
        return [result["case"] for result in items(client, f"/runs/{run_id}/results")]

    suite = [SOFTMAX, SOFTMAX | {"dtype": "float16"}, {"op": "sum", "x": [2, 3]}]
    monkeypatch.setattr("app.runs.suites.suite_table", lambda *_: {"case": suite})
    gpus.install("a")
    assert (run(), run(ops=["sum"]), run(ops=["softmax"], dtypes=["float16"])) == (suite, suite[2:], suite[1:2])
    assert stories(client) == []
    suite.pop(0)
    run()
    assert stories(client) == [("vanished", "open", 1)]


def test_a_commit_is_in_each_result_and_its_failures_are_still_remeasured(client, gpus):
    gpus.install("a", in_turn(taking(1.0), failing))
    for commit in ("abc", "def"):
        run_id = start_run(client, "cudnn", commit=commit, labels={"pr": "<7>"})
        work_in_turn(gpus, "a")
    assert [row["env"]["commit"] for row in items(client, f"/runs/{run_id}/remeasurements")] == ["def"] * 3
    assert get(client, "/alerts/1")["environment_change"] == {"commit": {"before": "abc", "after": "def"}}
    assert get(client, f"/runs/{run_id}")["labels"] == {"pr": "<7>"}


def test_a_bad_order_is_refused(client):
    for change, field in [
        ({"environment": "next"}, "environment"),
        ({"ops": ["softmax", "sofmax"]}, "ops[1]"),
        ({"ops": ["sum"]}, "ops"),
        ({"ops": []}, "ops"),
        ({"dtypes": ["half"]}, "dtypes[0]"),
        ({"labels": {"pr": 7}}, "labels.pr"),
        ({"host": "a\0"}, "host"),
    ]:
        assert refused_field(client, "POST", "/runs", backend="cudnn", cases=[SOFTMAX], **change) == field
    assert items(client, "/runs") == []


@on_both_databases
def test_metrics_tell_of_workers_the_queue_and_alerts(client, gpus):
    gpus.install("a", failing)
    gpus.run_on("a")
    start_run(client, "cudnn")
    samples = [s for family in text_string_to_metric_families(client.get("/metrics").text) for s in family.samples]
    values = {(sample.name.removeprefix("opwatch_"), *sample.labels.values()): sample.value for sample in samples}
    assert values.pop(("queue_age_seconds",)) > 0
    assert {key for key, value in values.items() if value} == {
        ("workers", "idle"),
        ("runs", "done"),
        ("runs", "queued"),
        ("jobs", "queued"),
        ("open_alerts", "correctness"),
        ("series", "fail"),
    }
