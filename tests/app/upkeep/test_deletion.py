"""Deleting a run, a series or a track leaves what there would have been without it."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import func, select
from typer.testing import CliRunner

from app.cli.main import cli
from app.runs import jobs, tracked
from app.runs.queries import get_run
from app.storage.db.tables import Base, OpDay
from app.storage.results.cases import row_of_case
from opsuite.cases.case import parse_case
from opsuite.results import Result, Status
from tests.app import browsing
from tests.app.browsing import follow, press
from tests.app.calls import (
    H100,
    SOFTMAX,
    counts,
    get,
    hours_from_now,
    import_lines,
    items,
    line,
    send,
    softmaxes,
    start_run,
    stories,
)
from tests.app.servers import on_both_databases
from tests.app.staged_fleet import failing, taking

browser, site, problems, page = browsing.browser, browsing.site, browsing.problems, browsing.page

START = datetime(2026, 1, 1, tzinfo=UTC)


def nights(first, count, seconds, **fields):
    return [line(day=day, median_s=seconds, **fields) for day in range(first, first + count)]


def standing(client, track):
    """Each series' latest result and ongoing troubles, and the alerts without series, in terms that hold no id."""
    names, found = {}, set()
    failing_ids = {series["id"] for series in items(client, "/series", track=track, status="failing")}
    for series in items(client, "/series", track=track):
        names[series["id"]] = name = (series["name"], series["variant"])
        found.add((name, series["latest"]["status"], series["latest"]["measured_at"], series["id"] in failing_ids))
    for alert in items(client, "/alerts", track=track, state="open"):
        found |= set() if alert["series_count"] else {alert["symptom"]}
        for case in alert["worst_cases"]:
            ends = (case[end] and case[end]["measured_at"] for end in ("last_good", "first_bad"))
            found |= set() if case["recovered_at"] else {(names[case["series_id"]], alert["symptom"], *ends)}
    return found


def random_files(rng):
    files, day = [], 0
    for _ in range(rng.randint(3, 5)):
        behaviours = [rng.choice([10, 10, 10, 20, 40, "fail", "unsupported", None]) for _ in range(3)]
        behaviours[0] = behaviours[0] or 10
        plans = {name: rng.choice(["pass", "fail"]) for name in rng.sample(["eng0", "eng1"], rng.randint(1, 2))}
        lines = []
        for _ in range(rng.randint(8, 10)):
            day += 1
            shared = {"measured_at": (START + timedelta(days=day)).isoformat()}
            for case, behaviour in zip(softmaxes(3), behaviours, strict=True):
                how = {"median_s": behaviour * 1e-6} if isinstance(behaviour, int) else {"status": behaviour}
                lines += [line(case=case, **shared, **how)] if behaviour else []
            lines += [line(status, variant=name, **shared) for name, status in plans.items()]
        files.append(lines)
    return files


@pytest.mark.parametrize(("database", "seeds"), [("sqlite", range(6)), ("postgresql", range(6, 8))])
@pytest.mark.slow
def test_a_history_with_a_run_deleted_is_the_history_that_never_had_it(client, seeds):
    for seed in seeds:
        rng = random.Random(seed)
        files = random_files(rng)
        mistake = rng.randrange(len(files))
        runs = [import_lines(client, *lines, track=f"with{seed}", suite="nightly") for lines in files]
        for lines in files[:mistake] + files[mistake + 1 :]:
            import_lines(client, *lines, track=f"without{seed}", suite="nightly")
        send(client, "DELETE", f"/runs/{runs[mistake]['id']}")
        assert standing(client, f"with{seed}") == standing(client, f"without{seed}"), seed


@on_both_databases
@pytest.mark.parametrize(("wrong_s", "right_from"), [(1e-2, 1), (1e-8, 15)])
def test_six_nights_in_the_wrong_unit(client, wrong_s, right_from):
    import_lines(client, *nights(right_from, 8, 1e-5))
    wrong = import_lines(client, *nights(9, 6, wrong_s))
    [alert] = items(client, "/alerts", state="open")
    send(client, "POST", "/mutes", alert_id=alert["id"], until=hours_from_now(1), note="Looking into it.")
    preview = get(client, f"/deletion-preview?run={wrong['id']}")
    assert (preview["results"], preview["series"], preview["alert_ids"]) == (6, 0, [alert["id"]])

    send(client, "DELETE", f"/runs/{wrong['id']}")

    assert items(client, "/alerts") == items(client, "/mutes") == []
    assert [series["latest"]["median_s"] for series in items(client, "/series")] == [1e-5]
    assert import_lines(client, *nights(9, 6, wrong_s))["id"] > wrong["id"]


@on_both_databases
@pytest.mark.parametrize("what", ["runs", "series"])
def test_a_mistyped_device_goes_and_its_ids_are_never_used_again(client, what):
    import_lines(client, line(day=1))
    import_lines(client, line("fail", day=2, device="H10O"))
    assert stories(client) == [("wrong", "open", 1)]
    send(client, "PUT", "/thresholds", series_id=2, min_change=0.2)

    send(client, "DELETE", f"/{what}/2")

    assert [len(items(client, f"/{name}")) for name in ("runs", "series", "alerts", "thresholds")] == [1, 1, 0, 0]
    import_lines(client, line("fail", day=3, device="A100"))
    send(client, "PUT", "/thresholds", series_id=1, min_change=0.2)
    assert {client.get(path).status_code for path in ("/runs/2", "/series/2", "/results/2", "/alerts/1")} == {404}
    assert {client.delete(f"/api/v1{path}").status_code for path in (f"/{what}/2", "/thresholds/1")} == {404}


def test_an_alert_that_still_has_a_cause_keeps_its_triage(client):
    for day, status in enumerate(("pass", "fail", "fail"), start=1):
        import_lines(client, line(status, day))
    send(client, "PATCH", "/alerts/1", state="acknowledged", note="Mine.")
    send(client, "DELETE", "/runs/2")
    [alert] = items(client, "/alerts")
    assert (alert["id"], alert["state"], alert["note"], alert["first_bad_run_id"]) == (1, "acknowledged", "Mine.", 3)


def test_a_run_takes_its_model_its_changed_output_and_its_day_along(client, service):
    def night(day, output, **fields):
        return line(
            day=day, median_s=1e-5, fingerprint={"inputs": "1", "output": output, "deterministic": True}, **fields
        )

    client.put("/api/v1/output-watches", json={}).raise_for_status()
    import_lines(client, night(1, "a"))
    import_lines(client, night(2, "b", calls=3), suite="mistake")
    assert (stories(client), len(items(client, "/models"))) == ([("output_changed", "open", 1)], 1)

    send(client, "DELETE", "/runs/2")

    assert stories(client) == items(client, "/models") == items(client, "/series/1/output-changes") == []
    with service.database.read() as session:
        assert [day.day for day in session.scalars(select(OpDay.day))] == [1]


@pytest.mark.parametrize("measured_again", [False, True])
def test_a_case_stays_tracked_only_if_another_run_has_measured_it(client, service, measured_again):
    found_by = start_run(client, "cudnn")
    with service.database.write() as session:
        tracked.track(session, get_run(session, found_by), row_of_case(parse_case(SOFTMAX)), {}, all_plans=False)
    if measured_again:
        import_lines(client, line("fail"))
    assert get(client, f"/deletion-preview?run={found_by}")["tracked_cases"] == (not measured_again)
    send(client, "DELETE", f"/runs/{found_by}")
    assert len(items(client, "/tracked-cases")) == measured_again


@pytest.mark.parametrize("slow_runs", [1, 2, 3])
def test_a_remeasured_slowdown_stands_while_later_runs_show_it(client, gpus, slow_runs):
    gpus.install("a")
    first_slow = gpus.run_on("aaaaa") + 1
    gpus.install("a", taking(4.0))
    gpus.run_on("a" * slow_runs)
    send(client, "DELETE", f"/runs/{first_slow}")
    onsets = [alert["first_bad_run_id"] for alert in items(client, "/alerts", state="open")]
    assert onsets == [first_slow + 1] * (slow_runs > 1)


def test_a_node_is_blamed_no_more_once_the_pass_on_another_is_deleted(client):
    for day, (status, host) in enumerate((("fail", "b"), ("pass", "a"), ("fail", "b")), start=1):
        import_lines(client, line(status, day, env={"host": host}))
    assert stories(client, state="open") == [("faulty_node", "open", 1)]
    send(client, "DELETE", "/runs/2")
    assert stories(client, state="open") == [("wrong", "open", 1)]


def test_a_result_that_did_not_run_never_becomes_the_last_good_one(client):
    for day, status in enumerate(("pass", "unsupported", "pass", "fail", "pass", "fail"), start=1):
        import_lines(client, line(status, day))
    send(client, "DELETE", "/runs/3")
    assert [alert["last_good_run_id"] for alert in items(client, "/alerts", kind="correctness")] == [5, 1]


def test_a_case_has_still_vanished_once_its_last_night_is_deleted(client):
    for day, count in ((4, 1), (2, 1), (3, 2), (1, 2)):
        import_lines(client, *(line(day=day, case=case) for case in softmaxes(count)), suite="nightly")
    send(client, "DELETE", "/runs/3")
    assert [(alert["symptom"], alert["run_id"]) for alert in items(client, "/alerts", state="open")] == [
        ("vanished", 2)
    ]


def test_runs_that_executed_nothing(client):
    for day, status in enumerate(("skipped", "skipped", "pass"), start=1):
        import_lines(client, line(status, day))
    send(client, "DELETE", "/runs/3")
    assert [(alert["run_id"], alert["state"]) for alert in items(client, "/alerts")] == [(1, "open")]
    send(client, "DELETE", "/runs/1")
    assert [(alert["run_id"], alert["state"]) for alert in items(client, "/alerts")] == [(2, "open")]


@on_both_databases
def test_a_series_leaves_its_runs_totals_and_its_alert(client):
    run = import_lines(client, *(line("fail", case=case) for case in softmaxes(2)), line(case=softmaxes(3)[2]))
    send(client, "DELETE", f"/series/{get(client, '/alerts/1')['worst_cases'][0]['series_id']}")
    run = get(client, f"/runs/{run['id']}")
    assert (counts(run), run["cases_done"], run["cases_total"]) == ({"fail": 1, "pass": 1}, 2, 2)
    assert stories(client) == [("wrong", "open", 1)]
    assert client.get("/alerts/1").status_code == 200


@on_both_databases
def test_the_worker_of_a_deleted_run_can_store_nothing(service, client, gpus):
    gpus.install("a", failing)
    gpus.run_on("a")  # with re-measurements
    run_id = start_run(client, "cudnn")
    job = jobs.claim(service, "a")
    assert get(client, f"/deletion-preview?run={run_id}")["unfinished_runs"] == 1
    for key in (run_id, 1):
        send(client, "DELETE", f"/runs/{key}")
    result = Result(case=job.cases[0].canonical, backend="cudnn", device=H100, status=Status.PASS)
    with pytest.raises(jobs.LeaseLost):
        jobs.record_case(service, job.lease, job.cases[0], [result])
    with pytest.raises(jobs.LeaseLost):
        jobs.finish(service, job.lease)
    assert items(client, "/series") == items(client, "/alerts") == []


@on_both_databases
def test_a_track_leaves_no_row_behind(service, client):
    def sizes():
        with service.database.read() as session:
            return {t.name: session.scalar(select(func.count()).select_from(t)) for t in Base.metadata.sorted_tables}

    import_lines(client, line())
    before = sizes()
    import_lines(client, line("fail", env={"cudnn": "10"}), line(variant="eng0"), track="fix/ünï 1")
    start_run(client, "numpy", track="fix/ünï 1")
    send(client, "DELETE", "/tracks/fix/ünï 1")
    assert sizes() == before
    assert [client.delete(f"/api/v1/tracks/{name}").status_code for name in ("main", "gone")] == [422, 404]


def test_every_column_that_holds_such_an_id_is_a_foreign_key():
    """Deletion follows the keys. `refresh_latest` keeps the one exception."""
    columns = (column for table in Base.metadata.sorted_tables for column in table.c if not column.foreign_keys)
    loose = {str(c) for c in columns if c.name.endswith(("run_id", "series_id", "result_id", "alert_id"))}
    assert loose == {"series.latest_result_id"}


def test_the_command_says_what_will_go_and_asks(client, site):
    import_lines(client, line("fail"), track="fix/a")
    command = ["delete", "--track", "fix/a", "--server", site]
    declined = CliRunner().invoke(cli, command, input="n\n")
    assert (declined.exit_code, "results: 1" in declined.output, len(items(client, "/runs"))) == (1, True, 1)
    assert CliRunner().invoke(cli, [*command, "--run", "1", "--yes"]).exit_code == 2
    assert CliRunner().invoke(cli, [*command, "--yes"]).exit_code == 0
    assert items(client, "/runs") == []


@on_both_databases
def test_several_nights_are_named_and_deleted_together(client, page):
    import_lines(client, line("fail", day=1))
    for day in (2, 3):
        import_lines(client, line(day=day), line(day=day, device="typo"), commit=f"abc{day}")
    assert client.delete("/api/v1/runs?run=2&run=9").status_code == 404
    page.goto("/runs")
    for number in (2, 3):
        page.get_by_label(f"Select run {number}").check()
    press(page, "Delete the selected runs")
    told = " ".join(page.inner_text("main").split())
    named = ("Delete 2 runs", "2 Jan 2026", "abc2", "3 Jan 2026", "abc3", "Results 4 Series 1", "softmax went wrong")
    assert [words for words in named if words not in told] == []
    press(page, "Delete for good")
    assert ([run["id"] for run in items(client, "/runs")], stories(client)) == ([1], [("wrong", "open", 1)])


def test_the_pages_say_what_will_go_and_ask(client, page):
    for track in ("main", "main2", "fix/a"):
        import_lines(client, line("fail"), track=track)
    for path in ("/runs/1", "/series/2", "/runs/tracks"):
        page.goto(path)
        follow(page, "Delete…")
        assert "softmax went wrong" in page.inner_text("main")
        press(page, "Delete for good")
    assert "Nothing has run yet" in page.inner_text("main")
