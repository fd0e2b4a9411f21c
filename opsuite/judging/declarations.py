"""Finding the declaration that a failing kernel may have left out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from opsuite.devices.base import Device
from opsuite.errors import ReferenceFailed
from opsuite.judging.bench import Call
from opsuite.judging.draw import Draw
from opsuite.judging.verdict import judge_results
from opsuite.plan import Plan

_CONVOLUTION_RANKS = (3, 4, 5)


def declaration_that_passes(
    wrong: Sequence[tuple[Draw, Call]], plan: Plan, device: Device, progress: Callable[[], None]
) -> str | None:
    """The first under which all these calls are right, as its owner would write it."""
    if plan.tolerance.compare:
        return None
    for name, declared in _declarations(wrong[0][0], plan):
        with suppress(ReferenceFailed):  # the wider bound may be too wide to mean anything
            if not any(judge_results(call, draw, declared, device, progress).faults for draw, call in wrong):
                return name
    return None


def _declarations(draw: Draw, plan: Plan) -> Iterator[tuple[str, Plan]]:
    """The narrowest first. Each costs a run of the reference."""
    dtypes = {placement.storage.name for placement in draw.input_placements}
    narrow = next((name for name in ("bfloat16", "float16") if name in dtypes), None)
    if not plan.approximate:
        yield 'approximate="tanh"', replace(plan, approximate=("tanh",))
    if "float32" in dtypes and not narrow:
        yield 'tf32=True (in a case, the dtype "tf32")', replace(plan, tf32=True)
    if not plan.tolerance.intermediates and "float64" not in dtypes:
        dtype = narrow or "float32"
        yield f"intermediates=torch.{dtype}", replace(plan, tolerance=replace(plan.tolerance, intermediates=dtype))
    if not (plan.transform or draw.convention) and len(draw.result_placements[0].shape) in _CONVOLUTION_RANKS:
        yield "transform=True", replace(plan, transform=True)
