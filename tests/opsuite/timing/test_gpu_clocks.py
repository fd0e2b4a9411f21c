"""Timing by events and by graph replay, on a simulated GPU."""

import itertools
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from opsuite import Backend
from opsuite.backends.backend import LibraryBackend
from opsuite.cases.case import parse_case
from opsuite.cases.problem import Problem
from opsuite.devices.host import HostDevice
from opsuite.evaluation.evaluate import Evaluation, Options
from opsuite.numerics.dtypes import DTYPES
from opsuite.ops import OPS
from opsuite.results import Fault, Result, Status
from opsuite.runner.client import rank_against_best
from opsuite.spec.plan import Plan
from opsuite.timing import roofline
from opsuite.timing.clocks import EventClock
from opsuite.timing.events import EventPair, timer_of
from opsuite.timing.kernel import time_kernel
from opsuite.timing.measure import measure
from opsuite.timing.stopping import Rule
from tests.opsuite.simulated_gpu import TICK_S, SimulatedFence, SimulatedStream, simulated_device

# The samples that the usual rule's 0.25 s would give on a GPU, however fast this machine simulates them.
TWENTY_SAMPLES = Rule(min_seconds=0, max_seconds=0, min_slow_samples=20)
PHASES = ["random", "idle", "locked"]


@pytest.mark.parametrize("host_cost", [5e-6, 300e-6, 20e-3])
def test_the_hosts_cost_does_not_show_in_a_3_microsecond_kernel(host_cost):
    stream = SimulatedStream()
    median, timing = measure(stream.kernel(3e-6, host_cost), EventClock(stream))
    assert (median, timing["method"]) == (pytest.approx(3e-6), "cuda_events_cold_l2")


def test_the_l2_stays_warm_only_on_request():
    stream = SimulatedStream()
    median, timing = measure(stream.kernel(3e-6, 5e-6), EventClock(stream, cold_l2=False))
    assert (median, timing["method"]) == (pytest.approx(1.5e-6), "cuda_events_warm_l2")


def test_a_kernel_that_synchronises_is_timed_and_says_how():
    stream = SimulatedStream()
    median, timing = measure(stream.kernel(1e-3, 50e-6, synchronises=True), EventClock(stream))
    assert timing["method"] == "cuda_events_with_launch_cold_l2"
    assert 1e-3 < median < 1.1e-3


def test_one_hiccup_on_the_host_does_not_change_the_method():
    stream, calls = SimulatedStream(), itertools.count()
    median, timing = measure(lambda: stream.queue(3e-6, 0.5 if next(calls) == 20 else 5e-6), EventClock(stream))
    assert (median, timing["method"]) == (pytest.approx(3e-6), "cuda_events_cold_l2")


def test_a_reset_precedes_every_launch_and_the_flush_and_is_not_timed():
    stream, calls = SimulatedStream(), []
    kernel, copy = stream.kernel(3e-6, 300e-6), stream.kernel(40e-6, 5e-6)
    median, _ = measure(
        lambda: (calls.append("launch"), kernel()), EventClock(stream), reset=lambda: (calls.append("reset"), copy())
    )
    assert median == pytest.approx(3e-6)
    assert calls == ["reset", "launch"] * (len(calls) // 2)


def median_on(stream, seconds):
    return measure(stream.kernel(seconds), EventClock(stream), TWENTY_SAMPLES)[0]


@pytest.mark.parametrize("phase", ["random", "locked"])
def test_the_median_of_single_readings_takes_a_tick_for_a_change(phase):
    stream = SimulatedStream(TICK_S, phase)
    events = EventPair(stream, cold_l2=True)
    medians = [np.median([events.read(stream.kernel(s)) for _ in range(501)]) for s in (5.50e-6, 5.76e-6)]
    assert medians == pytest.approx([5.12e-6, 6.144e-6])


@pytest.mark.parametrize("phase", PHASES)
@pytest.mark.parametrize("noise_s", [0, 0.03e-6])
def test_a_tick_does_not_pass_for_a_change(phase, noise_s):
    stream = SimulatedStream(TICK_S, phase, noise_s, slowdown=1.77)
    lengths = [2.5e-6, 2.6e-6, 5.12e-6, 5.50e-6, 5.62e-6, 5.64e-6, 5.76e-6, 20.9e-6]
    assert [median_on(stream, s) for s in lengths] == pytest.approx(lengths, rel=0.005, abs=0.1e-6)


@pytest.mark.parametrize("slowdown", [1, 1.77, 3.3])
@pytest.mark.parametrize("phase", PHASES)
def test_the_tick_is_found_and_so_is_a_phase_that_no_hold_can_move(phase, slowdown):
    for seed in range(5):
        timer = timer_of(SimulatedStream(TICK_S, phase, slowdown=slowdown, seed=seed))
        assert (timer.tick_s, timer.locked) == (pytest.approx(TICK_S), phase == "locked")


def test_only_short_kernels_on_coarse_timers_pay_for_many_readings():
    coarse, fine = timer_of(SimulatedStream(TICK_S)), timer_of(SimulatedStream(32e-9))
    assert [coarse.readings_for(s) for s in (0, 5e-6, 1e-3)] == [64, 64, 1]
    assert (fine.readings_for(5e-6) <= 6, fine.readings_for(30e-6), fine.locked) == (True, 1, False)


def test_a_spike_does_not_move_an_average_of_readings():
    assert timer_of(SimulatedStream(TICK_S)).average([5.12e-6] * 63 + [1e-3]) == pytest.approx(5.12e-6, rel=0.01)


def timed(monkeypatch, launch, stream, waits_on_host=False):
    measured = time_kernel(launch, simulated_device(monkeypatch, stream, SimulatedFence(stream, waits_on_host)))
    return measured.median_s, measured.timing["method"]


@pytest.mark.parametrize("after_main", [True, False], ids=["forked", "independent"])
@pytest.mark.parametrize(
    ("waits_on_host", "method"),
    [(False, "cuda_events_all_streams_cold_l2"), (True, "cuda_events_all_streams_with_launch_cold_l2")],
)
def test_work_left_on_another_stream_is_timed(monkeypatch, after_main, waits_on_host, method):
    stream = SimulatedStream()
    launch = lambda: (stream.queue(5e-6), stream.queue_aside(60e-6, after_main))  # noqa: E731
    assert measure(launch, EventClock(stream))[0] == pytest.approx(5e-6)
    stream.host = stream.side
    median, seen = timed(monkeypatch, launch, stream, waits_on_host)
    assert (seen, 45e-6 < median < 80e-6) == (method, True), median


@pytest.mark.parametrize("waits_on_host", [False, True])
@pytest.mark.parametrize("seconds", [3e-6, 1e-3])
def test_a_kernel_on_one_stream_pays_for_no_fence(monkeypatch, seconds, waits_on_host):
    stream = SimulatedStream(TICK_S, noise_s=seconds / 200)
    median, method = timed(monkeypatch, lambda: stream.queue(seconds), stream, waits_on_host)
    assert (median, method) == (pytest.approx(seconds, rel=0.005, abs=0.3e-6), "cuda_events_cold_l2")


def test_a_second_stream_that_the_kernel_joins_needs_no_fence(monkeypatch):
    stream = SimulatedStream()

    def launch():
        stream.queue_aside(60e-6, after_main=True)
        stream.gpu = stream.side

    assert timed(monkeypatch, launch, stream) == (pytest.approx(60e-6), "cuda_events_cold_l2")


def replayed_relu(monkeypatch, kernel=None, bind=None, device=None, **options):
    """The result of `kernel(stream, x, out)`, or of `bind(stream, operands)`, under `cuda_graph`."""
    stream, case = SimulatedStream(), parse_case({"op": "relu", "x": [64]})
    backend = LibraryBackend("mine") if bind else Backend("mine")
    if bind:
        backend.planner("relu")(lambda _: [Plan("relu", partial(bind, stream))])
    else:
        backend.kernel("relu")(lambda x, *, out: kernel(stream, x, out))
    device = device or simulated_device(monkeypatch, stream)
    (result,) = Evaluation(Problem(case, OPS["relu"]), backend, device, Options(cuda_graph=True, **options)).results()
    return result


def sound(stream, x, out):
    stream.run(lambda: np.maximum(x, 0, out=out))


def returning(stream, x, out):
    y = np.empty_like(x)
    sound(stream, x, y)
    return y


def escaping(stream, x, out):
    np.maximum(x, 0, out=out)


def escaping_and_returning(stream, x, out):
    return np.maximum(x, 0)


def half_escaping(stream, x, out):
    positive = x > 0
    stream.run(lambda: np.multiply(x, positive, out=out))


def synchronising(stream, x, out):
    sound(stream, x, out)
    stream.synchronize()


@pytest.mark.parametrize("kernel", [sound, returning])
@pytest.mark.parametrize("cache", ["cold", "warm"])
def test_a_replay_is_timed_by_a_method_of_its_own(monkeypatch, kernel, cache):
    result = replayed_relu(monkeypatch, kernel, cold_l2=cache == "cold")
    assert (result.status, result.timing["method"]) == (Status.PASS, f"cuda_graph_{cache}_l2")
    assert result.median_s == pytest.approx(4e-6)


@pytest.mark.parametrize("timing", [True, False])
@pytest.mark.parametrize(
    ("kernel", "fault"),
    [
        (escaping, Fault.UNWRITTEN_OUTPUT),
        (escaping_and_returning, Fault.WRONG_VALUE),
        (half_escaping, Fault.WRONG_VALUE),
    ],
)
def test_a_capture_that_missed_some_work_fails(monkeypatch, kernel, fault, timing):
    result = replayed_relu(monkeypatch, kernel, timing=timing)
    assert (result.status, fault in result.faults, result.median_s) == (Status.FAIL, True, None)
    assert result.reason.startswith("right when called, but not when replayed from a CUDA graph: ")


def test_what_bind_prepares_in_new_memory_follows_the_inputs(monkeypatch):
    def bind(stream, operands):
        (x,), (out,) = operands.inputs, operands.outputs
        positive = np.empty(x.shape, bool)
        stream.run(lambda: np.greater(x, 0, out=positive))
        return partial(stream.run, lambda: np.multiply(x, positive, out=out))

    result = replayed_relu(monkeypatch, bind=bind)
    assert (result.status, result.median_s) == (Status.PASS, pytest.approx(4e-6))


def test_a_kernel_that_cannot_be_captured_is_an_error_and_has_no_timing(monkeypatch):
    result = replayed_relu(monkeypatch, synchronising)
    assert (result.status, result.median_s) == (Status.ERROR, None)
    assert "cannot be captured in a CUDA graph: RuntimeError: operation not permitted" in result.reason


def test_a_cpu_has_no_graphs(monkeypatch):
    result = replayed_relu(monkeypatch, sound, device=HostDevice())
    assert (result.status, result.median_s) == (Status.UNSUPPORTED, None)
    assert "need a GPU" in result.reason


def test_plans_are_ranked_only_against_those_timed_by_the_same_method():
    base = Result(case={}, backend="mine", device="simulated", status=Status.PASS)
    plans = [(None, 6.0, "events"), ("a", 6.0, "events"), ("b", 3.0, "events"), ("c", 1.0, "events with launch")]
    results = [replace(base, variant=name, median_s=s, timing={"method": method}) for name, s, method in plans]
    rank_against_best(results)
    assert (results[0].best_variant, results[0].slower_than_best) == ("b", 2)


@pytest.mark.parametrize(
    ("tflops", "dtype", "free_gib", "size"),
    [(800, "float16", 70, 8192), (40, "float16", 14, 4096), (0.25, "float64", 14, 1024), (800, "float16", 0.3, 4096)],
)
def test_the_roofline_probe_is_scaled_to_the_device(monkeypatch, tflops, dtype, free_gib, size):
    stream = SimulatedStream()
    device = simulated_device(monkeypatch, stream)
    device.free_bytes = lambda: free_gib * 2**30
    monkeypatch.setattr("opsuite.timing.clocks.stream_of", lambda _: stream)
    monkeypatch.setattr(roofline, "_product", lambda _, __, n: partial(stream.queue, 2 * n**3 / tflops / 1e12))
    assert roofline._matrix_size(device, DTYPES[dtype]) == size
    assert roofline._peak_flops(device, DTYPES[dtype]) == pytest.approx(tflops * 1e12)
