"""How long a GPU waits for the host's inputs and references on `models`, with and without work ahead.

    python -m benchmarks.gpu_waiting [--every N] [--helpers H] [--stretch S] [--memory GIB]

No GPU is used. The host's side is real: the runner's own helpers make every input, and every reference or spot check
that falls to the host. The GPU is a sleep for each case, as long as its copies and a short timing would take. That
leaves out its references and its compiling, during which the helpers would get further ahead. The host's other work,
such as comparing outputs, is counted on neither side.

A small machine cannot run a GPU node's helpers, so there are two ways to see further. With --stretch S the GPU is S
times slower, which gives H helpers the time that S × H would have. And the CPU times that were measured are played
through a model of the queue, with more helpers.
"""

import argparse
import heapq
import os
import time
from dataclasses import dataclass, field
from functools import partial

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"  # as in a runner

import numpy as np

from opsuite.cases.case import Case
from opsuite.cases.problem import Problem
from opsuite.cases.suites import load_suite
from opsuite.judging.judge import DRAWS
from opsuite.judging.reference import ComputedInputSet
from opsuite.numerics.bounded import Arithmetic
from opsuite.ops import OPS
from opsuite.runner.client import LOOK_AHEAD
from opsuite.runner.work_ahead import MOST_HELPERS, WorkAhead, helper_count

TIMING_S, COPIES, COPY_BYTES_PER_S = 0.05, 5, 10e9
PAGE_BYTES = 4096


def gpu_seconds(case: Case) -> float:
    problem = Problem(case, OPS[case.op])
    return TIMING_S + COPIES * problem.signature.bytes_moved(problem.dtype) / COPY_BYTES_PER_S


def prepare(case: Case, ahead: WorkAhead) -> None:
    """All that the judge asks of the host for one case, before and between its calls of the kernel."""
    problem, take = Problem(case, OPS[case.op]), partial(ahead.take, case.canonical, 0)
    for number in range(DRAWS):
        draw = ComputedInputSet(problem, 0, number, to_gpu=np.asarray, done=take(number))
        if draw.upload:
            draw.last_unit()
        else:
            list(draw.pieces_in(Arithmetic(problem.dtype)))
        for array in draw.inputs:
            array.reshape(-1).view(np.uint8)[::PAGE_BYTES].max(initial=0)  # so that no page is left to be mapped later


@dataclass
class Pass:
    waited_s: float = 0.0  # by the wall clock
    runner_cpu_s: list[float] = field(default_factory=list)  # for each case
    helpers_cpu_s: float = 0.0
    most_bytes: int = 0


def run(cases: list[Case], helpers: int, stretch: float, memory_gib: float | None = None) -> Pass:
    ahead, seen, children_s = WorkAhead(helpers, memory_gib and memory_gib * 2**30), Pass(), children_cpu_s()
    for index, case in enumerate(cases):
        start, cpu_start = time.perf_counter(), time.process_time()
        ahead.expect([each.canonical for each in cases[index : index + 1 + LOOK_AHEAD]], seed=0)
        prepare(case, ahead)
        seen.waited_s += time.perf_counter() - start
        seen.runner_cpu_s.append(time.process_time() - cpu_start)
        seen.most_bytes = max(seen.most_bytes, ahead.bytes_in_use)
        time.sleep(stretch * gpu_seconds(case))
    ahead.close()
    seen.helpers_cpu_s = children_cpu_s() - children_s
    return seen


def children_cpu_s() -> float:
    return os.times().children_user + os.times().children_system


def modelled_wait_s(cases: list[Case], alone: Pass, helped: Pass, helpers: int) -> float:
    """With a core for each helper, and memory for all the cases in view. Handing over costs what it did here."""
    scale = helped.helpers_cpu_s / sum(alone.runner_cpu_s) / DRAWS
    now_s, free_at, ready_at = 0.0, [0.0] * helpers, []
    for index, case in enumerate(cases):
        for alone_s in alone.runner_cpu_s[len(ready_at) : index + 1 + LOOK_AHEAD]:
            for _ in range(DRAWS):
                done_at = max(free_at[0], now_s) + scale * alone_s
                heapq.heapreplace(free_at, done_at)
            ready_at.append(done_at)
        now_s = max(now_s, ready_at[index]) + helped.runner_cpu_s[index] + gpu_seconds(case)
    return now_s - sum(map(gpu_seconds, cases))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--every", type=int, default=1, help="take every Nth case")
    parser.add_argument("--helpers", type=int, default=helper_count())
    parser.add_argument("--stretch", type=float, default=1)
    parser.add_argument("--memory", type=float, help="GiB for work ahead; the largest case needs 7.3")
    options = parser.parse_args()
    cases = list(load_suite("models"))[:: options.every]

    alone = run(cases, helpers=0, stretch=0)
    before_s = sum(alone.runner_cpu_s)  # CPU time, so that other work on this machine cannot flatter the ratios
    print(f"{len(cases)} cases, on which the simulated GPU works for {sum(map(gpu_seconds, cases)):.1f} s")
    print(f"measured, no helpers: it waits {before_s:.1f} s ({alone.waited_s:.1f} s by the wall clock)", flush=True)
    helped = run(cases, options.helpers, options.stretch, options.memory)
    print(
        f"measured, {options.helpers} helper(s), GPU {options.stretch:g}× slower: it waits {helped.waited_s:.1f} s by "
        f"the wall clock, or {helped.waited_s / alone.waited_s:.0%} of the wall time without\n"
        f"  CPU time: {sum(helped.runner_cpu_s):.1f} s in the runner, {helped.helpers_cpu_s:.1f} s in the helpers\n"
        f"  at most {helped.most_bytes / 2**30:.1f} GiB set aside\n"
        f"  load average {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores"
    )
    for helpers in (2, 4, MOST_HELPERS):
        after_s = modelled_wait_s(cases, alone, helped, helpers)
        print(f"modelled, {helpers} helpers: it waits {after_s:.1f} s, or {after_s / before_s:.0%}")


if __name__ == "__main__":
    main()
