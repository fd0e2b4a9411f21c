"""Since when, what changed and how bad it is now: what an alert says, and what triage covers."""

import io
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from tests.app.calls import SOFTMAX, get, hours_from_now, import_lines, items, line, send, softmaxes, stories
from tests.app.servers import on_both_databases

START = datetime.now(UTC) - timedelta(days=200)
RELU = {"op": "relu", "x": [2, 3]}

at_once_and_nightly = pytest.mark.parametrize("nightly", [False, True], ids=["at once", "nightly"])


def date(day):
    return (START + timedelta(days=day)).isoformat()


def day_of(point):
    return (datetime.fromisoformat(point["measured_at"]) - START).days


def days(*stretches, first=0, case=SOFTMAX, **fields):
    """Each stretch is a number of days, their time in µs or their status, and their cuDNN."""
    points = [(what, version) for count, what, version in stretches for _ in range(count)]
    return [
        line(case=case, measured_at=date(day), env={"cudnn": version}, **fields)
        | ({"status": what} if isinstance(what, str) else {"median_s": what * 1e-6})
        for day, (what, version) in enumerate(points, start=first)
    ]


def feed(client, lines, nightly=False, known=18):
    for some in [lines[:known], *([each] for each in lines[known:])] if nightly else [lines]:
        import_lines(client, *some)


def slowdowns(client, **query):
    """The first bad day, the levels in µs and the versions of each alert, oldest first."""
    return sorted(
        (
            day_of(case["first_bad"]),
            round(case["before_s"] * 1e6),
            round(case["after_s"] * 1e6),
            *alert["environment_change"].get("cudnn", {}).values(),
        )
        for alert in items(client, "/alerts", **query)
        for case in alert["worst_cases"]
    )


def changes(client):
    return [(day_of(change), change["direction"], change["shape"]) for change in items(client, "/series/1/changes")]


def timed_by(method):
    return {"low_s": 0.0, "high_s": 1.0, "min_s": 0.0, "spread": 0.0, "samples": 9, "method": method, "converged": True}


@on_both_databases
@pytest.mark.parametrize(
    ("path", "triage"),
    [
        ("/alerts/1", {"state": "accepted"}),
        ("/alerts/1", {"state": "acknowledged"}),
        ("/mutes", {"alert_id": 1}),
        ("/mutes", {"op": "softmax"}),
    ],
    ids=["accepted", "acknowledged", "muted", "op muted"],
)
def test_triage_covers_only_the_series_that_were_there(client, path, triage):
    feed(client, days((20, 10, "8.1"), (10, 13, "8.2")))
    if path == "/mutes":
        send(client, "POST", path, until=hours_from_now(1), note="known", **triage)
    else:
        send(client, "PATCH", path, **triage)
    feed(client, days((20, 10, "8.1"), (10, 200, "8.2"), case=RELU))
    [alert] = items(client, "/alerts", state="open", muted=False)
    assert (alert["id"], alert["title"]) == (2, "relu got 20.0× slower on cudnn")


def test_a_mute_on_an_alert_ends_when_it_gets_much_worse(client):
    feed(client, days((20, 10, "8.1"), (10, 11, "8.1")))
    send(client, "POST", "/mutes", alert_id=1, until=hours_from_now(1), note="slight")
    feed(client, days((5, 50, "8.1"), first=30))
    [alert] = items(client, "/alerts", muted=False)
    assert alert["worst_cases"][0]["summary"] == "10 µs → 50 µs (5.0× slower); the first bad result took 11 µs"
    assert [event["action"] for event in items(client, "/alerts/1/history")] == ["muted", "worsened"]


@at_once_and_nightly
def test_each_step_is_tied_to_its_own_upgrade(client, nightly):
    feed(client, days((20, 10, "9.1"), (10, 11, "9.2"), (10, 50, "9.3")), nightly)
    assert slowdowns(client) == [(20, 10, 11, "9.1", "9.2"), (30, 11, 50, "9.2", "9.3")]
    feed(client, days((6, 20, "9.4"), first=40), nightly, known=1)
    assert slowdowns(client) == [(20, 10, 11, "9.1", "9.2"), (30, 11, 20, "9.2", "9.3")]
    feed(client, days((5, 11, "9.5"), first=46))
    assert slowdowns(client, state="open") == [(20, 10, 11, "9.1", "9.2")]


@pytest.mark.parametrize("length", [6, 20])
def test_a_slowdown_that_was_mended_is_not_blamed_for_the_next(client, length):
    feed(client, days((20, 10, "9.1"), (length, 15, "9.2"), (20, 10, "9.3"), (6, 15, "9.4")))
    assert slowdowns(client) == [(40 + length, 10, 15, "9.3", "9.4")]


@at_once_and_nightly
@pytest.mark.parametrize("level_days", [1, 20])
def test_a_creep_is_one_drift_at_todays_level(client, nightly, level_days):
    creep = [(1, 87 * 1.01**day, "9.1") for day in range(1, 27)]
    feed(client, days((level_days, 87, "9.1"), *creep), nightly, known=8)
    [(first_bad, before, after)] = slowdowns(client)
    assert (abs(first_bad - level_days) <= 1, before, after) == (True, 87, 113)
    [alert] = items(client, "/alerts")
    assert (alert["severity"], alert["worst_cases"][0]["shape"]) == ("major", "drift")
    assert changes(client) == [(first_bad, "slower", "drift")]


def test_a_creep_beyond_what_was_accepted_alerts_again(client):
    lines = days((20, 100, "9.1"), *((1, 100 + day, "9.1") for day in range(1, 31)))
    feed(client, lines[:35])
    send(client, "PATCH", "/alerts/1", state="accepted")
    feed(client, lines[35:], nightly=True, known=1)
    assert [levels for _, *levels in slowdowns(client)] == [[100, 115], [115, 130]]
    assert stories(client) == [("slower", "accepted", 1), ("slower", "open", 1)]


@at_once_and_nightly
def test_a_rollback_is_part_of_the_history(client, nightly):
    feed(client, days((20, 10, "580"), (10, 10, "590"), (10, 15, "590"), (10, 15, "580")), nightly)
    assert (slowdowns(client), changes(client)) == ([(30, 10, 15)], [(30, "slower", "step")])


def test_a_slow_upgrade_that_was_rolled_back_is_listed_and_resolves(client):
    feed(client, days((20, 10, "580"), (10, 15, "590")))
    feed(client, days((6, 10, "580"), first=30))
    assert changes(client) == [(20, "slower", "step"), (30, "faster", "step")]
    assert stories(client) == [("slower", "resolved", 1)]


def test_a_slow_upgrade_that_only_reached_some_nodes_is_listed(client):
    feed(client, days((20, 10, "580"), *[(1, 15, "590"), (1, 10, "580")] * 6, (25, 10, "580")))
    assert (changes(client), stories(client)) == ([(20, "slower", "step")], [])


@pytest.mark.parametrize(
    "history",
    [
        ["pass 9.1", "fail 9.2", "timed 9.2", "fail 9.2"],
        ["pass 9.1", "timed 9.2", "fail 9.2"],
        ["pass 9.1", "fail 9.2", "error 9.2", "timed 9.2", "fail 9.2"],
        ["pass 9.1", "fail 9.2", "pass 9.1", "fail 9.2"],
        ["pass 9.1", "fail 9.2", *["skipped 9.2"] * 40, "fail 9.2"],
    ],
    ids=["timed between", "timed before", "timed after an error", "rolling", "long ago"],
)
@pytest.mark.parametrize("mended", [False, True], ids=["with an alert", "without"])
def test_the_page_and_the_bug_report_name_the_alerts_last_good_version(client, history, mended):
    lines = [
        line(
            "pass" if what == "timed" else what, measured_at=date(day), env={"cudnn": version}, checked=what != "timed"
        )
        for day, (what, version) in enumerate(map(str.split, history))
    ]
    feed(client, lines + days((mended, "pass", "9.3"), first=99))
    told = [(a["environment_change"], day_of(a["worst_cases"][0]["last_good"])) for a in items(client, "/alerts")]
    assert told == ([] if mended else [({"cudnn": {"before": "9.1", "after": "9.2"}}, 0)])
    page = client.get(f"/results/{len(history)}").text
    assert ('href="/results/1"' in page, "9.1 → 9.2" in page) == (True, True)
    bundle = zipfile.ZipFile(io.BytesIO(client.get(f"/results/{len(history)}/repro.zip").content))
    assert any(b"9.1" in bundle.read(name) for name in bundle.namelist() if name.endswith(".md"))


def test_a_change_of_method_is_no_change_of_speed(client):
    feed(client, days((10, 10, "9.1")) + days((10, 10, "9.1"), first=10, timing=timed_by("cuda_graph_cold_l2")))
    feed(client, days((10, 15, "9.1"), first=20, timing=timed_by("cuda_events_cold_l2")), nightly=True, known=1)
    feed(client, days((10, 5, "9.1"), first=30, timing=timed_by("cuda_events_warm_l2")))
    assert (stories(client), changes(client)) == ([], [])


@pytest.mark.parametrize("warm_s", [5, 6.5], ids=["one slows", "both slow"])
def test_a_series_that_alternates_between_methods_gets_one_alert(client, warm_s):
    def both(first, count, cold, warm, version):
        cold = days((2 * count, cold, version), first=first, timing=timed_by("cold"))[::2]
        warm = days((2 * count, warm, version), first=first, timing=timed_by("warm"))[1::2]
        return [each for pair in zip(cold, warm, strict=True) for each in pair]

    feed(client, both(0, 10, 10, 5, "9.1") + both(20, 8, 13, warm_s, "9.2"), nightly=True)
    assert (slowdowns(client), stories(client)) == ([(20, 10, 13, "9.1", "9.2")], [("slower", "open", 1)])
    feed(client, both(36, 5, 10, 5, "9.3"))
    assert stories(client) == [("slower", "resolved", 1)]


@pytest.mark.parametrize(
    ("series", "version", "files", "found_on"),
    [(3, "9.2", 1, 2), (3, "9.2", 3, 2), (2, "9.2", 1, 5), (3, "9.1", 1, 5)],
    ids=["several", "a file each", "too few", "no upgrade"],
)
def test_series_that_step_together_at_an_upgrade_alert_on_the_second_point(client, series, version, files, found_on):
    histories = [days((20, 10, "9.1"), (6, 12, version), case=case) for case in softmaxes(series)]
    feed(client, [each for history in histories for each in history[:20]])
    for point in range(1, 7):
        for file in range(files):
            feed(client, [history[19 + point] for history in histories[file::files]])
        assert stories(client) == ([("slower", "open", series)] if point >= found_on else [])
    assert {slowdown[:3] for slowdown in slowdowns(client)} == {(20, 10, 12)}


def test_a_title_names_only_what_is_still_bad_and_not_muted(client):
    gelu = {"op": "gelu", "x": [2, 3]}
    feed(client, [line("fail", 1, case=case) for case in (SOFTMAX, RELU, gelu)])
    feed(client, [line(day=2, case=gelu)])
    mute = send(client, "POST", "/mutes", op="relu", until=hours_from_now(1), note="known")
    assert get(client, "/alerts/1")["title"] == "softmax went wrong on cudnn"
    assert all("softmax went wrong on" in client.get(path).text for path in ("/", "/runs/1", "/results/1"))
    assert ", softmax went wrong" not in client.get("/runs/1").text
    send(client, "DELETE", f"/mutes/{mute['id']}")
    assert get(client, "/alerts/1")["title"] == "relu, softmax went wrong on cudnn"


@on_both_databases
def test_accepting_that_a_case_is_unsupported_ends_its_other_alerts(client):
    feed(client, [line(day=1), line(day=1, variant="eng1"), line("fail", 2), line("fail", 2, variant="eng1")])
    feed(client, [line("unsupported", 3)])
    send(client, "PATCH", "/alerts/2", state="accepted")
    feed(client, [line("unsupported", 4)])
    assert stories(client) == [("wrong", "resolved", 2), ("not_run", "accepted", 1)]
    assert items(client, "/series", status="failing") == []
    feed(client, [line("fail", 5)])
    assert stories(client, state="open") == [("wrong", "open", 1)]


@on_both_databases
def test_a_removed_variant_is_failing_no_more_until_it_returns(client):
    def failing():
        return len(items(client, "/series", status="failing")), "status=failing" in client.get("/").text.split(
            "<table"
        )[1]

    feed(client, [line(day=1, variant="eng0"), line("fail", 1, variant="eng1")])
    assert failing() == (1, True)
    feed(client, [line(day=2, variant="eng0")])
    assert (failing(), stories(client)) == ((0, False), [("wrong", "resolved", 1)])
    feed(client, [line(day=3, variant="eng0"), line("fail", 3, variant="eng1")])
    assert (failing(), stories(client, state="open")) == ((1, True), [("wrong", "open", 1)])


@pytest.mark.parametrize("forced", ["cuda_events_with_launch_cold_l2", "cuda_events_all_streams_cold_l2"])
@pytest.mark.parametrize(("micros", "symptom"), [(100, "slower"), (10, "method_changed")])
def test_a_change_of_method_that_the_kernel_caused_is_a_finding(client, forced, micros, symptom):
    usual = timed_by("cuda_events_cold_l2")
    feed(client, days((10, 10, "9.1"), timing=usual))
    feed(client, days((10, micros, "9.2"), first=10, timing=timed_by(forced)))
    assert stories(client) == [(symptom, "open", 1)]
    assert f"from cuda_events_cold_l2 to {forced}" in get(client, "/alerts/1")["worst_cases"][0]["summary"]
    feed(client, days((2, 10, "9.3"), first=20, timing=usual))
    assert stories(client) == [(symptom, "resolved", 1)]
