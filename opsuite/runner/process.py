"""One runner process, seen from its parent."""

import json
import os
import re
import select
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from opsuite.devices.host import MEMORY_LIMIT, chosen_memory_limit, free_host_bytes, private_bytes
from opsuite.environment.facts import environ_without_secrets
from opsuite.results import Json

# Loads our two packages by path. The rest of our environment stays off sys.path, since the other one is under test.
_BOOT = """
import importlib.util, sys
root = sys.argv.pop(1)
for name in ("opsuite", "opwatch"):
    spec = importlib.util.spec_from_file_location(name, f"{root}/{name}/__init__.py")
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
importlib.import_module(sys.argv.pop(1)).main()
"""
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_POLL_S = 0.1
_MEMORY_SHARE = 0.9  # of the memory that is free when the runner starts
_KEPT_OUTPUT_BYTES = 2**14
_QUOTED_OUTPUT_CHARS = 600


def command_to_run(python: str, module: str) -> list[str]:
    """The command line that runs a module's `main` in the given interpreter."""
    return [python, "-P", "-u", "-c", _BOOT, str(Path(__file__).parents[2]), module]


class Died(Exception):
    """The runner process died. The message says how, and quotes its last output."""


class OutOfMemory(Died):
    """The runner process was stopped at its memory limit."""


class RunnerProcess:
    def __init__(self, python: str, arguments: Sequence[str], env: Mapping[str, str], cwd: Path | None = None) -> None:
        self._limit_bytes = chosen_memory_limit() or int(_MEMORY_SHARE * free_host_bytes())
        self._looked_at = time.monotonic()
        requests, self._requests = os.pipe()
        self._replies, replies = os.pipe()
        parent_pipe, self._parent_pipe = os.pipe()
        self._output, output = os.pipe()
        os.set_blocking(self._output, False)
        self._unread = self._printed = b""
        theirs = (requests, replies, parent_pipe)
        # PyTorch's profiler logs each use, which would push a crash's message out of the kept output.
        settings = {"KINETO_LOG_LEVEL": "6", **environ_without_secrets(), **env}
        settings[MEMORY_LIMIT] = str(self._limit_bytes // 2**20)  # so that our own work keeps within it
        # CPU timings are comparable only at a fixed thread count.
        settings |= dict.fromkeys(_THREAD_SETTINGS, settings.get("OPWATCH_CPU_THREADS", "1"))
        try:
            self._process = subprocess.Popen(
                [*command_to_run(python, "opsuite.runner.child"), *map(str, theirs), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=theirs,
                env=settings,
                cwd=cwd,
                start_new_session=True,  # Ctrl-C is for the parent, and one signal ends the runner's own children too
            )
        except OSError:
            self._close_files()
            raise
        finally:
            for fd in (*theirs, output):
                os.close(fd)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    @property
    def memory_share(self) -> float:
        """The process's memory use, as a share of its limit."""
        return private_bytes(self._process.pid) / self._limit_bytes

    def send(self, **request: Any) -> None:
        self._read_output()
        self._printed = b""
        with suppress(BrokenPipeError), open(self._requests, "w", closefd=False) as pipe:  # `receive` tells of a death
            pipe.write(json.dumps(request) + "\n")

    def receive(self, timeout_s: float, meanwhile: Callable[[], None]) -> Json:
        """The next message. Raises TimeoutError or Died, or what `meanwhile` raises to stop the waiting."""
        deadline, poller = time.monotonic() + timeout_s, select.poll()
        for fd in (self._replies, self._output):
            poller.register(fd, select.POLLIN)
        while b"\n" not in self._unread:
            if (now := time.monotonic()) - self._looked_at >= _POLL_S:
                self._looked_at = now
                self._check_memory()
                meanwhile()
            was_alive = self.alive
            ready = dict(poller.poll(1000 * max(min(deadline - now, _POLL_S), 0)))
            if self._output in ready and not self._read_output():
                poller.unregister(self._output)
            if self._replies in ready:
                if not (received := os.read(self._replies, 2**16)):
                    raise Died(self._how_it_died())
                self._unread += received
            elif not was_alive:  # a child of the runner may hold the pipe open
                raise Died(self._how_it_died())
            elif now >= deadline:
                raise TimeoutError
        line, _, self._unread = self._unread.partition(b"\n")
        message: Json = json.loads(line)
        return message

    def printed(self) -> str:
        """The end of its output since the last request."""
        self._read_output()
        return self._printed.decode(errors="replace")

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        with suppress(subprocess.TimeoutExpired):  # a process stuck in a GPU driver can outlast even this signal
            self._process.wait(timeout=30)
        self._close_files()

    def _close_files(self) -> None:
        for fd in (self._requests, self._replies, self._parent_pipe, self._output):
            os.close(fd)

    def _read_output(self) -> bool:
        """Read pending output, keeping only the tail for a crash report. Returns False at the end of the stream."""
        try:
            received = os.read(self._output, 2**20)
        except BlockingIOError:
            return True
        self._printed = (self._printed + received)[-_KEPT_OUTPUT_BYTES:]
        return bool(received)

    def _check_memory(self) -> None:
        """Enforce the memory limit by polling, because a limit on address space would keep CUDA from starting."""
        if self.memory_share > 1:
            raise OutOfMemory(
                f"was stopped at its limit of {self._limit_bytes // 2**20:,} MiB of memory ({MEMORY_LIMIT})"
            )

    def _how_it_died(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=5)
        code = self._process.returncode or 0
        how = f"died of {signal.Signals(-code).name}" if -code in set(signal.Signals) else f"exited with code {code}"
        # Keep only the innermost frame of a fatal error's stack dump.
        output = re.sub(r"(?s)\s*Stack \(most recent call first\):\s*([^\n]*).*", r" at \1", self.printed())
        return f"{how}: {words}" if (words := " ".join(output.split())[-_QUOTED_OUTPUT_CHARS:]) else how
