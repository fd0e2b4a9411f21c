"""Reading a trace's JSON, plain or gzipped, one event at a time."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from itertools import takewhile
from typing import IO, Any

import ijson

from app.rules.limits import MAX_NESTING, MAX_TRACE_BYTES, MAX_TRACE_EVENT_BYTES, MIB, spell_bytes
from opsuite.errors import InputError
from opsuite.results import Json

_GZIP = b"\x1f\x8b"
_MARK = re.compile(r'\s*\{(\s*"schemaVersion"|.*?"traceEvents"\s*:\s*\[)', re.DOTALL)
# Kineto copies names into the file as they are, control characters included, which JSON forbids.
_CONTROLS_TO_SPACES = bytes.maketrans(bytes(range(32)), b" " * 32)
# Nor does it escape the quotes in a Python frame's name or the backslashes of Windows, and it prints floats as C does.
_REPAIRS: tuple[tuple[re.Pattern[bytes], Any], ...] = (
    (re.compile(rb'"cat": "python_function", "name": "[^{}]*?", "pid"'), rb'"cat": "python_function", "pid"'),
    (re.compile(rb'\\(?:(["\\/bfnrt]|u[0-9a-fA-F]{4})|(?=.))'), lambda found: found[0] if found[1] else b"/"),
    (re.compile(rb'": -?(?:inf|nan|Infinity|NaN)\b'), rb'": null'),
)
_EVENT_START = b'"ph"'
_PLAIN = (str, int)  # most values, which need no further call

Tokens = Iterator[tuple[str, Any]]


def looks_like_trace(file: IO[bytes]) -> bool:
    """Whether the file, plain or gzipped, starts like a trace. The file is left at its start."""
    try:
        head = _unpacked(file).read(MIB)
    except (OSError, EOFError, zlib.error):  # the reader will report how it is damaged
        return False
    finally:
        file.seek(0)
    return bool(_MARK.match(head.decode(json.detect_encoding(head), errors="replace")))


def unpacked_within(file: IO[bytes], limit: int) -> IO[bytes]:
    """Return the file itself or, if it is gzipped, its content. This is for files that are not traces."""
    content: IO[bytes] = _unpacked(file)
    if content is file:
        return file
    with _explaining_errors():
        if len(whole := content.read(limit + 1)) > limit:
            raise InputError("body", f"unpacks to more than the limit of {spell_bytes(limit)}")
    return io.BytesIO(whole)


def each_event(file: IO[bytes], header: Json) -> Iterator[object]:
    """Yield the trace's events. The file's other keys, which may come before or after them, go into `header`."""
    with _explaining_errors():
        _check_size(_unpacked(file))
        source = _Source(_unpacked(file))
        tokens, has_events = ijson.basic_parse(source), False
        if next(tokens)[0] == "start_map":
            for kind, key in tokens:
                if kind == "end_map":
                    continue  # so that the parser sees whatever follows
                kind, item = next(tokens)
                if key == "traceEvents" and kind == "start_array":
                    has_events = True
                    for kind, item in takewhile(lambda token: token[0] != "end_array", tokens):
                        yield _value(kind, item, tokens, depth=2)
                        source.pending = 0
                else:
                    header[key] = _value(kind, item, tokens, depth=1)
    if not has_events:
        raise InputError("body", "is not a PyTorch profiler trace: it has no list named traceEvents")


def _unpacked(file: IO[bytes]) -> Any:
    file.seek(0)
    is_packed = file.read(len(_GZIP)) == _GZIP
    file.seek(0)
    return gzip.GzipFile(fileobj=file, mode="rb") if is_packed else file


def _check_size(content: IO[bytes]) -> None:
    """Refuse a trace that unpacks to too much. gzip records sizes only modulo 4 GiB, so seek, which is quick."""
    content.seek(MAX_TRACE_BYTES)
    if content.read(1):
        limit = spell_bytes(MAX_TRACE_BYTES)
        raise InputError("body", f"unpacks to more than the limit of {limit}; profile fewer steps")


class _Source:
    """The parser's input: the trace as repaired UTF-8, with a limit on the size of one event."""

    def __init__(self, content: IO[bytes]) -> None:
        encoding = json.detect_encoding(content.read(4))
        content.seek(0)
        self._content, self._decoder = content, codecs.getincrementaldecoder(encoding)(errors="replace")
        self._held = b""
        self.pending = 0

    def read(self, size: int) -> bytes:
        if not size:  # ijson reads zero bytes to learn the stream's type
            return b""
        chunk = self._content.read(size)
        self.pending += len(chunk)
        if self.pending > MAX_TRACE_EVENT_BYTES:
            raise InputError("body", f"has an event or a header past the limit of {spell_bytes(MAX_TRACE_EVENT_BYTES)}")
        text, self._held = self._held + self._decoder.decode(chunk).encode().translate(_CONTROLS_TO_SPACES), b""
        if (last_event := text.rfind(_EVENT_START)) > 0:  # it may be incomplete, and a repair needs all of it
            text, self._held = text[:last_event], text[last_event:]
        for fault, repair in _REPAIRS:
            text = fault.sub(repair, text)
        return text


def _value(kind: str, scalar: Any, tokens: Tokens, depth: int) -> Any:
    """Build one JSON value. ijson's own builders have no limit on depth, and their memory grows with its square."""
    if depth > MAX_NESTING:
        raise InputError("body", f"is nested too deeply; the limit is {MAX_NESTING} levels")
    if kind == "start_array":
        items = []
        for kind, item in tokens:
            if kind == "end_array":
                break
            items.append(_value(kind, item, tokens, depth + 1) if type(item) not in _PLAIN else item)
        return items
    if kind == "start_map":
        fields = {}
        for kind, key in tokens:
            if kind == "end_map":
                break
            kind, item = next(tokens)
            fields[key] = _value(kind, item, tokens, depth + 1) if type(item) not in _PLAIN else item
        return fields
    # A tool that has rewritten the file may spell an id as 7.0.
    is_whole = isinstance(scalar, Decimal) and scalar.adjusted() < 20 and scalar == scalar.to_integral_value()
    return int(scalar) if is_whole else scalar


@contextmanager
def _explaining_errors() -> Iterator[None]:
    cut_short = "is cut short; the program may have been killed while it was writing"
    try:
        yield
    except InputError:
        raise
    except EOFError:
        raise InputError("body", cut_short) from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError("body", f"is a damaged gzip file: {error}") from None
    except (ijson.JSONError, ValueError, ArithmeticError) as error:
        cause = " ".join(str(error).replace("(right here) ------^", "").split())[:200]
        raise InputError("body", cut_short if "premature EOF" in cause else f"is not JSON ({cause})") from None
