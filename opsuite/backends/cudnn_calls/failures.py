"""Telling "cuDNN does not do this" from "cuDNN went wrong"."""

import re

from opsuite.errors import Unsupported

_FINAL_STATUS = re.compile(r"(?:cudnn_status|code): (CUDNN_STATUS_\w+)")
# When no engine fits, cuDNN lists each with the check that it failed, and then the callers of that check.
_OBJECTION = re.compile(r'\{"engineId".*\nWarning: (CUDNN_STATUS_\w+); Reason: (.*)')
_NO_ENGINE = "No valid engine configs"
_MAX_OBJECTIONS = 3
_HOW_TO_LEARN_WHY = "set CUDNN_LOGLEVEL_DBG=2 and CUDNN_LOGDEST_DBG=stderr to see which of its checks failed"


class CudnnError(RuntimeError):
    """cuDNN accepted a call, and then failed."""


def refuse_unless(holds: bool, reason: str) -> None:
    if not holds:
        raise Unsupported(reason)


def from_status(function: str, status: str, detail: str) -> Exception:
    message = f"{function} returned {status}: {' '.join(detail.split()) or _HOW_TO_LEARN_WHY}"
    return Unsupported(message) if _declines(status) else CudnnError(message)


def from_frontend(operation: str, error: Exception) -> Exception:
    """Classify a frontend error by the status in its message, since it calls even a failed build "not supported"."""
    text = str(error)
    if text.startswith(_NO_ENGINE):
        return Unsupported(f"cuDNN has no {operation} engine for this GPU, dtype, shape and layout{_objections(text)}")
    statuses = _FINAL_STATUS.findall(text)
    declined = _declines(statuses[-1]) if statuses else type(error).__name__ == "cudnnGraphNotSupportedError"
    text = " ".join(text.split())
    return Unsupported(f"cuDNN declines this {operation}: {text}") if declined else CudnnError(f"{operation}: {text}")


def _declines(status: str) -> bool:
    return status.startswith("CUDNN_STATUS_NOT_SUPPORTED")


def _objections(log: str) -> str:
    """Why the engines refused, leaving out those made for another GPU or another op."""
    reasons = dict.fromkeys(
        reason.partition(" at: ")[0]
        for status, reason in _OBJECTION.findall(log)
        if not status.endswith(("ARCH_MISMATCH", "GRAPH_PATTERN"))
    )
    return f" (its engines object: {'; '.join(list(reasons)[:_MAX_OBJECTIONS])})" if reasons else ""
