"""The forward and the backward pass of a PyTorch function, as ways to call a kernel or its reference."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import torch

from opsuite.devices.torch_device import outputs_in
from opsuite.errors import NotDifferentiable
from opsuite.numerics.dtypes import Array
from opsuite.pytorch.ops.arguments import Arguments, Function
from opsuite.spec.plan import Launch

# How PyTorch says that an operator or a `Function` has no backward pass.
_NO_FORMULA = re.compile(r"derivative for .* is not implemented|no autograd formula|must implement either the backward")


@dataclass(frozen=True)
class Forward:
    """Calls the forward pass, and collects the tensors that it changes inside objects as further outputs."""

    arguments: Arguments
    changed: tuple[str, ...] = ()  # the paths of the tensors that the reference changes in objects, which are outputs
    single_use: bool = False
    of_kernel: bool = True
    is_gradient = False

    def __call__(self, function: Function, arrays: Sequence[Array]) -> Launch:
        return self.arguments.launch(function, self.arguments.filled(arrays))

    def outputs(self, returned: object) -> object:
        if not self.changed:
            return returned
        state = self.arguments.state(of_kernel=self.of_kernel)
        return [returned, *(state[path].detach() for path in self.changed if path in state)]

    def __repr__(self) -> str:
        return repr(self.arguments)


@dataclass(frozen=True)
class BackwardCall:
    """Calls the backward pass. Its inputs are those of the untimed forward pass, and then each output's gradient."""

    arguments: Arguments
    through: tuple[int, ...]  # the outputs that receive an incoming gradient
    wanted: tuple[int, ...]  # the inputs whose gradients are computed
    mutated: tuple[int, ...]
    demanded: bool
    single_use = True  # backward passes free their saved tensors, and some overwrite them
    is_gradient = True

    def __call__(self, function: Function, arrays: Sequence[Array]) -> Launch:
        count = len(self.arguments.tensors)
        leaves = self.arguments.filled(arrays[:count], self.wanted)
        with torch.enable_grad():
            filled = [leaf.clone() if index in self.mutated else leaf for index, leaf in enumerate(leaves)]
            returned = outputs_in(self.arguments.launch(function, filled)())
        outputs, inputs = [returned[index] for index in self.through], [leaves[index] for index in self.wanted]
        for index, output in zip(self.through, outputs, strict=True):
            if not getattr(output, "requires_grad", False) or _lacks_a_formula(output.grad_fn):
                self._refuse(f"output {index} is not differentiable")

        def launch() -> Any:
            try:
                return torch.autograd.grad(outputs, inputs, arrays[count:], materialize_grads=True)
            except RuntimeError as error:
                if isinstance(error, NotImplementedError) or _NO_FORMULA.search(str(error)):
                    self._refuse(str(error))
                raise

        return launch

    def outputs(self, returned: Any) -> object:
        return [each.to_dense() if each.is_sparse else each for each in returned]

    def _refuse(self, reason: str) -> NoReturn:
        raise (AssertionError if self.demanded else NotDifferentiable)(f"there is no backward pass: {reason}")

    def __repr__(self) -> str:
        return repr(self.arguments)


def _lacks_a_formula(node: Any) -> bool:
    """Whether the autograd graph has a "not implemented" node, which an extension's operator leaves and only warns."""
    waiting, seen = [node], set()
    while waiting:
        if (node := waiting.pop()) is not None and node not in seen:
            if node.name().endswith("NotImplemented"):
                return True
            seen.add(node)
            waiting += [earlier for earlier, _ in node.next_functions]
    return False
