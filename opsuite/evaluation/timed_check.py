"""Timing a plan that has passed, and checking the outputs of the timed calls."""

from contextlib import suppress
from functools import partial

from opsuite.evaluation.baseline_call import BaselineCall
from opsuite.judging.judge import Judge
from opsuite.judging.timed_calls import TimedCalls
from opsuite.judging.verdict import KernelVerdict
from opsuite.progress import Phase, Progress
from opsuite.results import Fault
from opsuite.timing.clocks import patched_timer
from opsuite.timing.kernel import Measurement, time_kernel

_STALE = "its output stayed the same when its inputs changed"


def time_and_check(
    judge: Judge, progress: Progress, cold_l2: bool, *, own_values: bool, baseline: BaselineCall | None
) -> tuple[Measurement, bool]:
    """The timing, and whether its fastest call was right on values that the kernel had not seen.

    Faults go into the judge's verdict. With `own_values`, a caller chose the inputs, and its kernel may rely on them.
    """
    plan, bench = judge.plan, judge.bench
    timer = partial(time_kernel, device=bench.device, cold_l2=cold_l2, cuda_graph=plan.captured, progress=progress.tick)
    outcome = _on_unseen_values(judge, progress, timer, baseline) if plan.is_users and not plan.setup else None
    if isinstance(outcome, Measurement):
        measured = outcome
    else:
        contender = baseline.contender(unseen_values=False) if baseline else None
        launch = judge.ready()
        progress.enter(Phase.TIMING)
        measured = timer(launch, reset=bench.reset, baseline=contender)
        judge.examine_again(launch)
        if plan.is_users:
            judge.examine_other_values()  # catches a kernel that replays a cached answer
        if outcome and own_values:
            measured.disturbed.append(outcome)
        elif outcome:
            judge.verdict.absorb(KernelVerdict({Fault.UNSTABLE: outcome}))
    if plan.is_users and (name := patched_timer()):
        judge.verdict.absorb(
            KernelVerdict({Fault.PATCHED_CLOCK: f"{name} has been replaced, so no time can be trusted"})
        )
    return measured, measured is outcome


def _on_unseen_values(
    judge: Judge, progress: Progress, timer: "partial[Measurement]", baseline: BaselineCall | None
) -> Measurement | str | None:
    """Time the kernel on fresh values for every call, and check its fastest call.

    Returns the timing, a message if the kernel seems to ignore new values, or None if no new values suit the op.
    """
    progress.enter(Phase.KERNEL)
    calls, measured = TimedCalls(judge.bench, judge.timed_draw), None
    if not calls.possible:
        return None
    with suppress(Exception):  # it may reject such values; other errors recur in the plain timing
        first = calls.first_call()
        contender = baseline.contender(unseen_values=True) if baseline else None
        progress.enter(Phase.TIMING)
        measured = timer(calls.launch, reset=calls.reset, observe=calls.observe, baseline=contender)
    if not (measured and calls.fastest):
        return None
    calls.undo()
    judge.examine_again(calls.launch_again)
    fastest = judge.verdict_on(calls.fastest, calls)
    if fastest and not fastest.faults:
        return measured
    before = judge.verdict_on(first, calls) if fastest and calls.conclusive else None
    if not (fastest and before):
        return None
    if before.faults:  # wrong from the start, so the new values break a precondition, such as a sum of 1
        return _STALE if judge.is_stale(first.call) else None
    judge.verdict.absorb(
        KernelVerdict({Fault.UNSTABLE: "it was right when checked, but not on its fastest timed call"})
    )
    judge.verdict.absorb(fastest)
    return measured
