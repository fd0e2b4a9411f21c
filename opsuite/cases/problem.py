"""A case joined with its op: everything that a backend needs to plan, before any memory exists."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from opsuite.cases.case import Case, check_tensors, parse_case
from opsuite.errors import blaming_reference
from opsuite.numerics.bounded import Arithmetic, Bounded
from opsuite.numerics.dtypes import DTYPES, Array, DType, widen
from opsuite.ops import OPS
from opsuite.results import Json
from opsuite.spec.layouts import place
from opsuite.spec.op import Op, SampledOp, Sampling, Signature
from opsuite.spec.placement import Placement
from opsuite.spec.reordering import reordered


@dataclass(frozen=True)
class Problem:
    case: Case
    op: Op
    draw: tuple[int, int] = (0, 0)  # the seed and the input set's number, which only a sampled op uses
    on_gpu: bool = False  # see `Sampling` for these three
    most_elements: int | None = None
    module: Any = None

    @property
    def dtype(self) -> DType:
        return DTYPES[self.case.dtype]

    def for_draw(self, seed: int, number: int) -> "Problem":
        differs = isinstance(self.op, SampledOp) and self.draw != (seed, number)
        return replace(self, draw=(seed, number)) if differs else self

    def for_kernel(self, kernel: object) -> "Problem":
        module = module_of(kernel) if isinstance(self.op, SampledOp) else None
        return self if module is self.module else replace(self, module=module)

    def generator(self, seed: int, number: int) -> np.random.Generator:
        return np.random.default_rng([seed, number, int(self.case.id, 16)])

    @cached_property
    def signature(self) -> Signature:
        case = self.case
        if not isinstance(self.op, SampledOp):
            return case.signature(self.op)
        seed = int(self.generator(*self.draw).integers(2**63))
        number, layout = self.draw[1], case.layout
        sampling = Sampling(self.dtype, case.values, seed, self.on_gpu, self.most_elements, number, self.module, layout)
        signature = self.op.signature(sampling, **case.shapes, **case.params)
        with blaming_reference("checking the case's `data` and `layout`"):
            check_tensors(case, signature)
        return signature

    @cached_property
    def inputs(self) -> tuple[Placement, ...]:
        return place(self.signature.inputs, self.dtype, self.case.layout)

    @cached_property
    def outputs(self) -> tuple[Placement, ...]:
        return place(self.signature.outputs, self.dtype, self.case.layout, are_outputs=True)

    def arguments(self, inputs: Iterable[Any]) -> tuple[list[Any], dict[str, Any]]:
        """What a kernel or a reference takes by position, and by keyword: the parameters and the optional inputs."""
        optional = {key for key, param in self.op.params.items() if param.kind == "shape"}
        named = [(tensor.name, array) for tensor, array in zip(self.signature.inputs, inputs, strict=True)]
        positional = [array for name, array in named if name not in optional]
        return positional, {**self.case.params, **{name: array for name, array in named if name in optional}}

    def call_reference(
        self, inputs: Sequence[Array], arithmetic: Arithmetic, upload: Callable[[Array], Array] | None = None
    ) -> Any:
        if isinstance(self.op, SampledOp):
            return self.op.reference(inputs, arithmetic, **self.signature.constants)

        def reference(values: Sequence[Array]) -> Any:
            positional, keywords = self.arguments([Bounded(value, arithmetic) for value in values])
            return self.op.reference(*positional, **keywords, **self.signature.constants)

        values = [widen(array, upload) for array in inputs]
        return reordered(reference, values, arithmetic.intermediates) if arithmetic.intermediates else reference(values)


def module_of(function: object) -> Any:
    """The PyTorch module that this is, or whose method it is, or else None. It never imports PyTorch."""
    owner, torch = getattr(function, "__self__", function), sys.modules.get("torch")
    return owner if torch and isinstance(owner, torch.nn.Module) else None


def built_in_problem(case: Json) -> Problem:
    parsed = parse_case(case)
    return Problem(parsed, OPS[parsed.op])
