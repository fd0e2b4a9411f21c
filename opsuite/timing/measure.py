"""Warm up, then sample until the stopping rule is met."""

import gc
import time
from collections import deque
from collections.abc import Callable

from opsuite.results import Timing
from opsuite.spec.plan import Launch
from opsuite.timing.clocks import Clock
from opsuite.timing.events import Reset
from opsuite.timing.pace import Patience
from opsuite.timing.stopping import Rule, should_stop, summarise
from opsuite.timing.turns import Turns

DEFAULT_RULE = Rule()
_PROCESS_PATIENCE = Patience()
_MOST_SLOW_SAMPLES = 10_000


def measure(
    launch: Launch,
    clock: Clock,
    rule: Rule = DEFAULT_RULE,
    progress: Callable[[], None] = lambda: None,
    patience: Patience = _PROCESS_PATIENCE,
    reset: Reset = None,
    turns: Turns | None = None,
) -> tuple[float, Timing]:
    """The median in seconds, and how far it can be trusted. With `turns`, a baseline is sampled in between."""
    start = time.perf_counter()
    while time.perf_counter() - start < clock.warm_up_s:
        clock.sample(launch, reset)

    collecting = gc.isenabled()
    gc.disable()
    try:
        samples, ended_by_rule = _sample(launch, reset, clock, rule, progress, patience, turns)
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
        converged=ended_by_rule and summary.is_precise(rule),
    )


def _sample(
    launch: Launch,
    reset: Reset,
    clock: Clock,
    rule: Rule,
    progress: Callable[[], None],
    patience: Patience,
    turns: Turns | None,
) -> tuple[list[float], bool]:
    """Return the samples, and whether the stopping rule ended them.

    Samples from a slowed core are dropped, unless the time allowed for waiting ran out.
    """
    latest: deque[float] = deque(maxlen=_MOST_SLOW_SAMPLES)
    fast: list[float] = []
    method, fast_s = clock.method, 0.0
    patience.renew()
    while True:
        began = time.perf_counter()
        progress()
        sample = clock.sample(launch, reset)
        if clock.method != method:  # samples of two methods do not belong in one median
            fast, method, began, fast_s = [], clock.method, time.perf_counter(), 0.0
        latest.append(sample)
        is_fast = clock.at_full_speed()
        spent_s = time.perf_counter() - began
        if is_fast:
            fast.append(sample)
            fast_s += spent_s
            if should_stop(fast, fast_s, rule):
                samples, ended_by_rule = fast, True
                break
        else:
            patience.spend(spent_s)
            if patience.is_short and len(fast) >= rule.min_samples:
                samples, ended_by_rule = fast, False
                break
            if patience.is_spent and len(latest) >= rule.min_slow_samples:
                samples, ended_by_rule = list(latest), False
                break
        if turns and turns.after_sample(spent_s):
            clock.sample(launch, reset)  # the baseline's turn has left the caches cold
    if turns:
        turns.finish(at_full_speed=samples is fast)
    return samples, ended_by_rule
