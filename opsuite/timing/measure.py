"""Warm up, then sample until the stopping rule is met."""

import gc
import time
from collections.abc import Callable

from opsuite.backend import Launch
from opsuite.results import Timing
from opsuite.timing.clocks import Clock
from opsuite.timing.stopping import Rule, should_give_up, should_stop, summarise

DEFAULT_RULE = Rule()


def measure(
    launch: Launch, clock: Clock, rule: Rule = DEFAULT_RULE, progress: Callable[[], None] = lambda: None
) -> tuple[float, Timing]:
    """The median in seconds, and how far it can be trusted."""
    start = time.perf_counter()
    while time.perf_counter() - start < clock.warm_up_s:
        clock.sample(launch)

    collecting = gc.isenabled()
    gc.disable()
    try:
        samples, at_full_speed = _sample(launch, clock, rule, progress)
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
        method=clock.method,
        converged=at_full_speed and summary.is_precise(rule),
    )


def _sample(launch: Launch, clock: Clock, rule: Rule, progress: Callable[[], None]) -> tuple[list[float], bool]:
    """The samples taken at full speed, and True; or, if time leaves too few of those, all and False."""
    every: list[float] = []
    fast: list[float] = []
    method, start, fast_s = clock.method, time.perf_counter(), 0.0
    while True:
        progress()
        began = time.perf_counter()
        sample = clock.sample(launch)
        if clock.method != method:  # samples of two methods do not belong in one median
            every, fast, method, start, fast_s = [], [], clock.method, time.perf_counter(), 0.0
        every.append(sample)
        if clock.at_full_speed():
            fast.append(sample)
            fast_s += time.perf_counter() - began
            if should_stop(fast, fast_s, rule):
                return fast, True
        if should_give_up(len(every), time.perf_counter() - start, fast_s, rule):
            return (fast, True) if len(fast) >= rule.min_samples else (every, False)
