"""Triage, mutes, and the way of a message from the outbox to a real receiver."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from pydantic import SecretStr
from sqlalchemy import func, select, update

from app.alerts import filing
from app.alerts.notify.delivery import Deliverer
from app.alerts.notify.targets import read_targets
from app.alerts.outbox import inert
from app.settings import Settings
from app.storage.db.tables import Delivery, Message, Mute
from opsuite.errors import InputError
from tests.app.calls import get, hours_from_now, import_lines, items, line, refused_field, send, softmaxes, stories
from tests.app.live_fleet import LiveFleet
from tests.app.receivers import SECRET, mail_server, webhook
from tests.app.servers import free_port, on_both_databases, wait_for

LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


@pytest.fixture
def hook():
    with webhook() as inbox:
        yield inbox


def deliver(service, *urls, **settings):
    """What a newly started server does. Returns nothing: look in the receivers."""
    chosen = service.settings.model_copy(update={"notify_urls": SecretStr(" ".join(urls)), **settings})
    deliverer = Deliverer(replace(service, settings=chosen))
    deliverer.route()
    for target in deliverer.targets:
        deliverer.deliver(target)


def titles(service, hook, **settings):
    """Those of the messages that arrive now."""
    hook.messages.clear()
    deliver(service, hook.url, **settings)
    return [message["title"].removeprefix("opwatch: ") for message in hook.messages]


def turn_back(service, column):
    with service.database.write() as session:
        session.execute(update(column.class_).where(column.is_not(None)).values({column: LONG_AGO}))


@on_both_databases
def test_one_message_tells_the_whole_story_to_each_target(client, service, hook):
    def night(seconds, **fields):
        fields["measured_at"] = hours_from_now(0)
        import_lines(
            client,
            *(line(case=case, median_s=s * 1e-6, **fields) for case, s in zip(softmaxes(2), seconds, strict=True)),
        )

    for _ in range(6):
        night([10, 10], env={"cudnn": "9.1"}, ran="eng1")
    for _ in range(6):
        night([12, 15], env={"cudnn": "9.2"}, ran="eng7")
    with mail_server() as mail, ThreadPoolExecutor(3) as servers:
        list(
            servers.map(lambda _: deliver(service, hook.url, mail.url, public_url="https://ops.example.com/"), range(3))
        )
    [message], [letter] = hook.messages, mail.messages
    assert message["title"] == letter["Subject"] == "opwatch: softmax got up to 50% slower on cudnn"
    assert message["message"].splitlines() == [
        "major performance alert, 2 series, NVIDIA H100 80GB HBM3, track main",
        "First bad: run 7. Last good: run 6.",
        "Environment: cudnn 9.1 → 9.2",
        "• softmax x=2×4: 10 µs → 15 µs (50% slower)",
        "  Algorithm: eng1 → eng7",
        "• softmax x=2×3: 10 µs → 12 µs (20% slower)",
        "  Algorithm: eng1 → eng7",
        "https://ops.example.com/alerts/1",
    ]
    assert letter.get_body(["plain"]).get_content().splitlines() == message["message"].splitlines()
    assert [bool(delivery["sent_at"]) for delivery in get(client, "/alerts/1")["deliveries"]] == [True, True]

    for _ in range(5):
        night([12, 30], env={"cudnn": "9.2"})
    assert titles(service, hook) == ["Worse now: softmax got up to 3.0× slower on cudnn"]


@on_both_databases
def test_a_failure_shows_on_the_alert_without_its_secret_and_is_retried(client, service, hook, caplog):
    caplog.set_level(logging.DEBUG)
    nobody = f"json://127.0.0.1:{free_port()}/{SECRET}"
    import_lines(client, line("fail"))
    hook.status = 500
    waits = []
    for _ in range(3):
        turn_back(service, Delivery.next_attempt_at)
        started = datetime.now(UTC)
        deliver(service, hook.url, nobody)
        waits.append(datetime.fromisoformat(get(client, "/alerts/1")["deliveries"][0]["next_attempt_at"]) - started)
    assert [wait.total_seconds() >= least for wait, least in zip(waits, (2, 4, 8), strict=True)] == [True] * 3
    errors = {delivery["target"]: delivery["error"] for delivery in get(client, "/alerts/1")["deliveries"]}
    assert errors == {"JSON 1": "it answered HTTP 500", "JSON 2": "the connection failed"}
    page = client.get("/alerts").text
    assert "it answered HTTP 500" in page
    assert "Could not notify JSON 1" in caplog.text
    assert SECRET not in page + client.get("/api/v1/alerts").text + caplog.text

    hook.status = 200
    turn_back(service, Delivery.next_attempt_at)
    assert (titles(service, hook), titles(service, hook)) == (["softmax went wrong on cudnn"], [])


def test_a_slow_target_is_waited_for_and_one_that_never_answers_is_given_up(client, service, hook):
    [usual] = read_targets(Settings(notify_urls=hook.url))
    assert usual._apprise[0].socket_read_timeout == 30
    import_lines(client, line("fail"))
    over = threading.Event()
    hook.answer = lambda _stream: over.wait()
    try:
        for _ in range(5):
            deliver(service, f"{hook.url}?rto=0.2")
            turn_back(service, Delivery.next_attempt_at)
        wait_for(lambda: len(hook.messages) >= 3, "its attempts")
    finally:
        over.set()
    [delivery] = get(client, "/alerts/1")["deliveries"]
    assert (delivery["attempts"], delivery["next_attempt_at"], delivery["sent_at"]) == (3, None, None)
    assert "did not answer in time" in client.get("/alerts/1").text


def test_a_long_message_is_split_for_a_service_that_limits_its_length(hook):
    [target] = read_targets(Settings(notify_urls=hook.url))
    limit = target._apprise[0].body_maxlen
    words = [f"case{number}" for number in range(limit // 4)]
    assert target.send("subject", "\n".join(words), good_news=False) is None
    assert max(len(message["message"]) for message in hook.messages) <= limit
    assert [word for message in hook.messages for word in message["message"].split()] == words


@pytest.mark.slow
def test_a_trickling_target_does_not_keep_the_server_from_stopping(hook, tmp_path):
    def trickle(stream):
        with suppress(OSError):
            while stream.write(b"H"):
                time.sleep(0.1)

    hook.answer = trickle
    with LiveFleet(tmp_path, notify_urls=hook.url) as fleet:
        server = fleet.serve().process
        import_lines(fleet.client, line("fail"))
        wait_for(lambda: hook.messages, "the message")
        server.terminate()
        assert server.wait(50) == 0


def test_an_alert_and_its_message_are_stored_together_or_not_at_all(client, service, monkeypatch):
    announce = filing.announce_group
    monkeypatch.setattr(filing, "announce_group", lambda s, *a, **k: (announce(s, *a, **k), s.flush(), 1 / 0))
    with pytest.raises(ZeroDivisionError):
        import_lines(client, line("fail"))
    with service.database.read() as session:
        assert (stories(client), session.scalar(select(func.count(Message.id)))) == ([], 0)


def test_a_bad_url_is_refused_by_its_number(service, hook, caplog):
    with pytest.raises(InputError, match="OPWATCH_NOTIFY_URLS: URL 2 ") as caught:
        deliver(service, hook.url, f"nonsense://{SECRET}")
    assert SECRET not in str(caught.value) + caplog.text


def test_only_main_notifies_unless_more_tracks_are_named(client, service, hook):
    import_lines(client, line("fail"), track="release-1")
    assert titles(service, hook) == []
    import_lines(client, line("fail"), track="release-2")
    assert titles(service, hook, notify_tracks="main release-*") == ["softmax went wrong on cudnn"]


def test_old_results_stay_silent_until_a_recent_one_shows_the_same(client, service, hook):
    import_lines(client, line("fail", measured_at=hours_from_now(-7 * 24 - 1)))
    assert (stories(client), titles(service, hook)) == ([("wrong", "open", 1)], [])
    for expected in (["softmax went wrong on cudnn"], []):
        import_lines(client, line("fail", measured_at=hours_from_now(0)))
        assert titles(service, hook) == expected


def test_a_known_issue_notifies_only_when_it_is_fixed(client, service, hook):
    link = {"url": "https://example.com/7"}
    import_lines(client, line("fail"))
    titles(service, hook)
    import_lines(client, line("fail", known_issue=link))
    assert (stories(client), titles(service, hook)) == ([("wrong", "resolved", 1)], [])
    for expected in (["A known issue no longer occurs"], []):
        import_lines(client, line(fixed_issue=link, measured_at=hours_from_now(0)))
        assert titles(service, hook) == expected


def test_users_text_brings_no_markup_mention_or_header(client, service, hook):
    hostile = "<!channel> @everyone <b>x</b> [y](https://example.com) *z* `w` _v_"
    fields = dict.fromkeys(("backend", "device", "variant"), hostile)
    import_lines(client, line("fail", case={"benchmark": hostile}, reason=f"a\r\nBcc: b\n# {hostile}", **fields))
    with mail_server() as mail:
        deliver(service, hook.url, mail.url + "&format=html")
    [message], [letter] = hook.messages, mail.messages
    text = message["title"] + message["message"] + letter["Subject"]
    assert "everyone" in message["title"]
    assert [
        mark
        for mark in ("<", ">", "@", "](", "//example", "*", "`", "_", "\nBcc", "\n#")
        if mark in text.replace("\u2236//", "")
    ] == []
    assert "<b>" not in letter.get_body(["html"]).get_content()
    assert inert("layer_norm x=2×3 padding=[1,2]") == "layer_norm x=2×3 padding=[1,2]"


@on_both_databases
@pytest.mark.parametrize(
    "scope", [{"op": "softmax"}, {"series_id": 1}, {"alert_id": 1}], ids=lambda scope: next(iter(scope))
)
def test_a_mute_holds_the_message_until_it_expires(client, service, hook, scope):
    import_lines(client, line("fail"))
    import_lines(client, line("fail", case={"benchmark": "other"}))
    send(client, "POST", "/mutes", until=hours_from_now(1), note="upstream knows", **scope)
    assert (titles(service, hook), titles(service, hook)) == (["other went wrong on cudnn"], [])
    assert [alert["mute"]["note"] for alert in items(client, "/alerts", muted=True)] == ["upstream knows"]
    assert ("upstream knows" in client.get("/alerts").text, "softmax went wrong" in client.get("/").text) == (
        True,
        False,
    )
    turn_back(service, Mute.until)
    assert (titles(service, hook), items(client, "/mutes")) == (["softmax went wrong on cudnn"], [])


def test_a_mute_hides_no_other_op_and_what_resolved_meanwhile_is_not_sent(client, service, hook):
    mute = send(client, "POST", "/mutes", op="softmax", until=hours_from_now(1), note="being rewritten")
    import_lines(client, line("fail"), line("fail", case={"benchmark": "other"}))
    import_lines(client, line("fail", device="A100"))
    assert titles(service, hook) == ["other went wrong on cudnn"]
    import_lines(client, line(device="A100"))
    send(client, "DELETE", f"/mutes/{mute['id']}")
    assert titles(service, hook) == []


@on_both_databases
def test_a_waiting_message_says_what_is_true_when_it_goes(client, service, hook):
    relu, gelu = ({"op": op, "x": [2]} for op in ("relu", "gelu"))
    import_lines(client, line("fail"), line("fail", case=relu))
    import_lines(client, line("fail", case=gelu))
    hook.status = 500
    deliver(service, hook.url)
    deliver(service, hook.url)
    hook.status = 200
    import_lines(client, line(case=relu), line(case=gelu))
    mute = send(client, "POST", "/mutes", alert_id=1, until=hours_from_now(1), note="not now")
    turn_back(service, Delivery.next_attempt_at)
    assert titles(service, hook) == []
    send(client, "DELETE", f"/mutes/{mute['id']}")
    assert titles(service, hook) == ["softmax went wrong on cudnn"]
    assert "relu" not in hook.messages[0]["message"]
    assert get(client, "/alerts/2")["deliveries"] == []


def test_a_far_greater_slowdown_that_joins_an_alert_is_announced(client, service, hook):
    for device, slow, expected in [
        ("A", 1.1, ["softmax got 10% slower on cudnn"]),
        ("B", 1.2, []),
        ("C", 3.0, ["Worse now: softmax got up to 3.0× slower on cudnn"]),
    ]:
        history = [(1.0, "9.1")] * 10 + [(slow, "9.2")] * 5
        import_lines(client, *(line(device=device, median_s=s, env={"cudnn": version}) for s, version in history))
        assert titles(service, hook) == expected


def test_a_bad_mute_is_refused(client):
    good = {"op": "softmax", "until": hours_from_now(1), "note": "why"}
    for change, field in [
        ({"op": None}, "alert_id"),
        ({"series_id": 1}, "alert_id"),
        ({"op": None, "alert_id": 9}, "alert_id"),
        ({"op": "sofmax"}, "op"),
        ({"until": hours_from_now(-1)}, "until"),
        ({"until": "9999-12-31T23:59:59-12:00"}, "until"),
        ({"until": "2999-01-01T00:00:00"}, "until"),
        ({"note": " "}, "note"),
    ]:
        assert refused_field(client, "POST", "/mutes", **good | change) == field
    assert (items(client, "/mutes"), client.delete("/api/v1/mutes/1").status_code) == ([], 404)


def test_a_wrong_result_can_be_acknowledged_but_only_recovery_ends_it(client):
    import_lines(client, line("fail"))
    for state in ("accepted", "resolved"):
        assert refused_field(client, "PATCH", "/alerts/1", state=state) == "state"
    send(client, "PATCH", "/alerts/1", state="acknowledged", note="mine")
    import_lines(client, line("fail", measured_at=hours_from_now(0)))
    assert stories(client) == [("wrong", "acknowledged", 1)]
    import_lines(client, line())
    assert stories(client) == [("wrong", "resolved", 1)]
    assert refused_field(client, "PATCH", "/alerts/1", state="open") == "state"
