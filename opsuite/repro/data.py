"""The inputs that the judge drew and the reference that it held the results against, for a case that is small."""

import math

from opsuite.bounded import APPROXIMATIONS, Arithmetic
from opsuite.devices.host import HostDevice
from opsuite.judging.memory import draws_for
from opsuite.op import SampledOp
from opsuite.ops import OPS
from opsuite.problem import Problem
from opsuite.repro.calls.spelling import tensor_names
from opsuite.repro.support.stored import file_name, npz
from opsuite.results import Fault, Result

# What a server can compute within a request. For a larger case, the script computes the draws itself.
MOST_ELEMENTS, MOST_FLOPS = 2**18, 5e8
MOST_WINDOW_POSITIONS = 2**12  # the references loop over them in Python


def stored_draws(problem: Problem, result: Result) -> dict[str, bytes]:
    """Empty for a large case, and for a sampled op, whose arguments need not all be tensors."""
    if isinstance(problem.op, SampledOp) or not _is_small(problem):
        return {}
    names, files = tensor_names(problem), {}
    arithmetic = Arithmetic(problem.dtype, *declared_by(result))
    for number, draw in enumerate(draws_for(problem, result.seed or 0, HostDevice())):
        (pieces,) = draw.pieces_in(arithmetic)
        inputs = {names[t.name]: values for t, values in zip(draw.input_placements, draw.inputs, strict=True)}
        targets = {
            names[t.name]: piece.target for t, piece in zip(draw.result_placements, pieces, strict=True) if piece
        }
        files[file_name(number)] = npz(inputs, targets, draw.purpose)
    return files


def declared_by(result: Result) -> tuple[bool, tuple[str, ...]]:
    """Whether its plan is a transform, and the functions that it approximates.

    A result that does not say, such as a crash, gets the widest bound, so that the script accuses no sound plan.
    """
    if result.transform is None and result.backend not in ("numpy", "cupy") and Fault.WRONG_VALUE not in result.faults:
        return True, tuple(APPROXIMATIONS)
    return bool(result.transform), tuple(name for name in result.approximate if name in APPROXIMATIONS)


def _is_small(problem: Problem) -> bool:
    signature = problem.signature
    # An empty tensor's other axes may still size a reference's temporaries.
    elements = sum(math.prod(max(size, 1) for size in t.shape) for t in (*signature.inputs, *signature.outputs))
    return (
        elements + signature.scratch <= MOST_ELEMENTS
        and signature.flops <= MOST_FLOPS
        and _window_positions(problem) <= MOST_WINDOW_POSITIONS
    )


def _window_positions(problem: Problem) -> int:
    case = problem.case
    if problem.op is not OPS.get(case.op):
        return 1
    if case.op.startswith("lrn"):
        return int(min(case.params["size"], case.shapes["x"][1]))
    return int(math.prod(case.params.get("kernel", case.shapes.get("w", ())[2:])))
