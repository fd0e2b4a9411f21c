"""A problem and a solution in KernelBench's form, as a plugin's backend."""

import ast
import inspect
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from opsuite.backends.backend import Backend
from opsuite.cases.case import suggest
from opsuite.environment.facts import plugin_hash
from opsuite.errors import RunnerError
from opsuite.pytorch.ops.op import torch_op

WEIGHTS_SEED = 42  # KernelBench's, so that a solution which builds its layers in the same order gets the same weights


def solution_backend(op: str, problem_file: str, solution_file: str, sizes: Mapping[str, Any]) -> Backend:
    """A backend whose kernel is the solution's `ModelNew`, with the problem's `Model` as its reference."""
    problem, solution = load(Path(problem_file), sizes), load(Path(solution_file), sizes)
    _require(problem, "Model", "get_inputs", "get_init_inputs", *sizes)
    _require(solution, "ModelNew")
    models = [_built(model, problem) for model in (problem.Model, solution.ModelNew)]
    if any(isinstance(layer, torch.nn.modules.dropout._DropoutNd) and layer.p for layer in models[0].modules()):
        models = [model.eval() for model in models]  # two random masks cannot be compared
    reference, kernel = models

    def inputs(input_scale: float, **_: Any) -> list[Any]:
        given = problem.get_inputs()
        scaled = (isinstance(x, torch.Tensor) and x.is_floating_point() and input_scale != 1 for x in given)
        return [x * input_scale if scales else x for x, scales in zip(given, scaled, strict=True)]

    # The sizes are keys of the case, so that each setting has a history of its own.
    keys = [_keyword(name, tuple if isinstance(size, list) else type(size)) for name, size in sizes.items()]
    vars(inputs)["__signature__"] = inspect.Signature([*keys, _keyword("input_scale", float, 1.0)])
    described = torch_op(op, reference, inputs, backward=False, state=False)  # as in KernelBench, only outputs count
    facts = {"solution_hash": plugin_hash(Path(solution_file).read_bytes())}
    backend = Backend("solution", "torch", facts=facts)
    backend.kernel(described)(kernel)
    return backend


def _keyword(name: str, kind: type, default: object = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)


def load(path: Path, sizes: Mapping[str, Any]) -> ModuleType:
    """Import a file, overriding each size right after its assignment, so that sizes computed from it follow."""
    tree, body = ast.parse(path.read_bytes(), str(path)), []
    for statement in tree.body:
        body.append(statement)
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            nodes = ast.walk(statement)
            stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
            for name in stored & sizes.keys():
                size = tuple(sizes[name]) if isinstance(sizes[name], list) else sizes[name]
                body += ast.parse(f"{name} = {size!r}").body
    name = path.stem
    while name in sys.modules:
        name += "_"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    sys.path.append(str(path.parent))
    exec(compile(ast.Module(body, []), str(path), "exec"), vars(module))
    return module


def _require(module: ModuleType, *names: str) -> None:
    for name in names:
        if not hasattr(module, name):
            raise RunnerError(f"{module.__file__} has no {name} at its top level{suggest(name, vars(module))}")


def _built(model: Any, problem: ModuleType) -> Any:
    torch.manual_seed(WEIGHTS_SEED)
    arguments = problem.get_init_inputs()
    torch.manual_seed(WEIGHTS_SEED)
    return model(*arguments).requires_grad_(False).to("cuda" if torch.cuda.is_available() else "cpu")
