from functools import cache

from opsuite.cases.case import parse_case
from opsuite.cases.problem import Problem
from opsuite.cases.suites import suite_names
from opsuite.evaluation.evaluate import Evaluation, Options
from opsuite.ops import OPS
from opsuite.results import Status
from tests.opsuite.support import swept
from tests.sweeps import thinned

STORAGES = ["float32", "float16", "bfloat16", "float64"]


@cache
def suite_problems():
    cases = {case.id: case for name in suite_names() for case in swept(name, drawn=300)}
    return [Problem(case, OPS[case.op]) for case in cases.values()]


def some_of(problems, count):
    return thinned(problems, count, lambda problem: problem.case.id)


def problem_of(**case):
    return Problem(parse_case(case), OPS[case["op"]])


def largest_tensor(problem):
    return max(tensor.size for tensor in (*problem.signature.inputs, *problem.signature.outputs))


def judge(problem, backend, device):
    (result,) = Evaluation(problem, backend, device, Options(timing=False)).results()
    return result


def failures(problems, backend, device):
    assert problems
    results = ((problem.case.label, judge(problem, backend, device)) for problem in problems)
    return [f"{label}: {result.reason}" for label, result in results if result.status is not Status.PASS]
