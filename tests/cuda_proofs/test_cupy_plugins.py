"""The raw kernels of the CuPy example and of the `gpu` tests: compiled by NVRTC, and judged on the CPU."""

import ctypes
import runpy
import subprocess
import sys

import numpy as np
import pytest

from opsuite.backends.cuda_kernels.compiler import compile_source
from opsuite.results import Fault, Status
from tests.cuda_proofs.support import judge, largest_tensor, problem_of, suite_problems
from tests.gpu.support import EXAMPLES, FAULTY_KERNELS

EXAMPLE = EXAMPLES / "cupy_kernels.py"

# Takes its arguments as cuLaunchKernel does: a list of pointers to their bytes.
LAUNCHER = """
#include <cmath>
#include <tuple>
#define __global__
static struct { unsigned x; } blockDim, blockIdx, threadIdx;
%s
template <typename... Parameters>
void call(void (*kernel)(Parameters...), void** next) {
    std::apply(kernel, std::tuple<Parameters...>{*static_cast<Parameters*>(*next++)...});
}
extern "C" void launch(unsigned blocks, unsigned threads, void** arguments) {
    blockDim.x = threads;
    for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x)
        for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) call(%s, arguments);
}
"""


@pytest.fixture
def load_on_host(device, gxx, tmp_path):
    class RawKernel:
        def __init__(self, code, name):
            self.source, self.library = LAUNCHER % (code, name), tmp_path / f"{name}.so"

        def __call__(self, grid, block, arguments):
            if not self.library.exists():
                command = [gxx, "-std=c++17", "-shared", "-fPIC", "-xc++", "-", "-o", self.library]
                subprocess.run(command, input=self.source, text=True, check=True)
            values = [np.array(a if isinstance(a, np.generic) else a.data.ptr) for a in arguments]
            pointers = (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))
            ctypes.CDLL(self.library).launch(*grid, *block, pointers)

    sys.modules["cupy"].RawKernel = RawKernel  # on the stand-in
    return lambda plugin: runpy.run_path(str(plugin))


@pytest.mark.parametrize("plugin", [EXAMPLE, FAULTY_KERNELS], ids=lambda path: path.name)
def test_the_raw_kernels_compile(cupy, plugin, tmp_path):
    kernels = [value for value in runpy.run_path(str(plugin)).values() if isinstance(value, cupy.RawKernel)]
    assert kernels
    for kernel in kernels:
        (tmp_path / "kernel.cu").write_text(kernel.code)
        assert f".text.{kernel.name}\0".encode() in compile_source(tmp_path / "kernel.cu", "float32", 90)


@pytest.mark.parametrize("op", ["lrn", "tanh"])
def test_the_example_passes_what_it_accepts(load_on_host, device, op):
    backend = load_on_host(EXAMPLE)["mine"]
    results = [judge(p, backend, device) for p in suite_problems() if p.op.name == op and largest_tensor(p) < 2**14]
    assert {result.status for result in results} - {Status.UNSUPPORTED} == {Status.PASS}


def test_the_guards_catch_the_overrunning_kernel(load_on_host, device):
    backend = load_on_host(FAULTY_KERNELS)["faulty"]
    assert judge(problem_of(op="lrn", x=[2, 7, 3, 3], size=5), backend, device).status is Status.PASS
    assert Fault.OUT_OF_BOUNDS in judge(problem_of(op="lrn", x=[2, 7, 3, 3], size=15), backend, device).faults
