"""What a result means to a reader: its status, refined so that only a checked pass can look green."""

from enum import StrEnum

from opsuite.results import Json, Result, Status


class Outcome(StrEnum):
    """In the order in which they deserve attention."""

    FAIL = "fail"
    ERROR = "error"
    CRASH = "crash"
    TIMEOUT = "timeout"
    KNOWN = "known"  # failed, as a known issue predicts
    SKIPPED = "skipped"
    UNSUPPORTED = "unsupported"
    TIMED = "timed"  # ran, but nothing checked its output
    FIXED = "fixed"  # passed, though a known issue says that it fails
    PASS = "pass"


WRONG = (Outcome.FAIL, Outcome.ERROR, Outcome.CRASH, Outcome.TIMEOUT)
CORRECT = (Outcome.FIXED, Outcome.PASS)
NOT_RUN = (Outcome.SKIPPED, Outcome.UNSUPPORTED)


def outcome_of(result: Result, checked: bool) -> Outcome:
    if result.status is Status.PASS:
        if not checked:
            return Outcome.TIMED
        return Outcome.FIXED if result.fixed_issue else Outcome.PASS
    return Outcome.KNOWN if result.status.went_wrong and result.known_issue else Outcome(result.status)


def op_of(canonical: Json) -> str:
    return str(canonical["op"] if "op" in canonical else canonical["benchmark"])


def ran_on_cpu(result: Result) -> bool:
    return result.device_kind == "cpu" or result.backend == "numpy" or result.device.startswith("CPU")
