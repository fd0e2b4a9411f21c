"""Builds the stand-in's environment, which borrows this interpreter's packages. It needs g++ and the CUDA wheels.

.venv/bin/python -m tests.stand_in_cuda.build
"""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

from tests.stand_in_cuda.paths import ENVIRONMENT, HERE, LIBRARIES, PACKAGES, PYTHON, ROOT

# The oldest PyTorch that we allow, its Triton, and the import hooks of start.py. They come without their dependencies.
REQUIREMENTS = ["torch==2.11.0", "triton==3.6.0", "wrapt==2.0.1"]
BORROWED = Path(sysconfig.get_path("purelib"))

# Each library of NVIDIA's that PyTorch links to, and the names of its functions.
STUBBED = {
    "libcudart.so.13": r"(__)?cuda[A-Z]",
    "libcublas.so.13": r"cublas(?!Lt)",
    "libcublasLt.so.13": r"cublasLt",
    "libcudnn.so.9": r"cudnn",
    "libcufft.so.12": r"cufft",
    "libcufile.so.0": r"cuFile",
    "libcupti.so.13": r"cupti",
    "libcurand.so.10": r"curand",
    "libcusolver.so.12": r"cusolver",
    "libcusparse.so.12": r"cusparse(?!Lt)",
    "libcusparseLt.so.0": r"cusparseLt",
    "libnccl.so.2": r"nccl",
    "libnvshmem_host.so.3": r"nvshmem",
}
DRIVER_FUNCTION = r"cu(?!File)[A-Z]"
NOT_SUPPORTED = 801


def install_packages():
    installed = ENVIRONMENT / "requirements.txt"
    if installed.exists() and installed.read_text().split() == REQUIREMENTS and PYTHON.exists():
        return
    venv.create(ENVIRONMENT, clear=True, symlinks=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--no-deps"]
    subprocess.run([*pip, "--target", PACKAGES, *REQUIREMENTS], check=True)
    installed.write_text("\n".join(REQUIREMENTS))


def symbols(which, *libraries):
    listing = subprocess.check_output(["nm", "--dynamic", f"--{which}-only", *libraries], text=True)
    return set(re.findall(r"(?m)^[0-9a-f ]+ \w (\w+)", listing))


def build_library(name, *arguments):
    includes = [f"-I{BORROWED}/nvidia/{wheel}/include" for wheel in ("cu13", "cudnn")]
    command = ["g++", "-std=c++17", "-shared", "-fPIC", *includes, f"-Wl,-soname,{name},-rpath,$ORIGIN,-Bsymbolic"]
    subprocess.run([*command, *arguments, "-o", LIBRARIES / name], check=True)


def write_stubs(file, names, pattern):
    """A function of CUDA itself fails, so that a gap in the stand-in shows. One of a library does nothing."""

    def status(name):
        return NOT_SUPPORTED if re.match(rf"cuda[A-Z]|{DRIVER_FUNCTION}", name) else 0

    stub = 'extern "C" __attribute__((weak)) long {}() {{ return {}; }}\n'
    file.write_text("".join(stub.format(name, status(name)) for name in sorted(names) if re.match(pattern, name)))
    return file


def build_libraries(scratch):
    shutil.rmtree(LIBRARIES.parent, ignore_errors=True)
    LIBRARIES.mkdir(parents=True)
    wanted = symbols("undefined", *PACKAGES.glob("torch/lib/*.so"), *BORROWED.glob("cupy_backends/cuda/libs/*.so"))
    # NVRTC and Triton ask the driver for more.
    wanted |= set(re.findall(r"CUDAAPI (cu\w+)\(", (BORROWED / "nvidia/cu13/include/cuda.h").read_text()))

    # All that we wrote is in the driver. The other libraries link to it, so a search of any of them finds those too.
    driver, stubs = LIBRARIES / "libcuda.so.1", scratch / "stubs.cpp"
    sources = [HERE / name for name in ("runtime.cpp", "driver.cpp", "libraries.cpp")]
    build_library(driver.name, *sources, write_stubs(stubs, wanted, DRIVER_FUNCTION))
    wanted -= symbols("defined", driver)
    for name, pattern in STUBBED.items():
        version = "NVSHMEM" if "nvshmem" in name else name
        (script := scratch / "versions").write_text(f"{version} {{ global: *; }};")
        write_stubs(stubs, wanted, pattern)
        build_library(name, stubs, f"-Wl,--no-as-needed,--version-script={script}", driver)
    build_library("libnvidia-ml.so.1", HERE / "nvml.cpp")


def link_compiler():
    """CuPy looks for NVRTC and the headers only among this environment's own packages."""
    real = BORROWED / "nvidia/cu13"
    for path in (real / "include", *real.glob("lib/libnvrtc*"), *real.glob("lib/libnvJitLink*")):
        (LIBRARIES.parent / path.relative_to(real)).symlink_to(path)


def main():
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        sys.exit("the stand-in for CUDA needs x86-64 Linux")
    install_packages()
    with tempfile.TemporaryDirectory() as scratch:
        build_libraries(Path(scratch))
    link_compiler()
    # Every interpreter of this environment reads this as it starts, and so do those that it starts in turn.
    start = "import tests.stand_in_cuda.start as start; start.install()"
    (PACKAGES / "stand_in_cuda.pth").write_text(f"{ROOT}\n{BORROWED}\n{start}\n")


if __name__ == "__main__":
    main()
