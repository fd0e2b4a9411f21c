"""When a slowdown is over, by the alerts' rules."""

import random

import pytest

from app.alerts.rules.derive import find_problems
from benchmarks.alert_onsets import nightly_history
from tests.app.detection.histories import levels


def endings(values):
    return [problem.ending for problem in find_problems(nightly_history(values)).problems if problem.reported_at]


@pytest.mark.parametrize(
    ("newest", "ending"),
    [
        ([1.0], None),
        ([1.0, 1.3, 1.0], None),
        ([1.0, 1.0], "recovered"),
        ([1.04, 0.5], "recovered"),
        ([1.1] * 20, None),
        ([0.0] * 20, None),
    ],
)
def test_two_timings_at_the_old_level_end_a_clear_slowdown(newest, ending):
    assert endings(levels((20, 1), (10, 1.3)) + newest) == [ending]


def test_a_small_slowdown_must_be_halved_in_four_of_five_timings():
    slight = levels((20, 1), (10, 1.055))
    assert endings(slight + [1.045] * 9) == endings(slight + [1.02] * 3) == [None]
    assert endings([*slight, 1.02, 1.055, 1.02, 1.02, 1.02]) == ["recovered"]


def test_noise_neither_ends_nor_repeats_a_slowdown():
    for seed in range(30):
        rng = random.Random(seed)
        assert endings([value * rng.gauss(1, 0.02) for value in levels((30, 1), (100, 1.12))]) == [None], seed
