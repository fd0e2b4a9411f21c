"""Seeded inputs. The case, the seed and the draw's number fix every value."""

import ml_dtypes
import numpy as np

from opsuite.dtypes import Array
from opsuite.op import Tensor
from opsuite.problem import Problem

# Larger inputs repeat. The period is prime, so an index that wraps at a power of two reads another value.
PERIOD = 4_194_301


def make_inputs(problem: Problem, seed: int, draw: int) -> list[Array]:
    """Host arrays in the case's dtype. Only the first draw uses the case's literal data."""
    case = problem.case
    rng = np.random.default_rng([seed, draw, int(case.id, 16)])
    inputs = []
    for tensor in problem.signature.inputs:
        storage = tensor.storage(problem.dtype)
        if draw == 0 and tensor.name in case.data:
            values = np.array(case.data[tensor.name], np.float64).astype(storage)
        else:
            values = _draw(rng, tensor, case.values, min(tensor.size, PERIOD)).astype(storage)
            if case.values == "special" and tensor.role == "data":
                _scatter_specials(rng, values)
        inputs.append(values.reshape(tensor.shape) if values.size == tensor.size else np.resize(values, tensor.shape))
    return inputs


def _draw(rng: np.random.Generator, tensor: Tensor, values: str, count: int) -> Array:
    match tensor.role, values:
        case "index", _:
            return rng.integers(tensor.classes, size=count)
        case "probability", _:
            return np.clip(rng.uniform(-0.25, 1.25, count), 0, 1)  # hard labels among soft ones
        case "variance", _:
            return rng.uniform(0.25, 2, count)
        case _, "positive":
            return rng.uniform(2**-10, 1, count)
        case "data", "large":
            return rng.uniform(-200, 200, count)
        case "data", "shifted":
            return rng.normal(1000, 1, count)
    return rng.standard_normal(count)


def _scatter_specials(rng: np.random.Generator, values: Array) -> None:
    """Few are non-finite: each one turns a whole reduction into NaN, which checks nothing else."""
    subnormal = float(ml_dtypes.finfo(values.dtype).smallest_normal) / 4
    non_finite = rng.permutation([np.nan, np.inf, -np.inf] * min(1 + values.size // 512, 4))
    tiny = [0.0, -0.0, subnormal, -subnormal] * (1 + values.size // 128)
    specials = np.concatenate([non_finite, tiny])[: (values.size + 1) // 2]
    values[rng.choice(values.size, specials.size, replace=False)] = specials.astype(values.dtype)
