"""Triage and messages follow the results that they were about, when those are deleted, excluded or joined by others."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import func, select

from app.alerts import rejudge
from app.http.api import deletions
from app.storage.db.tables import Delivery, StaleSeries
from app.upkeep import deletion
from tests.app.alerts import test_notifications
from tests.app.alerts.test_notifications import titles, turn_back
from tests.app.calls import get, hours_from_now, import_lines, items, line, send, softmaxes, stories
from tests.app.imports.test_large_imports import waiting_for_locks
from tests.app.servers import on_both_databases, wait_for

hook = test_notifications.hook

START = datetime.now(UTC) - timedelta(days=6)
TRIAGE = {
    "accepted": ("PATCH", "/alerts/1", {"state": "accepted", "note": "Mine."}),
    "acknowledged": ("PATCH", "/alerts/1", {"state": "acknowledged", "note": "Mine."}),
    "muted": ("POST", "/mutes", {"alert_id": 1, "until": hours_from_now(9), "note": "Mine."}),
}


def at(hour):
    return (START + timedelta(hours=hour)).isoformat()


def nights(client, first, count, what, cases=1, **fields):
    """One import. `what` is a time in µs, or a status. Gives its id."""
    how = {"status": what} if isinstance(what, str) else {"median_s": what * 1e-6}
    hours = range(first, first + count)
    lines = (line(case=case, measured_at=at(hour), **how, **fields) for hour in hours for case in softmaxes(cases))
    return import_lines(client, *lines)["id"]


def do(client, triage):
    method, path, body = TRIAGE[triage]
    send(client, method, path, **body)


def standing(client):
    """The id, the triage and the title of each alert that is not resolved."""
    alerts = (alert for alert in items(client, "/alerts") if alert["state"] != "resolved")
    return [(alert["id"], "muted" if alert["mute"] else alert["state"], alert["title"]) for alert in alerts]


@on_both_databases
@pytest.mark.parametrize("triage", TRIAGE)
def test_triage_of_a_mistake_does_not_cover_the_real_slowdown_behind_it(client, service, hook, triage):
    nights(client, 0, 20, 10)
    mistake = nights(client, 20, 6, 10_000)
    assert titles(service, hook) == ["softmax got 1000.0× slower on cudnn"]
    do(client, triage)
    nights(client, 26, 6, 13)
    send(client, "DELETE", f"/runs/{mistake}")
    assert standing(client) == [(2, "open", "softmax got 30% slower on cudnn")]
    assert titles(service, hook) == ["softmax got 30% slower on cudnn"]


@pytest.mark.parametrize("triage", TRIAGE)
@pytest.mark.parametrize("wrong", [0.013, 13_000], ids=["faster", "slower"])
@pytest.mark.parametrize("undo", ["delete", "exclude"])
def test_triage_outlives_a_mistake_that_ended_or_worsened_its_slowdown(client, service, hook, triage, wrong, undo):
    nights(client, 0, 20, 10)
    nights(client, 20, 6, 13)
    titles(service, hook)
    do(client, triage)
    before = standing(client)
    mistake = nights(client, 26, 6, wrong, env={"host": "sick"})
    assert standing(client) != before
    titles(service, hook)
    if undo == "delete":
        assert 1 in get(client, f"/deletion-preview?run={mistake}")["alert_ids"]
        send(client, "DELETE", f"/runs/{mistake}")
    else:
        send(client, "POST", "/exclusions", node="sick", since=at(0), until=at(99))
    assert (standing(client), titles(service, hook)) == ([(1, triage, "softmax got 30% slower on cudnn")], [])


def test_a_young_step_outlives_the_deletion_of_an_unrelated_run(client):
    first = nights(client, 0, 1, 10, cases=5, env={"cudnn": "9.1"})
    nights(client, 1, 19, 10, cases=5, env={"cudnn": "9.1"})
    for night in range(20, 23):
        nights(client, night, 1, 13, cases=5, env={"cudnn": "9.2"})
    do(client, "acknowledged")
    send(client, "DELETE", f"/runs/{first}")
    assert (stories(client), get(client, "/alerts/1")["note"]) == ([("slower", "acknowledged", 5)], "Mine.")


def test_an_acknowledged_wrong_result_does_not_cover_a_later_crash(client, service, hook):
    for night, status in enumerate(("pass", "fail", "fail", "crash")):
        nights(client, night, 1, status, env={"commit": f"commit-{night}"})
        if night == 1:
            do(client, "acknowledged")
    assert stories(client) == [("wrong", "acknowledged", 1), ("wrong", "open", 1)]
    assert titles(service, hook) == ["softmax went wrong on cudnn"]
    assert "fail → crash" in hook.messages[0]["message"]
    assert get(client, "/alerts/2")["environment_change"] == {"commit": {"before": "commit-2", "after": "commit-3"}}
    assert "commit-2 → commit-3" in client.get("/results/4").text
    assert "commit-0 → commit-1" in client.get("/results/3").text
    bundle = zipfile.ZipFile(io.BytesIO(client.get("/results/4/repro.zip").content))
    report = "".join(bundle.read(name).decode() for name in bundle.namelist() if name.endswith(".md"))
    assert ("commit-2" in report, "commit-0" in report) == (True, False)
    nights(client, 4, 1, "pass", checked=False, env={"commit": "commit-4"})
    assert stories(client) == [("wrong", "acknowledged", 1), ("wrong", "resolved", 1)]


@pytest.mark.parametrize("triaged", [1, 2])
def test_two_breaks_become_one_without_the_good_run_between_them(client, service, hook, triaged):
    for night, status in enumerate(("pass", "fail", "pass", "fail")):
        nights(client, night, 1, status, env={"commit": f"c{night}"})
        titles(service, hook)
        if night == 2 * triaged - 1:
            send(client, "PATCH", f"/alerts/{triaged}", state="acknowledged", note="Mine.")
    assert get(client, "/deletion-preview?run=3")["alert_ids"] == [1, 2]
    send(client, "DELETE", "/runs/3")
    [alert] = items(client, "/alerts")
    assert (alert["id"], alert["state"], alert["note"], alert["first_bad_run_id"]) == (
        triaged,
        "acknowledged",
        "Mine.",
        2,
    )
    assert f"moved to alert {triaged}" in client.get(f"/alerts/{3 - triaged}").text
    assert titles(service, hook) == []


def test_the_preview_names_a_resolved_alert_only_if_it_will_reopen(client):
    for night, status in enumerate(("fail", "pass", "pass")):
        nights(client, night, 1, status)
    assert get(client, "/deletion-preview?run=2")["alert_ids"] == []
    send(client, "DELETE", "/runs/2")
    assert get(client, "/deletion-preview?run=3")["alert_ids"] == [1]


def test_an_alert_comes_back_with_its_triage_when_an_exclusion_is_lifted(client, service, hook):
    nights(client, 0, 1, "fail", env={"host": "a"})
    titles(service, hook)
    do(client, "acknowledged")
    send(client, "POST", "/exclusions", node="a", since=at(0), until=at(9))
    assert (stories(client), "It was withdrawn" in client.get("/alerts/1").text) == ([], True)
    send(client, "DELETE", "/exclusions/1")
    assert (standing(client), titles(service, hook)) == ([(1, "acknowledged", "softmax went wrong on cudnn")], [])


def test_triage_lapses_with_the_only_result_that_was_seen(client, service, hook):
    nights(client, 0, 1, "fail")
    titles(service, hook)
    do(client, "acknowledged")
    nights(client, 1, 1, "fail")
    send(client, "DELETE", "/runs/1")
    assert (stories(client), titles(service, hook)) == ([("wrong", "open", 1)], [])
    assert [event["action"] for event in items(client, "/alerts/1/history")] == ["acknowledged", "lapsed"]
    assert "no longer count" in client.get("/alerts/1").text


@on_both_databases
def test_a_message_that_a_false_recovery_stopped_is_sent_after_all(client, service, hook):
    nights(client, 0, 1, "fail")
    hook.status = 500
    titles(service, hook)
    hook.status = 200
    mistake = nights(client, 1, 1, "pass")
    turn_back(service, Delivery.next_attempt_at)
    assert titles(service, hook) == []
    send(client, "DELETE", f"/runs/{mistake}")
    assert (titles(service, hook), titles(service, hook)) == (["softmax went wrong on cudnn"], [])


def test_reopening_an_accepted_loss_brings_back_the_cases_other_alerts(client):
    for night, status in enumerate(("pass", "fail", "unsupported")):
        nights(client, night, 1, status)
    send(client, "PATCH", "/alerts/2", state="accepted")
    assert get(client, "/alerts/1")["worst_cases"][0]["ending"] == "dropped"
    send(client, "PATCH", "/alerts/2", state="open")
    assert stories(client) == [("wrong", "open", 1), ("not_run", "open", 1)]
    send(client, "PATCH", "/alerts/2", state="accepted")
    send(client, "DELETE", "/runs/3")
    assert stories(client) == [("wrong", "open", 1)]


@pytest.mark.parametrize("scope", [{"alert_id": 1}, {"op": "softmax"}, {"series_id": 1}], ids=str)
def test_a_second_mute_replaces_the_first(client, scope):
    nights(client, 0, 1, "fail")
    for hours in (9, 1):
        mute = send(client, "POST", "/mutes", until=hours_from_now(hours), note="known", **scope)
    assert items(client, "/mutes") == [mute]
    send(client, "DELETE", f"/mutes/{mute['id']}")
    assert get(client, "/alerts/1")["mute"] is None


def test_acknowledging_in_bulk_undoes_no_accept(client):
    nights(client, 0, 10, 10)
    nights(client, 10, 6, 20)
    do(client, "accepted")
    nights(client, 16, 1, "fail")
    send(client, "PATCH", "/alerts", alerts=[{"id": 1}, {"id": 2}], state="acknowledged")
    assert stories(client) == [("slower", "accepted", 1), ("wrong", "acknowledged", 1)]


@on_both_databases
def test_another_server_finishes_a_large_deletion(client, service, hook, monkeypatch):
    nights(client, 0, 1, "fail", cases=7)
    mistake = nights(client, 1, 1, "pass", cases=7)
    monkeypatch.setattr(rejudge, "SERIES_AT_ONCE", 2)
    monkeypatch.setattr(rejudge, "PART_SIZE", 3)
    monkeypatch.setattr(deletions, "catch_up", lambda _database: None)  # this one dies after the commit
    send(client, "DELETE", f"/runs/{mistake}")
    with service.database.read() as session:
        assert session.scalar(select(func.count()).select_from(StaleSeries)) == 7
    rejudge.catch_up(service.database)
    assert (stories(client), titles(service, hook)) == ([("wrong", "open", 7)], ["softmax went wrong on cudnn"])


@pytest.mark.parametrize("database", ["postgresql"])
def test_a_series_and_a_run_can_be_deleted_at_once(client, service, monkeypatch):
    for night in range(3):
        nights(client, night, 1, "fail", cases=2)
    take_from_totals = deletion._take_from_totals
    with ThreadPoolExecutor() as pool:
        others = []

        def once_the_other_waits(session, series_id):
            others.append(pool.submit(client.delete, "/api/v1/runs/2"))
            wait_for(lambda: waiting_for_locks(service), "the run's deletion to wait")
            take_from_totals(session, series_id)

        monkeypatch.setattr(deletion, "_take_from_totals", once_the_other_waits)
        assert [client.delete("/api/v1/series/1").status_code, others[0].result().status_code] == [204, 204]
    assert (len(items(client, "/runs")), stories(client)) == (2, [("wrong", "open", 1)])
