"""Running the script in a child process, and turning what becomes of it into an exit code."""

import faulthandler
import os
import re
import signal
import subprocess
import sys
import threading
import traceback
from collections import deque
from types import TracebackType
from typing import IO, NoReturn

from opsuite.errors import Missing, ReferenceFailed, Unsupported
from opsuite.progress import Phase, Progress

FIXED, STANDS, CANNOT_RUN = 0, 1, 2
IN_THIS_PROCESS = "--here"  # for a debugger or a sanitizer
FAULT_LINE = re.compile(r"^FAULT (\w+): (.*)", re.MULTILINE)
CANNOT_RUN_LINE = re.compile(r"^CANNOT RUN: (.*)", re.MULTILINE)
PASSED = "PASSED: nothing is wrong"
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_SHOWN_BYTES = 2**16

_faults: set[str] = set()


class CannotRun(Exception):
    """The call was not made, so nothing is known about the bug."""


class Watchdog(Progress):
    """A hang or an exception is a fault while the code under test runs. At other times, the script cannot run."""

    limit_s = 120.0
    under_test = False

    def enter(self, phase: Phase) -> None:
        super().enter(phase)
        self.under_test = phase.runs_backend_code
        if self.under_test:
            faulthandler.dump_traceback_later(self.limit_s, exit=True)
        else:
            faulthandler.cancel_dump_traceback_later()


watchdog = Watchdog()


def supervise(*, limit_s: float, threads: int, variables: dict[str, str] | None = None) -> None:
    """Returns only in the child. `limit_s` is for one call of the code under test.

    `variables` are those that the result was measured with. One that is set already is left as it is.
    """
    os.environ.update((variables or {}) | dict(os.environ))
    if IN_THIS_PROCESS in sys.argv:
        sys.argv.remove(IN_THIS_PROCESS)
        watchdog.limit_s, sys.excepthook = limit_s, _stopped
        faulthandler.enable(all_threads=False)
        return
    command = [sys.executable, "-u", "-B", *sys.argv, IN_THIS_PROCESS]
    settings = os.environ | dict.fromkeys(_THREAD_SETTINGS, str(threads)) | {"PYTHONIOENCODING": "utf-8"}
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=settings)
    faults: list[bytes] = []
    end: deque[bytes] = deque()
    reader = threading.Thread(target=_keep_the_end, args=(child.stdout, faults, end), daemon=True)
    reader.start()
    code = child.wait()
    reader.join(5)  # a process that the kernel started may keep the pipe open
    output = b"".join([*faults, *end.copy()])
    sys.stdout.buffer.write(output)
    sys.exit(_verdict(code, output.decode(errors="replace"), limit_s))


def report(fault: str, evidence: str) -> None:
    if fault not in _faults:
        _faults.add(fault)
        print(f"\nFAULT {fault}: {' '.join(evidence.split())[:2000]}", flush=True)


def finish() -> NoReturn:
    faulthandler.cancel_dump_traceback_later()
    if not _faults:
        print(f"\n{PASSED}", flush=True)
    sys.exit(STANDS if _faults else FIXED)


def explain(error: BaseException) -> int:
    """Say what an exception means, and give the exit code."""
    faulthandler.cancel_dump_traceback_later()
    foreseen = isinstance(error, CannotRun | Missing | ReferenceFailed | Unsupported)
    if not foreseen:
        traceback.print_exception(error)
    cause = str(error) if foreseen else f"{type(error).__name__}: {error}"
    if watchdog.under_test and not foreseen:
        report("error", cause)
        return STANDS
    declined = "the kernel declines this case: " if isinstance(error, Unsupported) else ""
    print(f"\nCANNOT RUN: {declined}{' '.join(cause.split())}", flush=True)
    return CANNOT_RUN


def _stopped(kind: type[BaseException], error: BaseException, stack: TracebackType | None) -> None:
    os._exit(explain(error))


def _keep_the_end(output: IO[bytes], faults: list[bytes], end: deque[bytes]) -> None:
    """`faults` gets those that a talkative kernel has pushed out of the end."""
    size = 0
    while line := output.readline(_SHOWN_BYTES // 2):
        end.append(line)
        size += len(line)
        while size > _SHOWN_BYTES:
            size -= len(dropped := end.popleft())
            faults += [dropped] if dropped.startswith(b"FAULT ") else []


def _verdict(code: int, output: str, limit_s: float) -> int:
    """A kernel may end the process with any code, so each code counts only with the line that announces it."""
    if code == STANDS and re.search(r"Timeout \(\d[^)]*\)!\n", output):
        report("timeout", f"a call took more than {limit_s:g} s")
        return STANDS
    announced = {FIXED: PASSED in output, STANDS: FAULT_LINE.search(output), CANNOT_RUN: CANNOT_RUN_LINE.search(output)}
    if announced.get(code):
        return code
    how = f"died of {signal.Signals(-code).name}" if -code in set(signal.Signals) else f"exited with code {code}"
    report("crash", f"the process {how}")
    return STANDS
