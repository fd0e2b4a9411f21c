"""A PyTorch call: the backend's own entry, which travels in the bundle."""

from dataclasses import replace

from opsuite.backends.torch_code import CALLS
from opsuite.ops import OPS
from opsuite.problem import Problem
from opsuite.repro.calls.spelling import Spelling, operands
from opsuite.repro.excerpt import excerpt
from opsuite.repro.source import Code


def spell_torch(problem: Problem) -> Spelling:
    forward = replace(problem, op=OPS[problem.op.gradient_of or problem.op.name])
    name, source = excerpt(CALLS[forward.op.name].function, "call")
    inputs, keywords = CALLS[forward.op.name].arguments(forward, operands(forward)[0])
    call = Code(f"kernel.{name}")(Code("torch"), *inputs, **keywords)
    body = _gradient(problem, forward, call) if problem.op.gradient_of else [f"return lambda: {call}"]
    imports = ["import kernel", "import torch"]
    return Spelling(arrays="torch", imports=imports, prepare=body, files={"kernel.py": source.encode()})


def _gradient(problem: Problem, forward: Problem, call: Code) -> list[str]:
    given, lines = [placement.name for placement in problem.inputs], []
    wanted = [placement.name.removeprefix("d") for placement in problem.outputs]
    for name in wanted:
        if name in given:
            lines.append(f"{name} = {name}.detach().requires_grad_()")
        else:
            lines.append("# The op is linear, so only this operand's shape and layout matter.")
            lines.append(f"{name} = torch.zeros_like(d{name}).requires_grad_()")
    incoming = [name for name in given if name not in {placement.name for placement in forward.inputs}]
    several = ["y = [each for each in y if each.is_floating_point()]"] if len(forward.outputs) > 1 else []
    gradient = f"torch.autograd.grad(y, [{', '.join(wanted)}], [{', '.join(incoming)}], retain_graph=True)"
    return [*lines, f"y = {call}", *several, f"return lambda: {gradient}"]
