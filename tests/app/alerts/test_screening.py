"""The cheap test that comes before the detector must not hide what the detector would find."""

from datetime import UTC, datetime, timedelta

from app.alerts.rules.problems import WINDOW, History, Runs
from app.alerts.rules.slowdowns import may_hold_slowdown
from app.detection import find_changes
from app.detection.screen import DRIFT_RANK, DRIFT_REACH, may_rise
from app.rules.comparable import Place, Point
from app.rules.outcomes import Outcome
from app.rules.verdicts import ALERTS
from tests.app.detection.histories import eventful, noisy

NOW = datetime.now(UTC)
HERE = Place({}, None, "stack", NOW)


def is_loaded(values):
    window = enumerate(values[-WINDOW - 1 :])
    points = [Point(n, n, NOW + timedelta(days=n), Outcome.PASS, seconds, False, HERE) for n, seconds in window]
    history = History(
        1,
        points[-1].at,
        points,
        has_first_timing=len(values) <= WINDOW,
        runs=Runs(imported=frozenset(range(WINDOW + 1))),
    )
    distant = sorted(values[:-1][-DRIFT_REACH:])
    return may_hold_slowdown(history, distant[DRIFT_RANK - 1] if len(distant) >= DRIFT_RANK else None)


def passes_screen(values):
    return is_loaded(values) and may_rise(values, len(values) - 1, ALERTS.limit())


def test_every_slowdown_passes_on_the_night_that_it_shows():
    histories = [eventful(500, seed) for seed in range(100)]
    nights = [h[: change.found_at + 1] for h in histories for change in find_changes(h) if change.direction == "slower"]
    assert len(nights) > 100
    assert [len(night) for night in nights if not passes_screen(night)] == []


def test_most_steady_series_are_spared():
    assert sum(is_loaded(noisy([1.0] * 200, "normal 2%", seed)) for seed in range(200)) < 30


def test_no_slowdown_is_hidden_where_many_points_are_judged_at_once():
    for values in (eventful(150, seed) for seed in range(200)):
        if found := [change.found_at for change in find_changes(values) if change.direction == "slower"]:
            assert may_rise(values[: found[-1] + 1], max(found[-1] - 20, 0), ALERTS.limit())
