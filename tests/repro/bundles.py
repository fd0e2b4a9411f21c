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
from functools import cache
from pathlib import Path
from types import ModuleType

import numpy as np

from opsuite.cases import parse_case
from opsuite.repro import Bundle, make_bundle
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
        blocked = ("opsuite", "opwatch", "app", "typer", *without)
        Path(site, "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({blocked}))")
        command = [sys.executable, folder / "repro.py", *arguments]
        env = os.environ | {"PYTHONPATH": site, "CUDA_VISIBLE_DEVICES": ""}
        done = subprocess.run(command, cwd=site, env=env, capture_output=True, text=True)
    return Ran(done.returncode, done.stdout + done.stderr)


def run_in_this_process(result, adapt=lambda support: None):
    """The fast way, for a sweep. `adapt` gets a function that imports a module from the bundle."""
    ours, bundle = ("support", "kernel", "compiler", "structs"), make_bundle(result)
    support = {name: bundle.files.pop(name) for name in list(bundle.files) if name.startswith("support/")}
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()) as output, np.errstate():
        unpack(bundle, Path(folder))
        sys.path[:0] = [folder, _compiled_once(frozenset(support.items())).name]
        supervisor = importlib.import_module("support.supervisor")
        try:
            supervisor.supervise = lambda **_: None
            importlib.import_module("support.faults").REPEATING_S = 0
            adapt(importlib.import_module)
            runpy.run_path(f"{folder}/repro.py")
        except SystemExit as ending:
            return Ran(ending.code, output.getvalue())
        except Exception as error:
            with contextlib.redirect_stderr(output):
                return Ran(supervisor.explain(error), output.getvalue())
        finally:
            del sys.path[:2]
            for name in [name for name in sys.modules if name.partition(".")[0] in ours]:
                del sys.modules[name]
    raise AssertionError("the script gave no verdict")


@cache
def _compiled_once(files):
    """Scripts that carry the same source share a folder, and so its bytecode."""
    folder = tempfile.TemporaryDirectory()
    unpack(Bundle("support", dict(files)), Path(folder.name))
    return folder


def with_kernel(kernel, arrays="numpy", **registration):
    """Takes the place of the plugin's file."""

    def adapt(load):
        def register(source, backend):
            module = ModuleType("plugin")
            module.backend = load("support.backend").Backend(backend, arrays)
            for op in load("support.ops").OPS:
                module.backend.kernel(op, **registration)(kernel)
            return module

        load("support.plugin")._import = register

    return adapt


def complaints(results, adapt=lambda support: None):
    """What the scripts of sound kernels found wrong."""
    assert results
    runs = ((result.case, run_in_this_process(result, adapt)) for result in results)
    return [(case, ran.output) for case, ran in runs if ran.code != 0]
