import subprocess
import sys

import pytest

from opsuite.version import __version__
from tests.opsuite.support import suite

SOFTMAX = {"op": "softmax", "x": [64, 1000]}


@pytest.mark.parametrize("name", ["smoke", "known-bugs"])
@pytest.mark.slow
def test_the_small_suites_pass_on_numpy(check, name):
    checked = check("--no-timing", suite=name, backend="numpy")
    assert [(r["case"], r["status"]) for r in checked.results] == [(c.canonical, "pass") for c in suite(name)]
    assert {result["median_s"] for result in checked.results} == {None}
    assert checked.code == 0


def test_a_result_says_what_ran_where_and_how_fast(check):
    (result,) = check(cases=[SOFTMAX], backend="numpy").results
    assert result["device"].startswith("CPU: ")
    assert (result["ran"], result["output_shapes"]) == ("numpy array code for softmax", [[64, 1000]])
    assert result["env"].keys() >= {"host", "numpy", "cpu_threads"}
    assert result["env"]["opwatch"] == __version__
    assert result["measured_at"].endswith("Z")
    timing, rates = result["timing"], result["throughput"]
    assert 0 < timing["min_s"] <= timing["low_s"] <= result["median_s"] <= timing["high_s"]
    assert timing["method"] == "cpu_wall_clock"
    assert rates["gbps"] == pytest.approx(2 * 64 * 1000 * 4 / result["median_s"] / 1e9)
    assert rates["tflops"] == pytest.approx(5 * 64 * 1000 / result["median_s"] / 1e12)
    shares = rates["gbps"] / rates["peak_gbps"], rates["tflops"] / rates["peak_tflops"]
    assert rates["roofline_share"] == pytest.approx(max(shares))


@pytest.mark.parametrize("backend", ["cudnn", "cupy"])
def test_without_a_gpu_every_case_is_skipped_and_nothing_is_green(check, backend):
    checked = check(suite="known-bugs", backend=backend)
    assert [result["status"] for result in checked.results] == ["skipped"] * len(suite("known-bugs"))
    (reason,) = {result["reason"] for result in checked.results}
    assert "NVIDIA GPU" in reason or "CuPy cannot be imported" in reason
    assert f"Nothing was executed: {reason}" in checked.output
    assert checked.code == 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"suite": "smok"}, "suite: unknown suite 'smok'; did you mean 'smoke'?"),
        ({"suite": "absent.toml"}, "absent.toml: cannot be read"),
        ({"suite": "smoke", "backend": "cuddn"}, "backend: unknown backend 'cuddn'"),
        ({"suite": "smoke", "timeout": 0}, "--timeout"),
        ({"suite": "smoke", "plugin": "absent.py"}, "absent.py: there is no such Python file"),
        ({"suite": "smoke", "cases": [SOFTMAX]}, "exactly one"),
        ({}, "exactly one"),
        ({"cases": []}, "one or more cases"),
        ({"cases": [SOFTMAX, SOFTMAX | {"axes": 1}]}, "cases.json: cases[1].axes"),
        ({"cases": [{"op": "swiglu", "x": [3]}], "plugin": "examples/new_op.py"}, "x: its last size must be even"),
    ],
)
def test_bad_usage_exits_with_2_and_writes_nothing(check, tmp_path, options, words):
    checked = check(**{"backend": "numpy"} | options)
    assert words in checked.output
    assert "Traceback" not in checked.output
    assert checked.code == 2
    assert not (tmp_path / "results.jsonl").exists()


def test_results_never_overwrite_the_cases(check, tmp_path):
    assert check(cases=[SOFTMAX], backend="numpy", out=tmp_path / "cases.json").code == 2
    assert "softmax" in (tmp_path / "cases.json").read_text()


def test_opsuite_needs_none_of_the_services_packages():
    code = (
        "import sys, opsuite.__main__, opsuite.runner.child; print(*{name.partition('.')[0] for name in sys.modules})"
    )
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in imported
    assert not {"app", "workers", "fastapi", "pydantic", "sqlalchemy", "celery", "cupy", "torch"} & set(imported)


def test_op_and_dtype_narrow_a_suite(check):
    narrowed = check(
        "--no-timing", "--op", "lrn", "--op", "conv2d", suite="known-bugs", backend="numpy", dtype="float32"
    )
    assert {(line["case"]["op"], line["case"].get("dtype")) for line in narrowed.results} == {
        ("lrn", None),
        ("conv2d", None),
    }
    misspelt = check(suite="smoke", backend="numpy", op="sofmax")
    assert (misspelt.code, "did you mean 'softmax'" in misspelt.output) == (2, True)


def test_the_ops_that_a_backend_lacks_take_one_line(check, write_plugin):
    plugin = write_plugin("mine.kernel('tanh', widen=4)(lambda x: np.tanh(x))")
    checked = check("--no-timing", suite="smoke", backend="mine", plugin=plugin)
    lacking = sum(line["status"] == "unsupported" for line in checked.results)
    assert (checked.code, lacking > 50, len(checked.output.splitlines()) < 15) == (0, True, True)
    assert f"The backend has no kernel for {lacking} case(s). It lacks " in checked.output
    assert "judged with a custom tolerance (bound widened 4×)" in checked.output
