"""Sharing a GPU: with other workers through a lock, and with training jobs by keeping out of their way."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from app.node.gpus import other_use
from app.node.locks import machine_lock
from app.node.settings import NodeSettings
from opsuite.results import Result, Status

# As CuPy, PyTorch, the driver, cuDNN and cuBLAS, and our own check before a case, say it.
_OUT_OF_MEMORY = re.compile(r"out.?of.?memory|MemoryAllocation|ALLOC(ATION)?_FAILED|of GPU memory", re.IGNORECASE)


class GpuShare:
    def __init__(self, uuid: str | None, settings: NodeSettings) -> None:
        """Without a UUID there is no GPU, and so nothing to wait for."""
        self.uuid = uuid
        self._settings = settings
        self._ours = False

    @contextmanager
    def turn(self) -> Iterator[bool]:
        """Yields whether the GPU is idle, and then ours alone. No runner of ours may be on it, before or after."""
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
        """The sign that someone else is on it. Ask only while no runner of ours is."""
        return other_use(self.uuid) if self.uuid and self._settings.wait_for_idle_gpu else None

    def status(self) -> str | None:
        """`other_use` for the heartbeat, which cannot tell our runner from another process during our turn."""
        return None if self._ours else self.other_use()


def suggests_an_intruder(results: Sequence[Result]) -> bool:
    return any(_lacked_memory(result) or (result.telemetry or {}).get("other_processes") for result in results)


def _lacked_memory(result: Result) -> bool:
    return result.status is not Status.PASS and bool(_OUT_OF_MEMORY.search(result.reason or ""))
