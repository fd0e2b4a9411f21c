"""A case joined with its op: everything that a backend needs to plan, before any memory exists."""

from dataclasses import dataclass
from functools import cached_property

from opsuite.cases import Case
from opsuite.dtypes import DTYPES, DType
from opsuite.op import Op, Signature, Tensor
from opsuite.placement import Placement


@dataclass(frozen=True)
class Problem:
    case: Case
    op: Op

    @property
    def dtype(self) -> DType:
        return DTYPES[self.case.dtype]

    @cached_property
    def signature(self) -> Signature:
        return self.case.signature(self.op)

    @cached_property
    def inputs(self) -> tuple[Placement, ...]:
        return tuple(self._place(tensor) for tensor in self.signature.inputs)

    @cached_property
    def outputs(self) -> tuple[Placement, ...]:
        return tuple(self._place(tensor) for tensor in self.signature.outputs)

    def _place(self, tensor: Tensor) -> Placement:
        layout, shape = self.case.layout, tensor.shape
        outermost_first = list(range(len(shape)))
        if layout == "channels_last" and len(shape) >= 3:
            outermost_first = [0, *outermost_first[2:], 1]
        strides, step = [0] * len(shape), 2 if layout == "strided" else 1
        for axis in reversed(outermost_first):
            strides[axis] = step
            step *= max(shape[axis], 1)
        return Placement(tensor.name, shape, tensor.storage(self.dtype), tuple(strides), int(layout == "misaligned"))
