"""An op's charts and its table of shapes, and the map of a wrong result."""

import pytest

from tests.app import browsing
from tests.app.browsing import follow, press, traces
from tests.app.calls import import_lines, items, line
from tests.app.servers import on_both_databases
from tests.app.web.test_pages import chart_data

browser, site, problems, page = browsing.browser, browsing.site, browsing.problems, browsing.page

MIB = 2**20


def benchmark(name, backend="mine", *, fields, **params):
    return line(case={"benchmark": name, "params": params}, backend=backend, **fields)


def import_norms(client):
    """Ours is twice as fast and half as large, but for the smallest backward pass."""
    lines = []
    for mode in ("forward", "backward"):
        for width in (1024, 2048, 4096):
            ours = 2.0 if (mode, width) == ("backward", 1024) else 0.5
            params = {"M": 2048, "dtype": "torch.bfloat16", "mode": mode, "H": width}
            theirs = {"median_s": width * 1e-6, "peak_bytes": width * MIB}
            own = {"median_s": ours * width * 1e-6, "peak_bytes": width * MIB // 2, "baseline_s": width * 1e-6}
            lines += [benchmark("norm", "eager", fields=theirs, **params)]
            lines += [benchmark("norm", fields=own | {"baseline": "eager"}, **params)]
    import_lines(client, *lines)


def test_an_owner_finds_the_shape_that_loses_and_follows_its_memory_over_time(page, client):
    import_norms(client)
    page.goto("/series?op=norm")
    assert page.locator(".sweeps figcaption strong").all_inner_texts() == ["mode=backward", "mode=forward"]
    assert {name: len(points) for name, points in traces(page, "sweep-1").items()} == {"eager": 3, "mine": 3}
    assert page.locator("#shapes tr:has(.loses)").inner_text().split() == [
        *("mode=backward", "H=1024", "1.02", "ms", "2.05", "ms", "▲", "0.50×")
    ]
    page.get_by_label("Baseline", exact=True).select_option("mine")
    press(page, "Draw")
    assert page.locator("#shapes .loses").count() == 5
    follow(page, "Peak memory")
    assert "▲ 200%" in page.locator("#shapes tbody tr").first.inner_text()
    with page.expect_navigation():
        page.locator("#shapes a").first.click()
    assert {"eager", "mine"} <= traces(page, "history").keys()
    assert "peak memory (GiB)" in page.text_content("#history")


def test_a_device_that_no_longer_runs_the_op_is_one_click_away(page, client):
    for device, at in [("Old GPU", "2025-11-01T00:00:00Z"), ("New GPU", "2026-01-01T00:00:00Z")]:
        fields = {"device": device, "measured_at": at, "median_s": 1e-3 if device == "New GPU" else 2e-3}
        import_lines(client, *(benchmark("norm", fields=fields, H=width) for width in (8, 16)))
    page.goto("/series?op=norm")
    assert traces(page, "sweep-0") == {"mine": [1, 1]}
    follow(page, "Old GPU")
    assert traces(page, "sweep-0") == {"mine": [2, 2]}


def test_speed_ups_are_charted_against_the_parameter_that_varies(client):
    import_norms(client)
    chart = chart_data(client, "/series?op=norm&measure=speedup")
    assert (chart["titles"], chart["limit"]) == ({"x": "H", "y": "speed-up (×)"}, [1, "eager"])
    assert [panel[1]["y"] for panel in chart["panels"]] == [[0.5, 2, 2], [2, 2, 2]]


def test_the_reader_picks_the_parameter_and_sides_that_grow_together_are_one_line(client):
    grid = [benchmark("grid", fields={"median_s": 1.0}, rows=m, width=n) for m in (1, 2) for n in (8, 16, 32)]
    square = [line(case={"op": "matmul", "a": [n, n], "b": [n, n]}, median_s=1.0) for n in (8, 16, 32)]
    import_lines(client, *grid, *square)
    for query, lines in [("grid", [[8, 16, 32]] * 2), ("grid&against=rows", [[1, 2]] * 3), ("matmul", [[8, 16, 32]])]:
        assert [panel[0]["x"] for panel in chart_data(client, f"/series?op={query}")["panels"]] == lines


@on_both_databases
def test_a_traced_operator_is_charted_by_its_tensors_and_filtered_by_their_dtype(client):
    calls = [([[4, 100]], "bfloat16", 2), ([[7, 3, 5]], "float32", 3), ([[9]], "float16", 4)]
    timed = {"median_s": 1.0}
    import_lines(
        client, *(benchmark("aten::pow", fields=timed, shapes=s, dtypes=[d], scalars=[n]) for s, d, n in calls)
    )
    import_norms(client)
    chart = chart_data(client, "/series?op=aten::pow")
    assert (chart["titles"]["x"], chart["panels"][0][0]["x"]) == ("input elements", [9, 105, 400])
    counts = [len(items(client, "/series", dtype=dtype)) for dtype in ("bfloat16", "float16", "float32")]
    assert counts == [13, 1, 1]


def test_a_results_page_says_and_shows_where_it_is_wrong(page, client):
    wrong = {"output": "y", "count": 4, "total": 12, "index": [1, 0], "region": [[1, 1], [0, 3]]}
    wrong |= {"expected": 2.0, "actual": 1.0, "bound": 0.025, "map": ["....", "22!2", "...."]}
    import_lines(client, line("fail", mismatch=wrong | {"pattern": "1 whole row, where row = 1"}))
    page.goto("/results/1")
    assert "1 whole row, where row = 1." in page.inner_text("#mismatch")
    whole, row = (page.locator(part).bounding_box() for part in (".error-map svg", ".error-map path.level-2"))
    assert (row["y"] - whole["y"], row["width"]) == pytest.approx((whole["height"] / 3, whole["width"]), abs=3)
