"""Sharing a GPU: with other workers through a lock, and with training jobs by keeping out of their way."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from app.node.gpus import other_use
from app.node.locks import machine_lock
from app.node.settings import NodeSettings
from opsuite.results import Result, Status

# The out-of-memory messages of CuPy, PyTorch, the driver, cuDNN, cuBLAS and our own check before a case.
_OUT_OF_MEMORY = re.compile(r"out.?of.?memory|MemoryAllocation|ALLOC(ATION)?_FAILED|of GPU memory", re.IGNORECASE)


class GpuShare:
    def __init__(self, uuid: str | None, settings: NodeSettings) -> None:
        """With a `uuid` of None there is no GPU, and so nothing to wait for."""
        self.uuid = uuid
        self._settings = settings
        self._ours = False

    @contextmanager
    def turn(self) -> Iterator[bool]:
        """Try to reserve the GPU, and yield whether it was idle. None of our runners may be on it before or after."""
        with self.locked() as acquired:
            self._ours = acquired and not self.other_use()
            try:
                yield self._ours
            finally:
                self._ours = False

    @contextmanager
    def locked(self, *, wait: bool = False) -> Iterator[bool]:
        if self.uuid is None:
            yield True
        else:
            with machine_lock(self._settings.lock_dir, self.uuid, wait=wait) as acquired:
                yield acquired

    def other_use(self) -> str | None:
        """Describe the evidence that another process uses the GPU. Call this only while we have no runner on it."""
        return other_use(self.uuid) if self.uuid and self._settings.wait_for_idle_gpu else None

    def status(self) -> str | None:
        """Return `other_use` for the heartbeat, or None during our turn, when it would see our own runner."""
        return None if self._ours else self.other_use()


def suggests_an_intruder(results: Sequence[Result]) -> bool:
    return any(_lacked_memory(result) or (result.telemetry or {}).get("other_processes") for result in results)


def _lacked_memory(result: Result) -> bool:
    return result.status is not Status.PASS and bool(_OUT_OF_MEMORY.search(result.reason or ""))
