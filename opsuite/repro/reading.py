"""Reading results that may come from `--out`, from the API or from an editor."""

import json
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from opsuite.errors import InputError
from opsuite.files import read_parsed
from opsuite.repro.series_history import SavedResult
from opsuite.results import Fault, Result, Status
from opsuite.spec.schema import brief

Predicate = Callable[[Any], bool]


def _is(*types: type) -> Predicate:
    return lambda value: type(value) in types


def _list_of(check: Predicate) -> Predicate:
    return lambda value: isinstance(value, list) and all(map(check, value))


def _object_with(**checks: Predicate) -> Predicate:
    return lambda value: isinstance(value, dict) and all(check(value.get(key)) for key, check in checks.items())


def _is_number(value: Any) -> bool:
    return value in ("nan", "inf", "-inf") or isinstance(value, float) or (type(value) is int and abs(value) < 2**1000)


_TEXT, _WHOLE = _is(str), _is(int)
_REQUIRED = ("case", "backend", "device", "status")
# The keys that a bundle reads, and what each must be.
_KEYS: dict[str, tuple[str, Predicate]] = {
    "case": ("an object", _is(dict)),
    **dict.fromkeys(
        ("backend", "device", "variant", "kernel_variant", "tolerance", "reason", "ran", "measured_at"), ("text", _TEXT)
    ),
    "status": (f"one of {', '.join(Status)}", lambda value: value in list(Status)),
    "faults": (f"a list from {', '.join(Fault)}", _list_of(lambda value: value in list(Fault))),
    "device_kind": ("cpu or gpu", lambda value: value in ("cpu", "gpu")),
    "seed": ("a whole number from 0", lambda value: _WHOLE(value) and value >= 0),
    **dict.fromkeys(("median_s", "timeout_s"), ("a number of seconds", lambda v: _is(int, float)(v) and 0 <= v < 1e9)),
    **dict.fromkeys(("transform", "cuda_graph", "untimed"), ("true or false", _is(bool))),
    "approximate": ("a list of names", _list_of(_TEXT)),
    "output_shapes": ("a list of shapes", _list_of(_list_of(_WHOLE))),
    "env": ("an object of texts", lambda value: isinstance(value, dict) and all(map(_TEXT, value.values()))),
    "timing": ("an object with a method", _object_with(method=_TEXT)),
    "known_issue": ("an object with a url", _object_with(url=_TEXT)),
    "mismatch": (
        "as `check` writes it",
        _object_with(
            output=_TEXT,
            count=_WHOLE,
            total=_WHOLE,
            index=_list_of(_WHOLE),
            map=lambda rows: rows is None or _list_of(_TEXT)(rows),
            **dict.fromkeys(("expected", "actual", "bound"), _is_number),
        ),
    ),
}


def read_results(path: Path) -> dict[int, SavedResult]:
    """Read results, keyed by line number. In a file that is one JSON value, such as an API page, they count from 1."""
    entries: dict[int, Any] = read_parsed(path, "JSON", _entries)
    if not entries:
        raise InputError(str(path), "holds no results")
    return {
        number: SavedResult(
            _result(entry, f"{path}, line {number}"), entry.get("checked") is not False, entry.get("excluded") is True
        )
        for number, entry in entries.items()
    }


def _entries(text: str) -> dict[int, Any]:
    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    if not lines:
        return {}
    first = min(lines)
    whole, end = json.JSONDecoder().raw_decode(text, len(text) - len(text.lstrip()))
    if not text[end:].strip():
        items = whole.get("items") if isinstance(whole, dict) else whole
        return dict(enumerate(items, 1)) if isinstance(items, list) else {first: whole}
    entries = {}
    for number, line in lines.items():
        try:
            entries[number] = json.loads(line)
        except json.JSONDecodeError as error:
            raise ValueError(f"{error.msg}: line {number} column {error.colno}") from None
    return entries


def _result(entry: object, place: str) -> Result:
    if not isinstance(entry, dict):
        raise InputError(place, f"must be a result, as `check --out` writes it, not {brief(entry)}")
    given = {key.name: entry[key.name] for key in fields(Result) if entry.get(key.name) is not None}
    for key, (kind, check) in _KEYS.items():
        if key in given and not check(given[key]):
            raise InputError(f"{place}: {key}", f"must be {kind}, not {brief(given[key])}")
        if key in _REQUIRED and key not in given:
            raise InputError(f"{place}: {key}", "is missing; this needs results, as `check --out` writes them")
    return Result.from_json({"faults": [], "measured_at": ""} | given)
