"""An entry of the `torch` backend. PyTorch is a parameter, so that entries can be listed and quoted without it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from opsuite.cases.problem import Problem


@dataclass(frozen=True)
class TorchCall:
    """How the `torch` backend runs one op.

    `function` takes PyTorch and then a kernel's arguments, and returns the outputs. Bug reports quote its source.

    `refusal` takes PyTorch and the problem, and says why PyTorch cannot run that case or its gradient, if it cannot.
    `uncapturable` says in the same way why no CUDA graph can hold it.
    """

    function: Callable[..., Any]
    refusal: Callable[[Any, Problem], str | None] | None = None
    declining: tuple[str, ...] = ()  # parts of the errors with which PyTorch itself refuses a case
    uncapturable: Callable[[Any, Problem], str | None] | None = None
    takes_out_dtype: bool = False  # no input has the case's dtype, so the function gets its name as `out_dtype`

    def arguments(self, problem: Problem, inputs: Iterable[Any]) -> tuple[list[Any], dict[str, Any]]:
        positional, keywords = problem.arguments(inputs)
        return positional, keywords | ({"out_dtype": problem.dtype.storage.name} if self.takes_out_dtype else {})
