"""A small case's inputs as .npz files, which NumPy alone can read, and which no later NumPy draws differently."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from opsuite.cases.problem import Problem
from opsuite.devices.host import HostDevice
from opsuite.errors import Missing
from opsuite.judging.memory import draws_for
from opsuite.judging.reference import HostWork
from opsuite.numerics.dtypes import in_numpy_dtype
from opsuite.spec.op import SampledOp

MOST_ELEMENTS = 2**18  # that a server can draw within a request


def input_files(problem: Problem, seed: int) -> dict[str, bytes]:
    """A file for each set of inputs that the judge uses.

    There are none for a large case, or for a sampled op, whose arguments need not all be tensors.
    """
    if isinstance(problem.op, SampledOp) or _element_count(problem) > MOST_ELEMENTS:
        return {}
    files = {}
    for number, draw in enumerate(draws_for(problem, seed, HostDevice())):
        content = io.BytesIO()
        arrays = zip(_array_names(problem), map(in_numpy_dtype, draw.inputs), strict=True)
        np.savez(content, **dict(arrays))
        files[f"inputs{number}.npz"] = content.getvalue()
    return files


def load_inputs(paths: Sequence[Path], problem: Problem) -> dict[int, HostWork]:
    """What `input_files` wrote, by the number of the set."""
    loaded = {}
    for number, path in enumerate(paths):
        with np.load(path) as file:
            arrays = list(file.values())
        if [array.shape for array in arrays] != [placement.shape for placement in problem.inputs]:
            raise Missing(f"{path.name} does not fit this case; remove `inputs` from the script to draw new ones")
        loaded[number] = HostWork([array.astype(p.storage) for array, p in zip(arrays, problem.inputs, strict=True)])
    return loaded


def _array_names(problem: Problem) -> list[str]:
    """A plugin's op may name a tensor after a parameter of `np.savez`."""
    return [f"_{p.name}" if p.name in ("file", "allow_pickle") else p.name for p in problem.inputs]


def _element_count(problem: Problem) -> int:
    signature = problem.signature
    return signature.scratch + sum(tensor.size for tensor in (*signature.inputs, *signature.outputs))
