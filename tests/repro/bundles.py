"""Making bundles, and running their scripts."""

import contextlib
import importlib
import io
import os
import runpy
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from opsuite.cases import parse_case
from opsuite.repro import make_bundle
from opsuite.repro.support.supervisor import FAULT_LINE
from opsuite.results import Result, Status

ROOT = Path(__file__).parents[2]


@dataclass
class Ran:
    code: int
    output: str

    @property
    def faults(self):
        return {fault for fault, _ in FAULT_LINE.findall(self.output)}


def result_of(case, backend, status=Status.CRASH, **fields):
    return Result(case=parse_case(case).canonical, backend=backend, status=status, **{"device": "CPU: any"} | fields)


def unpack(bundle, folder):
    for name, content in bundle.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def run_script(folder, *arguments, without=()):
    """As a maintainer would: from another folder, with no GPU, and in an interpreter that cannot import opwatch."""
    with tempfile.TemporaryDirectory() as site:
        blocked = ("opsuite", "app", "typer", *without)
        Path(site, "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({blocked}))")
        command = [sys.executable, folder / "repro.py", *arguments]
        env = os.environ | {"PYTHONPATH": site, "CUDA_VISIBLE_DEVICES": ""}
        done = subprocess.run(command, cwd=site, env=env, capture_output=True, text=True)
    return Ran(done.returncode, done.stdout + done.stderr)


def run_in_this_process(result, adapt=lambda support: None):
    """The fast way, for a sweep. `adapt` gets a function that imports a module from the bundle."""
    ours = ("support", "kernel", "compiler", "structs")
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()) as output, np.errstate():
        unpack(make_bundle(result), Path(folder))
        sys.path.insert(0, folder)
        try:
            importlib.import_module("support.supervisor").supervise = lambda **_: None
            importlib.import_module("support.faults").REPEATING_S = 0
            adapt(importlib.import_module)
            runpy.run_path(f"{folder}/repro.py")
        except SystemExit as ending:
            return Ran(ending.code, output.getvalue())
        finally:
            sys.path.remove(folder)
            for name in [name for name in sys.modules if name.partition(".")[0] in ours]:
                del sys.modules[name]
    raise AssertionError("the script gave no verdict")


def complaints(results, adapt=lambda support: None):
    """What the scripts of sound kernels found wrong."""
    assert results
    runs = ((result.case, run_in_this_process(result, adapt)) for result in results)
    return [(case, ran.output) for case, ran in runs if ran.code != 0]
