"""Rules for operators that combine many elements: sums, products of matrices, softmax and maxima."""

import math
from collections.abc import Callable, Iterable
from functools import partial

import torch
from torch import Tensor

from opsuite.numerics.accumulation import MULTIPLIERS, STEP, absorption_error, product_error, sum_error
from opsuite.numerics.bounded import FUNCTION, Bilinear, Linear
from opsuite.pytorch.tracing.axes import reduced_axes
from opsuite.pytorch.tracing.backward import summands
from opsuite.pytorch.tracing.estimate import SPREADS, Estimate, discrete, finite, quadrature
from opsuite.pytorch.tracing.precision import NARROW, storage_error, stored
from opsuite.pytorch.tracing.shadows import Product, layout
from opsuite.pytorch.tracing.step import Rule, TracedStep

SLOW_PRODUCTS = 2**24
SPREAD_OF_SUMS = 0.5  # their bounds are six standard deviations already, where one rounding's is little over two

# Gives the blocks of a long sum's terms, each with its place in the result, whose summed axes are kept with size 1.
Parts = Callable[[], Iterable[tuple[tuple[slice, ...], Estimate]]]


def added(step: TracedStep, add: Callable[..., Tensor], terms: int, *operands: Estimate) -> Estimate:
    """The estimate for `add`, a linear map that sums up to `terms` elements of its operands into each result."""
    return _from_sums(step, terms, *_sums(add, *operands))


def _sums(add: Callable[..., Tensor], *operands: Estimate) -> list[Tensor]:
    """The sums from which a sum's bound is computed. Each is linear, so it can be accumulated block by block."""
    sums = [add(*(each.value for each in operands)), add(*(each.value.abs() for each in operands))]
    if all(operand.exact for operand in operands):
        return sums
    values, errors, spreads = zip(*(operand.parts for operand in operands), strict=True)
    # Independent errors add in quadrature. A relative error that the terms share follows their signs.
    return [*sums, add(*errors), add(*map(torch.square, spreads)), add(*map(torch.copysign, spreads, values))]


def _added_in_parts(step: TracedStep, parts: Parts) -> Estimate:
    """Sum blocks along the step's axes, which are kept with size 1."""
    source, axes = step.arguments["self"], reduced_axes(step)
    shape = [1 if axis in axes else size for axis, size in enumerate(source.shape)]
    totals: list[Tensor] = []
    for place, terms in parts():
        sums = _sums(partial(torch.sum, dim=axes, keepdim=True), terms)
        totals += [terms.value.new_zeros(shape) for _ in sums[len(totals) :]]
        for total, part in zip(totals, sums, strict=False):
            total[place] += part
    return _from_sums(step, source.numel() // step.result.numel(), *totals)


def _from_sums(step: TracedStep, terms: int, total: Tensor, magnitude: Tensor, *carried: Tensor) -> Estimate:
    result = Estimate(total)
    if carried:
        error, squares, shared = carried
        result = Estimate(total, error.abs(), torch.addcmul(squares.abs(), shared, shared).sqrt_())
    if discrete(step.dtype):
        return result
    magnitude = magnitude.abs()  # a pool's divisor may be negative
    error = sum_error(terms, total, magnitude, step.roundoff) + _absorbed(step, terms, magnitude)
    return result.loosened(error, error * SPREAD_OF_SUMS)


def _absorbed(step: TracedStep, terms: int, magnitude: Tensor) -> Tensor | float:
    return absorption_error(terms, magnitude, step.roundoff) if step.precision.arithmetic.spiky else 0.0


def total(step: TracedStep, parts: Parts | None = None) -> Estimate:
    """A sum or a mean along some axes."""
    blocks = parts or (lambda: [((), step["self"])])
    result = _added_in_parts(step, lambda: ((place, summands(step, terms)) for place, terms in blocks()))
    result = result.moved(lambda part: part.view(step.result.shape))
    if step.name == "mean":
        terms = step.arguments["self"].numel() // step.result.numel()
        result = result.moved(lambda part: part / terms).rounded(FUNCTION * step.roundoff)
    return stored(result, step.dtype)


def _moving_sum(step: TracedStep) -> Estimate:
    source = summands(step, step["self"])
    if step.name == "cumsum":
        terms, step = source.value.shape[step.arguments["dim"]] if source.value.ndim else 1, step.given(dtype=None)
    else:
        terms = math.prod(step.arguments["kernel_size"])
    return stored(added(step, lambda terms: step.run(self=terms), terms, source), step.dtype)


def variance(step: TracedStep, parts: Parts | None = None) -> Estimate:
    blocks, terms = parts or (lambda: [((), step["self"])]), step.arguments["self"].numel() // step.result.numel()
    mean = _added_in_parts(step, blocks).moved(lambda part: part / terms)

    def squared(source: Estimate, mean: Tensor) -> Estimate:
        deviation = Estimate(source.value - mean, source.error, source.spread)
        deviation = deviation.loosened((source.value.abs() + mean.abs()).mul_(STEP * step.roundoff))
        return deviation.times(deviation)

    squares = _added_in_parts(step, lambda: ((place, squared(each, mean.value[place])) for place, each in blocks()))
    # An error in the mean shifts every deviation alike, so it reaches the variance only squared.
    squares = squares.loosened(terms * mean.error**2)
    count = max(terms - (1 if step.arguments["correction"] is None else step.arguments["correction"]), 0)
    result = squares.moved(lambda part: (part / count).view(step.result.shape))
    return stored(result.rounded(FUNCTION * step.roundoff), step.dtype)


def scattered(step: TracedStep) -> Estimate:
    """Adding into chosen elements, one term at a time, in the dtype of the target."""
    source = next(name for name in ("src", "source", "values") if name in step.arguments)
    base, addends = step["self"], step[source]

    def add(base: Tensor, addends: Tensor) -> Tensor:
        return step.run(self=base, **{source: addends})

    counts = add(torch.zeros_like(base.value), torch.ones_like(addends.value)).abs_()
    result = added(step, add, int(counts.max()) + 1, base, addends)
    if step.dtype in NARROW:
        magnitude = add(base.value.abs(), addends.value.abs())
        largest = torch.minimum(magnitude, result.value.abs() + add(base.value**2, addends.value**2).sqrt_())
        each = storage_error(largest, step.dtype)
        result = result.loosened(counts * storage_error(magnitude, step.dtype), counts.sqrt() * each)
    touched = counts > 0
    return Estimate(*(torch.where(touched, new, old) for new, old in zip(result.parts, base.parts, strict=True)))


def _operand(step: TracedStep, name: str) -> Estimate:
    """An operand of a product, which a kernel may round to the inputs' dtype if the reference keeps it wider."""
    operand, narrow, dtype = step[name], step.precision.operands, step.arguments[name].dtype
    if narrow is None or dtype in NARROW or discrete(dtype):
        return operand
    given = step.arguments[name]
    if not step.shadows.of(given) and torch.equal(given.to(narrow).to(dtype), given):
        return operand
    rounding = storage_error(operand.value, narrow).masked_fill_(operand.value.to(narrow) == operand.value, 0.0)
    return operand.loosened(finite(rounding)) if rounding.any() else operand


def contracted(step: TracedStep, contract: Bilinear, terms: int, a: Estimate, b: Estimate) -> Estimate:
    """The estimate for `contract`, which sums up to `terms` products of elements of a and b into each result."""
    total = contract(a.value, b.value)
    # Sizes do not cancel, so float32 has digits enough for their sums. On a CPU it takes half the time, or less.
    is_slow = total.is_cpu and total.numel() * terms > SLOW_PRODUCTS and step.name in ("mm", "bmm", "convolution")
    in_float32 = is_slow and step.precision.multiplier(step.dtype) not in ("float64", "tf32")

    def of_sizes(side: Bilinear, x: Tensor, y: Tensor) -> Tensor:
        if in_float32 and (sums := side(x.float().abs_(), y.float().abs_()).double()).sum().isfinite():
            return sums
        return side(x.abs(), y.abs())

    result = Estimate(total)
    sides = ((contract, a, b), (lambda x, y: contract(y, x), b, a))
    for side, mine, other in sides:
        if not mine.exact:
            shared = side(mine.spread.copysign(mine.value), other.value)
            spread = torch.addcmul(side(mine.spread**2, other.value**2), shared, shared).sqrt_()
            reach = other.value if other.exact else other.value.abs() + other.error
            result = result.loosened(of_sizes(side, mine.error, reach), spread)
    multiplier = step.precision.multiplier(step.dtype)
    norm = contract(a.value**2, b.value**2).sqrt_() if MULTIPLIERS[multiplier].needs_norm else None
    magnitude = of_sizes(contract, a.value, b.value)
    error = product_error(terms, total, magnitude, multiplier, norm) + _absorbed(step, terms, magnitude)
    return result.loosened(error, error * SPREAD_OF_SUMS)


def _matrix_product(step: TracedStep) -> Estimate:
    a, b = _operand(step, "self"), _operand(step, "mat2")
    return stored(contracted(step, torch.matmul, a.value.shape[-1], a, b), step.dtype)


def product_behind(step: TracedStep) -> Product | None:
    """The matrix product that this step's result is, if it is one, or a cast of one."""
    source: Tensor = step.arguments.get("self")
    if step.name in ("mm", "bmm"):
        if step.precision.operands is None:
            return Product(source.shape[-1], None)
        # Copies have no estimates, which would keep a whole chain of products alive.
        a, b = source.clone(), step.arguments["mat2"].clone()
        return Product(b.shape[-2], lambda: torch.matmul(a.double() ** 2, b.double() ** 2).sqrt_())
    whole = step.name == "_to_copy" and source.untyped_storage().nbytes() == source.nbytes
    return step.shadows.product(source) if whole and step.result.stride() == source.stride() else None


def _convolution(step: TracedStep) -> Estimate:
    x, weight = _operand(step, "input"), _operand(step, "weight")
    channels = x.value.shape[1] // step.arguments["groups"]
    terms = channels * math.prod(weight.value.shape[2:])
    result = contracted(step, lambda x, weight: step.run(input=x, weight=weight, bias=None), terms, x, weight)
    if step.arguments["bias"] is not None:
        bias = step["bias"].moved(lambda part: part.reshape(-1, *[1] * (x.value.ndim - 2)))
        # The sum may be rounded before the bias is added, as PyTorch's is on CUDA, or it may start from the bias.
        result = stored(result, step.dtype)
        result = Estimate(result.value + bias.value, result.error, result.spread).loosened(*bias.parts[1:])
        result = result.loosened(sum_error(terms, bias.value, bias.value.abs(), step.roundoff))
    return stored(result, step.dtype)


def _convolution_gradient(step: TracedStep) -> Estimate:
    """One of the first two results of `convolution_backward`; the other is masked off."""
    index = step.arguments["output_mask"].index(True)
    other, wanted = ("weight", "input") if index == 0 else ("input", "weight")
    gradient, operand = _operand(step, "grad_output"), _operand(step, other)
    step = step.given(**{wanted: step[wanted].value})

    def contract(gradient: Tensor, operand: Tensor) -> Tensor:
        return step.run(grad_output=gradient, **{other: operand})[index]

    terms = int(contract(torch.ones_like(gradient.value), torch.ones_like(operand.value)).max())
    return stored(contracted(step, contract, terms, gradient, operand), step.dtype)


def _softmax(step: TracedStep) -> Estimate:
    """The rule for softmax.

    A weight's error is also in the sum, so it largely cancels, which plain steps would miss.
    """
    scores, axis = step["self"], step.arguments["dim"]
    weights = step.run(self=scores.value, **({"half_to_float": False} if step.name == "_softmax" else {"dtype": None}))
    # Kernels scale a score and the peak by log₂e before they subtract.
    peak = scores.value.amax(axis, keepdim=True).abs_()
    scores = scores.loosened(finite((scores.value.abs() + peak).mul_(2 * STEP * step.roundoff))).tightened()
    growth = (2 * scores.error).clamp_(max=100).expm1_().div_(2)
    spread = finite(growth * scores.spread / scores.error)
    rest = 1 - 2 * weights
    error = torch.addcmul((weights * growth).sum(axis, keepdim=True), rest, growth)
    square = spread.square_()
    spread = torch.addcmul((weights * weights * square).sum(axis, keepdim=True), rest, square).abs_().sqrt_()
    terms = weights.shape[axis] if weights.ndim else 1
    one = weights.new_ones(())
    own = sum_error(terms, one, one, step.roundoff) + _absorbed(step, terms, one) + 2 * FUNCTION * step.roundoff
    result = Estimate(weights, (error + own).mul_(weights).clamp_(max=1), quadrature(spread, own).mul_(weights))
    return stored(result, step.dtype)


def _softmax_gradient(step: TracedStep) -> Estimate:
    weights, gradient, axis = step["output"], step["grad_output"], step.arguments["dim"]
    add: Linear = partial(torch.sum, dim=axis, keepdim=True)
    terms = weights.value.shape[axis] if weights.value.ndim else 1
    correction = added(step, add, terms, weights.times(gradient).rounded(STEP * step.roundoff))
    incoming, narrow = step.arguments["grad_output"], step.precision.operands
    if narrow is not None and (behind := step.shadows.product(incoming)) and behind.norm:
        # Flash attention takes this sum from its stored output instead: a product with a rounded operand.
        spread = NARROW[narrow].roundoff * add(weights.value * behind.norm().as_strided(*layout(incoming)))
        correction = correction.loosened(SPREADS * spread, spread)
    own = (gradient.value.abs() + correction.value.abs()).mul_(2 * STEP * step.roundoff)
    difference = Estimate(gradient.value - correction.value).loosened(own).loosened(*gradient.parts[1:])
    return stored(weights.times(difference.loosened(*correction.parts[1:])), step.dtype)


def _extreme(step: TracedStep) -> Estimate:
    """The rule for a monotonic selection, such as a maximum or a sort: run it on both ends of each range."""
    names = [name for name in ("self", "src", "source") if name in step.arguments]
    if not any(step.shadows.inexact(step.arguments[name]) for name in names):
        return Estimate(step.result)
    operands = {name: step[name].parts for name in names}

    def pick(shift: int, part: int = 1) -> Tensor:
        picked = step.run(**{name: torch.add(each[0], each[part], alpha=shift) for name, each in operands.items()})
        return (picked if isinstance(picked, Tensor) else picked[0]).double()

    if discrete(step.dtype):
        return Estimate.between(pick(-1), pick(1))
    value = pick(0)
    return Estimate(value, *(torch.maximum(pick(1, part) - value, value - pick(-1, part)) for part in (1, 2)))


def _log_cumulative_sum(step: TracedStep) -> Estimate:
    """The rule for `logcumsumexp`. It is monotonic, and the sum's relative error is the result's absolute one."""
    source = step["self"]
    value, one = step.run(self=source.value), source.value.new_ones(())
    result = Estimate(value)
    if not source.exact:
        result = Estimate(value, *(finite(step.run(self=source.value + part) - value) for part in source.parts[1:]))
    terms = value.shape[step.arguments["dim"]] if value.ndim else 1
    # A kernel either subtracts the row's peak first, or keeps a running logarithm, which it rounds at each step.
    peak = finite(source.value.amax(step.arguments["dim"], keepdim=True).abs_())
    own = sum_error(terms, one, one, step.roundoff) * (1 + finite(value.abs())) + FUNCTION * step.roundoff * (2 + peak)
    return stored(result.loosened(own), step.dtype)


def _interpolated(step: TracedStep) -> Estimate:
    source = step["self"]
    result = added(step, lambda terms: step.run(self=terms), 2 ** (source.value.ndim - 2), source)
    # A weight is the fraction of a coordinate, and has that coordinate's rounding.
    largest = source.value.abs().amax(list(range(2, source.value.ndim)), keepdim=True)
    return stored(result.loosened(FUNCTION * step.roundoff * sum(source.value.shape[2:]) * largest), step.dtype)


def _product(step: TracedStep) -> Estimate:
    """The rule for `prod` and `cumprod`. Each factor adds its relative error, and a rounding."""
    step = step.given(dtype=None)
    factors = step["self"].rounded(STEP * step.roundoff)
    value, size = step.run(self=factors.value), factors.value.abs()
    return stored(Estimate(value).loosened(step.run(self=size + factors.error) - value.abs()), step.dtype)


_EXTREMES = {"amax", "amin", "max", "min", "sort", "topk", "kthvalue", "median", "cummax", "cummin", "any", "all"}
_EXTREMES |= {"max_pool2d_with_indices", "max_pool3d_with_indices", "adaptive_max_pool2d", "scatter_reduce"}
_EXTREMES |= {"adaptive_max_pool3d", "nanmedian"}

RULES: dict[str, Rule] = {
    **dict.fromkeys(("sum", "mean"), total),
    **dict.fromkeys(("cumsum", "avg_pool2d", "avg_pool3d"), _moving_sum),
    **dict.fromkeys(("mm", "bmm", "_int_mm"), _matrix_product),
    **dict.fromkeys(("upsample_linear1d", "upsample_bilinear2d", "upsample_trilinear3d"), _interpolated),
    "var": variance,
    "logcumsumexp": _log_cumulative_sum,
    "convolution": _convolution,
    "convolution_backward": _convolution_gradient,
    **dict.fromkeys(("_softmax", "_safe_softmax"), _softmax),
    "_softmax_backward_data": _softmax_gradient,
    **dict.fromkeys(_EXTREMES, _extreme),
    **dict.fromkeys(("prod", "cumprod"), _product),
}
