import shutil
import subprocess
import sys

import pytest

from tests.gpu.support import ROOT

pytestmark = pytest.mark.gpu


def sanitize(backend):
    program = shutil.which("compute-sanitizer") or pytest.skip("needs compute-sanitizer on PATH")
    # CuPy asks for device attributes that may not exist, and each would count as an error.
    command = [program, "--report-api-errors", "no", "--padding", "256", "--error-exitcode", "1"]
    command += [sys.executable, "-m", "tests.gpu.unguarded", backend]
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_the_sanitizer_sees_an_overrun():
    assert "Invalid __global__" in sanitize("faulty").stdout


def test_our_kernels_are_clean():
    ended = sanitize("cupy")
    assert ended.returncode == 0, ended.stdout
    assert "ERROR SUMMARY: 0 errors" in ended.stdout
