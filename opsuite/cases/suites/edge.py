"""The drawn part of the `edge` suite. An op's cases depend only on its own record, so their ids are stable."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from itertools import zip_longest

from opsuite.cases.case import COMMON_KEYS
from opsuite.cases.spaces.choices import build
from opsuite.cases.spaces.coverage import Condition, conditions_in
from opsuite.cases.spaces.sampling import Sampler
from opsuite.cases.spaces.space import Budget, Space, Try
from opsuite.cases.suites.paths import path_cases
from opsuite.errors import InputError
from opsuite.ops import OPS
from opsuite.results import Json
from opsuite.spec.op import Op
from opsuite.spec.schema import Schema

BUDGET = Budget(2**17, 2**25)
GRADIENT_BUDGET = Budget(2**15, 2**24)  # a gradient's reference costs several times more
LARGE_BUDGET = Budget(5 * 2**18, 2**26)
CASES, GRADIENT_CASES, POINTWISE_CASES = 64, 28, 16
_MANY_PARAMETERS, _MANY_MODES = 6, 16
_PLAINEST: Json = {key: COMMON_KEYS[key][0] for key in ("dtype", "layout")}
_UNUSUAL = ("float64", "tf32")
_DRAWS_PER_CASE = 5  # a space may give many invalid cases, or only a few distinct ones


def drawn_for(op: Schema) -> Sequence[Json]:
    if op is OPS.get(op.name):
        return _built_in(op.name)
    return edge_cases(op) if isinstance(op, Op) else op.edge()


@cache
def _built_in(name: str) -> list[Json]:
    return edge_cases(OPS[name])


def edge_cases(op: Op) -> list[Json]:
    return [*sampled_cases(op), *path_cases(op, is_gradient=_is_gradient(op), is_pointwise=_is_pointwise(op))]


def sampled_cases(op: Op) -> list[Json]:
    space, sampler = Space(partial(build, op, frozen=True)), Sampler(f"edge {op.name}", frozen=True)
    is_gradient = _is_gradient(op)
    wanted = POINTWISE_CASES if _is_pointwise(op) else GRADIENT_CASES if is_gradient else CASES
    wanted += wanted // 2 if len(op.params) > _MANY_PARAMETERS else 0
    wanted *= 2 if _modes(op) > _MANY_MODES else 1
    tries: dict[str, Try] = {}
    for _ in range(wanted * _DRAWS_PER_CASE):
        if (drawn := space.draw(sampler, GRADIENT_BUDGET if is_gradient else BUDGET)) and drawn.case:
            tries[json.dumps(drawn.case)] = drawn
        if len(tries) == wanted:
            break
    if not tries:
        raise InputError("space", f"gives no valid case ({space.last_refusal or 'all are too large'})")
    return [*_crossed(list(tries.values())), *([] if is_gradient else _large_case(space, sampler))]


def _crossed(tries: Sequence[Try]) -> list[Json]:
    """Add copies of the smaller cases until every shape condition is tested in every usual dtype and layout."""
    cases = [(drawn, _PLAINEST | drawn.case, _shape_conditions(drawn)) for drawn in tries if drawn.case]
    met: dict[str, defaultdict[str, set[Condition]]] = {key: defaultdict(set) for key in _PLAINEST}
    for _, case, conditions in cases:
        for key in met:
            met[key][case[key]] |= conditions
    crossed = [case for _, case, _ in cases]
    for _, case, conditions in sorted(cases, key=lambda entry: entry[0].elements):
        # Only options that some case has, since an op may not take them all.
        unmet = [[o for o, seen in met[key].items() if o not in _UNUSUAL and conditions - seen] for key in met]
        for options in zip_longest(*unmet):
            crossed.append(case | {key: option for key, option in zip(met, options, strict=True) if option})
            for key in met:
                met[key][crossed[-1][key]] |= conditions
    return crossed


def _shape_conditions(drawn: Try) -> set[Condition]:
    return set(conditions_in({c: n for c, n in drawn.values.items() if c.key is None or c.kind == "small"}))


def _modes(op: Op) -> int:
    """How many combinations of switches and choices an op has. Each may be a separate kernel."""
    return math.prod(2 if param.kind == "bool" else len(param.choices) or 1 for param in op.params.values())


def _is_gradient(op: Op) -> bool:
    return bool(op.gradient_of) or op.name.endswith("grad")


def _is_pointwise(op: Op) -> bool:
    """Whether an op is elementwise. Its kernels see one long row, so they have few code paths."""
    return op.family == "activation" and op.space is None


def _large_case(space: Space, sampler: Sampler) -> list[Json]:
    """One plain case of over a million elements, for faults that strike only one element in very many."""
    for _ in range(2 * _DRAWS_PER_CASE):
        if drawn := space.draw(sampler, LARGE_BUDGET, large=True):
            plain = space.at({choice: value for choice, value in drawn.values.items() if choice.key not in COMMON_KEYS})
            if plain.case and plain.elements >= 2**20:
                return [plain.case]
    return []
