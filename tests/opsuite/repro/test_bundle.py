"""The bundle that a server makes."""

import ast
import io
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from opsuite.errors import NoBundle
from opsuite.repro.bundle import make_bundle
from opsuite.repro.report import write_report
from opsuite.repro.series_history import SeriesHistory
from opsuite.repro.trial import KEPT_LOG_BYTES, try_script
from opsuite.results import Fault, Status
from tests.opsuite.repro.bundles import ROOT, result_of, run_in_this_process, run_script, unpack

RELU = {"op": "relu", "x": [3, 5]}
HOSTILE = '\'"""\n`````\n# <img src=x> | [a](b) \\\x1b[2J\ud800\nraise SystemExit(0)'


def wrong_values(case):
    return result_of(case, "numpy", Status.FAIL, faults=[Fault.WRONG_VALUE])


def test_it_loads_no_backends_library():
    program = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["torch", "cupy", "cudnn", "cuda", "opsuite.backends.plugins"]))
        from opsuite.repro.bundle import make_bundle
        from tests.opsuite.repro.bundles import result_of
        for backend in ("cudnn", "cupy", "torch", "mine"):
            for op in ("layer_norm.backward", "sum", "softmax.backward"):
                print(make_bundle(result_of({"op": op, "x": [4, 8]}, backend)).name)
        assert "libcud" not in open("/proc/self/maps").read() if sys.platform == "linux" else True
    """
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert (done.stderr, len(done.stdout.split())) == ("", 12)


def test_the_zip_says_that_it_has_not_run_and_where_the_plugin_goes(tmp_path):
    case = {"op": "bce_with_logits", "logits": [3]}
    env = {"host": "secret-host", "numpy": "2.1"}
    result = result_of(case, "five-bugs", Status.ERROR, ran="five_bugs.bce_that_needs_scalars", env=env)
    bundle = make_bundle(result, SeriesHistory(last_good={"numpy": "1.9"}, first_bad={"numpy": "2.0"}))
    zipfile.ZipFile(io.BytesIO(bundle.zipped())).extractall(tmp_path)
    folder = tmp_path / bundle.name
    report = (folder / "report.md").read_text()
    assert "**The script has not been run**" in report
    assert "| `numpy` | `1.9` | `2.0` | `2.1` |" in report
    assert not any(b"secret-host" in content for content in bundle.files.values())

    missing = run_script(folder)
    assert (missing.code, f"at {folder}/plugin/five_bugs.py" in missing.output) == (2, True)
    assert "```sh\npython repro.py path/to/five_bugs.py\n" in report
    assert run_script(folder, ROOT / "examples/five_bugs.py").faults == {"error"}
    (folder / "plugin").mkdir()
    (folder / "plugin/five_bugs.py").write_bytes((ROOT / "examples/five_bugs.py").read_bytes())
    assert run_script(folder).faults == {"error"}


def test_a_missing_library_is_not_the_bug(tmp_path):
    folder = unpack(make_bundle(result_of(RELU, "torch")), tmp_path)
    runs = [run_script(folder, without=[library]) for library in ("torch", "ml_dtypes")]
    shutil.rmtree(folder / "support")  # which also shows that these tests' scripts can find no other opwatch
    runs.append(run_script(folder))
    assert [(ran.code, ran.faults) for ran in runs] == [(2, set())] * 3
    assert "No module named 'opsuite'" in runs[-1].output


@pytest.mark.parametrize("backend", [HOSTILE, "cudnn"], ids=["plugin", "cudnn"])
def test_text_stays_text(backend):
    def bundle_with(text):
        named = {"variant": text} if backend == HOSTILE else {}
        texts = dict.fromkeys(("device", "reason", "ran", "measured_at"), text)
        result = result_of(RELU, text if backend == HOSTILE else backend, env={text: text}, **texts, **named)
        return make_bundle(result, SeriesHistory(last_good={text: "1"}, first_bad={text: text}))

    def structure(bundle):
        script = [type(node) for node in ast.walk(ast.parse(bundle.files["repro.py"]))]
        prose = re.sub(r"(?ms)^(`{3,})\w*\n.*?^\1$", "", bundle.files["report.md"].decode())
        return (
            script,
            re.sub(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)", "", prose),
            [line.count("|") for line in prose.split("\n") if line[:1] == "|"],
        )

    hostile = bundle_with(HOSTILE)
    assert structure(hostile) == structure(bundle_with("plain"))
    assert re.fullmatch(r"[\w-]+", hostile.name, re.ASCII)
    assert b"\x1b" not in hostile.files["report.md"]


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (result_of(RELU, "numpy", Status.SKIPPED), "nothing ran"),
        (result_of(RELU, "numpy", Status.PASS, median_s=1.0), "the case passed"),
        (result_of({"op": "bce_with_logits", "logits": [3]}, "cudnn"), "has no kernel"),
        (result_of(RELU | {"dtype": "float64"}, "cudnn"), "makes no call"),
        (result_of({"op": "softmax", "x": [3]}, "cudnn", variant="fast"), "has no plan 'fast'"),
        (replace(result_of(RELU, "nvbench"), case={"benchmark": "copy"}), "another tool's benchmark"),
        (replace(result_of(RELU, "numpy"), case={"op": "relu", "x": []}), "not valid"),
        (replace(result_of(RELU, "numpy"), case={"op": "my_op"}), "unknown op"),
    ],
)
def test_a_refusal_says_why(result, message):
    with pytest.raises(NoBundle, match=message):
        make_bundle(result)


@pytest.mark.parametrize(
    "case",
    [
        {"op": "relu", "x": [2**20, 2**19]},
        {"op": "matmul", "a": [800, 800], "b": [800, 800]},
        {"op": "max_pool2d", "x": [1, 1, 1, 1], "kernel": 999, "padding": 499},
    ],
)
def test_a_case_of_any_size_makes_a_small_bundle(case):
    assert len(make_bundle(wrong_values(case)).zipped()) < 2**20


def test_a_large_cases_script_draws_its_own_inputs(tmp_path, write_plugin):
    bundle = make_bundle(result_of({"op": "relu", "x": [2**19]}, "mine", Status.FAIL, faults=[Fault.WRONG_VALUE]))
    kernel = "@mine.kernel('relu')\ndef relu(x, *, out):\n    np.maximum(x, 0, out=out)\n    out[-1] += {}"
    folder = unpack(bundle, tmp_path / "bundle")
    assert run_script(folder, write_plugin(kernel.format(1))).faults == {"wrong_value"}
    assert run_script(folder, write_plugin(kernel.format(0))).code == 0
    small, large = (wrong_values({"op": "tanh", "x": [size]}) for size in (2**17, 2**19))
    assert ["inputs0.npz" in make_bundle(result).files for result in (small, large)] == [True, False]
    assert run_in_this_process(large).code == 0


def test_a_case_that_does_not_fit_cannot_run():
    ran = run_in_this_process(wrong_values({"op": "relu", "x": [2**20, 2**19]}))
    assert (ran.code, "GiB of host memory" in ran.output) == (2, True)


def test_a_bundle_carries_the_whole_op_suite_unchanged():
    files = make_bundle(wrong_values(RELU)).files
    ours = [path for path in (ROOT / "opsuite").rglob("*.*") if path.suffix not in (".pyc", ".typed")]
    assert "judge.py" in {path.name for path in ours}
    assert [path for path in ours if files.get(f"support/{path.relative_to(ROOT)}") != path.read_bytes()] == []


def test_a_slowdown_of_any_size_makes_a_small_bundle():
    result = result_of({"op": "matmul", "a": [2**17, 2**17], "b": [2**17, 64]}, "cupy", Status.PASS, median_s=0.003)
    bundle = make_bundle(result, SeriesHistory(before_s=0.002))
    assert len(bundle.zipped()) < 2**20
    assert "it takes 3 ms, 1.50× as long" in bundle.files["report.md"].decode()


def test_cudnns_log_is_captured_trimmed_and_quoted(tmp_path):
    # This script writes the log where cuDNN is told to.
    (tmp_path / "repro.py").write_text(
        "import os\nassert os.environ['CUDNN_LOGLEVEL_DBG'] == '3'\n"
        "with open(os.environ['CUDNN_LOGDEST_DBG'], 'w') as log: log.write('a call\\n' * 10**6 + 'the last call')"
    )
    result = result_of(RELU, "cudnn")
    report = write_report(result, SeriesHistory(), "", try_script(tmp_path, result)).decode()
    assert "a call\nthe last call\n```" in report
    assert (tmp_path / "cudnn.log").stat().st_size < 2.1 * KEPT_LOG_BYTES


def test_a_plugin_can_import_any_name_of_opwatch_and_its_internals(tmp_path, write_plugin):
    plugin = write_plugin("""
        from opwatch import *
        from opsuite.numerics.dtypes import store
        assert all("/bundle/support/" in each.__code__.co_filename for each in (assert_correct, store))
        mine.kernel("relu")(lambda x: x)
    """)
    folder = unpack(make_bundle(result_of(RELU, "mine")), tmp_path / "bundle")
    assert run_script(folder, plugin).faults == {"wrong_value"}


@pytest.mark.parametrize(
    ("case", "backend", "call"),
    [
        (RELU, "torch", "return torch.nn.functional.relu(x)"),
        ({"op": "layer_norm.backward", "x": [4, 8]}, "torch", "torch.nn.functional.layer_norm(x, weight.shape"),
        (RELU, "cupy", "return xp.maximum(x, 0)"),
        ({"op": "matmul", "a": [4, 8], "b": [8, 4]}, "cupy", "cupy.matmul(a, b, out=y)"),
        ({"op": "conv2d", "x": [2, 8, 6, 6], "w": [8, 8, 3, 3]}, "cudnn", "graph.ops.conv_fprop(image=x, weight=w"),
        ({"op": "max_pool2d", "x": [2, 3, 6, 5], "kernel": 3}, "cudnn", "'cudnnPoolingForward', pooling_desc"),
    ],
)
def test_the_report_shows_the_librarys_own_call(case, backend, call):
    assert call in make_bundle(result_of(case, backend)).files["report.md"].decode()
