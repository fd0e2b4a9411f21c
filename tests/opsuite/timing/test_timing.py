"""None of these depends on how fast this machine is: samples are generated or recorded."""

import itertools
import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from opsuite.timing.clocks import HostClock
from opsuite.timing.measure import measure
from opsuite.timing.pace import Pace, Patience
from opsuite.timing.stopping import Rule, should_stop, summarise

RULE = Rule()
# Consecutive samples, in nanoseconds, of three kernels of the numpy backend on a virtual AMD EPYC.
RECORDED = json.loads((Path(__file__).parents[2] / "data" / "cpu_samples.json").read_text())


def replay(stream, rule=RULE):
    samples, elapsed = [], 0.0
    for sample in stream:
        samples.append(sample)
        elapsed += sample
        if should_stop(samples, elapsed, rule):
            return summarise(samples), elapsed
    raise AssertionError("the rule never stopped")


def noisy(median, deviation, seed):
    return median * np.random.default_rng(seed).lognormal(0, deviation, 10_000)


def test_a_summary_of_known_samples():
    summary = summarise([float(n) for n in range(100, 0, -1)])
    # The textbook 95% interval for the median of 100 samples runs from the 40th to the 61st.
    assert (summary.median, summary.low, summary.high, summary.minimum, summary.count) == (50.5, 40, 61, 1, 100)
    assert summary.spread == pytest.approx(0.97, abs=0.03)


def test_the_interval_holds_the_true_median_19_times_in_20():
    summaries = [summarise(noisy(1.0, 0.3, seed)[:40]) for seed in range(1000)]
    assert 0.94 <= np.mean([summary.low <= 1 <= summary.high for summary in summaries]) <= 0.985


def test_more_noise_takes_more_samples_for_the_same_precision():
    quiet, loud = ([replay(noisy(2e-4, deviation, seed))[0] for seed in range(30)] for deviation in (0.005, 0.04))
    assert max(summary.count for summary in quiet) < np.median([summary.count for summary in loud])
    assert np.mean([abs(summary.median / 2e-4 - 1) <= 0.005 for summary in quiet + loud]) >= 0.9


def test_hopeless_noise_stops_at_the_cap_and_says_so():
    summary, elapsed = replay(noisy(1e-3, 0.5, seed=0))
    assert RULE.max_seconds <= elapsed < RULE.max_seconds + 0.01
    assert not summary.is_precise(RULE)


def test_a_slow_kernel_still_gets_a_few_samples():
    assert replay(itertools.repeat(2.0))[0].count == RULE.min_slow_samples


def test_spikes_do_not_move_the_median():
    samples = noisy(1e-4, 0.002, seed=0)
    samples[::10] *= 30
    assert replay(samples)[0].median == pytest.approx(1e-4, rel=0.002)


@pytest.mark.parametrize("kernel", RECORDED)
def test_stopping_early_on_recorded_timings_finds_a_level_that_the_machine_held(kernel):
    samples = [nanoseconds / 1e9 for nanoseconds in RECORDED[kernel]]
    summary, elapsed = replay(samples)
    assert summary.count < len(samples)
    assert summary.is_precise(RULE) or elapsed >= RULE.max_seconds
    # The machine wandered by up to half while these were recorded, so the whole has no one true median.
    levels = [np.median(stretch) for stretch in np.array_split(samples, 8)]
    assert min(abs(summary.median / level - 1) for level in levels) <= 2 * RULE.precision


class SharedCore:
    """Takes twice as long for the samples whose numbers `is_slowed`."""

    method, warm_up_s = "simulated", 0

    def __init__(self, is_slowed):
        self.is_slowed, self.taken = is_slowed, 0

    def sample(self, launch, reset):
        self.taken += 1
        return 1.0 if self.at_full_speed() else 2.0

    def at_full_speed(self):
        return not self.is_slowed(self.taken)


def test_samples_on_a_slowed_core_are_left_out():
    core = SharedCore(lambda number: number < 100 or number % 3)
    median, timing = measure(lambda: None, core, Rule(min_seconds=0, max_seconds=60), patience=Patience(most_s=60))
    assert (median, timing["high_s"], timing["converged"]) == (1, 1, True)


def test_a_core_that_stays_slowed_gives_a_timing_that_says_so():
    median, timing = measure(lambda: None, SharedCore(lambda _: True), patience=Patience(most_s=0.001))
    assert (median, timing["converged"]) == (2, False)


def test_waiting_for_full_speed_does_not_count_against_the_time_cap():
    core = SharedCore(lambda number: number < 100)
    median, timing = measure(lambda: None, core, Rule(max_seconds=0), patience=Patience(most_s=60))
    assert (median, timing["samples"]) == (1, RULE.min_slow_samples)


def test_short_patience_settles_for_the_samples_at_full_speed_that_it_has():
    patience = Patience(most_s=120, per_measurement_s=0)
    patience.spend(60)
    core = SharedCore(lambda number: number % 3)
    median, timing = measure(lambda: None, core, Rule(min_seconds=60, max_seconds=60), patience=patience)
    assert (median, timing["high_s"], timing["samples"], timing["converged"]) == (1, 1, RULE.min_samples, False)


def test_patience_that_one_measurement_used_up_is_gone_for_the_next():
    patience = Patience(most_s=0.001, per_measurement_s=0)
    measure(lambda: None, SharedCore(lambda _: True), patience=patience)
    _, timing = measure(lambda: None, SharedCore(lambda _: True), patience=patience)
    assert timing["samples"] == RULE.min_slow_samples


@pytest.mark.parametrize(("measurements", "seconds"), [(1, 1), (3, 3), (100, 5)])
def test_each_measurement_earns_some_patience_back_up_to_a_limit(measurements, seconds):
    patience = Patience(most_s=5, per_measurement_s=1)
    patience.spend(60)
    for _ in range(measurements):
        patience.renew()
    patience.spend(seconds - 0.5)
    assert not patience.is_spent
    patience.spend(0.5)
    assert patience.is_spent


def paces(probes, apart_s=1):
    """What `Pace` says of each of these probe times."""
    state = {"now": 0}
    pace, verdicts = Pace(lambda: state["probe"], lambda: state["now"]), []
    for number, probe in enumerate(probes, start=1):
        state.update(now=number * apart_s, probe=probe)
        verdicts.append(pace.is_full())
    return verdicts


def test_full_speed_is_the_best_pace_seen():
    assert paces([1.0, 1.3, 1.0, 1.5, 1.8]) == [True, True, True, False, False]


def test_a_sample_needs_full_speed_before_it_as_well_as_after():
    assert paces([1.8, 1.0, 1.0, 1.8, 1.0, 1.0]) == [True, False, True, False, False, True]


def test_an_idle_hour_does_not_make_a_slowed_core_look_normal():
    assert paces([1.0, 1.8], apart_s=3600) == [True, False]


def test_a_moment_of_turbo_is_forgotten():
    verdicts = paces([0.7] + [1.0] * 20)
    assert (verdicts[1], verdicts[-1]) == (False, True)


def test_calls_that_vary_by_themselves_are_not_blamed_on_other_processes(monkeypatch):
    monkeypatch.setattr("opsuite.timing.clocks._was_preempted", lambda *_: False)
    clock = HostClock()
    clock.sample(lambda: None)
    assert clock.disturbances(median_s=1.0) == []


def test_a_timing_is_disturbed_when_other_processes_have_its_core():
    def work():
        end = time.thread_time() + 0.02
        while time.thread_time() < end:
            pass

    def disturbances(launch):
        clock = HostClock()
        return clock.disturbances(measure(launch, clock, Rule(max_seconds=0), patience=Patience(most_s=0.001))[0])

    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])  # the neighbours inherit it
    neighbours = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(3)]
    try:
        assert disturbances(work) == ["other processes took the CPU during its calls"]
        assert disturbances(lambda: None) == []  # few of such short calls meet a neighbour
    finally:
        os.sched_setaffinity(0, cores)
        for neighbour in neighbours:
            neighbour.kill()
            neighbour.wait()
