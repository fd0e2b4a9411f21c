"""What a bug report's script runs: its call goes through the same runner and judge as the result's did.

The script calls `reproduce`, which starts a runner. That loads the script again, and judges its `under_test`.
"""

import faulthandler
import importlib
import math
import os
import platform
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np

from opsuite.backends.backend import Backend, LibraryBackend, Planner, new_ops, op_names, plans
from opsuite.cases.case import parse_case
from opsuite.cases.problem import Problem, built_in_problem
from opsuite.devices import open_device
from opsuite.environment.checkout import import_file
from opsuite.errors import Missing, Unsupported, describe_error
from opsuite.evaluation.baselines import NO_BASELINE
from opsuite.evaluation.evaluate import NOT_JUDGED, Evaluation, Options
from opsuite.numerics.dtypes import Array
from opsuite.ops import OPS
from opsuite.progress import Progress
from opsuite.repro.stored_inputs import load_inputs
from opsuite.results import Arrays, Json, Result, Status
from opsuite.runner import CallLost, Runner
from opsuite.spec.plan import Launch, Operands, Plan

FIXED, PRESENT, CANNOT_RUN = 0, 1, 2  # the script's exit codes
FAULT_LINE = re.compile(r"^FAULT (\w+(?:, \w+)*): (.*)", re.MULTILINE)
CANNOT_RUN_LINE = re.compile(r"^CANNOT RUN: (.*)", re.MULTILINE)
IN_THIS_PROCESS = "--here"  # for a debugger or a sanitizer
SLOW = "slow"  # a slowdown's symptom
SLOWDOWN_TIMINGS = 3


@dataclass(frozen=True, kw_only=True)
class ScriptSettings:
    """How the case is run. A script states the values that the result was measured with."""

    case: Json
    device: str  # "cpu" or "cuda"
    seed: int = 0
    inputs: Sequence[str] = ()  # .npz files beside the script. Without them, the inputs are made from the seed
    rounds: int = 1  # how often the calls are checked, for a fault that comes and goes
    timing: bool = True  # some faults show only while a kernel is timed
    cold_l2: bool = True
    cuda_graph: bool = False
    slowdown: Sequence[float] = ()  # the seconds that a call took before and after it


class ScriptVerdict(NamedTuple):
    exit_code: int
    line: str  # the last that the script prints


@dataclass(frozen=True)
class LibraryCall:
    """A call that the script writes out. `prepare` takes every input and output, and returns the function to judge.

    With `by_address`, it gets their addresses on the GPU, and `allocate(size, name)` for guarded scratch memory.
    """

    prepare: Callable[..., Launch]
    arrays: Arrays
    by_address: bool = False
    transform: bool = False  # these two widen the error bound, as they do for a plugin's kernel
    approximate: tuple[str, ...] = ()

    def load(self, case: Json, other_plugin: str | None) -> tuple[Arrays, Problem, Planner]:
        plan = Plan("the script's call", self._bind, transform=self.transform, approximate=self.approximate)
        return self.arrays, built_in_problem(case), lambda problem: [plan]

    def _bind(self, operands: Operands) -> Launch:
        tensors, allocate = (*operands.inputs, *operands.outputs), operands.allocate
        if not (self.by_address and allocate):
            return self.prepare(*tensors)
        return self.prepare(*map(address_of, tensors), lambda size, name: address_of(allocate(size, name)))


@dataclass(frozen=True)
class PluginKernel:
    """A user's kernel. `source` is the plugin's file, or the name of its module if it is installed."""

    source: Path | str
    backend: str
    variant: str | None
    function: str | None  # picks the kernel where the result names no variant

    def load(self, case: Json, other_plugin: str | None) -> tuple[Arrays, Problem, Planner]:
        """Load the plugin and plan its kernel. `other_plugin`, from the command line, overrides `source`."""
        source = Path(other_plugin) if other_plugin and other_plugin.endswith(".py") else other_plugin or self.source
        backends = {each.name: each for each in backends_in(source, self.backend)}
        if self.backend not in backends or case["op"] not in op_names(backends[self.backend]):
            raise Missing(f"{source} has no kernel for {case['op']!r} on {self.backend!r}")
        backend = backends[self.backend]
        ops = OPS | {op.name: op for each in backends.values() for op in new_ops(each)}
        return backend.arrays, Problem(parse_case(case, ops), ops[case["op"]]), partial(self._plans, backend)

    def _plans(self, backend: Backend, problem: Problem) -> list[Plan]:
        offered = [plan for plan in plans(backend, problem) if self.variant in (None, plan.variant)]
        if not offered:
            raise Missing(f"the plugin has no variant {self.variant!r} of {problem.op.name!r}")
        return [plan for plan in offered if str(plan.ran).endswith(f".{self.function}")] or offered


def address_of(array: Array) -> int:
    return int(array.data.ptr)


def backends_in(source: Path | str, wanted: str) -> list[Backend]:
    """Import a plugin. `wanted` is the name of the backend that it should define."""
    if isinstance(source, str):
        module = importlib.import_module(source)
    elif source.is_file():
        print(f"Kernels from {source}. To try another copy, run: python repro.py FILE")
        module = import_file(source.absolute())
    else:
        raise Missing(f"put the file that defines the backend {wanted!r} at {source}, or name it after repro.py")
    return [each for each in vars(module).values() if isinstance(each, Backend)]


def reproduce(
    script: str, *, timeout_s: float, threads: int, variables: Mapping[str, str] | None = None, **settings: Any
) -> NoReturn:
    """Judge the script's call, print the verdict and exit. `settings` are the fields of `ScriptSettings`.

    `timeout_s` is for one call. `variables` go into the environment, unless they are set already.
    """
    os.environ.update({**(variables or {}), **os.environ, "OPWATCH_CPU_THREADS": str(threads)})
    other_plugin = next((argument for argument in sys.argv[1:] if argument != IN_THIS_PROCESS), None)
    try:
        request = {"script": script, "other_plugin": other_plugin, "settings": asdict(ScriptSettings(**settings))}
        verdict = _judge_here(request) if IN_THIS_PROCESS in sys.argv else _judge_in_runner(request, timeout_s)
    except Exception as error:  # Python would exit with 1, which says that the bug is present
        verdict = _cannot_run(describe_error(error))
    _show(f"\n{verdict.line}\n")
    sys.exit(verdict.exit_code)


def _judge_here(request: Json) -> ScriptVerdict:
    faulthandler.enable(all_threads=False)
    np.seterr(all="ignore")  # NaN and overflow are judged, not warned of
    return judge_script(None, Progress(), **request)


def _judge_in_runner(request: Json, timeout_s: float) -> ScriptVerdict:
    with Runner() as runner:
        try:
            return ScriptVerdict(*runner.call(judge_script, request, timeout_s))
        except CallLost as lost:
            return _found([lost.status], str(lost)) if lost.is_kernels_fault else _cannot_run(str(lost))
        finally:
            _show(runner.printed)


def judge_script(
    plugins: object, progress: Progress, *, script: str, other_plugin: str | None, settings: Json
) -> ScriptVerdict:
    """Load the script and judge its call, in this process. It takes the arguments that `Runner.call` passes."""
    chosen = ScriptSettings(**settings)
    try:
        arrays, problem, planner = import_file(Path(script)).under_test.load(chosen.case, other_plugin)
        device = open_device(arrays, chosen.device)
        stored = load_inputs([Path(script).parent / name for name in chosen.inputs], problem)
    except (Missing, Unsupported) as error:
        return _cannot_run(str(error))
    except Exception as error:
        traceback.print_exception(error)
        return _cannot_run(describe_error(error))
    versions = {"Python": platform.python_version(), "NumPy": np.__version__, **device.env}
    print(*(f"{name} {version}" for name, version in versions.items() if name != "gpu_uuid"), device.name, sep=", ")

    backend = LibraryBackend("the script", arrays)
    backend.planner(problem.op.name)(planner)
    evaluation = partial(_EvaluationWithTraceback, problem, backend, device, progress=progress, ahead=stored.get)
    return _verdict_on(_results(evaluation, chosen), chosen.slowdown)


class _EvaluationWithTraceback(Evaluation):
    """An evaluation that also prints each exception's traceback, since a result holds only one line of it."""

    def stopped_by(self, error: Exception) -> Result:
        result = super().stopped_by(error)
        if result.status is Status.ERROR:
            traceback.print_exception(error)
        return result


def _results(evaluation: Callable[[Options], Evaluation], settings: ScriptSettings) -> Iterator[Result]:
    """Yield a result for each round. Only the last round is timed, or the last few for a slowdown."""
    timed = Options(seed=settings.seed, cold_l2=settings.cold_l2, cuda_graph=settings.cuda_graph, baseline=NO_BASELINE)
    timings = SLOWDOWN_TIMINGS if settings.slowdown else int(settings.timing)
    for options, count in ((replace(timed, timing=False), settings.rounds - timings), (timed, timings)):
        repeated = evaluation(options)  # it keeps the reference from one round to the next
        for _ in range(count):
            yield from repeated.results()


def _verdict_on(results: Iterator[Result], slowdown: Sequence[float]) -> ScriptVerdict:
    medians = []
    for result in results:
        reason = result.reason or ""
        if result.status is Status.UNSUPPORTED:
            return _cannot_run(f"the kernel declines this case: {reason}")
        if result.status is Status.SKIPPED or reason.startswith(NOT_JUDGED):
            return _cannot_run(reason)
        if result.status is not Status.PASS:
            return _found(result.faults or [result.status], reason)
        medians += [] if result.median_s is None else [result.median_s]
    if not slowdown:
        return ScriptVerdict(FIXED, "PASSED: nothing is wrong")
    # Other work on the machine only ever adds time, so the best round counts.
    median, (before_s, after_s) = min(medians), slowdown
    times = f"{median:.3g} s a call; it took {before_s:.3g} s before, and {after_s:.3g} s after"
    is_nearer_after = median > math.sqrt(before_s * after_s)
    return _found([SLOW], times) if is_nearer_after else ScriptVerdict(FIXED, f"PASSED: {times}")


def _found(symptoms: Sequence[str], evidence: str) -> ScriptVerdict:
    return ScriptVerdict(PRESENT, f"FAULT {', '.join(symptoms)}: {' '.join(evidence.split())}")


def _cannot_run(reason: str) -> ScriptVerdict:
    return ScriptVerdict(CANNOT_RUN, f"CANNOT RUN: {' '.join(reason.split())}")


def _show(text: str) -> None:
    """Print text that the terminal's encoding may not hold."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
