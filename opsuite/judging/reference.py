"""Computing an input set's expected outputs. A large case is done in pieces, on the GPU if there is one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from opsuite.cases.problem import Problem
from opsuite.errors import ReferenceFailed, blaming_reference
from opsuite.judging.compare import BoundedOutput
from opsuite.judging.draw import InputSet, Piece, Upload
from opsuite.judging.inputs import make_inputs
from opsuite.judging.judge import DRAWS
from opsuite.judging.targeted import aims_at
from opsuite.numerics.accumulation import STEP
from opsuite.numerics.bounded import Arithmetic, Bounded
from opsuite.numerics.dtypes import DTYPES, Array, DType
from opsuite.spec.op import Expected, SampledOp, Signature, Tensor
from opsuite.spec.plan import Plan

PIECE_ELEMENTS = 2**24
# Larger references are computed again for each use, rather than kept.
KEPT_ELEMENTS, KEPT_TRACED_ELEMENTS = 2**27, 2**23
HOST_FLOPS, HOST_ELEMENTS = 10**9, 2**22  # above either, the host would dominate the run
FLUSH_GAIN = 256  # a later step may scale up what was lost where a subnormal was flushed to zero
LARGEST_WHOLE = 2**53  # the largest integer that float64 holds exactly


@dataclass(frozen=True)
class Cut:
    """A range of a case's independent units, such as batch members: `first` to `stop`, out of `units`."""

    first: int
    stop: int
    units: int

    def of(self, array: Array, tensor: Tensor) -> Array:
        if tensor.split is None or self.stop - self.first == self.units:
            return array
        per_unit = array.shape[tensor.split] // self.units
        return array[(slice(None),) * tensor.split + (slice(self.first * per_unit, self.stop * per_unit),)]

    def shape(self, tensor: Tensor) -> tuple[int, ...]:
        share = self.stop - self.first
        return tuple(size * share // self.units if a == tensor.split else size for a, size in enumerate(tensor.shape))

    def origin(self, tensor: Tensor) -> list[int]:
        return [
            self.first * size // self.units if axis == tensor.split else 0 for axis, size in enumerate(tensor.shape)
        ]


def _split(signature: Signature) -> list[Tensor]:
    return [tensor for tensor in (*signature.inputs, *signature.outputs) if tensor.split is not None]


def units_in(signature: Signature) -> int:
    """How many independent parts the results that have a split axis fall into."""
    split = _split(signature)
    if all(tensor.split is None for tensor in signature.results) or any(tensor.size == 0 for tensor in split):
        return 1
    return min(tensor.shape[tensor.split or 0] for tensor in split)


def cuts(signature: Signature) -> Iterator[Cut]:
    units = units_in(signature)
    # A result with no split, such as a weight's gradient, takes all the units at once.
    if units == 1 or any(tensor.split is None for tensor in signature.results):
        return iter([Cut(0, units, units)])
    step = max(1, PIECE_ELEMENTS * units // max(signature.scratch, *(tensor.size for tensor in _split(signature))))
    return (Cut(first, min(first + step, units), units) for first in range(0, units, step))


def belongs_on_gpu(signature: Signature) -> bool:
    """Whether a reference is slow on the host, and has a piece small enough for the host to check."""
    large = signature.flops > HOST_FLOPS or any(tensor.size > HOST_ELEMENTS for tensor in signature.inputs)
    return large and units_in(signature) > 1


def _with_used_rows(inputs: list[Array], signature: Signature) -> list[Array]:
    """Drop a lookup table's unused rows, and renumber the indices to match."""
    tensors = signature.inputs
    if not any(tensor.looked_up for tensor in tensors):
        return inputs
    (indices,) = (array for array, tensor in zip(inputs, tensors, strict=True) if tensor.role == "index")
    rows, places = np.unique(indices, return_inverse=True)
    return [
        array[rows] if tensor.looked_up else places.reshape(array.shape) if tensor.role == "index" else array
        for array, tensor in zip(inputs, tensors, strict=True)
    ]


def _with_declared_shape(given: Bounded | Expected, tensor: Tensor, shape: tuple[int, ...]) -> Bounded | Expected:
    """Reshape a reference's result to the declared shape. Only axes of size 1 may differ, as after `sum`."""
    values = given.values if isinstance(given, Expected) else given
    if values.shape == shape:
        return given
    if [size for size in values.shape if size != 1] != [size for size in shape if size != 1]:
        raise ReferenceFailed(f"the reference and the op's signature disagree on the shape of {tensor.name}")
    values = values.moved(lambda array: array.reshape(shape))
    return replace(given, values=values) if isinstance(given, Expected) else values


def final_rounding(value: Array, dtype: DType) -> Array:
    """What storing a result in 16 bits or more may add to its error, for arrays of any library."""
    return STEP * dtype.roundoff * abs(value) + (dtype.smallest + FLUSH_GAIN * dtype.flushed_below)


def target_of(expected: Bounded | Expected, dtype: DType) -> BoundedOutput:
    """A reference's values with their final bounds, which allow for rounding to the result's own dtype."""
    expected = expected if isinstance(expected, Expected) else Expected(expected)
    value, error = expected.values.value, expected.values.error
    bound = np.zeros_like(value) if error is None else np.where(np.isfinite(error), error, 0.0)
    if not dtype.is_float:
        if value.size and np.max(np.abs(value)) > LARGEST_WHOLE:
            raise ReferenceFailed("it gives integers above 2^53, which are too large to be compared exactly")
    elif error is None:
        # The op only selects among its inputs, so nothing rounds.
        bound = np.where(np.abs(value) < dtype.flushed_below, 2 * dtype.flushed_below, 0.0)
    elif dtype.storage.itemsize == 1:
        # One unit of a float8 is an eighth or more, so it must be rounded to nearest: half a unit.
        binade = np.exp2(np.floor(np.log2(np.where(np.isfinite(value), np.abs(value) + bound, 0.0))))
        bound = bound + np.maximum(dtype.roundoff * binade, dtype.smallest / 2)
    else:
        bound = bound + final_rounding(value, dtype)
    totals = None if expected.totals is None else target_of(expected.totals, dtype)
    largest = np.inf if expected.saturates else dtype.largest
    target = BoundedOutput(value, bound, largest, expected.free, expected.leeway, totals, expected.spoilable)
    target = replace(target, undecided=expected.undecided, doubt=expected.doubt)
    if expected.alternatives is None:
        return target
    places, others, errors = expected.alternatives.T
    own = target_of(
        Bounded(others, expected.values.arithmetic, None if error is None else np.zeros_like(others)), dtype
    )
    alternatives = np.stack([places, others, errors + own.bound], axis=1)
    return replace(target, alternatives=alternatives, distinct_axis=expected.distinct_axis)


@dataclass(frozen=True)
class HostWork:
    """The host's work on one input set, which a helper process can do ahead so that the GPU need not wait."""

    inputs: list[Array]
    last_unit: list[BoundedOutput | None] | None = None  # for the spot check, where the reference belongs on the GPU
    pieces: list[Sequence[Piece | None]] | None = None  # otherwise the reference, with the default bound


def do_host_work(problem: Problem, seed: int, number: int) -> HostWork:
    draw = ComputedInputSet(problem, seed, number, to_gpu=None)
    if belongs_on_gpu(problem.signature):
        return HostWork(draw.inputs, last_unit=draw.last_unit())
    return HostWork(draw.inputs, pieces=list(draw.pieces_in(Arithmetic(problem.dtype))))


def draw_count(problem: Problem) -> int:
    return DRAWS + len(aims_at(problem))


def ordinary_inputs(problem: Problem, seed: int) -> list[Array]:
    """The normal inputs that the targeted sets start from. Other kinds of values could drown their spikes."""
    return make_inputs(replace(problem, case=replace(problem.case, values="normal")), seed, DRAWS - 1)


class ComputedInputSet(InputSet):
    """An input set made from the case and the seed, whose expected results come from the op's reference."""

    def __init__(
        self,
        problem: Problem,
        seed: int,
        number: int,
        to_gpu: Upload | None,
        done: HostWork | None = None,
        ordinary: Callable[[], list[Array]] | None = None,
    ) -> None:
        """Sets 0 and 1 are random. Later ones are targeted, and modify the shared inputs that `ordinary` returns."""
        self.problem = problem = problem.for_draw(seed, min(number, DRAWS - 1))
        aim = aims_at(problem)[number - DRAWS] if number >= DRAWS else None
        if aim and not done:
            inputs = ordinary() if ordinary else ordinary_inputs(problem, seed)
            done = HostWork(aim.apply(problem.signature, inputs, problem.generator(seed, number)))
        done = done or HostWork(make_inputs(problem, seed, number))
        self.purpose = aim.description if aim else problem.signature.purpose
        # Equal terms round the same way, as small ones do beside a spike.
        repeats = problem.case.values == "ties" or any(placement.is_expanded for placement in problem.inputs)
        self._spiky = repeats or bool(aim and aim.kind != "masked")
        self._kept_elements = PIECE_ELEMENTS if aim else KEPT_ELEMENTS  # a case may have many targeted sets
        if isinstance(problem.op, SampledOp):
            self._kept_elements = KEPT_TRACED_ELEMENTS
        self.inputs, self._last_unit = done.inputs, done.last_unit
        self.input_placements, self.output_placements = problem.inputs, problem.outputs
        self.convention = problem.signature.convention
        self.upload = to_gpu if to_gpu and belongs_on_gpu(problem.signature) else None
        self._kept: dict[Arithmetic, list[Sequence[Piece | None]]] = (
            {Arithmetic(problem.dtype): done.pieces} if done.pieces else {}
        )
        self._spot_checked = False
        self._seed, self._number, self._to_gpu = seed, number, to_gpu
        self._gradients: dict[tuple[bool, ...], ComputedInputSet | None] = {}

    def pieces(self, plan: Plan) -> Iterator[Sequence[Piece | None]]:
        dtype, tolerance = DTYPES["tf32"] if plan.tf32 else self.problem.dtype, plan.tolerance
        replaced = bool(tolerance.compare) or all(each.is_fixed for each in self.tolerances(plan))
        intermediates = DTYPES[tolerance.intermediates] if tolerance.intermediates else None
        return self.pieces_in(Arithmetic(dtype, bool(plan.transform), plan.approximate, replaced, intermediates))

    def with_inputs(self, inputs: list[Array]) -> "ComputedInputSet":
        return ComputedInputSet(self.problem, self._seed, self._number, self._to_gpu, HostWork(inputs))

    def gradient(self, differentiable: tuple[bool, ...]) -> "ComputedInputSet | None":
        if differentiable not in self._gradients:
            derive, op = self.problem.signature.gradient, self.problem.op
            signature, draw = derive(differentiable) if derive else None, None
            if signature:
                problem = replace(self.problem, op=replace(op, signature=lambda *_, **__: signature))
                draw = ComputedInputSet(problem, self._seed, self._number, self._to_gpu)
            self._gradients[differentiable] = draw
        return self._gradients[differentiable]

    def pieces_in(self, arithmetic: Arithmetic) -> Iterator[Sequence[Piece | None]]:
        """The reference, shared by all variants that are held to the same bound."""
        if sum(tensor.size for tensor in self.problem.signature.results) > self._kept_elements:
            return self._compute(arithmetic)
        if arithmetic not in self._kept:
            self._kept[arithmetic] = list(self._compute(arithmetic))
        return iter(self._kept[arithmetic])

    def last_unit(self) -> list[BoundedOutput | None]:
        """The last unit's reference, computed on the host to check the GPU's. Index overflows show there first."""
        if self._last_unit is None:
            signature = self.problem.signature
            units = units_in(signature)
            targets = self._targets(Cut(units - 1, units, units), Arithmetic(DTYPES["float64"]), upload=None)
            pairs = zip(targets, signature.results, strict=True)
            self._last_unit = [None if tensor.split is None and units > 1 else target for target, tensor in pairs]
        return self._last_unit

    def _compute(self, arithmetic: Arithmetic) -> Iterator[Sequence[Piece | None]]:
        signature, arithmetic = self.problem.signature, replace(arithmetic, spiky=self._spiky)
        if isinstance(self.problem.op, SampledOp):
            yield from self.problem.call_reference(self.inputs, arithmetic)
            return
        for cut in cuts(signature):
            targets = self._targets(cut, arithmetic, self.upload)
            if self.upload and cut.stop == cut.units and not self._spot_checked:
                self._spot_check(cut, targets)
            yield [Piece(target, cut.origin(t)) for target, t in zip(targets, signature.results, strict=True)]

    def _targets(self, cut: Cut, arithmetic: Arithmetic, upload: Upload | None) -> list[BoundedOutput]:
        problem, signature = self.problem, self.problem.signature
        inputs = [cut.of(array, tensor) for array, tensor in zip(self.inputs, signature.inputs, strict=True)]
        inputs = _with_used_rows(inputs, signature)
        with np.errstate(all="ignore"), blaming_reference("the reference"):
            given = problem.call_reference(inputs, arithmetic, upload)
            pairs = zip(given if isinstance(given, tuple) else [given], signature.results, strict=True)
            return [
                target_of(_with_declared_shape(e, t, cut.shape(t)), t.number_format(arithmetic.dtype)) for e, t in pairs
            ]

    def _spot_check(self, cut: Cut, targets: list[BoundedOutput]) -> None:
        in_piece = cut.stop - cut.first
        last = Cut(in_piece - 1, in_piece, in_piece)
        for host, gpu, tensor in zip(self.last_unit(), targets, self.problem.signature.results, strict=True):
            if host is None:
                continue
            # The case's dtype may tie a subnormal with zero, where the host's float64 tells them apart.
            leeway = None if gpu.leeway is None else last.of(gpu.leeway, tensor).get()
            if not np.all(replace(host, leeway=leeway).shares(last.of(gpu.value, tensor).get()) <= 1):
                raise ReferenceFailed(
                    f"the float64 reference for {tensor.name} differs between GPU and host; suspect the GPU or CuPy"
                )
        self._spot_checked = True
