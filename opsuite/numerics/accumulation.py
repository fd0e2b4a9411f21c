"""Error bounds for a correct kernel's sums and sums of products. The derivation is in docs/design/bounds.md.

These are plain functions of float64 arrays, which may be NumPy's, CuPy's or PyTorch's.
"""

import math
from dataclasses import dataclass

from opsuite.numerics.dtypes import Array

STEP = 2  # roundoffs for + − ×: one unit in the last place
WANDER = 32  # how far partial sums may wander from the total, in units of Σ|t| / √n
LONGEST_CHAIN = 2**18  # additions that a kernel makes one after another, into one accumulator
# Averaged over a steadily growing sum, the power of two below the partial sum is at most this share of the total.
MEAN_BINADE = 3 / 8
NORM_PER_MAGNITUDE = math.pi / 2  # ‖t‖₂ over Σ|t| / √n, for products of normal numbers


@dataclass(frozen=True)
class Multiplier:
    """The worst rounding that correct hardware applies to products of one operand format."""

    roundoff: float  # of additions outside the tensor cores
    term_unit: float = 0.0  # tensor cores truncate each product to this share of the power of two below the sum
    sum_unit: float = 0.0  # the mean share that they also truncate from the sum itself, per product
    promoted_every: int | None = None  # products after which the tensor cores' sum is moved to a float32 one
    operand_unit: float = 0.0  # the share that they truncate from each operand

    @property
    def needs_norm(self) -> bool:
        """Whether the ‖t‖₂ term dominates the bound, so that it must be computed rather than estimated."""
        return self.operand_unit > 0 or self.term_unit > STEP * self.roundoff


_FLOAT32 = 2.0**-24
# The V100 truncates products soonest, to 23 bits. The A100 truncates the sum most often: by half a bit in 4 products.

MULTIPLIERS = {
    "float64": Multiplier(2.0**-52),  # doubled, because the float64 reference rounds as much as the kernel
    "float32": Multiplier(_FLOAT32),
    "tf32": Multiplier(_FLOAT32, 2.0**-23, _FLOAT32 / 8, operand_unit=2.0**-10),
    "float16": Multiplier(_FLOAT32, 2.0**-23, _FLOAT32 / 8),
    "bfloat16": Multiplier(_FLOAT32, 2.0**-23, _FLOAT32 / 8),
    "fp8": Multiplier(_FLOAT32, 2.0**-13, promoted_every=128),
    "fp8_fast_accum": Multiplier(_FLOAT32, 2.0**-13),
    "int8": Multiplier(0.0),
}


def sum_error(terms: int, total: Array, magnitude: Array, roundoff: float) -> Array:
    """The bound for adding up to `terms` numbers, rounding to nearest. `magnitude` is the sum of their sizes."""
    root = math.sqrt(max(terms, 1))
    largest_partial_sum = (abs(total) + WANDER / root * magnitude).clip(max=magnitude)
    return STEP * (1 + root) * roundoff * largest_partial_sum


def absorption_error(terms: int, magnitude: Array, roundoff: float) -> Array:
    """The extra error of a sum in which a few terms dwarf the rest, so that every addition may round the same way."""
    return min(terms, LONGEST_CHAIN) * roundoff * magnitude


def product_error(terms: int, total: Array, magnitude: Array, operands: str, norm: Array | None = None) -> Array:
    """The bound for a sum of up to `terms` products, before it is rounded to the output's dtype.

    magnitude: the sum of the products' sizes.
    operands: a key of `MULTIPLIERS`.
    norm: the root of the sum of the products' squares. Give it where the multiplier `needs_norm`.
    """
    multiplier, terms = MULTIPLIERS[operands], max(terms, 1)
    error = sum_error(terms, total, magnitude, multiplier.roundoff)
    if not multiplier.term_unit:
        return error
    if norm is None:
        norm = min(NORM_PER_MAGNITUDE / math.sqrt(terms), 1.0) * magnitude
    error = error + _truncation_error(multiplier, terms, abs(total), magnitude, norm)
    if multiplier.operand_unit:
        error = error + operand_error(multiplier.operand_unit, total, magnitude, norm)
    return error


def operand_error(unit: float, total: Array, magnitude: Array, norm: Array) -> Array:
    """The error bound for truncating both operands of each product by the relative amount `unit`."""
    return 2 * unit * (abs(total) + 2 * norm).clip(max=magnitude)


def _truncation_error(multiplier: Multiplier, terms: int, size: Array, magnitude: Array, norm: Array) -> Array:
    run = min(terms, multiplier.promoted_every or terms)
    runs = terms / run
    mean_partial_sum = size / (2 * runs) + 2 / math.sqrt(runs) * norm
    # Each product is cut towards zero, so the losses of opposite signs cancel, and only the surplus of one sign drifts.
    surplus = size / (magnitude + (magnitude == 0))
    drift = multiplier.term_unit * MEAN_BINADE * run * surplus * size
    noise = 2 * multiplier.term_unit * math.sqrt(terms)
    return (drift + (noise + multiplier.sum_unit * terms) * mean_partial_sum).clip(max=magnitude)
