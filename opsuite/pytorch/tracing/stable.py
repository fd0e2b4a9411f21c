"""A rule for operators whose steps are hidden, such as solvers and FFTs. See docs/design/bounds.md.

A sound kernel for one gives the exact result for operands that are a few roundings off, so the bound is how far such
operands move the result.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from opsuite.errors import ReferenceFailed
from opsuite.numerics.accumulation import MULTIPLIERS, STEP
from opsuite.pytorch.tracing.estimate import SPREADS, Estimate, discrete, finite, quadrature
from opsuite.pytorch.tracing.precision import accumulator_roundoff, stored
from opsuite.pytorch.tracing.step import TracedStep, tensors_in

SAMPLES = 32
MARGIN = 1.5  # a deviation from that many samples may be too small
WIDEST = 2**-8  # a float32 result whose bound is a larger share of it has too few digits to judge


@dataclass(frozen=True)
class ErrorModel:
    """How an operator spreads its roundings."""

    # The axes of an operand over which each element gets the error of a typical one. With none, it keeps its own.
    mixed: Callable[[TracedStep, Tensor], Sequence[int]] = lambda step, operand: ()
    coordinates: bool = False  # it rounds a coordinate, so a weight's error grows with the size of the image
    pivots: bool = False  # its integer results are decisions, on which the others depend
    judged: int | None = None  # how many results are judged; the rest are saved for its gradient
    ambiguous: tuple[int, ...] = ()  # results with more than one right answer, as a vector has either sign


def _matrix(step: TracedStep, operand: Tensor) -> Sequence[int]:
    return range(max(operand.ndim - 2, 0), operand.ndim)


def _image(step: TracedStep, operand: Tensor) -> Sequence[int]:
    return range(2, operand.ndim)


def _grid_or_image(step: TracedStep, operand: Tensor) -> Sequence[int]:
    return range(1, operand.ndim) if operand is step.arguments["grid"] else ()


_FACTORINGS = {"linalg_lu_factor_ex", "linalg_lu", "linalg_ldl_factor_ex", "linalg_qr", "geqrf"}
_FACTORINGS |= {"linalg_cholesky_ex", "cholesky", "linalg_inv_ex", "linalg_pinv", "linalg_matrix_exp"}
_SOLVERS = {"linalg_lu_solve", "linalg_ldl_solve", "cholesky_solve", "cholesky_inverse"}
_SOLVERS |= {"linalg_householder_product", "ormqr"}
_SUMS = {"linalg_solve_triangular", "triangular_solve", "lu_unpack", "_trilinear", "_cdist_backward", "_pdist_backward"}
_SUMS |= {"_ctc_loss_backward", "segment_reduce", "_segment_reduce_backward", "scatter_reduce"}
_SUMS |= {"multi_margin_loss_backward", "multilabel_margin_loss_backward"}
_FILTERS = {"upsample_bicubic2d", "_upsample_bilinear2d_aa", "_upsample_bicubic2d_aa"}
_SAMPLERS = {f"grid_sampler_{rank}d{side}" for rank in (2, 3) for side in ("", "_backward")}

OPERATORS = {
    **dict.fromkeys(_FACTORINGS, ErrorModel(_matrix, pivots=True)),
    **dict.fromkeys(_SOLVERS, ErrorModel(_matrix)),
    **dict.fromkeys(("_linalg_solve_ex", "_linalg_det", "linalg_lstsq"), ErrorModel(_matrix, judged=1)),
    "_linalg_svd": ErrorModel(_matrix, ambiguous=(0, 2)),
    "_linalg_eigh": ErrorModel(_matrix, ambiguous=(1,)),
    "_linalg_slogdet": ErrorModel(_matrix, judged=2),
    **dict.fromkeys(_SUMS, ErrorModel()),
    "_ctc_loss": ErrorModel(judged=1),
    **dict.fromkeys(("_fft_r2c", "_fft_c2r", "_fft_c2c"), ErrorModel(lambda step, operand: step.arguments["dim"])),
    **dict.fromkeys((*_FILTERS, *(f"{name}_backward" for name in _FILTERS)), ErrorModel(_image, coordinates=True)),
    **dict.fromkeys(_SAMPLERS, ErrorModel(_grid_or_image)),
}


def applies(step: TracedStep) -> bool:
    """Whether this module's rule handles the step. Of the scatters, it handles only floating-point products."""
    given = step.arguments
    if step.name == "scatter_reduce":
        return bool(given["reduce"] == "prod" and not discrete(given["self"].dtype))
    return step.name in OPERATORS


def estimates(step: TracedStep, results: Sequence[Tensor]) -> list[Estimate | None]:
    """An estimate for each of PyTorch's results, or None where a result is taken as exact."""
    stable = OPERATORS[step.name]
    given = {name: each for name, each in step.arguments.items() if isinstance(each, Tensor)}
    for tensor in given.values():
        step.settle(tensor)
    given = {name: tensor for name, tensor in given.items() if not discrete(tensor.dtype) and tensor.numel()}
    given.pop("is_target", None)  # a mask, though it is held in floats
    operands = {name: step[name] for name in given}
    roundoff = _own_roundoff(step, stable, list(given.values()))
    shifts = {
        name: quadrature(_size(operand.parts[2]), roundoff * _typical(operand.value, stable.mixed(step, given[name])))
        for name, operand in operands.items()
    }
    floats = {name: step[name].value for name, each in step.arguments.items() if _is_float(each)}

    def run(shift: Callable[[str], Tensor | float]) -> list[Tensor]:
        return list(tensors_in([step.run(**floats | {name: floats[name] + shift(name) for name in operands})]))

    generator = torch.Generator().manual_seed(0)
    values = run(lambda name: 0.0)
    # As in a sum, a relative error that the elements share follows their signs.
    shared = run(lambda name: _size(operands[name].parts[2]) * operands[name].value.sgn())
    squares = [torch.zeros_like(value, dtype=torch.float64) for value in values]
    for _ in range(SAMPLES):
        sample = run(lambda name: shifts[name] * _noise(operands[name].value, generator))
        for square, value, other in zip(squares, values, sample, strict=True):
            if other.shape != value.shape or (stable.pivots and discrete(value.dtype) and (other != value).any()):
                raise _undecidable(step)
            square += _distance(other, value) ** 2
    found: list[Estimate | None] = []
    for position, (result, value, square, other) in enumerate(zip(results, values, squares, shared, strict=True)):
        if discrete(result.dtype) or not result.numel() or position in stable.ambiguous:
            found.append(None)
            continue
        spread = MARGIN * (square / SAMPLES).sqrt() + _distance(other, value) + roundoff * _size(value)
        if stable.judged is None or position < stable.judged:
            _require_meaning(step, result, value, SPREADS * spread)
        spread = torch.complex(spread, spread) if value.is_complex() else spread
        found.append(stored(Estimate(value, SPREADS * spread, spread), result.dtype))
    return found


def _own_roundoff(step: TracedStep, stable: ErrorModel, operands: list[Tensor]) -> float:
    """The relative error to give each operand: that of a sum along the longest axis."""
    longest = max((size for tensor in (*operands, step.result) for size in tensor.shape), default=1)
    roundoff = accumulator_roundoff(step.dtype.to_real())
    multiplier = MULTIPLIERS[step.precision.multiplier(step.dtype.to_real())]
    return STEP * roundoff * (1 + (longest if stable.coordinates else math.sqrt(longest))) + multiplier.operand_unit


def _require_meaning(step: TracedStep, result: Tensor, value: Tensor, error: Tensor) -> None:
    """Raise ReferenceFailed if the bound is too wide to judge by, as for a nearly singular matrix."""
    if result.shape != value.shape:
        raise _undecidable(step)
    if step.precision.multiplier(step.dtype.to_real()) not in ("float32", "float64"):
        return  # coarser formats are left to the check of the whole reference's bound
    largest = _size(value).max()
    if largest > 0 and max(error.median(), _distance(result, value).median()) > WIDEST * largest:
        raise _undecidable(step)


def _undecidable(step: TracedStep) -> ReferenceFailed:
    return ReferenceFailed(
        f"rounding alone changes the result of {step.operator} too much for a bound to mean anything; "
        "use better conditioned inputs, or give a tolerance"
    )


def _is_float(argument: object) -> bool:
    return isinstance(argument, Tensor) and not discrete(argument.dtype)


def _size(tensor: Tensor) -> Tensor:
    return finite(tensor.abs())


def _distance(a: Tensor, b: Tensor) -> Tensor:
    return _size(a - b).double()


def _typical(value: Tensor, axes: Sequence[int]) -> Tensor:
    size = _size(value)
    return size.maximum(size.square().mean(list(axes), keepdim=True).sqrt_()) if axes else size


def _noise(like: Tensor, generator: torch.Generator) -> Tensor:
    shape = (*like.shape, 2) if like.is_complex() else like.shape
    # Not just ±1, with which the errors of two elements would cancel exactly in half of the samples.
    noise = torch.randn(shape, generator=generator, dtype=torch.float32, device="cpu").to(like.device, torch.float64)
    return torch.view_as_complex(noise) if like.is_complex() else noise
