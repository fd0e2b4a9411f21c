"""What a call takes from CuPy's memory pools."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cupy

from opsuite.evaluation.usage import Usage


class _CountingHook(cupy.cuda.MemoryHook):  # type: ignore[misc]
    """Counts requested bytes, since the size of the block that is served depends on the pool's state."""

    name = "opwatch"

    def __init__(self) -> None:
        self._sizes: dict[int, int] = {}
        self._held = self.peak = self.count = 0

    def malloc_postprocess(self, *, size: int, mem_ptr: int, **_: Any) -> None:
        if mem_ptr:
            self._sizes[mem_ptr] = size
            self._held += size
            self.peak, self.count = max(self.peak, self._held), self.count + 1

    def free_postprocess(self, *, mem_ptr: int, **_: Any) -> None:
        self._held -= self._sizes.pop(mem_ptr, 0)


@contextmanager
def watching_cupy() -> Iterator[Usage]:
    usage, hook = Usage(), _CountingHook()
    with hook:
        yield usage
    # Only a pool calls hooks.
    if isinstance(getattr(cupy.cuda.get_allocator(), "__self__", None), cupy.cuda.MemoryPool):
        usage.peak_bytes, usage.allocations = hook.peak, hook.count
