"""Warm up, then sample until the stopping rule is met."""

import gc
import time
from collections.abc import Callable

from opsuite.backend import Launch
from opsuite.results import Timing
from opsuite.timing.clocks import Clock
from opsuite.timing.stopping import Rule, should_stop, summarise

WARM_UP_S = 0.01
DEFAULT_RULE = Rule()


def measure(
    launch: Launch, clock: Clock, rule: Rule = DEFAULT_RULE, progress: Callable[[], None] = lambda: None
) -> tuple[float, Timing]:
    """The median in seconds, and how far it can be trusted."""
    start = time.perf_counter()
    while time.perf_counter() - start < WARM_UP_S:
        clock.sample(launch)

    samples: list[float] = []
    method, start = clock.method, time.perf_counter()
    collecting = gc.isenabled()
    gc.disable()
    try:
        while not samples or not should_stop(samples, time.perf_counter() - start, rule):
            progress()
            sample = clock.sample(launch)
            if clock.method != method:  # samples of two methods do not belong in one median
                samples, method, start = [], clock.method, time.perf_counter()
            samples.append(sample)
    finally:
        if collecting:
            gc.enable()

    summary = summarise(samples)
    return summary.median, Timing(
        low_s=summary.low,
        high_s=summary.high,
        min_s=summary.minimum,
        spread=summary.spread,
        samples=summary.count,
        method=method,
        converged=summary.is_precise(rule),
    )
