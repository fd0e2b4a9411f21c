"""Leases, fencing and the sweeper, with the test in the workers' place."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from sqlalchemy import update

from app.runs import jobs
from app.runs.cancel import cancel_run
from app.runs.jobs import sweep
from app.runtime.broker import queue_of
from app.storage import fleet
from app.storage.db.tables import Job
from opsuite.results import Result, Status
from opsuite.runner import BackendInfo
from tests.app.calls import H100, counts, get, items, softmaxes, start_run
from tests.app.servers import on_both_databases

pytestmark = on_both_databases


def join(service, name, device=H100, missing=None):
    info = BackendInfo(name="cudnn", device=device, device_kind="gpu", missing=missing, ops=["softmax"], env={})
    with service.database.write() as session:
        fleet.announce(session, name, [info], {}, alive_s=600)


def record(service, assignment, cases=None, variants=(None,)):
    for case in assignment.cases if cases is None else cases:
        common = {"case": case.canonical, "backend": "cudnn", "device": assignment.device, "status": Status.PASS}
        jobs.record_case(service, assignment.lease, case, [Result(**common, variant=name) for name in variants])


def let_leases_lapse(service):
    with service.database.write() as session:
        session.execute(update(Job).values(leased_until=datetime(2000, 1, 1, tzinfo=UTC)))


def take_messages(service, name):
    with service.broker.celery.connection_for_write() as connection:
        return connection.default_channel.queue_purge(queue_of(name))


def test_a_worker_that_wakes_after_its_lease_can_write_nothing(client, service):
    join(service, "a")
    join(service, "b")
    run_id = start_run(client, "cudnn", softmaxes(3), all_plans=True)
    frozen = jobs.claim(service, "a")
    record(service, frozen, frozen.cases[:1], variants=(None, "eng1"))
    assert (get(client, f"/runs/{run_id}")["state"], len(items(client, f"/runs/{run_id}/results"))) == ("running", 2)
    assert jobs.claim(service, "b") is None

    let_leases_lapse(service)
    sweep(service)
    heir = jobs.claim(service, "b")
    with pytest.raises(jobs.LeaseLost):
        record(service, frozen, frozen.cases[1:])
    with pytest.raises(jobs.LeaseLost):
        jobs.finish(service, frozen.lease)
    record(service, heir, variants=(None, "eng1"))
    jobs.finish(service, heir.lease)

    stored = [(result["case"], result["variant"]) for result in items(client, f"/runs/{run_id}/results")]
    assert stored == [(case, variant) for case in softmaxes(3) for variant in (None, "eng1")]
    assert (heir.all_plans, len(items(client, "/series"))) == (True, 6)
    assert get(client, f"/runs/{run_id}")["state"] == "done"


def test_a_renewed_lease_is_left_alone(client, service):
    join(service, "a")
    start_run(client, "cudnn")
    assignment = jobs.claim(service, "a")
    let_leases_lapse(service)
    jobs.renew(service, assignment.lease)
    sweep(service)
    assert jobs.claim(service, "a") is None


def test_a_job_that_keeps_losing_workers_fails_with_the_reason(client, service):
    join(service, "a")
    run_id = start_run(client, "cudnn", softmaxes(5))
    for _ in range(4):  # neither progress nor a clean stop counts against it
        assignment = jobs.claim(service, "a")
        record(service, assignment, assignment.cases[:1])
        jobs.recover_from(service, "a")
        assert jobs.claim(service, "a")
        jobs.hand_back(service, "a")
    for _ in range(jobs.MAX_LOSSES - 1):
        assert jobs.claim(service, "a")
        jobs.recover_from(service, "a")
    run = get(client, f"/runs/{run_id}")
    assert (run["state"], counts(run), jobs.claim(service, "a")) == ("failed", {"pass": 4}, None)
    assert "3 times in a row at softmax x=2×7" in run["reason"]


def test_workers_share_a_run_and_its_results_keep_their_order(client, service):
    def work(name):
        while assignment := jobs.claim(service, name):
            record(service, assignment)
            jobs.finish(service, assignment.lease)

    for name in "abcd":
        join(service, name)
    run_id = start_run(client, "cudnn", softmaxes(110))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, "abcd"))
    run = get(client, f"/runs/{run_id}")
    assert (run["state"], run["cases_done"], counts(run)) == ("done", 110, {"pass": 110})
    assert [result["case"] for result in items(client, f"/runs/{run_id}/results")] == softmaxes(110)


def test_a_run_goes_to_each_device_model_and_to_no_machine_without_one(client, service):
    join(service, "h100")
    join(service, "a100", "NVIDIA A100")
    join(service, "laptop", "no GPU", missing="no driver")
    start_run(client, "cudnn")
    assert jobs.claim(service, "laptop") is None
    assert [jobs.claim(service, name).device for name in ("h100", "a100")] == [H100, "NVIDIA A100"]


def test_the_sweeper_repeats_a_lost_message_but_leaves_a_busy_worker_be(client, service):
    join(service, "a")
    start_run(client, "cudnn")
    assert take_messages(service, "a") == 1
    sweep(service)
    assert take_messages(service, "a") == 1
    jobs.claim(service, "a")
    start_run(client, "cudnn")
    sweep(service)
    assert take_messages(service, "a") == 0


def test_no_count_is_lost_when_workers_store_at_once_and_the_run_is_cancelled_among_them(client, service):
    names = [f"gpu{number}" for number in range(4)]
    for name in names:
        join(service, name)
    run_id = start_run(client, cases=softmaxes(40), backend="cudnn")
    assignments = [jobs.claim(service, name) for name in names]

    def work(assignment):
        with suppress(jobs.LeaseLost):
            record(service, assignment, assignment.cases[:5])
            if assignment is assignments[0]:
                cancel_run(service, run_id)
            record(service, assignment, assignment.cases[5:])

    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(work, assignments))
    stored = len(items(client, f"/runs/{run_id}/results"))
    assert 5 <= stored <= 35
    assert counts(get(client, f"/runs/{run_id}")) == {"pass": stored}
