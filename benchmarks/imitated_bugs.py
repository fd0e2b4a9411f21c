"""How many public kernel bugs `edge` and `explore` catch, when a sound kernel is given each one's fault.

python -m benchmarks.imitated_bugs [first | second | third | huge] [SEEDS]

A model read each report and wrote its trigger as a test of the tensors that a kernel is handed: their shapes, strides
and values. The imitation takes every input, and spoils one element of its output wherever the trigger holds. A bug is
caught when the judge fails it. Where the op has a twin below, made by `torch_op` from the inputs that its owner would
write first, that is scored too.
"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice

import numpy as np
import torch
import torch.nn.functional as F

from benchmarks.bug_reports import REPORTS, Call, Report
from opsuite.backends import load_built_in
from opsuite.backends.backend import Backend, LibraryBackend, plans
from opsuite.cases.case import parse_case
from opsuite.cases.problem import Problem
from opsuite.cases.spaces.choices import build
from opsuite.cases.spaces.sampling import Sampler
from opsuite.cases.spaces.space import Space
from opsuite.cases.suites import each_in_suite, suite_table
from opsuite.devices import open_device
from opsuite.errors import ReferenceFailed, Unsupported
from opsuite.evaluation.evaluate import Evaluation, Options
from opsuite.explore.search import TRIES, drawn_tries
from opsuite.judging.memory import draws_for
from opsuite.ops import OPS
from opsuite.pytorch.ops.op import torch_op
from opsuite.results import Status
from opsuite.spec.op import Op
from opsuite.spec.plan import Launch, Operands, Plan


def rows(dtype, rows: int, width: int):
    return (torch.randn(rows, width, dtype=dtype),)


def rows_and_ones(dtype, rows: int, width: int):
    return torch.randn(rows, width, dtype=dtype), torch.ones(width, dtype=dtype)


def two_rows(dtype, rows: int, width: int):
    return torch.randn(rows, width, dtype=dtype), torch.randn(rows, width, dtype=dtype)


def matrices(dtype, rows: int, inner: int, columns: int):
    return torch.randn(rows, inner, dtype=dtype), torch.randn(inner, columns, dtype=dtype)


def heads(dtype, batch: int, heads: int, queries: int, keys: int, head_dim: int):
    return tuple(torch.randn(batch, heads, length, head_dim, dtype=dtype) for length in (queries, keys, keys))


def labelled(dtype, rows: int, classes: int):
    return torch.randn(rows, classes, dtype=dtype), torch.randint(classes, (rows,))


def wide(tensor):
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


def quantize(x):
    scale = x.float().abs().amax(-1, keepdim=True).clamp(min=1e-10) / 448
    return (x.float() / scale).clamp(-448, 448).to(torch.float8_e4m3fn), scale


TWINS = {
    "softmax": (lambda x: wide(x).softmax(-1).to(x.dtype), rows),
    "log_softmax": (lambda x: wide(x).log_softmax(-1).to(x.dtype), rows),
    "sum": (lambda x: wide(x).sum(-1).to(x.dtype), rows),
    "topk": (lambda x: x.topk(min(8, x.shape[-1])), rows),
    "quantize": (quantize, rows),
    "relu": (lambda x: x.relu(), rows),
    "sigmoid": (lambda x: wide(x).sigmoid().to(x.dtype), rows),
    "gelu": (lambda x: (wide(x) * (1 + torch.erf(wide(x) * 0.5**0.5)) / 2).to(x.dtype), rows),
    "rms_norm": (lambda x, weight: F.rms_norm(wide(x), weight.shape, wide(weight), 1e-6).to(x.dtype), rows_and_ones),
    "layer_norm": (lambda x, weight: F.layer_norm(wide(x), weight.shape, wide(weight)).to(x.dtype), rows_and_ones),
    "swiglu": (lambda x, up: (F.silu(wide(x)) * wide(up)).to(x.dtype), two_rows),
    "add": (lambda a, b: a + b, two_rows),
    "matmul": (lambda a, b: (wide(a) @ wide(b)).to(a.dtype), matrices),
    "attention": (
        lambda q, k, v: ((wide(q) @ wide(k).mT * q.shape[-1] ** -0.5).softmax(-1) @ wide(v)).to(q.dtype),
        heads,
    ),
    "cross_entropy": (lambda logits, targets: F.cross_entropy(wide(logits), targets, reduction="none"), labelled),
}


@cache
def subject(name: str, is_twin: bool) -> tuple[Op, Backend]:
    """The op, and a backend with a sound kernel for it."""
    if not is_twin:
        return OPS[name], load_built_in("numpy")
    forward = name.removesuffix(".backward")
    reference, inputs = TWINS[forward]
    op, backend = torch_op(f"my_{forward}", reference, inputs, backward=name != forward), Backend("twin", "torch")
    backend.kernel(op)(reference)
    return op.backward or op, backend


@cache
def problems(name: str, is_twin: bool, seed: int | None) -> list[Problem]:
    """Those of `edge`, or with a seed, those that `explore` tries."""
    op = subject(name, is_twin)[0]
    catalog = {**OPS, op.name: op}
    if seed is None:
        cases = [case for case in each_in_suite(suite_table("edge", catalog, [op.name]), catalog) if case.op == op.name]
    else:
        tries = islice(drawn_tries(Space(partial(build, op)), Sampler(seed)), TRIES)
        cases = [parse_case(drawn.case, catalog) for drawn in tries if drawn.case]
    return [Problem(case, op) for case in cases]


def faulty(report: Report, is_twin: bool) -> Backend:
    op, sound = subject(report.op, is_twin)
    backend = LibraryBackend("imitation", sound.arrays)

    def bind(problem: Problem, plan: Plan, operands: Operands) -> Launch:
        launch = plan.bind(operands)
        triggered = report.trigger(Call(problem, report.op, lambda: operands.inputs))

        def spoiled():
            returned = launch()
            first = operands.outputs if returned is None else returned
            first = first[0] if isinstance(first, tuple | list) else first
            if triggered and 0 in first.shape:
                raise RuntimeError("the launch fails")
            if triggered:
                first[(-1,) * first.ndim] = -7 if float(first[(-1,) * first.ndim]) > 0 else 7
            return returned

        return spoiled

    @backend.planner(op.name)
    def planner(problem: Problem) -> Iterator[Plan]:
        plan = next(plans(sound, problem))
        yield replace(plan, bind=partial(bind, problem, plan))

    return backend


def is_caught(report: Report, is_twin: bool, among: Iterable[Problem]) -> bool:
    """Only the cases in which the trigger holds are judged, since the kernel is sound in the others."""
    sound, backend = subject(report.op, is_twin)[1], faulty(report, is_twin)
    device = open_device(backend.arrays, "cpu" if is_twin else None)

    def status(problem: Problem, backend: Backend) -> Status:
        return next(Evaluation(problem, backend, device, Options(timing=False)).results()).status

    def is_triggered(problem: Problem) -> bool:
        try:
            first = Call(problem, report.op, lambda: draws()[0].inputs)
            draws = cache(lambda: draws_for(problem, 0, device))
            if first.is_empty != report.needs_empty:
                return False
            if report.trigger(first) or not first.read_values:
                return bool(report.trigger(first))
            return any(report.trigger(Call(problem, report.op, partial(list, draw.inputs))) for draw in draws()[1:])
        except (Unsupported, ReferenceFailed):
            return False

    triggered = (problem for problem in map(replace, among) if is_triggered(problem))
    return any(status(each, backend).went_wrong and status(each, sound) is Status.PASS for each in triggered)


def main(group: str = "third", seeds: str = "2") -> None:
    for is_twin in (False, True):
        reports = [report for report in REPORTS[group] if report.fits_twin or not is_twin]
        by_edge, by_either = 0, [0] * int(seeds)
        for report in reports:
            listed = is_caught(report, is_twin, problems(report.op, is_twin, None))
            found = [listed or is_caught(report, is_twin, problems(report.op, is_twin, s)) for s in range(int(seeds))]
            by_edge, by_either = by_edge + listed, [sum(pair) for pair in zip(by_either, found, strict=True)]
            if not listed:
                print(f"  edge misses {report.link} ({report.op}); explore finds it on {sum(found)} seeds", flush=True)
        kind = "torch_op" if is_twin else "built-in ops"
        print(f"{group}, {kind}: of {len(reports)}, edge catches {by_edge}, and with explore, by seed, {by_either}")


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main(*sys.argv[1:])
