"""A try is a set of named whole numbers. An op's space turns them into a case; lowering them makes it simpler."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from opsuite.cases import COMMON_KEYS, parse_case
from opsuite.errors import InputError, ReferenceFailed, TooLarge, Unsupported
from opsuite.op import Op
from opsuite.problem import Problem
from opsuite.results import Json
from opsuite.schema import Param, Schema, Shape

Kind = Literal["size", "small", "option"]

_OTHER_FLOATS = (1.0, 0.5, 2.0)
# A sampled op has to make its tensors to learn their sizes. No search or generated suite takes larger ones.
MOST_SAMPLED_ELEMENTS = 2**21


USUAL_WEIGHT, RARE_WEIGHT = 10, 1
# TF32 shares most paths with float32, and kernels have few paths for float64 or for odd strides.
_WEIGHTS = {
    "dtype": {"float64": 4, "tf32": 3},
    "layout": {"contiguous": 12, "channels_last": 8, "strided": 6, "misaligned": 6},
    "values": {"normal": 18, "positive": 3, "large": 4, "shifted": 3, "special": 4},
}


class Choice(NamedTuple):
    name: str
    kind: Kind
    least: int
    key: str | None = None  # the parameter or common key that it sets; None for what only shapes the tensors
    weights: tuple[int, ...] = ()  # for an option: how often to draw each, from the least on

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Choice":
        name, kind, least, key, weights = fields
        return cls(name, kind, least, key, tuple(weights))

    @property
    def simplest(self) -> int:
        """An empty tensor is a special case, not a simple one."""
        return max(self.least, 1) if self.kind == "size" else self.least


Values = Mapping[Choice, int]


def build(op: Op, numbers: Mapping[str, int], choices_only: bool = False) -> Json:
    """The case that these numbers make, the choices that it took, and its size. A missing number is the simplest."""
    chooser = _Chooser(numbers)
    built: Json = {"case": None, "elements": 0, "flops": 0}
    try:
        raw = chooser.case(op)
        built |= {} if choices_only else _measured(op, raw)
    except (InputError, ReferenceFailed, Unsupported) as refusal:
        built["refusal"] = str(refusal)
    return built | {"values": list(chooser.values.items())}


def _measured(op: Op, raw: Json) -> Json:
    case = parse_case(raw, {op.name: Schema(op.name, op.shapes, op.params)})  # the signature is asked only once, below
    try:
        signature = Problem(case, op, on_gpu=True, most_elements=MOST_SAMPLED_ELEMENTS).signature
    except TooLarge:
        return {"case": case.canonical, "elements": 2 * MOST_SAMPLED_ELEMENTS}
    # An empty tensor's other sizes still cost a kernel its loops and its temporaries.
    sizes = [math.prod(size or 1 for size in tensor.shape) for tensor in (*signature.inputs, *signature.outputs)]
    return {"case": case.canonical, "elements": max(signature.scratch, *sizes), "flops": signature.flops}


class _Chooser:
    def __init__(self, numbers: Mapping[str, int]) -> None:
        self.values: dict[Choice, int] = {}
        self._numbers = numbers

    def case(self, op: Op) -> Json:
        case: Json = {key: self._option(key, op.tried.get(key, options)) for key, options in COMMON_KEYS.items()}
        params = {key: self._param(key, param) for key, param in op.params.items()}
        shapes = op.space(self, **params) if op.space else {key: self.shape("x", most_rank=5) for key in op.shapes}
        case = {"op": op.name, **params, **shapes, **case}
        for key, param in op.params.items():
            if param.kind == "axis" and op.shapes and case[key] is not None:
                case[key] = max(case[key], -len(case[op.shapes[0]]))
        return case

    def size(self, name: str, least: int = 0) -> int:
        return self._choose(Choice(name, "size", least))

    def small(self, name: str, least: int = 1) -> int:
        return self._choose(Choice(name, "small", least))

    def shape(self, name: str, least_rank: int = 1, most_rank: int = 4) -> Shape:
        weights = tuple(USUAL_WEIGHT if 2 <= rank <= 4 else 5 for rank in range(least_rank, most_rank + 1))
        rank = self._choose(Choice(f"{name} rank", "option", least_rank, weights=weights))
        # Named from the innermost, so that a lower rank drops the outermost axis.
        return tuple(self.size(f"{name}{axis}") for axis in range(-rank, 0))

    def one_of(self, name: str, weights: Mapping[str, int]) -> str:
        return list(weights)[self._choose(Choice(name, "option", 0, weights=tuple(weights.values())))]

    def _choose(self, choice: Choice) -> int:
        return self.values.setdefault(choice, self._numbers.get(choice.name, choice.simplest))

    def _option(self, key: str, options: tuple[Any, ...]) -> Any:
        return options[self._choose(_option_among(key, *options))]

    def _param(self, key: str, param: Param) -> Any:
        least = int(param.minimum or 0)
        if param.kind in ("shape", "lengths") or (param.optional and not self._option(f"has {key}", (False, True))):
            return None  # the op's space supplies shapes and lengths
        match param.kind:
            case "int":
                return self._choose(Choice(key, "small", least, key=key))
            case "size" if isinstance(param.default, int):
                # A default is a setting, such as a block's size, of which few are valid.
                return self._option(key, tuple(dict.fromkeys((param.default, 2 * param.default))))
            case "size":
                return self.size(key, least=max(least, 1))
            case "text":
                return param.default
            case "spatial":
                return tuple(self._choose(Choice(f"{key}{a}", "small", least, key=key)) for a in range(param.rank))
            case "axis":
                return self._option(key, (-1, -2, -3, -4))
        others: tuple[Any, ...] = {"bool": (False, True), "choice": param.choices, "float": _OTHER_FLOATS}[param.kind]
        return self._option(key, tuple(dict.fromkeys(o for o in (param.default, *others) if o is not None)))


@lru_cache(maxsize=None, typed=True)
def _option_among(key: str, *options: Any) -> Choice:
    """A parameter's first option is its default, which most kernels are written for."""
    if key in _WEIGHTS:
        weights = [_WEIGHTS[key].get(option, USUAL_WEIGHT) for option in options]
    else:
        other = USUAL_WEIGHT if len(options) == 2 else 5
        if isinstance(options[-1], float):
            other = RARE_WEIGHT if options[0] else 2 * RARE_WEIGHT  # a default of 0 switches something off
        weights = [USUAL_WEIGHT, *[other] * (len(options) - 1)]
    return Choice(key, "option", 0, key, tuple(weights))
