"""CSV tables, github-action-benchmark's histories, and our own exports."""

import gzip
import io
import json
from datetime import UTC, datetime

import pytest

from app.imports import read_file
from app.imports.upload import ImportOptions, Setting
from opsuite.errors import InputError
from opsuite.ops import OPS
from tests.app.calls import get, items, jsonl, line
from tests.app.tool_files import post, results_of
from tests.outside import outside

LONG = """\
kernel,provider,N,dropout,metric,unit,value,std,gpu,timestamp,triton_version
norm,mine,1024,0.1,speed,ms,0.5,0.01,H100,2025-03-14 01:00:00,3.2
norm,torch,1024,0.1,speed,ms,1.5,0.02,H100,2025-03-14 01:05:00,3.2
norm,mine,1024,0.1,memory,MB,2.5,0,H100,2025-03-14 01:10:00,3.2
norm,mine,1024,0.1,accuracy,%,99.5,0,H100,2025-03-14 01:10:00,3.2
"""


def read(content, name="", **options):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return read_file(file, "auto", Setting(ImportOptions(**options), OPS, datetime.now(UTC), file_name=name)).runs


def told(run, *fields):
    return [(entry.case.label, *(getattr(entry.result, name) for name in fields)) for entry in run.entries]


def data_js(*entries, title="GPU"):
    return "window.BENCHMARK_DATA = " + json.dumps({"lastUpdate": 1, "entries": {title: entries}}, indent=2)


def entry(day, *benches, tool="customSmallerIsBetter"):
    listed = [dict(zip(("name", "value", "unit", "extra"), bench, strict=False)) for bench in benches]
    return {"commit": {"id": f"c{day}"}, "date": 1735689600000 + 86_400_000 * day, "tool": tool, "benches": listed}


def test_a_long_table_needs_no_options(client):
    mine, torch = results_of(client, gzip.compress(LONG.encode()), name="2025-03-14_4f2a9c1.csv.gz")
    assert mine["case"] == torch["case"] == {"benchmark": "norm", "params": {"N": 1024, "dropout": 0.1}}
    fields = ("backend", "device", "outcome", "median_s", "baseline", "baseline_s", "peak_bytes", "measured_at")
    expected = ["mine", "H100", "timed", 0.0005, "torch", 0.0015, 2.5 * 2**20, "2025-03-14T01:00:00Z"]
    assert [mine[name] for name in fields] == expected
    assert (mine["env"], torch["baseline"]) == ({"commit": "4f2a9c1", "triton": "3.2"}, None)
    assert "1 benchmark(s) were left out" in " ".join(get(client, "/runs/1")["notes"])


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + LONG.replace("\n", "\r\n"),
        LONG.replace(",", "\t").encode("utf-16"),
        LONG.replace(",", ";").replace("0.", "0,").replace(".5", ",5"),
        "sep=,\nNightly results,,,,,,,,,,\n\n# by hand, mostly\n" + LONG + ",,,,,,,,,,\n",
        LONG.replace(",", " , "),
        LONG.replace("2025-03-14", "14/03/2025"),
        LONG.replace("2025-03-14", "3/14/25"),
        LONG.replace("ms,0.5", "µs,500").replace("ms,1.5", 'µs,"1,500"').encode("cp1252"),
        LONG.replace(",1024,", ",1024.000000,"),
        LONG.replace(",1024,", ',"1,024",'),
        LONG.replace(",", ";").replace("0.", "0,").replace(".5", ",5").replace("1024", "1.024"),
    ],
)
def test_a_table_is_the_same_however_it_was_saved(content):
    assert [run.digest for run in read(content)] == [run.digest for run in read(LONG)]


def test_named_columns_and_baseline():
    table = "what,how,size,p50,mean,rss\nadd,a,8,2,9,1 KiB\nadd,b,8,6,9,3 KiB\nadd,a,16,OOM,,\n"
    columns = ("benchmark=what", "backend=how", "memory=RSS")
    [run] = read(table, columns=columns, unit="us", baselines=("none", "b"))
    assert told(run, "backend", "status", "median_s", "baseline_s", "peak_bytes") == [
        ("add size=8", "a", "pass", 2e-6, 6e-6, 1024),
        ("add size=8", "b", "pass", 6e-6, None, 3072),
        ("add size=16", "a", "error", None, None, None),
    ]


def test_measured_columns_are_no_parameters_and_failures_are_no_timings():
    [run] = read("op,eps,time_ms,occupancy,tflops,status\na,1e-06,1,0.873,5,ok\nb,0.25,2,0.5,7,wrong\n")
    assert told(run, "status", "median_s") == [("a eps=1e-06", "pass", 0.001), ("b eps=0.25", "error", None)]


@pytest.mark.parametrize(
    ("headings", "options", "label", "times"),
    [
        ("N,Triton (ms),Torch (ms)", {}, "softmax N=256", (0.002, 0.004)),
        ("N,Triton (Time (us)),Torch (Time (us))", {}, "softmax N=256", (2e-6, 4e-6)),
        ("N,Triton,Torch", {"unit": "ms"}, "softmax N=256", (0.002, 0.004)),
        ("N,Triton (GB/s),Torch (GB/s)", {}, "softmax N=256 per=GB", (0.5, 0.25)),
    ],
)
def test_tritons_perf_report(headings, options, label, times):
    [run] = read(f"{headings}\n256.000000,2.000000,4.000000\n512.000000,3.141593,6.283185\n", "softmax.csv", **options)
    assert told(run, "backend", "median_s", "baseline_s")[:2] == [
        (label, "Triton", *times),
        (label, "Torch", times[1], None),
    ]


def test_a_shape_with_commas_stays_text():
    [run] = read('op,shape,time_ms\na,"128,256",1.5\n')
    assert run.entries[0].result.case["params"] == {"shape": "128,256"}


def test_a_table_of_many_nights_is_split_into_runs():
    rows = ["a,2025-01-02,3", "a,2025-01-01,1", "a,2025-01-01,2", "b,2025-01-01,5", "a,2025-01-02T01:00,4"]
    runs = read("\n".join(["name,date,time (s)", *rows]))
    assert [told(run, "median_s") for run in runs] == [[("a", 1.5), ("b", 5)], [("a", 3)], [("a", 4)]]
    runs = read("name,commit,branch,time (s)\na,x,master,1\na,y,pr,2\n")
    assert [(run.track, told(run, "env")) for run in runs] == [
        ("main", [("a", {"commit": "x"})]),
        ("pr", [("a", {"commit": "y"})]),
    ]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("name,time\na,1\n", {}, "unit: line 2, time has no unit"),
        ("name,time_ms\na,quick\n", {}, "line 2, time_ms: must be a number"),
        ("name,time_ms\na,-1\n", {}, "line 2, time_ms: a time of"),
        ("name;time_ms\na;1,234\n", {}, "may mark decimals or thousands"),
        ("name,date,time_ms\na,01/02/2025,1\n", {}, "line 2, date: .* is ambiguous"),
        ("name,time_ms\na,1\nb,2\nc,1,5\n", {}, "line 4: has 3 cells"),
        ("name,sparsity,time_ms\na,0.125,1\na,0.375,2\n", {}, "param=sparsity or ignore=sparsity"),
        ("name,size\na,1\n", {}, "name it, as in time=HEADING"),
        (LONG, {"columns": ("time=valeu",)}, "is not in the file.*value"),
        (LONG, {"baselines": ("jax",)}, "baseline: is none of the file's backends"),
        (LONG, {"backend": "one"}, "backend: would mix"),
        (gzip.compress(LONG.encode())[:-20], {}, "cut short"),
        (jsonl(line()), {"unit": "ms"}, "unit: applies only to CSV"),
        (data_js(entry(0, ("a", 1, "ops/sec"))), {}, "holds no times or sizes.*ops/sec"),
        (data_js(entry(0, ("a", 1, "s")), entry(1, ("a", 1, "s"))), {"commit": "x"}, "same for all 2 runs"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_data_js_gives_a_run_for_each_entry_and_a_longer_one_adds_only_the_new(client):
    entries = [entry(day, ("add", 5 + day, "us"), ("score", 1, "points")) for day in range(3)]
    first = post(client, data_js(*entries[:2]) + ";\n")
    assert (first.status_code, first.json()["run_ids"], first.json()["commit"]) == (201, [1, 2], "c1")
    assert "1 benchmark(s) were left out" in first.json()["notes"][0]
    assert post(client, data_js(*entries[1:])).json()["run_ids"] == [2, 3]
    assert post(client, data_js(*entries)).status_code == 200
    history = [(each["backend"], each["measured_at"], each["median_s"]) for each in items(client, "/series/1/history")]
    assert history == [("GPU", f"2025-01-0{day + 1}T00:00:00Z", (5 + day) / 1e6) for day in range(3)]
    assert post(client, data_js(entry(3, ("add", 1, "us")), entry(99_999, ("add", 1, "us")))).status_code == 422
    assert len(items(client, "/runs")) == 3


def test_data_js_of_go_and_pytest():
    go = [("Sum", 7, "ns/op\t 64 B/op"), ("Sum - ns/op", 7, "ns/op"), ("Sum - B/op", 64, "B/op")]
    go += [("Par", time, "ns/op", f"9 times\n{procs} procs") for time, procs in ((8, 1), (2, 4))]
    test = ("t.py::a", 500, "iter/sec", "mean: 2 msec\nrounds: 9")
    runs = read(data_js(entry(0, *go, tool="go"), entry(1, test, ("odd", -1, "ms"), tool="pytest")))
    assert [told(run, "median_s", "peak_bytes") for run in runs] == [
        [("Sum", 7e-9, 64), ("Par procs=1", 8e-9, None), ("Par procs=4", 2e-9, None)],
        [("t.py::a", 0.002, None), ("odd", None, None)],
    ]


def test_a_runs_json_export_is_imported_whole(client):
    def without_ids(results):
        return [each | dict.fromkeys(("id", "run_id", "series_id")) for each in results]

    for track, content in enumerate([LONG, jsonl(line(), line(device="A100", status="error", reason="no"))]):
        results = results_of(client, content)
        export = f"/api/v1/exports/runs/{results[0]['run_id']}"
        exported = client.get(export, params={"format": "json"})
        for copy, saved in enumerate([exported.content, json.dumps(exported.json(), indent=2)]):
            assert without_ids(results_of(client, saved, track=f"{track}.{copy}")) == without_ids(results)
        assert "import the JSON export" in post(client, client.get(export).content).text


def test_a_night_of_liger_kernel():
    path = outside("data/liger-history/2026-03-20_ab7fe2a.csv.gz")
    [run] = read(path.read_bytes(), path.name)
    results = [each.result for each in run.entries]
    assert (len(results), sum(each.peak_bytes is not None for each in results)) == (1882, 954)
    assert all(each.baseline_s for each in results if each.backend == "liger")
    assert {each.env["commit"] for each in results} == {"ab7fe2a"}
