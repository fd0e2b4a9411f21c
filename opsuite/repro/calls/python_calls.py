"""The calls of the `torch`, `numpy` and `cupy` backends, as source code."""

import ast
import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from opsuite.backends.array_code import KERNELS
from opsuite.backends.cuda_kernels.compiler import load_kernel
from opsuite.backends.cuda_kernels.recipes import RECIPES
from opsuite.backends.cuda_kernels.steps import THREADS_PER_BLOCK, OperandView, Struct, by_value, workspace_bytes
from opsuite.backends.cupy_matmul import factors
from opsuite.backends.torch_code import CALLS
from opsuite.cases.problem import Problem
from opsuite.numerics.dtypes import is_float, store, widened
from opsuite.ops import OPS
from opsuite.repro.calls.source import Code, GeneratedSource, import_line, launch_function, operands
from opsuite.results import Arrays


def torch_source(problem: Problem) -> GeneratedSource:
    forward = replace(problem, op=OPS[problem.op.gradient_of or problem.op.name])
    entry = CALLS[forward.op.name]
    name, imports, definition = _quoted(entry.function)
    inputs, keywords = entry.arguments(forward, operands(forward)[0])
    call = Code(name)(Code("torch"), *inputs, **keywords)
    body = _autograd_call(problem, forward, call) if problem.op.gradient_of else [f"return lambda: {call}"]
    return GeneratedSource(arrays="torch", imports=["import torch", *imports], definitions=definition, prepare=body)


def array_code_source(problem: Problem, library: Arrays) -> GeneratedSource:
    name, imports, definition = _quoted(KERNELS[problem.op.name])
    inputs, outputs = operands(problem)
    xp, wide = Code(library), problem.dtype.accumulator.name
    wide_inputs = [
        Code("widened")(xp, array, wide) if is_float(placement.storage) and placement.storage.name != wide else array
        for array, placement in zip(inputs, problem.inputs, strict=True)
    ]
    outputs += [array for array, placement in zip(inputs, problem.inputs, strict=True) if placement.mutated]
    arguments, keywords = problem.arguments(wide_inputs)
    call = Code(name)(xp, outputs[0].shape, *arguments, **keywords)
    return GeneratedSource(
        arrays=library,
        imports=[f"import {library}", *imports, import_line(store, widened)],
        definitions=definition,
        prepare=launch_function([repr(Code("store")(xp, outputs, call))]),
    )


def cublas_source(problem: Problem) -> GeneratedSource:
    inputs, outputs = operands(problem)
    products = zip(factors(*inputs, **problem.case.params), outputs, strict=True)
    calls = [repr(Code("cupy.matmul")(*pair, out=output)) for pair, output in products]
    return GeneratedSource(arrays="cupy", imports=["import cupy"], prepare=launch_function(calls))


def cuda_kernels_source(problem: Problem) -> GeneratedSource:
    recipe = RECIPES[problem.op.name]
    steps = recipe.steps(problem)
    lines = [f"workspace = allocate({size}, 'the workspace')"] if (size := workspace_bytes(steps)) else []
    lines.append("# The CUDA source lies beside the module of `load_kernel`.")
    for kernel in dict.fromkeys(step.kernel for step in steps):
        lines.append(f"{kernel} = {Code('load_kernel')(recipe.source, problem.dtype.storage.name, kernel)}")
    lines.append("# A tensor is passed as five sizes, five strides and its address.")
    calls = []
    for number, step in enumerate(steps):
        arguments = [f"    {_kernel_argument(argument)}," for argument in (step.fills, *step.arguments)]
        lines += [f"arguments{number} = (", *arguments, ")"]
        calls.append(f"{step.kernel}(({step.blocks},), ({THREADS_PER_BLOCK},), arguments{number})")
    imports = [import_line(load_kernel), import_line(by_value)]
    return GeneratedSource(
        arrays="cupy", by_address=True, imports=imports, prepare=[*lines, "", *launch_function(calls)]
    )


def _quoted(function: Callable[..., Any]) -> tuple[str, list[str], list[str]]:
    """A backend's function, for the script to show: its name, the import of any helpers, and its definition."""
    name, source = function.__name__, inspect.getsource(function)
    if name == "<lambda>":  # then the source is its whole entry in a dict
        node = next(node for node in ast.walk(ast.parse(f"{{{source}}}")) if isinstance(node, ast.Lambda))
        name, source = "call", f"def call({ast.unparse(node.args)}):\n    return {ast.unparse(node.body)}"
    helpers = sorted(set(re.findall(r"(?<![\w.])\w+", source)).intersection(function.__globals__) - {name})
    imports = [f"from {function.__module__} import {', '.join(helpers)}"] if helpers else []
    return name, imports, ["", "", *source.splitlines()]


def _autograd_call(problem: Problem, forward: Problem, call: Code) -> list[str]:
    """The body of `prepare` for a gradient: it runs the forward call, and returns the backward one."""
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


def _kernel_argument(argument: OperandView | Struct) -> Code:
    if not isinstance(argument, OperandView):
        return Code("by_value")(*argument)
    address = Code(argument.operand) + argument.offset * argument.storage.itemsize
    return Code("by_value")(*argument.shape, *argument.strides, address)
