"""Locks among the processes of one machine. The operating system frees a lock when its holder dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from opsuite.errors import InputError


@contextmanager
def machine_lock(folder: Path, name: str, *, wait: bool = False) -> Iterator[bool]:
    """Try to take the named lock for the duration of the block, and yield whether that succeeded."""
    descriptor = _open(folder / f"opwatch-{quote(name, safe='')}.lock")
    try:
        yield _acquire(descriptor, wait)
    finally:
        os.close(descriptor)


def _open(path: Path) -> int:
    # Read-only, and created only if need be: Linux refuses anything more on another user's file in /tmp.
    flags = os.O_RDONLY | os.O_NOFOLLOW
    try:
        try:
            descriptor = os.open(path, flags | os.O_CREAT | os.O_EXCL)
        except FileExistsError:
            return os.open(path, flags)
    except OSError as error:
        raise InputError("OPWATCH_LOCK_DIR", f"cannot open {path}: {error.strerror}") from None
    os.fchmod(descriptor, 0o444)  # whatever the umask
    return descriptor


def _acquire(descriptor: int, wait: bool) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    return True
