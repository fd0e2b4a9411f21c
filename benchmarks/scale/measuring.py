"""Timing things side by side, so that a busy machine slows them alike."""

import os
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypeVar

K = TypeVar("K", bound=Hashable)


def seconds_for(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def interleave(trials: Mapping[K, Callable[[], float]], rounds: int) -> dict[K, list[float]]:
    """The seconds that each trial gives. They take turns, in alternating order, after a round to warm up."""
    times = defaultdict(list)
    for number in range(rounds + 1):
        for name in list(trials)[:: 1 if number % 2 else -1]:
            times[name].append(trials[name]())
    return {name: times[name][1:] for name in trials}


def p95(times: Sequence[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def report(line: str) -> None:
    print(f"{line} [load {os.getloadavg()[0]:.1f}]", flush=True)
