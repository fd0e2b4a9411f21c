"""A database that is full, has been migrated, is held up by a frozen process, or does not answer."""

import os
import resource
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import islice

import pytest
from sqlalchemy import func, select, text
from sqlalchemy.exc import DBAPIError

from app.node import supervisor
from app.node.worker_pool import _own_name
from app.runs.jobs import sweep
from app.runtime import periodic
from app.runtime.service import open_service, require_current_schema
from app.settings import Settings
from app.storage.db.database import Database
from app.storage.db.statements import hold_lock
from app.storage.db.tables import ResultRow
from opsuite.errors import InputError
from tests.app.calls import get, import_lines, items, jsonl, line, send, start_run
from tests.app.live_fleet import LiveFleet
from tests.app.servers import is_running, on_both_databases, wait_for

on_postgresql = pytest.mark.parametrize("database", ["postgresql"])


@contextmanager
def full_disk():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_the_health_check_fails_while_the_disk_is_full(client, service, capsys):
    with full_disk():
        with pytest.raises(DBAPIError):
            service.database.probe()
        health, refusal = client.get("/healthz"), client.post("/api/v1/imports", content=jsonl(line()))
    assert (health.status_code, refusal.status_code) == (503, 503)
    assert "cannot be written" in health.text
    assert items(client, "/runs") == []
    service.database.probe()
    assert client.get("/healthz").status_code == 200


@on_postgresql
def test_the_health_check_fails_while_the_database_is_read_only(client, service):
    with service.database.write() as session:
        session.execute(
            text(f"ALTER DATABASE {service.database.engine.url.database} SET default_transaction_read_only = on")
        )
    service.database.engine.dispose()
    assert client.post("/api/v1/imports", content=jsonl(line())).status_code == 503
    assert "read-only" in client.get("/healthz").json()["detail"]


def test_a_worker_that_keeps_failing_is_restarted_ever_more_slowly(service, monkeypatch):
    clock, starts, popen = [0], [], subprocess.Popen

    def start(_command, **options):
        starts.append(clock[0])
        process = popen(["false"], **options)
        process.wait()
        return process

    monkeypatch.setattr(supervisor.subprocess, "Popen", start)
    monkeypatch.setattr(supervisor.WorkerSupervisor, "has_announced", lambda _: True)
    monkeypatch.setattr(supervisor, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    with closing(supervisor.WorkerSupervisor(service, "a", [])) as supervised:
        for clock[0] in range(0, 500, 5):
            supervised.keep_alive()
    assert starts == [0, 5, 15, 35, 75, 155, 315, 475]


@pytest.mark.slow
def test_a_worker_waits_between_tries_while_the_disk_is_full_and_then_goes_on(client, service, tmp_path):
    env = os.environ | {"OPWATCH_DATA": str(service.settings.data), "OPWATCH_LEASE_SECONDS": "4"}
    command = [sys.executable, "-m", "workers", "--supervised"]
    # Its log goes to a pipe, which the limit spares.
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as worker:
        wait_for(lambda: items(client, "/workers"), "the worker")
        first = start_run(client, "numpy")
        wait_for(lambda: get(client, f"/runs/{first}")["ended_at"], "the first run")
        before = resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        second = start_run(client, "numpy")
        service.broker.wake(socket.gethostname())
        losses = islice((said for said in worker.stderr if "Connection to broker lost" in said), 2)
        earlier, later = (datetime.fromisoformat(said[:23]) for said in losses)
        assert (later - earlier).total_seconds() >= 2.9
        resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, before)
        wait_for(lambda: sweep(service) or get(client, f"/runs/{second}")["ended_at"], "the second run")
        worker.communicate()


def migrate_to_the_future(database):
    with closing(Database(database.engine.url)) as other, other.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))


@on_both_databases
def test_a_server_stores_nothing_after_a_migration_that_it_does_not_know(client, service):
    require_current_schema(service.database)
    import_lines(client, line())
    migrate_to_the_future(service.database)
    for reply in (client.post("/api/v1/imports", content=jsonl(line("fail"))), client.get("/healthz")):
        assert (reply.status_code, "upgrade opwatch" in reply.text) == (503, True)
    assert len(items(client, "/runs")) == 1


@pytest.mark.slow
def test_a_worker_leaves_a_cancelled_case_and_stops_at_a_migration_that_it_does_not_know(client, service, tmp_path):
    with LiveFleet(tmp_path, data=service.settings.data, case_timeout_seconds=3600) as fleet:
        fleet.order(3, "pause")
        worker = fleet.worker()
        worker.said("is working as")
        run_id = start_run(client, "twins", all_plans=True)
        _, runner, _ = fleet.paused()
        send(client, "POST", f"/runs/{run_id}/cancel")
        wait_for(lambda: not is_running(runner), "the cancelled case to end")

        start_run(client, "twins", all_plans=True)
        fleet.paused()
        migrate_to_the_future(service.database)
        fleet.resume()
        assert worker.process.wait(120) == 2
    assert worker.log.read_text().endswith("upgrade opwatch on this node\n")
    with service.database.read() as session:
        assert session.scalar(select(func.count()).select_from(ResultRow)) == 0


@on_both_databases
def test_two_workers_get_two_names_however_their_database_is_spelled(service, settings, tmp_path):
    (tmp_path / "link").symlink_to(settings.data)
    url = settings.database_url and settings.database_url.replace("127.0.0.1", "localhost")
    respelled = Settings(data=tmp_path / "data/../link", database_url=url, worker_name=settings.worker_name)
    with open_service(respelled) as other, _own_name(service) as first, _own_name(other) as second:
        assert (first, second) == ("node1", "node1-2")


@on_postgresql
@pytest.mark.parametrize("is_receiving", [False, True], ids=["between statements", "while rows are on their way"])
def test_a_frozen_transaction_is_ended_only_once_it_holds_another_up(service, monkeypatch, is_receiving):
    def take_the_lock():
        with service.database.write() as session:
            hold_lock(session, "wanted")

    def watch():
        periodic.end_frozen_transactions(service.database, lease_seconds=0)

    monkeypatch.setattr(periodic, "LEAST_PATIENCE_SECONDS", 0)
    with ThreadPoolExecutor() as pool, closing(service.database.read()) as silent:
        hold_lock(silent, "wanted")
        watch()
        assert silent.scalar(select(1)) == 1
        if is_receiving:
            silent.connection().connection.pgconn.send_query(b"SELECT repeat('x', 1000) FROM generate_series(1, 99999)")
        waiting = pool.submit(take_the_lock)
        try:
            wait_for(lambda: watch() or waiting.done(), "the lock")
        finally:
            silent.invalidate()
    waiting.result()


@on_postgresql
def test_connections_have_keepalives_and_a_limit_on_connecting(service):
    with service.database.read() as session:
        descriptor = session.connection().connection.pgconn.socket
        with socket.fromfd(descriptor, socket.AF_INET, socket.SOCK_STREAM) as connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE) == 15
    assert service.database.engine.url.query["connect_timeout"] == "10"
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(InputError, match="timeout"):
        Database(f"postgresql://opwatch@127.0.0.1:{mute.getsockname()[1]}/opwatch?connect_timeout=2")
