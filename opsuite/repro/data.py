"""The inputs that the judge drew and the reference that it held the outputs against, as .npz files."""

import io
import math
from dataclasses import dataclass, replace

import numpy as np

from opsuite.backends import BUILT_IN
from opsuite.bounded import Arithmetic
from opsuite.cases import Case
from opsuite.dtypes import Array
from opsuite.judging.compare import Target
from opsuite.judging.inputs import make_inputs
from opsuite.judging.judge import DRAWS
from opsuite.judging.reference import ComputedDraw
from opsuite.op import Signature, Tensor
from opsuite.ops import OPS
from opsuite.problem import Problem
from opsuite.repro.calls.spelling import tensor_names
from opsuite.repro.errors import NoBundle
from opsuite.results import Fault, Result

SHORT_INPUT = 65_521  # elements; the script repeats them


@dataclass(frozen=True)
class Limits:
    elements: int  # of all tensors together
    flops: float
    window: int  # the references loop over a window's positions in Python
    advice: str


IN_A_REQUEST = Limits(2**21, 5e8, 2**12, "save the result and give it to `opwatch repro`, which takes larger cases")
ON_THE_COMMAND_LINE = Limits(2**26, math.inf, 2**26, "look for a smaller one with `opwatch explore`")


def inputs_and_reference(problem: Problem, result: Result) -> dict[str, bytes]:
    draws = [ComputedDraw(problem, result.seed or 0, number, None) for number in range(DRAWS)]
    arithmetic = Arithmetic(problem.dtype, _held_to_transform_bound(result, draws), tuple(result.approximate))
    names = tensor_names(problem)
    files = {}
    for number, draw in enumerate(draws):
        arrays = _inputs(problem, draw.inputs)
        for index, tensor in enumerate(problem.signature.outputs):
            arrays |= _reference(
                names[tensor.name], tensor, [piece[index].target for piece in draw.pieces_in(arithmetic)]
            )
        files[f"draw{number}.npz"] = _npz(arrays)
    return files


def short_inputs(problem: Problem, result: Result) -> dict[str, bytes]:
    """With no reference, and so for a case of any size."""
    inputs = tuple(replace(t, shape=(SHORT_INPUT,)) if t.size > SHORT_INPUT else t for t in problem.signature.inputs)
    short = Problem(problem.case, replace(problem.op, signature=lambda **_: Signature(inputs, ())))
    return {f"draw{n}.npz": _npz(_inputs(problem, make_inputs(short, result.seed or 0, n))) for n in range(DRAWS)}


def takes_reference(problem: Problem, result: Result, limits: Limits) -> bool:
    """A case past the limits goes without, unless only a reference can show its fault."""
    signature = problem.signature
    # An empty tensor's other axes may still size a reference's temporaries.
    elements = sum(math.prod(max(size, 1) for size in t.shape) for t in (*signature.inputs, *signature.outputs))
    for amount, limit, unit in (
        (elements + signature.scratch, limits.elements, "elements"),
        (signature.flops, limits.flops, "FLOPs"),
        (_window_positions(problem.case), limits.window, "positions in its window"),
    ):
        if amount > limit and {Fault.WRONG_VALUE, Fault.UNSTABLE}.isdisjoint(result.faults):
            return False
        if amount > limit:
            raise NoBundle(f"this case has {amount:,} {unit}, and the limit here is {limit:,.0f}; {limits.advice}")
    return True


def _window_positions(case: Case) -> int:
    if case.op not in OPS:
        return 1
    if case.op.startswith("lrn"):
        return int(min(case.params["size"], case.shapes["x"][1]))
    return int(math.prod(case.params.get("kernel", case.shapes.get("w", ())[2:])))


def _held_to_transform_bound(result: Result, draws: list[ComputedDraw]) -> bool:
    """An older result does not say whether its plan uses FFT or Winograd. Where values were wrong, the bound tells."""
    if result.transform is not None:
        return result.transform
    if result.backend in BUILT_IN and not (result.backend == "cudnn" and result.case["op"].startswith("conv")):
        return False
    if Fault.WRONG_VALUE not in result.faults:
        return True  # the wider bound accuses no sound plan
    plain = Arithmetic(draws[0].problem.dtype)
    for index, tensor in enumerate(draws[0].problem.signature.outputs):
        if result.mismatch and result.mismatch["output"] == tensor.name:
            at = tuple(result.mismatch["index"])
            if len(at) == len(tensor.shape) and all(0 <= i < size for i, size in zip(at, tensor.shape, strict=True)):
                direct = (_joined([p[index].target.bound for p in draw.pieces_in(plain)], tensor)[at] for draw in draws)
                return float(result.mismatch["bound"]) > 1.01 * float(max(direct))
    return False


def _inputs(problem: Problem, inputs: list[Array]) -> dict[str, Array]:
    names = tensor_names(problem)
    # float32 holds a bfloat16 exactly, and NumPy alone can read it.
    return {
        names[tensor.name]: values.astype(np.float32) if values.dtype.name == "bfloat16" else values
        for tensor, values in zip(problem.signature.inputs, inputs, strict=True)
    }


def _reference(name: str, tensor: Tensor, pieces: list[Target]) -> dict[str, Array]:
    parts = {
        "expected": [piece.value for piece in pieces],
        "bound": [piece.bound if piece.leeway is None else piece.bound + piece.leeway for piece in pieces],
    }
    for key in ("free", "spoilable"):
        masks = [getattr(piece, key) for piece in pieces]
        if any(mask is not None for mask in masks):
            parts[key] = [
                np.broadcast_to(False if mask is None else mask, np.shape(piece.value))
                for mask, piece in zip(masks, pieces, strict=True)
            ]
    arrays = {f"{name}.{key}": _joined(each, tensor) for key, each in parts.items()}
    totals = [piece.totals for piece in pieces if piece.totals]
    return arrays | (_reference(f"{name}.totals", tensor, totals) if len(totals) == len(pieces) else {})


def _joined(pieces: list[Array], tensor: Tensor) -> Array:
    return np.concatenate(pieces, tensor.split) if len(pieces) > 1 else np.asarray(pieces[0])


def _npz(arrays: dict[str, Array]) -> bytes:
    content = io.BytesIO()
    np.savez(content, **arrays)
    return content.getvalue()
