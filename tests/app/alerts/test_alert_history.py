"""Who did what to an alert, as the API tells it."""

from tests.app.calls import get, hours_from_now, import_lines, items, line, refused_field, send, stories
from tests.app.http.test_access import bearer, client_with, new_token
from tests.app.servers import on_both_databases


def break_softmax(client, **query):
    import_lines(client, line(day=1), **query)
    import_lines(client, line("fail", day=2), **query)


def deeds(client, alert_id=1):
    return [(event["action"], event["note"]) for event in items(client, f"/alerts/{alert_id}/history")]


@on_both_databases
def test_a_history_names_the_token_and_keeps_every_note(client, service):
    break_softmax(client)
    holder = client_with(service, auth="token")
    holder.headers.update(bearer(new_token(service)))
    for _ in range(2):  # a script that says the same again adds nothing
        send(holder, "PATCH", "/alerts/1", state="acknowledged", note="mine")
    send(holder, "POST", "/mutes", op="softmax", until=hours_from_now(1), note="being rewritten")
    send(holder, "POST", "/mutes", op="relu", until=hours_from_now(1), note="another op")
    send(holder, "DELETE", "/mutes/1")
    assert send(holder, "PATCH", "/alerts/1", state="open")["note"] == "mine"
    import_lines(client, line(day=3))
    assert send(holder, "PATCH", "/alerts/1", note="fixed by 9.2")["state"] == "resolved"
    assert deeds(client) == [
        ("acknowledged", "mine"),
        ("muted", "being rewritten"),
        ("unmuted", None),
        ("reopened", None),
        ("noted", "fixed by 9.2"),
    ]
    assert {event["actor"] for event in items(client, "/alerts/1/history")} == {"test"}

    assert send(holder, "PATCH", "/alerts/1/history/5", note="fixed by 9.3")["edited_by"] == "test"
    stale = client.patch("/api/v1/alerts/1/history/5", json={"note": "lost", "expected_note": "fixed by 9.2"})
    assert (stale.status_code, get(client, "/alerts/1")["note"]) == (409, "fixed by 9.3")
    send(holder, "PATCH", "/alerts/1/history/5", note="")
    assert get(client, "/alerts/1")["note"] == "mine"
    assert send(holder, "PATCH", "/alerts/1", note="")["note"] == ""
    assert client.patch("/api/v1/alerts/1/history/2", json={"note": "a mute's reason"}).status_code == 404


@on_both_databases
def test_many_alerts_change_together_or_not_at_all(client):
    for track in ("main", "pr-7"):
        break_softmax(client, track=track)
    both = [{"id": key, "expected_state": "open"} for key in (1, 2)]
    import_lines(client, line(day=3), track="pr-7")
    for alerts, status in [(both, 409), ([{"id": 1}, {"id": 2}], 422), ([{"id": 1}, {"id": 9}], 404)]:
        assert client.patch("/api/v1/alerts", json={"alerts": alerts, "state": "acknowledged"}).status_code == status
    assert refused_field(client, "PATCH", "/alerts", alerts=both) == "state"
    assert (stories(client)[0], deeds(client)) == (("wrong", "open", 1), [])
    send(client, "PATCH", "/alerts", alerts=both, note="the same cause")
    assert deeds(client, 1) == deeds(client, 2) == [("noted", "the same cause")]


def test_a_history_follows_a_series_to_another_alert_and_goes_with_its_alert(client):
    relu = {"op": "relu", "x": [2, 3]}
    for status, day in [("pass", 1), ("fail", 5)]:
        import_lines(
            client,
            line(status, day, env={"cudnn": f"9.{day}"}),
            line(status, day, case=relu, env={"cudnn": f"9.{day}"}),
        )
    send(client, "PATCH", "/alerts/1", state="acknowledged", note="mine")
    import_lines(client, line("fail", 2, case=relu, env={"cudnn": "9.2"}), line("pass", 3, env={"cudnn": "9.3"}))
    assert stories(client) == [("wrong", "acknowledged", 1)] * 2
    assert deeds(client, 1) == deeds(client, 2) == [("acknowledged", "mine")]
    for run_id in (3, 2):
        send(client, "DELETE", f"/runs/{run_id}")
    assert stories(client) == []
