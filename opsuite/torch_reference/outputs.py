"""From the estimates of a reference's runs to what the judge expects."""

from torch import Tensor

from opsuite.bounded import Arithmetic, Bounded
from opsuite.dtypes import Array
from opsuite.op import Expected
from opsuite.torch_reference.estimate import UNKNOWN, Estimate, finite, quantised
from opsuite.torch_reference.precision import NARROW


class Output:
    """One output of the first run, and the other answers that later runs gave for its elements."""

    def __init__(self, result: Tensor, estimate: Estimate | None) -> None:
        self.dtype = result.dtype
        value, error = (result.double(), None) if estimate is None else (estimate.value, estimate.error)
        if error is not None and self.dtype in NARROW:
            # The judge allows for the output's own rounding.
            error = (error - finite(value.abs()) * NARROW[self.dtype].roundoff).clamp_(min=0)
        self.value: Array = value.cpu().contiguous().numpy()
        self.error: Array | None = None if error is None else error.cpu().contiguous().numpy()

    def also(self, other: "Output") -> None:
        pass

    def expected(self, arithmetic: Arithmetic, widest_pick: int) -> Expected:
        if self.error is None:
            return Expected(Bounded(self.value, arithmetic))
        unwritten = self.error >= UNKNOWN / 2
        free = unwritten if unwritten.any() else None
        if quantised(self.dtype):
            return Expected(Bounded(self.value, arithmetic), free=free, leeway=self.error)
        return Expected(Bounded(self.value, arithmetic, self.error), free=free)
