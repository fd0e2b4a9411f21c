"""Judging in this process, for kernels that cannot take it down."""

from functools import cache

import numpy as np

from opsuite import Backend
from opsuite.backends import load_built_in
from opsuite.cases.case import DRAWN, parse_case
from opsuite.cases.problem import Problem
from opsuite.cases.suites import load_suite
from opsuite.devices import open_device
from opsuite.evaluation.evaluate import Evaluation, Options
from opsuite.numerics.bounded import Arithmetic, Bounded
from opsuite.ops import OPS
from opsuite.spec.op import Expected
from tests import sweeps

NUMPY = load_built_in("numpy")
suite = cache(load_suite)


def sample(cases, count, seed=0):
    return sweeps.sample(cases, count, lambda case: case.id, seed)


def swept(name, drawn=150, ops=OPS, seed=0):
    """A suite's listed cases, and a sample of the smaller drawn ones whose size does not grow with the ops."""
    cases = [case for case in suite(name) if case.op in ops]
    small = (case for case in cases if case.source == DRAWN and elements(case) <= 2**14)
    return [case for case in cases if case.source != DRAWN] + sample(small, drawn, seed)


def elements(case):
    signature = case.signature(OPS[case.op])
    return max(signature.scratch, signature.flops // 256, *(t.size for t in (*signature.inputs, *signature.outputs)))


def problem_of(case):
    case = parse_case(case) if isinstance(case, dict) else case
    return Problem(case, OPS[case.op])


def judge_all(backend, case, **options):
    device = open_device(backend.arrays, backend.device)
    with np.errstate(all="ignore"):
        return list(Evaluation(problem_of(case), backend, device, Options(**{"timing": False} | options)).results())


def judge(backend, case, **options):
    (result,) = judge_all(backend, case, **options)
    return result


def backend_of(op, kernel, arrays="numpy", **registration):
    backend = Backend("test", arrays, device="cpu" if arrays == "torch" else None)
    backend.kernel(op, **registration)(kernel)
    return backend


def reference_values(problem, inputs):
    arguments, keywords = problem.arguments(
        Bounded(np.asarray(array, np.float64), Arithmetic(problem.dtype)) for array in inputs
    )
    with np.errstate(all="ignore"):
        outputs = problem.op.reference(*arguments, **keywords, **problem.signature.constants)
    outputs = outputs if isinstance(outputs, tuple) else (outputs,)
    return [(output.values if isinstance(output, Expected) else output).value for output in outputs]
