"""Timing the code under test as opwatch did."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

from opsuite.judging.draw import Draw
from opsuite.plan import Plan
from opsuite.repro.support.bench import ScriptBench
from opsuite.repro.support.supervisor import finish, report, watchdog
from opsuite.timing.kernel import time_kernel

WARM_UP_CALLS, ROUNDS = 4, 3


def find_slowdown(
    bench: ScriptBench, plan: Plan, draws: Sequence[Draw], *, before_s: float, after_s: float, cold_l2: bool = True
) -> NoReturn:
    """Slow is nearer, by ratio, to the time after than to the time before."""
    judge = bench.judge(plan, draws)
    for _ in range(WARM_UP_CALLS):
        launch = judge.ready()
        launch()
        bench.device.synchronize()
    timed = partial(time_kernel, cold_l2=cold_l2, cuda_graph=plan.captured, reset=judge.bench.reset)
    # Other work on the machine only ever adds time, so the best round counts.
    median = min(timed(launch, bench.device, progress=watchdog.tick).median_s for _ in range(ROUNDS))
    times = f"{median:.3g} s a call; it took {before_s:.3g} s before, and {after_s:.3g} s after"
    if median > math.sqrt(before_s * after_s):
        report("slow", times)
    else:
        print(times)
    finish()
