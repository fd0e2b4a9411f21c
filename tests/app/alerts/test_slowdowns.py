"""Performance alerts on imported histories, which are judged on their points alone."""

import random
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from sqlalchemy import event

from app.alerts.rules.problems import WINDOW
from app.detection import LOOKBACK, find_slowdowns
from app.storage.results import history
from tests.app.calls import get, import_lines, items, line, refused_field, send, softmaxes, stories
from tests.app.servers import on_both_databases

STEADY = [1.0] * 12


@pytest.fixture
def measure(client):
    """Import one history for each case, as the nights that follow those before."""
    nights = (datetime(2010, 1, 1, tzinfo=UTC) + timedelta(days=day) for day in count())

    def import_nights(*histories, track="main", **fields):
        lines = [
            line(case=case, median_s=seconds, measured_at=night.isoformat(), **fields)
            for timings, night in zip(zip(*histories, strict=True), nights, strict=False)
            for case, seconds in zip(softmaxes(len(timings)), timings, strict=True)
        ]
        return import_lines(client, *lines, track=track)

    return import_nights


def nightly(measure, *histories, **fields):
    for timings in zip(*histories, strict=True):
        measure(*([seconds] for seconds in timings), **fields)


def levels(client, alert_id):
    return [
        (round(c["before_s"], 2), round(c["after_s"], 2)) for c in get(client, f"/alerts/{alert_id}")["worst_cases"]
    ]


@on_both_databases
def test_a_step_alerts_on_its_fifth_point_resolves_and_can_come_again(client, measure):
    measure(STEADY)
    nightly(measure, [9.0, 1.0, 1.0, 1.2, 1.2, 1.2, 1.2])
    assert stories(client) == []
    nightly(measure, [1.2] * 3)
    [alert] = items(client, "/alerts", kind="performance")
    assert (alert["last_good_run_id"], alert["first_bad_run_id"], levels(client, 1)) == (4, 5, [(1.0, 1.2)])
    nightly(measure, [1.0] * 6)
    assert stories(client) == [("slower", "resolved", 1)]
    nightly(measure, [1.2] * 5)
    assert stories(client) == [("slower", "resolved", 1), ("slower", "open", 1)]


def test_an_accepted_slowdown_is_the_baseline_of_the_next(client, measure):
    measure(STEADY + [1.2] * 5)
    assert (
        send(client, "PATCH", "/alerts/1", state="accepted", note="the price of a fix")["note"] == "the price of a fix"
    )
    nightly(measure, [1.2] * 5 + [1.5] * 5)
    assert stories(client) == [("slower", "accepted", 1), ("slower", "open", 1)]
    assert levels(client, 2) == [(1.2, 1.5)]


def test_a_second_slowdown_deepens_its_alert_and_reopens_it(client, measure):
    measure(STEADY + [1.1] * 8)
    send(client, "PATCH", "/alerts/1", state="acknowledged")
    nightly(measure, [2.0] * 5)
    assert (stories(client), levels(client, 1)) == ([("slower", "open", 1)], [(1.0, 2.0)])


@pytest.mark.slow
def test_a_drift_is_one_alert_on_the_night_that_the_detector_finds_it(client, measure):
    noise = random.Random(1)
    timings = [(1 + max(day - 60, 0) * 0.002) * noise.gauss(1, 0.005) for day in range(140)]
    measure(timings[:80])
    for length in range(81, 141):
        measure(timings[length - 1 : length])
        assert len(stories(client)) == bool(find_slowdowns(timings[:length]))
    assert stories(client) == [("slower", "open", 1)]


@pytest.mark.parametrize("upgrade", [{}, {"cudnn": "9.2"}], ids=["unexplained", "upgrade"])
def test_a_noisier_series_joins_the_alert_when_it_is_found_later(client, measure, upgrade):
    measure([1.0] * 30, [1.0, 1.02, 0.98] * 10)
    nightly(measure, [1.5] * 5, [1.0, 1.12, 1.1, 1.12, 1.1], env=upgrade)
    assert stories(client) == [("slower", "open", 1)]
    nightly(measure, [1.5] * 3, [1.12, 1.1, 1.12], env=upgrade)
    assert stories(client) == [("slower", "open", 2)]


def test_a_back_filled_history_is_judged_whole(client, measure):
    over = [1.0] * 50 + [1.5] * 50 + [1.0] * 700
    measure([1.0] * 20 + [1.5] * 780, over, [1.0] * 400 + [1.5] * 400)
    assert stories(client) == [("slower", "open", 1)] * 2
    assert {items(client, "/series", alert=key)[0]["case"]["x"][1] for key in (1, 2)} == {3, 5}


def test_an_improvement_is_shown_and_opens_nothing(client, measure):
    measure(STEADY)
    measure([0.5] * 6, env={"cudnn": "9.2"})
    [change] = items(client, "/series/1/changes")
    assert (change["direction"], change["run_id"], list(change["environment_change"])) == ("faster", 2, ["cudnn"])
    assert "50% faster" in client.get("/series/1").text
    assert stories(client) == []


def test_a_track_is_judged_against_its_own_history(client, measure):
    measure(STEADY)
    measure([2.0] * 12, track="branch")
    assert stories(client) == []
    measure([3.0] * 5, track="branch")
    assert (stories(client, track="main"), stories(client, track="branch")) == ([], [("slower", "open", 1)])


def test_disturbed_timings_blame_their_node_and_no_kernel(client, measure):
    measure(STEADY, STEADY, env={"host": "a"})
    nightly(measure, [2.0] * 2, [2.0] * 2, env={"host": "a"}, disturbed=["throttled by heat"])
    assert stories(client) == []
    nightly(measure, [2.0] * 4, [2.0] * 4, env={"host": "a"}, disturbed=["throttled by heat"])
    measure([1.0], [1.0], env={"host": "b"})
    assert stories(client) == [("disturbed_node", "open", 2)]
    assert "throttled by heat" in client.get("/alerts").text
    measure([1.0], [1.0], env={"host": "a"})
    assert stories(client) == [("disturbed_node", "resolved", 2)]


@on_both_databases
def test_a_series_threshold_beats_its_ops(client, measure):
    measure(STEADY, STEADY)
    send(client, "PUT", "/thresholds", op="softmax", min_change=0.1)
    of_op = send(client, "PUT", "/thresholds", op="softmax", min_change=0.5)
    send(client, "PUT", "/thresholds", series_id=2, min_change=0.02)
    assert [rule["min_change"] for rule in items(client, "/thresholds")] == [0.5, 0.02]
    timings = {
        series["id"]: [1.3 if series["id"] == 1 else 1.03] * 5
        for series in sorted(items(client, "/series"), key=lambda s: s["name"])
    }
    measure(*timings.values())
    assert [series["id"] for series in items(client, "/series", alert=1)] == [2]
    send(client, "DELETE", f"/thresholds/{of_op['id']}")
    assert stories(client) == [("slower", "open", 2)]


def test_a_bad_threshold_is_refused(client):
    for body, field in [
        ({"min_change": 0.1}, "op"),
        ({"op": "sofmax", "min_change": 0.1}, "op"),
        ({"series_id": 9, "min_change": 0.1}, "series_id"),
        ({"op": "softmax", "min_change": 0}, "min_change"),
    ]:
        assert refused_field(client, "PUT", "/thresholds", **body) == field
    assert items(client, "/thresholds") == []


@on_both_databases
def test_a_new_point_costs_the_same_however_long_the_history_and_many_the_series(service, measure, monkeypatch):
    statements, loaded = [], []
    event.listen(service.database.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    point = history.Point
    monkeypatch.setattr(history, "Point", lambda *fields: loaded.append(1) or point(*fields))

    def cost(track, series, length, newest):
        measure(*[[1.0] * length] * series, track=track)
        statements.clear()
        loaded.clear()
        measure(*[[newest]] * series, track=track)
        return len(statements), len(loaded) // series

    assert cost("a", 1, LOOKBACK + 10, 2.0) == cost("b", 3, 2 * LOOKBACK, 2.0)
    for_the_days_summary = 2
    assert cost("c", 1, 200, 1.0)[1] == WINDOW + 1 + for_the_days_summary


def test_an_imported_rolling_upgrade_is_not_taken_for_noise(client, measure):
    measure(STEADY, env={"cudnn": "9.1"})
    for upgraded in range(1, 13):
        measure([1.2], env={"cudnn": "9.2"})
        measure([1.0], env={"cudnn": "9.1"})
        assert stories(client) == ([("slower", "open", 1)] if upgraded >= 5 else [])


@pytest.mark.parametrize(("baseline", "factor"), [(1, 10), (4, 10), (2, 1.2), (4, 1.2)])
def test_a_step_among_the_first_timings_alerts(client, measure, baseline, factor):
    measure([1.0] * baseline + [factor] * 5)
    assert (stories(client), levels(client, 1)) == ([("slower", "open", 1)], [(1.0, factor)])
    assert [change["direction"] for change in items(client, "/series/1/changes")] == ["slower"]


def test_a_series_that_is_clearly_back_for_two_runs_has_recovered_and_can_relapse(client, measure):
    measure(STEADY + [2.0] * 30)
    nightly(measure, [1.0])
    assert (stories(client), levels(client, 1)) == ([("slower", "open", 1)], [(1.0, 2.0)])
    nightly(measure, [1.0])
    assert stories(client) == [("slower", "resolved", 1)]
    nightly(measure, [2.0] * 5)
    assert stories(client) == [("slower", "resolved", 1), ("slower", "open", 1)]


def test_an_alert_shows_todays_time(client, measure):
    measure(STEADY + [9.0] * 6)
    nightly(measure, [1.3] * 2)
    assert get(client, "/alerts/1")["title"] == "softmax got 30% slower on cudnn"


@pytest.mark.parametrize("stay", [1, 3, 6, 12])
@pytest.mark.slow
def test_a_series_that_swings_is_called_unstable_once(client, measure, stay):
    measure(STEADY)
    for _ in range(60 // stay):
        measure([1.4] * stay)
        measure([1.0] * stay)
    slowdowns = [("slower", "resolved", 1)] * (2 if stay >= 5 else 0)
    assert stories(client) == [*slowdowns, ("unstable", "open", 1)]
    assert "swings between 1 s and 1.4 s" in client.get("/alerts").text


@pytest.mark.parametrize(("settles_at", "later"), [(1.0, []), (1.4, [("slower", "open", 1)])])
def test_an_unstable_series_recovers_or_is_slower_once_it_settles(client, measure, settles_at, later):
    measure(STEADY + [1.4, 1.4, 1.0, 1.0] * 4)
    measure([settles_at] * 21)
    assert stories(client) == [("unstable", "resolved", 1), *later]


def test_an_unstable_series_still_alerts_above_its_upper_level(client, measure):
    measure(STEADY + [1.4, 1.4, 1.0, 1.0] * 4)
    measure([3.0] * 5)
    assert (stories(client), levels(client, 2)) == ([("unstable", "open", 1), ("slower", "open", 1)], [(1.4, 3.0)])


@on_both_databases
def test_a_new_point_costs_the_same_however_long_its_series_has_been_in_trouble(measure, client, monkeypatch):
    loaded, point = [], history.Point
    monkeypatch.setattr(history, "Point", lambda *fields: loaded.append(1) or point(*fields))

    def cost(length):
        measure(STEADY + [2.0] * length, track=str(length))
        measure([None] * length, status="fail", track=str(length))
        loaded.clear()
        measure([None], status="fail", track=str(length))
        return len(loaded)

    assert cost(LOOKBACK + 10) == cost(2 * LOOKBACK)
    assert sorted(stories(client)) == [("slower", "open", 1)] * 2 + [("wrong", "open", 1)] * 2
