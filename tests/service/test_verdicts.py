"""The two questions that comparisons, the gate and alerts share: how noisy, and is it worse?"""

import random

import pytest

from app.rules.noise import noise_ratio
from app.rules.outcomes import Outcome
from app.rules.verdicts import (
    ALERTS_ON_WORKER_CPU,
    COMPARISON,
    GATE,
    Thresholds,
    judge_outcome,
    judge_timing,
)


def test_normal_noise_is_rarely_exceeded_and_not_overstated():
    draw = random.Random(0)
    histories = [[draw.lognormvariate(0, 0.02) for _ in range(21)] for _ in range(300)]
    ratios = [noise_ratio(history[:-1]) for history in histories]
    assert sum(history[-1] / history[-2] > ratio for history, ratio in zip(histories, ratios, strict=True)) <= 6
    assert 1.06 < sorted(ratios)[150] < 1.11  # three deviations of a difference are 8.9%


@pytest.mark.parametrize(
    "timings",
    [[10] * 6 + [13] * 6, [10, 10, 30, 10, 10], [10 * 1.01**day for day in range(20)]],
    ids=["step", "spike", "drift"],
)
def test_a_change_is_not_noise(timings):
    assert noise_ratio(timings) < 1.05


def test_a_second_mode_is_noise_and_four_timings_tell_nothing():
    assert noise_ratio([10, 10, 13] * 6) > 1.3
    assert noise_ratio([13, 13, 10] * 6) > 1.3
    assert noise_ratio([10] * 4) is None


def test_a_policy_sets_the_smallest_change_and_the_most_noise():
    assert [judge_timing(1, head, COMPARISON) for head in (1.049, 1.05, 0.95)] == ["within_noise", "slower", "faster"]
    assert [judge_timing(1, 1.6, policy, noise=2) for policy in (COMPARISON, GATE)] == ["within_noise", "slower"]
    assert judge_timing(1, 1.5, ALERTS_ON_WORKER_CPU) == "slower"
    assert judge_timing(1, 1.5, ALERTS_ON_WORKER_CPU, explained=False) == "within_noise"
    chosen = Thresholds(by_series={7: 0.3}, by_op={"relu": 0.2})
    scopes = [("relu", 7), ("relu", 8), ("gelu", None)]
    assert [chosen.apply(GATE, *scope).min_change for scope in scopes] == [0.3, 0.2, 0.05]


@pytest.mark.parametrize(
    ("base", "head", "verdict"),
    [
        ("fail", "crash", "newly_failing"),
        ("error", "timeout", "newly_failing"),
        ("crash", "fail", "still_failing"),
        ("crash", "timeout", "still_failing"),
        ("crash", "timed", "fixed"),
        ("fail", "timed", "not_compared"),
    ],
)
def test_outcomes_that_both_went_wrong_or_were_not_checked(base, head, verdict):
    assert judge_outcome(Outcome(base), Outcome(head)) == verdict
