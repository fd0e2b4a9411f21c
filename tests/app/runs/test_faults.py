"""Real workers, servers, PostgreSQL and Redis, killed, frozen and restarted in the middle of a run."""

import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import pytest
from sqlalchemy import func, select

from app.runtime.broker import WAKE_TASK, Broker, queue_of
from app.storage.db.database import Database
from app.storage.db.tables import Message, Run
from tests.app.calls import counts, get, items, softmaxes, start_run, stories
from tests.app.live_fleet import LiveFleet
from tests.app.servers import Redis, is_running, wait_for

CASES = softmaxes(3)  # the first is wrong, and the second pauses between its variants
READY = "is working as"


@pytest.fixture
def database():
    return "postgresql"


@pytest.fixture
def redis(tmp_path):
    with closing(Redis(tmp_path)) as server:
        yield server


@pytest.fixture
def fleet(tmp_path, postgres_url, redis):
    with LiveFleet(tmp_path, database_url=postgres_url, broker_url=redis.url, lease_seconds=4) as live:
        live.order(3, "wrong")
        live.order(4, "pause")
        yield live


def launch(fleet, *names):
    workers = [fleet.worker(OPWATCH_WORKER_NAME=name) for name in names]
    fleet.serve()
    for worker in workers:
        worker.said(READY)
    return workers


def start(fleet):
    return start_run(fleet.client, "twins", CASES, all_plans=True)


def count(url, table):
    with closing(Database(url)) as database, database.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def assert_nothing_lost_or_doubled(fleet, run_id):
    run = fleet.ended(run_id)
    assert (run["state"], run["cases_done"], counts(run)) == ("done", 3, {"pass": 8, "fail": 1})
    stored = [(result["case"], result["variant"]) for result in items(fleet.client, f"/runs/{run_id}/results")]
    assert stored == [(case, variant) for case in CASES for variant in (None, "first", "second")]
    assert stories(fleet.client) == [("wrong", "open", 1)]
    assert count(fleet.env["OPWATCH_DATABASE_URL"], Message) == 1


def wait_until_gone(*pids):
    wait_for(lambda: not any(map(is_running, pids)), "the worker and its runner to end")


def test_a_worker_killed_mid_job_takes_its_runner_along_and_another_goes_on(fleet):
    [first] = launch(fleet, "a")
    run_id = start(fleet)
    worker, runner, _ = fleet.paused()
    first.kill()
    wait_until_gone(worker, runner)
    fleet.resume()
    fleet.worker(OPWATCH_WORKER_NAME="b")
    assert_nothing_lost_or_doubled(fleet, run_id)


def test_a_worker_frozen_past_its_lease_wakes_and_stores_nothing(fleet):
    workers = launch(fleet, "a", "b")
    run_id = start(fleet)
    frozen, _, _ = fleet.paused()
    os.kill(frozen, signal.SIGSTOP)
    try:
        fleet.resume()
        fleet.ended(run_id)
    finally:
        os.kill(frozen, signal.SIGCONT)
    wait_for(lambda: any("given to another worker" in worker.log.read_text() for worker in workers), "it to find out")
    assert_nothing_lost_or_doubled(fleet, run_id)


def test_a_connection_to_redis_has_keepalives(redis):
    with closing(Broker(redis.url)) as broker, broker.celery.connection_for_read() as connection:
        opened = connection.default_channel.client.connection_pool.get_connection()
        assert opened._sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE) == 15


def test_redis_restarted_empty(fleet, redis):
    launch(fleet, "a")
    fleet.resume()
    redis.close()
    run_id = start(fleet)
    assert get(fleet.client, f"/runs/{run_id}")["state"] == "queued"
    redis.start()
    assert_nothing_lost_or_doubled(fleet, run_id)


def test_postgresql_restarted(fleet, postgres_process):
    [worker] = launch(fleet, "a")
    run_id = start(fleet)
    fleet.paused()
    postgres_process.stop()
    try:
        fleet.resume()
        worker.said("The job failed in the database")
        assert fleet.client.get("/healthz").status_code == 503
    finally:
        postgres_process.start()
    assert_nothing_lost_or_doubled(fleet, run_id)


def test_the_server_killed_between_commit_and_publish(fleet, redis, postgres_url):
    def request():
        body = {"backend": "twins", "cases": CASES, "all_plans": True}
        with suppress(httpx.TransportError):
            return fleet.client.post("/api/v1/runs", json=body, headers={"Idempotency-Key": "once"})

    launch(fleet, "a")
    fleet.resume()
    redis.process.send_signal(signal.SIGSTOP)  # so the server stalls just as it is about to publish
    with ThreadPoolExecutor() as pool:
        pool.submit(request)
        wait_for(lambda: count(postgres_url, Run), "the commit")
        fleet.server.kill()
    redis.close()
    redis.start()
    fleet.serve()
    assert_nothing_lost_or_doubled(fleet, 1)
    assert (request().json()["id"], count(postgres_url, Run)) == (1, 1)


def test_a_job_delivered_twice_and_to_two_workers_of_one_name(fleet, redis):
    launch(fleet, "a", "a")
    names = [worker["name"] for worker in items(fleet.client, "/workers")]
    assert names == ["a", "a-2"]
    run_id = start(fleet)
    fleet.paused()
    with closing(Broker(redis.url)) as broker:
        for name in names * 2:
            broker.celery.send_task(WAKE_TASK, queue=queue_of(name), task_id="the same")
        fleet.resume()
        with broker.celery.connection_for_write() as connection:
            waiting = connection.default_channel.client.llen
            wait_for(lambda: not any(waiting(queue_of(name)) for name in names), "the messages to be taken")
    assert_nothing_lost_or_doubled(fleet, run_id)


@pytest.mark.slow
def test_all_of_up_killed_and_restarted(tmp_path):
    with LiveFleet(tmp_path, database_url=f"sqlite:///{tmp_path}/kept.db") as fleet:
        fleet.order(3, "wrong")
        fleet.order(4, "pause")
        arguments = ("up", "--port", "0", "--no-first-run", "--plugin", fleet.plugin)
        up = fleet.connect(fleet.start(*arguments))
        run_id = start(fleet)
        worker, runner, _ = fleet.paused()
        up.process.send_signal(signal.SIGSTOP)  # or it would see its worker die
        os.kill(worker, signal.SIGKILL)
        up.kill()
        wait_until_gone(worker, runner)
        fleet.resume()
        fleet.connect(fleet.start(*arguments))
        assert_nothing_lost_or_doubled(fleet, run_id)


def test_a_job_that_keeps_killing_workers_fails_with_the_reason(fleet):
    [worker] = launch(fleet, "a")
    fleet.order(4, "kill the worker")
    run = fleet.ended(start(fleet))
    assert (run["state"], counts(run)) == ("failed", {"pass": 2, "fail": 1})
    assert "lost its worker 3 times in a row at softmax x=2×4" in run["reason"]
    assert stories(fleet.client) == [("wrong", "open", 1)]
    worker.process.terminate()
    assert worker.process.wait(60) == 0
