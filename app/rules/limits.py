"""How large and how deep a request or an imported file may be, and which dates its results may have."""

from datetime import UTC, datetime, timedelta

import numpy as np

from opsuite.errors import InputError

MIB = 2**20
MAX_BODY_BYTES = 8 * MIB
MAX_IMPORT_BYTES = 64 * MIB
MAX_SUITE_BYTES = 4 * MIB
MAX_TRACE_BYTES = 4096 * MIB  # unpacked
MAX_TRACE_EVENT_BYTES = 8 * MIB
MAX_DISTINCT_IN_TRACE = 100_000  # kernels, or calls
MAX_NESTING = 32

_ALL_BUT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def spell_bytes(limit: int) -> str:
    return f"{limit // 2**30} GiB" if limit >= 2**30 else f"{limit // MIB} MiB"


def check_nesting(field: str, text: str) -> None:
    """Refuse deep JSON before any parser recurses into it. The time is linear, whatever the text."""
    if text.count("[") + text.count("{") <= MAX_NESTING:
        return
    unescaped = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _ALL_BUT_STRUCTURE), np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~(is_quote | np.logical_xor.accumulate(is_quote))]
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    if steps.cumsum(dtype=np.int32).max(initial=0) > MAX_NESTING:
        raise InputError(field, f"is nested too deeply; the limit is {MAX_NESTING} levels")


# Which dates a result may have. One in the future would stay its series' latest, and hide every later failure.


CLOCK_SKEW = timedelta(minutes=15)
_EASTMOST_ZONE = timedelta(hours=14)


def checked_date(place: str, date: datetime) -> datetime:
    """Convert the date to UTC, and refuse it if it is implausible. A date without a zone is taken as UTC.

    It may lie as far ahead as a fast clock or a local time zone explains. Such a date is moved back when its run ends.
    """
    now = datetime.now(UTC)
    latest = now + CLOCK_SKEW + (timedelta() if date.tzinfo else _EASTMOST_ZONE)
    if not 1970 <= date.year < 3000:
        raise InputError(place, f"the year {date.year} cannot be right")
    date = date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    if date > latest:
        raise InputError(place, f"{date:%Y-%m-%d %H:%M} is in the future; it is {now:%Y-%m-%d %H:%M} UTC on the server")
    return date
