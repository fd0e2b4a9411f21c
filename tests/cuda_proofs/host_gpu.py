"""Builds CUDA sources into a host program under AddressSanitizer, and launches their kernels in it."""

import ctypes
import itertools
import os
import re
import struct
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from opsuite.backends.cuda_kernels.compiler import SOURCES

HEADER = struct.Struct("qqq")
DONE, ARGUMENT, FETCH, STORE = range(4)
# -Wconversion refuses a 64-bit index that is cut to an int.
FLAGS = ["-std=c++17", "-O1", "-Wconversion", "-Werror", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


class KernelFault(RuntimeError):
    pass


def kernel_names(source):
    return re.findall(r"__global__ void (\w+)\(", source)


def cuda_headers():
    from cuda.pathfinder import find_nvidia_header_directory

    toolkit = Path(find_nvidia_header_directory("cudart"))
    if not (toolkit / "crt").exists():
        pytest.skip("needs the CUDA compiler's headers: install cuda-toolkit[crt]")
    return [toolkit, Path(sys.modules["cupy._core"].__file__).parent / "include/cupy/_cccl/libcudacxx"]


class HostGpu:
    def __init__(self, gxx, folder, storage, sources):
        """`sources` are the texts of .cu files."""
        names = ["last_offset", *(name for source in sources for name in kernel_names(source))]
        table = ", ".join(f'{{"{name}", [] {{ host_gpu::launch({name}); }}}}' for name in names)
        main = "\n".join(['#include "host_gpu.h"', *sources, f"int main() {{ host_gpu::serve({{{table}}}); }}"])
        self._program, self._process = folder / storage, None
        includes = [f"-I{Path(__file__).parent}", f"-I{SOURCES}", *(f"-isystem{path}" for path in cuda_headers())]
        command = [gxx, *FLAGS, *includes, f"-D{storage.upper()}", "-xc++", "-", "-o", self._program]
        built = subprocess.run(command, input=main, capture_output=True, text=True)
        assert built.returncode == 0, built.stderr

    def load(self, source, storage, name):
        """Every other launch gets a single block, so that the threads have to loop."""
        return partial(self._launch_on_a_changing_grid, name, itertools.cycle([False, True]))

    def _launch_on_a_changing_grid(self, name, shrink, grid, block, arguments):
        self.launch(name, (1,) if next(shrink) else grid, block, arguments)

    def launch(self, name, grid, block, arguments):
        if self._process is None:
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            # The leak checker needs ptrace, which containers often refuse.
            self._process = subprocess.Popen(
                [self._program], env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}, **pipes
            )
        try:
            self._converse(name, *grid, *block, list(arguments))
        except (BrokenPipeError, struct.error):
            raise KernelFault(self.close()) from None

    def _converse(self, name, blocks, threads, arguments):
        self._send(struct.pack("q", len(name)), name.encode(), struct.pack("qq", blocks, threads))
        while True:
            message, address, size = HEADER.unpack(self._process.stdout.read(HEADER.size))
            if message == DONE:
                assert not arguments, f"{name} takes fewer arguments"
                return
            if message == ARGUMENT:
                argument = arguments.pop(0)
                assert argument.size == 1, "CuPy passes only one-element arrays by value"
                self._send(struct.pack("q", argument.nbytes), argument.tobytes())
            elif message == FETCH:
                self._send(ctypes.string_at(address, size))
            else:
                ctypes.memmove(address, self._process.stdout.read(size), size)

    def _send(self, *parts):
        self._process.stdin.write(b"".join(parts))
        self._process.stdin.flush()

    def close(self):
        """End the program, and give its last words."""
        process, self._process = self._process, None
        return process.communicate()[1].decode() if process else ""
