"""The keys that an op's cases may have. Plain data, so that a process that never loads a plugin can read its cases."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from opsuite.errors import InputError
from opsuite.results import Json

Shape = tuple[int, ...]

MAX_RANK = 8
MAX_TEXT = 100
MAX_EXTENT = 2**40
MAX_LENGTHS = 4096


@dataclass(frozen=True)
class Param:
    """One parameter of an op. A case must give it, unless it has a `default` or a `default_from`, or is `optional`.

    A "size" is an "int" that is the extent of an axis, and so is explored much further.
    A "shape" is that of the input with the same name, which kernels then get by keyword in the parameter's place.
    "lengths" are those of a ragged batch's members. Kernels find them in a tensor, and need not take the parameter.
    """

    kind: Literal["int", "size", "float", "bool", "choice", "text", "spatial", "axis", "shape", "lengths"]
    default: float | bool | str | None = None
    minimum: float | None = None
    choices: tuple[str, ...] = ()
    rank: int = 0  # how many numbers a spatial parameter holds
    default_from: str | None = None  # an earlier parameter whose value is the default
    optional: bool = False  # it is None where a case leaves it out
    late: bool = False  # added to the op later, so passed only to kernels that name it, not into **keywords
    shapes_inputs: bool = False  # it only says what the input tensors are like, so a kernel need not name it

    def parse(self, key: str, value: object, tensor_rank: int) -> Any:
        match self.kind:
            case "bool":
                if not isinstance(value, bool):
                    raise InputError(key, f"must be true or false, not {brief(value)}")
                return value
            case "choice":
                return parse_choice(key, value, self.choices)
            case "float":
                return _at_least(key, parse_number(key, value), self.minimum)
            case "text":
                if not isinstance(value, str) or len(value) > MAX_TEXT:
                    raise InputError(key, f"must be text of up to {MAX_TEXT} characters, not {brief(value)}")
                return value
            case "int" | "size":
                return parse_int(key, value, self.minimum)
            case "spatial":
                numbers = value if isinstance(value, list | tuple) else [value] * self.rank
                if len(numbers) != self.rank:
                    raise InputError(key, f"must be one number or a list of {self.rank}, not {brief(value)}")
                return tuple(parse_int(key, number, self.minimum) for number in numbers)
            case "shape":
                return parse_shape(key, value)
            case "lengths":
                lengths = value if isinstance(value, list | tuple) else [value]
                if not 1 <= len(lengths) <= MAX_LENGTHS:
                    raise InputError(key, f"must be one number or a list of 1 to {MAX_LENGTHS}, not {brief(value)}")
                return tuple(parse_int(key, length, self.minimum or 0) for length in lengths)
            case "axis":
                axis = parse_int(key, value)
                if not -tensor_rank <= axis < tensor_rank:
                    raise InputError(key, f"{axis} is out of range for {tensor_rank} dimensions")
                # Counted from the end, so that both spellings of an axis are one case.
                return axis % tensor_rank - tensor_rank


@dataclass(frozen=True)
class Schema:
    name: str
    shapes: tuple[str, ...]
    params: Mapping[str, Param]
    # Returns a plugin op's cases of the `edge` suite, by asking the runner, which alone has the op's `space`.
    edge: Callable[[], Sequence[Json]] = field(default=tuple, kw_only=True, compare=False, repr=False)

    def to_json(self) -> Json:
        params = {key: asdict(param) | {"choices": list(param.choices)} for key, param in self.params.items()}
        return {"name": self.name, "shapes": list(self.shapes), "params": params}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        params = {key: Param(**param | {"choices": tuple(param["choices"])}) for key, param in data["params"].items()}
        return cls(data["name"], tuple(data["shapes"]), params, edge=lambda: data.get("edge", ()))


def brief(value: object) -> str:
    """A user's value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def parse_number(key: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= sys.float_info.max:
        raise InputError(key, f"must be a finite number, not {brief(value)}")
    return float(value)


def parse_int(key: str, value: object, minimum: float | None = None) -> int:
    number = parse_number(key, value)
    if not number.is_integer():
        raise InputError(key, f"must be a whole number, not {brief(value)}")
    if abs(number) > MAX_EXTENT:
        raise InputError(key, f"{brief(value)} is past the limit of 2^40")
    return int(_at_least(key, number, minimum))


def parse_choice(key: str, value: object, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(key, f"must be one of {', '.join(choices)}, not {brief(value)}")
    return value


def parse_shape(key: str, value: object) -> Shape:
    if not isinstance(value, list | tuple) or not 1 <= len(value) <= MAX_RANK:
        raise InputError(key, f"must be a shape, a list of 1 to {MAX_RANK} sizes such as [2, 3], not {brief(value)}")
    return tuple(parse_int(key, size, minimum=0) for size in value)


def format_shape(shape: Shape | list[int]) -> str:
    return "×".join(map(str, shape)) or "scalar"


def _at_least(key: str, number: float, minimum: float | None) -> float:
    if minimum is not None and number < minimum:
        raise InputError(key, f"must be at least {minimum:g}, not {number:g}")
    return number
