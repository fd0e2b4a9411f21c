"""What every form and live page does when something goes wrong, in Chromium."""

import pytest

from app.settings import Settings
from app.storage.db.tables import TokenScope
from app.storage.tokens import create_token, revoke_token
from tests.app import browsing
from tests.app.browsing import follow, press, refusal_of
from tests.app.calls import import_lines, items, line, start_run

browser, site, problems, page = browsing.browser, browsing.site, browsing.problems, browsing.page


def test_a_slip_keeps_the_form_and_says_what_to_change(page, client, problems):
    import_lines(client, *(line(day=1, median_s=1.0, device=f"GPU {n}") for n in range(9)))
    page.goto("/series/1")
    page.get_by_label("From").fill("2026-02-01")
    page.get_by_label("To", exact=True).fill("2026-01-01")
    assert "From (UTC): 2026-02-01 is after the last day, 2026-01-01" in refusal_of(page, "Show")
    page.get_by_label("From").fill("2025-12-01")
    page.get_by_text("Overlay").click()
    for box in page.locator("[name=with]").all():
        box.check()
    assert refusal_of(page, "Show") == "Overlay: has 8 items; the limit is 7"
    page.locator("summary", has_text="Overlay").click()
    page.locator("[name=with]").last.uncheck()
    press(page, "Show")
    assert ("from=2025-12-01" in page.url, page.url.count("with=")) == (True, 7)

    page.goto("/runs/new?explore=true")
    page.get_by_label("Tries").fill("1,000")
    assert "Tries of each op: write a whole number in digits alone, such as 1000" in refusal_of(page, "Start the run")
    page.get_by_label("Tries").fill("20000")
    assert refusal_of(page, "Start the run") == "Tries of each op: is 20,000; the limit is 10,000 an op"
    assert page.evaluate("document.activeElement.value") == "20000"
    assert ["422" in problem for problem in problems] == [True] * 3
    problems.clear()


def test_neither_a_double_click_nor_a_lost_answer_starts_two_runs(page, client, problems):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.goto("/runs/new")
    page.route("**/api/v1/runs", lose_the_answer, times=1)
    assert refusal_of(page, "Start the run") == "The server does not answer."
    problems.clear()
    press(page, "Start the run")
    assert page.url.endswith("/runs/1")

    page.go_back()
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    with page.expect_navigation():
        page.get_by_role("button", name="Start the run").dblclick()
    assert (len(sent), [run["id"] for run in items(client, "/runs")]) == (1, [2, 1])


class TestWithTokens:
    @pytest.fixture
    def settings(self, tmp_path):
        return Settings(data=tmp_path, auth="token")

    def test_a_page_says_what_its_token_may_do_and_why_it_is_stale(self, page, client, service, problems):
        def sign_in(secret):
            page.get_by_label("Token").fill(secret)
            press(page, "Sign in")

        with service.database.write() as session:
            _, reader = create_token(session, "Guest", TokenScope.READ)
            _, writer = create_token(session, "Ada", TokenScope.WRITE)
        client.headers["Authorization"] = f"Bearer {writer}"
        start_run(client, "numpy")
        page.goto("/runs/1")
        sign_in(reader)
        assert page.inner_text("#token").split() == ["Guest", "read", "only"]
        assert page.get_by_role("button").count() == 0

        page.route("**/runs/1", lambda route: route.abort())
        assert "The server does not answer" in page.inner_text("#stale p")
        page.unroute("**/runs/1")
        page.locator("#stale p").wait_for(state="detached")
        with service.database.write() as session:
            revoke_token(session, 1)
        assert "Your token has been revoked" in page.inner_text("#stale p")

        page.reload()
        sign_in(writer)
        assert page.get_by_role("button").all_inner_texts() == ["Cancel the run"]
        follow(page, "Ada can write")
        press(page, "Sign out")
        page.go_back()
        page.go_back()
        assert (page.url.endswith("/runs/1"), page.inner_text("h1")) == (True, "Sign in")
        assert all("401" in problem or "ERR_FAILED" in problem for problem in problems)
        problems.clear()
