"""`pytest --opwatch-out`, with and without pytest-xdist."""

import json
import os
import subprocess
import sys
import textwrap

import pytest

torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")

TESTS = """
    import os
    import opwatch, pytest, torch

    @pytest.mark.parametrize("factor", [2, 3])
    def test_double(factor):
        opwatch.assert_correct(lambda x: x + x, lambda x: x * 2, torch.randn(9))
        opwatch.assert_correct(lambda x: x * factor, lambda x: x * 2, torch.randn(9))

    def test_raising():
        opwatch.assert_correct(lambda x: x[99], abs, torch.randn(9))

    @pytest.mark.xfail
    def test_marked():
        opwatch.assert_correct(lambda x: -x, abs, torch.randn(9))

    def test_expecting():
        with pytest.raises(AssertionError):
            opwatch.assert_correct(lambda x: -x, abs, torch.randn(9))

    def test_without_a_check():
        pass

    def test_dying():
        opwatch.assert_correct(abs, abs, torch.randn(9))
        opwatch.assert_correct(lambda x: os._exit(9), abs, torch.randn(9))
"""
RECORDED = [
    ("test_double", {"id": "2"}, "pass"),
    ("test_double", {"id": "2", "check": 2}, "pass"),
    ("test_double", {"id": "3"}, "pass"),
    ("test_double", {"id": "3", "check": 2}, "fail"),
    ("test_raising", {}, "error"),
    ("test_marked", {}, "skipped"),
    ("test_expecting", {}, "skipped"),
    ("test_dying", {}, "pass"),
    ("test_dying", {"check": 2}, "crash"),
]
ENV = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_XDIST_WORKER_COUNT": "1", "PYTEST_ADDOPTS": ""}


def run_tests(folder, *options):
    (folder / "test_mine.py").write_text(textwrap.dedent(TESTS))
    command = [sys.executable, "-m", "pytest", "-p", "opwatch.pytest_plugin", "--opwatch-out", "out.jsonl", *options]
    done = subprocess.run(command, cwd=folder, env=ENV, capture_output=True, text=True)
    return done, [json.loads(line) for line in (folder / "out.jsonl").read_text().splitlines()]


def described(lines):
    return [(line["case"]["benchmark"].partition("::")[2], line["case"]["params"], line["status"]) for line in lines]


def test_every_check_is_recorded_even_if_it_kills_the_process_and_can_be_reproduced(tmp_path):
    _, lines = run_tests(tmp_path)
    assert described(lines) == RECORDED
    assert [bool(line["median_s"]) for line in lines] == [status == "pass" for _, _, status in RECORDED]
    assert (lines[0]["case"]["benchmark"], lines[0]["env"]["torch"]) == ("test_mine.py::test_double", torch.__version__)

    command = [sys.executable, "-m", "opsuite", "repro", "out.jsonl"]
    done = subprocess.run(command, cwd=tmp_path, env=ENV, capture_output=True, text=True)
    outcomes = [line.partition(": ")[2] for line in done.stdout.splitlines()]
    assert outcomes == [f"reproduced ({symptom})" for symptom in ("wrong_value", "error", "crash")], done.stderr


def test_xdists_workers_record_the_same(tmp_path):
    done, lines = run_tests(tmp_path, "-p", "xdist.plugin", "-n2")
    assert "opwatch: 9 result(s) of assert_correct in out.jsonl" in done.stdout
    assert sorted(described(lines), key=str) == sorted(RECORDED, key=str)
    assert all(line["disturbed"] for line in lines if line["median_s"])


def test_a_result_has_its_measures_and_the_users_files_but_no_other_tests(tmp_path):
    (tmp_path / "helper.py").write_text("def double(x):\n    return x + x\n")
    (tmp_path / "test_other.py").touch()
    check = "opwatch.assert_correct(helper.double, lambda x: x * 2, torch.randn(9))"
    (tmp_path / "test_it.py").write_text(f"import helper, opwatch, torch\ndef test_it():\n    {check}\n")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-s", "--opwatch-out=out"], cwd=tmp_path, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    result = json.loads((tmp_path / "out").read_text())
    assert (result["baseline"], result["baseline_s"] > 0, result["peak_bytes"]) == ("reference", True, 36)
    assert {name for name in result["env"] if name.startswith("file:")} == {"file:helper.py", "file:test_it.py"}
