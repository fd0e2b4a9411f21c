"""Reading the files that users write, and writing those that they ask for. Every mistake names the file."""

import io
import json
import os
import shutil
import tempfile
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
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
    """Prefix the file's path to any InputError raised in this block."""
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
    """Open a large file that will be read more than once. A pipe is first copied to a temporary file."""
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


class LinesFile:
    """Writes JSON Lines. If the disk fills, the partial last line is removed."""

    def __init__(self, path: Path, option: str) -> None:
        self._path, self._option, self._size = path, option, 0
        try:
            self._file = path.open("wb", buffering=0)
        except OSError as error:
            raise self._refusal(error) from None

    def write(self, value: object) -> None:
        line = unwritten = f"{json.dumps(value)}\n".encode()
        try:
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError as error:
            with suppress(OSError):  # a device or a pipe
                self._file.truncate(self._size)
            raise self._refusal(error) from None
        self._size += len(line)

    def write_provisionally(self, values: Sequence[object]) -> None:
        """Write lines that survive only if the process dies before the next call. Pass none before using `write`."""
        with suppress(OSError):  # a pipe cannot be truncated, and `write` reports a full disk
            self._file.truncate(self._size)
            os.pwrite(self._file.fileno(), "".join(f"{json.dumps(each)}\n" for each in values).encode(), self._size)

    def close(self) -> None:
        self._file.close()

    def _refusal(self, error: OSError) -> InputError:
        return InputError(self._option, f"cannot write {self._path}: {error.strerror}")
