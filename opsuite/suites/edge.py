"""The drawn part of the `edge` suite. An op's cases depend on its own record alone, so their histories continue."""

import json
from collections.abc import Sequence
from functools import cache, partial

from opsuite.cases import COMMON_KEYS
from opsuite.errors import InputError
from opsuite.op import Op
from opsuite.ops import OPS
from opsuite.results import Json
from opsuite.schema import Schema
from opsuite.spaces.choices import build
from opsuite.spaces.sampling import Sampler
from opsuite.spaces.space import Budget, Space

BUDGET, GRADIENT_BUDGET = Budget(2**17, 2**25), Budget(2**15, 2**24)  # a gradient's reference costs several times more
LARGE_BUDGET = Budget(5 * 2**18, 2**26)
CASES, GRADIENT_CASES, POINTWISE_CASES = 96, 44, 24
_MANY_PARAMETERS = 6
_DRAWS_PER_CASE = 5  # a space may give many invalid cases, or only a few distinct ones


def drawn_for(op: Schema) -> Sequence[Json]:
    if op is OPS.get(op.name):
        return _built_in(op.name)
    return edge_cases(op) if isinstance(op, Op) else op.edge()


@cache
def _built_in(name: str) -> list[Json]:
    return edge_cases(OPS[name])


def edge_cases(op: Op) -> list[Json]:
    space, sampler = Space(partial(build, op)), Sampler(f"edge {op.name}")
    is_gradient = bool(op.gradient_of) or op.name.endswith("grad")
    wanted = POINTWISE_CASES if _is_pointwise(op) else GRADIENT_CASES if is_gradient else CASES
    wanted += wanted // 2 if len(op.params) > _MANY_PARAMETERS else 0
    cases: dict[str, Json] = {}
    for _ in range(wanted * _DRAWS_PER_CASE):
        if (drawn := space.draw(sampler, GRADIENT_BUDGET if is_gradient else BUDGET)) and drawn.case:
            cases[json.dumps(drawn.case)] = drawn.case
        if len(cases) == wanted:
            break
    if not cases:
        raise InputError("space", f"gives no valid case ({space.last_refusal or 'all are too large'})")
    return [*cases.values(), *([] if is_gradient else _large_case(space, sampler))]


def _is_pointwise(op: Op) -> bool:
    """Such an op sees only one long row, so it has few paths."""
    return op.family == "activation" and op.space is None


def _large_case(space: Space, sampler: Sampler) -> list[Json]:
    """Over a million elements in the plainest dtype and layout, for faults that strike one element in very many."""
    for _ in range(2 * _DRAWS_PER_CASE):
        if drawn := space.draw(sampler, LARGE_BUDGET, large=True):
            plain = space.at({choice: value for choice, value in drawn.values.items() if choice.key not in COMMON_KEYS})
            if plain.case and plain.elements >= 2**20:
                return [plain.case]
    return []
