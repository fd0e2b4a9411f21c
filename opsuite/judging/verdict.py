"""Judging the outputs of one call: shape first, then values."""

from collections.abc import Callable
from dataclasses import dataclass, field

from opsuite.bounded import Arithmetic
from opsuite.dtypes import Array
from opsuite.judging.compare import Tally, widen
from opsuite.judging.guards import Fill, fill_bits, words_of
from opsuite.judging.reference import Draw
from opsuite.results import Fault, Mismatch
from opsuite.schema import format_shape


@dataclass
class Verdict:
    faults: dict[Fault, str] = field(default_factory=dict)  # each with what was seen
    share: float | None = None
    mismatch: Mismatch | None = None

    def absorb(self, other: "Verdict") -> None:
        """Keep the first evidence of each fault, and the worst error."""
        self.faults = other.faults | self.faults
        self.mismatch = self.mismatch or other.mismatch
        self.share = max((share for share in (self.share, other.share) if share is not None), default=None)


def judge_outputs(outputs: list[Array], draw: Draw, arithmetic: Arithmetic, progress: Callable[[], None]) -> Verdict:
    tensors = draw.problem.signature.outputs
    if len(outputs) != len(tensors):
        return Verdict({Fault.WRONG_SHAPE: f"gave {len(outputs)} output(s), not {len(tensors)}"})
    for output, tensor in zip(outputs, tensors, strict=True):
        if output.shape != tensor.shape:
            seen = f"{tensor.name} is {format_shape(output.shape)}, not {format_shape(tensor.shape)}"
            return Verdict({Fault.WRONG_SHAPE: seen})

    tallies = [Tally(tensor) for tensor in tensors]
    for piece in draw.pieces(arithmetic):
        for output, tally, target in zip(outputs, tallies, piece.targets, strict=True):
            actual = piece.cut.of(output, tally.tensor)
            tally.add(widen(actual, draw.upload), target, _poisoned(actual, draw), piece.cut.origin(tally.tensor))
        progress()
    verdict = Verdict()
    for tally in tallies:
        verdict.absorb(Verdict(_faults(tally), tally.share, tally.mismatch))
    return verdict


def _poisoned(actual: Array, draw: Draw) -> Array | None:
    if actual.dtype.kind in "iub":
        return None
    poisoned = actual.view(words_of(actual.dtype)) == fill_bits(Fill.POISON, actual.dtype)
    if not poisoned.any():
        return None
    return draw.upload(poisoned) if draw.upload else poisoned


def _faults(tally: Tally) -> dict[Fault, str]:
    faults, worst = {}, tally.mismatch
    of_output = f"of {tally.tensor.size:,} elements of {tally.tensor.name}"
    if tally.unwritten:
        faults[Fault.UNWRITTEN_OUTPUT] = f"{tally.unwritten:,} {of_output} were never written, or were added to"
    if worst and tally.wrong:
        actual, expected, bound = (float(n) for n in (worst["actual"], worst["expected"], worst["bound"]))
        faults[Fault.WRONG_VALUE] = (
            f"{tally.wrong:,} {of_output} are wrong, worst at {worst['index']}: "
            f"{actual:.8g} where {expected:.8g} ± {bound:.2g} is right"
        )
    return faults
