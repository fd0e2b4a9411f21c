"""Finding results and reading their charts, in Chromium."""

import csv
import json

from tests.app import browsing
from tests.app.browsing import follow, hover, press, traces, wait_for_charts
from tests.app.calls import import_lines, items, line
from tests.app.histories import night_of

browser, site, problems, page = browsing.browser, browsing.site, browsing.problems, browsing.page

OVERLAPS = """() => [...document.querySelectorAll('.chart > div')].flatMap(chart => {
    const boxes = [...chart.querySelectorAll('text')].map(text => [text.textContent, text.getBoundingClientRect()]);
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
    return boxes.flatMap(([one, a], n) => boxes.slice(0, n).filter(([, b]) => meet(a, b)).map(([two]) => [one, two]));
})"""


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.path().read_text("utf-8-sig")


def test_a_case_is_found_overlaid_and_exported_and_its_labels_fit_a_phone(page, client):
    def softmax(width, **fields):
        return line(case={"op": "softmax", "x": [512, width]}, **fields)

    def steps(night):
        return 1.2e-6 * 2 ** max(0, (night - 100) // 10)

    import_lines(client, *(softmax(1000, median_s=steps(n), measured_at=night_of(n)) for n in range(150)))
    import_lines(client, *(softmax(1000, backend="cupy", status="fail", day=day) for day in (3, 4)))
    others = [{"backend": f"library-{n}", "median_s": 1.5e-6 * (1 + 7 * n)} for n in range(8)]
    import_lines(client, *(softmax(10**n, **fields) for n, fields in enumerate(others)))
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/series?op=softmax")
    wait_for_charts(page)
    assert page.evaluate(OVERLAPS) == []
    assert page.locator("#sweep-0 .ytick").count() >= 3
    assert page.locator("#sweep-0 .nsewdrag").bounding_box()["height"] > 200

    page.get_by_role("searchbox").fill("cudnn float32 [512, 1000]")
    press(page, "Filter")
    assert page.locator("#series tbody tr").count() == 1
    follow(page, "softmax x=512×1000")
    page.get_by_text("Overlay").click()
    page.get_by_role("checkbox", name="cupy").check()
    press(page, "Show")
    assert len(traces(page)["cupy failed"]) == 2
    assert (page.evaluate(OVERLAPS), page.locator(".annotation-text").count() > 1) == ([], True)
    assert "cupyRun 2: fail" in hover(page, page.locator("#history .point").last)

    page.get_by_label("From").fill("2026-01-05")
    page.get_by_label("To", exact=True).fill("2026-01-06")
    press(page, "Show")
    rows = csv.DictReader(downloaded(page, "Export as CSV").splitlines())
    assert [row["measured_at"][:10] for row in rows] == ["2026-01-05", "2026-01-06"]


def test_an_old_run_is_found_and_compared_and_a_day_stays_that_day_in_los_angeles(browser, site, client):
    import_lines(client, line(median_s=1e-3), measured_at="2025-12-07", commit="abc123")
    import_lines(client, line(median_s=2e-3), measured_at="2025-12-09T02:00:00Z")
    with browser.new_context(base_url=site, timezone_id="America/Los_Angeles", locale="en-GB") as context:
        page = context.new_page()
        page.goto("/compare")
        assert page.locator("#runs time").all_inner_texts() == ["8 Dec 2025, 18:00", "7 Dec 2025"]
        follow(page, "As head")
        page.get_by_role("searchbox").fill("abc1")
        press(page, "Find")
        follow(page, "As base")
        assert "slower" in page.inner_text("#pairs")
        assert "HBM3 · 2025-12-07 · abc123" in page.locator("#base :checked").text_content()

        follow(page, "softmax x=2×3")
        wait_for_charts(page)
        drawn = page.evaluate("document.getElementById('history').data.find(trace => trace.name === 'median').x")
        assert [at[:16] for at in drawn] == ["2025-12-07T00:00", "2025-12-08T18:00"]
        follow(page, "7 Dec 2025")
        assert [json.loads(downloaded(page, "Export as JSON"))] == items(client, "/runs/1/results")
