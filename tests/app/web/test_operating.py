"""Running the service from its pages, in Chromium."""

import json
import os
import re

import pytest

from app.runs import jobs
from opsuite.results import Result, Status
from tests.app import browsing
from tests.app.browsing import follow, press, refusal_of
from tests.app.calls import (
    H100,
    get,
    hours_from_now,
    import_lines,
    items,
    jsonl,
    line,
    send,
    softmaxes,
    start_run,
    stories,
)
from tests.app.histories import import_nights
from tests.app.runs.test_stored_suites import GRID, store, widths
from tests.app.servers import on_both_databases

browser, site, problems, page = browsing.browser, browsing.site, browsing.problems, browsing.page


@pytest.fixture
def refused(page, problems):
    """Press a button that the server refuses, which the browser logs."""

    def press_in_vain(button, status=422):
        words = refusal_of(page, button)
        assert [str(status) in problem for problem in problems] == [True]
        problems.clear()
        return words

    return press_in_vain


def fill(page, **texts):
    for label, text in texts.items():
        page.get_by_label(label, exact=True).fill(text)


def test_a_schedule_is_made_run_paused_edited_and_deleted(page, client, gpus, refused):
    gpus.install("a")
    store(client, widths(3, 4), "ours")
    page.goto("/schedules")
    follow(page, "Schedule a run")
    fill(page, Name="nightly", When="at two")
    page.get_by_label("Suite").select_option("ours")
    page.get_by_text("Narrow it down").click()
    fill(page, Dtypes="float32", Revision="1")
    assert refused("Save the schedule").startswith("When: needs five fields")
    fill(page, When="30 2 1 7 *")
    press(page, "Save the schedule")
    assert all(words in page.inner_text("main") for words in ("ours on cudnn", "At 02:30", "dtypes float32"))

    press(page, "Run now")
    assert "nightly, started by hand" in page.inner_text(".facts")
    assert (get(client, "/runs/1")["suite_revision"], get(client, "/runs/1")["cases_total"]) == (1, 2)
    follow(page, "nightly")
    assert "Run 1 of this schedule is still queued" in refused("Run now", 409)
    gpus.work("a")

    follow(page, "Edit")
    send(client, "PATCH", "/schedules/1", paused=True)  # a colleague, meanwhile
    page.get_by_label("Suite").select_option(label="My own cases")
    fill(page, Cases=json.dumps([GRID]), Dtypes="")
    press(page, "Save the schedule")
    assert "paused" in page.inner_text(".facts")
    follow(page, "All schedules")
    press(page, "Resume")
    press(page, "Run now")
    assert (get(client, "/runs/2")["cases_total"], get(client, "/schedules/1")["paused"]) == (4, False)

    page.goto("/schedules/1")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete")
    assert "Nothing is scheduled" in page.inner_text("main")


def test_an_older_schedule_form_overwrites_nothing_and_a_mistyped_name_is_refused(page, client, gpus, refused):
    gpus.install("a", host="node1")
    send(client, "POST", "/schedules", name="nightly", cron="0 2 * * *", run={"backend": "cudnn", "suite": "smoke"})
    page.goto("/schedules/1/edit")
    send(client, "PATCH", "/schedules/1", cron="0 4 * * *")  # a colleague, meanwhile
    fill(page, Name="early")
    assert "Someone has edited this schedule" in refused("Save the schedule", 409)
    assert [get(client, "/schedules/1")[key] for key in ("name", "cron")] == ["nightly", "0 4 * * *"]

    follow(page, "Reload the page")
    page.get_by_text("Narrow it down").click()
    fill(page, Track="next")
    for label, slip, name in [
        ("Host", "nod1", "node1"),
        ("Device", H100[:-1], H100),
        ("Environment", "defalt", "default"),
    ]:
        fill(page, **{label: slip})
        assert re.fullmatch(f"{label}: .*did you mean '{name}'.", refused("Save the schedule"))
        fill(page, **{label: name})
    page.get_by_label("Backend", exact=True).select_option("cupy")
    press(page, "Save the schedule")
    assert "no live worker has cupy" in page.inner_text(".notice")


def test_a_refusal_names_a_field_as_the_form_does(page, refused):
    page.goto("/runs/new?explore=true")
    fill(page, Ops="relu, sofmax")
    assert refused("Start the run").startswith("Ops, entry 2: unknown op 'sofmax'")
    page.goto("/schedules/new")
    page.get_by_label("Suite").select_option(label="My own cases")
    fill(page, Name="nightly", Cases='[{"op": "softmax", "x": "wide"}]')
    assert refused("Save the schedule").startswith("Cases, entry 1, x: ")


def test_a_file_that_was_corrected_on_disk_is_asked_for_again(page, client, refused, tmp_path):
    path = tmp_path / "night.jsonl"
    path.write_text(jsonl(line("pas")))
    page.goto("/runs/upload")
    page.get_by_label("File").set_input_files(path)
    assert "line 1" in refused("Upload")
    path.write_text(jsonl(line("pass")))
    os.utime(path, (0, path.stat().st_mtime + 60))
    assert "night.jsonl has changed since you chose it" in refusal_of(page, "Upload")
    page.get_by_label("File").set_input_files(path)
    press(page, "Upload")
    follow(page, "Delete…")
    assert "night.jsonl" in page.inner_text("h1")
    again = client.post("/api/v1/imports?name=copy.jsonl", content=path.read_text())
    assert (again.status_code, again.json()["labels"]) == (200, {"file": "night.jsonl"})


def test_a_note_becomes_the_reason_to_mute_and_outlives_other_buttons(page, client):
    import_lines(client, line("fail"))
    page.goto("/alerts/1")
    fill(page, Note="the driver")
    press(page, "Mute")
    assert (get(client, "/alerts/1")["mute"]["note"], page.input_value("#note")) == ("the driver", "")
    fill(page, Note="not the driver")
    press(page, "Unmute")
    press(page, "Add note")
    assert (get(client, "/alerts/1")["note"], page.input_value("#note")) == ("not the driver", "")


def test_a_suite_is_written_in_toml_run_edited_and_removed(page, client, refused):
    page.goto("/suites")
    follow(page, "Store a suite")
    example = page.get_by_label("Suite", exact=True).input_value()
    fill(page, Name="smoke")
    assert refused("Save the suite").startswith("Name: smoke is a built-in suite")
    fill(page, Name="c++", Suite=example + "x = 3\n")
    assert re.match("Suite: .*line 5", refused("Save the suite"))
    fill(page, Suite=example + example.replace("softmax", "sofmax"))
    assert refused("Save the suite").startswith("In case 2, op: unknown op 'sofmax'")
    text = f"\n# </textarea> & ünï\n{example}"
    fill(page, Suite=text)
    press(page, "Save the suite")
    assert (get(client, "/suites/c++")["text"], "2 cases" in page.inner_text("h1")) == (text, True)
    follow(page, "Run it")
    press(page, "Start the run")
    assert get(client, "/runs/1")["suite"] == "c++"

    page.goto("/suites/_new")
    fill(page, Name="c++")
    assert refused("Save the suite") == "Name: there already is a suite named c++"
    page.goto("/suites/c++/edit")
    assert page.get_by_label("Suite", exact=True).input_value() == text
    store(client, widths(3), "c++")  # a colleague, meanwhile
    fill(page, Suite=widths(4, 5, 6))
    assert "Someone has changed c++" in refused("Save the suite", 409)
    follow(page, "Reload the page")
    fill(page, Suite=widths(4, 5, 6))
    press(page, "Save the suite")
    assert "revision 3, 3 cases" in page.inner_text("h1")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Remove")
    assert "No suite is stored" in page.inner_text("main")
    page.goto("/runs/1")
    with page.expect_navigation():
        page.locator(".facts").get_by_role("link", name="1", exact=True).click()
    assert "</textarea> & ünï" in page.inner_text("#text")


def test_a_node_is_drained_and_its_results_excluded(page, client, gpus, refused):
    gpus.install("a")
    page.goto("/workers")
    gpus.install("b")
    follow(page, "Drain b")  # which appears only as the page refreshes
    fill(page, Reason="a bad fan")
    press(page, "Drain")
    assert [worker["state"] for worker in items(client, "/workers")] == ["idle", "drained"]
    assert "a bad fan" in page.inner_text("main")
    press(page, "Put back in service")
    assert items(client, "/drains") == []

    follow(page, "Exclude results of b")
    fill(page, Until="2026-01-01T09:00", **{"From (your time)": "2026-01-02T09:00"})
    assert refused("Exclude").startswith("Until: must be after the start")
    fill(page, Until="2026-01-03T09:00")
    press(page, "Exclude")
    [exclusion] = items(client, "/exclusions")
    assert (exclusion["node"], exclusion["since"]) == ("GPU-b", "2026-01-02T00:00:00Z")  # the browser is in Tokyo
    press(page, "Lift")
    assert "No results are excluded" in page.inner_text("main")


def test_a_file_is_uploaded_and_given_thresholds_and_mutes(page, client, refused):
    def choose(text):
        page.get_by_label("File").set_input_files({"name": "a.jsonl", "mimeType": "", "buffer": text.encode()})

    page.goto("/runs")
    follow(page, "Upload results")
    fill(page, Track="pr 7 & co")
    choose(jsonl(line(), line("pas")))
    assert "line 2" in refused("Upload")
    choose(jsonl(line(median_s=1.0)))
    press(page, "Upload")
    assert all(words in page.inner_text("main") for words in ("Run 1: opwatch import", "pr 7 & co"))

    page.goto("/series/1")
    follow(page, "Threshold")
    fill(page, **{"Slowdown (%)": "0"})
    assert refused("Set the threshold") == "Slowdown (%): must be from 0.1% to 10,000%, not 0%"
    fill(page, **{"Slowdown (%)": "7"})
    press(page, "Set the threshold")
    fill(page, Op="sofmax", **{"Slowdown (%)": "12.5%"})
    assert "did you mean 'softmax'?" in refused("Set the threshold")
    fill(page, Op="softmax")
    press(page, "Set the threshold")
    assert [rule["min_change"] for rule in items(client, "/thresholds")] == [0.07, 0.125]
    press(page, "Remove: series 1")
    assert [rule["op"] for rule in items(client, "/thresholds")] == ["softmax"]

    follow(page, "Mutes")
    fill(page, Op="softmax", Reason="being rewritten")
    press(page, "Mute")
    assert all(words in page.inner_text("#mutes") for words in ("All of softmax", "being rewritten"))
    press(page, "Unmute")
    assert items(client, "/mutes") == []

    follow(page, "Watched outputs")
    press(page, "Watch")
    assert "Every op" in page.inner_text("#watches")
    press(page, "Stop watching")
    assert items(client, "/output-watches") == []


def test_a_run_is_repeated_whole_or_from_where_it_was_cancelled(page, client, service, gpus):
    def cases_offered():
        return json.loads(page.get_by_label("Cases").input_value())

    gpus.install("a")
    cases = [case | {"calls": {"bert": 2}} for case in softmaxes(3)]
    start_run(client, "cudnn", cases, track="pr-7", commit="abc", labels={"pr": "7"})
    job = jobs.claim(service, "a")
    passed = Result(case=job.cases[0].canonical, backend="cudnn", device=H100, status=Status.PASS)
    jobs.record_case(service, job.lease, job.cases[0], [passed])
    send(client, "POST", "/runs/1/cancel")
    page.goto("/runs/1")
    page.once("dialog", lambda dialog: dialog.accept() if "commit abc" in dialog.message else dialog.dismiss())
    press(page, "Run the rest")
    assert [case.canonical for case in gpus.work("a").cases] == softmaxes(3)[1:]
    assert get(client, "/models/1")["cases_untimed"] == 1  # the first, which passed without a time
    page.goto("/runs/1")
    follow(page, "Repeat")
    assert cases_offered() == cases
    press(page, "Start the run")
    assert [get(client, "/runs/2")[key] for key in ("track", "labels", "commit")] == ["pr-7", {"pr": "7"}, None]

    store(client, widths(3, 4), "ours")
    filtered = start_run(client, "cudnn", None, suite="ours", dtypes=["float32"], cuda_graph=True)
    explored = start_run(client, "cudnn", None, explore={"tries": 3})
    store(client, widths(5), "ours")
    for run_id in (filtered, explored):
        page.goto(f"/runs/new?repeat={run_id}")
        press(page, "Start the run")
        first, again = get(client, f"/runs/{run_id}"), items(client, "/runs")[0]
        assert {key for key in first if first[key] != again[key]} == {"id", "created_at"}

    imported = import_lines(client, line(day=1), line(day=2), line(case={"benchmark": "theirs", "params": {}}))
    page.goto(f"/runs/{imported['id']}")
    follow(page, "Repeat")
    assert cases_offered() == softmaxes(1)


@on_both_databases
def test_alerts_are_triaged_together_and_a_stale_tab_undoes_nothing(page, client, refused):
    import_nights(client)
    page.goto("/alerts")
    page.get_by_label("Select all").check()
    assert refused("Accept").startswith("Alert 2 cannot be accepted")
    assert "Note: give the reason" in refused("Mute for a week")
    fill(page, Note="the new cuDNN")
    press(page, "Acknowledge")
    assert stories(client) == [("slower", "acknowledged", 1), ("wrong", "acknowledged", 1)]
    page.get_by_label("Select alert 1").check()
    fill(page, Note="until Monday")
    press(page, "Mute for a week")

    page.goto("/alerts/1")
    send(client, "PATCH", "/alerts/1", state="accepted")  # a colleague, meanwhile
    send(client, "DELETE", "/mutes/1")
    send(client, "POST", "/mutes", alert_id=2, until=hours_from_now(1), note="theirs")
    assert "Reload the page" in refused("Unmute", 404)
    assert "Alert 1 is now accepted" in refused("Reopen", 409)
    fill(page, Note="eng7 is to blame")
    press(page, "Add note")
    assert (get(client, "/alerts/1")["state"], get(client, "/alerts/2")["mute"]["note"]) == ("accepted", "theirs")

    page.locator("#events summary").first.click()
    page.get_by_label("New text").first.fill("cuDNN 9.20")
    press(page, "Save")
    told = page.inner_text("#events")
    in_order = ("acknowledged it", "cuDNN 9.20", "edited the note", "until Monday", "accepted it", "unmuted", "eng7 is")
    assert sorted(in_order, key=told.index) == list(in_order)
    assert get(client, "/alerts/1")["note"] == "eng7 is to blame"
