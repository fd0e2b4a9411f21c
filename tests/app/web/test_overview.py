"""The first page: its last days, the alerts of its track, and its grid."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import delete

from app.http.web.queries.last_days import last_days
from app.http.web.queries.matrix import matrix_of
from app.http.web.queries.open_alerts import open_alerts
from app.storage.db.tables import OpDay
from app.storage.results.days import summarise_missing
from tests.app.alerts.test_slow_machines import BACKENDS, night
from tests.app.calls import hours_from_now, import_lines, items, line, send, softmaxes
from tests.app.compare.test_model_cost import timing
from tests.app.histories import LRN, import_nights
from tests.app.servers import on_both_databases

A, B = softmaxes(2)


def ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def at(days_ago, case, seconds, status="pass", **fields):
    return line(status, case=case, median_s=seconds, measured_at=ago(days_ago), **fields)


def read(service, period=30):
    """Each day that ran, as days ago, failures, time ratio and upgrades. Then the movers."""
    with service.database.read() as session:
        recent = last_days(session, "main", matrix_of(session, "main").targets, period)
    [days] = recent.by_target.values()
    ran = [
        (len(days) - 1 - n, d.failed, d.time_ratio and round(d.time_ratio, 3), *d.upgrades)
        for n, d in enumerate(days)
        if d.ran
    ]
    return ran, [(mover.op, round(mover.time_ratio, 3)) for mover in recent.movers]


@on_both_databases
@pytest.mark.parametrize("order", [1, -1])
def test_the_index_is_a_mean_over_all_cases_whatever_the_order_of_arrival(client, service, order):
    old, new = ({"env": {"cudnn": version, "commit": version}} for version in ("9.1", "9.2"))
    nights = [
        [at(40, A, 1.0, **old), at(40, B, 1.0, **old), at(40, LRN, 1.0, **old)],
        [at(9, A, 1.0, **old), at(9, B, 1.0, **old), at(9, LRN, 1.0, **old)],
        [at(5, A, 8.0, **new), at(5, B, 1.0, **new), at(5, LRN, 1e-9, "fail", **new)],
        [at(3, B, 8.0, **new)],  # a run of one case moves the index by that case's share
        [at(2, LRN, None, "fail", **new), at(2, A, 1e-3, variant="eng1", **new)],
    ]
    for lines in nights[::order]:
        import_lines(client, *lines)
    expected = [(9, 0, 1), (5, 1, 2, "cudnn 9.1 → 9.2"), (3, 0, 4), (2, 1, 4)], [("softmax", 8)]
    assert read(service) == expected

    with service.database.write() as session:
        session.execute(delete(OpDay))
    summarise_missing(service.database)
    assert read(service) == expected


def test_another_method_a_disturbance_or_an_excluded_node_moves_nothing(client, service):
    import_lines(client, at(4, A, 1.0, timing=timing("cold")), at(3, A, 0.1, timing=timing("warm")))
    import_lines(client, at(2, A, 9.0, timing=timing("cold"), disturbed=["hot"]))
    import_lines(client, at(1, A, 4.0, timing=timing("cold"), env={"host": "sick"}))
    assert read(service)[1] == [("softmax", 2)]
    send(client, "POST", "/exclusions", node="sick", since=ago(9), until=ago(0), note="a bad fan")
    assert read(service) == ([(4, 0, 1), (3, 0, 1), (2, 0, 1)], [])


@on_both_databases
def test_a_tracks_first_day_is_drawn_run_by_run_with_only_its_own_runs(client, service):
    for hour, (seconds, status, cudnn) in enumerate([(1.0, "pass", "9.1"), (1.0, "fail", "9.1"), (4.0, "pass", "9.2")]):
        shared = {"measured_at": f"2026-01-05T0{hour}:30:00Z", "env": {"cudnn": cudnn}}
        import_lines(client, line(case=A, median_s=seconds, **shared), line(status, case=B, median_s=1.0, **shared))
    import_lines(client, line(), track="pr-1")
    assert read(service) == ([(2, 0, 1), (1, 1, 1), (0, 0, 2, "cudnn 9.1 → 9.2")], [("softmax", 2)])
    page = client.get("/").text
    assert ("The runs of 5 Jan 2026" in page, "/runs/3" in page, "/runs/4" in page) == (True, True, False)
    import_lines(client, line(case=A, day=6, median_s=4.0))
    assert "31 Dec 2025 to 6 Jan 2026" in client.get("/").text


@on_both_databases
def test_an_op_whose_time_varies_that_much_every_day_is_no_mover(client, service):
    noisy = [1.0, 1.4, 0.9, 1.5, 1.1, 0.8, 1.3, 1.0, 1.5]
    steady = [1.0] * 8 + [1.2]
    for case, timings in [(A, noisy), (LRN, steady)]:
        import_lines(client, *(at(9 - n, case, seconds) for n, seconds in enumerate(timings)))
    assert read(service)[1] == [("lrn", 1.2)]
    assert "within noise" in client.get("/").text


def test_a_backend_that_has_stopped_running_says_so(client):
    import_lines(client, *(line(backend=name, day=day) for name, day in [("old", 20), ("recent", 27), ("new", 30)]))
    import_lines(client, line(backend="gone", measured_at="2025-06-01T02:00:00Z"))
    running, stopped = client.get("/").text.split('id="stopped"')
    assert re.findall(r'toned warn">([^<]*)</p>', running) == ["It last ran on 20 Jan."]
    assert ("gone" in running, "2025-06-01" in stopped) == (False, True)
    assert "gone" not in stopped.split('id="matrix"')[1].split('id="runs"')[0]


def test_the_period_suits_weekly_runs_and_can_be_chosen(client, service):
    import_lines(client, *(at(7 * week, A, 1.0 if week > 20 else 2.0) for week in range(40)))
    assert [len(read(service, period)[0]) for period in (None, 30, 90, 365)] == [13, 5, 13, 40]
    assert [read(service, period)[1] for period in (90, 365)] == [[], [("softmax", 2)]]
    assert ["2.0× slower" in client.get(path).text.split('id="days"')[1] for path in ("/", "/?days=365")] == [
        False,
        True,
    ]


@on_both_databases
@pytest.mark.parametrize("order", [1, -1])
def test_slow_nights_move_no_mean_time_even_where_the_period_starts_on_one(client, service, order):
    def shown():
        with service.database.read() as session:
            recent = last_days(session, "main", matrix_of(session, "main").targets, 7)
        steps = [step for steps in recent.by_target.values() for step in steps]
        return {round(step.time_ratio, 1) for step in steps if step.time_ratio}, sum(s.is_slow for s in steps)

    files = [[result for day in range(12) for result in night(day)]]
    files += [night(day, slow=9 if day in (12, 13, 19) else 1) for day in range(12, 20)]
    runs = [import_lines(client, *lines)["id"] for lines in files[::order]][::order]
    assert shown() == ({1.0}, 2 * len(BACKENDS))
    send(client, "DELETE", f"/runs/{runs[0]}")  # which told that the first two were slow
    assert min(shown()[0]) < 0.5


def test_an_idle_track_shows_its_last_days_with_results(client):
    import_nights(client)
    page = client.get("/").text
    assert all(words in page for words in ("1 Jan to 24 Jan 2026", "<b>17 Jan</b> cudnn 9.19 → 9.20"))


@on_both_databases
def test_alerts_are_those_of_the_track_worst_first_with_totals(client, service):
    import_nights(client)
    import_lines(client, line(case=A, day=1, backend="torch"), line("skipped", 2, case=A, backend="torch"))
    for number in range(6):
        import_lines(client, line("fail", case=A), track=f"pr-{number}")

    def shown():
        with service.database.read() as session:
            found = open_alerts(session, "main")
        return [(line.severity, line.alert.kind) for line, _ in found.worst], found.acknowledged, found.muted

    assert shown() == ([("critical", "correctness"), ("major", "coverage"), ("major", "performance")], 0, 0)
    assert "softmax went wrong" not in client.get("/").text
    assert "softmax went wrong" in client.get("/?track=pr-5").text
    ids = {alert["kind"]: alert["id"] for alert in items(client, "/alerts", track="main")}
    send(client, "PATCH", f"/alerts/{ids['correctness']}", state="acknowledged")
    send(client, "POST", "/mutes", alert_id=ids["coverage"], until=hours_from_now(1), note="known")
    assert shown() == ([("major", "performance")], 1, 1)
    assert re.search(r"1 major.*1 acknowledged.*1 muted", client.get("/").text, re.DOTALL)


def test_a_family_holds_its_ops_and_other_holds_the_rest(client):
    cases = (A, A | {"op": "log_softmax"}, LRN, {"benchmark": "mine"})
    import_lines(client, *(line(case=case) for case in cases))
    assert re.findall(r'family=(\w+)">', client.get("/").text) == ["lrn", "softmax", "other"]
    assert [len(items(client, "/series", family=name)) for name in ("softmax", "other", "odd")] == [2, 1, 0]


def test_a_cell_is_not_green_where_most_cases_did_not_run(client):
    passing, *rest = softmaxes(3)
    import_lines(client, line(case=passing), *(line("skipped", case=case) for case in rest))
    assert re.findall(r"family=softmax&amp;status=(\w+)", client.get("/").text) == ["not_run"]
