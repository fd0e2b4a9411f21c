"""What the pages say, without a browser."""

import io
import json
import re
import zipfile

from app.http.web.queries import run_choices
from app.http.web.rendering import PLOTLY_URL
from opsuite.cases.suites import load_suite
from tests.app.calls import H100, get, import_lines, items, line, send, softmaxes
from tests.app.histories import CONV, WRONG, import_nights, night_of
from tests.app.servers import on_both_databases


def chart_data(client, path):
    return json.loads(re.search(r'id="chart-data">(.*?)</script>', client.get(path).text)[1])


def test_a_result_says_what_its_bound_was_widened_for(client):
    import_lines(client, line(), line(variant="a", approximate=["tanh"]), line(variant="b", transform=True))
    plain, approximate, transform = (client.get(f"/results/{number}").text for number in (1, 2, 3))
    assert "widened" not in plain
    assert "widened for the GPU&#39;s approximate tanh" in approximate
    assert "widened for FFT or Winograd" in transform


def test_only_a_checked_pass_looks_green(client):
    for results, verdict in [
        ([line("skipped"), line("unsupported", variant="eng1")], "nothing ran"),
        ([line(checked=False)], "timed only"),
        ([line("fail", known_issue={"url": "https://example.com/1"})], "known issues"),
    ]:
        run = import_lines(client, *results)
        assert verdict in client.get(f"/runs/{run['id']}").text
        for path in ("/", "/series", "/series/1", "/results/1", f"/runs/{run['id']}", "/compare?base=run:1&head=run:1"):
            assert not re.search(r'class="[^"]*good', client.get(path).text), path
    import_lines(client, line())
    assert "badge good" in client.get("/").text


def test_a_cpu_is_labelled_whatever_the_import_calls_it(client):
    import_lines(client, line(backend="numpy", device="Xeon"), line(backend="torch", device="M3", device_kind="cpu"))
    assert [series["on_cpu"] for series in items(client, "/series")] == [True, True]
    for path in ("/", "/series", "/runs/1", "/compare?base=run:1&head=run:1"):
        assert ("CPU: Xeon" in client.get(path).text, "CPU: M3" in client.get(path).text) == (True, True)


def test_an_error_is_a_page(client):
    import_lines(client, line())
    missing = "/runs/9 /nowhere /results/9 /runs/new?result=9 /compare?base=run:1&head=track:odd"
    refused = (
        "/alerts?state=odd /series?dtype=odd /series?q=%00 /series?cursor=-1 /series/1?with=7 /series/1?from=soon "
        "/series/1?from=2026-02-01&to=2026-01-01 /compare?base=1&head=2 /runs/new?failed_in=1 /results/1/repro.zip"
    )
    for paths, status in [(missing, 404), (refused, 422)]:
        for path in paths.split():
            reply = client.get(path)
            assert (reply.status_code, "Back to the overview" in reply.text) == (status, True), path


def test_an_empty_page_says_what_to_do_next(client):
    for path, advice in [
        *((path, "Start the first run") for path in ("/", "/runs")),
        *((path, "Start a run") for path in ("/series", "/compare")),
        ("/alerts", "opwatch demo"),
        ("/workers", "opwatch worker"),
    ]:
        assert advice in client.get(path).text, path


@on_both_databases
def test_every_link_leads_to_a_page(client):
    import_nights(client)
    waiting, seen = ["/", "/series?q=&op=&dtype=", "/series/1?from=0001-01-01&to=9999-12-31"], set()
    while waiting:
        path = waiting.pop()
        reply = client.get(path)
        assert reply.status_code == 200, path
        for href in re.findall(
            r'<a [^>]*href="(/[^"]*)"', reply.text if "html" in reply.headers["Content-Type"] else ""
        ):
            kind = re.sub(r"\d+|=[^&]*", "", href)  # one of each kind is enough
            if kind not in seen:
                seen.add(kind)
                waiting.append(href.replace("&amp;", "&"))
    assert {"/results/", "/compare?base&amp;head", "/api/v/exports/series/?format"} <= seen


def test_a_long_history_is_thinned_but_keeps_its_failures_and_extremes(client):
    odd = {17: {"median_s": 9.0}, 18: {"median_s": 0.1}, 900: {"error_share": 0.9}, 901: {"disturbed": ["hot"]}}
    odd |= {night: {"status": "fail"} for night in (3, 4, 5, 1400)}
    usual = {"median_s": 1.0, "error_share": 0.1}
    import_lines(client, *(line(**usual | odd.get(n, {}), measured_at=night_of(n / 24)) for n in range(1500)))
    kept = {point["id"] - 1 for point in chart_data(client, "/series/1")["points"]}
    assert len(kept) < 700
    assert kept >= {0, 1499, *odd}
    assert len(chart_data(client, "/series/1?from=2026-01-02&to=2026-01-02")["points"]) == 24


def test_a_disturbed_or_excluded_timing_is_shown_flagged(client):
    import_lines(client, line(day=1, median_s=2e-3), line(day=2, median_s=9e-3, env={"host": "sick"}))
    import_lines(client, line(day=3, median_s=9e-3, disturbed=["throttled"]))
    send(client, "POST", "/exclusions", node="sick", since=night_of(0), until=night_of(9), note="a bad fan")
    points = chart_data(client, "/series/1")["points"]
    assert [(round(point["time"]), point["disturbed"]) for point in points] == [(2, False), (9, True), (9, True)]
    for path in ("/series", "/series/1", "/results/3", "/runs/2", "/compare?base=run:1&head=run:2"):
        assert "</span> disturbed</span>" in client.get(path).text, path


def test_the_list_of_series_pages_through_all_with_failures_first(client):
    *passing, failing = softmaxes(60)
    import_lines(client, *(line(case=case) for case in passing), line("fail", case=failing))
    pages = client.get("/series").text + client.get("/series?cursor=50").text
    assert [int(width) for width in re.findall(r">softmax x=2×(\d+)<", pages)] == [62, *range(3, 62)]


def test_a_bundle_names_the_last_good_and_first_bad_versions(client):
    small = CONV | {"x": [1, 64, 4, 4]}
    for night in range(14):
        env, at = {"cudnn": f"9.{night // 7}.{night}"}, night_of(night)
        broken = line("fail", **WRONG) if night >= 7 else line()
        slow = line(case=small, median_s=2e-3 if night >= 7 else 1e-3)
        import_lines(client, *(result | {"env": env, "measured_at": at} for result in (broken, slow)))
    for result in items(client, "/runs/14/results"):
        assert "repro.zip" in client.get(f"/results/{result['id']}").text
        archive = zipfile.ZipFile(io.BytesIO(client.get(f"/results/{result['id']}/repro.zip").content))
        [report] = (archive.read(name).decode() for name in archive.namelist() if name.endswith("report.md"))
        assert ("9.0.6" in report, "9.1.7" in report) == (True, True), report
    assert "repro.zip" not in client.get("/results/1").text


def test_a_bundle_is_offered_exactly_where_it_downloads(client):
    first_of_each_op = {case.op: case.canonical for case in load_suite("models")}
    offered = [{"op": "softmax", "x": [1024, 2048]}, *list(first_of_each_op.values())[::8]]
    refused = [{"op": "bce_with_logits", "logits": [3]}, {"op": "relu", "x": [3], "dtype": "float64"}]
    import_lines(client, *(line("fail", case=case, backend="torch", faults=["wrong_value"]) for case in offered))
    import_lines(client, *(line("fail", case=case) for case in refused))
    for run, status in [(1, 200), (2, 422)]:
        for result in items(client, f"/runs/{run}/results"):
            page = client.get(f"/results/{result['id']}").text
            assert client.get(f"/results/{result['id']}/repro.zip").status_code == status, result["case"]
            assert ("repro.zip" in page, "There is no bug report" in page) == (status == 200, status == 422)
            assert get(client, f"/results/{result['id']}") == result


def test_an_op_is_charted_against_the_flops_of_its_cases_whether_or_not_results_report_them(client):
    def matmul(m, k, **fields):
        return line(case={"op": "matmul", "a": [m, k], "b": [k, m]}, median_s=1.0, **fields)

    reported = {"throughput": {"tflops": 1e-6, "gbps": 1.0}}
    import_lines(client, *(matmul(8, k, **reported) for k in range(1, 11)), matmul(4096, 2), matmul(0, 2))
    chart = chart_data(client, "/series?op=matmul")
    assert (chart["titles"]["x"], chart["panels"][0][0]["x"]) == ("a[1]", list(range(1, 11)))
    chart = chart_data(client, "/series?op=matmul&against=FLOPs")
    assert chart["panels"][0][0]["x"] == [0, *range(128, 1281, 128), 4 * 4096**2]


@on_both_databases
def test_any_run_can_be_found_for_a_comparison(client, monkeypatch):
    monkeypatch.setattr(run_choices, "MOST_OFFERED", 2)
    for day in (1, 2, 3):
        import_lines(client, line(day=day), suite="nightly", commit=f"c{day}" + "f" * 38)
    import_lines(client, line(env={"commit": "beef"}), track="pr-9", measured_at="2026-02-01")

    def offered(**query):
        return list(
            dict.fromkeys(re.findall(r'"run:\d+"[^>]*>Run ([^<]*)<', client.get("/compare", params=query).text))
        )

    assert offered(base="run:1") == [
        f"1 · {H100} · 2026-01-01 02:00 UTC · c1ffffff · nightly import on cudnn · main",
        f"4 · {H100} · 2026-02-01 · beef · opwatch import on cudnn · pr-9",
        f"3 · {H100} · 2026-01-03 02:00 UTC · c3ffffff · nightly import on cudnn · main",
    ]
    searches = {"2026-01-01": "1", "2026-01": "32", "#2": "2", "C1F": "1", "bee": "4", "night 2026-01-02": "2"}
    for words, numbers in (searches | {"9999-12": "", "%": ""}).items():
        assert "".join(option[0] for option in offered(find=words)) == numbers, words


def test_the_chart_script_is_compressed_cached_and_only_where_there_is_a_chart(client):
    import_lines(client, line(median_s=1.0))
    headers = client.get(PLOTLY_URL).headers
    assert (headers["Content-Encoding"], "immutable" in headers["Cache-Control"]) == ("gzip", True)
    paths = ("/", "/series", "/runs/1", "/results/1", "/alerts", "/series/1", "/series?op=softmax")
    assert [client.get(path).text.count(PLOTLY_URL) for path in paths] == [0, 0, 0, 0, 0, 1, 1]
