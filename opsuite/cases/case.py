"""A case: an op with shapes, parameters, dtype, layout and kind of values, and the id that names its history."""

import difflib
import hashlib
import itertools
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from opsuite.errors import InputError
from opsuite.numerics.dtypes import DTYPES
from opsuite.ops import OPS
from opsuite.results import Json, json_number
from opsuite.spec.layouts import LAYOUTS, operand_name, parse_layout, split_layout
from opsuite.spec.op import Op, SampledOp, Signature, Tensor
from opsuite.spec.schema import Schema, Shape, brief, format_shape, parse_choice, parse_number, parse_shape

MAX_CASES = 100_000

Grid = dict[str, list[object]]


def grid_of(table: Json) -> Grid:
    grid = table.get("grid", {})
    if not isinstance(grid, dict):
        raise InputError("grid", 'must be a table of lists, such as grid.dtype = ["float32", "float16"]')
    for key, choices in grid.items():
        if not isinstance(choices, list) or not choices:
            raise InputError(f"grid.{key[:60]}", "must be a list of one or more values")
        if key in table:
            raise InputError(f"grid.{key[:60]}", "is also given outside the grid")
    return grid


class Expansion:
    """Expands the grids of one suite or list, and refuses one that would exceed the limit before expanding it."""

    def __init__(self, limit: int, shared: Grid | None = None) -> None:
        self._limit, self._shared, self._count = limit, shared or {}, 0

    def of(self, entry: Json) -> Iterator[Json]:
        own = grid_of(entry)
        grid = own | {key: choices for key, choices in self._shared.items() if key not in entry and key not in own}
        self._count += math.prod(map(len, grid.values()))
        if self._count > self._limit:
            raise InputError("grid" if grid else "op", f"makes the suite exceed the limit of {self._limit:,} cases")
        fixed = {key: value for key, value in entry.items() if key != "grid"}
        for combination in itertools.product(*grid.values()):
            yield fixed | dict(zip(grid, combination, strict=True))


Catalog = Mapping[str, Schema]

VALUES = ("normal", "positive", "large", "shifted", "special", "negative", "tiny", "ties", "nan_rows")
# The first choice is the default. Case ids leave defaults out, so a default can never change.
COMMON_KEYS = {"dtype": tuple(DTYPES), "layout": LAYOUTS, "values": VALUES}
PLAIN = {key: choices[0] for key, choices in COMMON_KEYS.items()}
MAX_LITERAL_VALUES = 4096
MAX_ELEMENTS = 2**40
# The `source` of the `edge` suite's random cases. They are checked but not timed, which would dominate the run time.
DRAWN = "the edge suite's random sample"
MAX_CALLS = 10**12
# The model name used when a case gives `calls` as a single number.
UNNAMED = ""
_NON_FINITE = ("nan", "inf", "infinity")


@dataclass(frozen=True, eq=False)
class Case:
    op: str
    shapes: Mapping[str, Shape]
    params: Mapping[str, Any]  # all of the op's, with defaults filled in
    dtype: str
    layout: str
    values: str
    data: Mapping[str, float | list[float]]  # literal inputs, for the first call
    canonical: Json = field(repr=False)
    source: str | None = None  # where the case comes from; not part of its id
    calls_by_model: Mapping[str, int] = field(default_factory=dict)  # not part of the id either

    @property
    def calls(self) -> int | None:
        """The number of calls per step, summed over the models that use this case."""
        return sum(self.calls_by_model.values()) or None

    @cached_property
    def id(self) -> str:
        return case_id(self.canonical)

    @property
    def label(self) -> str:
        words = [self.op, *(f"{key}={format_shape(shape)}" for key, shape in self.shapes.items())]
        for key, value in self.canonical.items():
            if key in COMMON_KEYS:
                words.append(value)
            elif key in self.params:
                words.append(f"{key}={json.dumps(value, separators=(',', ':')).strip(chr(34))}")
        return " ".join([*words, "(given data)"] if self.data else words)

    def signature(self, op: Op) -> Signature:
        return op.signature(**self.shapes, **self.params)


def case_id(canonical: Json) -> str:
    """Hash a canonical case, whether an op's or another tool's benchmark."""
    text = json.dumps(_normalise_numbers(canonical), sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def parse_case(raw: Mapping[str, Any], catalog: Catalog = OPS) -> Case:
    """Validate a case. Where the catalog holds only an op's schema, whether the shapes fit is left to the runner."""
    name = raw.get("op")
    if not isinstance(name, str) or name not in catalog:
        problem = "is missing" if name is None else f"unknown op {brief(name)}"
        raise InputError("op", problem + suggest(name, catalog))
    schema = catalog[name]
    keys = ["op", *schema.shapes, *schema.params, *COMMON_KEYS, "data", "source", "calls"]
    for key in raw:
        if key not in keys:
            raise InputError(key[:60], f"is not a key of {name}{suggest(key, keys)}")

    shapes = {key: parse_shape(key, _required(raw, key, name)) for key in schema.shapes}
    params, non_default = _parse_params(raw, schema, tensor_rank=len(next(iter(shapes.values()), ())))
    common = {key: _parse_common(key, raw.get(key, choices[0])) for key, choices in COMMON_KEYS.items()}
    data = _parse_data(raw.get("data", {}))
    source = raw.get("source")
    if not isinstance(source, str | None):
        raise InputError("source", f"must be text, not {brief(source)}")
    # A plugin's op may have a key of this name.
    calls = {} if "calls" in (*shapes, *params) else _parse_calls(raw.get("calls"))

    canonical = {"op": name, **{key: list(shape) for key, shape in shapes.items()}, **non_default}
    canonical |= {key: value for key, value in common.items() if value != COMMON_KEYS[key][0]}
    canonical |= {"data": {name: _json_numbers(given) for name, given in data.items()}} if data else {}
    case = Case(name, shapes, params, data=data, canonical=canonical, source=source, calls_by_model=calls, **common)
    if isinstance(schema, Op) and not isinstance(schema, SampledOp):
        check_tensors(case, case.signature(schema))
    return case


def each_case(raw: object, catalog: Catalog = OPS, place: str = "cases", limit: int = MAX_CASES) -> Iterator[Case]:
    """Parse a list of cases one by one, expanding grids. `limit` caps the number of cases after expansion."""
    if not isinstance(raw, list) or not raw:
        raise InputError(place, 'must be a list of one or more cases, such as [{"op": "softmax", "x": [4, 10]}]')
    expansion = Expansion(limit)
    for index, entry in enumerate(raw):
        if not isinstance(entry, dict):
            raise InputError(f"{place}[{index}]", f"must be an object with an op, not {brief(entry)}")
        try:
            # A plugin's op may have an input or a parameter named grid, whose value is never an object.
            for one in expansion.of(entry) if isinstance(entry.get("grid"), dict) else [entry]:
                yield parse_case(one, catalog)
        except InputError as error:
            raise error.within(f"{place}[{index}]") from None


def suggest(typed: object, names: Iterable[str]) -> str:
    """A "did you mean" or "choose from" suffix for an error about a name that is not among `names`."""
    if not (choices := list(names)):
        return "; none is known yet"
    close = difflib.get_close_matches(str(typed)[:60], choices, n=1, cutoff=0.75)
    close = [name for name in choices if name.lower() == str(typed).lower()] or close
    return f"; did you mean {close[0]!r}?" if close else f"; choose from {', '.join(choices)}"


def _required(raw: Mapping[str, Any], key: str, op: str) -> Any:
    if raw.get(key) is None:
        raise InputError(key, f"is missing, and {op} needs it")
    return raw[key]


def _parse_common(key: str, value: object) -> str:
    return parse_layout(value) if key == "layout" else parse_choice(key, value, COMMON_KEYS[key])


def _parse_params(raw: Mapping[str, Any], schema: Schema, tensor_rank: int) -> tuple[Json, Json]:
    """Every parameter's value, and the canonical spelling of those that differ from their default."""
    params: Json = {}
    non_default: Json = {}
    for key, param in schema.params.items():
        default = params[param.default_from] if param.default_from else param.default
        if default is not None:
            default = param.parse(key, default, tensor_rank)
        use_default = raw.get(key) is None and (default is not None or param.optional)
        value: Any = default if use_default else param.parse(key, _required(raw, key, schema.name), tensor_rank)
        params[key] = value
        if value != default:
            spelt = list(value) if isinstance(value, tuple) else value
            non_default[key] = _collapse(value) if param.kind == "spatial" else spelt
    return params, non_default


def _collapse(numbers: Iterable[Any]) -> Any:
    """One number where all are the same, otherwise the list."""
    listed = list(numbers)
    return listed[0] if len(set(listed)) == 1 else listed


def _parse_calls(raw: object) -> dict[str, int]:
    if raw is None:
        return {}
    by_model: Json = raw if isinstance(raw, dict) else {UNNAMED: raw}
    for count in by_model.values():
        if not (type(count) in (int, float) and 1 <= count <= MAX_CALLS and count == int(count)):
            raise InputError("calls", f"must be a whole number from 1 to 10^12, not {brief(count)}")
    return {model: int(count) for model, count in by_model.items()}


def _parse_data(raw: object) -> dict[str, float | list[float]]:
    if not isinstance(raw, dict):
        raise InputError("data", "must map an input's name to one number or a flat list of numbers")
    data: dict[str, float | list[float]] = {}
    for name, given in raw.items():
        key = f"data.{name[:60]}"
        if isinstance(given, list) and len(given) > MAX_LITERAL_VALUES:
            raise InputError(key, f"has {len(given)} numbers; the limit is {MAX_LITERAL_VALUES}")
        data[name] = [_parse_element(key, n) for n in given] if isinstance(given, list) else _parse_element(key, given)
    return data


def _parse_element(key: str, value: object) -> float:
    """JSON has no NaN or infinity, so they may also be spelt as text."""
    if isinstance(value, bool | float) or (isinstance(value, str) and value.lower().lstrip("+-") in _NON_FINITE):
        with suppress(ValueError):
            return float(value)
    return parse_number(key, value)


def _json_numbers(given: float | list[float]) -> object:
    return [json_number(n) for n in given] if isinstance(given, list) else json_number(given)


def check_tensors(case: Case, signature: Signature) -> None:
    for tensor in (*signature.inputs, *signature.outputs):
        if math.prod(max(size, 1) for size in tensor.shape) > MAX_ELEMENTS:
            raise InputError(tensor.name, f"{format_shape(tensor.shape)} is past the limit of 2^40 elements")
    operands = [operand_name(tensor) for tensor in signature.operands] + ["dy"] * bool(signature.gradient)
    if (operand := split_layout(case.layout)[1]) and operand not in operands:
        raise InputError("layout", f"{brief(operand)} is not a tensor of {case.op}{suggest(operand, operands)}")
    inputs = {tensor.name: tensor for tensor in signature.inputs}
    for name, given in case.data.items():
        if name not in inputs:
            raise InputError(f"data.{name[:60]}", f"is not an input of {case.op}{suggest(name, inputs)}")
        tensor, numbers = inputs[name], given if isinstance(given, list) else [given]
        if isinstance(given, list) and len(given) != tensor.size:
            raise InputError(f"data.{name}", f"has {len(given)} numbers, but {name} has {tensor.size} elements")
        allowed = _integer_range(tensor, case)
        if allowed and not all(n == tensor.ignored or (n.is_integer() and int(n) in allowed) for n in numbers):
            raise InputError(f"data.{name}", f"must hold whole numbers from {allowed[0]} to {allowed[-1]}")


def _integer_range(tensor: Tensor, case: Case) -> range | None:
    storage = tensor.storage(DTYPES[case.dtype])
    if tensor.classes:
        return range(tensor.classes)
    if storage.kind in "iu":
        return range(np.iinfo(storage).min, np.iinfo(storage).max + 1)
    return range(2) if storage.kind == "b" else None


def _normalise_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _normalise_numbers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_normalise_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
