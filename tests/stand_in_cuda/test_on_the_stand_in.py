"""Runs pytest in the stand-in's environment: on each file in `inside/`, and on the PyTorch tests in `tests/gpu/`."""

import re
import subprocess
from xml.etree import ElementTree

import pytest

from tests.stand_in_cuda.paths import HERE, PYTHON, ROOT

ON_PYTORCH = re.compile(r"torch|triton")
# The references of these are computed by CuPy, whose kernels give no values here.
NEED_A_REAL_GPU = {"test_reference.py"}


def selections():
    """Of a file in `tests/gpu/`, the tests that have "torch" or "triton" in their own name or in the file's."""
    for file in sorted(HERE.glob("inside/test_*.py")):
        yield pytest.param([file], id=f"inside/{file.name}")
    for file in sorted(ROOT.glob("tests/gpu/test_*.py")):
        names = re.findall(r"(?m)^def (test_\w+)", file.read_text())
        chosen = [f"{file}::{name}" for name in names if ON_PYTORCH.search(file.name + name)]
        if chosen and file.name not in NEED_A_REAL_GPU:
            yield pytest.param(chosen, id=f"gpu/{file.name}")


@pytest.mark.parametrize("tests", list(selections()))
def test_these_pass_and_none_skips(tests, tmp_path, monkeypatch):
    if not PYTHON.exists():
        pytest.skip("needs the stand-in for CUDA: run .venv/bin/python -m tests.stand_in_cuda.build")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    report = tmp_path / "report.xml"
    options = [f"--junitxml={report}", f"--basetemp={tmp_path / 'tmp'}", "-p", "no:cacheprovider", "--tb=short"]
    assert subprocess.run([PYTHON, "-m", "pytest", *options, *tests], cwd=ROOT).returncode == 0, "see the output below"
    assert [skip.get("message") for skip in ElementTree.parse(report).iter("skipped")] == []
