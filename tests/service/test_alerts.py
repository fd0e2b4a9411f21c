"""Correctness alerts, and known issues."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from fastapi.testclient import TestClient

from app.alerts.queries import first_members, list_alerts
from app.db.paging import PageRequest
from app.server import create_app
from opsuite.known_issues import KnownIssues
from tests.service.calls import counts, import_lines, items, line, softmaxes
from tests.service.servers import on_both_databases


def alerts(client):
    return [(alert["state"], alert["series_count"]) for alert in items(client, "/alerts")]


def night(client, day, *statuses):
    cases = softmaxes(len(statuses))
    return import_lines(client, *(line(status, day, case=case) for status, case in zip(statuses, cases, strict=True)))


@on_both_databases
def test_series_that_go_wrong_together_share_one_alert_until_all_recover(client):
    night(client, 1, "pass", "pass", "pass")
    assert alerts(client) == []
    bad = night(client, 2, "fail", "crash", "pass")
    [alert] = items(client, "/alerts", state="open")
    assert (alert["kind"], alert["run_id"], alert["title"]) == ("correctness", bad["id"], "softmax went wrong on cudnn")
    assert [series["case"] for series in items(client, "/series", alert=alert["id"])] == softmaxes(2)

    night(client, 3, "fail", "timeout", "pass")
    night(client, 4, "pass", "skipped", "pass")
    assert alerts(client) == [("open", 2)]
    night(client, 5, "pass", "pass", "pass")
    assert alerts(client) == [("resolved", 2)]
    night(client, 6, "error", "pass", "pass")
    assert alerts(client) == [("open", 1), ("resolved", 2)]


@on_both_databases
def test_an_alert_knows_the_last_good_and_first_bad_result(client, service):
    statuses = ["fail", "pass", "pass", "skipped", "error", "fail"]
    never_passed = [line("fail", day, variant="eng1") for day in (7, 8)]
    import_lines(client, *(line(status, day) for day, status in enumerate(statuses, start=1)), *never_passed)
    with service.database.read() as session:
        [members] = first_members(session, list_alerts(session, None, PageRequest()).items, each=5).values()
    days = [(m.last_good and m.last_good.measured_at.day, m.first_bad.measured_at.day) for m in members]
    assert days == [(3, 5), (None, 7)]


def test_old_results_neither_open_nor_resolve(client):
    night(client, 5, "pass", "fail")
    night(client, 1, "fail", "pass")
    assert [series["case"] for series in items(client, "/series", alert=1)] == softmaxes(2)[1:]
    assert alerts(client) == [("open", 1)]


def test_a_timed_only_pass_mends_an_error_but_not_a_wrong_output(client):
    import_lines(client, line("fail", 1, device="A"), line("error", 1, device="B"))
    import_lines(client, line(day=2, device="A", checked=False), line(day=2, device="B", checked=False))
    assert {alert["device"]: alert["state"] for alert in items(client, "/alerts")} == {"A": "open", "B": "resolved"}


@on_both_databases
def test_runs_that_end_at_once_open_one_alert(client):
    def fail_everything(day):
        cases = softmaxes(30)[:: 1 if day % 2 else -1]
        return import_lines(client, *(line("fail", day, case=case) for case in cases))

    with ThreadPoolExecutor(8) as pool:
        assert len(list(pool.map(fail_everything, range(1, 17)))) == 16
    assert alerts(client) == [("open", 30)]
    assert [series["latest"]["measured_at"][:10] for series in items(client, "/series")] == ["2026-01-16"] * 30


def test_a_known_issue_opens_no_alert_and_its_fix_is_announced(service, tmp_path):
    url = "https://example.com/bugs/7"
    path = tmp_path / "known.toml"
    path.write_text(f'[[issue]]\nurl = "{url}"\ncase = {{ op = "softmax" }}\nfaults = ["wrong_value"]\n')
    client = TestClient(create_app(replace(service, known_issues=KnownIssues.read(path))))

    known = import_lines(client, line("fail", 1, faults=["wrong_value"]), line(case={"benchmark": "b"}))
    assert (counts(known), counts(known, "outcomes")) == ({"fail": 1, "pass": 1}, {"known": 1, "timed": 1})
    page = client.get(f"/runs/{known['id']}").text
    assert f'href="{url}"' in page
    assert "badge good" not in page
    assert alerts(client) == []

    fixed = import_lines(client, line(day=2))
    assert "A known issue no longer shows" in client.get(f"/runs/{fixed['id']}").text
    import_lines(client, line("fail", 3, faults=["out_of_bounds"]))
    assert alerts(client) == [("open", 1)]
