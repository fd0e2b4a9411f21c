"""Signing in with Chromium, on whose own headers and cookie rules the defence against other sites rests."""

import pytest

from app.settings import Settings
from app.storage.db.tables import TokenScope
from app.storage.tokens import create_token
from tests.app import browsing
from tests.app.browsing import press
from tests.app.calls import items, jsonl, line
from tests.app.live_server import live_server

browser = browsing.browser

POST = '([url, body]) => fetch(url, {method: "POST", mode: "no-cors", credentials: "include", body}).then(() => null)'


@pytest.fixture
def settings(tmp_path):
    return Settings(data=tmp_path, auth="token")


def test_a_signed_in_browser_writes_from_our_pages_and_no_others(browser, client, service):
    with service.database.write() as session:
        _, secret = create_token(session, "browser", TokenScope.WRITE)
    client.headers["Authorization"] = f"Bearer {secret}"

    with live_server(service) as site, live_server(service) as neighbour, browser.new_context() as context:
        context.set_default_timeout(90_000)
        page = context.new_page()
        page.goto(f"{site}/runs/new")
        page.get_by_label("Token").fill(secret)
        press(page, "Sign in")
        assert page.url == f"{site}/runs/new"
        assert page.evaluate("document.cookie") == ""

        page.locator("form[data-send] button.primary").click()
        page.wait_for_url(f"{site}/runs/1")

        page.goto(f"{neighbour}/healthz")  # another port: the browser sends it our cookie too
        with page.expect_response(f"{site}/api/v1/imports") as forged:
            page.evaluate(POST, [f"{site}/api/v1/imports", jsonl(line())])
        assert forged.value.status == 403

        page.goto(f"{site}/sign-in")
        press(page, "Sign out")
        assert page.goto(site).status == 401
    assert len(items(client, "/runs")) == 1
