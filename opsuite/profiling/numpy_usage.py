"""The memory of NumPy's arrays, which NumPy reports to `tracemalloc`."""

import ctypes
import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager

from opsuite.profiling.usage import Usage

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
