import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from opsuite import demo
from opsuite.repro.bundle import make_bundle
from opsuite.results import Fault, Status
from tests.opsuite.repro.bundles import ROOT, result_of, run_script, unpack

RELU = {"op": "relu", "x": [3, 5]}
SOUND = "out[...] = np.maximum(x, 0)"
REPRODUCED = "**The script reproduced the fault**"


def relu(body):
    return f"@mine.kernel('relu')\ndef relu(x, *, out):\n    {body}\n"


@pytest.mark.slow
def test_the_example_plugins_bugs_reproduce_without_opwatch(check, repro):
    plugin = ROOT / "examples/five_bugs.py"
    cases = [
        {"op": "conv2d", "x": [1, 1, 5, 3], "w": [1, 1, 1, 7], "padding": 5},
        {"op": "lrn", "x": [2, 7, 3, 3], "size": 15, "alpha": 1.0},
        {"op": "lrn", "x": [2, 7, 3, 3], "size": 3},
    ]
    written = repro(check(cases, "five-bugs", plugin), "--plugin", plugin)
    assert (written.code, [REPRODUCED in report for report in written.reports]) == (0, [True, True])
    assert not list(written.folders[1].rglob("*.pyc"))  # they name this machine's folders
    ran = run_script(written.folders[1])
    assert (ran.code, ran.faults) == (1, {"wrong_value", "out_of_bounds"})


@pytest.mark.slow
def test_an_error_a_crash_and_a_hang_fail_the_script_until_they_are_fixed(check, repro, write_plugin):
    ways = "[lambda: 1 / 0, lambda: ctypes.string_at(0), lambda: os._exit(0), lambda: time.sleep(600)]"
    plugin = write_plugin(relu(f"{ways}[x.size]()"))
    results = check([{"op": "relu", "x": [size]} for size in range(3)], "mine", plugin)
    results += check([{"op": "relu", "x": [3]}], "mine", plugin, timeout_s=1)
    written = repro(results, "--plugin", plugin)
    verdicts = [line.partition(": ")[2] for line in written.output.splitlines()]
    assert verdicts == [f"reproduced ({fault})" for fault in ("error", "crash", "crash", "timeout")]
    assert [run_script(folder, write_plugin(relu(SOUND))).code for folder in written.folders] == [0] * 4


def test_the_script_shows_what_the_kernel_printed_and_raised_with_or_without_a_child_process(write_plugin, tmp_path):
    folder = unpack(make_bundle(result_of(RELU, "mine")), tmp_path / "bundle")
    plugin = write_plugin(relu("print('parent', os.getppid()); {}['key']"))
    for arguments, is_our_child in (([plugin], False), (["--here", plugin], True)):
        ran = run_script(folder, *arguments)
        assert (ran.code, ran.faults, 'kernels.py", line 7, in relu' in ran.output) == (1, {"error"}, True)
        assert ("parent " in ran.output, f"parent {os.getpid()}\n" in ran.output) == (True, is_our_child)
    assert run_script(folder, write_plugin("ctypes.string_at(0)")).code == 2  # no kernel was called


def test_a_small_case_runs_on_its_stored_inputs(repro, write_plugin):
    written = repro([result_of(RELU, "mine")], "--plugin", write_plugin(relu(f"{SOUND} + (x == 77)")))
    (folder,) = written.folders
    assert "it found nothing wrong" in written.output
    np.savez(folder / "inputs0.npz", x=np.full((3, 5), 77, np.float32))
    assert run_script(folder, "--here").faults == {"wrong_value"}
    np.savez(folder / "inputs0.npz", x=np.zeros(4))
    ran = run_script(folder, "--here")
    assert (ran.code, "inputs0.npz does not fit this case" in ran.output) == (2, True)


def test_a_script_that_finds_nothing_or_something_else_is_reported_as_such(repro, write_plugin):
    plugin = write_plugin(relu(f"assert x.ndim > 1; {SOUND}"))
    results = [
        result_of(RELU, "mine", Status.FAIL, faults=[Fault.WRONG_VALUE]),
        result_of({"op": "relu", "x": [3]}, "mine", Status.FAIL, faults=[Fault.WRONG_VALUE]),
        result_of({"op": "relu", "x": [4]}, "mine", Status.ERROR, reason="KeyError: 4"),
    ]
    written = repro(results, "--plugin", plugin)
    assert [line.partition(": ")[2] for line in written.output.splitlines()] == [
        "did not reproduce (it found nothing wrong)",
        "did not reproduce (it found error instead)",
        "did not reproduce (it raised a different error, AssertionError: (kernels.py, line 7))",
    ]
    assert all("**The script did not reproduce the fault**" in report for report in written.reports)


@pytest.mark.slow
def test_a_plugins_own_op_variant_workspace_and_siblings_travel(check, repro, tmp_path):
    plugin = tmp_path / "kernels.py"
    (tmp_path / "helper.py").write_text("def spoil(out):\n    out[-1] += 1\n")
    (tmp_path / "private.py").write_text("SECRET = 1\n")
    plugin.write_text(
        (ROOT / "examples/new_op.py").read_text()
        + "\n@mine.kernel(swiglu, variant='a \"bad\" one', workspace=lambda x, beta: x[0])\n"
        + "def bad(x, *, out, workspace):\n    import helper\n    assert workspace.shape == (3,)\n"
        + "    assert x.dtype.name == 'bfloat16' and x.ctypes.data % 256 == 2\n"
        + "    whole(x, out=out, beta=1)\n    helper.spoil(out)\n"
    )
    case = {"op": "swiglu", "x": [3, 8], "dtype": "bfloat16", "layout": "misaligned"}
    results = check([case], "mine", plugin, all_plans=True)
    (folder,) = repro(results, "--plugin", plugin).folders
    assert sorted(path.name for path in (folder / "plugin").iterdir()) == ["helper.py", "kernels.py"]
    assert run_script(shutil.move(folder, tmp_path / "elsewhere")).faults == {"wrong_value"}
    (without_plugin,) = repro(results).folders
    assert (run_script(without_plugin).code, run_script(without_plugin, plugin).faults) == (2, {"wrong_value"})


def test_the_default_is_pinned_by_its_variant_where_two_share_a_name(check, repro, write_plugin):
    plugin = write_plugin("""
        def make(scale):
            def relu(x):
                if scale == 1:
                    raise Unsupported("not this shape")
                return np.maximum(x, 0) * np.float32(scale)
            return relu
        for scale in (1, 2):
            mine.kernel("relu", variant=f"times {scale}")(make(scale))
    """)
    (result,) = check([RELU], "mine", plugin)
    from_the_first_release = replace(result, kernel_variant=None)
    written = repro([result, from_the_first_release], "--plugin", plugin)
    assert written.output.count("reproduced (wrong_value)") == 2
    assert "- Variant: `times 2`" in written.reports[0]


def test_an_installed_plugin_is_imported_by_its_name_and_not_copied(repro, write_plugin, tmp_path, monkeypatch):
    site = tmp_path / "site-packages"
    for folder in ("mylib", "mylib-1.dist-info"):
        (site / folder).mkdir(parents=True)
    write_plugin(relu("out[...] = x")).rename(site / "mylib/__init__.py")
    (site / "mylib-1.dist-info/METADATA").write_text("Name: mylib\nVersion: 1\n")
    (site / "mylib-1.dist-info/entry_points.txt").write_text("[opwatch.backends]\nmine = mylib:mine\n")
    monkeypatch.setenv("PYTHONPATH", str(site))
    written = repro([result_of(RELU, "mine", Status.FAIL, faults=[Fault.WRONG_VALUE])])
    assert (REPRODUCED in written.reports[0], (written.folders[0] / "plugin").exists()) == (True, False)


def test_the_demos_bundle_carries_its_plugin(check, tmp_path):
    plugin = tmp_path / demo.FILE
    plugin.write_bytes(demo.source_of(2))
    (result,) = check([{"op": "softmax", "x": [4, 100], "values": "large"}], demo.BACKEND, plugin)
    bundle = make_bundle(result)
    assert b"```sh\npython repro.py\n" in bundle.files["report.md"]
    assert run_script(unpack(bundle, tmp_path / "bundle")).faults == {"wrong_value"}


def test_an_op_from_a_pytorch_reference_reproduces_without_opwatch(check, repro, tmp_path):
    pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")
    (tmp_path / "mine.py").write_text(
        "import opwatch, torch\n"
        "op = opwatch.torch_op('scale', lambda x, by: x.mul_(by), lambda n: (torch.randn(n), 3), mutates='x')\n"
        "mine = opwatch.Backend('mine', 'torch')\n"
        "mine.kernel(op)(lambda x, by: x.mul_(by + 1))\n"
    )
    results = check([{"op": "scale", "n": 5}], "mine", tmp_path / "mine.py")
    ran = run_script(unpack(make_bundle(results[0]), tmp_path / "bundle"), tmp_path / "mine.py")
    assert (ran.faults, results[0].reason in ran.output) == ({"wrong_value"}, True)


def test_a_plugin_on_tensors_keeps_its_dtype_and_strides(write_plugin):
    pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")
    plugin = write_plugin(relu("assert (x.stride(), x.element_size()) == ((10, 2), 2); out.copy_(x.relu_())"), "torch")
    result = result_of(RELU | {"dtype": "bfloat16", "layout": "strided"}, "mine", env={"torch": "2"})
    ran = run_script(unpack(make_bundle(result), plugin.parent / "bundle"), plugin)
    assert ran.faults == {"input_modified"}


@pytest.mark.slow
def test_a_slowdown_comes_from_the_earlier_results_in_the_file(check, repro, write_plugin):
    plugin = write_plugin(relu(SOUND))
    (passed,) = check([RELU], "mine", plugin)
    # A sleep never ends early, and a call without one is thousands of times below the limit.
    series = [(0.008, "1"), (0.008, "2"), (0.05, "3"), (0.05, "4")]
    results = [replace(passed, median_s=seconds, env={"library": version}) for seconds, version in series]
    assert "Nothing in found.jsonl went wrong" in repro(results).output
    assert "no earlier result of its series is known to be faster" in repro(results, "--line", 2).output

    written = repro(results, "--line", 4, "--plugin", write_plugin(relu(f"time.sleep(0.03); {SOUND}")))
    assert "reproduced (slow)" in written.output
    assert "| `library` | `2` | `3` | `4` |" in written.reports[0]
    assert run_script(written.folders[0], write_plugin(relu(SOUND))).code == 0
    elsewhere = repro([replace(result, device="H100") for result in results], "--line", 4, "--plugin", plugin)
    assert "could not be run here (the times were measured on H100" in elsewhere.output


def test_a_page_of_the_api_gives_the_versions_and_nothing_is_overwritten(repro):
    good, bad = (result_of(RELU, "mine", status, env={"cudnn": v}) for status, v in (("pass", "9.1"), ("crash", "9.2")))
    page = {"items": [good.to_json() | {"id": 1}, bad.to_json() | {"id": 2}], "next": None}
    (first,) = repro(json.dumps(page, indent=2).encode()).folders
    assert "| `cudnn` | `9.1` | `9.2` | `9.2` |" in (first / "report.md").read_text()
    (first / "report.md").write_text("my notes")

    minimal = {"case": RELU, "backend": "mine", "device": "CPU", "status": "crash"}
    again = repro(b"\xef\xbb\xbf\r\n" + json.dumps(minimal).encode() + b"\r\n\r\n")
    assert again.reports[0] == "my notes"
    assert "**The script could not be run**" in again.reports[1]
    assert "put the file that defines the backend 'mine' at" in again.output


def test_an_unchecked_or_excluded_pass_is_not_the_last_good_version(repro):
    def line(status, version, **more):
        return result_of(RELU, "mine", status, env={"cudnn": version}).to_json() | more

    lines = [line("pass", "9.1"), line("pass", "9.2", checked=False), line("pass", "9.2", excluded=True)]
    (report,) = repro(json.dumps({"items": [*lines, line("fail", "9.2")]}).encode()).reports
    assert "| `cudnn` | `9.1` | `9.2` | `9.2` |" in report


LINE = json.dumps(result_of(RELU, "numpy", Status.FAIL, faults=[Fault.WRONG_VALUE]).to_json())


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("", [], "holds no results"),
        (f"{LINE}\n{LINE[:40]}", [], "line 2 column"),
        (json.dumps([RELU]), [], "line 1: case: is missing"),
        (f"{LINE}\n\n7", [], "line 3: must be a result"),
        (LINE.replace('"fail"', '"broken"'), [], "status: must be one of"),
        (LINE.replace('"env": {}', '"env": [1]'), [], "env: must be an object"),
        (LINE, ["--line", 3], "there is no result on line 3"),
        (LINE, ["--out", "found.jsonl"], "--out: cannot make a folder"),
        (LINE, ["--plugin", "absent.py"], "there is no such Python file"),
        (LINE.replace("[3, 5]", "[]"), [], "no bundle for line 1: the case is not valid"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing_behind(repro, content, arguments, message):
    written = repro(content.encode(), *arguments)
    assert (written.code, written.folders) == (2, [])
    assert message in written.output


def test_a_bundle_carries_the_users_loaded_files_and_the_variables_that_matter(
    check, repro, write_plugin, tmp_path, monkeypatch
):
    elsewhere = tmp_path / "src"
    (elsewhere / "mylib").mkdir(parents=True)
    for name in ("mylib/__init__.py", "mylib/late.py", "private.py"):
        (elsewhere / name).write_text("ZERO = 0\n")
    imports_late = "import mylib.late; out[...] = x + mylib.late.ZERO"
    plugin = write_plugin("os.environ['TRITON_INTERPRET']\n" + relu(imports_late))
    monkeypatch.setenv("PYTHONPATH", f"{ROOT}:{elsewhere}")
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    monkeypatch.setenv("HF_TOKEN", "hf_hunter2")
    (result,) = check([RELU], "mine", plugin)
    monkeypatch.delenv("TRITON_INTERPRET")
    claimed = {"$LD_PRELOAD": "/evil.so", "file:../kernels.py": "0", "file:/etc/passwd": "0", "file:os.py": "0"}
    (folder,) = repro([replace(result, env=result.env | claimed)], "--plugin", plugin).folders
    shutil.rmtree(elsewhere)

    carried = {path.relative_to(folder / "plugin").as_posix() for path in (folder / "plugin").rglob("*.py")}
    assert carried == {"kernels.py", "mylib/__init__.py", "mylib/late.py"}
    assert run_script(folder).faults == {Fault.WRONG_VALUE}
    assert "LD_PRELOAD" not in (folder / "repro.py").read_text()
    assert not [path for path in folder.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]
