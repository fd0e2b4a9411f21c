"""The timing comparison's arithmetic, on made-up figures."""

from functools import partial
from types import SimpleNamespace

import pytest

from benchmarks import gpu_timers
from benchmarks.gpu_kernels import KERNELS
from benchmarks.gpu_timers import read_nvbench
from benchmarks.gpu_timing import Column, table, targets


def column(*medians, wall_s=1.0):
    return Column([{kernel: {"median_s": median, "wall_s": wall_s} for kernel in KERNELS} for median in medians])


@pytest.mark.parametrize(
    ("ours", "nvbench", "met"),
    [
        (column(1e-3, 1.009e-3), column(1.02e-3, wall_s=5), [True, True, True]),
        (column(1e-3, 1.011e-3), column(1.03e-3, wall_s=4.9), [False, False, False]),
        (column(3e-6), column(3.29e-6, wall_s=5), [True, True, None]),
        (column(3e-6), column(3.31e-6, wall_s=5), [False, True, None]),
        (column(1e-3, 1e-3), Column(cause="not installed"), [None, None, True]),
    ],
)
def test_targets(ours, nvbench, met):
    assert [target.met for target in targets(ours, nvbench)] == met


def test_a_missing_tool_has_an_empty_column_and_its_cause():
    lines = table({"opwatch": column(1e-3, 1.01e-3), "nvbench": Column(cause="not installed")})
    assert len(KERNELS) == 20
    assert all(line.rstrip().endswith("ms (1.0%)") for line in lines[1:21])
    assert lines[-1] == "nvbench: not installed"


def test_nvbench_states_without_a_median_are_left_out():
    def state(name, **values):
        summaries = [{"tag": f"nv/cold/{tag}", "data": [{"name": "value", "value": v}]} for tag, v in values.items()]
        return {"axis_values": [{"name": "kernel", "value": name}], "summaries": summaries or None}

    states = [state("a", walltime="0.5", **{"time/gpu/median": "3e-06"}), state("b", walltime="1"), state("c")]
    assert read_nvbench({"benchmarks": [{"states": states}]}) == {"a": {"median_s": 3e-6, "wall_s": 0.5}}


def test_cupys_benchmark_accepts_our_launches(monkeypatch):
    """The real function checks its arguments. Only its loop of events is replaced."""
    profiler = pytest.importorskip("cupyx.profiler", reason="needs CuPy: install the cuda13 extra")
    monkeypatch.setattr(profiler._time, "_repeat", lambda *_: SimpleNamespace(gpu_times=[[1.0, 2.0, 9.0]]))
    monkeypatch.setattr("cupy.cuda.get_device_id", lambda: 0)
    monkeypatch.setattr(gpu_timers, "open_device", lambda _: None)
    monkeypatch.setattr(gpu_timers, "launches", lambda: {"kernel": partial(print)})
    assert gpu_timers.time_round(gpu_timers.CUPYX, 1)["kernel"]["median_s"] == 2.0
