"""Reading the files that users write. Every mistake names the file."""

import io
import json
import shutil
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from opsuite.errors import InputError

MAX_FILE_BYTES = 32 * 2**20


def read_json(path: Path) -> Any:
    return read_parsed(path, "JSON", json.loads)


def read_toml(path: Path) -> Any:
    return read_parsed(path, "TOML", tomllib.loads)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error.field}", error.message) from None


def read_parsed(path: Path, language: str, parse: Callable[[str], Any]) -> Any:
    return parse_file(str(path), read_file(path), language, parse)


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(str(path), f"is past the limit of {MAX_FILE_BYTES // 2**20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(str(path), f"cannot be read: {error.strerror}") from None


@contextmanager
def open_seekable(path: Path) -> Iterator[IO[bytes]]:
    """For a file that is too large to hold, and is read more than once. A pipe is first copied to a temporary file."""
    with ExitStack() as stack:
        try:
            file: IO[bytes] = stack.enter_context(path.open("rb"))
            if not file.seekable():
                pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(pipe, file)
                file.seek(0)
        except OSError as error:
            raise InputError(str(path), f"cannot be read: {error.strerror}") from None
        yield file


def parse_file(name: str, content: bytes, language: str, parse: Callable[[str], Any]) -> Any:
    try:
        return parse(io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read())
    except UnicodeDecodeError:
        raise InputError(name, "is not UTF-8 text; save it as UTF-8") from None
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(name, f"is not valid {language}: {error}") from None
