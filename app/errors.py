"""The service's errors, beside opsuite's InputError."""

from pydantic_core import ErrorDetails

from opsuite.errors import InputError

_PLAINER = {
    "extra_forbidden": "is not a known field",
    "missing": "is missing",
    "model_type": "must be a JSON object",
    "timezone_aware": "needs a time zone, as in 2026-01-31T02:00:00Z",
}


class NotFound(LookupError):
    def __init__(self, kind: str, key: object) -> None:
        super().__init__(f"There is no {kind} {key}.")


class Conflict(Exception):
    """The request depends on something that has changed since its sender read it."""


def input_error(details: ErrorDetails, whole: str) -> InputError:
    """Convert one of pydantic's errors to an InputError. `whole` names the input if no single field is at fault."""
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in details["loc"])
    message = details["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if details["type"] == "too_long":
        message = "has {count:,} items; the limit is {max_length:,}".format(
            count=len(details["input"]), **details["ctx"]
        )
    return InputError(path.removeprefix(".") or whole, _PLAINER.get(details["type"], message))
