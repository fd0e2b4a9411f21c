"""Running a bundle's script, to learn whether it shows the fault that the result had."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import IO

from opsuite.environment.facts import environ_without_secrets
from opsuite.repro.harness import CANNOT_RUN, CANNOT_RUN_LINE, FAULT_LINE, FIXED, SLOW
from opsuite.repro.script import SCRIPT, call_limit_s, ran_on_gpu
from opsuite.results import Fault, Result, Status

CUDNN_LOG = "cudnn.log"
CUDNN_LOGGING = {"CUDNN_LOGLEVEL_DBG": "3", "CUDNN_LOGDEST_DBG": CUDNN_LOG}
KEPT_LOG_BYTES = 2**20  # from each end
SPARE_S = 300.0  # for the whole script, beyond the limit of one call


class ScriptOutcome(StrEnum):
    REPRODUCED = "reproduced"
    NOT_REPRODUCED = "did not reproduce"
    COULD_NOT_RUN = "could not be run here"


@dataclass(frozen=True)
class ScriptTrial:
    outcome: ScriptOutcome
    detail: str
    output: str = ""
    cudnn_log: str = ""


def uses_cudnn(result: Result) -> bool:
    return result.backend == "cudnn" or ("cudnn" in result.env and ran_on_gpu(result))


def faults_in(output: str) -> dict[str, str]:
    """The faults that a script printed, each with its evidence."""
    return {fault: evidence for faults, evidence in FAULT_LINE.findall(output) for fault in faults.split(", ")}


def try_script(folder: Path, result: Result) -> ScriptTrial:
    limit_s = call_limit_s(result) + SPARE_S
    logging = uses_cudnn(result) and result.status is not Status.PASS  # logging would spoil a timing
    with tempfile.TemporaryFile() as log:
        code = _run(folder, environ_without_secrets() | (CUDNN_LOGGING if logging else {}), log, limit_s)
        log.seek(0)
        # An outside tracker has no use for this machine's paths.
        output = log.read().decode(errors="replace").replace(f"{folder.resolve()}{os.sep}", "")
    for bytecode in list(folder.rglob("__pycache__")):  # it holds those paths too
        shutil.rmtree(bytecode)
    if code is None:
        outcome, detail = ScriptOutcome.COULD_NOT_RUN, f"it was stopped after {limit_s:g} s"
    else:
        outcome, detail = _outcome(result, code, output)
    return ScriptTrial(outcome, detail, output, _trim_log(folder / CUDNN_LOG))


def _run(folder: Path, env: dict[str, str], log: IO[bytes], limit_s: float) -> int | None:
    """The script's exit code, or None if it had to be stopped."""
    command = [sys.executable, SCRIPT]
    process = subprocess.Popen(
        command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
    )
    try:
        return process.wait(limit_s)
    except subprocess.TimeoutExpired:
        return None
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        with suppress(subprocess.TimeoutExpired):  # a process stuck in a GPU driver can outlast even this signal
            process.wait(30)


def _outcome(result: Result, code: int, output: str) -> tuple[ScriptOutcome, str]:
    if code == FIXED:
        return ScriptOutcome.NOT_REPRODUCED, "it found nothing wrong"
    seen = faults_in(output)
    if code == CANNOT_RUN or not seen:
        return ScriptOutcome.COULD_NOT_RUN, "".join(CANNOT_RUN_LINE.findall(output)[-1:]) or f"it exited with {code}"
    sought = {SLOW if result.status is Status.PASS else result.status, *result.faults} - {Status.FAIL}
    same = [fault for fault in seen if fault in sought or (not sought and fault in set(Fault))]
    if "error" in same and not _same_error(result.reason or "", seen["error"]):
        return ScriptOutcome.NOT_REPRODUCED, f"it raised a different error, {seen['error']}"
    if not same:
        return ScriptOutcome.NOT_REPRODUCED, f"it found {', '.join(seen)} instead"
    missed = sorted(sought.difference(seen))
    return ScriptOutcome.REPRODUCED, ", ".join(seen) + (f", but not {', '.join(missed)}" if missed else "")


def _same_error(reason: str, seen: str) -> bool:
    """Whether two errors have the same exception type. True if the reason names none."""
    kind = re.match(r"\w+: ", reason)
    return kind is None or f"{seen} ".startswith(kind[0])


def _trim_log(path: Path) -> str:
    """Trim a long log to its two ends, and return it. Thousands of calls log the same lines."""
    if not path.is_file():
        return ""
    with path.open("rb") as log:
        kept, size = log.read(KEPT_LOG_BYTES), path.stat().st_size
        if size > 2 * KEPT_LOG_BYTES:
            kept += f"\n[{size - 2 * KEPT_LOG_BYTES:,} bytes left out]\n".encode()
            log.seek(-KEPT_LOG_BYTES, os.SEEK_END)
        kept += log.read()
    path.write_bytes(kept)
    return kept.decode(errors="replace")
