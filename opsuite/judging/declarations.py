"""Finding an option, such as `tf32=True`, under which a failing kernel would pass."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from opsuite.devices.base import Device
from opsuite.errors import Missing, ReferenceFailed
from opsuite.judging.bench import CheckedCall
from opsuite.judging.draw import InputSet
from opsuite.judging.verdict import judge_results
from opsuite.numerics.accumulation import MULTIPLIERS
from opsuite.numerics.bounded import APPROXIMATIONS, TRANSFORM_GAIN
from opsuite.numerics.dtypes import DTYPES
from opsuite.results import Mismatch
from opsuite.spec.plan import Plan

# Trying a declaration reruns the reference, so it is skipped if the error, relative to the output's largest value, is
# over this many of the declaration's roundoffs.
FURTHEST_REACH = 256
MOST_REORDERED = 2**22  # elements in all the tensors. To try `intermediates` takes 33 whole runs in float64


def declaration_that_passes(
    wrong: Sequence[tuple[InputSet, CheckedCall]],
    worst: Mismatch,
    plan: Plan,
    device: Device,
    progress: Callable[[], None],
) -> str | None:
    """The first declaration under which all these calls pass, as a user would write it.

    `worst` is the first call's mismatch.
    """
    draw, call = wrong[0]
    output = call.results[[placement.name for placement in draw.result_placements].index(worst["output"])]
    sizes = np.abs(output.astype(np.float32))
    largest = float(np.max(sizes, where=np.isfinite(sizes), initial=0))
    error = abs(float(worst["actual"]) - float(worst["expected"]))
    for name, roundoff, declared in _declarations(draw, plan):
        with suppress(ReferenceFailed, Missing):  # the wider bound may mean nothing, or not fit in memory
            judged = (judge_results(call, draw, declared, device, progress) for draw, call in wrong)
            if error <= FURTHEST_REACH * roundoff * largest and not any(verdict.faults for verdict in judged):
                return name
    return None


def _declarations(draw: InputSet, plan: Plan) -> Iterator[tuple[str, float, Plan]]:
    """The declarations to try, narrowest first, each with the roundoff that it allows and the changed plan."""
    given = {placement.storage.name for placement in draw.input_placements}
    dtype = DTYPES[next((name for name in ("bfloat16", "float16", "float32") if name in given), "float64")]
    if not plan.approximate:
        yield 'approximate="tanh"', APPROXIMATIONS["tanh"].relative, replace(plan, approximate=("tanh",))
    if dtype.name == "float32":
        yield 'tf32=True (in a case, the dtype "tf32")', MULTIPLIERS["tf32"].operand_unit, replace(plan, tf32=True)
    tensors = (*draw.input_placements, *draw.output_placements)
    is_small = sum(tensor.size for tensor in tensors) <= MOST_REORDERED
    if is_small and not plan.tolerance.intermediates and dtype.name != "float64":
        reordered = replace(plan, tolerance=replace(plan.tolerance, intermediates=dtype.name))
        yield f"intermediates=torch.{dtype.name}", dtype.roundoff, reordered
    has_a_filter = any(tensor.name in ("w", "dw") and len(tensor.shape) > 2 for tensor in tensors)
    if has_a_filter and not (plan.transform or draw.convention):
        yield "transform=True", TRANSFORM_GAIN * dtype.roundoff, replace(plan, transform=True)
