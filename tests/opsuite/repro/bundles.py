"""Making bundles, and running their scripts."""

import contextlib
import io
import os
import runpy
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np

from opsuite.backends.backend import Backend
from opsuite.cases.case import parse_case
from opsuite.progress import Progress
from opsuite.repro import harness
from opsuite.repro.bundle import make_bundle
from opsuite.repro.trial import faults_in
from opsuite.results import Result, Status

ROOT = Path(__file__).parents[3]
_WITHOUT_OPWATCH = """
import sys
from importlib.machinery import PathFinder
sys.path[:] = [folder for folder in sys.path if not PathFinder.find_spec("opsuite", [folder])]
sys.meta_path[:] = [finder for finder in sys.meta_path if not finder.find_spec("opsuite", None)]
sys.modules.update(dict.fromkeys({blocked}))
"""


@dataclass
class Ran:
    code: int
    output: str

    @property
    def faults(self):
        return set(faults_in(self.output))


def result_of(case, backend, status=Status.CRASH, **fields):
    fields = {"device": "CPU: any", "untimed": True} | fields
    return Result(case=parse_case(case).canonical, backend=backend, status=status, **fields)


def unpack(bundle, folder):
    for name, content in bundle.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def run_script(folder, *arguments, without=()):
    """As a maintainer would: from another folder, with no GPU, and in an interpreter that has no opwatch."""
    with tempfile.TemporaryDirectory() as site:
        blocked = ("app", "typer", *without)
        Path(site, "sitecustomize.py").write_text(_WITHOUT_OPWATCH.format(blocked=blocked))
        command = [sys.executable, folder / "repro.py", *arguments]
        env = os.environ | {"PYTHONPATH": site, "CUDA_VISIBLE_DEVICES": ""}
        done = subprocess.run(command, cwd=site, env=env, capture_output=True, text=True)
    return Ran(done.returncode, done.stdout + done.stderr)


def run_in_this_process(result, kernel=None, arrays="numpy", **registration):
    """The fast way, for a sweep: as with `--here`, but on the opsuite that is loaded. `kernel` is the plugin's."""
    bundle, backend = make_bundle(result), Backend(result.backend, arrays)
    if kernel:
        backend.kernel(result.case["op"], **registration)(kernel)

    def reproduce(script, *, timeout_s, threads, **settings):
        request = {"script": script, "other_plugin": None, "settings": asdict(harness.ScriptSettings(**settings))}
        verdict = harness.judge_script(None, Progress(), **request)
        print(verdict.line)
        sys.exit(verdict.exit_code)

    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.redirect_stdout(io.StringIO()) as output,
        contextlib.redirect_stderr(output),
        np.errstate(all="ignore"),
        patch.object(sys, "path", [*sys.path]),
        patch.multiple(harness, reproduce=reproduce, backends_in=lambda *_: [backend]),
    ):
        for name in (name for name in bundle.files if not name.startswith("support/")):
            Path(folder, name).write_bytes(bundle.files[name])
        try:
            runpy.run_path(f"{folder}/repro.py", run_name="__main__")
        except SystemExit as ending:
            return Ran(ending.code, output.getvalue())
        finally:
            sys.modules.pop("repro", None)
    raise AssertionError("the script gave no verdict")


def complaints(results):
    """What the scripts of sound kernels found wrong."""
    assert results
    runs = ((result.case, run_in_this_process(result)) for result in results)
    return [(case, ran.output) for case, ran in runs if ran.code != 0]
