import json
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@dataclass
class Checked:
    code: int
    output: str
    results: list


@pytest.fixture
def write_plugin(tmp_path):
    """Writes a plugin whose backend is `mine`, given its kernels."""

    def write(kernels):
        path = tmp_path / "kernels.py"
        head = "import ctypes, os, time\nimport numpy as np\nfrom opsuite import *\nmine = Backend('mine')\n"
        path.write_text(head + textwrap.dedent(kernels))
        return path

    return write


@pytest.fixture
def check(tmp_path):
    """Runs the real command, on a machine that shows no GPU."""

    def run(*arguments, cases=None, **options):
        out = tmp_path / "results.jsonl"
        out.unlink(missing_ok=True)
        if cases is not None:
            (tmp_path / "cases.json").write_text(json.dumps(cases))
            arguments += ("--cases", tmp_path / "cases.json")
        flags = [part for name, value in options.items() for part in (f"--{name.replace('_', '-')}", value)]
        command = ["env", "CUDA_VISIBLE_DEVICES=", sys.executable, "-m", "opsuite", "check", "--out", out]
        done = subprocess.run([*map(str, (*command, *arguments, *flags))], capture_output=True, text=True, cwd=ROOT)
        results = [json.loads(line) for line in out.read_text().splitlines()] if out.exists() else []
        return Checked(done.returncode, done.stdout + done.stderr, results)

    return run
