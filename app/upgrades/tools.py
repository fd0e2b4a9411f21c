"""Running uv, pip, git and users' builds."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from opsuite.credentials import environ_without_secrets

_LAST_WORDS = 600


class ToolFailed(Exception):
    """The message is the end of what it printed."""


def uv_program() -> str:
    from uv import find_uv_bin  # late, because the wheels for an offline node leave it out

    return find_uv_bin()


def run_tool(
    command: Sequence[str | Path],
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    timeout_s: float | None = None,
) -> str:
    """Its standard output. `env` adds to ours. Nothing that it started outlives it, to disturb a timing."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                env={**environ_without_secrets(), **(env or {})},
                cwd=cwd,
                start_new_session=True,
            )
        except OSError as error:
            raise ToolFailed(f"cannot start {command[0]}: {error.strerror}") from None
        try:
            process.wait(timeout_s)
        except subprocess.TimeoutExpired:
            raise ToolFailed(f"it took more than {timeout_s:g} s") from None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        output.seek(0)
        errors.seek(0)
        printed, complained = (file.read().decode(errors="replace") for file in (output, errors))
    if process.returncode:
        words = " ".join((complained or printed).split())[-_LAST_WORDS:]
        raise ToolFailed(words or f"it exited with code {process.returncode}")
    return printed
