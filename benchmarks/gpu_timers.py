"""One round of one tool over all kernels. `gpu_timing.py` runs this in a process of its own."""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from benchmarks.gpu_kernels import launches
from opsuite.devices import open_device
from opsuite.spec.plan import Launch
from opsuite.timing.clocks import clock_for
from opsuite.timing.measure import measure

TOOLS = OURS, NVBENCH, DO_BENCH, CUPYX = "opwatch", "nvbench", "do_bench", "cupyx"


class Measured(TypedDict):
    median_s: float
    wall_s: float


Round = dict[str, Measured]  # by kernel


def time_round(tool: str, nvbench_timeout_s: float) -> Round:
    device = open_device("cupy")
    if tool == NVBENCH:
        return _time_by_nvbench(nvbench_timeout_s)
    if tool == OURS:
        return _time_each(lambda launch: measure(launch, clock_for(device))[0])
    if tool == DO_BENCH:
        from triton.testing import do_bench

        return _time_each(lambda launch: do_bench(launch, return_mode="median") / 1e3)
    from cupyx.profiler import benchmark

    # Its default of 10,000 launches would take a minute for the longest kernel.
    return _time_each(lambda launch: np.median(benchmark(launch, name="kernel", max_duration=0.1).gpu_times))


def _time_each(median_of: Callable[[Launch], float]) -> Round:
    ready, timed = launches(), Round()
    median_of(next(iter(ready.values())))  # the tool's own set-up is no kernel's wall time
    for name, launch in ready.items():
        start = time.perf_counter()
        timed[name] = Measured(median_s=float(median_of(launch)), wall_s=time.perf_counter() - start)
    return timed


def _time_by_nvbench(timeout_s: float) -> Round:
    import cupy
    from cuda import bench

    ready = launches()

    def kernel(state: Any) -> None:
        launch, stream = ready[state.get_string("kernel")], cupy.cuda.Stream.from_external(state.get_stream())
        state.exec(lambda _: launch(stream=stream), batched=False)

    bench.register(kernel).add_string_axis("kernel", list(ready))
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "nvbench.json")
        bench.run_all_benchmarks(["nvbench", "--json", str(report), "--devices", "0", "--timeout", str(timeout_s)])
        return read_nvbench(json.loads(report.read_text()))


def read_nvbench(report: dict[str, Any]) -> Round:
    """A kernel whose samples NVBench all dropped as throttled has no median, and is left out."""
    timed = Round()
    for state in report["benchmarks"][0]["states"]:
        values = {
            summary["tag"]: item["value"]
            for summary in state.get("summaries") or ()
            for item in summary.get("data", ())
            if item["name"] == "value"
        }
        if median := values.get("nv/cold/time/gpu/median"):
            wall = values["nv/cold/walltime"]
            timed[state["axis_values"][0]["value"]] = Measured(median_s=float(median), wall_s=float(wall))
    return timed


if __name__ == "__main__":
    chosen, timeout, out = sys.argv[1:]
    try:
        Path(out).write_text(json.dumps(time_round(chosen, float(timeout))))
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
