"""A case's `layout`: tensor strides that imitate the views which real code passes."""

import re
import traceback
from collections.abc import Sequence

import numpy as np

from opsuite.errors import InputError
from opsuite.numerics.dtypes import Array, DType, is_float
from opsuite.spec.op import Signature, Tensor
from opsuite.spec.placement import Placement
from opsuite.spec.schema import MAX_TEXT, Shape, brief, parse_choice

LAYOUTS = ("contiguous", "channels_last", "strided", "misaligned", "padded", "sliced", "transposed", "expanded")
INCOMING = "the gradient of "  # name prefix of incoming gradients; layouts call them all `dy`
# Messages with which a kernel rejects a layout. CUDA's "misaligned address" is excluded: that kernel did not check.
_REFUSAL = re.compile(r"contig|stride|data_ptr|(?<!mis)align", re.IGNORECASE)
_VECTOR = 16  # elements, so that padded rows are aligned for the widest load of any dtype


def parse_layout(value: object) -> str:
    """Validate a layout, which applies to all tensors or, as in "padded:x", to one."""
    if not isinstance(value, str) or ":" not in value:
        return parse_choice("layout", value, LAYOUTS)
    view, operand = split_layout(value)
    parse_choice("layout", view, LAYOUTS[1:])
    if not 0 < len(operand) <= MAX_TEXT or not operand.isprintable():
        raise InputError("layout", f"needs the name of a tensor after the colon, not {brief(operand)}")
    return value


def split_layout(layout: str) -> tuple[str, str]:
    """Split "padded:x" into the kind of view and the tensor's name. The name is empty if it applies to all."""
    view, _, operand = layout.partition(":")
    return view, operand


def operand_name(tensor: Tensor) -> str:
    return "dy" if tensor.name.startswith(INCOMING) else tensor.name


def place(tensors: Sequence[Tensor], dtype: DType, layout: str, *, are_outputs: bool = False) -> tuple[Placement, ...]:
    view, operand = split_layout(layout)
    placements = []
    for position, tensor in enumerate(tensors):
        is_view = operand in ("", operand_name(tensor)) and not tensor.keeps_layout
        storage = tensor.storage(dtype)
        if view == "expanded":  # an expanded tensor cannot be written to, and expanding changes its values
            is_view &= is_float(storage) and not (are_outputs or tensor.mutated or tensor.keeps_values)
        own = view if is_view else LAYOUTS[0]
        own_strides = tensor.strides if own in ("contiguous", "misaligned") else None
        # Neighbours are padded differently, so that a kernel cannot use the strides of one for another.
        strides = own_strides or _strides(tensor.shape, own, extra=4 if are_outputs else 1 + position % 3)
        offset, indexes = 1 if own == "misaligned" else tensor.offset, tensor.role == "index"
        placements.append(
            Placement(tensor.name, tensor.shape, storage, strides, offset, tensor.mutated, indexes, tensor.scratch)
        )
    return tuple(placements)


def operands_changed_by(view: str, signature: Signature, dtype: DType) -> list[str]:
    """The tensors whose elements this view moves. A vector has no rows to pad, for example."""

    def positions(layout: str) -> list[object]:
        inputs, outputs = signature.inputs, signature.operands[len(signature.inputs) :]
        placed = (*place(inputs, dtype, layout), *place(outputs, dtype, layout, are_outputs=True))
        return [(p.offset, [s for n, s in zip(p.shape, p.strides, strict=True) if n > 1]) for p in placed]

    compared = zip(signature.operands, positions(view), positions(LAYOUTS[0]), strict=True)
    return list(dict.fromkeys(operand_name(tensor) for tensor, moved, dense in compared if moved != dense))


def is_refusal_of_layout(error: Exception) -> bool:
    """Whether the kernel raised this to reject a layout, judging by the message or a bare `assert`'s source line."""
    frames = traceback.extract_tb(error.__traceback__)
    line = frames[-1].line if frames and isinstance(error, AssertionError) else ""
    return bool(_REFUSAL.search(f"{error} {line}"))


def as_stored(values: Array, placement: Placement) -> Array:
    """What a kernel sees of these values: an expanded axis repeats its first slice."""
    if not placement.is_expanded:
        return values
    first = tuple(slice(None if stride else 1) for stride in placement.strides)
    return np.broadcast_to(values[first], values.shape).copy()


def _strides(shape: Shape, view: str, extra: int) -> Shape:
    rank = len(shape)
    outermost_first, stored = list(range(rank)), [max(size, 1) for size in shape]
    repeated = next((axis for axis in range(rank) if shape[axis] > 1), None) if view == "expanded" else None
    if view == "channels_last" and rank >= 3:
        outermost_first = [0, *outermost_first[2:], 1]
    elif view == "transposed" and rank >= 2:
        axis = max(rank - 3, 0)
        outermost_first[axis : axis + 2] = axis + 1, axis
    elif view == "padded" and rank >= 2:
        stored[-1] += -stored[-1] % _VECTOR + extra * _VECTOR
    elif view == "sliced" and rank >= 2:
        for axis in range(1, max(rank - 1, 2)):
            stored[axis] += extra
    strides, step = [0] * rank, 2 if view == "strided" else 1
    for axis in reversed(outermost_first):
        if axis != repeated:
            strides[axis] = step
            step *= stored[axis]
    return tuple(strides)
