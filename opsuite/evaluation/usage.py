"""What an array library reports of one call, and how NumPy is asked, through `tracemalloc`."""

import ctypes
import tracemalloc
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from opsuite.results import Activity

# An activity is stored with every result.
MOST_NAMES, MOST_TUNED, MOST_SETTINGS, LONGEST_NAME = 24, 8, 12, 80
OTHERS = "(others)"


@dataclass
class Usage:
    peak_bytes: int | None = None  # of what the library allocated during the call
    allocations: int | None = None
    launches: Counter[str] = field(default_factory=Counter)
    tuned: dict[str, dict[str, object]] = field(default_factory=dict)

    @property
    def activity(self) -> Activity | None:
        """The commonest launches by name, and the rest in one count."""
        if self.allocations is None and not self.launches:
            return None
        launches: Counter[str] = Counter()
        for rank, (name, count) in enumerate(self.launches.most_common()):
            launches[name[:LONGEST_NAME] if rank < MOST_NAMES else OTHERS] += count
        activity = Activity(launches=dict(launches))
        if self.allocations is not None:
            activity["allocations"] = self.allocations
        if tuned := list(self.tuned.items())[:MOST_TUNED]:
            activity["tuned"] = {kernel[:LONGEST_NAME]: _as_text(settings) for kernel, settings in tuned}
        return activity


def _as_text(settings: dict[str, object]) -> dict[str, str]:
    return {name[:LONGEST_NAME]: str(value)[:LONGEST_NAME] for name, value in list(settings.items())[:MOST_SETTINGS]}


_PYTHON_DOMAINS = (0, 1, 2)  # raw, mem and object
_Allocator = ctypes.c_void_p * 5  # PyMemAllocatorEx
_ACCESSOR = ctypes.PYFUNCTYPE(None, ctypes.c_int, _Allocator)
_get_allocator = _ACCESSOR(("PyMem_GetAllocator", ctypes.pythonapi))
_set_allocator = _ACCESSOR(("PyMem_SetAllocator", ctypes.pythonapi))


@contextmanager
def watching_numpy() -> Iterator[Usage]:
    """Measure NumPy's peak memory. Python's own objects are left out, since their number varies between runs."""
    usage = Usage()
    if tracemalloc.is_tracing():  # someone else is using it
        yield usage
        return
    unhooked = {domain: _Allocator() for domain in _PYTHON_DOMAINS}
    for domain, allocator in unhooked.items():
        _get_allocator(domain, allocator)
    tracemalloc.start()
    try:
        for domain, allocator in unhooked.items():
            _set_allocator(domain, allocator)
        tracemalloc.clear_traces()
        yield usage
        usage.peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
