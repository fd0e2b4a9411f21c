"""The pages, in Chromium."""

import shutil
import socket
import threading

import pytest
import uvicorn

from app.server import create_app
from opsuite.runner import Runner
from tests.service.calls import import_lines, items, line, start_run
from workers.worker import Worker

HOSTILE = '<img src=x onerror="document.title=1"></script><a href="https://example.com">{{7*7}}'


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def site(service):
    server = uvicorn.Server(uvicorn.Config(create_app(service), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def page(browser, site):
    """Fails its test on a console error, or a request to another host."""
    problems = []
    with browser.new_context(base_url=site, timezone_id="Asia/Tokyo", locale="en-GB") as context:
        context.set_default_timeout(90_000)
        context.route(lambda url: not url.startswith(site), lambda r: (problems.append(r.request.url), r.abort()))
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.message))
        yield page
    assert problems == []


def chart(page):
    page.wait_for_selector("#history .point")
    return page.evaluate("Object.fromEntries(document.getElementById('history').data.map(t => [t.name, t.y]))")


def test_from_the_overview_through_an_alert_to_the_chart(page, client):
    import_lines(client, line(day=1, median_s=2e-3), line(day=2, median_s=9e-3, disturbed=["throttled"]))
    import_lines(client, line("fail", 3, median_s=1e-3, faults=["wrong_value"], reason="2 of 6 are wrong"))
    page.goto("/")
    page.get_by_text("softmax went wrong on cudnn").click()
    assert "2 of 6 are wrong" in page.inner_text("article")
    page.get_by_role("link", name="softmax x=2×3").click()
    assert chart(page) == {"median": [2], "disturbed": [9], "status": ["pass", "pass", "fail"]}
    assert "Disturbed: throttled" in page.inner_text("#results")
    assert "3 Jan 2026, 11:00" in page.inner_text("#results")


def test_a_run_is_watched_to_its_end_and_adds_a_point(page, client, service):
    page.goto("/")
    assert "Nothing has run yet" in page.inner_text("main")
    worker = Worker(service, Runner())
    worker.announce()
    for points in (1, 2):
        page.goto(f"/runs/{start_run(client, 'numpy')}")
        assert "queued" in page.inner_text("h1")
        worker.drain()
        page.wait_for_selector("h1 .good")
        page.get_by_role("link", name="softmax").click()
        assert len(chart(page)["median"]) == points
    assert "CPU" in page.inner_text("main")


def test_users_text_stays_text(page, client):
    names = dict.fromkeys(("backend", "device", "variant", "reason", "ran"), HOSTILE)
    hostile = names | {"case": {"benchmark": HOSTILE, "params": {HOSTILE: HOSTILE}}, "env": {HOSTILE: HOSTILE}}
    link = {"url": "javascript:alert(1)", "note": HOSTILE}
    history = [line("error", 1, known_issue=link, **hostile), line("error", 2, disturbed=[HOSTILE], **hostile)]
    import_lines(client, *history, track=HOSTILE)
    for path in ("/", "/runs", "/runs/1", "/alerts", "/alerts/1", "/series", "/series/1"):
        page.goto(path)
        assert HOSTILE in page.inner_text("main"), path
        assert page.locator("main img, main a[href^=javascript], main a[href*='//example']").count() == 0, path
    chart(page)
    page.locator("#history .point").last.hover(force=True)
    assert "<img src=x" in page.locator(".hovertext").text_content()
    assert page.locator("#history a").evaluate_all("links => links.filter(a => a.closest('svg')).length") == 0


def test_the_api_docs_need_no_other_host(page):
    page.goto("/docs")
    page.wait_for_selector(".opblock")
    assert "/api/v1/imports" in page.inner_text("body")


def test_only_a_checked_pass_looks_green(client):
    for results, verdict in [
        ([line("skipped"), line("unsupported", variant="eng1")], "nothing ran"),
        ([line(checked=False)], "timed only"),
        ([line("fail", known_issue={"url": "https://example.com/1"})], "known issues"),
    ]:
        run = import_lines(client, *results)
        assert verdict in client.get(f"/runs/{run['id']}").text
        for path in ("/", "/series", "/series/1", f"/runs/{run['id']}"):
            assert "badge good" not in client.get(path).text, path
    import_lines(client, line())
    assert "badge good" in client.get("/").text


def test_a_cpu_is_labelled_whatever_the_import_calls_it(client):
    import_lines(client, line(backend="numpy", device="Xeon"), line(backend="torch", device="M3", device_kind="cpu"))
    assert [series["on_cpu"] for series in items(client, "/series")] == [True, True]
    for path in ("/", "/series", "/runs/1"):
        assert ("CPU: Xeon" in client.get(path).text, "CPU: M3" in client.get(path).text) == (True, True)


def test_an_error_is_a_page(client):
    for path, status in [("/runs/9", 404), ("/nowhere", 404), ("/alerts?state=odd", 422)]:
        reply = client.get(path)
        assert (reply.status_code, "Back to the overview" in reply.text) == (status, True)
