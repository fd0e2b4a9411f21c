"""A small library with a history, as wheels and as commits, and the real command to run on it."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

PLUGIN = """
from opsuite import Backend
import kernlib

mine = Backend("mine")
mine.kernel("relu")(kernlib.relu)
"""
LIBRARY = """
import ctypes, time
import numpy as np

def relu(x):
    if len(x) in {wrong}:
        return x
    if len(x) in {crashing}:
        ctypes.string_at(0)
    if len(x) in {timed}:
        time.sleep({seconds})
    return np.maximum(x, 0)
"""
WRONG, CRASHING, TIMED, SOUND = 101, 102, 103, 104  # each case is known by its size


def relu(size):
    return {"op": "relu", "x": [size]}


def library(wrong=False, crashing=False, slow=False):
    """The slow version sleeps 25 times as long, which no load on the machine can hide or imitate."""
    seconds = 0.05 if slow else 0.002
    return LIBRARY.format(wrong=[WRONG] * wrong, crashing=[CRASHING] * crashing, timed=[TIMED], seconds=seconds)


def write_wheel(folder, name, version, source, requires=None):
    folder.mkdir(exist_ok=True)
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": source,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        + (f"Requires-Dist: {requires}\n" if requires else ""),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    path = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for member, text in files.items():
            wheel.writestr(member, text)
    return path


def git(repo, *arguments):
    command = ["git", "-C", repo, "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
    return subprocess.check_output(command, text=True).strip()


def commit(repo, subject, files):
    for name, text in files.items():
        (repo / name).write_text(text)
    git(repo, "add", "--all")
    git(repo, "commit", "--quiet", "--allow-empty", "--message", subject)
    return git(repo, "rev-parse", "HEAD")


def opwatch(folder, *arguments, **options):
    with start_opwatch(folder, *arguments, **options) as process:
        printed = process.communicate()
    return subprocess.CompletedProcess(process.args, process.returncode, *printed)


def start_opwatch(folder, *arguments, sizes=(), cwd=None, variables=None, **settings):
    """With the wheels in `folder`, and no other source of packages."""
    if sizes:
        (folder / "cases.json").write_text(json.dumps([relu(size) for size in sizes]))
        arguments += ("--cases", folder / "cases.json", "--backend", "mine")
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "UV_"))}
    env |= {"PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1", "UV_CACHE_DIR": str(folder / "uv")}
    env |= {"OPWATCH_CACHE": str(folder.parent / "opwatch-cache")}  # shared, for the bytecode
    env |= settings or {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder / "wheels")}
    command = [Path(sys.executable).with_name("opwatch"), *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, **pipes, text=True, cwd=cwd or folder, env=env | (variables or {}))


def changes(path):
    lines = map(json.loads, path.read_text().splitlines())
    return [(c["kind"], c["last_good"], c["first_bad"], [case["x"][0] for case in c["cases"]]) for c in lines]
