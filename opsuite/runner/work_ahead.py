"""Making the next cases' inputs and host references while the GPU is busy with this one.

The work goes to helper processes. Threads would take the interpreter's lock from a kernel that is being timed.
A helper only saves time: whatever it fails to deliver, the runner makes itself.
"""

import io
import json
import mmap
import os
import pickle
import select
import socket
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np

from opsuite.cases.case import parse_case
from opsuite.cases.problem import Problem
from opsuite.devices.host import free_host_bytes
from opsuite.errors import InputError
from opsuite.judging.memory import host_work_bytes
from opsuite.judging.reference import HostWork, do_host_work, draw_count
from opsuite.numerics.dtypes import words_of
from opsuite.ops import OPS
from opsuite.results import Json
from opsuite.runner.process import command_to_run
from opsuite.spec.placement import ALIGNMENT

MOST_HELPERS = 8
MEMORY_SHARE = 0.25  # of the memory that is free when the runner starts
LEAST_BYTES = 2**20  # a smaller input set is quicker to make than to request


def helper_count() -> int:
    """How many helpers to start. Half of the cores stay free, for the runner and whatever else is being timed."""
    if sys.platform != "linux":
        return 0
    chosen = os.environ.get("OPWATCH_HOST_HELPERS", "")
    return int(chosen) if chosen.isdecimal() else min(len(os.sched_getaffinity(0)) // 2, MOST_HELPERS)


class _HelperRequest:
    """A request to a helper for one input set.

    An in-memory file carries the request and then the answer. A pipe closes when the helper is done.
    """

    def __init__(self, queue: socket.socket, request: Any) -> None:
        self._file = _file_holding(request)
        reading, writing = os.pipe()
        self._pipe = os.fdopen(reading, "rb", buffering=0)
        with suppress(OSError):  # every helper has died
            socket.send_fds(queue, [b"."], [self._file.fileno(), writing])
        os.close(writing)

    @property
    def is_done(self) -> bool:
        return _has_event(self._pipe.fileno(), select.POLLIN)

    def answer(self) -> Any:
        return _read(self._file) if self._pipe.read(1) else None

    def close(self) -> None:
        self._file.close()
        self._pipe.close()


@dataclass
class _UpcomingCase:
    problem: Problem | None  # None if the case is too small or too large for helpers, or is a plugin's
    kept_bytes: int = 0
    working_bytes: int = 0
    orders: list[_HelperRequest] = field(default_factory=list)

    @property
    def bytes_in_use(self) -> int:
        return sum(self.kept_bytes + (0 if order.is_done else self.working_bytes) for order in self.orders)


class WorkAhead:
    def __init__(self, helpers: int | None = None, budget_bytes: float | None = None) -> None:
        self._helper_count = helper_count() if helpers is None else helpers
        self._budget_bytes = budget_bytes or free_host_bytes() * MEMORY_SHARE
        self._expected: dict[tuple[str, int], _UpcomingCase] = {}
        self._helpers: list[subprocess.Popen[bytes]] = []
        self._queue: socket.socket | None = None

    @property
    def bytes_in_use(self) -> int:
        return sum(expected.bytes_in_use for expected in self._expected.values())

    def expect(self, cases: Iterable[Json], seed: int) -> None:
        """Start on these cases, in order and as far as the memory goes, and forget all others."""
        earlier, self._expected = self._expected, {}
        for case in cases:
            if (key := (json.dumps(case), seed)) not in self._expected:
                self._expected[key] = earlier.pop(key) if key in earlier else self._size_up(case)
        for order in (order for expected in earlier.values() for order in expected.orders):
            order.close()
        room = self._budget_bytes - self.bytes_in_use
        for expected in self._expected.values():
            if expected.problem and not expected.orders:
                draws = draw_count(expected.problem)
                room -= draws * (expected.kept_bytes + expected.working_bytes)
                if room < 0:
                    break
                case = expected.problem.case.canonical
                expected.orders = [_HelperRequest(self._started(), (case, seed, number)) for number in range(draws)]

    def take(self, case: Json, seed: int, number: int) -> HostWork | None:
        """Wait for a helper's work on this input set. None if no helper was given it, or the helper failed."""
        expected = self._expected.get((json.dumps(case), seed))
        orders = expected.orders if expected else []
        work: HostWork | None = orders[number].answer() if number < len(orders) else None
        return work

    def close(self) -> None:
        self.expect((), 0)
        for helper in self._helpers:
            helper.kill()
            helper.wait()
        if self._queue:
            self._queue.close()
        self._helpers, self._queue = [], None

    def _size_up(self, case: Json) -> _UpcomingCase:
        try:
            parsed = parse_case(case)  # built-in ops only: a plugin's code runs in the runner alone
        except InputError:
            return _UpcomingCase(None)
        problem = Problem(parsed, OPS[parsed.op])
        kept, working = host_work_bytes(problem)
        needed = draw_count(problem) * (kept + working)
        worthwhile = self._helper_count and kept >= LEAST_BYTES and needed <= self._budget_bytes
        return _UpcomingCase(problem if worthwhile else None, kept, working)

    def _started(self) -> socket.socket:
        """Start the helpers if need be, and return their shared socket. The first free helper takes each request."""
        if self._queue is None:
            self._queue, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
            with theirs:
                command = [*command_to_run(sys.executable, __name__), str(theirs.fileno())]
                self._helpers = [
                    subprocess.Popen(command, pass_fds=[theirs.fileno()]) for _ in range(self._helper_count)
                ]
        return self._queue


def _has_event(fd: int, event: int) -> bool:
    poller = select.poll()
    poller.register(fd, event)
    return bool(poller.poll(0))


def _file_holding(value: Any) -> BinaryIO:
    file = os.fdopen(os.memfd_create("opwatch"), "r+b")
    _write(file, value)
    return file


def _write(file: BinaryIO, value: Any) -> None:
    """Write a pickle followed by its arrays' bytes, which `_read` then maps instead of copying."""
    buffers: list[pickle.PickleBuffer] = []
    body = io.BytesIO()
    _Pickler(body, protocol=5, buffer_callback=buffers.append).dump(value)
    file.seek(0)
    pickle.dump((body.getvalue(), [buffer.raw().nbytes for buffer in buffers]), file)
    for buffer in buffers:
        file.write(bytes(-file.tell() % ALIGNMENT))
        file.write(buffer.raw())
    file.flush()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """NumPy would copy an array of bfloat16 or float8 into the pickle, so it goes as integers."""
        if isinstance(value, np.ndarray) and value.dtype.type.__module__ != "numpy":
            return np.ndarray.view, (value.view(words_of(value.dtype)), value.dtype)
        return NotImplemented


def _read(file: BinaryIO) -> Any:
    memory = mmap.mmap(file.fileno(), 0, mmap.MAP_SHARED | mmap.MAP_POPULATE)
    (body, sizes), buffers = pickle.load(memory), []
    end = memory.tell()
    for size in sizes:
        start = end + -end % ALIGNMENT
        end = start + size
        buffers.append(memoryview(memory)[start:end])
    return pickle.loads(body, buffers=buffers)


def main() -> None:
    """Run a helper process, until the runner's end of the socket closes."""
    np.seterr(all="ignore")
    queue = socket.socket(fileno=int(sys.argv[1]))
    while fds := socket.recv_fds(queue, 1, 2)[1]:
        # Errors are ignored here: the runner redoes the work, meets the same error, and reports it.
        with suppress(Exception), os.fdopen(fds[0], "r+b") as file, os.fdopen(fds[1], "wb", buffering=0) as pipe:
            if not _has_event(pipe.fileno(), select.POLLERR):  # or the runner no longer wants it
                case, seed, number = _read(file)
                _write(file, do_host_work(Problem(parse_case(case), OPS[case["op"]]), seed, number))
                pipe.write(b".")
