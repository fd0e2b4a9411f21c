"""Peak memory, first calls and a baseline's turns, without PyTorch."""

import time
import tracemalloc
from collections import Counter
from contextlib import nullcontext
from itertools import groupby

import numpy as np
import pytest

from opsuite import Backend
from opsuite.cases.problem import built_in_problem
from opsuite.devices import open_device
from opsuite.evaluation.evaluate import Evaluation, Options
from opsuite.evaluation.usage import MOST_NAMES, Usage, watching_numpy
from opsuite.results import Status
from opsuite.timing.clocks import HostClock
from opsuite.timing.turns import SHARE, WANTED_SAMPLES, Contender, Turns

ELEMENTS = 1000
BYTES = 4 * ELEMENTS


def result_of(kernel, **declared):
    backend = Backend("mine")
    backend.kernel("relu", **declared)(kernel)
    problem = built_in_problem({"op": "relu", "x": [ELEMENTS]})
    (result,) = Evaluation(problem, backend, open_device("numpy"), Options()).results()
    assert result.status is Status.PASS, result.reason
    return result


def with_temporaries(x):
    litter = [str(number) for number in range(1000)]
    doubled = x + x
    del doubled, litter
    return np.maximum(x.copy(), x * 0)


def in_foreign_memory(x):
    return np.maximum(x, 0, out=np.frombuffer(bytearray(x.nbytes), x.dtype))


@pytest.mark.parametrize(
    ("kernel", "declared", "peak"),
    [
        (lambda x: np.maximum(x, 0), {}, BYTES),
        (lambda x, out: np.maximum(x, 0, out=out), {}, BYTES),
        (lambda x, out, workspace: np.maximum(x, 0, out=out), {"workspace": lambda x: 500}, BYTES + 500),
        (with_temporaries, {}, 3 * BYTES),
    ],
)
def test_peak_memory_counts_outputs_temporaries_and_workspace_but_no_guards_or_objects(kernel, declared, peak):
    first, second = (result_of(kernel, **declared).peak_bytes for _ in range(2))
    assert first == second
    assert peak <= first <= peak + 16  # NumPy makes an array of the 0


def test_memory_that_cannot_be_seen_is_unknown():
    assert result_of(in_foreign_memory).peak_bytes is None
    tracemalloc.start()
    try:
        with watching_numpy() as usage:
            np.ones(ELEMENTS)
        assert (usage.peak_bytes, tracemalloc.is_tracing()) == (None, True)
    finally:
        tracemalloc.stop()


def test_the_first_call_includes_compiling():
    waits = iter([0.2])
    result = result_of(lambda x: (time.sleep(next(waits, 0)), np.maximum(x, 0))[1])
    assert result.first_call_s >= 0.2 > result.median_s


def test_an_activity_is_bounded_and_keeps_the_total():
    launches = Counter({f"{number}{'k' * 500}": number for number in range(1, 1000)})
    activity = Usage(
        launches=launches, tuned={str(n): dict.fromkeys(map(str, range(99)), 1) for n in range(99)}
    ).activity
    assert (len(activity["launches"]), sum(activity["launches"].values())) == (MOST_NAMES + 1, launches.total())
    assert len(str(activity)) < 4000


def take_turns(monkeypatch, kernel_s, baseline_s, samples, spare_s=0.0):
    """On a simulated clock. Gives who ran in which order, and the baseline's median."""
    now, order = [0.0], []
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr("opsuite.timing.clocks.perf_counter_ns", lambda: now[0] * 1e9)
    monkeypatch.setattr(HostClock, "at_full_speed", lambda _: True)

    def baseline():
        now[0] += baseline_s * (3 if order[-1] == "kernel" and baseline_s < 0.01 else 1)  # with cold caches
        order.append("baseline")

    contender = Contender(baseline, None, open_device("numpy"), nullcontext, spare_s)
    turns = Turns(contender, lambda *_: HostClock(), lambda: None)
    for _ in range(samples):
        order.append("kernel")
        turns.after_sample(kernel_s)
    turns.finish(at_full_speed=True)
    return order, turns.median_s


@pytest.mark.parametrize("baseline_s", [1e-5, 1e-4, 3e-3])
def test_a_baseline_takes_turns_with_warm_caches_and_within_its_share(monkeypatch, baseline_s):
    order, median_s = take_turns(monkeypatch, 1e-4, baseline_s, 1000)
    assert median_s == pytest.approx(baseline_s)
    assert len(list(groupby(order))) >= 8
    assert order.count("baseline") * baseline_s <= SHARE * 0.1


def test_a_slow_baseline_gets_one_call_and_more_only_from_spare_time(monkeypatch):
    order, median_s = take_turns(monkeypatch, 1e-4, 5.0, 1000)
    assert (order.count("baseline"), median_s) == (1, pytest.approx(5.0))
    assert take_turns(monkeypatch, 1e-4, 5.0, 1000, spare_s=1000)[0].count("baseline") == WANTED_SAMPLES


def test_check_shows_the_measures_and_refuses_an_unknown_baseline(check):
    cases = [{"op": "relu", "x": [ELEMENTS]}]
    assert "peak memory" in check(cases=cases, backend="numpy").output
    refused = check("--baseline", "nunpy", cases=cases, backend="numpy")
    assert "did you mean 'numpy'" in refused.output
