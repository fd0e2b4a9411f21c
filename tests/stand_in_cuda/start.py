"""What each interpreter of the stand-in's environment does as it starts. It imports no array library itself."""

import ctypes
import mmap
import os
import re
import subprocess
import sys
from importlib import import_module

from wrapt import register_post_import_hook

from tests.stand_in_cuda.paths import ENVIRONMENT, LIBRARIES

cuda = ctypes.CDLL(LIBRARIES / "libcuda.so.1")

# These hold a copy of the CUDA runtime each.
CUPY_MODULES = ("cupy_backends.cuda.api.runtime", "cupy.cuda.cub", "cupy.cuda.thrust")


def install():
    # A library that is loaded is found by its name, so these win over any that the machine has.
    for library in LIBRARIES.iterdir():
        if not library.is_symlink():
            ctypes.CDLL(library)
    os.environ["TRITON_LIBCUDA_PATH"] = str(LIBRARIES)
    # What is compiled or tuned here must stay out of the user's own caches.
    for name in ("TRITON_CACHE_DIR", "CUPY_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "PYTORCH_KERNEL_CACHE_PATH"):
        os.environ[name] = str(ENVIRONMENT / "cache" / name.lower())
    sys.modules["cudnn"] = None  # the frontend needs the real cuDNN, so the `cudnn` backend is missing here
    register_post_import_hook(lambda _: import_module("tests.stand_in_cuda.torch_values").install(), "torch")
    register_post_import_hook(lambda _: import_module("tests.stand_in_cuda.triton_values").install(), "triton")
    for name in CUPY_MODULES:
        register_post_import_hook(redirect_runtime, name)


def redirect_runtime(module):
    """CuPy links the runtime statically, so the start of each function is overwritten with a jump to ours."""
    listing = subprocess.check_output(["nm", "--defined-only", module.__file__], text=True)
    offsets = {name: int(offset, 16) for offset, name in re.findall(r"(?m)^(\w+) [tT] (\w+)$", listing)}
    entry = f"PyInit_{module.__name__.rpartition('.')[2]}"
    base = address_of(ctypes.CDLL(module.__file__)[entry]) - offsets[entry]
    mprotect = ctypes.CDLL(None).mprotect
    for name, offset in offsets.items():
        if re.match(r"(__)?cuda[A-Z]", name) and hasattr(cuda, name):
            jump = b"\x48\xb8" + address_of(cuda[name]).to_bytes(8, "little") + b"\xff\xe0"  # mov rax, ...; jmp rax
            start, into_page = base + offset, (base + offset) % mmap.PAGESIZE
            access = mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC
            if mprotect(ctypes.c_void_p(start - into_page), ctypes.c_size_t(into_page + len(jump)), access):
                raise OSError(f"cannot make the code of {module.__name__} writable")
            ctypes.memmove(start, jump, len(jump))


def address_of(function):
    return ctypes.cast(function, ctypes.c_void_p).value
