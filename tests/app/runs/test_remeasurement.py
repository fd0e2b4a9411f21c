"""Using the workers to tell a regression from noise, flakiness and a sick GPU, also during a rolling upgrade."""

from collections import Counter
from datetime import UTC, datetime

import pytest
from sqlalchemy import update

from app.runs import remeasure
from app.runs.jobs import sweep
from app.storage import fleet
from app.storage.db.tables import Job
from tests.app.calls import counts, get, items, softmaxes, start_run, stories
from tests.app.servers import on_both_databases
from tests.app.staged_fleet import StagedFleet, failing, in_turn, taking


def remeasured_on(client, run_id):
    return Counter(row["env"]["gpu_uuid"] for row in items(client, f"/runs/{run_id}/remeasurements"))


def with_baseline(gpus, names):
    for name in names:
        gpus.install(name)
    gpus.run_on((names * 6)[:6])


@on_both_databases
def test_one_run_confirms_a_slowdown_on_its_own_gpu_and_one_other(client, gpus):
    with_baseline(gpus, "abc")
    for name in "abc":
        gpus.install(name, taking(1.3), cudnn="9.2")
    run_id = gpus.run_on("c")
    [alert] = items(client, "/alerts")
    assert (alert["kind"], alert["severity"], alert["title"]) == (
        "performance",
        "major",
        "softmax got 30% slower on cudnn",
    )
    [case] = alert["worst_cases"]
    assert (case["before_s"], case["after_s"], len(case["remeasurements"])) == (1.0, 1.3, 6)
    assert remeasured_on(client, run_id) == {"GPU-c": 3, "GPU-a": 3}
    assert (len(items(client, "/series/1/history")), counts(get(client, f"/runs/{run_id}"))) == (7, {"pass": 1})

    assert remeasured_on(client, gpus.run_on("ab")) == {}
    assert stories(client) == [("slower", "open", 1)]


def test_noise_is_dropped(client, gpus):
    with_baseline(gpus, "a")
    gpus.install("a", in_turn(taking(3.0), taking(1.0)))
    assert remeasured_on(client, gpus.run_on("a")) == {"GPU-a": 3}
    assert stories(client) == []


def test_a_failure_that_does_not_come_again_is_flaky(client, gpus):
    gpus.install("a", in_turn(failing, taking(1.0)))
    gpus.run_on("aaa")
    assert stories(client) == [("flaky", "open", 1)]


@pytest.mark.parametrize("sickness", [failing, taking(2.0)], ids=["wrong", "slow"])
def test_a_fault_of_one_gpu_blames_no_kernel_and_only_that_gpu_clears_it(client, gpus, sickness):
    with_baseline(gpus, "ab")
    gpus.install("a", sickness)
    gpus.run_on("abaaaaaab")
    assert stories(client) == [("faulty_node", "open", 1)]
    assert [(alert["kind"], alert["node"]) for alert in items(client, "/alerts")] == [("node", "GPU-a")]
    gpus.install("a")
    gpus.run_on("ab")
    assert stories(client) == [("faulty_node", "resolved", 1)]


def test_only_so_many_cases_are_measured_again_and_they_speak_for_the_rest(client, gpus, monkeypatch):
    monkeypatch.setattr(remeasure, "MOST_CASES", 2)
    gpus.install("a", failing)
    gpus.install("b")
    assert remeasured_on(client, gpus.run_on("a", softmaxes(5))) == {"GPU-a": 6, "GPU-b": 6}
    assert stories(client) == [("faulty_node", "open", 5)]


@pytest.mark.parametrize(("symptom", "regression"), [("wrong", failing), ("slower", taking(1.5))])
@on_both_databases
@pytest.mark.slow
def test_a_rolling_upgrade_is_one_alert_that_old_nodes_do_not_resolve(client, gpus, symptom, regression):
    with_baseline(gpus, "ab")
    gpus.install("b", regression, cudnn="9.2")
    assert remeasured_on(client, gpus.run_on("b")) == {"GPU-a": 3, "GPU-b": 3}
    for name in "ababaaaaab":
        gpus.run_on(name)
        assert stories(client) == [(symptom, "open", 1)]
    assert get(client, "/alerts/1")["environment_change"] == {"cudnn": {"before": "9.1", "after": "9.2"}}
    assert "Re-measured on GPU-a, in another environment" in client.get("/alerts/1").text

    gpus.install("a", regression, cudnn="9.2")
    gpus.install("b", cudnn="9.3")
    gpus.run_on("abababababa")
    assert stories(client) == [(symptom, "resolved", 1)]


@pytest.mark.parametrize(("symptom", "regression"), [("wrong", failing), ("slower", taking(1.5))])
def test_a_rollback_resolves_and_a_second_try_alerts_again(client, gpus, symptom, regression):
    with_baseline(gpus, "a")
    for _ in range(2):
        gpus.install("a", regression, cudnn="9.2")
        gpus.run_on("aa")
        gpus.install("a")
        gpus.run_on("a")
    assert stories(client) == [(symptom, "resolved", 1)] * 2
    assert [(a["last_good_run_id"], a["first_bad_run_id"]) for a in items(client, "/alerts")] == [(9, 10), (6, 7)]


def test_an_environment_that_no_worker_has_any_more_is_judged_on_its_history(client, service, gpus):
    def slow_and_then_gone(case):
        with service.database.write() as session:
            fleet.sign_off(session, "a")
        return taking(1.5)(case)

    with_baseline(gpus, "ab")
    for _ in range(5):
        assert stories(client) == []
        gpus.install("a", slow_and_then_gone, cudnn="9.2")
        assert remeasured_on(client, gpus.run_on("a")) == {}
    assert stories(client) == [("slower", "open", 1)]


@on_both_databases
def test_a_run_does_not_wait_for_a_dead_or_busy_worker(client, service, gpus):
    for name in "abc":
        gpus.install(name, failing, cudnn="9.2" if name == "c" else "9.1")
    run_id = start_run(client, "cudnn")
    assert [gpus.work("a").remeasures, gpus.work("a").remeasures, gpus.work("a")] == [False, True, None]
    with service.database.write() as session:
        fleet.sign_off(session, "b")
    sweep(service)
    assert "Measuring the suspicious results again" in client.get(f"/runs/{run_id}").text
    with service.database.write() as session:
        session.execute(update(Job).where(Job.for_worker == "c").values(deadline=datetime(2000, 1, 1, tzinfo=UTC)))
    sweep(service)
    assert (get(client, f"/runs/{run_id}")["state"], stories(client)) == ("done", [("wrong", "open", 1)])


@pytest.mark.slow
def test_a_cpu_that_is_busy_for_a_while_is_no_regression(client, service):
    cpus = StagedFleet(service, client, "CPU: Xeon", "cpu")
    with_baseline(cpus, "a")
    cpus.install("a", taking(1.7))
    cpus.run_on("a" * 6)
    cpus.install("a")
    cpus.run_on("a" * 24)
    assert stories(client) == []
    cpus.install("a", taking(1.7), cudnn="9.2")
    cpus.run_on("a")
    assert stories(client) == [("slower", "open", 1)]
