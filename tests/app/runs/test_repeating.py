"""Continuing a run that ended early. The journeys in test_operating.py cover the buttons."""

from app.runs import jobs
from app.runs.exploring import SearchReport, record_report
from opsuite.results import Result, Status
from tests.app.calls import H100, counts, get, import_lines, items, line, send, softmaxes, start_run, stories
from tests.app.servers import on_both_databases
from tests.app.staged_fleet import StagedFleet


@on_both_databases
def test_the_rest_is_what_some_device_has_not_run_however_many_cases(client, service, gpus, monkeypatch):
    run_id = start_run(client, "cudnn", softmaxes(2))  # before any device is known
    gpus.install("a")
    others = StagedFleet(service, client, device="NVIDIA L4")
    others.install("b")
    gpus.work("a")
    send(client, "POST", f"/runs/{run_id}/cancel")
    monkeypatch.setattr("app.runs.limits.MAX_CASES_PER_RUN", 1)
    assert [send(client, "POST", f"/runs/{run_id}/continue")["state"] for _ in range(2)] == ["queued"] * 2
    assert (gpus.work("a"), len(others.work("b").cases)) == (None, 2)
    [run] = items(client, "/runs")
    assert (run["state"], run["cases_done"], run["cases_total"], counts(run)) == ("done", 4, 4, {"pass": 4})
    assert client.post(f"/api/v1/runs/{run_id}/continue").status_code == 422


def test_a_failed_run_is_continued_and_its_alert_stands_meanwhile(client, service, gpus):
    gpus.install("a")
    start_run(client, "cudnn", softmaxes(2))
    job = jobs.claim(service, "a")
    wrong = Result(case=job.cases[0].canonical, backend="cudnn", device=H100, status=Status.FAIL)
    jobs.record_case(service, job.lease, job.cases[0], [wrong])
    send(client, "POST", "/runs/1/cancel")
    send(client, "POST", "/runs/1/continue")
    import_lines(client, line(day=1))  # which has the failing series judged again
    assert stories(client) == [("wrong", "open", 1)]
    jobs.fail_runs_on(service, "cudnn", "The worker is gone.")
    while gpus.work("a"):
        pass
    assert get(client, "/runs/1")["state"] == "failed"
    send(client, "POST", "/runs/1/continue")
    while gpus.work("a"):
        pass
    assert [get(client, "/runs/1")[key] for key in ("state", "reason", "cases_done")] == ["done", None, 2]


def test_an_exploration_goes_on_from_its_last_try(client, service, gpus):
    gpus.install("a")
    start_run(client, "cudnn", None, explore={"ops": ["relu", "tanh"], "tries": 3, "seed": 0})
    record_report(service, jobs.claim(service, "a").lease, SearchReport(is_last=True))
    passed = Result(case={"op": "tanh", "x": [1]}, backend="cudnn", device=H100, status=Status.PASS)
    record_report(service, jobs.claim(service, "a").lease, SearchReport(tries=[passed]))
    send(client, "POST", "/runs/1/cancel")
    send(client, "POST", "/runs/1/continue")
    assert (jobs.claim(service, "a").search, jobs.claim(service, "a")) == (jobs.SearchOrder("tanh", 0, 3, 1), None)
