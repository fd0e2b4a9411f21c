"""Running uv, pip, git and users' builds."""

import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from opsuite.environment.facts import environ_without_secrets
from opsuite.runner.lifetime import die_with_parent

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


_COMPILERS = ("cc", "c++", "gcc", "g++", "clang", "clang++", "nvcc", "hipcc", "rustc", "gfortran", "ld")
_NAMING_COMPILERS = ("CC", "CXX", "FC", "CUDACXX", "CUDAHOSTCXX", "NVCC")
_TOOLKITS = ("CUDA_HOME", "CUDA_PATH")
_SETTING = re.compile(r"\w*FLAGS|\w*ARCH_LIST|CUDAARCHS|CMAKE_ARGS|CPATH|LIBRARY_PATH")
_PATIENCE_S = 20


@cache
def toolchain(build: str | None = None) -> str:
    """Hash the available compilers, their settings, and any program that the build command names."""
    named = [word for name in _NAMING_COMPILERS for word in os.environ.get(name, "").split()]
    homes = [*filter(None, map(os.environ.get, _TOOLKITS)), "/usr/local/cuda"]
    compilers = _found(*_COMPILERS, *named, *(f"{home}/bin/nvcc" for home in homes))
    programs = compilers + _found(*re.findall(r"[\w./+-]+", build or ""))
    settings = {
        name: text for name, text in os.environ.items() if name in _NAMING_COMPILERS or _SETTING.fullmatch(name)
    }
    files = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in map(Path, programs)]
    facts = [files, list(map(_version, compilers)), settings]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]


def _found(*names: str) -> list[str]:
    return sorted(set(filter(None, map(shutil.which, names))))


def _version(compiler: str) -> str:
    """Ask the compiler for its version, since a wrapper such as ccache hides a change of compiler."""
    with suppress(ToolFailed):
        return run_tool([compiler, "--version"], timeout_s=_PATIENCE_S)
    return ""
