"""Running uv, pip, git and users' builds."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from opsuite.credentials import environ_without_secrets
from opsuite.runner.parent_death import die_with_parent

_LAST_WORDS = 600


class ToolFailed(Exception):
    """A tool failed. The message is the end of its output."""


def uv_program() -> str:
    from uv import find_uv_bin  # late, because the wheels for an offline node leave it out

    return find_uv_bin()


def run_tool(
    command: Sequence[str | Path],
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    timeout_s: float | None = None,
) -> str:
    """Run a command and return its standard output. `env` is added to our environment.

    Every process that it started is killed afterwards, so that none disturbs a timing.
    """
    theirs, ours = os.pipe()
    with (
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
        os.fdopen(theirs),
        os.fdopen(ours, "w"),
    ):
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                env={**environ_without_secrets(), **(env or {})},
                cwd=cwd,
                start_new_session=True,
                pass_fds=[theirs],
            )
        except OSError as error:
            raise ToolFailed(f"cannot start {command[0]}: {error.strerror}") from None
        try:
            die_with_parent(theirs, process.pid)  # in case we are killed outright
            process.wait(timeout_s)
        except subprocess.TimeoutExpired:
            raise ToolFailed(f"it took more than {timeout_s:g} s") from None
        finally:
            _kill_session(process.pid)
            process.wait()
        output.seek(0)
        errors.seek(0)
        printed, complained = (file.read().decode(errors="replace") for file in (output, errors))
    if process.returncode:
        words = " ".join((complained or printed).split())[-_LAST_WORDS:]
        raise ToolFailed(words or f"it exited with code {process.returncode}")
    return printed


def _kill_session(leader: int) -> None:
    """Kill every process group in the session. Ninja, for example, gives each compiler its own group."""
    groups = {leader}
    for pid in (int(path.name) for path in Path("/proc").glob("[0-9]*")):
        with suppress(OSError):
            groups.update([os.getpgid(pid)] if os.getsid(pid) == leader else [])
    for group in groups:
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)
