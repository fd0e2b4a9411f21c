"""A PyTorch call, spelt by the backend's own table."""

from opsuite.backends.torch_forward import forward_calls
from opsuite.problem import Problem
from opsuite.repro.calls.spelling import Spelling, operands
from opsuite.repro.source import Code

_FORWARD = forward_calls(Code("torch", nn=Code("torch.nn", functional=Code("F"))))


def spell_torch(problem: Problem) -> Spelling:
    name, (inputs, _) = problem.op.name, operands(problem)
    body = (
        [f"return lambda: {_FORWARD[name](*inputs, **problem.case.params)}"] if name in _FORWARD else _gradient(problem)
    )
    imports = ["import torch", "import torch.nn.functional as F"]
    return Spelling(arrays="torch", imports=imports, prepare=body)


def _gradient(problem: Problem) -> list[str]:
    (family, _, direction), (inputs, outputs) = problem.op.name.partition("."), operands(problem)
    wanted = [Code(repr(output).removeprefix("d")) for output in outputs]
    if direction == "backward":
        given, lines = inputs[:-1], [f"{name} = {name}.detach().requires_grad_()" for name in wanted]
    else:
        comment = "# The op is linear, so only this operand's shape and layout matter."
        given, lines = (
            [Code("x"), Code("w")],
            [comment, f"{wanted[0]} = torch.zeros_like({outputs[0]}).requires_grad_()"],
        )
    return [
        *lines,
        f"y = {_FORWARD[family](*given, **problem.case.params)}",
        f"return lambda: torch.autograd.grad(y, {wanted}, dy, retain_graph=True)",
    ]
