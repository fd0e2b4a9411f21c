"""Whose time is whose, the forms that a trace's file takes, and the suite that it makes."""

import gzip
import io
import json
import re
import subprocess
import sys
import tomllib

import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from app.imports.traces.trace import LAUNCHED_EARLIER, NO_OPERATOR, read_trace
from opsuite.cases.suites import read_suite
from opsuite.errors import InputError
from tests.app.imports.traces.made_up import (
    HEADER,
    VECTOR,
    event,
    kernel,
    launch,
    operator,
    read,
    real,
    relus,
    trace_bytes,
)


def times(trace):
    return {
        (t.call.operator, *sorted(t.times.kernels)): (t.times.calls, t.times.nanoseconds / 1000) for t in trace.calls
    }


def test_each_kernel_goes_to_one_call():
    events = [
        event("user_annotation", "ProfilerStep#3", 0, 900),
        operator("aten::relu", 10, 10, 1),
        operator("aten::clamp_min", 11, 8, 2),
        operator("my::outer", 20, 50, 3),
        operator("my::inner", 30, 10, 4),
        operator("my::other_thread", 0, 55, 5, thread=2),
        kernel("inside an op", 1, external=2),
        kernel("innermost", 2, external=4),
        *(launch(50, 100), kernel("by its launch", 4, correlation=100)),
        *(launch(80, 101), kernel("graph", 8, correlation=101), kernel("graph", 16, correlation=101)),
        *(launch(60, 5), kernel("id by coincidence", 32, external=5, correlation=5, start=61)),
        kernel("left over", 64, correlation=4, start=15),
        kernel("launch not recorded", 128, correlation=102),
        event("gpu_user_annotation", "ProfilerStep#3", 0, 900),
    ]
    for order in (events, events[::-1]):
        assert times(trace := read(order)) == {
            ("aten::relu", "inside an op"): (1, 1),
            ("my::inner", "innermost"): (1, 2),
            ("my::outer", "by its launch", "id by coincidence"): (1, 36),
            (NO_OPERATOR, "graph"): (2, 24),
            (NO_OPERATOR, "left over"): (1, 64),
            (NO_OPERATOR, "launch not recorded"): (1, 128),
        }
        assert (trace.steps, trace.coverage) == (1, 1 / 255)
        assert [timed.times.kernels for timed in trace.calls if timed.benchmark == LAUNCHED_EARLIER] == [{"left over"}]


def test_ids_that_repeat_count_nothing_twice():
    steps = [(operator("aten::relu", start, 5, 1), kernel("k", 3, 1, start=start + 9)) for start in (0, 100, 200)]
    assert times(read([each for step in steps for each in step])) == {("aten::relu", "k"): (3, 9)}


def test_pytorch_1s_spelling():
    start, inputs = 1_650_000_000_000_000, {"Input Dims": [[5], [3, 4], [4, 5], [], []]}
    inputs["Input type"] = ["float"] * 3 + ["Scalar"] * 2
    events = [
        event("Operator", "aten::addmm", start, 9, **inputs, **{"External id": 4}),
        event("Kernel", "sgemm", start + 20, 7, "stream 7", correlation=40, **{"external id": 4}),
    ]
    trace = read_trace(io.BytesIO(json.dumps({"traceEvents": events}).encode()))
    (timed,) = trace.calls
    assert (timed.mapped.cases[0].label, trace.started.year) == ("linear x=3×4 w=5×4 bias=[5]", 2022)
    assert "taken to be 1" in timed.mapped.left_out[0]


@pytest.mark.parametrize(("name", "dtype"), [("ampere_sgemm", "float32"), ("sm90_xmma_gemm_f32f32_tf32f32", "tf32")])
def test_the_kernels_name_tells_tf32(name, dtype):
    inputs = {"Input Dims": [[3, 4], [4, 5]], "Input type": ["float"] * 2}
    (timed,) = read([operator("aten::mm", 0, 5, 1, inputs=inputs), kernel(name, 1, 1)]).calls
    assert timed.mapped.cases[0].dtype == dtype


def test_each_gpu_model_has_its_own_times():
    devices = [{"id": 0, "name": "A"}, {"id": 1, "name": "B"}]
    trace = read(
        [operator("aten::relu", 0, 5, 1), kernel("k", 1, 1), kernel("k", 2, 1, device=1)], deviceProperties=devices
    )
    assert [(timed.device, timed.times.nanoseconds) for timed in trace.calls] == [("B", 2000), ("A", 1000)]


def test_a_step_that_only_replays_a_graph_is_listed_by_kernel():
    events = [event("cuda_runtime", "cudaGraphLaunch", 0, 1, correlation=7), *(kernel(k, 2, None, 7) for k in "aab")]
    trace = read(events, record_shapes=1)
    listed = [(timed.benchmark["params"], timed.times.calls) for timed in trace.calls]
    assert (listed, trace.started.year) == ([({"kernel": "a"}, 2), ({"kernel": "b"}, 1)], 2026)
    with pytest.raises(InputError, match="record_shapes=True"):
        read(events)


FRAME = event("python_function", "NAME", 0, 1, address=2**64 - 1)
PLAIN = trace_bytes([*relus(), FRAME])


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(PLAIN),
        gzip.compress(PLAIN[:100]) + gzip.compress(PLAIN[100:]),
        PLAIN.decode().encode("utf-8-sig"),
        PLAIN.decode().encode("utf-16"),
        PLAIN.replace(b"NAME", b"\x01\xff" * 50_000),
        trace_bytes([*[FRAME] * 1500, *relus()]).replace(b"NAME", b'Library("a",\n"b") in C:\\users\\Me'),
        trace_bytes(relus(), traceName="NAME").replace(b"NAME", rb"C:\Users\me\trace.json"),
        PLAIN.replace(b'"device"', b'"blocks per SM": inf, "warps per SM": -nan, "rate": Infinity, "device"'),
        re.sub(rb"(\d)([,}\]])", rb"\1.0\2", PLAIN),
        json.dumps({"traceEvents": relus()} | HEADER, indent=1).replace("\n", "\r\n").encode(),
    ],
    ids=[
        *("gzip", "two members", "byte-order mark", "UTF-16", "raw bytes in a name", "quotes in frames' names"),
        *("a Windows path", "inf", "7.0 for 7", "header last"),
    ],
)
def test_other_forms_of_a_file_read_the_same(content):
    assert read_trace(io.BytesIO(content)) == read(relus())


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (PLAIN[:-40], "cut short"),
        (gzip.compress(PLAIN)[:-20], "cut short"),
        (gzip.compress(b""), "cut short"),
        (gzip.compress(PLAIN)[:-8] + bytes(8), "damaged gzip"),
        (PLAIN + PLAIN, "not JSON"),
        (b"[1, 2]", "no list named traceEvents"),
        (b'{"traceEvents": ' + b"[" * 100_000, "nested too deeply"),
        (b'{"traceEvents": ["' + b"a" * 9 * 2**20, "limit of 8 MiB"),
        (trace_bytes([operator("aten::relu", 0, 5, 1, inputs={}), kernel("k", 1, 1)]), "record_shapes=True"),
        (trace_bytes([kernel("k", 1, 1)]), "no operators.*ProfilerActivity.CPU"),
        (trace_bytes(relus()[:1]), "no GPU kernels"),
        (trace_bytes([*relus(), kernel("k", "1")]), r"traceEvents\[8\].dur: must be a time"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(content, words):
    with pytest.raises(InputError, match=words):
        read_trace(io.BytesIO(content))


def test_a_file_past_the_limit_is_refused_before_it_is_parsed(monkeypatch):
    monkeypatch.setattr("app.imports.traces.stream.MAX_TRACE_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to more than the limit of 1 MiB"):
        read_trace(io.BytesIO(gzip.compress(b"no JSON" * 2**18)))


@pytest.mark.parametrize("odd", [None, 3, "x", [], [None], [[[]]], [[2**70]], [[-1]], [{}], [[1.5]], ["[1, x]"]])
def test_odd_inputs_lose_no_time(odd):
    events = []
    for number, key in enumerate(VECTOR, 1):
        events += [
            operator("aten::relu", 100 * number, 5, -number, inputs=VECTOR | {key: odd}),
            kernel("k", 1, -number),
        ]
    trace = read(relus() + events)
    assert (trace.nanoseconds, trace.coverage > 0.9) == (204_000, True)


@pytest.mark.parametrize("name", ["h100_bert_small", "mi300x_bert_small"])
def test_bert_becomes_a_suite_without_pytorch(tmp_path, name):
    code = "import sys; sys.modules['torch'] = None; from app.cli.main import main; main()"
    words = [sys.executable, "-c", code, "capture", real(name), "--out", tmp_path / "bert.toml"]
    printed = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    coverage = tomllib.loads((tmp_path / "bert.toml").read_text(encoding="utf-8"))["coverage"]
    assert 0.9 < coverage < 1
    assert f"cover {coverage:.1%}" in printed
    assert "1 × aten::all" in printed
    calls = {case.label: case.calls for case in read_suite(tmp_path / "bert.toml")}
    assert calls["attention q=1×8×141×64 k=1×8×141×64 bfloat16"] == 4
    assert calls["linear x=141×512 w=512×512 bias=[512] bfloat16"] == 4 * 4 + 1


def test_a_name_cannot_write_into_the_suite_and_other_files_are_kept(tmp_path):
    source, target = tmp_path / "trace.json", tmp_path / "model.toml"
    source.write_bytes(trace_bytes([*relus(), operator("x\n[[case]]\x7f", 900, 5, 900), kernel("k", 1, 900)]))
    assert CliRunner().invoke(cli, ["capture", str(source), "--out", str(target)]).exit_code == 0
    assert [(case.op, case.calls) for case in read_suite(target)] == [("relu", 4)]
    refused = CliRunner().invoke(cli, ["capture", str(source), "--out", str(source)])
    assert (refused.exit_code, "is not an earlier capture" in refused.stderr) == (2, True)
