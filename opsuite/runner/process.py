"""One runner process, seen from its parent."""

import json
import os
import re
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from opsuite.results import Json

# Loads these very copies of our packages, but not what lies beside them: the other interpreter's are under test.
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
_POLL_S = 0.5
_LAST_WORDS = 600


def command_to_run(python: str, module: str) -> list[str]:
    """Calls the module's `main`."""
    return [python, "-P", "-u", "-c", _BOOT, str(Path(__file__).parents[2]), module]


class Died(Exception):
    """The message says how, with the process's last output."""


class RunnerProcess:
    def __init__(self, python: str, plugins: Sequence[Path], env: Mapping[str, str], cwd: Path | None = None) -> None:
        requests, self._requests = os.pipe()
        self._replies, replies = os.pipe()
        parent_pipe, self._parent_pipe = os.pipe()
        self._output = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (lives as long as the process)
        self._unread = b""
        theirs = (requests, replies, parent_pipe)
        # PyTorch's profiler logs each use, which would bury a crash's last words.
        settings = {"KINETO_LOG_LEVEL": "6", **os.environ, **env}
        # CPU timings are comparable only at a fixed thread count.
        settings |= dict.fromkeys(_THREAD_SETTINGS, settings.get("OPWATCH_CPU_THREADS", "1"))
        try:
            self._process = subprocess.Popen(
                [*command_to_run(python, "opsuite.runner.child"), *map(str, theirs), *plugins],
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                pass_fds=theirs,
                env=settings,
                cwd=cwd,
                start_new_session=True,  # Ctrl-C is for the parent, and one signal ends the runner's own children too
            )
        except OSError:
            self._close_files()
            raise
        finally:
            for fd in theirs:
                os.close(fd)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, **request: Any) -> None:
        self._output.truncate(0)
        with suppress(BrokenPipeError), open(self._requests, "w", closefd=False) as pipe:  # `receive` tells of a death
            pipe.write(json.dumps(request) + "\n")

    def receive(self, timeout_s: float) -> Json:
        """The next message. Raises TimeoutError or Died."""
        deadline, poller = time.monotonic() + timeout_s, select.poll()
        poller.register(self._replies, select.POLLIN)
        while b"\n" not in self._unread:
            left = deadline - time.monotonic()
            if poller.poll(1000 * max(min(left, _POLL_S), 0)):
                if not (received := os.read(self._replies, 2**16)):
                    raise Died(self._how_it_died())
                self._unread += received
            elif not self.alive:  # a child of the runner may hold the pipe open
                raise Died(self._how_it_died())
            elif left <= 0:
                raise TimeoutError
        line, _, self._unread = self._unread.partition(b"\n")
        message: Json = json.loads(line)
        return message

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        with suppress(subprocess.TimeoutExpired):  # a process stuck in a GPU driver can outlast even this signal
            self._process.wait(timeout=30)
        self._close_files()

    def _close_files(self) -> None:
        for fd in (self._requests, self._replies, self._parent_pipe):
            os.close(fd)
        self._output.close()

    def _how_it_died(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=5)
        code = self._process.returncode or 0
        how = f"died of {signal.Signals(-code).name}" if -code in set(signal.Signals) else f"exited with code {code}"
        self._output.seek(max(self._output.seek(0, os.SEEK_END) - 2**14, 0))
        output = self._output.read().decode(errors="replace")
        # Of a fatal error's stack dump, the innermost frame is the one that tells.
        output = re.sub(r"(?s)\s*Stack \(most recent call first\):\s*([^\n]*).*", r" at \1", output)
        return f"{how}: {words}" if (words := " ".join(output.split())[-_LAST_WORDS:]) else how
