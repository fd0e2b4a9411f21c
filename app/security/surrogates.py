"""JSON can spell half of a surrogate pair. That is no character, and neither a database nor a reply can hold it."""

import json
import re

from opsuite.errors import InputError

_HALF = re.compile(r"[\ud800-\udfff]")
_HALF_OR_ITS_ESCAPE = re.compile(rf"{_HALF.pattern}|\\u[dD][89a-fA-F]")


def check_surrogates(text: str) -> None:
    """`text` must be within the limit on nesting."""
    if not _HALF_OR_ITS_ESCAPE.search(text):
        return
    try:
        value = json.loads(text)
    except ValueError:  # the route will say so, or takes no JSON
        return
    _check(value, "")


def _check(value: object, place: str) -> None:
    match value:
        case str() if _HALF.search(value):
            raise InputError(place.removeprefix(".") or "body", "holds a lone surrogate, which is not valid Unicode")
        case list():
            for index, item in enumerate(value):
                _check(item, f"{place}[{index}]")
        case dict():
            for key, item in value.items():
                _check(key, place)
                _check(item, f"{place}.{key[:60]}")
