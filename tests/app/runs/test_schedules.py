"""Schedules, and the alerts for those that do not happen. The tests move the due time, not the clock."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from app.runs import jobs
from app.runs.schedules.firing import fire_schedules
from app.runs.schedules.manage import next_time
from app.storage.db.tables import Run, Schedule
from tests.app.calls import SOFTMAX, get, items, refused_field, send, start_run, stories
from tests.app.servers import on_both_databases
from tests.app.staged_fleet import failing

YEARLY = {
    "name": "yearly",
    "cron": "0 2 1 7 *",
    "timezone": "Asia/Tokyo",
    "run": {"backend": "cudnn", "cases": [SOFTMAX]},
}


@pytest.fixture(autouse=True)
def _schedule(client):
    send(client, "POST", "/schedules", **YEARLY)


def fall_due(service, late=timedelta(0), servers=1):
    with service.database.write() as session:
        session.execute(update(Schedule).values(next_run_at=datetime.now(UTC) - late))
    with ThreadPoolExecutor(servers) as pool:
        list(pool.map(fire_schedules, [service] * servers))


@pytest.mark.parametrize(
    ("after", "due"),
    [
        ("2026-03-28T12:00Z", "2026-03-29T01:00Z"),  # 02:30 does not exist that night
        ("2026-10-24T12:00Z", "2026-10-25T00:30Z"),  # and here it comes twice
        ("2026-10-25T00:30Z", "2026-10-26T01:30Z"),
        ("2026-10-25T01:10Z", "2026-10-26T01:30Z"),
    ],
)
def test_a_night_has_one_run_when_the_clocks_change(after, due):
    assert next_time("30 2 * * *", "Europe/Paris", datetime.fromisoformat(after)) == datetime.fromisoformat(due)


@on_both_databases
def test_a_schedule_fires_once_among_several_servers_and_its_runs_outlive_it(client, service, gpus):
    gpus.install("a")
    fire_schedules(service)
    assert items(client, "/runs") == []
    fall_due(service, servers=4)
    assert ([run["schedule_id"] for run in items(client, "/runs")], stories(client)) == ([1], [])
    assert get(client, "/schedules/1")["next_run_at"].endswith("-06-30T17:00:00Z")
    assert send(client, "PUT", "/schedules/1", **YEARLY, paused=True)["next_run_at"] is None
    send(client, "DELETE", "/schedules/1")
    assert (items(client, "/schedules"), get(client, "/runs/1")["schedule_id"]) == ([], None)


def test_remeasurements_go_first_and_scheduled_runs_last(client, service, gpus):
    gpus.install("a", failing)
    fall_due(service)
    first, second = start_run(client, "cudnn"), start_run(client, "cudnn")
    taken = [(job.lease.run_id, job.remeasures) for job in iter(lambda: gpus.work("a"), None)]
    assert taken == [(first, False), (first, True), (second, False), (1, False)]


@on_both_databases
def test_a_schedule_that_no_worker_matches_is_one_alert_until_it_runs(client, service, gpus):
    fall_due(service)
    fall_due(service)
    [alert] = items(client, "/alerts", kind="coverage")
    assert (alert["schedule_id"], alert["reason"]) == (1, "No worker matches: no live worker has cudnn.")
    assert "The scheduled run yearly did not happen" in client.get("/").text
    gpus.install("a")
    fall_due(service)
    gpus.work("a")
    assert stories(client) == [("schedule", "resolved", 0)]


def test_a_run_missed_while_the_server_was_down_alerts_and_is_made_up_once(client, service, gpus):
    gpus.install("a")
    fall_due(service, late=timedelta(days=800))
    fire_schedules(service)
    assert ("No server was up" in get(client, "/alerts/1")["reason"], len(items(client, "/runs"))) == (True, 1)
    gpus.work("a")
    assert stories(client) == [("schedule", "resolved", 0)]


def test_a_run_that_never_gets_done_alerts_and_no_others_pile_up(client, service, gpus):
    gpus.install("a")
    fall_due(service)
    with service.database.write() as session:
        session.execute(update(Run).values(created_at=datetime.now(UTC) - timedelta(hours=13)))
    fire_schedules(service)
    assert "is still queued" in get(client, "/alerts/1")["reason"]
    fall_due(service)
    jobs.fail(service, jobs.claim(service, "a").lease, "The plugin is broken.")
    assert (stories(client), len(items(client, "/runs"))) == ([("schedule", "open", 0)], 1)
    assert get(client, "/alerts/1")["reason"] == "Run 1 failed. The plugin is broken."
    send(client, "DELETE", "/schedules/1")
    assert stories(client) == [("schedule", "resolved", 0)]


def test_a_paused_schedule_has_no_alert(client, service, gpus):
    gpus.install("a")
    fall_due(service)
    with service.database.write() as session:
        session.execute(update(Run).values(created_at=datetime.now(UTC) - timedelta(hours=13)))
    fire_schedules(service)
    send(client, "PUT", "/schedules/1", **YEARLY, paused=True)
    fire_schedules(service)
    jobs.fail(service, jobs.claim(service, "a").lease, "The plugin is broken.")
    assert stories(client) == [("schedule", "resolved", 0)]


def test_a_bad_schedule_is_refused(client):
    for change, field in [
        ({"name": "yearly"}, "name"),
        ({"cron": "* * * * * *"}, "cron"),
        ({"cron": "61 * * * *"}, "cron"),
        ({"cron": "0 0 30 2 *"}, "cron"),
        ({"timezone": "Mars/Olympus"}, "timezone"),
        ({"timezone": "../UTC"}, "timezone"),
        ({"timezone": "Europe"}, "timezone"),
        ({"run": {"backend": "cudnn", "suite": "smoek"}}, "run.suite"),
        ({"run": {"suite": "smoke"}}, "run.backend"),
    ]:
        assert refused_field(client, "POST", "/schedules", **YEARLY | {"name": "other"} | change) == field
    assert len(items(client, "/schedules")) == 1


def test_a_patch_changes_only_what_it_names(client, service):
    due = datetime(2030, 1, 1, tzinfo=UTC)
    with service.database.write() as session:
        session.execute(update(Schedule).values(next_run_at=due, run={"backend": "gone", "suite": "smoke"}))
    renamed = send(client, "PATCH", "/schedules/1", name="annual", paused=False)
    assert (renamed["cron"], datetime.fromisoformat(renamed["next_run_at"])) == (YEARLY["cron"], due)
    assert send(client, "PATCH", "/schedules/1", paused=True)["next_run_at"] is None  # though its run is not valid
    assert send(client, "PATCH", "/schedules/1", cron="0 3 1 7 *")["paused"]
    assert refused_field(client, "PATCH", "/schedules/1", name="lost", timezone="Mars") == "timezone"
    assert send(client, "PATCH", "/schedules/1", paused=False)["next_run_at"].endswith("-06-30T18:00:00Z")
    assert get(client, "/schedules/1")["name"] == "annual"


@on_both_databases
def test_a_run_by_hand_ends_the_alert_and_does_not_keep_the_due_one_from_running(client, service, gpus):
    fall_due(service)
    gpus.install("a")
    send(client, "POST", "/schedules/1/runs")
    fall_due(service)
    assert gpus.work("a").lease.run_id == 1
    assert (stories(client), len(items(client, "/runs", schedule_id=1))) == ([("schedule", "resolved", 0)], 2)
