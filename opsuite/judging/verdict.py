"""Judging the results of one call: shape first, then dtype and values."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np
from numpy.typing import DTypeLike

from opsuite.devices.base import Device
from opsuite.errors import MAX_REASON, ReferenceFailed, blaming_reference
from opsuite.judging.bench import CheckedCall
from opsuite.judging.compare import Tally
from opsuite.judging.draw import InputSet
from opsuite.numerics.dtypes import TENSOR_DTYPES, Array, widen
from opsuite.results import Fault, Mismatch
from opsuite.spec.placement import Placement
from opsuite.spec.plan import Plan
from opsuite.spec.schema import format_shape

_LEAST_DIGITS, _FLOAT64_DIGITS = 8, 17
NOTICEABLE_ERROR, NOTICEABLE_ROUNDOFFS = 0.01, 32  # the larger is what a decisive check must be sure to catch


@dataclass
class KernelVerdict:
    faults: dict[Fault, str] = field(default_factory=dict)  # each with what was seen
    share: float | None = None
    mismatch: Mismatch | None = None
    wrong_call: tuple[InputSet, CheckedCall] | None = None  # the call that `mismatch` describes

    @property
    def in_order(self) -> dict[Fault, str]:
        return {fault: self.faults[fault] for fault in Fault if fault in self.faults}

    def absorb(self, other: "KernelVerdict") -> None:
        """Keep the first evidence of each fault, and the worst error."""
        self.faults = other.faults | self.faults
        if not self.mismatch:
            self.mismatch, self.wrong_call = other.mismatch, other.wrong_call
        self.share = max((share for share in (self.share, other.share) if share is not None), default=None)


def judge_results(
    call: CheckedCall, draw: InputSet, plan: Plan, device: Device, progress: Callable[[], None]
) -> KernelVerdict:
    if len(call.outputs) != len(draw.output_placements):
        seen = f"gave {len(call.outputs)} output(s), not {len(draw.output_placements)}"
        return KernelVerdict({Fault.WRONG_SHAPE: seen})
    verdict = KernelVerdict()
    for result, tensor in zip(call.results, draw.result_placements, strict=True):
        if result.shape != tensor.shape:
            seen = f"{tensor.name} is {format_shape(result.shape)}, not {format_shape(tensor.shape)}"
            return KernelVerdict({Fault.WRONG_SHAPE: seen})
        if result.dtype != tensor.storage:
            verdict.absorb(KernelVerdict({Fault.WRONG_DTYPE: f"{tensor.name} is {result.dtype}, not {tensor.storage}"}))
    if any(result.dtype.kind == "c" for result in call.results):
        return verdict
    for tensor, mask in zip(draw.output_placements, call.unwritten, strict=True):
        if mask is not None:
            seen = f"{_share_of(int(mask.sum()), tensor)} were never written, or were added to"
            verdict.absorb(KernelVerdict({Fault.UNWRITTEN_OUTPUT: seen}))
    if plan.tolerance.compare:
        verdict.absorb(_by_own_comparison(call, draw, plan, device, plan.tolerance.compare))
    else:
        verdict.absorb(_by_bound(call, draw, plan, progress))
    return verdict


def indecision(draws: Sequence[InputSet], plan: Plan) -> str | None:
    """Why a pass on these two input sets would prove little, or None if it is meaningful."""
    varies = is_sharp = False
    for pieces in zip_longest(*(draw.pieces(plan) for draw in draws), fillvalue=()):
        varies |= not all(pieces)
        for placement, one, other in zip(draws[0].result_placements, *pieces, strict=False):
            if one is None or other is None:
                continue
            first, second = one.nearest, other.nearest
            a, b = (each.value.clip(-each.largest, each.largest) for each in (first, second))
            varies |= a.shape != b.shape or bool(np.any(np.abs(a - b) > first.bound + second.bound))
            dtype = TENSOR_DTYPES[placement.storage.name]
            error = max(NOTICEABLE_ERROR, NOTICEABLE_ROUNDOFFS * dtype.roundoff) if dtype.is_float else 1.0
            for size, target in ((np.abs(each.value), each) for each in (first, second)):
                is_sharp |= bool(np.any((error * size > 2 * target.bound) & (size < target.largest)))
        if varies and is_sharp:
            break
    return "a constant would pass" if not varies else None if is_sharp else "an answer that is 1% off could pass"


def _by_bound(call: CheckedCall, draw: InputSet, plan: Plan, progress: Callable[[], None]) -> KernelVerdict:
    tallies = [Tally(tensor) for tensor in draw.result_placements]
    masks = [*call.unwritten, *(None for _ in call.mutated)]
    judged = list(zip(call.results, masks, tallies, draw.tolerances(plan), strict=True))
    for pieces in draw.pieces(plan):
        for (result, mask, tally, tolerance), piece in zip(judged, pieces, strict=True):
            if piece is None:
                continue
            block = (*piece.region, ...)
            if mask is None and (share := piece.share_if_right(result[block], tolerance)) is not None:
                tally.share = max(tally.share, share)
                continue
            unwritten = mask if mask is None else (draw.upload or np.asarray)(mask[block])
            tally.add(widen(result[block], draw.upload), piece.target.under(tolerance), unwritten, piece.origin)
        progress()
    verdict = KernelVerdict()
    for tally in tallies:
        tally.finish()
        faults = {Fault.WRONG_VALUE: _wrong_values(tally, tally.mismatch)} if tally.mismatch and tally.wrong else {}
        verdict.absorb(KernelVerdict(faults, tally.share, tally.mismatch, (draw, call) if tally.mismatch else None))
    doubted = next((tally for tally in tallies if tally.doubt), None)
    if doubted and not any(tally.mismatch for tally in tallies):
        raise ReferenceFailed(f"for {doubted.tensor.name}, {doubted.doubt}")
    return verdict


def whole_references(draw: InputSet, plan: Plan, dtypes: Mapping[int, DTypeLike]) -> dict[int, Array]:
    """Assemble some results' expected values on the host. `dtypes` is keyed by each result's position."""
    wholes = {index: np.empty(draw.result_placements[index].shape, dtype) for index, dtype in dtypes.items()}
    for pieces in draw.pieces(plan):
        for index, whole in wholes.items():
            if (piece := pieces[index]) is not None:
                whole[piece.region] = piece.nearest.value.get() if draw.upload else piece.nearest.value
    return wholes


def _by_own_comparison(
    call: CheckedCall, draw: InputSet, plan: Plan, device: Device, compare: Callable[[Array, Array], object]
) -> KernelVerdict:
    """Judge with the user's `compare`, which gets whole arrays and rejects by AssertionError or by returning false."""
    expected = whole_references(
        draw, plan, {index: tensor.storage for index, tensor in enumerate(draw.result_placements)}
    )
    for actual, whole, tensor in zip(call.results, expected.values(), draw.result_placements, strict=True):
        rejected = f"{tensor.name} fails when {plan.tolerance.description}"
        with blaming_reference("the comparison"):
            try:
                agrees = compare(device.from_host(actual.copy()), device.from_host(whole))
            except AssertionError as error:
                return KernelVerdict({Fault.WRONG_VALUE: f"{rejected}: {' '.join(str(error).split())[:MAX_REASON]}"})
        if agrees is not None and not (agrees.all() if hasattr(agrees, "all") else agrees):
            return KernelVerdict({Fault.WRONG_VALUE: rejected})
    return KernelVerdict()


def _wrong_values(tally: Tally, worst: Mismatch) -> str:
    actual, expected, bound = (float(n) for n in (worst["actual"], worst["expected"], worst["bound"]))
    digits = _digits_to_tell_apart(actual, expected)
    pattern = f" ({worst['pattern']})" if worst.get("pattern") else ""
    return (
        f"{_share_of(tally.wrong, tally.tensor)} are wrong, worst at {worst['index']}: "
        f"got {actual:.{digits}g}, expected {expected:.{digits}g} ± {bound:.2g}{pattern}"
    )


def _digits_to_tell_apart(a: float, b: float) -> int:
    """How many significant digits show two digits of the numbers' difference."""
    if not 0 < abs(a - b) < math.inf:
        return _LEAST_DIGITS
    shared = math.ceil(math.log10(max(abs(a), abs(b)) / abs(a - b)))
    return min(max(shared + 2, _LEAST_DIGITS), _FLOAT64_DIGITS)


def _share_of(count: int, tensor: Placement) -> str:
    return f"{count:,} of {tensor.size:,} elements of {tensor.name}"
