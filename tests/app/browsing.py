"""Fixtures that put the application in front of real Chromium."""

import shutil

import pytest

from tests.app.live_server import live_server
from tests.app.servers import wait_for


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
    with live_server(service) as url:
        yield url


@pytest.fixture
def problems():
    """Console errors and requests to other hosts. Any that the test leaves here fail it."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def page(browser, site, problems):
    def note_foreign(request):
        if not request.url.startswith((site, "data:", "blob:")):
            problems.append(request.url)

    with browser.new_context(base_url=site, timezone_id="Asia/Tokyo", locale="en-GB") as context:
        context.set_default_timeout(90_000)
        page = context.new_page()
        page.on("request", note_foreign)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.message))
        yield page


def follow(page, name, role="link"):
    """Click, and wait for the page that this leads to."""
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


def press(page, name):
    follow(page, name, role="button")


def refusal_of(page, button):
    """Press it, and read why the form stayed."""
    page.get_by_role("button", name=button).first.click()
    return page.get_by_role("alert").inner_text().strip()


def wait_for_charts(page):
    """Until each answers clicks."""
    page.wait_for_function("() => [...document.querySelectorAll('.chart > div')].every(chart => chart.dataset.ready)")


def traces(page, chart="history"):
    wait_for_charts(page)
    return page.evaluate("id => Object.fromEntries(document.getElementById(id).data.map(t => [t.name, t.y]))", chart)


def hover(page, point):
    """Plotly shows a label only for a pointer that moves after the chart has settled."""
    point.scroll_into_view_if_needed()

    def label():
        page.mouse.move(0, 0)
        point.hover(force=True)
        page.wait_for_timeout(150)
        return "".join(page.locator(".hovertext").all_text_contents())

    return wait_for(label, "a hover label")
