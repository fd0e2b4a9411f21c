"""Calling the code under test as opwatch did, and reporting what its judge finds."""

import time
from collections.abc import Sequence
from typing import NoReturn

from opsuite.judging.draw import Draw
from opsuite.judging.judge import Judge
from opsuite.plan import Plan
from opsuite.repro.support.bench import ScriptBench
from opsuite.repro.support.supervisor import finish, report, watchdog

REPEATING_S = 0.5


def find_faults(bench: ScriptBench, plan: Plan, draws: Sequence[Draw], rounds: int = 1) -> NoReturn:
    judge = bench.judge(plan, draws)
    for _ in range(rounds):
        if not judge.verdict.faults:
            judge.examine()
    if not judge.verdict.faults:
        _repeat(judge)
    for fault, evidence in judge.verdict.in_order.items():
        report(fault, evidence)
    finish()


def _repeat(judge: Judge) -> None:
    """Some faults show only after many calls, as in a benchmark."""
    launch, reset, start = judge.ready(), judge.bench.reset, time.monotonic()
    while time.monotonic() - start < REPEATING_S:
        watchdog.tick()
        if reset:
            reset()
        launch()
        judge.bench.device.synchronize()
    judge.examine_again(launch)
    judge.examine_other_values()
