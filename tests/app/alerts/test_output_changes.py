"""Outputs that change though they stay right: in histories, comparisons and alerts."""

import csv
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from app.storage.db.tables import Message
from opsuite.results import Status
from tests.app.calls import get, import_lines, items, line, refused_field, send, softmaxes, stories
from tests.app.servers import on_both_databases

CHANGED, VARIES = "output_changed", "no_longer_deterministic"


def giving(word):
    """`a` is an output, `a?` one that varied between calls, `a/2` one from other inputs, and `-` a failure."""
    output, _, inputs = word.partition("/")
    fingerprint = {"inputs": inputs or "1", "output": output.rstrip("?"), "deterministic": "?" not in output}
    return {"status": "fail"} if word == "-" else {"fingerprint": fingerprint}


def nights(client, words, first=1, count=1):
    for day, word in enumerate(words.split(), first):
        fields = {"day": day, "env": {"commit": f"c{day}", "host": f"h{day}"}} | giving(word)
        import_lines(client, *(line(case=case, **fields) for case in softmaxes(count)))


def watch(client, **scope):
    return client.put("/api/v1/output-watches", json=scope).raise_for_status().json()


@pytest.mark.parametrize(
    ("history", "marks"),
    [
        ("a a b b a", [(CHANGED, 2, 3), (CHANGED, 4, 5)]),
        ("a b/2 c/3", []),
        ("a b/2 a b/2 c", [(CHANGED, 3, 5)]),
        ("a - b", [(CHANGED, 1, 3)]),
        ("a? b? c", []),
        ("a b? c d e? f", [(VARIES, 1, 2)]),  # c, d and f repeated themselves by luck
        ("a? b b c", [(CHANGED, 3, 4)]),
    ],
)
def test_a_history_marks_only_what_it_can_tell(client, history, marks):
    nights(client, history)
    found = items(client, "/series/1/output-changes")
    assert [(mark["change"], mark["previous_result_id"], mark["result_id"]) for mark in found] == marks
    assert stories(client, kind="output") == []


def test_stacks_that_alternate_show_one_change(client):
    watch(client)
    for day, (word, version) in enumerate(zip("aababab", "1121212", strict=True), 1):
        import_lines(client, line(day=day, env={"cudnn": version, "host": version}, **giving(word)))
    [mark] = items(client, "/series/1/output-changes")
    assert mark["environment_change"] == {"cudnn": {"before": "1", "after": "2"}}
    assert stories(client) == [(CHANGED, "open", 1)]
    assert "Outputs that changed but are still correct" in client.get("/series/1").text
    assert ["Output changed." in client.get(f"/results/{n}").text for n in (2, 3, 4)] == [False, True, False]


def test_a_comparison_marks_and_filters_them(client):
    def side(words, **query):
        lines = (line(case=case, median_s=1.0, **giving(word)) for case, word in zip(softmaxes(6), words, strict=True))
        import_lines(client, *lines, **query)

    side(["a", "a", "a", "a?", "a", "a"])
    side(["a", "b/2", "b", "b", "a?", "-"], track="pr")
    side(["b"] * 6, track="elsewhere", device="another GPU")
    for sides in ("base=run:1&head=run:2", "base=track:main&head=track:pr"):
        reply = get(client, f"/compare?{sides}")
        assert reply["output_changes"] == {CHANGED: 1, VARIES: 1}
        assert [pair["output_change"] for pair in reply["items"]] == [None, CHANGED, VARIES, None, None, None]
    [row] = csv.DictReader(client.get(f"/api/v1/exports/compare?{sides}&output={CHANGED}").text.splitlines())
    assert (row["verdict"], row["output_change"]) == ("within_noise", CHANGED)
    assert "no longer deterministic" in client.get(f"/compare?{sides}").text
    assert get(client, "/compare?base=run:1&head=run:3")["output_changes"] == {CHANGED: 0, VARIES: 0}


@on_both_databases
def test_a_watched_change_is_one_alert_until_it_is_undone_or_accepted(client):
    watch(client, op="softmax")
    nights(client, "a a b b c", count=3)
    [alert] = items(client, "/alerts")
    assert (alert["title"], alert["series_count"]) == ("The output of softmax changed on cudnn", 3)
    assert alert["environment_change"] == {"commit": {"before": "c2", "after": "c3"}}
    assert "output changed on the same inputs" in client.get("/alerts/1").text
    nights(client, "a", 6, count=3)
    assert stories(client) == [(CHANGED, "resolved", 3)]
    nights(client, "d", 7, count=3)
    send(client, "PATCH", "/alerts/2", state="accepted")
    nights(client, "d", 8, count=3)
    assert stories(client)[1:] == [(CHANGED, "accepted", 3)]
    nights(client, "e e? f? g", 9, count=3)
    assert stories(client)[2:] == [(CHANGED, "open", 3), ("nondeterministic", "open", 3)]
    nights(client, "g", 13, count=3)
    assert stories(client)[3:] == [("nondeterministic", "resolved", 3)]


def test_only_watched_series_alert_and_the_message_names_the_change(service, client, gpus):
    gpus.install("a", lambda _: {"status": Status.PASS, "error_share": 0.4} | giving("a"))
    gpus.run_on("a", softmaxes(2))
    assert watch(client, series_id=2) == watch(client, series_id=2)
    gpus.install("a", lambda _: {"status": Status.PASS, "error_share": 0.2} | giving("b"), cudnn="9.2")
    gpus.run_on("a", softmaxes(2))
    assert stories(client) == [(CHANGED, "open", 1)]
    with service.database.read() as session:
        [body] = session.scalars(select(Message.body))
    assert "cudnn 9.1 → 9.2" in body
    assert "worst error 40% → 20%" in body
    assert refused_field(client, "PUT", "/output-watches", op="sofmax") == "op"
    send(client, "DELETE", "/output-watches/1")
    assert items(client, "/output-watches") == []


def test_an_alert_follows_old_files_and_exclusions(client):
    watch(client)
    nights(client, "a")
    nights(client, "b", 5)
    nights(client, "b", 3)
    [alert] = items(client, "/alerts")
    assert alert["environment_change"] == {"commit": {"before": "c1", "after": "c3"}}
    period = {"since": "2026-01-01T00:00:00Z", "until": (datetime.now(UTC) + timedelta(days=1)).isoformat()}
    send(client, "POST", "/exclusions", node="h1", note="a faulty node", **period)
    assert stories(client) == []


def test_an_output_that_moves_back_and_forth_on_one_stack_alerts_once(client):
    watch(client)
    for day, word in enumerate("ababab", 1):
        import_lines(client, line(day=day, **giving(word)))
    assert len(stories(client)) == 1


@on_both_databases
def test_the_mark_of_batch_invariance_is_stored_exported_and_shown(client):
    marks = [{"batch_invariant": True}, {"batch_invariant": False}, {}]
    fingerprints = [giving("a")["fingerprint"] | mark for mark in marks]
    import_lines(client, *(line(case=c, fingerprint=f) for c, f in zip(softmaxes(3), fingerprints, strict=True)))
    assert [get(client, f"/results/{n}")["fingerprint"] for n in (1, 2, 3)] == fingerprints
    pages = [client.get(f"/results/{n}").text for n in (1, 2, 3)]
    assert [("Batch invariance" in page, "depend on its batch" in page) for page in pages] == [
        (True, False),
        (True, True),
        (False, False),
    ]
