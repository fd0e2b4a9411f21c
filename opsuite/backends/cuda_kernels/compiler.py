"""Compiling our kernels with NVRTC, and loading them onto the GPU.

`cupy.RawModule` would do both, but it always adds -ftz=true, and these kernels keep subnormals.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from opsuite.errors import Missing
from opsuite.numerics.dtypes import Array

SOURCES = Path(__file__).parent

# Takes the grid, the block and the arguments, and launches on CuPy's current stream.
Kernel = Callable[[tuple[int], tuple[int], tuple[Array, ...]], None]


class CompileError(RuntimeError):
    pass


def load_kernel(source: str, storage: str, name: str) -> Kernel:
    kernel: Kernel = _load_module(source, storage).get_function(name)
    return kernel


@cache
def _load_module(source: str, storage: str) -> Any:
    import cupy

    module = cupy.cuda.Module()
    module.load(compile_source(SOURCES / source, storage, int(cupy.cuda.Device().compute_capability)))
    return module


def compile_source(source: Path, storage: str, capability: int) -> bytes:
    """Compile to a cubin, or to PTX for a GPU that this NVRTC does not know. This needs no GPU."""
    from cuda.pathfinder import find_nvidia_header_directory
    from cupy.cuda import nvrtc

    if (headers := find_nvidia_header_directory("cudart")) is None:
        raise Missing("the CUDA headers cannot be found; install opwatch's cuda12 or cuda13 extra, or set CUDA_PATH")
    known = nvrtc.getSupportedArchs()
    target = max((arch for arch in known if arch <= capability), default=None)
    if target is None:
        raise Missing(f"this CUDA needs compute capability {min(known) / 10}, and the GPU has {capability / 10}")
    native = target == capability
    options = [f"-arch={'sm' if native else 'compute'}_{target}", "-std=c++17", f"-D{storage.upper()}"]
    program = nvrtc.createProgram(source.read_text(encoding="utf-8"), source.name, (), ())
    try:
        nvrtc.compileProgram(program, [*options, f"-I{source.parent}", f"-I{headers}"])
        return bytes(nvrtc.getCUBIN(program) if native else nvrtc.getPTX(program))
    except nvrtc.NVRTCError as error:
        raise CompileError(nvrtc.getProgramLog(program) or str(error)) from error
    finally:
        nvrtc.destroyProgram(program)
