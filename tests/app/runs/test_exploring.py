"""Explorations as runs, with a real worker and runner, and the cases that they leave tracked."""

import math
import re
import shutil
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

import pytest

from app.runs import jobs
from app.runs.queries import get_run
from app.runs.tracked import track
from app.storage import fleet
from app.storage.results.cases import row_of_case
from opsuite.cases.case import parse_case
from opsuite.cases.spaces.space import Budget
from opsuite.cases.suites import load_suite
from opsuite.explore.search import Exploration
from opsuite.known_issues import KnownIssues
from opsuite.runner import BackendInfo, Options, Runner
from tests.app import browsing
from tests.app.browsing import follow, press
from tests.app.calls import H100, counts, get, items, refused_field, send, start_run, stories
from tests.app.runs.test_schedules import fall_due
from tests.app.servers import on_both_databases
from tests.app.staged_fleet import failing, taking
from workers import exploring
from workers.worker import Worker

browser, site, problems, page = browsing.browser, browsing.site, browsing.problems, browsing.page

SMALLEST = {"op": "relu", "x": [3]}
TRIES = 6


class KeptRunner(Runner):
    """One process for all the tests, with a way to act between cases."""

    def close(self):
        pass

    def run(self, *arguments):
        self.before_each_case()
        return super().run(*arguments)


@pytest.fixture(scope="module")
def kept_runner(tmp_path_factory):
    plugin = Path(shutil.copy(Path(__file__).with_name("explored_kernels.py"), tmp_path_factory.mktemp("plugin")))
    runner = KeptRunner([plugin])
    runner.wrong_from = lambda length: plugin.with_name("shortest").write_text(str(length))
    yield runner
    Runner.close(runner)


@pytest.fixture
def runner(kept_runner):
    kept_runner.wrong_from(3)
    kept_runner.before_each_case = lambda: None
    return kept_runner


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    """Small tries, and no timing: these tests are about neither."""
    for name in ("BUDGET", "LARGE_BUDGET"):
        monkeypatch.setattr(f"opsuite.explore.search.{name}", Budget(2000, 10**8))
    for module in ("workers.worker", "workers.exploring"):
        monkeypatch.setattr(f"{module}.Options", partial(Options, timing=False))


@pytest.fixture
def worker(service, runner):
    return announced(service, runner)


def announced(service, runner, name="node1"):
    service = replace(service, settings=service.settings.model_copy(update={"worker_name": name}))
    worker = Worker(service, runner, backends=["mine"])
    worker.announce()
    return worker


def explore(client, backend="mine", ops=("relu",), tries=TRIES, seed=1, **fields):
    return start_run(client, backend, None, explore={"ops": ops, "tries": tries, "seed": seed}, **fields)


def finished(client, worker, run_id):
    worker.drain()
    run = get(client, f"/runs/{run_id}")
    assert (run["state"], run["cases_done"]) == ("done", run["cases_total"]), run
    return run


def results(client, run):
    return [(result["case"], result["status"]) for result in items(client, f"/runs/{run['id']}/results")]


def tracked(client, **query):
    return [row["case"] for row in items(client, "/tracked-cases", **query)]


def plant(client, service, case, backend="numpy"):
    run_id = start_run(client, backend)
    send(client, "POST", f"/runs/{run_id}/cancel")
    with service.database.write() as session:
        track(session, get_run(session, run_id), row_of_case(parse_case(case)), {}, all_plans=False)


def suite(client, backend="mine", **fields):
    return start_run(client, backend, None, suite="smoke", **{"ops": ["relu"]} | fields)


def test_a_bug_is_reported_once_and_tracked_until_it_is_mended(client, worker, runner):
    first = finished(client, worker, explore(client))
    assert (first["cases_total"], set(counts(first)), sum(first["counts"].values())) == (TRIES, {"pass", "fail"}, TRIES)
    assert (results(client, first), len(items(client, "/series"))) == ([(SMALLEST, "fail")], 1)

    again = finished(client, worker, explore(client, seed=2))
    assert again["counts"]["fail"] > 1
    assert (results(client, again), again["cases_total"]) == ([(SMALLEST, "fail")], TRIES + 1)
    assert (tracked(client), stories(client)) == ([SMALLEST], [("wrong", "open", 1)])

    # Once it is mended, it hides no new bug that is like it.
    runner.wrong_from(4)
    longer = {"op": "relu", "x": [4]}
    assert results(client, finished(client, worker, explore(client))) == [(SMALLEST, "pass"), (longer, "fail")]
    assert stories(client) == [("wrong", "resolved", 1), ("wrong", "open", 1)]


def test_a_tracked_case_that_passes_and_is_then_found_again_is_compared_as_failing(client, worker, runner):
    first = finished(client, worker, explore(client))
    lengths = iter([math.inf])
    runner.before_each_case = lambda: runner.wrong_from(next(lengths, 3))
    again = finished(client, worker, explore(client))
    assert results(client, again) == [(SMALLEST, "pass"), (SMALLEST, "fail")]
    pairs = items(client, "/compare", base=f"run:{first['id']}", head=f"run:{again['id']}")
    assert [pair["verdict"] for pair in pairs] == ["still_failing"]


def test_a_tracked_case_joins_the_suites_and_schedules_that_it_fits(client, service):
    plant(client, service, SMALLEST)
    own = [case for case in load_suite("smoke") if case.op == "relu"]

    def total(run_id):
        return get(client, f"/runs/{run_id}")["cases_total"]

    assert total(suite(client, "numpy")) == len(own) + 1
    assert total(suite(client, "numpy", track="branch")) - 1 == total(suite(client, "cupy")) == len(own)
    assert total(suite(client, "numpy", ops=["tanh"])) == sum(case.op == "tanh" for case in load_suite("smoke"))
    assert total(start_run(client, "numpy")) == 1
    with service.database.write() as session:
        fleet.announce(session, "a", [BackendInfo("numpy", "CPU", "cpu", None, ["relu"], {})], {}, alive_s=600)
    for name, dtypes in {"all": None, "half": ["float16"]}.items():
        run = {"backend": "numpy", "cases": [{"op": "relu", "x": [2], "dtype": "float16"}], "dtypes": dtypes}
        send(client, "POST", "/schedules", name=name, cron="0 2 1 7 *", run=run)
    fall_due(service)
    assert [run["cases_total"] for run in items(client, "/runs")[:2]] == [1, 2]


def test_a_bad_plan_is_tracked_with_every_plan(client, worker, runner):
    finished(client, worker, explore(client, ops=["tanh"], tries=3, all_plans=True))
    assert stories(client) == [("wrong", "open", 1)]
    runner.wrong_from(math.inf)
    assert finished(client, worker, suite(client, ops=["tanh"]))["notes"] == []
    assert stories(client) == [("wrong", "resolved", 1)]


@on_both_databases
def test_stopping_closes_the_alert_and_leaves_no_gap_in_the_suite(client, service, gpus):
    gpus.install("a", lambda case: failing(case) if case == SMALLEST else taking(1.0)(case))
    plant(client, service, SMALLEST, "cudnn")
    for state in ("open", "resolved"):
        start_run(client, "cudnn", None, suite="smoke", ops=["relu"])
        while gpus.work("a"):
            pass
        assert stories(client) == [("wrong", state, 1)]
        send(client, "DELETE", "/tracked-cases/1")
    assert (tracked(client), counts(get(client, "/runs/3")).keys()) == ([], {"pass"})
    page = client.get("/alerts/1").text
    assert ("no longer tracked" in page, "recovered" in page) == (True, False)
    send(client, "POST", "/tracked-cases/1/resume")
    assert (tracked(client), stories(client)) == ([SMALLEST], [("wrong", "open", 1)])


@pytest.mark.parametrize("track", ["main", "branch"])
def test_a_case_that_stops_being_tracked_while_its_run_waits_opens_no_alert(client, service, gpus, track):
    gpus.install("a", lambda case: failing(case) if case == SMALLEST else taking(1.0)(case))
    plant(client, service, SMALLEST, "cudnn")
    run_id = start_run(client, "cudnn", None, suite="smoke", ops=["relu"], track=track)
    send(client, "DELETE", "/tracked-cases/1")
    while gpus.work("a"):
        pass
    assert counts(get(client, f"/runs/{run_id}"))["fail"] == 1
    assert (stories(client), items(client, "/series", status="failing")) == ([], [])


def test_a_plugins_op_is_explored_and_does_not_outlive_its_plugin(client, service, worker):
    finished(client, worker, explore(client, ops=["double"], tries=3))
    assert tracked(client, op="double") == [{"op": "double", "x": [3]}]
    with service.database.write() as session:
        fleet.announce(session, "older", [BackendInfo("mine", "CPU", "cpu", None, ["relu"], {})], {}, alive_s=600)
    run_id = suite(client, ops=None, device="CPU")
    assert get(client, f"/runs/{run_id}")["cases_total"] == len(load_suite("smoke"))


def test_a_known_issue_is_counted_and_not_tracked(client, service, runner, tmp_path):
    (tmp_path / "known.toml").write_text('[[issue]]\nurl = "https://tracker.example/1"\nfaults = ["wrong_value"]')
    worker = announced(replace(service, known_issues=KnownIssues.read(tmp_path / "known.toml")), runner)
    run = finished(client, worker, explore(client))
    assert (set(counts(run, "outcomes")), tracked(client), stories(client)) == ({"pass", "known"}, [], [])


def test_only_tries_that_executed_are_green(client, worker, runner):
    runner.wrong_from(math.inf)
    run = finished(client, worker, explore(client))
    assert (counts(run), items(client, "/series"), stories(client)) == ({"pass": TRIES}, [], [])
    assert all(words in client.get("/runs/1").text for words in ("passed", f"{TRIES} pass", "exploring relu on mine"))

    assert counts(finished(client, worker, explore(client, ops=["gelu"]))) == {"unsupported": TRIES}
    assert "nothing ran" in client.get("/runs/2").text
    [alert] = items(client, "/alerts")
    assert (alert["symptom"], "mine has no kernel for gelu" in alert["reason"]) == ("nothing_ran", True)


@pytest.mark.parametrize("database", ["postgresql"])
def test_a_worker_that_wakes_from_a_freeze_adds_nothing(client, service, runner, monkeypatch):
    monkeypatch.setattr(exploring, "REPORT_EVERY_S", 0)
    other, stored_before = announced(service, runner, "node2"), []

    def freeze_once():
        if not stored_before and (done := get(client, "/runs/1")["cases_done"]) >= 4:
            stored_before.append((done, tracked(client)))
            jobs.recover_from(service, "node1")
            other.drain()

    frozen, runner.before_each_case = announced(service, runner), freeze_once
    explore(client)
    frozen.drain()
    run = finished(client, other, 1)
    assert stored_before == [(4, [SMALLEST])]
    # The case that it had found is run again by its successor, and stored no second time.
    assert (sum(run["counts"].values()), run["cases_total"]) == (TRIES, TRIES)
    assert results(client, run) == [(SMALLEST, "fail")]


def test_cancelling_stops_the_search(client, service, runner, monkeypatch):
    monkeypatch.setattr(exploring, "REPORT_EVERY_S", 0)
    runner.wrong_from(math.inf)
    calls = []

    def cancel_at_the_third():
        calls.append(None)
        if len(calls) == 3:
            send(client, "POST", "/runs/1/cancel")

    worker, runner.before_each_case = announced(service, runner), cancel_at_the_third
    explore(client)
    worker.drain()
    run = get(client, "/runs/1")
    assert (run["state"], counts(run), len(calls)) == ("cancelled", {"pass": 2}, 3)


@pytest.mark.parametrize(("database", "ending"), [("sqlite", "cancelled"), ("postgresql", "failed")])
def test_a_search_that_is_cut_short_while_it_shrinks_keeps_its_bug(client, service, worker, runner, ending):
    def end_the_shrinking():
        if "Shrinking a failure" in client.get("/runs/1").text:
            runner.before_each_case = lambda: None
            if ending == "failed":
                jobs.fail_runs_on(service, "mine", "The backend is gone.")
            else:
                send(client, "POST", "/runs/1/cancel")

    runner.before_each_case = end_the_shrinking
    explore(client)
    worker.drain()
    run, [case] = get(client, "/runs/1"), tracked(client)
    assert (run["state"], results(client, run), stories(client)) == (ending, [(case, "fail")], [("wrong", "open", 1)])
    send(client, "POST", "/runs/1/continue")
    assert sum(counts(finished(client, worker, 1)).values()) == TRIES


def test_a_local_search_that_is_interrupted_while_it_shrinks_reports_its_bug(runner):
    def interrupt():
        if exploration.shrinking:
            raise KeyboardInterrupt

    exploration, found = Exploration(runner, "relu", "mine", Options(seed=1), KnownIssues.load(None)), []
    runner.before_each_case = interrupt
    with pytest.raises(KeyboardInterrupt):
        found.extend(filter(None, exploration.run(TRIES)))
    assert [result.status for result in found] == ["fail"]


def test_a_runs_page_shows_the_shrinking_and_a_tracked_case_whether_it_still_fails(client, worker, runner):
    def still_fails():
        [case] = items(client, "/tracked-cases")
        return case["still_fails"], re.findall("still fails|passes now", client.get("/runs/tracked-cases").text)

    shrinking = []
    runner.before_each_case = lambda: shrinking.append("Shrinking a failure" in client.get("/runs/1").text)
    finished(client, worker, explore(client))
    assert [shown for shown, _ in groupby(shrinking)][:3] == [False, True, False]
    assert still_fails() == (True, ["still fails"])
    assert 'href="/results/1"' in client.get("/runs/tracked-cases").text
    runner.before_each_case = lambda: None
    runner.wrong_from(math.inf)
    finished(client, worker, start_run(client, "mine", [SMALLEST]))
    assert still_fails() == (False, ["passes now"])


def test_each_device_model_gets_a_search_of_each_op_even_if_it_comes_later(client, service):
    early = explore(client, "cudnn", ["relu", "tanh"])
    with service.database.write() as session:
        for device in (H100, "NVIDIA L4"):
            fleet.announce(session, device, [BackendInfo("cudnn", device, "gpu", None, ["relu"], {})], {}, alive_s=600)
    late = explore(client, "cudnn", None)
    for device in (H100, "NVIDIA L4"):
        claimed = [jobs.claim(service, device) for _ in range(3)]
        searches = {(job.lease.run_id, job.search.op, job.device) for job in claimed}
        assert searches == {(early, "relu", device), (early, "tanh", device), (late, "relu", device)}
    assert [run["cases_total"] for run in items(client, "/runs")] == [2 * TRIES, 4 * TRIES]


def test_a_schedule_without_a_seed_draws_and_records_one_each_time(client, service, gpus):
    gpus.install("a")
    send(client, "POST", "/schedules", name="search", cron="0 2 1 7 *", run={"backend": "cudnn", "explore": {}})
    for run_id in (1, 2):
        fall_due(service)
        send(client, "POST", f"/runs/{run_id}/cancel")
    second, first = (run["explore"] for run in items(client, "/runs"))
    assert (first["ops"], first["tries"], first["seed"] == second["seed"]) == (["softmax"], 300, False)
    assert get(client, f"/runs/{start_run(client, 'cudnn', None, explore=first)}")["explore"] == first
    assert "exploring every op on cudnn" in client.get("/workers").text


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"explore": {"ops": ["relu", "rellu"]}}, "explore.ops[1]"),
        ({"explore": {"ops": ["relu"], "tries": 10_001}}, "explore.tries"),
        ({"explore": {"tries": 10_000}}, "explore.tries"),
        ({"explore": {"seed": -1}}, "explore.seed"),
        ({"explore": {}, "suite": "smoke"}, "suite"),
        ({"explore": {}, "dtypes": ["float16"]}, "dtypes"),
    ],
)
def test_a_bad_exploration_is_refused(client, body, field):
    assert refused_field(client, "POST", "/runs", backend="numpy", **body) == field


def test_the_pages_start_an_exploration_and_stop_tracking(page, client, service):
    plant(client, service, SMALLEST)
    page.goto("/runs/new?explore=true")
    for label, text in {"Ops": "relu, tanh", "Tries of each op": "3", "Seed": "0"}.items():
        page.get_by_label(label, exact=True).fill(text)
    press(page, "Start the run")
    assert get(client, "/runs/2")["explore"] == {"ops": ["relu", "tanh"], "tries": 3, "seed": 0}
    page.goto("/runs")
    follow(page, "Tracked cases")
    assert "relu x=3" in page.inner_text("#tracked")
    press(page, "Stop tracking")
    assert "No case is tracked" in page.inner_text("main")
    press(page, "Track again")
    assert (tracked(client), page.locator("#stopped").count()) == ([SMALLEST], 0)


def test_a_plugins_op_gets_the_edge_cases_that_its_worker_drew(client, worker, runner):
    run = send(client, "POST", "/runs", backend="mine", suite="edge", ops=["double"])
    assert run["cases_total"] == len(runner.plugin_ops["double"].edge()) > 50
