"""Changes as pages show them, and the searches that only alerts use."""

import random

import pytest

from app.detection.early import find_early_step
from app.detection.screen import may_swing
from app.detection.swings import find_swings
from app.detection.today import current_changes
from tests.app.detection.histories import levels, noisy


@pytest.mark.parametrize("noise", [0.02, 0.03])
def test_a_rollback_falls_from_the_level_of_the_slowdown(noise):
    for seed in range(200):
        rng = random.Random(seed)
        values = [value * rng.gauss(1, noise) for value in levels((30, 100), (10, 140), (6 + seed % 25, 100))]
        fall = next(change for change in current_changes(values) if change.onset > 35)
        assert (fall.onset, fall.before, fall.after) == (40, pytest.approx(140, 0.06), pytest.approx(100, 0.06)), seed


def test_noise_and_climbs_are_no_early_step():
    assert [seed for seed in range(300) if find_early_step(noisy([1.0] * 30, "normal 2%", seed))] == []
    assert find_early_step([1.06**day for day in range(30)]) is None


def test_a_series_that_always_had_two_modes_has_not_begun_to_swing():
    values = [1.0, 1.0, 1.4, 1.4] * 20
    assert not any(find_swings(values[:end], 1.05) for end in range(3, len(values)))


def test_the_cheap_test_hides_no_swings():
    histories = [noisy([1.0] * 12 + ([1.4] * stay + [1.0] * stay) * 7, "normal 2%", stay) for stay in range(1, 9)]
    found = [values[:end] for values in histories for end in range(3, len(values)) if find_swings(values[:end], 1.05)]
    assert len(found) >= len(histories)
    assert all(may_swing(values, 1.05) for values in found)
