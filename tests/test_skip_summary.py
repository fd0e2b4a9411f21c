"""The line with which the tests' output ends."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_skipped_tests_and_files_are_counted_with_the_command_that_runs_them(tmp_path):
    (tmp_path / "gpu").mkdir()  # a folder's name is a keyword of its files, as a mark is
    (tmp_path / "gpu/test_missing.py").write_text("import pytest\npytest.importorskip('no_such_library')")
    (tmp_path / "test_long.py").write_text("import pytest\n@pytest.mark.slow\ndef test_it(): assert False")
    command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", "--quick", tmp_path]
    ran = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, env={}, check=True)
    assert ran.stdout.splitlines()[-1].startswith(
        "Skipped 1 tests that are slow (make test-all); 1 whole files that need PyTorch"
    )
