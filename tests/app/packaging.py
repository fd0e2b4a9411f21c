"""Building and installing our wheel, as the Dockerfile does."""

import subprocess
import sys
import sysconfig
import tarfile
import venv
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]


def docker_context(folder):
    """Copies into `folder` the files that .dockerignore admits to a build."""
    build = pytest.importorskip("docker.utils.build", reason="the docker package is not installed")
    lines = map(str.strip, (PROJECT / ".dockerignore").read_text().splitlines())
    patterns = [line for line in lines if line and not line.startswith("#")]
    with build.tar(PROJECT, exclude=patterns) as context, tarfile.open(fileobj=context) as archive:
        archive.extractall(folder, filter="data")
    return folder


def build_wheel(source, folder):
    pytest.importorskip("build", reason="build is not installed")
    pytest.importorskip("hatchling", reason="hatchling is not installed")
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, source], check=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


def install_wheel(wheel):
    """Into a new environment beside it, which borrows this one's dependencies. Returns its `opwatch`."""
    env = wheel.with_name("env")
    venv.create(env)
    python = env / "bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", "--no-compile", wheel], check=True)
    # Python does not read the .pth files of a borrowed folder, so the editable checkout stays out of sight.
    [site_packages] = env.glob("lib/*/site-packages")
    (site_packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return python.with_name("opwatch")
