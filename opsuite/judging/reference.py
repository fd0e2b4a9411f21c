"""One draw of inputs and what the outputs must be. A large case goes piece by piece, on the GPU if there is one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from opsuite.bounded import Arithmetic, Bounded
from opsuite.dtypes import DTYPES, Array
from opsuite.judging.compare import Target, widen
from opsuite.judging.inputs import make_inputs
from opsuite.op import Expected, Signature, Tensor
from opsuite.problem import Problem

PIECE_ELEMENTS = 2**24
KEPT_ELEMENTS = 2**27  # larger references are computed again for each use, rather than kept
HOST_FLOPS, HOST_ELEMENTS = 10**9, 2**22  # above either, the host would dominate the run

Upload = Callable[[Array], Array]


class ReferenceDisagrees(RuntimeError):
    pass


@dataclass(frozen=True)
class Cut:
    """Units `first` to `stop` of the `units` independent ones that a case falls into."""

    first: int
    stop: int
    units: int

    def of(self, array: Array, tensor: Tensor) -> Array:
        if tensor.split is None or self.units == 1:
            return array
        per_unit = array.shape[tensor.split] // self.units
        return array[(slice(None),) * tensor.split + (slice(self.first * per_unit, self.stop * per_unit),)]

    def origin(self, tensor: Tensor) -> list[int]:
        return [
            self.first * size // self.units if axis == tensor.split else 0 for axis, size in enumerate(tensor.shape)
        ]


@dataclass(frozen=True)
class Piece:
    cut: Cut
    targets: list[Target]


def cuts(signature: Signature) -> Iterator[Cut]:
    split = [tensor for tensor in (*signature.inputs, *signature.outputs) if tensor.split is not None]
    if any(tensor.split is None for tensor in signature.outputs) or any(tensor.size == 0 for tensor in split):
        return iter([Cut(0, 1, 1)])
    units = min(tensor.shape[tensor.split or 0] for tensor in split)
    step = max(1, PIECE_ELEMENTS * units // max(signature.scratch, *(tensor.size for tensor in split)))
    return (Cut(first, min(first + step, units), units) for first in range(0, units, step))


def belongs_on_gpu(signature: Signature) -> bool:
    """Whether a reference is slow on the host, and has a piece small enough for the host to check."""
    large = signature.flops > HOST_FLOPS or any(tensor.size > HOST_ELEMENTS for tensor in signature.inputs)
    return large and next(cuts(signature)).units > 1


class Draw:
    def __init__(self, problem: Problem, seed: int, number: int, to_gpu: Upload | None) -> None:
        self.problem = problem
        self.inputs = make_inputs(problem, seed, number)
        self.upload = to_gpu if to_gpu and belongs_on_gpu(problem.signature) else None
        self._kept: dict[Arithmetic, list[Piece]] = {}
        self._spot_checked = False

    def pieces(self, arithmetic: Arithmetic) -> Iterator[Piece]:
        """The reference, shared by all variants that are held to the same bound."""
        if sum(tensor.size for tensor in self.problem.signature.outputs) > KEPT_ELEMENTS:
            return self._compute(arithmetic)
        if arithmetic not in self._kept:
            self._kept[arithmetic] = list(self._compute(arithmetic))
        return iter(self._kept[arithmetic])

    def _compute(self, arithmetic: Arithmetic) -> Iterator[Piece]:
        for cut in cuts(self.problem.signature):
            piece = Piece(cut, self._targets(cut, arithmetic, self.upload))
            if self.upload and cut.stop == cut.units and not self._spot_checked:
                self._spot_check(piece)
            yield piece

    def _targets(self, cut: Cut, arithmetic: Arithmetic, upload: Upload | None) -> list[Target]:
        problem, signature = self.problem, self.problem.signature
        inputs = [
            Bounded(widen(cut.of(array, tensor), upload), arithmetic)
            for array, tensor in zip(self.inputs, signature.inputs, strict=True)
        ]
        with np.errstate(all="ignore"):
            outputs = problem.op.reference(*inputs, **problem.case.params, **signature.constants)
            return [
                Target.of(e if isinstance(e, Expected) else Expected(e), tensor.number_format(arithmetic.dtype))
                for e, tensor in zip(
                    outputs if isinstance(outputs, tuple) else [outputs], signature.outputs, strict=True
                )
            ]

    def _spot_check(self, piece: Piece) -> None:
        """Compute the last unit again on the host: it lies at the highest addresses, where indices overflow."""
        units, in_piece = piece.cut.units, piece.cut.stop - piece.cut.first
        on_host = self._targets(Cut(units - 1, units, units), Arithmetic(DTYPES["float64"]), upload=None)
        last = Cut(in_piece - 1, in_piece, in_piece)
        for host, gpu, tensor in zip(on_host, piece.targets, self.problem.signature.outputs, strict=True):
            # The case's dtype may tie a subnormal with zero, where the host's float64 tells them apart.
            leeway = None if gpu.leeway is None else last.of(gpu.leeway, tensor).get()
            if not np.all(replace(host, leeway=leeway).shares(last.of(gpu.value, tensor).get()) <= 1):
                raise ReferenceDisagrees(
                    f"the float64 reference for {tensor.name} differs between GPU and host, so the kernel was not "
                    "judged; suspect the GPU or CuPy"
                )
        self._spot_checked = True
