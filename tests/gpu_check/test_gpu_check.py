"""The machinery of `make gpu-check`, driven with real commands on the CPU."""

import argparse
import fcntl
import gzip
import json
import math
import os
import re
import subprocess
import sys
import threading
import time
from dataclasses import dataclass

import pytest

from opsuite.cases.suites import load_suite, suite_names
from opsuite.ops import OPS
from scripts import checks, gpu_check, gpu_wheels
from scripts.checks import Benchmark, DeviceProperties, Outcome, Part, Row, Suite
from scripts.stages import Stage, run_stages
from scripts.timebox import ROOT, Job, run_jobs

NO_GPU = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
AMPLE_S = 600


@dataclass
class Script:
    code: str

    def jobs(self, scratch, out, seconds):
        return [Job([sys.executable, "-c", self.code], scratch / "log")]

    def finish(self, jobs, out):
        return Row("script", Outcome.OK if jobs[0].exit_code == 0 else Outcome.FAILED, jobs[0].last_line)


def holding(lock, seconds):
    """A script that fails unless it is the only one with the lock."""
    take = f"file = open({str(lock)!r}, 'w'); fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)"
    return f"import fcntl, time; {take}; print(1); time.sleep({seconds})"


def run(out, *stages):
    return list(run_stages(stages, out, time.monotonic() + AMPLE_S, threading.Event()))


def test_without_a_gpu_it_says_so_and_reports_no_result(tmp_path):
    (tmp_path / "torch.jsonl").write_text("from an earlier run")
    (tmp_path / "notes.txt").write_text("the user's own")
    command = [sys.executable, "scripts/gpu_check.py", tmp_path]
    ended = subprocess.run(command, cwd=ROOT, env=NO_GPU, capture_output=True, text=True)
    assert ended.returncode == 2
    assert ended.stdout.startswith("No backend finds a GPU")
    assert [line.split()[:2] for line in ended.stdout.splitlines()[1:]] == [
        ["cudnn", "FAILED"],
        ["cupy", "FAILED"],
        ["torch", "left"],
    ]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.txt", "summary.txt"]


def test_the_plan_covers_every_suite_and_times_nothing_side_by_side():
    stages = gpu_check.plan(gpu_check.BACKENDS)
    suites = [check for stage in stages for check in stage.checks if isinstance(check, Suite)]
    assert {(s.suite, s.backend) for s in suites} == {(s, b) for s in suite_names() for b in gpu_check.BACKENDS}
    assert {(s.suite, s.backend) for s in suites if s.all_plans} == {("known-bugs", "cudnn"), ("edge", "cudnn")}
    crowded = [check for stage in stages if not stage.alone for check in stage.checks]
    assert not any(isinstance(check, Benchmark) or getattr(check, "timed", False) for check in crowded)


def test_the_plan_runs_every_gpu_test_once():
    planned = [check for stage in gpu_check.plan(gpu_check.BACKENDS) for check in stage.checks]
    files = [ROOT / path for check in planned if isinstance(check, checks.Tests) for path in check.arguments]
    assert sorted(files) == sorted(ROOT.glob("tests/gpu/test_*.py"))


def test_the_default_stages_hold_the_main_job_and_every_kind_of_gpu_call():
    stages = [stage for stage in gpu_check.plan(gpu_check.BACKENDS) if stage.name in gpu_check.DEFAULT_STAGES]
    planned = [check for stage in stages for check in stage.checks]
    files = {path for check in planned if isinstance(check, checks.Tests) for path in check.arguments}
    topics = ("examples", "faults", "graphs", "measures", "reference", "repro", "service", "timing", "torch_cuda")
    assert files == {f"tests/gpu/test_{topic}.py" for topic in topics}
    assert {c.backend for c in planned if isinstance(c, Suite) and c.timed} == {"cudnn", "cupy"}


@pytest.fixture
def run_main(tmp_path, monkeypatch, capsys):
    """The whole command, with the CPU backend passing for a GPU's."""

    def run_main(stages, *arguments):
        monkeypatch.setattr(gpu_check, "probe", lambda *_: [Row("numpy", Outcome.OK, "")])
        monkeypatch.setattr(gpu_check, "plan", lambda *_: stages)
        monkeypatch.setattr(gpu_check.signal, "signal", lambda *_: None)
        monkeypatch.setattr(sys, "argv", ["gpu_check.py", str(tmp_path), *arguments])
        return gpu_check.main(), capsys.readouterr().out

    return run_main


@pytest.mark.slow
def test_a_sound_default_run_exits_0_with_results_that_can_be_committed(run_main, tmp_path):
    stages = [Stage("quick", 1, [Suite("smoke", "numpy")]), Stage("edge", 1, [Script("raise SystemExit(1)")])]
    code, printed = run_main(stages)
    assert (code, printed.splitlines()[-1].split()[:4]) == (0, ["results", "to", "commit", "ok"])
    assert printed.endswith((tmp_path / "summary.txt").read_text())
    assert run_main(stages, "--only", "edge")[0] == 1


@pytest.mark.slow
def test_running_out_of_time_is_said_and_is_no_failure(run_main):
    code, printed = run_main([Stage("quick", 1, [Suite("edge", "numpy", timed=True)])], "--seconds", "0.2")
    assert (code, "2 check(s) did not get through" in printed) == (0, True)


@pytest.mark.parametrize(("ops", "padding"), [(24, 0), (25, 80_000)])
def test_too_few_ops_or_too_many_bytes_are_not_fit_to_commit(tmp_path, ops, padding):
    lines = [{"case": {"op": f"op{number}"}, "status": "pass", "reason": " " * padding} for number in range(ops)]
    (tmp_path / "cupy.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert checks.fit_to_commit([tmp_path / "cupy.jsonl"], cut_short=False).outcome is Outcome.FAILED


def test_the_wheels_cover_the_service_and_leave_out_the_large_libraries():
    names = {re.match(r"[\w-]+", line)[0] for line in gpu_wheels.requirements()}
    assert names >= {"celery", "fastapi", "nvidia-cudnn-frontend", "nvidia-ml-py", "pytest"}
    assert not any(name.startswith(("cupy", "torch", "nvidia-cudnn-cu", "uv", "pip")) for name in names - {"uvicorn"})


def test_the_service_starts_without_the_wheels_that_are_left_out():
    program = "import sys; sys.modules.update(uv=None, pip=None); import app.cli.main, app.cli.up, workers.worker"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_parts_add_up_to_the_suite_and_the_largest_cases_come_last():
    parts = [Suite("large", "cudnn", smallest_first=True, part=Part(number, 3)).cases() for number in (1, 2, 3)]
    assert sorted(case.id for part in parts for case in part) == sorted(case.id for case in load_suite("large"))
    assert all(max(map(math.prod, part[-1].shapes.values())) >= 2**31 for part in parts)


@pytest.mark.parametrize("text", ["0/2", "3/2", "2", "1/21", "-1/2"])
def test_a_part_that_does_not_exist_is_refused(text):
    with pytest.raises(argparse.ArgumentTypeError, match="2/3"):
        gpu_check.parse_part(text)


def test_device_properties_that_cannot_be_read_leave_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    (row,) = run(tmp_path, Stage("quick", 1, [DeviceProperties()]))
    assert (row.outcome, (tmp_path / DeviceProperties.FILE).exists()) == (Outcome.FAILED, False)
    assert "cudnn" in row.detail.lower()


def test_shards_add_up_to_the_suite(tmp_path):
    (row,) = run(tmp_path, Stage("quick", 1, [Suite("smoke", "numpy", shards=2)]))
    cases = [case.canonical for case in load_suite("smoke")]
    kept = [json.loads(line)["case"] for line in (tmp_path / "numpy.jsonl").read_text().splitlines()]
    detail = f"{len(cases)} of {len(cases)} cases, {len(cases)} pass; {len(OPS)} ops pass"
    assert row == ("smoke on numpy", Outcome.OK, detail)
    assert sorted(map(json.dumps, kept)) == sorted(map(json.dumps, cases))


def test_it_goes_on_past_failures_and_keeps_their_logs(tmp_path):
    broken = Stage("first", 1, [Suite("smoke", "nonesuch"), Script("raise SystemExit('broken')")])
    rows = run(tmp_path, broken, Stage("second", 1, [Script("print('fine')")], alone=True))
    assert [row.outcome for row in rows] == [Outcome.FAILED, Outcome.FAILED, Outcome.OK]
    assert "unknown backend" in rows[0].detail
    assert "broken\n" in (tmp_path / "log.txt").read_text()


def test_a_stage_that_hangs_leaves_the_next_its_time(tmp_path):
    hanging = Stage("hangs", 1, [Script("import time; time.sleep(1e6)")])
    rows = run(tmp_path, hanging, Stage("next", AMPLE_S * 2, [Script("print('ran')")]))
    assert [(row.outcome, row.detail) for row in rows] == [(Outcome.FAILED, ""), (Outcome.OK, "ran")]


def test_checks_that_must_be_alone_never_overlap(tmp_path):
    lock = holding(tmp_path / "lock", 0.2)
    rows = run(tmp_path, Stage("timed", 1, [Script(lock)] * 3, alone=True))
    assert [row.outcome for row in rows] == [Outcome.OK] * 3


def test_stopping_ends_a_job_and_its_children_and_starts_no_more(tmp_path):
    child = [sys.executable, "-c", holding(tmp_path / "lock", 1e6)]
    parent = Job([sys.executable, "-c", f"import subprocess; subprocess.run({child})"], tmp_path / "a")
    later, stop = Job([sys.executable, "-c", "print(2)"], tmp_path / "b"), threading.Event()
    stop.is_set = lambda: bool(parent.output)
    run_jobs([parent, later], 1, time.monotonic() + AMPLE_S, stop)
    with (tmp_path / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # free only once the child is dead
    assert (parent.exit_code, parent.last_line, later.exit_code, later.output) == (None, "1", None, "")


@pytest.mark.parametrize(
    ("status", "known_issue", "outcome"),
    [("pass", None, Outcome.PARTIAL), ("crash", None, Outcome.FAILED), ("crash", {"url": "a bug"}, Outcome.PARTIAL)],
)
def test_a_suite_cut_short_keeps_its_whole_lines(tmp_path, status, known_issue, outcome):
    result = {"case": {"op": "relu"}, "status": status, "variant": None, "known_issue": known_issue}
    suite, line = Suite("smoke", "cupy"), json.dumps(result) + "\n"
    jobs = suite.jobs(tmp_path, tmp_path, 1)
    jobs[0].log.with_suffix(".jsonl").write_text(line + line[:9])
    assert suite.finish(jobs, tmp_path).outcome is outcome
    assert (tmp_path / "cupy.jsonl").read_text() == line


@pytest.mark.parametrize(
    ("body", "needs", "outcome"),
    [
        ("pass", "a tool", Outcome.OK),
        ("assert False", "a tool", Outcome.FAILED),
        ("pytest.skip()", "a tool", Outcome.LEFT_OUT),
        ("pytest.skip()", None, Outcome.FAILED),
    ],
)
def test_tests_are_ok_only_if_some_passed_and_none_failed(tmp_path, body, needs, outcome):
    (tmp_path / "test_it.py").write_text(f"import pytest\ndef test_it(): {body}\n")
    (row,) = run(tmp_path, Stage("tests", 1, [checks.Tests("tests", (str(tmp_path / "test_it.py"),), needs)]))
    assert row.outcome is outcome


def test_large_results_are_compressed(tmp_path, monkeypatch):
    monkeypatch.setattr(gpu_check, "LARGEST_PLAIN_FILE", 5)
    (tmp_path / "cudnn.jsonl").write_text("123456")
    (tmp_path / "cupy.jsonl").write_text("1234")
    gpu_check.compress_large_results(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cudnn.jsonl.gz", "cupy.jsonl"]
    assert gzip.decompress((tmp_path / "cudnn.jsonl.gz").read_bytes()) == b"123456"


def test_the_benchmark_gives_each_missing_tool_an_empty_column_and_a_cause(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    (row,) = run(tmp_path, Stage("benchmark", 1, [Benchmark()], alone=True))
    columns = json.loads((tmp_path / "timing.json").read_text())["tools"]
    assert row[1:] == (Outcome.FAILED, "0 target(s) met, 0 missed, 3 not measured")
    assert [(column["rounds"], column["cause"][:8]) for column in columns.values()] == [([], "Missing:")] * 4
