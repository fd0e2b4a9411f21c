"""The two questions that comparisons, the gate and alerts share: how noisy, and is it worse?"""

import random

import pytest

from app.compare.rules import standards
from app.compare.rules.judging import judge_if_steady, judge_pair
from app.compare.rules.pairing import Pair, ResultSummary
from app.rules.noise import noise_ratio
from app.rules.verdicts import (
    ALERTS_ON_WORKER_CPU,
    COMPARISON,
    GATE,
    Thresholds,
    judge_timing,
)
from opsuite.results import Result, Status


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


def tried(status="pass", checked=True, **fields):
    result = Result(case={"op": "relu", "x": [1]}, backend="mine", device="GPU", status=Status(status), **fields)
    return ResultSummary.of(result, checked)


EVERY_STANDARD = [value for name, value in vars(standards).items() if name.startswith("FOR_")]


@pytest.mark.parametrize(
    ("base", "head", "verdict"),
    [
        (tried("fail"), tried("crash"), "newly_failing"),
        (tried("error"), tried("timeout"), "newly_failing"),
        (tried("fail"), tried("error"), "newly_failing"),
        (tried("crash"), tried("fail"), "still_failing"),
        (tried("crash"), tried("timeout"), "still_failing"),
        (tried("crash"), tried(checked=False), "fixed"),
        (tried("fail"), tried(checked=False), "not_compared"),
        (tried("fail", faults=["wrong_value", "unstable"]), tried("fail", faults=["wrong_value"]), "still_failing"),
        (tried("fail", faults=["wrong_value"]), tried("fail", faults=["out_of_bounds"]), "newly_failing"),
    ],
)
def test_outcomes_that_both_went_wrong_or_were_not_checked(base, head, verdict):
    assert {judge_pair(Pair([base], [head]), standard).verdict for standard in EVERY_STANDARD} == {verdict}


def test_the_shortcut_for_steady_pairs_agrees_with_judging_whole_results():
    draw = random.Random(0)

    def some():
        spreads = {"median_s": 0.03, "baseline_s": 0.03, "launch_s": 0.15, "first_call_s": 0.5}
        measures = {name: draw.lognormvariate(0, spread) for name, spread in spreads.items() if draw.random() < 0.9}
        rare = [{"disturbed": ["hot"]}, {"status": "fail"}, {"peak_bytes": 2**21}, {"device_kind": "cpu"}]
        found = tried(**{"peak_bytes": 2**20} | measures | draw.choice(rare + [{}] * 16))
        return found._replace(**draw.choice([{"method": "wall"}, {"bits": "other"}] + [{}] * 18))

    def bare(found):
        return found._replace(whole=None)

    taken = 0
    for base, head, standard in ((some(), some(), draw.choice(EVERY_STANDARD)) for _ in range(2000)):
        if quick := judge_if_steady(Pair([bare(base)], [bare(head)]), standard):
            assert (
                judge_pair(Pair([base], [head]), standard)._replace(base=bare(base), head=bare(head), tries=quick.tries)
                == quick
            )
            taken += 1
    assert 100 < taken < 1000


def test_a_disturbed_timing_clears_nothing_in_any_comparison():
    head = [tried(median_s=2e-3), tried(median_s=2e-3), tried(median_s=1e-3, disturbed=["hot"])]
    pair = Pair([tried(median_s=1e-3)], head)
    assert {judge_pair(pair, standard).verdict for standard in EVERY_STANDARD} == {"slower"}


@pytest.mark.parametrize(
    ("base", "head", "is_looser"),
    [
        ({}, {"tolerance": "rtol=10, atol=10"}, True),
        ({"tolerance": "rtol=0.1, atol=0"}, {"tolerance": "rtol=0.1, atol=1e-05"}, True),
        ({"tolerance": "rtol=0.1, atol=1"}, {"tolerance": "rtol=0.01, atol=1"}, False),
        ({"tolerance": "bound widened 2×"}, {"tolerance": "bound widened 4×"}, True),
        ({"tolerance": "bound widened 2×"}, {"tolerance": "bound widened 2× for dx"}, False),
        ({"tolerance": "bound widened 2× for dx"}, {"tolerance": "bound widened 2×"}, True),
        ({"tolerance": "intermediates in float16"}, {"tolerance": "intermediates in bfloat16"}, True),
        ({}, {"approximate": ["exp"]}, True),
        ({"transform": False}, {"transform": True}, True),
        ({"tolerance": "rtol=10, atol=10"}, {}, False),
    ],
)
def test_which_bounds_are_looser(base, head, is_looser):
    pair = Pair([tried(median_s=1.0, **base)], [tried(median_s=1.0, **head)])
    assert judge_pair(pair, standards.FOR_GATE).verdict == ("loosened" if is_looser else "within_noise")
