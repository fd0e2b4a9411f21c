"""The proofs run the real cuDNN in a process of their own, because the stand-in driver must never enter this one."""

import ctypes
import multiprocessing
import re
import shutil
import subprocess
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec

import pytest

from tests.cudnn_proofs.header import find_header

CUDA_ERROR_STUB_LIBRARY = 34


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
def isolated(toolchain, tmp_path_factory):
    """Calls a function in a process whose libcuda has every function of cuda.h, and fails them all."""
    driver = tmp_path_factory.mktemp("driver") / "libcuda.so.1"
    names = sorted(set(re.findall(r"\bcu[A-Z]\w+", find_header("cuda.h").read_text())))
    source = "".join(f"int {name}(void) {{ return {CUDA_ERROR_STUB_LIBRARY}; }}\n" for name in names)
    command = ["gcc", "-shared", "-fPIC", f"-Wl,-soname,{driver.name}", "-o", driver, "-x", "c", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _load, (str(driver),)) as process:
        yield lambda function, *args, **kwargs: process.submit(function, *args, **kwargs).result()


def _load(driver):
    ctypes.CDLL(driver, ctypes.RTLD_GLOBAL)
