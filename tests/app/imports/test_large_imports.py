"""An import is stored whole or not at all, and holds nothing else up, even where its server freezes."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from sqlalchemy import func, select, text

from app.alerts.rejudge import lock_alerts
from app.http.server.middleware import Lanes
from app.imports import storing
from app.runs import ending, jobs
from app.runtime import periodic
from app.storage import fleet
from app.storage.db.tables import CaseRow, Environment, ResultRow, Run, Series
from opsuite.results import Result, Status
from opsuite.runner import BackendInfo
from tests.app.calls import H100, get, import_lines, items, jsonl, line, softmaxes, start_run, stories
from tests.app.live_fleet import LiveFleet
from tests.app.live_server import live_server
from tests.app.servers import on_both_databases, wait_for

on_postgresql = pytest.mark.parametrize("database", ["postgresql"])


def rows(service):
    with service.database.read() as session:
        tables = (Run, ResultRow, Series, CaseRow, Environment)
        return [session.scalar(select(func.count()).select_from(table)) for table in tables]


def waiting_for_locks(service):
    with service.database.read() as session:
        return session.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))


def nights():
    """Of nine cases, three break and three get slower."""
    for day in range(1, 17):
        for number, case in enumerate(softmaxes(9)):
            status = "fail" if number % 3 == 1 and day > 12 else "pass"
            seconds = 2e-3 if number % 3 == 2 and day > 10 else 1e-3
            yield line(status, day, case=case, median_s=seconds)


@on_both_databases
def test_an_import_in_parts_raises_the_same_alerts_though_another_server_must_finish_it(client, service, monkeypatch):
    import_lines(client, *nights(), track="whole")
    assert sorted(stories(client)) == [("slower", "open", 3), ("wrong", "open", 3)]

    def die_after_one_part(session, run):
        if len(run.suspects) < 9:
            raise ZeroDivisionError
        ending.judge_part(session, run)

    monkeypatch.setattr(ending, "RESULTS_IN_A_PART", 40)
    monkeypatch.setattr(storing, "judge_part", die_after_one_part)
    with pytest.raises(ZeroDivisionError):
        import_lines(client, *nights(), track="parts")
    monkeypatch.setattr(storing, "judge_part", ending.judge_part)
    assert (get(client, "/runs/2")["state"], client.post("/api/v1/runs/2/cancel").status_code) == ("running", 422)
    storing.finish_imports(service)
    assert get(client, "/runs/2")["state"] == "done"
    assert sorted(stories(client, track="parts")) == sorted(stories(client, track="whole"))
    assert import_lines(client, *nights(), track="unhindered")["state"] == "done"


@on_both_databases
def test_an_import_that_cannot_be_judged_holds_up_no_other_and_can_be_deleted(client, service, monkeypatch):
    def die_after_one_part(session, run):
        if len(run.suspects) < 9:
            raise ZeroDivisionError
        ending.judge_part(session, run)

    monkeypatch.setattr(ending, "RESULTS_IN_A_PART", 40)
    monkeypatch.setattr(storing, "GAP_SECONDS", 0)
    monkeypatch.setattr(storing, "judge_part", die_after_one_part)
    for track in ("main", "next"):
        with pytest.raises(ZeroDivisionError):
            import_lines(client, *nights(), track=track)
    monkeypatch.setattr(storing, "judge_part", lambda s, run: 1 / 0 if run.id == 1 else ending.judge_part(s, run))
    storing.finish_imports(service)
    assert [run["state"] for run in items(client, "/runs")] == ["done", "running"]
    assert stories(client, track="main")

    assert client.delete("/api/v1/runs/1").status_code == 204
    assert stories(client, track="main") == items(client, "/series", track="main") == []


@on_both_databases
def test_an_import_that_fails_late_leaves_nothing(client, service, monkeypatch):
    good = jsonl(*(line(case=case) for case in softmaxes(2100)))
    assert client.post("/api/v1/imports", content=good + "{}").json()["field"].startswith("line 2101")
    monkeypatch.setattr(storing, "begin_judging", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        import_lines(client, line())
    assert rows(service) == [0] * 5


def test_reading_a_file_keeps_no_writer_waiting(client, service, monkeypatch):
    add, wrote = storing.Staging.add, []

    def add_and_write(staging, entries):
        add(staging, entries)
        wrote.append(start_run(client, "numpy"))

    monkeypatch.setattr(storing.Staging, "add", add_and_write)
    assert [import_lines(client, line())["id"], *wrote] == [2, 1]


@on_postgresql
def test_waiting_imports_leave_health_checks_and_pages_their_threads(service, monkeypatch):
    arrived = threading.Semaphore(0)
    for_import = Lanes.for_import
    monkeypatch.setattr(Lanes, "for_import", lambda *given: arrived.release() or for_import(*given))
    with live_server(service) as url, httpx.Client(base_url=url, timeout=120) as client, ThreadPoolExecutor(45) as pool:
        with service.database.write() as session:
            lock_alerts(session)
            imports = [pool.submit(client.post, "/api/v1/imports", content=jsonl(line())) for _ in range(45)]
            assert all(arrived.acquire(timeout=120) for _ in imports)
            wait_for(lambda: waiting_for_locks(service), "the imports to wait")
            assert [client.get(path).status_code for path in ("/healthz", "/runs")] == [200, 200]
        assert sorted(reply.result().status_code for reply in imports) == [200] * 44 + [201]


@on_postgresql
def test_the_end_of_a_large_import_takes_its_turn_at_the_alerts(client, service, monkeypatch):
    monkeypatch.setattr(ending, "RESULTS_IN_A_PART", 1)
    monkeypatch.setattr(storing, "judge_part", lambda s, run: ending.judge_part(s, run) if run.suspects else 1 / 0)
    with pytest.raises(ZeroDivisionError):
        import_lines(client, line(day=1), line(day=2))
    monkeypatch.setattr(storing, "judge_part", ending.judge_part)
    with ThreadPoolExecutor() as pool, service.database.write() as session:
        lock_alerts(session)
        finishing = pool.submit(storing.finish_imports, service)
        wait_for(lambda: waiting_for_locks(service) or finishing.done(), "the import to wait")
        assert not finishing.done()


@on_postgresql
def test_runs_end_and_heartbeats_go_on_while_a_server_is_frozen_in_an_import(client, service, tmp_path, monkeypatch):
    with service.database.write() as session:
        fleet.announce(session, "a", [BackendInfo("cudnn", H100, "gpu", None, ["softmax"], {})], {}, 3600)
    run_id = start_run(client, "cudnn", track="other")
    work = jobs.claim(service, "a")
    result = Result(case=work.cases[0].canonical, backend="cudnn", device=H100, status=Status.PASS)
    jobs.record_case(service, work.lease, work.cases[0], [result])
    before = rows(service)
    monkeypatch.setattr(periodic, "LEAST_PATIENCE_SECONDS", 0)

    with ThreadPoolExecutor() as pool, LiveFleet(tmp_path, database_url=service.settings.database_url) as live:
        server = live.serve().process
        try:
            with service.database.write() as session:
                lock_alerts(session)
                importing = pool.submit(live.client.post, "/api/v1/imports", content=jsonl(*nights()))
                wait_for(lambda: waiting_for_locks(service), "the import to be judged")
                server.send_signal(signal.SIGSTOP)  # it gets the lock as this block ends
            finishing = pool.submit(jobs.finish, service, work.lease)
            wait_for(lambda: waiting_for_locks(service), "the run to wait for the frozen server")
            pool.submit(jobs.renew, service, work.lease).result(120)  # as the thread of the heartbeats does
            assert not finishing.done()
            wait_for(
                lambda: periodic.end_frozen_transactions(service.database, 4) or finishing.done(), "the run to end"
            )
        finally:
            server.send_signal(signal.SIGCONT)
        assert get(client, f"/runs/{run_id}")["state"] == "done"
        assert (importing.result().status_code, rows(service)) == (503, before)
        import_lines(live.client, *nights())
    assert len(items(client, "/alerts")) == 2
