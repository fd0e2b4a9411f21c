"""Turning named integers, called a try, into a case through the op's space. Lower numbers give a simpler case."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from opsuite.cases.case import COMMON_KEYS, parse_case
from opsuite.cases.problem import Problem
from opsuite.errors import InputError, ReferenceFailed, TooLarge, Unsupported
from opsuite.results import Json
from opsuite.spec.layouts import operands_changed_by
from opsuite.spec.op import Op
from opsuite.spec.schema import Param, Schema, Shape

Kind = Literal["size", "small", "option"]

_ANY_RANK = 4  # an op that allows this rank is assumed to allow any
_HIGH_RANK = 6  # past the five axes that many libraries keep in a fixed array
_OTHER_FLOATS = (1.0, 0.5, 2.0)
# A sampled op has to make its tensors to learn their sizes. No search or generated suite takes larger ones.
MOST_SAMPLED_ELEMENTS = 2**21


USUAL_WEIGHT, RARE_WEIGHT = 10, 1
# TF32 shares most paths with float32, and kernels have few paths for float64 or for odd strides.
_WEIGHTS = {
    "dtype": {"float64": 4, "tf32": 3},
    "layout": {"contiguous": 28, "channels_last": 9, "strided": 6, "misaligned": 6, "padded": 6}
    | {"sliced": 4, "transposed": 5, "expanded": 3},
    "values": {"normal": 24, "positive": 4, "large": 4, "shifted": 3, "special": 4}
    | {"negative": 3, "tiny": 3, "ties": 3, "nan_rows": 2},
}
# The options of the `edge` suite's random sample. Any change here would give its cases new ids and new histories.
_SAMPLED_WEIGHTS = {
    "layout": {"contiguous": 12, "channels_last": 8, "strided": 6, "misaligned": 6},
    "values": {"normal": 18, "positive": 3, "large": 4, "shifted": 3, "special": 4},
}


class Choice(NamedTuple):
    """One named integer that an op's space asks for: an axis's size, a small number, or an option's index."""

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
        """The value that shrinking aims for. For a size it is at least 1, since an empty tensor is a special case."""
        return max(self.least, 1) if self.kind == "size" else self.least


Values = Mapping[Choice, int]
# Which tensor gets the layout: 0 means all, and n the nth of those that it changes, wrapping round.
OPERAND = Choice("operand", "option", 0, "layout", (12, 2, 2, 2, 2, 2, 2))


def build(op: Op, numbers: Mapping[str, int], choices_only: bool = False, *, frozen: bool = False) -> Json:
    """The case that these numbers make, the choices that it took, and its size. A missing number is the simplest.

    A `frozen` space is that of the `edge` suite's random sample, which gains no new choices.
    """
    chooser = _Chooser(numbers, frozen)
    built: Json = {"case": None, "elements": 0, "flops": 0}
    try:
        raw = chooser.case(op)
        built |= {} if choices_only else _measured(op, raw, chooser.values.get(OPERAND))
    except (InputError, ReferenceFailed, Unsupported) as refusal:
        built["refusal"] = str(refusal)
    return built | {"values": list(chooser.values.items())}


def problem_of(op: Op, raw: Json) -> Problem:
    case = parse_case(raw, {op.name: Schema(op.name, op.shapes, op.params)})  # the signature is asked only once, later
    return Problem(case, op, on_gpu=True, most_elements=MOST_SAMPLED_ELEMENTS)


def options_of(op: Op, key: str) -> tuple[str, ...]:
    """The dtypes, layouts or kinds of values that are searched."""
    return (*op.tried.get(key, COMMON_KEYS[key]), *op.unasked.get(key, ()))


def sampled_options(op: Op, key: str) -> tuple[str, ...]:
    """The layouts or kinds of values that the `edge` suite's random sample takes."""
    return op.tried.get(key, tuple(_SAMPLED_WEIGHTS[key]))


def _measured(op: Op, raw: Json, operand: int | None) -> Json:
    problem = problem_of(op, raw)
    case = problem.case.canonical
    try:
        signature = problem.signature
    except TooLarge:
        return {"case": case, "elements": 2 * MOST_SAMPLED_ELEMENTS}
    if operand and "layout" in case and (changed := operands_changed_by(case["layout"], signature, problem.dtype)):
        case = case | {"layout": f"{case['layout']}:{changed[(operand - 1) % len(changed)]}"}
    # An empty tensor's other sizes still cost a kernel its loops and its temporaries.
    sizes = [math.prod(size or 1 for size in tensor.shape) for tensor in (*signature.inputs, *signature.outputs)]
    return {"case": case, "elements": max(signature.scratch, *sizes), "flops": signature.flops}


class _Chooser:
    """The `Sizes` that a space is given. It answers from `numbers`, and records the choices asked for."""

    def __init__(self, numbers: Mapping[str, int], frozen: bool) -> None:
        self.values: dict[Choice, int] = {}
        self._numbers, self._frozen = numbers, frozen

    def case(self, op: Op) -> Json:
        case: Json = {key: self._common(op, key) for key in COMMON_KEYS}
        if not self._frozen:
            self._choose(OPERAND)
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
        if most_rank >= _ANY_RANK and self.sometimes(f"{name} has a high rank"):
            rank = self._choose(Choice(f"{name} high rank", "option", _HIGH_RANK, weights=(2, 1, 1)))
        # Named from the innermost, so that a lower rank drops the outermost axis.
        return tuple(self.size(f"{name}{axis}") for axis in range(-rank, 0))

    def sometimes(self, name: str) -> bool:
        return not self._frozen and self.one_of(name, {"no": 12, "yes": 1}) == "yes"

    def one_of(self, name: str, weights: Mapping[str, int]) -> str:
        return list(weights)[self._choose(Choice(name, "option", 0, weights=tuple(weights.values())))]

    def _choose(self, choice: Choice) -> int:
        return self.values.setdefault(choice, self._numbers.get(choice.name, choice.simplest))

    def _common(self, op: Op, key: str) -> Any:
        if not self._frozen or key not in _SAMPLED_WEIGHTS:
            return self._option(key, options_of(op, key))
        options = sampled_options(op, key)
        weights = tuple(_SAMPLED_WEIGHTS[key].get(option, USUAL_WEIGHT) for option in options)
        return options[self._choose(Choice(key, "option", 0, key, weights))]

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
    """The choice among a key's options. A parameter's first is its default, which gets the most weight."""
    if key in _WEIGHTS:
        weights = [_WEIGHTS[key].get(option, USUAL_WEIGHT) for option in options]
    else:
        other = USUAL_WEIGHT if len(options) == 2 else 5
        if isinstance(options[-1], float):
            other = RARE_WEIGHT if options[0] else 2 * RARE_WEIGHT  # a default of 0 switches something off
        weights = [USUAL_WEIGHT, *[other] * (len(options) - 1)]
    return Choice(key, "option", 0, key, tuple(weights))
