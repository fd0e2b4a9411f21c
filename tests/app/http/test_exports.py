"""CSV and JSON downloads."""

import csv
import io

from app.http.api.schemas import exports
from tests.app.calls import import_lines, items, line, send, softmaxes
from tests.app.servers import on_both_databases


def table(client, path, **query):
    reply = client.get(f"/api/v1/exports/{path}", params=query).raise_for_status()
    assert reply.headers["Content-Disposition"].endswith('.csv"')
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"), newline="")))


def test_json_holds_the_records_of_the_api_across_batches(client, monkeypatch):
    monkeypatch.setattr(exports, "BATCH", 2)
    import_lines(client, *(line(case=case, median_s=1e-3) for case in softmaxes(5)))
    sides = {"base": "run:1", "head": "track:main"}
    for export, listing, query in [
        ("runs/1", "/runs/1/results", {}),
        ("series", "/runs/1/results", {}),
        ("series/1", "/series/1/history", {}),
        ("compare", "/compare", sides),
    ]:
        exported = client.get(f"/api/v1/exports/{export}", params=query | {"format": "json"}).json()
        assert sorted(exported, key=str) == sorted(items(client, listing, **query), key=str), export
    assert client.get("/api/v1/exports/series?op=none&format=json").json() == []
    assert client.get("/api/v1/exports/runs/9").status_code == 404


@on_both_databases
def test_search_takes_shapes_dtypes_and_backends_as_people_type_them(client):
    wide = {"op": "softmax", "x": [512, 1000]}
    import_lines(
        client,
        line(case=wide),
        line(case=wide | {"dtype": "float16"}, backend="cupy", device="NVIDIA A100-SXM4-80GB"),
        line(case={"op": "relu", "x": [1512, 10000], "dtype": "bfloat16"}),
        line(case={"benchmark": "copy", "params": {"shape": [512, 1000], "T": "float32"}}, backend="nvbench"),
    )
    import_lines(
        client, line(case={"op": "relu", "x": [8, 512, 1000]}, backend="numpy", device="M3"), track="softmax-2"
    )
    shapes = ["512X1000", "[512, 1000]", "(512,1000)", "512 × 1000", "512*1000", "torch.Size([512, 1000])"]
    expected = dict.fromkeys(shapes, "1 2 4 5") | {
        **dict.fromkeys(["float32", "FP32", "torch.float32"], "1 4 5"),
        **dict.fromkeys(["float16", "a100", "cupy", "[512, 1000], fp16"], "2"),
        **dict.fromkeys(["bf16", "1512x", "h100 relu"], "3"),
        **dict.fromkeys(["cudnn softmax", "CUDNN x=[512, 1000]"], "1"),
        **dict.fromkeys(["cpu", "softmax-2"], "5"),
        **dict.fromkeys(["512x100", "80", "(", "[a-", "\\"], ""),
        "softmax": "1 2",
    }
    order = [result["series_id"] for run in (1, 2) for result in items(client, f"/runs/{run}/results")]
    for words, places in expected.items():
        found = sorted(order.index(series["id"]) + 1 for series in items(client, "/series", q=words))
        assert " ".join(map(str, found)) == places, words


@on_both_databases
def test_a_search_takes_numbers_and_parameter_names_whole(client):
    named = {"MI300X": {"a": 512}, "A10G": {"a": 5120}, "A100": {"beta": 512}, "RTX 4090": {"a": 512.5}}
    import_lines(client, *(line(case={"benchmark": "op", "params": p}, device=name) for name, p in named.items()))
    for words, devices in {
        **dict.fromkeys(["a=512", "mi300", "MI300x"], "MI300X"),
        **dict.fromkeys(["a=5120", "a10"], "A10G"),
        **dict.fromkeys(["a=512.5", "rtx 4090"], "RTX 4090"),
        **dict.fromkeys(["a=51", "12", "mi30"], ""),
        "512": "A100 MI300X",
    }.items():
        assert " ".join(sorted(series["device"] for series in items(client, "/series", q=words))) == devices, words


def test_a_comparison_names_each_sides_run_date_and_commit(client):
    import_lines(client, line(day=1), commit="aaa")
    import_lines(client, line(day=2), commit="bbb")
    [row] = table(client, "compare", base="run:1", head="track:main")
    assert [[row[f"{side}_{name}"] for name in ("run_id", "measured_at", "commit")] for side in ("base", "head")] == [
        ["1", "2026-01-01T02:00:00Z", "aaa"],
        ["2", "2026-01-02T02:00:00Z", "bbb"],
    ]


def test_users_text_is_no_formula_in_a_spreadsheet(client):
    reasons = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\r=1"]
    names = {"case": {"benchmark": "=A1", "params": {}}, "backend": "@b", "device": "-d", "variant": "+v"}
    import_lines(client, *(line("error", reason=reason, **names) for reason in reasons), track="=t")
    import_lines(client, line(median_s=2e-6, reason='a,"b";=1\nc'))
    rows = table(client, "runs/1")
    assert [row["reason"] for row in rows] == [f"'{reason}" for reason in reasons]
    assert [rows[0][name] for name in ("name", "backend", "device", "variant", "track")] == [
        "'=A1", "'@b", "'-d", "'+v", "'=t",
    ]  # fmt: skip
    assert table(client, "compare", base="run:1", head="run:1")[0]["head_backend"] == "'@b"
    [plain] = table(client, "runs/2")
    assert (plain["name"], float(plain["median_s"]), plain["reason"]) == ("softmax x=2×3", 2e-6, 'a,"b";=1\nc')


@on_both_databases
def test_the_filters_of_the_list_of_series(client):
    import_lines(
        client,
        line(case={"op": "softmax", "x": [32, 64]}),
        line("fail", case={"op": "softmax", "x": [4, 8], "dtype": "bfloat16"}),
        line("skipped", case={"op": "relu", "x": [4, 8], "dtype": "float16", "layout": "strided"}, backend="cupy"),
        line(case={"benchmark": "100%", "params": {}}, device="A100"),
    )
    for query, names in [
        ({"q": "SOFT 32x64"}, ["softmax x=32×64"]),
        ({"q": "%"}, ["100%"]),
        ({"dtype": "float32"}, ["softmax x=32×64"]),
        ({"dtype": "float16"}, ["relu x=4×8 float16 strided"]),
        ({"layout": "strided", "backend": "cupy", "status": "not_run"}, ["relu x=4×8 float16 strided"]),
        ({"status": "failing", "op": "softmax"}, ["softmax x=4×8 bfloat16"]),
        ({"device": "A100", "track": "main", "status": "timed"}, ["100%"]),
        ({"status": "slower"}, []),
    ]:
        assert [row["name"] for row in table(client, "series", **query)] == names, query
        assert [series["name"] for series in items(client, "/series", **query)] == names, query
    assert client.get("/api/v1/exports/series?dtype=float8").json()["field"] == "dtype"


@on_both_databases
def test_an_excluded_result_is_marked_wherever_it_is_listed(client):
    import_lines(client, line(day=1, env={"host": "sound"}), line("fail", day=2, env={"host": "sick"}))
    import_lines(client, line(day=2, env={"host": "sick"}), track="other")
    send(client, "POST", "/exclusions", node="sick", since="2026-01-01T00:00:00Z", until="2026-01-03T00:00:00Z")
    for path in ("/runs/1/results", "/series/1/history"):
        assert [result["excluded"] for result in items(client, path)] == [False, True]
    assert [series["latest"]["excluded"] for series in items(client, "/series")] == [False, True]
    for export in ("runs/1", "series/1", "series"):
        assert [row["excluded"] for row in table(client, export)] == ["False", "True"]
    for page in ("/runs/1", "/series/1", "/series", "/results/2"):
        assert client.get(page).text.count("</span> excluded</span>") == 1, page
    import_lines(client, *items(client, "/runs/1/results"), track="copy")
