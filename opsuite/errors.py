"""What can go wrong before, or instead of, a result."""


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
    """There is no right answer to hold the kernel against, which says nothing about the kernel."""


class RunnerError(RuntimeError):
    """The runner process could not start, or could not load a plugin."""


class Missing(Exception):
    """This machine lacks what a backend or a case needs. The message says what, and how to mend it."""
