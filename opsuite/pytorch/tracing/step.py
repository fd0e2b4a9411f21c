"""One call of an ATen operator, as the rules see it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import torch
from torch import Tensor

from opsuite.numerics.accumulation import STEP
from opsuite.pytorch.tracing.choices import Decisions
from opsuite.pytorch.tracing.estimate import Estimate, discrete
from opsuite.pytorch.tracing.precision import Precision, accumulator_roundoff
from opsuite.pytorch.tracing.shadows import Shadows

Operator = Any  # torch._ops.OpOverload


class Scalars:
    """Python numbers that `.item()` took from inexact tensors, and so the error that a number may bring back."""

    def __init__(self) -> None:
        self.errors: dict[float, float] = {}
        self._relative = 0.0

    def taken(self, value: float, error: float, dtype: torch.dtype) -> None:
        self.errors[value] = self.errors[float(torch.tensor(value, dtype=torch.float32))] = error
        # A total that cancels has any relative error, and must not loosen every constant after it.
        most = torch.finfo(dtype).eps + 128 * STEP * accumulator_roundoff(dtype)
        self._relative = max(self._relative, min(error / abs(value), most) if value else 0.0)

    def error(self, number: float) -> float:
        """The error of a Python number.

        Python arithmetic is not traced, so any fraction gets the worst relative error.
        """
        return self.errors.get(number, 0.0 if float(number).is_integer() else self._relative * abs(number))


@dataclass(frozen=True)
class TracedStep:
    operator: Operator
    arguments: dict[str, Any]  # by the names in the operator's schema, with the defaults filled in
    precision: Precision
    shadows: Shadows
    scalars: Scalars
    choices: Decisions
    in_backward: bool  # autograd called it
    result: Tensor = None  # the first that PyTorch computed
    values_only: bool = False  # its operands' errors are known to be zero

    @property
    def name(self) -> str:
        return name_of(self.operator)

    @property
    def dtype(self) -> torch.dtype:
        return self.result.dtype

    @property
    def roundoff(self) -> float:
        return accumulator_roundoff(self.dtype)

    @property
    def _device(self) -> torch.device:
        devices = [tensor.device for tensor in tensors_in((self.result, *self.arguments.values()))]
        return next((device for device in devices if device.type != "cpu"), devices[0])

    def __getitem__(self, name: str) -> Estimate:
        return self.read(self.arguments[name])

    def read(self, argument: Tensor | float) -> Estimate:
        if isinstance(argument, Tensor):
            estimate = self.shadows.read(argument)
            estimate = Estimate(estimate.value) if self.values_only else estimate
            # A CPU tensor with no axes may stand beside CUDA tensors, as a number does.
            return estimate if argument.ndim else estimate.moved(lambda part: part.to(self._device))
        number = Estimate(torch.scalar_tensor(argument, dtype=torch.float64, device=self._device))
        error = self.scalars.error(argument)
        return number.loosened(torch.full_like(number.value, error)) if error else number

    def run(self, /, **changed: Any) -> Any:
        return self.call(self.operator, {**self.arguments, **changed})

    def call(self, function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        """Pass arguments as the operator takes them: by position or by keyword."""
        keywords = dict(arguments)
        positional = [keywords.pop(name) for name in _positional(self.operator)]
        return function(*positional, **keywords)

    def settle(self, tensor: Tensor) -> None:
        settle(tensor, self.shadows, self.choices)

    def given(self, /, **changed: Any) -> "TracedStep":
        return replace(self, arguments={**self.arguments, **changed})


Rule = Callable[[TracedStep], Estimate]


def settle(tensor: Tensor, shadows: Shadows, choices: Decisions) -> None:
    """Make uncertain integers or booleans definite, one way in each run."""
    if discrete(tensor.dtype) and shadows.inexact(tensor):
        # An expanded tensor cannot be written to.
        tensor = tensor[tuple(slice(None if stride else 1) for stride in tensor.stride())]
        value = choices.settle(shadows.read(tensor), tensor.double())
        tensor.copy_(value)
        shadows.write(tensor, Estimate(value))


@cache
def name_of(operator: Operator) -> str:
    """The operator's name, with in-place variants mapped to the plain one: `add_` to `add`, `__iand__` to `__and__`."""
    name: str = operator.overloadpacket.__name__
    if name.startswith("__i") and operator._schema.is_mutable:
        return f"__{name[3:]}"
    return name if name.endswith("__") else name.removesuffix("_")


def named(operator: Operator, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """The call's arguments by name, with defaults filled in, in the order of the operator's schema."""
    given = {**_defaults(operator), **dict(zip(_positional(operator), args, strict=False)), **kwargs}
    return {name: given[name] for name in _names(operator) if name in given}


def tensors_in(values: Any) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from tensors_in(value)


@cache
def _names(operator: Operator) -> tuple[str, ...]:
    return tuple(argument.name for argument in operator._schema.arguments)


@cache
def _positional(operator: Operator) -> tuple[str, ...]:
    return tuple(argument.name for argument in operator._schema.arguments if not argument.kwarg_only)


@cache
def _defaults(operator: Operator) -> dict[str, Any]:
    arguments = operator._schema.arguments
    return {argument.name: argument.default_value for argument in arguments if argument.has_default_value()}
