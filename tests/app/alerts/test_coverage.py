"""Alerts about what does not run, and about nodes, as far as imported histories show them."""

import pytest

from tests.app.calls import get, import_lines, items, line, refused_field, send, softmaxes, stories
from tests.app.servers import on_both_databases

OLD, NEW = {"cudnn": "9.1"}, {"cudnn": "9.2"}


def test_cases_that_stop_running_are_one_alert_though_the_run_executed_nothing(client):
    for day, status in enumerate(["pass", "skipped", "unsupported"], start=1):
        import_lines(client, *(line(status, day, case=case) for case in softmaxes(2)))
    assert stories(client, kind="coverage") == stories(client) == [("not_run", "open", 2)]
    import_lines(client, *(line("pass", 4, case=case) for case in softmaxes(2)))
    assert stories(client) == [("not_run", "resolved", 2)]


def test_a_case_that_never_ran_alerts_only_if_nothing_else_did(client):
    for day in (1, 2):
        import_lines(client, line("skipped", day, reason="no driver"))
    [alert] = items(client, "/alerts")
    assert (alert["kind"], alert["title"], alert["reason"]) == (
        "coverage",
        "Run 1 executed nothing on cudnn",
        "no driver",
    )
    assert "no driver" in client.get("/alerts/1").text
    import_lines(client, line("skipped", 3), line(day=3, case=softmaxes(2)[1]))
    assert stories(client) == [("nothing_ran", "resolved", 0)]


@on_both_databases
def test_a_case_that_vanishes_from_its_suite_alerts_until_it_is_back_or_let_go(client):
    def night(day, *statuses, **query):
        import_lines(
            client, *(line(s, day, case=case) for s, case in zip(statuses, softmaxes(3), strict=False)), **query
        )

    night(1, "pass", "pass", suite="mine")
    night(2, "pass")
    assert stories(client) == []
    night(3, "pass", suite="mine")
    night(4, "pass", suite="mine")
    assert stories(client) == [("vanished", "open", 1)]
    assert "no longer in the suite" in client.get("/alerts").text
    night(5, "pass", "fail", suite="mine")
    night(6, "pass", suite="mine")
    assert stories(client) == [("vanished", "resolved", 1), ("wrong", "open", 1), ("vanished", "open", 1)]
    send(client, "PATCH", "/alerts/3", state="accepted")
    assert stories(client)[1:] == [("wrong", "resolved", 1), ("vanished", "accepted", 1)]


@on_both_databases
def test_plans_that_come_and_go_are_notes(client):
    def night(day, **plans):
        return import_lines(
            client, line(day=day), *(line(status, day, variant=name) for name, status in plans.items()), suite="mine"
        )["notes"]

    assert night(1, eng1="pass", eng2="fail", eng3="pass") == []
    assert night(2, eng1="unsupported", eng3="pass", eng4="pass") == [
        "New plans for softmax: eng4",
        "Plans no longer offered for softmax: eng1, eng2",
    ]
    assert night(3, eng3="pass", eng4="pass") == []
    assert stories(client) == [("wrong", "resolved", 1)]
    assert "New plans for softmax: eng4" in client.get("/runs/2").text


@pytest.mark.parametrize(("status", "symptom"), [("fail", "wrong"), ("unsupported", "not_run")])
@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize("named", [True, False])
def test_an_imported_rolling_upgrade_is_neither_flaky_nor_a_sick_node(client, status, symptom, at_once, named):
    old, new = (OLD | {"host": "a"}, NEW | {"host": "b"}) if named else (OLD, NEW)
    history = [line(status, day, env=new) if day % 2 == 0 else line("pass", day, env=old) for day in range(1, 12)]
    for part in [history] if at_once else [[entry] for entry in history]:
        import_lines(client, *part)
    assert stories(client) == [(symptom, "open", 1)]
    assert get(client, "/alerts/1")["worst_cases"][0]["first_bad"]["measured_at"].startswith("2026-01-02")


def test_an_imported_fault_of_one_gpu_blames_no_kernel(client):
    for day in (1, 2, 3):
        results = [("fail", "GPU-1"), ("pass", "GPU-2")]
        import_lines(
            client,
            *(line(status, day, case=case, env={"gpu_uuid": gpu}) for case in softmaxes(2) for status, gpu in results),
        )
    assert stories(client) == [("faulty_node", "open", 2)]
    assert get(client, "/alerts/1")["title"] == "Faults are confined to GPU-1"
    assert refused_field(client, "PATCH", "/alerts/1", state="accepted") == "state"


def test_a_lost_driver_alerts_until_it_is_mended(client):
    sound = {"host": "a", "gpu_uuid": "GPU-1", "driver": "580"}
    import_lines(client, line(day=1, env=sound))
    import_lines(client, line("skipped", 2, env={"host": "a"}))
    import_lines(client, line(day=3, env=sound | {"host": "b", "gpu_uuid": "GPU-2"}))
    assert stories(client) == [("not_run", "open", 1)]
    import_lines(client, line(day=4, env=sound))
    assert stories(client) == [("not_run", "resolved", 1)]
