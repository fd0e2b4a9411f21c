"""Which kernels compute an op, in what order and with what arguments."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from opsuite.backends.cuda_kernels.steps import KernelLaunch, OperandView, Struct
from opsuite.cases.problem import Problem
from opsuite.errors import Unsupported

FAN_IN = 32  # terms that one thread adds up at each level of a reduction


class Recipe(NamedTuple):
    source: str
    # Takes the problem, then a view of the output and one of each input.
    make_steps: Callable[..., Iterator[KernelLaunch]]

    def steps(self, problem: Problem) -> list[KernelLaunch]:
        views = map(OperandView.of, (*problem.outputs, *problem.inputs))
        return [step for step in self.make_steps(problem, *views) if step.fills.count]


def _window(problem: Problem) -> Struct:
    params = problem.case.params
    dilation = params.get("dilation", (1,) * len(params["kernel"]))
    slides = list(
        zip(params["kernel"], params["stride"], params["padding"], params["padding_end"], dilation, strict=True)
    )
    flat_depth = [(1, 1, 0, 0, 1)] * (3 - len(slides))
    return tuple(field for slide in flat_depth + slides for field in slide)


def _require_distinct_addresses(problem: Problem) -> None:
    if any(placement.is_expanded for placement in problem.inputs):
        raise Unsupported("this kernel tells elements apart by their offsets, which an expanded axis repeats")


def _max_pool(problem: Problem, y: OperandView, x: OperandView) -> Iterator[KernelLaunch]:
    yield KernelLaunch("max_pool", y, (x, _window(problem)))


def _max_pool_backward(problem: Problem, dx: OperandView, x: OperandView, dy: OperandView) -> Iterator[KernelLaunch]:
    _require_distinct_addresses(problem)
    winners = dy.scratch_alike(np.dtype(np.int64))
    yield KernelLaunch("max_pool_winners", winners, (x, _window(problem)))
    yield KernelLaunch("max_pool_backward", dx, (x, dy, winners, _window(problem)))


def _avg_pool(problem: Problem, y: OperandView, x: OperandView) -> Iterator[KernelLaunch]:
    yield KernelLaunch("avg_pool", y, (x, _window(problem), (problem.case.params["count_include_pad"],)))


def _avg_pool_backward(problem: Problem, dx: OperandView, x: OperandView, dy: OperandView) -> Iterator[KernelLaunch]:
    yield KernelLaunch("avg_pool_backward", dx, (dy, _window(problem), (problem.case.params["count_include_pad"],)))


def _lrn_constants(size: int, alpha: float, beta: float, k: float) -> Struct:
    return (size - 1) // 2, size // 2, alpha / size, float(beta), float(k)


def _lrn(problem: Problem, y: OperandView, x: OperandView) -> Iterator[KernelLaunch]:
    yield KernelLaunch("lrn", y, (x, _lrn_constants(**problem.case.params)))


def _lrn_backward(problem: Problem, dx: OperandView, x: OperandView, dy: OperandView) -> Iterator[KernelLaunch]:
    _require_distinct_addresses(problem)
    ratios, constants = x.scratch_alike(problem.dtype.accumulator), _lrn_constants(**problem.case.params)
    yield KernelLaunch("lrn_ratios", ratios, (x, dy, constants))
    yield KernelLaunch("lrn_backward", dx, (x, dy, ratios, constants))


def _divisor(problem: Problem, logits: OperandView) -> Struct:
    return (logits.count if problem.case.params["reduction"] == "mean" else 1,)


def _bce(problem: Problem, loss: OperandView, logits: OperandView, targets: OperandView) -> Iterator[KernelLaunch]:
    if problem.case.params["reduction"] == "none":
        yield KernelLaunch("bce", loss, (logits, targets))
        return
    sums = OperandView.scratch_row(problem.dtype.accumulator, -(-logits.count // FAN_IN), offset=0)
    yield KernelLaunch("bce_sums", sums, (logits, targets))
    while sums.count > FAN_IN:
        terms, sums = sums, OperandView.scratch_row(sums.storage, -(-sums.count // FAN_IN), sums.offset + sums.count)
        yield KernelLaunch("bce_fold", sums, (terms,))
    yield KernelLaunch("bce_total", loss, (sums, _divisor(problem, logits)))


def _bce_backward(
    problem: Problem, dlogits: OperandView, logits: OperandView, targets: OperandView, dy: OperandView
) -> Iterator[KernelLaunch]:
    yield KernelLaunch("bce_backward", dlogits, (logits, targets, dy, _divisor(problem, logits)))


RECIPES = {
    "lrn": Recipe("lrn.cu", _lrn),
    "lrn.backward": Recipe("lrn.cu", _lrn_backward),
    "bce_with_logits": Recipe("bce.cu", _bce),
    "bce_with_logits.backward": Recipe("bce.cu", _bce_backward),
}
for rank in (2, 3):
    RECIPES |= {
        f"max_pool{rank}d": Recipe("pool.cu", _max_pool),
        f"max_pool{rank}d.backward": Recipe("pool.cu", _max_pool_backward),
        f"avg_pool{rank}d": Recipe("pool.cu", _avg_pool),
        f"avg_pool{rank}d.backward": Recipe("pool.cu", _avg_pool_backward),
    }
