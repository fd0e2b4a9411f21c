"""What an op's cases can be plotted against, and which of them lie on one line."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from opsuite.cases.problem import built_in_problem
from opsuite.errors import InputError
from opsuite.ops import OPS

FLOPS, ELEMENTS = "FLOPs", "input elements"
MOST_PARAMETERS = 40
_CACHED_CASES = 50_000
_LARGEST = 2.0**200
_TRACED_SCALARS = "scalars["  # such as an exponent or an axis, which say nothing of a call's size


class Parameters(NamedTuple):
    numbers: dict[str, float]  # a shape gives one for each axis, as in x[0]
    others: dict[str, str]

    @property
    def every(self) -> dict[str, float | str]:
        return self.numbers | self.others


Cases = Mapping[str, str]  # the JSON of each, by its id


class Sweep(NamedTuple):
    """Cases that differ only along the axis."""

    title: str  # what tells it from the other sweeps
    positions: dict[str, float]  # by case


class Plot(NamedTuple):
    axis: str
    axes: list[str]  # that the reader can choose from
    sweeps: list[Sweep]
    has_lines: bool  # without them, one sweep holds all the cases, as points


def plot_of(cases: Cases, axis: str | None) -> Plot | None:
    """By default against the parameter that gives the longest lines or, where there are none, against the work."""
    parameters = {key: _parameters(case) for key, case in cases.items()}
    values: dict[str, set[float]] = defaultdict(set)
    for own in parameters.values():
        for name, value in own.numbers.items():
            values[name].add(value)
    varying = sorted((name for name in values if len(values[name]) > 1), key=lambda name: -len(values[name]))
    sizes = [name for name in (FLOPS, ELEMENTS) if _sizes(next(iter(cases.values()))).get(name) is not None]
    axes = [*varying[:MOST_PARAMETERS], *sizes] or list(values)[:1]
    if not axes:
        return None
    tried = [axis] if axis in axes else [name for name in varying if not name.startswith(_TRACED_SCALARS)][:3]
    for name in (name for name in tried if name in varying):
        sweeps = _sweeps(parameters, name, varying)
        if 2 * sum(len(sweep.positions) for sweep in sweeps) > len(cases):
            return Plot(name, axes, sweeps, has_lines=True)
    has_flops = FLOPS in sizes and any(_sizes(case).get(FLOPS) for case in cases.values())
    axis = axis if axis in axes else FLOPS if has_flops else ELEMENTS if ELEMENTS in sizes else axes[0]
    found = ((key, (_sizes(cases[key]) if axis in sizes else parameters[key].numbers).get(axis)) for key in cases)
    return Plot(axis, axes, [Sweep("", {key: value for key, value in found if value is not None})], has_lines=False)


def _sweeps(parameters: Mapping[str, Parameters], axis: str, varying: list[str]) -> list[Sweep]:
    """Those of several cases, the longest first."""
    on_axis = {key: own for key, own in parameters.items() if axis in own.numbers}
    moving = {axis, *(name for name in varying[:MOST_PARAMETERS] if name != axis and _follows(on_axis, name, axis))}
    groups: dict[frozenset[tuple[str, float | str]], dict[str, float]] = defaultdict(dict)
    for key, own in on_axis.items():
        groups[frozenset(item for item in own.every.items() if item[0] not in moving)][key] = own.numbers[axis]
    lines = {fixed: positions for fixed, positions in groups.items() if len(positions) > 1}
    shared = frozenset.intersection(*lines) if lines else frozenset()
    sweeps = [Sweep(_spell(fixed - shared), positions) for fixed, positions in lines.items()]
    return sorted(sweeps, key=lambda sweep: (-len(sweep.positions), sweep.title))


def _follows(parameters: Mapping[str, Parameters], name: str, axis: str) -> bool:
    """Whether it grows in step with the axis, as the sides of a square matrix do."""
    pairs = sorted({(own.numbers[axis], own.numbers.get(name, math.nan)) for own in parameters.values()})
    return all(first[0] < second[0] and first[1] < second[1] for first, second in pairwise(pairs))


def _spell(fixed: frozenset[tuple[str, float | str]]) -> str:
    return ", ".join(f"{name}={value}" for name, value in sorted(fixed, key=lambda item: item[0]))


@lru_cache(maxsize=_CACHED_CASES)
def _parameters(case: str) -> Parameters:
    keys = json.loads(case)
    flat = [item for name, value in keys.get("params", keys).items() for item in _flattened(name, value)]
    numbers = {name: value for name, value in flat if type(value) in (int, float) and abs(value) < _LARGEST}
    return Parameters(numbers, {name: str(value) for name, value in flat if name not in numbers})


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _flattened(f"{name}[{index}]", item)
    else:
        yield name, value


@lru_cache(maxsize=_CACHED_CASES)
def _sizes(case: str) -> dict[str, float]:
    """The work of a built-in op's case, or the elements of a traced call's tensors."""
    keys = json.loads(case)
    if keys.get("op") in OPS:
        with suppress(InputError):  # a plugin's op may have a built-in one's name
            signature = built_in_problem(keys).signature
            return {FLOPS: signature.flops, ELEMENTS: sum(tensor.size for tensor in signature.inputs)}
    shapes: dict[str, float] = defaultdict(lambda: 1.0)
    for name, size in _parameters(case).numbers.items():
        if name.startswith("shapes["):
            shapes[name.rpartition("[")[0]] *= size
    return {ELEMENTS: total} if shapes and abs(total := sum(shapes.values())) < _LARGEST else {}
