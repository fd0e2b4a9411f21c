"""Running the script in a child process, and turning what becomes of it into an exit code."""

import faulthandler
import os
import re
import signal
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import IO, NoReturn

FIXED, STANDS, CANNOT_RUN = 0, 1, 2
IN_THIS_PROCESS = "--here"  # for a debugger or a sanitizer
FAULT_LINE = re.compile(r"^FAULT (\w+): (.*)", re.MULTILINE)
CANNOT_RUN_LINE = re.compile(r"^CANNOT RUN: (.*)", re.MULTILINE)
PASSED = "PASSED: nothing is wrong"
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_SHOWN_BYTES = 2**16

_limit_s = 120.0
_faults: set[str] = set()


class CannotRun(Exception):
    """The call was not made, so nothing is known about the bug."""


def supervise(*, limit_s: float, threads: int) -> None:
    """Returns only in the child. `limit_s` is for one call of the code under test."""
    global _limit_s
    if IN_THIS_PROCESS in sys.argv:
        sys.argv.remove(IN_THIS_PROCESS)
        _limit_s, sys.excepthook = limit_s, _cannot_run
        faulthandler.enable(all_threads=False)
        return
    with tempfile.TemporaryFile() as log:
        command = [sys.executable, "-u", "-B", *sys.argv, IN_THIS_PROCESS]
        settings = os.environ | dict.fromkeys(_THREAD_SETTINGS, str(threads)) | {"PYTHONIOENCODING": "utf-8"}
        code = subprocess.run(command, stdout=log, stderr=log, env=settings).returncode
        output = _shortened(log)
    sys.stdout.buffer.write(output)
    sys.exit(_verdict(code, output.decode(errors="replace"), limit_s))


@contextmanager
def under_test() -> Iterator[None]:
    """An exception or a hang in here is a fault. Anywhere else, it means that the script cannot run."""
    faulthandler.dump_traceback_later(_limit_s, exit=True)
    try:
        yield
    except CannotRun:
        raise
    except Exception as error:
        traceback.print_exc()
        report("error", f"{type(error).__name__}: {error}")
        finish()
    finally:
        faulthandler.cancel_dump_traceback_later()


def report(fault: str, evidence: str) -> None:
    if fault not in _faults:
        _faults.add(fault)
        print(f"\nFAULT {fault}: {' '.join(evidence.split())[:2000]}", flush=True)


def found_faults() -> bool:
    return bool(_faults)


def finish() -> NoReturn:
    if not _faults:
        print(f"\n{PASSED}", flush=True)
    sys.exit(STANDS if _faults else FIXED)


def _cannot_run(kind: type[BaseException], error: BaseException, stack: TracebackType | None) -> None:
    if not isinstance(error, CannotRun | ImportError):
        traceback.print_exception(error)
    cause = str(error) if isinstance(error, CannotRun) else f"{kind.__name__}: {error}"
    print(f"\nCANNOT RUN: {' '.join(cause.split())}", flush=True)
    os._exit(STANDS if _faults else CANNOT_RUN)


def _shortened(log: IO[bytes]) -> bytes:
    """The end of the output, after any faults that a talkative kernel has pushed out of it."""
    end, faults = log.seek(0, os.SEEK_END), b""
    log.seek(0)
    while log.tell() < end - _SHOWN_BYTES:
        line = log.readline(_SHOWN_BYTES // 2)
        faults += line if line.startswith(b"FAULT ") else b""
    return faults + log.read()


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
