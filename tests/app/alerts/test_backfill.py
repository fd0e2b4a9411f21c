"""Old files in any order: the same history and alerts, and no stale messages."""

import random
from datetime import UTC, datetime, timedelta

from sqlalchemy import select

from app.alerts.snapshots import take_snapshots
from app.rules.symptoms import Occasion
from app.storage.db.tables import Alert, Message
from tests.app.calls import get, import_lines, items, line, send, softmaxes, stories
from tests.app.servers import on_both_databases
from tests.app.tool_files import google, post, row

NIGHTS = 16
TODAY = datetime.now(UTC)


def nightly(night, age=100):
    """`slow` slows on night 7. The `twin`s break on night 11, `late` on 13. `lost` is skipped from 9."""
    error = {"error_occurred": True, "error_message": "no"}
    rows = [
        row("steady", 1 + night % 3 / 200),
        row("slow", 1.5 if night >= 7 else 1),
        *(row(f"twin/{index}", **(error if night >= 11 else {})) for index in range(2)),
        row("late", **(error if night >= 13 else {})),
        row("lost", skipped=night >= 9),
    ]
    date = TODAY - timedelta(days=age + NIGHTS - night)
    return google(*rows, date=date.isoformat(), commit=f"c{night}", host_name="box")


def standing(client):
    alerts = items(client, "/alerts")
    return sorted(
        (a["title"], a["series_count"], *a["environment_change"]["commit"].values(), a["state"]) for a in alerts
    )


def subjects(service):
    with service.database.read() as session:
        return session.scalars(select(Message.subject)).all()


def test_any_order_gives_the_same_history_and_alerts(client, service):
    order = random.Random(1).sample(range(NIGHTS), NIGHTS)
    runs = {night: post(client, nightly(night)).json()["id"] for night in order}
    assert standing(client) == [
        ("late went wrong on google-benchmark", 1, "c12", "c13", "open"),
        ("lost stopped running on google-benchmark", 1, "c8", "c9", "open"),
        ("slow got 50% slower on google-benchmark", 1, "c6", "c7", "open"),
        ("twin went wrong on google-benchmark", 2, "c10", "c11", "open"),
    ]
    assert subjects(service) == []
    [slow] = items(client, "/series", op="slow")
    history = items(client, f"/series/{slow['id']}/history")
    assert [point["median_s"] for point in history] == [1e-3] * 7 + [1.5e-3] * 9
    assert "timed only" in client.get(f"/series/{slow['id']}").text
    compared = get(client, f"/compare?base=run:{runs[0]}&head=run:{runs[NIGHTS - 1]}")["counts"]
    assert (compared["slower"], compared["newly_failing"], compared["only_base"]) == (1, 3, 1)


def test_a_back_fill_corrects_an_alert_without_telling_it_again(client, service):
    post(client, nightly(NIGHTS - 1, age=0))
    send(client, "PATCH", "/alerts/1", state="acknowledged")
    for night in (10, 12, 11, 13):
        post(client, nightly(night, age=0))
    assert standing(client) == [
        ("late went wrong on google-benchmark", 1, "c12", "c13", "acknowledged"),
        ("twin went wrong on google-benchmark", 2, "c10", "c11", "acknowledged"),
    ]
    assert subjects(service) == ["opwatch: late, twin went wrong on google-benchmark"]


def test_a_slowdown_is_found_though_its_baseline_comes_long_after(client):
    def days(first, last, seconds):
        return (line(measured_at=(TODAY - timedelta(days=d)).isoformat(), median_s=seconds) for d in range(first, last))

    import_lines(client, *days(0, 150, 2.0))
    import_lines(client, *days(150, 160, 1.0))
    assert stories(client) == [("slower", "open", 1)]


@on_both_databases
def test_an_old_file_does_not_say_what_runs_today(client, service):
    kept, added, dropped = softmaxes(3)
    import_lines(client, line(day=9, case=kept), line("fail", 9, case=added, variant="new"), suite="mine")
    import_lines(client, line("skipped", 1, case=kept), suite="mine")
    old = import_lines(client, line(day=2, case=kept), line(day=2, case=added, variant="old"), suite="mine")
    assert (stories(client), old["notes"]) == ([("wrong", "open", 1), ("nothing_ran", "resolved", 0)], [])
    import_lines(client, line(day=3, case=dropped), suite="mine")
    assert [series["case"] for series in items(client, "/series", alert=4)] == [dropped]
    assert get(client, "/alerts/4")["first_bad_run_id"] == 1
    between = import_lines(client, line(day=5, case=kept), suite="mine")
    assert get(client, "/alerts/4")["first_bad_run_id"] == between["id"]
    assert stories(client)[2:] == [("vanished", "resolved", 1), ("vanished", "open", 1)]  # day 3 lacked the first case
    assert subjects(service) == []


def test_two_breaks_are_flaky_only_until_the_gap_between_them_is_filled(client):
    import_lines(client, line(day=1), line("fail", 2), line(day=3), line("fail", 20))
    assert stories(client) == [("flaky", "open", 1)]
    import_lines(client, *(line(day=day) for day in range(4, 20)))
    assert stories(client) == [("wrong", "open", 1)]


def test_alerts_that_turn_out_to_share_a_cause_become_one(client):
    first, second = softmaxes(2)
    for case, day in ((first, 8), (second, 9)):
        import_lines(client, line("fail", day, case=case, env={"cudnn": "9.2"}))
    send(client, "PATCH", "/alerts/2", note="Mine.")
    import_lines(client, *(line(day=1, case=case, env={"cudnn": "9.1"}) for case in (first, second)))
    assert (stories(client), get(client, "/alerts/1")["note"]) == ([("wrong", "open", 2)], "Mine.")
    assert "moved to alert 1" in client.get("/alerts/2").text


def test_old_results_that_deepen_a_slowdown_wait_for_a_recent_one(client, service):
    def days(first, count, seconds):
        dates = (TODAY - timedelta(days=first - day) for day in range(count))
        import_lines(client, *(line(measured_at=date.isoformat(), median_s=seconds) for date in dates))

    days(100, 10, 1.0)
    days(90, 10, 2.0)
    with service.database.write() as session:
        take_snapshots(session, session.get(Alert, 1), Occasion.ANNOUNCED)  # as it was in its day
    days(80, 10, 4.0)
    assert subjects(service) == []
    days(0, 1, 4.0)
    assert subjects(service) == ["opwatch: Worse now: softmax got 4.0× slower on cudnn"]
