"""Turning a proposed case into a valid one, with the dtype and layout that match the call's tensors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from opsuite.cases.case import Case, parse_case
from opsuite.cases.problem import Problem
from opsuite.errors import InputError
from opsuite.numerics.dtypes import DTYPES
from opsuite.ops import OPS
from opsuite.pytorch.capture.calls import TensorInfo, Unmappable, Unrecorded
from opsuite.spec.placement import Placement
from opsuite.spec.schema import format_shape


@dataclass(frozen=True)
class Proposal:
    op: str
    tensors: Mapping[str, TensorInfo | None]  # by the op's names: those with a key in the case, and every output
    params: Mapping[str, Any]
    precision: str = "ieee"  # what the products of float32 tensors were allowed, in PyTorch's words
    dtype_of: str | None = None  # the tensor that has the case's dtype, if not the first
    calls: int = 1  # -1 cancels an earlier call's case, because this call's case includes its work


def fit(proposal: Proposal) -> tuple[Case, list[str]]:
    """Return the case, and the names of the tensors whose strides or alignment it does not reproduce."""
    tensors = {}
    for name, seen in proposal.tensors.items():
        if seen is None:
            raise Unmappable(f"it has no {name}, which {proposal.op} always has")
        tensors[name] = seen
    op = OPS[proposal.op]
    keys = [*op.shapes, *(key for key, param in op.params.items() if param.kind == "shape" and key in tensors)]
    raw = {"op": op.name, **{key: tensors[key].shape for key in keys}, **proposal.params}
    raw["dtype"] = _dtype(tensors[proposal.dtype_of or keys[0]].dtype, proposal.precision)

    # Matrices have no channels-last layout: transpose_a and transpose_b give their order in memory.
    layouts = ("contiguous",) if "transpose_b" in op.params else ("contiguous", "channels_last")
    try:
        cases = [parse_case(raw | {"layout": layout}) for layout in layouts]
    except InputError as error:
        raise Unmappable(f"{proposal.op} does not take it ({error})") from None
    return min(((case, _misplaced(case, tensors)) for case in cases), key=lambda fitted: len(fitted[1]))


def _dtype(stored: str, precision: str) -> str:
    if stored not in DTYPES:
        raise Unmappable(f"cases do not support the dtype {stored}")
    if stored != "float32" or precision in ("ieee", "none"):
        return stored
    if precision != "tf32":
        raise Unmappable(f"cases do not support float32 with {precision} products")
    return "tf32"


def _misplaced(case: Case, tensors: Mapping[str, TensorInfo]) -> list[str]:
    problem = Problem(case, OPS[case.op])
    pairs = [(p, tensors[p.name]) for p in problem.inputs if p.name in tensors]
    pairs += [(p, tensors[p.name]) for p in problem.outputs]
    for placement, seen in pairs:
        _require_same(case, placement, seen)
    recorded = [(placement, seen) for placement, seen in pairs if not isinstance(seen, Unrecorded)]
    return [p.name for p, seen in recorded if not (seen.aligned and seen.has_strides(p.strides))]


def _require_same(case: Case, placement: Placement, seen: TensorInfo) -> None:
    compared = [(seen.dtype or placement.storage.name, placement.storage.name)]
    if not isinstance(seen, Unrecorded):
        compared.append((format_shape(seen.shape), format_shape(placement.shape)))
    for real, ours in compared:
        if real != ours:
            raise Unmappable(f"its {placement.name} is {real}, where {case.op} in {case.dtype} has {ours}")
