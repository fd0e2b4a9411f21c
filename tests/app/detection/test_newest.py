import math

import pytest

from app.detection import LOOKBACK, Baseline, find_baseline, is_confirmed, is_suspicious
from tests.app.detection.histories import eventful, levels, noisy


def test_a_baseline_needs_five_usable_points():
    assert find_baseline([]) is None
    assert find_baseline([2, 2, 0, math.nan, 2, 2]) is None
    assert find_baseline([2] * 5) == Baseline(level=2, low=2, high=2, slow_limit=pytest.approx(2.1))


@pytest.mark.parametrize("kind", ["normal 2%", "normal 15%", "two equal modes", "timer ticks"])
def test_the_band_holds_nearly_all_of_the_noise(kind):
    values = noisy([1.0] * 1000, kind)
    baseline = find_baseline(values)
    assert 0.4 < baseline.low < baseline.high < 2
    assert sum(baseline.low <= value <= baseline.high for value in values) >= 950


@pytest.mark.parametrize(
    ("tail", "level"),
    [((4, 1.5), 1), ((5, 1.5), 1.5), ((10, 0.5), 1), ((11, 0.5), 0.5)],
    ids=["burst", "slowdown", "fast spell", "improvement"],
)
def test_the_baseline_follows_lasting_changes_only(tail, level):
    assert find_baseline(levels((40, 1), tail)).level == level


def test_the_look_back_gives_the_same_baseline():
    values = eventful(2000, seed=1)
    assert find_baseline(values[-LOOKBACK:]) == find_baseline(values)


@pytest.mark.parametrize(
    ("kind", "newest", "suspicious"),
    [
        ("quiet", 1.08, True),
        ("quiet", 1.04, False),
        ("quiet", 0.5, False),
        ("quiet", math.inf, False),
        ("quiet", math.nan, False),
        ("normal 5%", 1.08, False),
        ("normal 5%", 1.4, True),
        ("two equal modes", 1.35, False),
    ],
)
def test_a_point_is_suspicious_when_it_matters_and_is_outside_the_noise(kind, newest, suspicious):
    assert is_suspicious([*noisy([1.0] * 60, kind), newest]) is suspicious


def test_suspicion_follows_the_threshold():
    assert is_suspicious([1.0] * 5 + [1.03], min_change=0.02)
    assert not is_suspicious([1.0] * 5 + [1.1], min_change=0.2)


@pytest.mark.parametrize("values", [[], [9.0], [1.0, 1.0, 9.0]])
def test_nothing_is_suspicious_without_a_baseline(values):
    assert not is_suspicious(values)


@pytest.mark.parametrize(
    ("remeasured", "confirmed"),
    [
        ([1.2, 1.2], True),
        ([1.07, 1.04, 1.06], True),
        ([1.2, math.nan, 1.2], True),
        ([1.2, 1.0, 1.2], False),
        ([1.04, 1.04, 9], False),
        ([1.2, math.inf], False),
        ([1.2], False),
        ([], False),
    ],
)
def test_remeasurements_confirm_when_most_are_slow_and_none_is_normal(remeasured, confirmed):
    assert is_confirmed(find_baseline([1.0] * 20), remeasured) is confirmed
