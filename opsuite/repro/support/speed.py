"""Timing the code under test."""

import gc
import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import numpy as np

from .bench import Bench, Launch
from .supervisor import finish, report, under_test

WARM_UP_CALLS, ROUNDS, BATCHES, BATCH_S = 4, 3, 5, 0.04


def find_slowdown(
    bench: Bench, prepare: Callable[..., Launch], folder: Path, *, before_s: float, after_s: float
) -> NoReturn:
    """Slow is nearer, by ratio, to the time after than to the time before."""
    arrays = bench.load(dict(np.load(folder / "draw0.npz")), "nan")
    with under_test():
        launch = prepare(*arrays)
    for _ in range(WARM_UP_CALLS):
        with under_test():
            launch()
            bench.memory.synchronize()
    gc.disable()
    # Other work on the machine only ever adds time, so the best round counts.
    median, limit = min(_median(bench, launch) for _ in range(ROUNDS)), math.sqrt(before_s * after_s)
    times = f"{median:.3g} s a call; it took {before_s:.3g} s before, and {after_s:.3g} s after"
    if median > limit:
        report("slow", times)
    else:
        print(times)
    finish()


def _median(bench: Bench, launch: Launch) -> float:
    batches = []
    for _ in range(BATCHES):
        # The watchdog is a thread, and starting one for each sample would disturb it.
        with under_test():
            start, samples = time.monotonic(), [bench.memory.seconds(launch)]
            while time.monotonic() - start < BATCH_S:
                samples.append(bench.memory.seconds(launch))
        batches.append(samples)
    return statistics.median(sample for samples in batches for sample in samples)
