"""Wrong clocks hide no failure, idle tracks are archived, and old results are thinned only when asked."""

import json
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from app.cli import doctor
from app.runtime.broker import queue_of
from app.storage.db.tables import ProblemRow, ResultRow, Run
from app.storage.results.history import refresh_latest
from app.upkeep.chores import do_chores
from opsuite.results import Status
from tests.app.calls import (
    get,
    hours_from_now,
    import_lines,
    items,
    jsonl,
    line,
    refused_field,
    send,
    start_run,
    stories,
)
from tests.app.servers import on_both_databases
from tests.app.staged_fleet import failing

FAR = "2099-01-01T00:00:00Z"


def latest_statuses(client):
    return [series["latest"]["status"] for series in items(client, "/series")]


def test_a_date_in_the_future_is_refused_at_every_way_in(client):
    google = {"context": {"date": FAR}, "benchmarks": [{"name": "b", "real_time": 1.0, "time_unit": "ns"}]}
    uploads = [(jsonl(line(measured_at=hours_from_now(1))), {}), (jsonl(line()), {"measured_at": "2099-01-01"})]
    for content, query in [*uploads, (json.dumps(google), {"format": "auto"})]:
        reply = client.post("/api/v1/imports", content=content, params=query)
        assert (reply.status_code, "in the future" in reply.text) == (422, True), reply.text
    field = refused_field(client, "POST", "/gate", backend="cudnn", results=[line(measured_at=FAR)])
    assert (field, items(client, "/runs")) == ("results[0].measured_at", [])


@on_both_databases
def test_a_file_from_a_fast_clock_or_an_eastern_zone_hides_nothing(client):
    run = import_lines(client, line(measured_at=hours_from_now(0.1)), line("fail", measured_at=hours_from_now(0.05)))
    assert (latest_statuses(client), len(run["notes"])) == (["pass"], 1)
    import_lines(client, line(), measured_at=hours_from_now(9)[:19])
    import_lines(client, line("fail"))
    assert (latest_statuses(client), stories(client)) == (["fail"], [("wrong", "open", 1)])


@on_both_databases
@pytest.mark.parametrize("found_by", ["the next run", "the server"])
def test_a_stored_date_in_the_future_is_moved_back(service, client, found_by):
    import_lines(client, line("fail", day=1))
    import_lines(client, line(day=9))
    if found_by == "the server":
        import_lines(client, line("fail", day=3))
    with service.database.write() as session:  # as the release stored it
        session.execute(update(ResultRow).filter_by(run_id=2).values(measured_at=datetime.fromisoformat(FAR)))
        session.execute(
            update(ProblemRow).values(dict.fromkeys(("ended_at", "last_seen_at"), datetime.fromisoformat(FAR)))
        )
        refresh_latest(session, [1])
    do_chores(service) if found_by == "the server" else import_lines(client, line("fail", day=3))
    assert (latest_statuses(client), stories(client, state="open")) == (["fail"], [("wrong", "open", 1)])
    assert "2099-01-01" in get(client, "/runs/2")["notes"][0]


@on_both_databases
@pytest.mark.parametrize(("passing_ahead_h", "failing_ahead_h"), [(1 / 6, 0), (0, -1 / 6)])
def test_workers_results_go_by_the_databases_clock(client, gpus, passing_ahead_h, failing_ahead_h):
    gpus.install("a", lambda _: {"status": Status.PASS, "measured_at": hours_from_now(passing_ahead_h)})
    gpus.run_on("a")
    gpus.install("a", lambda case: failing(case) | {"measured_at": hours_from_now(failing_ahead_h)})
    gpus.run_on("a")
    assert (latest_statuses(client), stories(client)) == (["fail"], [("wrong", "open", 1)])
    assert all(
        row["measured_at"] > get(client, "/runs/2")["created_at"] for row in items(client, "/runs/2/remeasurements")
    )


@pytest.mark.parametrize("database", ["postgresql"])
def test_doctor_reports_skew(service, monkeypatch):
    def clock():
        return next(remark for remark in doctor.examine(service.settings, [], {}) if remark.subject == "clock")

    class Fast(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(minutes=10)

    assert clock().verdict == "ok"
    monkeypatch.setattr(doctor, "datetime", Fast)
    assert (clock().verdict, "ahead of the database's" in clock().text) == ("lacking", True)


@on_both_databases
def test_an_idle_side_track_is_archived_until_its_next_result(service, client):
    for track in ("main", "idle", "scheduled", "busy"):
        import_lines(client, line("fail", day=1), track=track)
    send(
        client,
        "POST",
        "/schedules",
        name="n",
        cron="0 2 1 1 *",
        run={"backend": "numpy", "suite": "smoke", "track": "scheduled"},
    )
    with service.database.write() as session:
        session.execute(update(Run).where(Run.track != "busy").values(ended_at=datetime.now(UTC) - timedelta(days=31)))

    do_chores(service)

    assert [track["name"] for track in items(client, "/tracks") if track["archived_at"]] == ["idle"]
    assert {alert["track"] for alert in items(client, "/alerts", state="open")} == {"main", "scheduled", "busy"}
    assert 'opwatch_series{outcome="fail"} 3.0' in client.get("/metrics").text
    for path in ("/alerts", "/series", "/compare"):
        assert set(re.findall(r'value="(?:track:)?(idle|busy)"', client.get(path).text)) == {"busy"}, path
    assert len(items(client, "/series", track="idle")) == 1

    import_lines(client, line("fail", day=2), track="idle")
    assert not any(track["archived_at"] for track in items(client, "/tracks"))
    assert stories(client, track="idle", state="open") == [("wrong", "open", 1)]


def test_an_archived_track_gets_no_alert_that_nothing_would_end(service, client):
    for day, status in enumerate(("fail", "pass"), start=1):
        import_lines(client, line(status, day), track="idle")
    with service.database.write() as session:
        session.execute(update(Run).values(ended_at=datetime.now(UTC) - timedelta(days=31)))
    do_chores(service)

    send(client, "DELETE", "/runs/2")
    assert (latest_statuses(client), stories(client, state="open")) == (["fail"], [])

    send(client, "POST", f"/runs/{start_run(client, 'numpy', track='idle')}/cancel")
    assert not any(track["archived_at"] for track in items(client, "/tracks"))


@on_both_databases
def test_thinning_keeps_failures_and_change_points(service, client):
    start = datetime.now(UTC) - timedelta(days=400)
    dates = [(start + timedelta(days=night)).isoformat() for night in range(400)]
    nights = [
        line("fail" if night == 50 else "pass", measured_at=at, median_s=2e-5 if 100 <= night < 150 else 1e-5)
        for night, at in enumerate(dates)
    ]
    import_lines(client, *nights)
    changes = items(client, "/series/1/changes")
    do_chores(service)
    assert len(items(client, "/series/1/history")) == 400

    do_chores(replace(service, settings=service.settings.model_copy(update={"thin_after_days": 90})))

    kept = {result["id"] - 1 for result in items(client, "/series/1/history")}
    assert kept >= {49, 50, 51, 99, 100, 149, 150, *range(310, 400)}
    assert len(kept) < 200
    assert len(items(client, "/series/1/changes")) == len(changes) == 2
    assert "thinned" in get(client, "/runs/1")["notes"][0]


def test_delivered_queue_messages_are_purged(service):
    for _ in range(3):
        service.broker.wake("a")
    with service.broker.celery.connection_for_read() as connection:
        assert connection.default_channel.basic_get(queue_of("a"), no_ack=True)
    do_chores(service)
    with closing(sqlite3.connect(service.settings.embedded_broker)) as queue:
        assert queue.execute("SELECT visible FROM kombu_message").fetchall() == [(1,), (1,)]
