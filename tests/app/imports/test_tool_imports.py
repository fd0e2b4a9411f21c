"""Other tools' files, the options of an import, and sending a file twice."""

import json
import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.storage.db.tables import Run
from tests.app.calls import SOFTMAX, counts, get, items, jsonl, line
from tests.app.servers import on_both_databases
from tests.app.tool_files import google, nvbench, old_row, post, pytest_file, results_of, row, state, timed_test

MEAN, MEDIAN, BATCH = "cold/time/gpu/mean", "cold/time/gpu/median", "batch/time/gpu/mean"
FILES = {
    "opwatch": jsonl(line(), line(device="A100")),
    "nvbench": json.dumps(nvbench(state({MEAN: 1})), indent=1),
    "google-benchmark": json.dumps(google(row("copy")), indent=1),
    "pytest-benchmark": json.dumps(pytest_file(), indent=1),
}


def told(results):
    """Each result's time or, if it has none, its status and reason."""
    return [result["median_s"] or (result["status"], result["reason"]) for result in results]


def cases(results):
    return [(result["case"]["benchmark"], result["case"]["params"]) for result in results]


def test_google_repetitions_fold_into_one_series_whatever_the_version_and_settings(client):
    name = "copy/8192/repeats:3/real_time"
    aggregates = [row(name, time, kind) for kind, time in {"mean": 4, "median": 2, "cv": math.nan, "max": 9}.items()]
    old_aggregates = [old_row("copy/8192_mean", 4), old_row("copy/8192_stddev", 3), old_row("copy/8192_max", 9)]
    fits = [{"name": "copy_BigO", "real_coefficient": 1.0}, {"name": "copy_RMS", "rms": 0.1}]
    for rows, seconds in [
        ([row("copy/8192", 2, counter=math.inf, label="x")], 0.002),
        ([row("copy/8192/min_time:0.500/min_warmup_time:1.000", 2000, time_unit="us")], 0.002),
        ([row("copy/8192/iterations:5", 2, time_unit="s")], 2),
        ([*(row(name, time) for time in (1, 9, 2)), *aggregates], 0.002),
        (aggregates, 0.002),
        ([*(old_row("copy/8192", time) for time in (1, 9, 2)), *old_aggregates, *fits], 0.002),
        (old_aggregates, 0.004),
        ([{"name": "copy/8k", "real_time": 2}], 2e-9),
    ]:
        [result] = results_of(client, google(*rows, mhz_per_cpu=len(rows), host_name=f"fv-az{len(rows)}-1"))
        assert (result["median_s"], result["series_id"], result["outcome"]) == (seconds, 1, "timed"), rows


def test_google_names_give_benchmarks_and_parameters(client):
    names = {
        "Fixture/sum<a::b>/rows:4/-5/manual_time/threads:2": (
            "Fixture/sum<a::b>",
            {"rows": 4, "arg1": -5, "manual_time": True, "threads": 2},
        ),
        "pad/n:1/n:2/left": ("pad", {"n": 1, "n#1": 2, "arg2": "left"}),
        "reduce": ("reduce", {}),
        "reduce_mean": ("reduce_mean", {}),
        "solve/iterations:1": ("solve", {"settings": "iterations:1"}),
        "solve/iterations:9": ("solve", {"settings": "iterations:9"}),
    }
    for make in (row, old_row):
        assert cases(results_of(client, google(*map(make, names)))) == list(names.values())


def test_google_errors_and_skips_keep_their_reasons(client):
    broken = row("a", 0, error_occurred=True, error_message="no memory")
    rows = [row("a"), broken, row("a", 1, "median"), row("b", 0, skipped=True, skip_message="no GPU")]
    assert told(results_of(client, google(*rows, row("c", math.nan)))) == [
        ("error", "no memory"),
        ("skipped", "no GPU"),
        ("error", "Its time was reported as nan."),
    ]


def test_googles_dates_and_context(client):
    for date in ("2019-09-30T06:26:42+02:00", "2019-09-30 04:26:42", "2019/09/30-04:26:42", "09/30/19 04:26:42"):
        assert results_of(client, google(row("a"), date=date))[0]["measured_at"] == "2019-09-30T04:26:42Z"
    [result] = results_of(client, google(row("a"), device="H100", commit="c1", branch="fix", cuda="13", host_name="n"))
    assert (result["device"], result["env"]) == ("H100", {"commit": "c1", "cuda": "13", "host": "n"})
    assert [(run["track"], len(run["notes"])) for run in items(client, "/runs")[:2]] == [("fix", 0), ("main", 1)]


def test_nvbench_prefers_the_cold_median_and_tells_errors_from_skips(client):
    times = [{BATCH: 1, "cold/time/cpu/median": 9, MEAN: 2, MEDIAN: 3}, {BATCH: 1, MEAN: 2}, {BATCH: 1}, {MEAN: "-nan"}]
    states = [state(summaries, size=size) for size, summaries in enumerate(times)]
    states += [state(size=5, skip="too big"), state(size=6, skip="Unexpected error: bad_alloc"), state(size=7)]
    results = results_of(client, nvbench(*states))
    assert told(results)[:3] == [3, 2, 1]
    assert [result["status"] for result in results[3:]] == ["error", "skipped", "error", "skipped"]
    assert [result["reason"] for result in results[4:6]] == ["too big", "Unexpected error: bad_alloc"]
    assert results[1]["ran"] == "timed by the cold GPU mean"
    # The branch and commit in the file are those of NVBench itself.
    assert (get(client, "/runs/1")["track"], [r["env"] for r in results]) == ("main", [{"nvbench": "1-gabc"}] * 7)


def test_nvbench_schemas_share_a_series(client):
    size = 2**60 + 1
    keyed = {
        "axis_values": {"N": {"type": "int64", "value": str(size)}},
        "summaries": {"Average GPU Time (Cold)": {"value": {"type": "float64", "value": "2e-06"}}},
    }
    earliest = {
        "axis_values": [{"name": "N", "type": "int64", "value": size}],
        "summaries": {"Average GPU Time (Cold)": {"values": [{"name": "value", "type": "float64", "value": 2e-6}]}},
    }
    for states in ([state({MEAN: 2e-6}, size=size)], {"Device=0": state() | keyed}, [state() | earliest]):
        [result] = results_of(client, nvbench(states=states))
        assert (result["series_id"], result["case"]["params"], result["median_s"]) == (1, {"N": size}, 2e-6)


def test_nvbench_gives_a_result_for_each_model(client):
    file = nvbench(*(state({MEAN: 1 + 2 * gpu}, gpu) for gpu in range(3)), gpus=("H100", "H100", "A100"))
    assert [(r["device"], r["median_s"]) for r in results_of(client, file)] == [("H100", 2), ("A100", 5)]
    assert "A100, H100" in post(client, file, device="mine").text
    [result] = results_of(client, nvbench(state({"cpu_only/time/cpu/mean": 4}), devices=None))
    assert (result["device_kind"], result["median_s"]) == ("cpu", 4)


def test_what_pytest_benchmark_writes_and_saves(client, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)  # or it would time nothing
    (tmp_path / "test_sum.py").write_text(
        "import pytest\n"
        "@pytest.mark.parametrize('size', [8, object()])\n"
        "def test_id(benchmark, size): benchmark.pedantic(id, (size,), rounds=3)\n"
    )
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "pytest_benchmark.plugin"]
    pytest.importorskip("pytest_benchmark")
    subprocess.run([*command, "--benchmark-json=out.json", "--benchmark-autosave"], cwd=tmp_path, check=True)
    for path in (tmp_path / "out.json", *tmp_path.glob(".benchmarks/*/*.json")):
        results = results_of(client, path.read_bytes())
        assert told(results) == [test["stats"]["median"] for test in json.loads(path.read_text())["benchmarks"]]
        assert cases(results) == [("test_sum.py::test_id", {"id": 8}), ("test_sum.py::test_id", {"id": "size1"})]
    assert (len(items(client, "/runs")), len(items(client, "/series"))) == (2, 2)


def test_pytest_benchmark_versions_share_a_series(client):
    old = {"fullname": "a[1]/t.py::T::()::test[x-[2]]", "stats": {"mean": 3}}
    new = timed_test("a[1]/t.py::T::test[x-[2]]", 2, group="g", params={"x": "UNSERIALIZABLE[<object at 0x7f>]"})
    results = [results_of(client, pytest_file(test))[0] for test in (old, new)]
    assert (told(results), cases(results)) == ([3, 2], [("a[1]/t.py::T::test", {"id": "x-[2]"})] * 2)
    assert (results[1]["device"], results[1]["measured_at"]) == ("CPU: Xeon", "2026-01-05T02:00:00.500000Z")
    assert results[1]["env"] == {"commit": "c0ffee", "host": "box", "python": "3.12.1"}


def test_a_branch_never_enters_main(client):
    tracks = {"master": "main", "(unknown)": "main", "": "main", "fix/lrn": "fix/lrn", "(detached head)": "detached"}
    assert {branch: post(client, pytest_file(branch=branch)).json()["track"] for branch in tracks} == tracks
    assert post(client, pytest_file(branch="fix/lrn"), track="main").json()["track"] == "main"


def test_an_option_wins_over_the_file(client):
    options = {"device": "B200", "commit": "c2", "measured_at": "2025-03-01", "backend": "ours", "track": "t"}
    for file in (*FILES.values(), jsonl({"case": SOFTMAX, "status": "pass", "env": {"commit": "c1"}})):
        result = results_of(client, file, **options)[0]
        found = (result["device"], result["env"]["commit"], result["measured_at"], result["backend"])
        assert found == ("B200", "c2", "2025-03-01T00:00:00Z", "ours")
    assert {(run["track"], run["commit"]) for run in items(client, "/runs")} == {("t", "c2")}
    for date in ("03/01/2025", "2025-03-01T02:00:00 01:00", "0001-01-01", "1740787200"):
        assert post(client, FILES["nvbench"], measured_at=date).json()["field"] == "measured_at"


def test_the_wrong_format_is_told_the_right_one(client):
    for right, file in FILES.items():
        for wrong in FILES.keys() - {right}:
            for content in (file, file[:-9]):
                assert f"in the format {right}, not {wrong}" in post(client, content, format=wrong).text
        assert post(client, file).json()["import_format"] == right
    assert "format nvbench, not opwatch" in client.post("/api/v1/imports", content=FILES["nvbench"]).text


def test_a_bad_file_is_refused_whole_with_its_place(client):
    good = state({MEAN: 1})
    for file, place in [
        (google(row("a"), row("b", -1)), "benchmarks[1].real_time"),
        (google(row("a"), row("b", "1")), "benchmarks[1].real_time"),
        (google(row("a"), row("b", None)), "benchmarks[1].real_time"),
        (google(row("a"), row("b", time_unit="days")), "benchmarks[1].time_unit"),
        (google(row("a"), 7), "benchmarks[1]"),
        (google(row("a"), date="Monday"), "context.date"),
        (google(row("a", 1, "stddev")), "body"),
        (nvbench(good, state({MEAN: "fast"})), "benchmarks[0].states[1].summaries"),
        (nvbench(good, state({MEAN: 1}, device=3)), "benchmarks[0].states[1].device"),
        (nvbench(good, state({MEAN: 1}, size="1.5")), "benchmarks[0].states[1].axis_values"),
        (pytest_file(timed_test("a"), {"fullname": "b"}), "benchmarks[1].stats"),
        (pytest_file(timed_test("a", 1e300)), "benchmarks[0].stats.median"),
        ('{"context": {},\n"benchmarks": [\n{"name": "a", "real', "line 3"),
        ("Running ./bench\n{}", "line 1"),
        ({"results": []}, "format"),
    ]:
        reply = post(client, file)
        assert (reply.status_code, reply.json()["field"]) == (422, place), reply.text
    assert items(client, "/runs") == items(client, "/series") == []


def test_the_same_file_changes_nothing_however_it_was_saved(client):
    for name, file in FILES.items():
        first = post(client, file).json()
        edited = "\r\n" + file.replace("\n", " \r\n\r\n")
        for content, query in [(file, {"format": name, "track": "main"}), (edited.encode("utf-8-sig"), {})]:
            reply = post(client, content, **query)
            assert (reply.status_code, reply.json()) == (200, first)
    assert len(items(client, "/runs")) == len(FILES)
    others = {"track": "t", "device": "d", "commit": "c", "backend": "b", "measured_at": "2025-01-01"}
    assert {post(client, FILES["nvbench"], **{name: value}).status_code for name, value in others.items()} == {201}
    assert post(client, FILES["nvbench"], measured_at="2025-01-01T01:00+01:00").status_code == 200


@on_both_databases
def test_the_same_file_sent_at_once_is_stored_once(client, service):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: post(client, FILES["nvbench"]), range(4)))
    assert sorted(reply.status_code for reply in replies) == [200, 200, 200, 201]
    [run] = items(client, "/runs")
    assert ({reply.json()["id"] for reply in replies}, counts(run)) == ({run["id"]}, {"pass": 1})
    with service.database.read() as session:
        taken = {"Idempotency-Key": session.get(Run, run["id"]).idempotency_key}
    reply = client.post("/api/v1/runs", json={"suite": "smoke", "backend": "numpy"}, headers=taken)
    assert "control characters" in reply.text


def test_headings_stay_short_for_long_benchmark_names(client):
    first, *others = (letter * 90 for letter in "abc")
    results_of(client, google(*(row(name, error_occurred=True, error_message="no") for name in (first, *others))))
    [alert] = items(client, "/alerts")
    assert alert["title"] == f"{first} and 2 more went wrong on google-benchmark"
    assert "#1 · google-benchmark import</a>" in client.get("/runs").text
