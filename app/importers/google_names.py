"""Google Benchmark packs a benchmark, its arguments, its settings and, in old files, the kind of row into one name."""

import re
from collections import Counter
from typing import NamedTuple

from opsuite.results import Json

_ARGUMENT = re.compile(r"(?:(.*):)?(-?\d{1,19})")
# These say how long or how often to measure, or which clock decides that. The wall time means the same with any.
_SETTING = re.compile(r"(repeats|iterations|min_time|min_warmup_time):[\d.]+|real_time|process_time")
_MANUAL_TIME = "manual_time"
_ABBREVIATED = re.compile(r"(?<=[/:])(\d{1,4})([kMG])(?=/|$)")
_STATISTICS = ("mean", "median", "stddev", "cv")
_FITS = ("BigO", "RMS")


class Identity(NamedTuple):
    benchmark: str
    params: Json
    settings: str


def identify(name: str) -> Identity:
    """`Fixture/Copy/8/rows:4/repeats:9/threads:2` is `Fixture/Copy` with arg0=8, rows=4 and threads=2."""
    family, *parts = name.split("/")
    while parts and not _is_generated(parts[0]):
        family += f"/{parts.pop(0)}"
    params: Json = {}
    for part in parts:
        if part == _MANUAL_TIME:
            params[_MANUAL_TIME] = True
        elif not _SETTING.fullmatch(part):
            key, value = (found[1], int(found[2])) if (found := _ARGUMENT.fullmatch(part)) else (None, part)
            key = key or f"arg{len(params)}"
            params[f"{key}#{len(params)}" if key in params else key] = value
    return Identity(family, params, "/".join(filter(_SETTING.fullmatch, parts)))


def spell_out(name: str) -> str:
    """The first releases wrote the argument 8192 as 8k."""
    return _ABBREVIATED.sub(lambda found: str(int(found[1]) * 1024 ** ("kMG".index(found[2]) + 1)), name)


def is_old_aggregate(name: str, counts: Counter[str]) -> bool:
    """Whether its suffix marks a row as an aggregate. A benchmark may itself be called `reduce_mean`."""
    stem, _, suffix = name.rpartition("_")
    if suffix in _FITS or (suffix in _STATISTICS and "/" in stem and _is_generated(stem.rpartition("/")[2])):
        return True
    was_repeated = counts[stem] > 1 or (f"{stem}_mean" in counts and f"{stem}_stddev" in counts)
    return was_repeated and counts[name] == 1 and "/" not in suffix


def _is_generated(part: str) -> bool:
    return part == _MANUAL_TIME or bool(_ARGUMENT.fullmatch(part) or _SETTING.fullmatch(part))
