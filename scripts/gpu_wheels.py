"""Collect the wheels that `make gpu-check` needs on a GPU node with no network.

The node must already have NumPy, CuPy and NVIDIA's libraries, cuDNN among them. They are too large to carry.
"""

import argparse
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1] / "pyproject.toml"
# Of the CUDA extra, those that a machine set up for CuPy or PyTorch is likely to lack.
SMALL_CUDA_PACKAGES = ("cuda-pathfinder", "nvidia-cudnn-frontend")
# Only `upgrade` and `bisect` use these, to build environments.
UNUSED = ("pip>", "uv>")
# pip matches a platform exactly, and these are the ones that wheels are built for.
GLIBCS = ("2014", "_2_17", "_2_24", "_2_26", "_2_27", "_2_28", "_2_31", "_2_34")


def requirements() -> list[str]:
    project = tomllib.loads(PROJECT.read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    return [
        *(line for line in project["dependencies"] if not line.startswith(UNUSED)),
        *(line for line in extras["cuda13"] if line.startswith(SMALL_CUDA_PACKAGES)),
        *(line for line in extras["test"] if line.startswith("pytest>")),
    ]


def download(folder: Path, python: str, machine: str, *arguments: str) -> None:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:", "--dest", str(folder)]
    command += ["--python-version", python, *(f"--platform=manylinux{glibc}_{machine}" for glibc in GLIBCS)]
    if subprocess.run([*command, *arguments]).returncode:
        sys.exit("pip could not collect the wheels, so the folder is as it was.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="a folder; the wheels in it are replaced")
    parser.add_argument("--python", default="3.12", help="the node's version of Python")
    parser.add_argument("--machine", default="x86_64", choices=["x86_64", "aarch64"], help="the node's processor")
    options = parser.parse_args()

    options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=options.out) as scratch:
        download(Path(scratch), options.python, options.machine, *requirements())
        # NVBench, without the CUDA libraries that it asks for.
        download(Path(scratch), options.python, options.machine, "--no-deps", "cuda-bench>=0.3,<0.4")
        for old in options.out.glob("*.whl"):
            old.unlink()
        wheels = [
            wheel.rename(options.out / wheel.name)
            for wheel in Path(scratch).glob("*.whl")
            if not wheel.name.startswith("numpy-")
        ]
    print(f"{len(wheels)} wheels, {sum(wheel.stat().st_size for wheel in wheels) / 2**20:.1f} MiB, in {options.out}")


if __name__ == "__main__":
    main()
