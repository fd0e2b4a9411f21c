"""Rules for operators that work element by element."""

from functools import reduce
from itertools import product

import torch
from torch import Tensor

from opsuite.numerics.accumulation import STEP, sum_error
from opsuite.numerics.bounded import FUNCTION
from opsuite.pytorch.tracing.estimate import SPREADS, Estimate, discrete, finite, quantised
from opsuite.pytorch.tracing.precision import NARROW, accumulator_roundoff, stored
from opsuite.pytorch.tracing.shadows import layout
from opsuite.pytorch.tracing.step import Rule, TracedStep

# These pick or negate an operand, so nothing rounds.
_SELECTING = {"neg", "abs", "relu", "clamp", "clamp_min", "clamp_max", "maximum", "minimum", "fmax", "fmin"}
_SELECTING |= {"hardtanh", "threshold", "nan_to_num", "copysign"}
STEPPED = {"round", "floor", "ceil", "trunc", "sign", "sgn", "floor_divide", "bucketize", "searchsorted"}
# Fast versions of these have an absolute error near their zeros.
_ABSOLUTE = {"log", "log2", "log10", "sin", "cos", "tanh", "erf"}
# Numbers this close, as a share of their error, are the same number, computed twice in slices of different shapes.
SAME = 1e-6


def cast(source: Estimate, before: torch.dtype, after: torch.dtype) -> Estimate:
    if quantised(after):
        if before.is_floating_point and after.is_floating_point:
            source = source.rounded(accumulator_roundoff(before))  # an exact tie may go either way
        low, high = source.ends_as(before) if discrete(before) else source.ends
        ends = [end.to(after).double() for end in (low, high)]
        if after == torch.bool:
            ends = [((low > 0) | (high < 0) | low.isnan()).double(), torch.maximum(*ends)]
        # Some float8 casts turn what is too large into NaN.
        return Estimate.between(torch.fmin(*ends), torch.fmax(*ends))
    if before == after or (before.is_floating_point and before.itemsize < after.itemsize):
        return Estimate(source.value.clone(), source.error, source.spread)
    if source.exact:
        lost = finite((source.value.to(after) - source.value).abs_())
        return Estimate(source.value.clone()).loosened(lost) if lost.any() else source
    copy = Estimate(source.value.clone(), source.error, source.spread)
    return stored(copy, after) if after in NARROW else copy.rounded(accumulator_roundoff(after))


def function(step: TracedStep) -> Estimate:
    """The rule for any continuous function: each operand adds the largest change at the ends of its range."""
    operands = {name: step[name] for name, argument in step.arguments.items() if isinstance(argument, Tensor)}
    values = {name: operand.value for name, operand in operands.items()}
    value = step.run(**values)
    selects = step.name in _SELECTING or discrete(step.dtype)
    errors, spreads = [], []
    for name, operand in operands.items():
        if not selects and step.arguments[name].is_floating_point():
            # Kernels scale an argument first, as in 2 to the power of x × log₂e.
            operand = operand.rounded(STEP * step.roundoff)
        if not operand.exact:
            change = torch.fmax(*((step.run(**{**values, name: end}) - value).abs_() for end in operand.ends))
            errors.append(finite(change))
            spreads.append(finite(change * operand.spread / operand.error))
    result = Estimate(value, reduce(torch.add, errors), reduce(torch.add, spreads)) if errors else Estimate(value)
    if selects:
        return result
    size = value.abs()
    if step.name in _ABSOLUTE:
        size += 1
    elif step.name == "pow" and not isinstance(step.arguments["exponent"], int):
        size += finite((size * size.log()).abs_())  # it is computed as exp(exponent × log x)
    error = size.mul_(FUNCTION * step.roundoff)
    for instruction in step.precision.arithmetic.approximations(step.name):
        nearby = step.run(self=values["self"] * (1 - instruction.argument_roundoff))
        error += instruction.relative * value.abs() + instruction.absolute + (nearby - value).abs()
    return stored(result.loosened(error), step.dtype)


def corners(step: TracedStep) -> Estimate:
    """Integer and boolean arithmetic on uncertain operands, tried at both ends of each range so that it can wrap."""
    ends = {
        name: step[name].ends_as(argument.dtype)
        for name, argument in step.arguments.items()
        if isinstance(argument, Tensor) and step.shadows.inexact(argument)
    }
    results = [step.run(**dict(zip(ends, corner, strict=True))).double() for corner in product(*ends.values())]
    return Estimate.between(reduce(torch.minimum, results), reduce(torch.maximum, results))


def _arithmetic(step: TracedStep, result: Estimate, size: Tensor, roundoffs: int) -> Estimate:
    carried, result = result, stored(result.loosened(size.mul_(roundoffs * step.roundoff)), step.dtype)
    # Positions are often computed in floats. Whole numbers stay certain, or a mask could be off by one.
    if _is_integral(step["self"]) and _is_integral(step["other"]):
        rounds = (step.result != result.value) | (carried.parts[1] > 0)
        return Estimate(result.value, result.error * rounds, result.spread * rounds)
    return result


def _is_integral(operand: Estimate) -> bool:
    """Whether it has only whole numbers, apart from any that a step function left uncertain."""
    value, error, _ = operand.parts
    first = (0,) * value.ndim
    if value[first].frac() and error[first] < 0.5:  # a quick exit for most tensors
        return False
    return not ((value.frac() != 0) & (error < 0.5)).any()


def _add(step: TracedStep) -> Estimate:
    a, b, alpha = step["self"], step["other"], step.arguments["alpha"]
    if step.name == "rsub":
        a, b = b, a
    value = torch.add(a.value, b.value, alpha=alpha if step.name == "add" else -alpha)
    if alpha != 1:
        b = b.moved(lambda part: part * abs(alpha))
    result = Estimate(value)
    for operand in (a, b):
        if not operand.exact:
            result = result.loosened(operand.error, operand.spread)
    if step.name != "add" and alpha == 1 and not (a.exact or b.exact):
        # A score less the peak, where it is the peak itself, is zero whatever its error.
        apart = torch.maximum(value.abs(), (a.error - b.error).abs_()) > SAME * a.error
        result = Estimate(value, result.error * apart, result.spread * apart)
    for name, start in (("self", b), ("other", a)):
        if behind := step.shadows.product(step.arguments[name]):
            # A kernel may start its sum of products from the bias.
            result = result.loosened(sum_error(behind.terms, start.value, start.value.abs(), step.roundoff))
    # Kernels regroup, as in x × s − mean × s, so the error goes by the operands and not by what is left of them.
    return _arithmetic(step, result, a.value.abs() + b.value.abs(), STEP)


def _folded(step: TracedStep, result: Estimate) -> Estimate:
    """Allow for a kernel that folds a product's constant scale into an operand and rounds it, as for attention's q."""
    scaled, scale, narrow = step.arguments["self"], step.arguments["other"], step.precision.operands
    behind = step.shadows.product(scaled)
    if behind is None or behind.norm is None or narrow is None or isinstance(scale, Tensor) or abs(scale) in (0, 1):
        return result
    spread = step.run(self=behind.norm().as_strided(*layout(scaled))).abs_().mul_(NARROW[narrow].roundoff)
    return result.loosened(SPREADS * spread, spread)


def _multiply(step: TracedStep) -> Estimate:
    result = step["self"].times(step["other"])
    return _arithmetic(step, _folded(step, result), result.value.abs(), STEP)


def _divide(step: TracedStep) -> Estimate:
    if step.arguments.get("rounding_mode"):
        return _stepped(step)
    result = step["self"].over(step["other"])
    return _arithmetic(step, _folded(step, result), result.value.abs(), FUNCTION)


def _stepped(step: TracedStep) -> Estimate:
    """The rule for a step function. Near a step, either side is right."""
    source = step["self"]
    if step.name == "round":
        source = source.rounded(step.roundoff)  # an exact tie may go either way
    names = [
        name for name in ("other", "boundaries", "sorted_sequence") if isinstance(step.arguments.get(name), Tensor)
    ]
    corners = product(source.ends, *(step[name].ends for name in names))
    return Estimate.hull(
        [Estimate(step.run(**dict(zip(("self", *names), ends, strict=True))).double()) for ends in corners]
    )


def _compare(step: TracedStep) -> Estimate:
    a, b = step["self"], step["other"]
    (x, x_error, _), (y, y_error, _) = a.parts, b.parts
    reach = x_error + y_error
    # A score and the threshold that was picked from among the scores are one number, and err together.
    gap = (x - y).abs_()
    same = (gap <= SAME * torch.minimum(x_error, y_error)) & (x_error * y_error > 0)
    uncertain = (gap <= reach) & (reach > 0) & ~same
    holds = getattr(torch, step.name)(x, torch.where(same, x, y))
    return Estimate.between((holds & ~uncertain).double(), (holds | uncertain).double())


RULES: dict[str, Rule] = {
    **dict.fromkeys(("add", "sub", "rsub"), _add),
    "mul": _multiply,
    "div": _divide,
    **dict.fromkeys(STEPPED, _stepped),
    **dict.fromkeys(("eq", "ne", "lt", "le", "gt", "ge"), _compare),
}
