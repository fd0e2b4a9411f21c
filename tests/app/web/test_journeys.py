"""What people do with the dashboard, in Chromium."""

import json
import zipfile

import pytest

from opsuite.runner import Runner
from tests.app import browsing
from tests.app.browsing import follow, hover, press, traces, wait_for_charts
from tests.app.calls import get, hours_from_now, import_lines, items, line, send, softmaxes, start_run, stories
from tests.app.compare.test_model_cost import step
from tests.app.histories import CONV, NIGHTS, WRONG, WRONG_FROM, import_nights
from workers.worker import Worker

browser, site, problems, page = browsing.browser, browsing.site, browsing.problems, browsing.page

HOSTILE = '<img src=x onerror="document.title=1"></script><a href="https://example.com">{{7*7}}\''


def series_id(client, op, backend="cudnn"):
    return next(series["id"] for series in items(client, "/series", op=op, backend=backend) if not series["variant"])


def test_a_run_is_started_watched_run_again_and_cancelled(page, problems, client, service, plugin):
    plugin.with_name("4.order").write_text("wrong")
    worker = Worker(service, Runner([plugin]), backends=["mine"])
    worker.announce()
    page.goto("/")
    follow(page, "Start the first run")
    page.get_by_label("Suite").select_option(label="My own cases")
    page.get_by_label("Cases").fill('[{"op": "sofmax"}]')
    page.get_by_role("button", name="Start the run").click()
    assert "did you mean 'softmax'?" in page.get_by_role("alert").inner_text()
    assert page.evaluate("document.activeElement.name") == "cases"
    page.get_by_label("Cases").fill(json.dumps(softmaxes(2)))
    page.get_by_label("Commit").fill("abc123")
    press(page, "Start the run")
    assert ["422" in problem for problem in problems] == [True]
    problems.clear()
    assert "queued" in page.inner_text("h1")

    worker.drain()
    page.get_by_role("link", name="Re-run what failed").wait_for()
    assert "went wrong" in page.inner_text("h1")
    assert all(word in page.inner_text("main") for word in ("2 of 2", "1 fail", "1 pass", "CPU", "abc123"))
    follow(page, "Re-run what failed")
    assert json.loads(page.get_by_label("Cases").input_value()) == softmaxes(2)[1:]
    press(page, "Start the run")
    assert "Run 2: 1 case on mine" in page.inner_text("h1")
    page.get_by_role("button", name="Cancel the run").click()
    page.locator("h1", has_text="cancelled").wait_for()
    assert get(client, "/runs/2")["state"] == "cancelled"


def test_two_clicks_lead_from_the_overview_to_what_broke_where_since_when_and_why(page, client):
    import_nights(client)
    page.goto("/")
    assert page.locator("script[src*=plotly]").count() == 0
    follow(page, "lrn went wrong on cudnn")
    assert traces(page)["status"] == ["pass"] * WRONG_FROM + ["fail"] * (NIGHTS - WRONG_FROM)
    follow(page, "Open the first bad result")
    assert WRONG["reason"] in page.inner_text("#verdict")
    assert "6 of 7" in page.inner_text("#mismatch")
    assert all(words in page.inner_text("#since") for words in ("23 Jan 2026, 11:00", "driver 580 → 590"))
    assert "opwatch check --cases case.json --backend cudnn" in page.inner_text("#reproduce")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the bug report").click()
    assert any(name.endswith("/repro.py") for name in zipfile.ZipFile(download.value.path()).namelist())


def test_from_the_matrix_to_a_slowdown_its_overlays_and_a_point(page, client):
    import_nights(client)
    page.goto("/")
    with page.expect_navigation():
        page.locator(".matrix").get_by_role("link", name="1 slower").click()
    assert page.locator("#series tbody tr").count() == 1
    follow(page, "conv2d x=32×64×56×56")
    drawn = traces(page)
    assert (len(drawn["median"]), len(drawn["changes"]), "noise band" in drawn) == (NIGHTS, 2, True)
    assert len(traces(page, "errors")["error"]) == NIGHTS
    assert all(words in page.inner_text("#marks") for words in ("cudnn 9.19 → 9.20", "algorithm eng1 → eng7"))

    page.get_by_text("Overlay").click()
    page.get_by_role("checkbox", name="cupy").check()
    page.get_by_label("From").fill("2026-01-20")
    press(page, "Show")
    assert page.url.endswith(f"?from=2026-01-20&with={series_id(client, 'conv2d', 'cupy')}")
    assert [len(traces(page)[name]) for name in ("cudnn", "cupy")] == [5, 5]
    point = page.locator("#history .point").first
    assert "Run 2: pass" in hover(page, point)
    with page.expect_navigation():
        point.click(force=True)
    assert "/results/" in page.url
    assert [text.split()[0] for text in page.locator("#plans tbody tr").all_inner_texts()] == ["default", "eng1"]


@pytest.mark.parametrize("width", [390, 1280])
def test_the_overview_leads_with_its_alerts_and_a_mover_opens_its_op(page, client, width):
    import_nights(client)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto("/")
    card = page.locator("div.target").first
    assert (card.locator(".failed").count(), card.locator(".upgraded").count()) == (NIGHTS - WRONG_FROM, 2)
    assert 0 < page.locator("#alerts").bounding_box()["y"] < min(400, card.locator("polyline").bounding_box()["y"])
    follow(page, "365 days")
    assert page.inner_text("#days [aria-current]") == "365 days"
    assert page.evaluate("document.documentElement.scrollWidth") == width
    with page.expect_navigation():
        page.locator("#movers").get_by_role("link", name="conv2d").click()
    assert "op=conv2d&backend=cudnn" in page.url


def test_from_a_run_to_its_models_op_time_and_back(page, client):
    import_lines(client, *step(1), suite="bert")
    import_lines(client, *step(2, often=2e-3), suite="bert")
    page.goto("/runs/2")
    follow(page, "bert")
    assert traces(page, "op-time") == {"softmax": pytest.approx([101, 201]), "matmul": pytest.approx([99, 99])}
    bar = page.locator("#op-time .point").first
    assert "Run 1: 200 ms per step" in hover(page, bar)
    with page.expect_navigation():
        bar.click(force=True)
    assert page.url.endswith("/runs/1")


def test_a_model_on_two_gpus_is_compared_and_followed_on_the_one_that_slowed(page, client):
    for day, (device, often) in enumerate(
        [("H100", 1e-3), ("MI300X", 3e-3), ("H100", 2e-3), ("MI300X", 3e-3)], start=1
    ):
        import_lines(client, *step(day, often=often, device=device), suite="bert")
    page.goto("/runs/3")
    with page.expect_navigation():
        page.locator("main").get_by_role("link", name="Compare").click()
    assert page.locator("#base option:checked").inner_text().startswith("Run 1 · H100")
    assert "+50" in page.inner_text("#summary")
    follow(page, "bert")
    assert traces(page, "op-time")["softmax"] == pytest.approx([101, 201])
    assert all(words in page.inner_text("#changes") for words in ("softmax x=2×3", "2.0× slower", "run 3"))
    page.goto("/series")
    page.get_by_role("searchbox").fill("mi300 a=4")
    press(page, "Filter")
    [found] = page.locator("#series tbody tr").all_inner_texts()
    assert ("matmul" in found, "MI300X" in found) == (True, True)


def test_no_two_backends_share_a_colour(page, client):
    import_lines(client, *(line(backend=f"backend{number}", median_s=1.0) for number in range(22)))
    page.goto("/series?op=softmax")
    assert len(traces(page, "sweep-0")) == 22
    assert len(set(page.locator("#sweep-0 .point").evaluate_all("points => points.map(p => p.style.fill)"))) == 22


def test_an_op_is_searched_and_charted_by_keyboard(page, client):
    import_nights(client)
    page.goto("/series?op=matmul")
    assert [text.split()[1] for text in page.locator("#series .case").all_inner_texts()] == [
        f"a={size}×{size}" for size in (64, 256, 1024, 4096)
    ]
    assert [len(points) for points in traces(page, "sweep-0").values()] == [4]
    for key in ("Tab", "Enter", "Tab", "Tab", "Tab", "Tab"):  # past the menu, the breadcrumb and the two exports
        page.keyboard.press(key)
    page.keyboard.type("256x256")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert "?q=256x256&op=matmul" in page.url
    assert page.locator("#series tbody tr").count() == 1


def test_two_runs_are_compared_and_exported(page, client):
    import_nights(client)
    page.goto("/compare")
    page.get_by_label("Base", exact=True).select_option("run:1")
    page.get_by_label("Head", exact=True).select_option("run:4")
    press(page, "Compare")
    first, second, *_ = page.locator("#pairs tbody tr").all_inner_texts()
    assert ("newly failing" in first, "conv2d" in second, "from earlier runs" in second) == (True, True, True)
    assert "cudnn 9.19 → 9.20" in page.inner_text("#summary")
    follow(page, "1 slower")
    assert page.locator("#pairs tbody tr").count() == 1
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as JSON").click()
    assert [pair["case"] for pair in json.loads(download.value.path().read_text("utf-8"))] == [CONV]
    follow(page, "Swap")
    assert "fixed" in page.locator("#pairs tbody tr").first.inner_text()


def test_alerts_are_acknowledged_muted_and_accepted(page, client):
    import_nights(client)
    page.goto("/alerts?kind=correctness")
    assert page.get_by_role("button").all_inner_texts() == ["Filter", "Acknowledge"]
    press(page, "Acknowledge")
    page.goto("/alerts?state=open")
    follow(page, "slower on cudnn")
    page.get_by_label("Note", exact=True).fill("being rewritten")
    press(page, "Mute")
    assert "being rewritten" in page.inner_text("main")
    assert "slower on cudnn" not in client.get("/").text
    press(page, "Unmute")
    page.get_by_label("Note").fill("the price of the fix")
    press(page, "Accept")
    assert "Note: the price of the fix" in page.inner_text("main")
    assert (stories(client), items(client, "/mutes")) == ([("slower", "accepted", 1), ("wrong", "acknowledged", 1)], [])


def test_users_text_stays_text(page, client, gpus):
    names = dict.fromkeys(("backend", "device", "reason", "ran"), HOSTILE)
    hostile = names | {"case": {"benchmark": HOSTILE, "params": {HOSTILE: HOSTILE, "n": 8}}, "env": {HOSTILE: HOSTILE}}
    wrong = hostile | {"mismatch": WRONG["mismatch"] | {"output": HOSTILE}, "telemetry": {HOSTILE: HOSTILE}}
    import_lines(client, line(day=1, median_s=1.0, **hostile | {"env": {}, "ran": "old"}), track=HOSTILE)
    link = {"url": "javascript:alert(1)", "note": HOSTILE}
    import_lines(client, line("error", 2, known_issue=link, **wrong), line("error", 3, **wrong), track=HOSTILE)
    plans = [line(day=4, median_s=2.0, disturbed=[HOSTILE], variant=name, **hostile) for name in (None, HOSTILE)]
    import_lines(client, *plans, line("fail", 4, case=CONV, **names), track=HOSTILE)
    send(client, "PATCH", "/alerts/2", state="acknowledged", note=HOSTILE)
    send(client, "POST", "/mutes", alert_id=2, until=hours_from_now(1), note=HOSTILE)
    gpus.install(HOSTILE, cudnn=HOSTILE, host=HOSTILE)
    order = dict.fromkeys(("track", "device", "host", "environment", "commit"), HOSTILE) | {
        "labels": {HOSTILE: HOSTILE}
    }
    start_run(client, "cudnn", **order)
    send(
        client, "POST", "/schedules", name=HOSTILE, cron="0 0 1 7 *", run={"backend": "cudnn", "suite": "smoke"} | order
    )

    def check():
        wait_for_charts(page)
        typed = page.locator("input").evaluate_all("inputs => inputs.map(input => input.value).join()")
        assert HOSTILE in page.text_content("main") + typed, page.url
        assert page.locator("main img, main a[href^=javascript], main a[href*='//example'], svg a").count() == 0

    paths = "/ /runs /runs/2 /runs/4 /runs/new?result=6 /results/2 /results/4 /alerts /alerts/2 /workers /series"
    paths += " /schedules /schedules/1 /schedules/1/edit /alerts/mutes /workers/drain /runs/new?repeat=4"
    for path in [*paths.split(), "/compare?base=run:1&head=run:2"]:
        page.goto(path)
        check()
    variant_id = next(series["id"] for series in items(client, "/series") if series["variant"])
    page.goto(f"/series/1?with={variant_id}")
    check()
    assert "<img src=x" in page.text_content("#history .legend")
    assert "<img src=x" in hover(page, page.locator("#history .point").last)
    with page.expect_navigation():
        page.locator(".crumbs a").last.click()
    check()
    assert "<img src=x" in page.text_content("#sweep-0 .legend")


def test_every_page_is_accessible_in_light_and_dark_and_fits_a_phone(page, client, gpus):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright", reason="axe-playwright-python is not installed")
    import_nights(client)
    gpus.install("a")
    start_run(client, "cupy")
    send(client, "POST", "/schedules", name="yearly", cron="0 0 1 7 *", run={"backend": "cudnn", "suite": "smoke"})
    send(client, "PATCH", "/alerts/1", note="on it")
    [failure, *_] = (result["id"] for result in items(client, "/runs/4/results") if result["status"] == "fail")
    pages = "/ /alerts /alerts/1 /series?op=matmul /series/1 /runs/4 /runs/5 /runs/new /workers"
    pages += " /schedules/1/edit /workers/exclusions /runs/upload /suites/_new"
    found = []
    for path in [*pages.split(), f"/results/{failure}", "/compare?base=run:1&head=run:4"]:
        page.goto(path)
        wait_for_charts(page)
        page.evaluate(axe.Axe().axe_script)
        for scheme, width, rules in [("light", 1280, {}), ("dark", 375, {"runOnly": ["color-contrast"]})]:
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            options = rules | {"resultTypes": ["violations"]}
            violations = page.evaluate("async options => (await axe.run(options)).violations", options)
            serious = [each for each in violations if each["impact"] in ("serious", "critical")]
            found += [(path, scheme, each["id"], each["nodes"][0]["html"]) for each in serious]
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path
    assert found == []


def test_the_api_docs_need_no_other_host(page):
    page.goto("/docs")
    page.wait_for_selector(".opblock")
    assert "/api/v1/compare" in page.inner_text("body")
