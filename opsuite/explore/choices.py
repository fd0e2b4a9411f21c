"""A try is a set of named whole numbers. An op's space turns them into a case; lowering them makes it simpler."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from opsuite.cases import COMMON_KEYS, MAX_ELEMENTS, parse_case
from opsuite.errors import InputError, ReferenceFailed, TooLarge, Unsupported
from opsuite.op import Op
from opsuite.problem import Problem
from opsuite.results import Json
from opsuite.schema import Param, Shape

Kind = Literal["size", "small", "option"]

_OTHER_FLOATS = (1.0, 0.5, 2.0)
# A sampled op has to make its tensors to learn their sizes. No search or generated suite takes larger ones.
MOST_SAMPLED_ELEMENTS = 2**21


@dataclass(frozen=True)
class Choice:
    name: str
    kind: Kind
    least: int
    most: int | None = None  # for an option: the index of the last
    key: str | None = None  # the parameter or common key that it sets; None for what only shapes the tensors

    @property
    def simplest(self) -> int:
        """An empty tensor is a special case, not a simple one."""
        return max(self.least, 1) if self.kind == "size" else self.least


Values = Mapping[Choice, int]


def build(op: Op, numbers: Mapping[str, int]) -> Json:
    """The case that these numbers make, the choices that it took, and its size. A missing number is the simplest."""
    chooser = _Chooser(numbers)
    built: Json = {"case": None, "elements": 0, "flops": 0}
    try:
        case = parse_case(chooser.case(op), {op.name: op})
        built["case"] = case.canonical
        signature = Problem(case, op, on_gpu=True, most_elements=MOST_SAMPLED_ELEMENTS).signature
    except TooLarge:
        built["elements"] = MAX_ELEMENTS
    except (InputError, ReferenceFailed, Unsupported) as refusal:
        built |= {"case": None, "refusal": str(refusal)}
    else:
        # An empty tensor's other sizes still cost a kernel its loops and its temporaries.
        sizes = [math.prod(size or 1 for size in tensor.shape) for tensor in (*signature.inputs, *signature.outputs)]
        built |= {"elements": max(signature.scratch, *sizes), "flops": signature.flops}
    return built | {"values": [[vars(choice), value] for choice, value in chooser.values.items()]}


class _Chooser:
    def __init__(self, numbers: Mapping[str, int]) -> None:
        self.values: dict[Choice, int] = {}
        self._numbers = numbers

    def case(self, op: Op) -> Json:
        case: Json = {key: self._option(key, op.tried.get(key, options)) for key, options in COMMON_KEYS.items()}
        params = {key: self._param(key, param) for key, param in op.params.items()}
        shapes = op.space(self, **params) if op.space else {key: self.shape("x", most_rank=5) for key in op.shapes}
        return {"op": op.name, **params, **shapes, **case}

    def size(self, name: str, least: int = 0) -> int:
        return self._choose(Choice(name, "size", least))

    def small(self, name: str, least: int = 1) -> int:
        return self._choose(Choice(name, "small", least))

    def shape(self, name: str, least_rank: int = 1, most_rank: int = 4) -> Shape:
        rank = self._choose(Choice(f"{name} rank", "option", least_rank, most_rank))
        # Named from the innermost, so that a lower rank drops the outermost axis.
        return tuple(self.size(f"{name}{axis}") for axis in range(-rank, 0))

    def _choose(self, choice: Choice) -> int:
        return self.values.setdefault(choice, self._numbers.get(choice.name, choice.simplest))

    def _option(self, key: str, options: tuple[Any, ...]) -> Any:
        return options[self._choose(Choice(key, "option", 0, len(options) - 1, key))]

    def _param(self, key: str, param: Param) -> Any:
        least = int(param.minimum or 0)
        if param.kind in ("shape", "lengths") or (param.optional and not self._option(f"has {key}", (False, True))):
            return None  # the op's space supplies shapes and lengths
        match param.kind:
            case "int":
                return self._choose(Choice(key, "small", least, key=key))
            case "size" if isinstance(
                param.default, int
            ):  # a default is a setting, such as a block's size, of which few are valid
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
