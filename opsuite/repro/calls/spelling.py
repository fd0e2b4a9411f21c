"""A backend's share of a script."""

from dataclasses import dataclass, field
from typing import Literal

from opsuite.problem import Problem
from opsuite.repro.source import Code, indented, is_name

# What a script, or `np.savez`, uses for something else.
_TAKEN = {"bench", "kernel", "load_kernel", "plan", "draws", "tensor", "allow_pickle", "file"}


@dataclass(kw_only=True)
class Spelling:
    arrays: Literal["numpy", "cupy", "torch", "addresses"]  # what `prepare` takes; addresses are of CuPy's memory
    imports: list[str] = field(default_factory=list)
    definitions: list[str] = field(default_factory=list)  # lines at the top level
    prepare: list[str]  # the body of a function that takes every input and output, and returns the launch
    files: dict[str, bytes] = field(default_factory=dict)


def tensor_names(problem: Problem) -> dict[str, str]:
    """Each tensor's name in the script. A plugin's op may call its tensors anything."""
    names = [tensor.name for tensor in (*problem.inputs, *problem.outputs)]
    return {name: name if is_name(name) and name not in _TAKEN else f"_{n}" for n, name in enumerate(names)}


def operands(problem: Problem) -> tuple[list[Code], list[Code]]:
    """The inputs and the outputs, as `prepare` names them."""
    names = tensor_names(problem)
    inputs, outputs = ([Code(names[t.name], shape=t.shape) for t in side] for side in (problem.inputs, problem.outputs))
    return inputs, outputs


def launch_of(calls: list[str]) -> list[str]:
    """The end of `prepare`, for statements that fill the outputs."""
    return ["", "def launch():", *indented(calls or ["pass"]), "", "return launch"]
