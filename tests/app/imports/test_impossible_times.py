"""Times that a tool wrote and that cannot be true stay out of the timings, and the reply says so."""

import gzip
import json

import pytest

from app.imports.traces.suite import write_suite_of
from tests.app.calls import items, jsonl, line
from tests.app.imports.traces.made_up import event, kernel, operator, real, trace_bytes
from tests.app.tool_files import google, nvbench, post, pytest_file, row, state, timed_test
from tests.outside import outside

TRACES = ["b200_vllm", "h100_bert_small", "h100_qwen", "mi300x_bert_small", "mi300x_norms_with_gradients"]


def imported(client, file, **query):
    """Its results, and what the reply says was left out."""
    run = post(client, file, **query).raise_for_status().json()
    return items(client, f"/runs/{run['id']}/results"), [note for note in run["notes"] if "impossible" in note]


def four_relus(**spoilt):
    """Each takes 50 µs on one stream. `spoilt` changes the second."""
    kernels = [kernel("relu", 50, n, start=1000 * n) for n in range(1, 5)]
    kernels[1] |= spoilt
    return [operator("aten::relu", 10 * n, 5, n) for n in range(1, 5)] + kernels


@pytest.mark.parametrize(
    "spoilt", [{"ts": 0, "dur": 0}, {"dur": 0}, {"dur": 1_600_000}, {"dur": -7}, {"dur": 2**64 / 1000}, {"ts": -5}]
)
def test_a_call_with_an_impossible_time_still_counts_as_a_call(client, spoilt):
    [relu], [note] = imported(client, trace_bytes(four_relus(**spoilt)))
    assert (relu["calls"], relu["timing"]["samples"], relu["median_s"]) == (4, 3, pytest.approx(50e-6))
    assert "1 of 4 calls" in note
    assert "aten::relu" in note


@pytest.mark.parametrize("spoilt", [{"ts": 0, "dur": 0}, {"ts": 2060.5, "dur": 0}])
def test_one_bad_kernel_spoils_its_whole_call(client, spoilt):
    second_kernels = [kernel("tail", 30, n, start=1000 * n + 60) for n in range(1, 5)]
    second_kernels[1] |= spoilt
    [relu], _ = imported(client, trace_bytes(four_relus() + second_kernels))
    assert relu["median_s"] == pytest.approx(80e-6)


def test_the_last_kernel_cannot_outlast_the_recording(client):
    events = [event("Trace", "PyTorch Profiler (0)", 0, 9000), *four_relus(ts=5000, dur=1_600_000)]
    assert imported(client, trace_bytes(events))[0][0]["median_s"] == pytest.approx(50e-6)


def test_a_call_that_was_never_timed_has_a_result_without_a_time(client, tmp_path):
    lost = [operator("aten::tanh", 90, 5, 9), kernel("tanh", 0, 9, start=0)]
    (_, tanh), _ = imported(client, content := trace_bytes(four_relus() + lost))
    assert (tanh["calls"], tanh["median_s"], tanh["timing"], "impossible" in tanh["reason"]) == (1, None, None, True)
    for page in (f"/results/{tanh['id']}", f"/series/{tanh['series_id']}", "/runs/1", "/models/1"):
        assert client.get(page).status_code == 200
    (tmp_path / "trace.json").write_bytes(content)
    assert "1 of 5 calls" in write_suite_of(tmp_path / "trace.json", tmp_path / "model.toml")


@pytest.mark.parametrize(
    ("events", "microseconds"),
    [
        (four_relus(dur=1020), 1170),  # the next was allowed to start early
        (four_relus(dur=1_600_000, tid=8), 1_600_150),  # on a stream of its own
        (four_relus(ts=5000, dur=1_600_000), 1_600_150),  # nothing says that it did not
        ([*four_relus(), kernel("tiny", 0, 2, start=2020)], 200),  # rounded to whole microseconds
    ],
)
def test_honest_times_are_kept(client, events, microseconds):
    [relu], notes = imported(client, trace_bytes(events))
    assert (relu["calls"] * relu["median_s"], notes) == (pytest.approx(microseconds / 1e6), [])


@pytest.mark.parametrize("name", TRACES)
def test_a_real_trace_loses_nothing_until_it_is_spoilt(client, name):
    trace = json.loads(gzip.decompress(real(name).read_bytes()))
    honest, notes = imported(client, json.dumps(trace))
    assert notes == []
    kernels = sorted((e for e in trace["traceEvents"] if e.get("cat") == "kernel"), key=lambda e: e["ts"])
    kernels[len(kernels) // 2]["dur"] = 1_600_000
    kernels[len(kernels) // 3] |= {"ts": 0, "dur": 0}
    spoilt, [note] = imported(client, json.dumps(trace))
    assert note.startswith("2 of ")
    before, after = ({r["series_id"]: r for r in results} for results in (honest, spoilt))
    assert {key: r["calls"] for key, r in after.items()} == {key: r["calls"] for key, r in before.items()}
    ratios = [r["median_s"] / before[key]["median_s"] for key, r in after.items() if r["median_s"]]
    assert 0.8 < min(ratios) <= max(ratios) < 1.2


@pytest.mark.parametrize(
    "file",
    [
        nvbench(state({"cold/time/gpu/mean": 0, "batch/time/gpu/mean": 1}), state({"cold/time/gpu/mean": 1}, size=9)),
        google(row("copy", 0.0), row("fill", 1000)),
        google(row("copy", 4e-13), row("fill", 1000)),  # a loop that the compiler removed
        pytest_file(timed_test("t.py::copy", 0.0), timed_test("t.py::fill")),
        jsonl(*(line(case={"benchmark": name}, median_s=s) for name, s in {"copy": 0, "fill": 1}.items())),
    ],
    ids=["nvbench", "google", "google, nearly", "pytest", "opwatch"],
)
def test_a_time_of_zero_is_no_time(client, file):
    results, [note] = imported(client, file)
    assert [result["median_s"] for result in results] == [None, 1]
    assert "copy" in note


def test_zeros_among_repetitions_do_not_lower_their_median(client):
    rows = [row("copy", time) for time in (0, 0, 4, 4)] + [row("copy", 2, "median")]
    [result], [_] = imported(client, google(*rows))
    assert result["median_s"] == 4e-3


def test_real_files_of_other_tools_lose_nothing(client):
    files = sorted(outside("data/imports").glob("*/*.json"))
    assert len(files) > 5
    assert {file.name: notes for file in files if (notes := imported(client, file.read_bytes())[1])} == {}
