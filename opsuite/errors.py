"""The exceptions that stop a case or a command, and helpers that describe them."""

import errno
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MAX_REASON = 2000


class Unsupported(Exception):
    """Raised by a kernel or planner: this backend cannot do this case."""


class InputError(ValueError):
    """A user's mistake. `field` says where it is, such as `cases[2].padding`."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(f"{field}: {message}")
        self.field = field
        self.message = message

    def within(self, place: str) -> "InputError":
        return InputError(f"{place}.{self.field}", self.message)


class ReferenceFailed(RuntimeError):
    """The reference raised, so the kernel could not be checked. This says nothing about the kernel."""


class NotDifferentiable(Exception):
    """A function's outputs look differentiable, but it has no backward pass."""


class TooLarge(Exception):
    """A case's tensors would be larger than the caller allowed."""


class RunnerError(RuntimeError):
    """The runner process could not start, or could not load a plugin."""


class NoBundle(ValueError):
    """A result can have no bug report. The message says why."""


class Missing(Exception):
    """This machine lacks what a backend or a case needs. The message says what, and how to mend it."""


@contextmanager
def blaming_reference(what: str) -> Iterator[None]:
    """Report an exception in this block as `ReferenceFailed`, so that the kernel is not blamed for it."""
    try:
        yield
    except (ReferenceFailed, Unsupported, Missing, NotDifferentiable, TooLarge):
        raise
    except Exception as error:
        if is_out_of_memory(error):
            raise Missing(f"checking this case needs more memory than is free: {error}"[:MAX_REASON]) from error
        raise ReferenceFailed(f"{what} raised {describe_error(error)}") from error


def is_out_of_memory(error: Exception) -> bool:
    """Whether this is an out-of-memory error. For host memory, PyTorch's can be recognised only by its message."""
    named = type(error).__name__ == "OutOfMemoryError" or "DefaultCPUAllocator: " in str(error)
    return named or isinstance(error, MemoryError)


def is_disk_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def describe_error(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    # The line that a user can act on is their own, not one deep in a library or in this package.
    own = [f for f in frames if "site-packages" not in f.filename and str(Path(__file__).parent) not in f.filename]
    last = next((f for f in reversed(own or frames) if not f.filename.startswith("<")), None)
    place = f" ({Path(last.filename).name}, line {last.lineno})" if last and not isinstance(error, SyntaxError) else ""
    message = "; ".join(filter(None, [str(error)[:MAX_REASON], *map(str, getattr(error, "__notes__", ()))]))
    return f"{type(error).__name__}: {message}{place}"
