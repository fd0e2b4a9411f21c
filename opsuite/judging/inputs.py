"""Seeded inputs. The case, the seed and the input set's number fix every value."""

from typing import Any

import ml_dtypes
import numpy as np

from opsuite.cases.problem import Problem
from opsuite.errors import ReferenceFailed
from opsuite.numerics.dtypes import Array, is_float
from opsuite.spec.layouts import as_stored
from opsuite.spec.op import Tensor

# Larger inputs repeat. The period is prime, so an index that wraps at a power of two reads another value.
PERIOD = 4_194_301
HUGE_TABLE = 2**26  # elements; on the host, a larger table's rows are overlapping views of one short array


def make_inputs(problem: Problem, seed: int, draw: int) -> list[Array]:
    """Generate the inputs on the host, each in its tensor's dtype. Only set 0 uses the case's literal data."""
    problem = problem.for_draw(seed, draw)
    signature, rng = problem.signature, problem.generator(seed, draw)
    literal = problem.case.data if draw == 0 else {}
    inputs = {}
    for tensor in signature.inputs:
        storage = tensor.storage(problem.dtype)
        if tensor.name in literal:
            values = np.array(literal[tensor.name], np.float64).astype(storage)
        elif tensor.content is not None:
            values = tensor.content.astype(storage, copy=False)
        else:
            values = _random_values(rng, tensor, storage, problem.case.values)
        inputs[tensor.name] = _repeated(values, tensor)
    built = signature.build_inputs(rng, inputs) if signature.build_inputs else {}
    for name, array in built.items():
        if name not in inputs or np.shape(array) != inputs[name].shape:
            raise ReferenceFailed(f"{problem.op.name} built {name} of shape {np.shape(array)}, which fits no input")
        if name not in literal:
            inputs[name] = np.ascontiguousarray(array, inputs[name].dtype).reshape(np.shape(array))
    return [as_stored(array, placement) for array, placement in zip(inputs.values(), problem.inputs, strict=True)]


def stored_elements(tensor: Tensor) -> int:
    """How many elements the host stores for a random input."""
    if not tensor.looked_up or tensor.size <= HUGE_TABLE:
        return tensor.size
    rows, width = tensor.shape
    return (rows - 1) * _row_step(tensor) + width


def _row_step(table: Tensor) -> int:
    """The host's stride between a huge table's rows. It is odd, so an index that wraps reads another value."""
    return min(PERIOD // table.shape[0] | 1, table.shape[1])


def _repeated(values: Array, tensor: Tensor) -> Array:
    if values.size == tensor.size:
        return values.reshape(tensor.shape)
    if stored_elements(tensor) == tensor.size:
        return np.resize(values, tensor.shape)
    run = np.resize(values, stored_elements(tensor))
    return np.ndarray(tensor.shape, run.dtype, run.view(np.uint8), 0, (_row_step(tensor) * run.itemsize, run.itemsize))


def _random_values(rng: np.random.Generator, tensor: Tensor, storage: np.dtype[Any], kind: str) -> Array:
    count = min(tensor.size, PERIOD)
    if not is_float(storage):
        whole = rng.integers(*_integer_range(tensor, storage, kind), size=count).astype(storage)
        if tensor.ignored is not None:
            whole[rng.random(count) < 1 / 3] = tensor.ignored
        return whole
    values = random_floats(rng, tensor, kind, count)
    if storage.itemsize == 1:  # float8 overflows at a few hundred
        largest = float(ml_dtypes.finfo(storage).max)
        values = np.clip(values, -largest, largest)
    return with_irregularities(rng, tensor, kind, values.astype(storage))


def _integer_range(tensor: Tensor, storage: np.dtype[Any], kind: str) -> tuple[int, int]:
    """The range of a random integer input. It is limited to 16 bits, so that sums of wider ones do not overflow."""
    if tensor.role == "index" or storage.kind == "b":
        return 0, tensor.classes if tensor.role == "index" else 2
    limits = np.iinfo(storage)
    return 1 if kind == "positive" else max(limits.min, -(2**15)), min(limits.max + 1, 2**15)


def random_floats(rng: np.random.Generator, tensor: Tensor, values: str, count: int) -> Array:
    match tensor.role, values:
        case "probability", _:
            return np.clip(rng.uniform(-0.25, 1.25, count), 0, 1)  # hard labels among soft ones
        case "variance", _:
            return rng.uniform(0.25, 2, count)
        case (_, "positive") | ("weight", "negative"):  # so that the products with negative data are negative too
            return rng.uniform(2**-10, 1, count)
        case "data", "large":
            return rng.uniform(-200, 200, count)
        case "data", "shifted":
            return rng.normal(1000, 1, count)
        case "data", "negative":
            return rng.uniform(-250, -150, count)  # exp gives 0 in float32, and padding with 0 wins every maximum
        case "data", "tiny":
            return rng.normal(0, 2**-10, count)  # squares are as small as a usual `eps`, and subnormal in float16
        case "data", "ties":
            return rng.integers(-4, 5, count) / 2
    return rng.standard_normal(count)


def with_irregularities(rng: np.random.Generator, tensor: Tensor, kind: str, values: Array) -> Array:
    """Insert the special elements or rows of this kind of values, such as NaNs or tied rows, in place."""
    if tensor.role != "data" or not values.size:
        return values
    width = tensor.shape[-1] if tensor.shape else 1
    rows = values[: values.size // width * width].reshape(-1, width)
    if kind == "special":
        _scatter_specials(rng, values)
    elif kind == "ties":  # as a padding token's rows are
        rows[1::4], rows[2::8] = 0, rows[2::8, :1]
    elif kind == "nan_rows" and len(rows):
        rows[rng.integers(len(rows))] = np.nan
    return values


def _scatter_specials(rng: np.random.Generator, values: Array) -> None:
    """Insert zeros, subnormals and a few non-finite values. Only a few, since each makes a whole reduction NaN."""
    subnormal = float(ml_dtypes.finfo(values.dtype).smallest_normal) / 4
    non_finite = rng.permutation([np.nan, np.inf, -np.inf] * min(1 + values.size // 512, 4))
    tiny = [0.0, -0.0, subnormal, -subnormal] * (1 + values.size // 128)
    specials = np.concatenate([non_finite, tiny])[: (values.size + 1) // 2]
    values[rng.choice(values.size, specials.size, replace=False)] = specials.astype(values.dtype)
