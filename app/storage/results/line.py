"""A result's line of JSON, validated: what imports accept and, with ids added, what the API returns.

Its fields are read off `opsuite.results.Result`, so a new one there needs no second declaration here.
"""

import dataclasses
import operator
from functools import cache, reduce
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, JsonValue, StrictBool, create_model

from app.rules.names import Name
from opsuite.results import Result

LONGEST_SECONDS = 1e9
MOST_BYTES = 2**53

_Amount = Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)]
_Seconds = Annotated[_Amount, Field(le=LONGEST_SECONDS)]
_LIMITED: dict[Any, Any] = {
    bool: StrictBool,
    int: Annotated[int, Field(ge=0)],
    float: _Amount,
    float | str: Annotated[float, Field(strict=True, allow_inf_nan=False)] | Literal["nan", "inf", "-inf"],
    Any: JsonValue,
}
_CLOSED = ConfigDict(extra="forbid")
_MAY_BE_LEFT_OUT = {"note": ""}  # an import may omit these fields, though opwatch's own results always have them


def _validated(name: str, hint: Any) -> Any:
    """Add pydantic's constraints to a field's type. Numbers must be finite and not negative, and `_s` marks a time."""
    origin, parts = get_origin(hint), get_args(hint)
    if hint is float and name.endswith("_s"):
        return _Seconds
    if hint is int and name.endswith("_bytes"):
        return Annotated[int, Field(ge=0, le=MOST_BYTES)]
    if hint in _LIMITED:
        return _LIMITED[hint]
    if is_typeddict(hint):
        return _model_of(hint)
    if origin in (Union, UnionType):
        return reduce(operator.or_, (_validated(name, part) for part in parts))
    return origin[tuple(_validated(name, part) for part in parts)] if origin in (list, dict) else hint


@cache
def _model_of(part: Any) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for name, hint in get_type_hints(part).items():
        if name in part.__optional_keys__:
            fields[name] = (_validated(name, hint) | None, Field(None, exclude_if=lambda value: value is None))
        else:
            fields[name] = (_validated(name, hint), _MAY_BE_LEFT_OUT.get(name, ...))
    return create_model(part.__name__, __config__=_CLOSED, **fields)


def _default_of(field: dataclasses.Field[Any]) -> Any:
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    return ... if field.default is dataclasses.MISSING else field.default


if TYPE_CHECKING:
    _ResultFields = BaseModel
else:
    _ResultFields = create_model(
        "Result",
        __config__=_CLOSED,
        **{f.name: (_validated(f.name, f.type), _default_of(f)) for f in dataclasses.fields(Result)},
    )


class ResultLine(_ResultFields):
    """A result as `opwatch check --out` writes it, and `checked`."""

    case: dict[str, Any]
    backend: Name
    device: Name
    variant: Name | None = Field(None, description="Null is the backend's default choice.")
    seed: int | None = None
    measured_at: AwareDatetime | None = None
    checked: StrictBool = Field(True, description="False where the output was not judged: timed only.")
