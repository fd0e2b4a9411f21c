"""A worker with a real runner process."""

import pytest

from app.storage import fleet
from opsuite.errors import RunnerError
from opsuite.runner import BackendInfo, Runner
from tests.app.calls import H100, counts, get, items, send, softmaxes, start_run
from workers.worker import Worker


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"case_timeout_seconds": 5})


@pytest.fixture
def worker(service, plugin):
    """Announced, on a machine that shows no GPU."""
    worker = Worker(service, Runner([plugin], env={"CUDA_VISIBLE_DEVICES": ""}))
    worker.announce()
    return worker


@pytest.mark.slow
def test_a_bad_kernel_costs_one_case_and_a_broken_plugin_fails_the_run(client, worker, plugin):
    for width, order in {3: "crash", 4: "raise", 5: "hang", 6: "wrong"}.items():
        plugin.with_name(f"{width}.order").write_text(order)
    run_id = start_run(client, "mine", [*softmaxes(5), {"op": "lrn", "x": [1, 3, 2, 2], "size": 3}])
    worker.drain()
    results = items(client, f"/runs/{run_id}/results")
    assert [result["status"] for result in results] == ["crash", "error", "timeout", "fail", "pass", "unsupported"]
    assert [bool(result["reason"]) for result in results] == [True, True, True, True, False, True]
    assert results[4]["median_s"] > 0
    assert [alert["series_count"] for alert in items(client, "/alerts")] == [4]
    evidence = [row["outcome"] for row in items(client, f"/runs/{run_id}/remeasurements")]
    assert evidence == ["crash", "error", "timeout", "fail"] + ["crash", "error", "fail"] * 2

    plugin.write_text("import no_such_module")
    run_id = start_run(client, "mine")
    worker.drain()
    run = get(client, f"/runs/{run_id}")
    assert run["state"] == "failed"
    assert "no_such_module" in run["reason"]

    run_id = start_run(client, "numpy")
    worker.announce()  # as one that replaces it would
    worker.drain()
    assert counts(get(client, f"/runs/{run_id}")) == {"pass": 1}


def test_a_request_for_graph_replay_reaches_the_runner_from_a_run_or_a_schedule(client, worker):
    order = {"backend": "mine", "cases": softmaxes(1), "cuda_graph": True}
    schedule = send(client, "POST", "/schedules", name="nightly", cron="0 2 * * *", run=order)
    run = send(client, "POST", "/runs", **schedule["run"])
    worker.drain()
    [result] = items(client, f"/runs/{run['id']}/results")
    assert (run["cuda_graph"], result["status"], "CUDA graph" in result["reason"]) == (True, "unsupported", True)
    assert 'name="cuda_graph" checked' in client.get(f"/runs/new?result={result['id']}").text


def test_a_plugins_op_is_known_from_its_announcement(client, worker):
    [scale] = [op for op in items(client, "/ops") if op["name"] == "scale"]
    assert (scale["backends"], scale["params"]["by"]["default"]) == (["mine"], 2.0)
    mistake = client.post("/api/v1/runs", json={"backend": "mine", "cases": [{"op": "scale", "x": [4], "bye": 3}]})
    assert mistake.json()["field"] == "cases[0].bye"
    run_id = start_run(client, "mine", [{"op": "scale", "x": [4], "by": 2}])
    worker.drain()
    [result] = items(client, f"/runs/{run_id}/results")
    assert (result["case"], result["status"]) == ({"op": "scale", "x": [4]}, "pass")


def test_a_missing_backend_skips_every_case_in_the_series_it_was_meant_for(client, service, worker):
    def run_cudnn():
        run_id = start_run(client, "cudnn", softmaxes(2))
        worker.drain()
        assert counts(get(client, f"/runs/{run_id}")) == {"skipped": 2}
        assert "nothing ran" in client.get(f"/runs/{run_id}").text
        return items(client, f"/runs/{run_id}/results")

    assert [(result["device"], bool(result["reason"])) for result in run_cudnn()] == [("no GPU", True)] * 2

    with_driver = BackendInfo(name="cudnn", device=H100, device_kind="gpu", missing=None, ops=[], env={})
    with service.database.write() as session:
        fleet.announce(session, worker.name, [with_driver], {}, alive_s=600)
    worker.announce()
    assert [result["device"] for result in run_cudnn()] == [H100] * 2


def test_a_plugin_that_does_not_load_names_its_environment(service, tmp_path):
    (tmp_path / "picky.py").write_text("import a_library_that_is_not_there")
    worker = Worker(service, Runner(), named_runners={"next": Runner([tmp_path / "picky.py"])}, backends=["numpy"])
    with pytest.raises(RunnerError, match=r"in the environment next: .*picky\.py"):
        worker.announce(require_plugins=True)
