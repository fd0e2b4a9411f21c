"""Loading a file of kernels that was written for opwatch, which here imports the bundle's copy of it."""

import importlib
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from opsuite.backend import Backend, new_ops, op_names, plans
from opsuite.bounded import Bounded
from opsuite.cases import parse_case
from opsuite.checkout import import_file
from opsuite.errors import InputError, ReferenceFailed, Unsupported
from opsuite.judging.memory import draws_for
from opsuite.op import Op, Signature, Sizes, Tensor
from opsuite.ops import OPS
from opsuite.plan import Plan
from opsuite.problem import Problem
from opsuite.repro.support.bench import ScriptBench
from opsuite.repro.support.supervisor import CannotRun
from opsuite.results import Json
from opsuite.schema import Param
from opsuite.torch_ops.op import torch_op


def _left_out(*_: Any, **__: Any) -> NoReturn:
    raise CannotRun("the plugin calls a part of opwatch that is not included in this folder")


_CARRIED = (Backend, Bounded, InputError, Op, Param, ReferenceFailed, Signature, Sizes, Tensor, Unsupported, torch_op)
PUBLIC_NAMES = {each.__name__: each for each in _CARRIED} | dict.fromkeys(
    ("assert_correct", "capture", "run_suite"), _left_out
)


@dataclass(frozen=True)
class Kernel:
    arrays: str
    problem: Problem
    candidates: list[Plan]

    def plan_on(self, bench: ScriptBench) -> Plan:
        """Where the result does not tell which variant ran, it was the first that accepts the case."""
        for plan in self.candidates[:-1]:
            with suppress(Unsupported):
                bench.judge(plan, draws_for(self.problem, 0, bench.device)).examine()
                return plan
        return self.candidates[-1]


def load_kernel(source: Path | str, *, backend: str, case: Json, variant: str | None, function: str | None) -> Kernel:
    """`source` is a file, or an installed module's name. One that the command line gives takes its place.

    `function` picks the kernel where the result is too old to name its variant.
    """
    if sys.argv[1:]:
        source = Path(sys.argv[1]) if sys.argv[1].endswith(".py") else sys.argv[1]
    backends = {each.name: each for each in vars(_import(source, backend)).values() if isinstance(each, Backend)}
    if backend not in backends or case["op"] not in op_names(backends[backend]):
        raise CannotRun(f"{source} has no kernel for {case['op']!r} on {backend!r}")
    ops = OPS | {op.name: op for each in backends.values() for op in new_ops(each)}
    problem = Problem(parse_case(case, ops), ops[case["op"]])
    offered = [plan for plan in plans(backends[backend], problem) if variant in (None, plan.variant)]
    if not offered:
        raise CannotRun(f"{source} has no variant {variant!r} of {case['op']!r}")
    named = [plan for plan in offered if str(plan.ran).endswith(f".{function}")]
    return Kernel(backends[backend].arrays, problem.for_kernel((named or offered)[0].kernel), named or offered)


def _import(source: Path | str, backend: str) -> ModuleType:
    for name in ("opsuite", "opwatch"):
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(PUBLIC_NAMES)
    if isinstance(source, str):
        return importlib.import_module(source)
    if not source.is_file():
        raise CannotRun(f"put the file that defines the backend {backend!r} at {source}, or name it after repro.py")
    print(f"Kernels from {source}. To try another copy, run: python repro.py FILE")
    return import_file(source.absolute())
