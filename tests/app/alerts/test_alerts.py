"""Correctness alerts, and known issues."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from fastapi.testclient import TestClient

from app.http.server.application import create_app
from opsuite.known_issues import KnownIssues
from tests.app.calls import counts, import_lines, items, line, softmaxes, stories
from tests.app.servers import on_both_databases


def alerts(client, **query):
    return [(alert["state"], alert["series_count"]) for alert in items(client, "/alerts", **query)]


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
    assert alerts(client, kind="correctness") == [("open", 2)]
    night(client, 5, "pass", "pass", "pass")
    assert alerts(client, kind="correctness") == [("resolved", 2)]
    night(client, 6, "pass", "pass", "error")
    assert alerts(client, kind="correctness") == [("open", 1), ("resolved", 2)]


@on_both_databases
def test_an_alert_knows_the_last_good_and_first_bad_result(client):
    statuses = ["pass", "pass", "pass", "skipped", "error", "fail"]
    never_passed = [line("fail", day, variant="eng1") for day in (7, 8)]
    import_lines(client, *(line(status, day) for day, status in enumerate(statuses, start=1)), *never_passed)
    [alert] = items(client, "/alerts")
    ends = [(case["last_good"], case["first_bad"]) for case in alert["worst_cases"]]
    assert [(good and good["measured_at"][8:10], bad["measured_at"][8:10]) for good, bad in ends] == [
        ("03", "05"),
        (None, "07"),
    ]


def test_old_results_give_the_alerts_that_they_would_have_given_in_their_day(client):
    night(client, 5, "pass", "fail")
    night(client, 1, "fail", "pass")
    assert [series["case"] for series in items(client, "/series", alert=1)] == softmaxes(2)[1:]
    assert alerts(client) == [("resolved", 1), ("open", 1)]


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
    assert "A known issue no longer occurs" in client.get(f"/runs/{fixed['id']}").text
    import_lines(client, line("fail", 3, faults=["out_of_bounds"]))
    assert alerts(client) == [("open", 1)]


def test_a_case_that_flips_is_marked_flaky_once_until_it_settles(client):
    for day, status in enumerate(["pass", "fail"] * 6, start=1):
        night(client, day, status)
    assert stories(client) == [("wrong", "resolved", 1), ("flaky", "open", 1)]
    for day in range(13, 23):
        assert stories(client)[-1] == ("flaky", "open", 1)
        night(client, day, "pass")
    assert stories(client) == [("wrong", "resolved", 1), ("flaky", "resolved", 1)]


def test_one_upgrade_is_one_alert_across_devices_and_nights(client):
    def measure(day, device, status, cudnn, ran):
        import_lines(client, line(status, day, device=device, env={"cudnn": cudnn, "host": device}, ran=ran))

    for device in "AB":
        measure(1, device, "pass", "9.1", "eng1")
    measure(2, "A", "fail", "9.2", "eng7")
    measure(5, "B", "fail", "9.2", "eng1")
    [alert] = items(client, "/alerts")
    assert (alert["series_count"], alert["device"], alert["severity"]) == (2, None, "critical")
    assert (alert["last_good_run_id"], alert["first_bad_run_id"]) == (1, 3)
    assert alert["environment_change"] == {"cudnn": {"before": "9.1", "after": "9.2"}}
    assert [case["algorithm_change"] for case in alert["worst_cases"]] == [{"before": "eng1", "after": "eng7"}, None]


def test_failures_that_begin_on_different_nights_are_different_alerts(client):
    for day, statuses in enumerate([("pass", "pass"), ("fail", "pass"), ("fail", "fail")], start=1):
        night(client, day, *statuses)
    assert stories(client) == [("wrong", "open", 1)] * 2


def test_a_fix_in_a_later_commit_resolves_though_it_ran_on_another_host(client):
    history = [
        line(status, env={"commit": f"c{n}", "host": f"ci{n}"})
        for n, status in enumerate(["pass", "fail", "pass", "fail", "pass"])
    ]
    import_lines(client, *history[:3])
    assert stories(client) == []
    for entry in history[3:]:
        import_lines(client, entry)
    assert stories(client) == [("wrong", "resolved", 1)]


def test_a_wrong_case_that_keeps_crashing_now_and_then_is_marked_flaky_once(client):
    for day, status in enumerate(["fail", "crash"] * 6, start=1):
        night(client, day, status)
    assert stories(client) == [("wrong", "open", 1), ("wrong", "resolved", 1), ("flaky", "open", 1)]


def test_a_node_that_waits_long_for_the_fix_is_no_news(client):
    def measure(step, status, cudnn, host):
        at = f"2026-01-01T{step // 60:02}:{step % 60:02}:00Z"
        import_lines(client, line(status, measured_at=at, env={"cudnn": cudnn, "host": host}))

    for step in range(0, 40, 2):
        measure(step, "fail", "9.1", "late")
        measure(step + 1, "pass", "9.2", "early")
    assert stories(client) == [("wrong", "resolved", 1)]
