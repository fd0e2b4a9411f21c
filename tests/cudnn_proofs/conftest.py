"""The proofs run the real cuDNN in a process of their own, because the stand-in driver must never enter this one."""

import ctypes
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import pytest

from opsuite.backends.cudnn_calls import library
from tests.cudnn_proofs.header import find_header

CUDA_ERROR_STUB_LIBRARY = 34
NEWEST_CUDNN = Path(sys.prefix) / "newest-cudnn"  # .ci/run puts it there, beside the oldest that is allowed


@pytest.fixture(scope="session")
def toolchain():
    for module in ("cffi", "cudnn", "cuda", "nvidia"):
        if not find_spec(module):
            pytest.skip(f"needs the module {module}: install cffi and opwatch[cuda13]")
    for header in ("cudnn.h", "cuda.h", "crt/host_defines.h"):
        if not find_header(header):
            pytest.skip(f"needs {header}: install opwatch[cuda13] and cuda-toolkit[crt]")
    if not shutil.which("gcc"):
        pytest.skip("needs gcc")


@pytest.fixture(scope="session")
def driver(toolchain, tmp_path_factory):
    """A libcuda that has every function of cuda.h, and fails them all."""
    driver = tmp_path_factory.mktemp("driver") / "libcuda.so.1"
    names = sorted(set(re.findall(r"\bcu[A-Z]\w+", find_header("cuda.h").read_text())))
    source = "".join(f"int {name}(void) {{ return {CUDA_ERROR_STUB_LIBRARY}; }}\n" for name in names)
    command = ["gcc", "-shared", "-fPIC", f"-Wl,-soname,{driver.name}", "-o", driver, "-x", "c", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    return driver


@contextmanager
def _process(driver, **environment):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _load, (str(driver),)) as process:
        with mock.patch.dict(os.environ, environment):
            process.submit(int).result()  # starts it
        yield lambda function, *args, **kwargs: process.submit(function, *args, **kwargs).result()


def _load(driver):
    ctypes.CDLL(driver, ctypes.RTLD_GLOBAL)


@pytest.fixture(scope="session")
def isolated(driver):
    """Calls a function in a process that has the stand-in driver and the installed cuDNN, and plans for the H100."""
    with _process(driver) as call:
        yield call


@pytest.fixture(params=["installed", "newest"])
def with_each_cudnn(request, driver):
    """The same in a fresh process, for another GPU: cuDNN keeps some limits of the first GPU that it plans for."""
    wheels = find_header("cudnn.h").parents[3] if request.param == "installed" else NEWEST_CUDNN
    libraries = wheels / "nvidia" / "cudnn" / "lib"
    if not libraries.exists():
        pytest.skip(f"needs a second cuDNN: pip install --no-deps --target {wheels} nvidia-cudnn-cu13")
    with _process(driver, LD_LIBRARY_PATH=str(libraries)) as call:
        loaded = call(library.versions)["cudnn"]
        assert any(wheels.glob(f"nvidia_cudnn_cu*-{loaded}.*.dist-info")), f"cuDNN {loaded} is not the one in {wheels}"
        yield call
