"""`opwatch run` against a real server on a port. Staged workers give the results that each test dictates."""

import json
import signal
import socket
import ssl
from functools import cache
from types import SimpleNamespace
from xml.etree import ElementTree

import httpx
import pytest
import typer
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from app.cli.client import commands, gate, remote, server
from app.runtime.service import open_service
from app.settings import Settings
from app.storage.db.migrate import upgrade
from app.storage.db.tables import Base
from opsuite.results import Status
from tests.app.calls import H100, hours_from_now, import_lines, items, line, send, softmaxes
from tests.app.compare.test_model_cost import TWO_MODELS
from tests.app.live_server import live_server
from tests.app.runs.test_exploring import plant
from tests.app.staged_fleet import StagedFleet, failing, in_turn, taking

A, B, C = softmaxes(3)

cli = typer.Typer()  # Typer builds every command at each call
cli.command()(commands.run)
cached_ssl_context = cache(ssl.create_default_context)  # each new client would read every certificate again


def unsupported(_case):
    return {"status": Status.UNSUPPORTED, "reason": "no plan"}


def only(case, kernel):
    return lambda asked: (kernel if asked == case else taking(1.0))(asked)


def on_cpu(median, fastest=None, converged=True):
    timing = {"low_s": median, "high_s": median, "min_s": fastest or median, "spread": 0.0, "samples": 10}
    timing |= {"method": "wall", "converged": converged}
    return lambda _case: {"status": Status.PASS, "median_s": median, "timing": timing}


def timed_by(method):
    def kernel(seconds):
        result = on_cpu(seconds)(None)
        return lambda _case: result | {"timing": result["timing"] | {"method": method}}

    return kernel


class Scene:
    """The fleet works whenever the gate would sleep."""

    def __init__(self, url, fleet, client, folder):
        self.url, self.fleet, self.client, self.folder = url, fleet, client, folder
        self.now, self.meanwhile = 0.0, self.work

    def sleep(self, seconds):
        self.now += 10 * seconds
        self.meanwhile()

    def work(self):
        while any(self.fleet.work(name) for name in self.fleet.nodes):
            pass

    def run(self, kernel, *options, cases=(A, B), name="cases.json"):
        self.fleet.install("w", kernel)
        (self.folder / name).write_text(json.dumps(cases))
        arguments = ["--server", self.url, "--backend", "cudnn", "--cases", name, *options]
        return CliRunner().invoke(cli, arguments, catch_exceptions=False)

    def seed(self, kernel=None, *options, **cases):
        return self.run(kernel, "--wait", *options, **cases)

    def gate(self, kernel=None, *options, against="main", **cases):
        return self.run(kernel, "--track", "pr", "--against", against, *options, **cases)

    def states(self):
        return [run["state"] for run in reversed(items(self.client, "/runs"))]


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    settings = Settings.model_construct(data=tmp_path_factory.mktemp("data"), worker_name="w")  # reads no variables
    with open_service(settings) as service:
        upgrade(service.database)
        with live_server(service) as url, httpx.Client(base_url=url, trust_env=False) as client:
            yield url, service, client


@pytest.fixture
def scene(shared_server, tmp_path, monkeypatch):
    url, service, client = shared_server
    with service.database.write() as session:
        session.connection().exec_driver_sql("PRAGMA defer_foreign_keys = ON")
        for table in Base.metadata.tables.values():
            session.execute(table.delete())
        session.connection().exec_driver_sql("DELETE FROM sqlite_sequence")  # so that each test's ids start at 1
    scene = Scene(url, StagedFleet(service, client), client, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPWATCH_TOKEN", raising=False)
    monkeypatch.setattr(ssl, "create_default_context", cached_ssl_context)
    for module in (remote, gate, server):
        monkeypatch.setattr(module, "time", SimpleNamespace(sleep=scene.sleep, monotonic=lambda: scene.now))
    return scene


def conclusion(ended):
    return ended.exit_code, ended.stdout.splitlines()[-1].partition(" http")[0]


def test_only_failures_that_are_new_and_unknown_block(scene):
    assert conclusion(scene.seed(only(A, failing))) == (1, "Blocked: 1 failure, 1 passed.")
    old = scene.gate(only(A, failing))
    assert conclusion(old) == (0, "Passed: 1 already failing, 1 unchanged.")
    assert "  - softmax x=2×3: fail" in old.stdout
    assert conclusion(scene.gate(failing, cases=(A, B, C))) == (1, "Blocked: 2 new failures, 1 already failing.")
    (scene.folder / "known.toml").write_text('[[issue]]\nurl = "https://example.com/1"\nfaults = ["error"]')
    raising = only(B, lambda _case: {"status": Status.ERROR})
    assert conclusion(scene.gate(raising, "--known-issues", "known.toml")) == (0, "Passed: 1 known issue, 1 fixed.")


def test_a_track_is_not_compared_with_the_run_itself(scene):
    first = scene.run(None, "--against", "main")
    assert conclusion(first) == (2, "No verdict: 2 passed.")
    assert "The baseline is missing" in first.stdout
    worse = scene.run(lambda case: (failing if case == A else taking(1.2))(case), "--against", "main")
    assert conclusion(worse) == (1, "Blocked: 1 new failure, 1 slower.")
    assert "1 s → 1.2 s, 1.20× the time, in the best of 4 measurements" in worse.stdout
    assert conclusion(scene.gate(against="1")) == (0, "Passed: 2 unchanged.")


@pytest.mark.parametrize("commit", [(), ("--commit", "abc")])
@pytest.mark.slow
def test_a_retry_does_not_change_the_verdict(scene, commit):
    scene.seed(cases=(A, B, C))
    for _ in range(3):
        broken = scene.run(lambda case: (failing if case == A else taking(2.0))(case), "--against", "main", *commit)
        assert conclusion(broken) == (1, "Blocked: 1 new failure, 1 slower, 1 lost coverage.")
    assert "the baseline is from before it" in broken.stdout
    later = scene.run(only(A, failing), "--against", "main", "--commit", "def")
    assert conclusion(later) == (0, "Passed: 1 already failing, 1 faster.")


def disturbed(seconds):
    return lambda case: taking(seconds)(case) | {"disturbed": ["throttled"]}


def test_a_side_without_a_timing_that_counts_gives_no_verdict(scene):
    scene.seed(only(A, disturbed(1.0)))
    assert conclusion(scene.gate(only(A, taking(100.0)))) == (2, "No verdict: 1 not compared, 1 unchanged.")
    scene.seed()
    untimed = scene.gate(only(A, taking(None)))
    assert conclusion(untimed) == (2, "No verdict: 1 not compared, 1 unchanged.")
    assert "the new result has no timing" in untimed.stdout


def test_a_mended_case_is_held_against_its_last_timing(scene):
    for kernel in (taking(1e-5), failing):
        scene.seed(kernel)
    assert conclusion(scene.gate(lambda case: taking(1e-3 if case == A else 1e-5)(case))) == (
        1,
        "Blocked: 1 slower, 1 fixed.",
    )


@pytest.mark.parametrize("track", ["pr", "main"])
def test_a_kernel_that_begins_to_synchronise_blocks_and_so_does_its_retry(scene, track):
    scene.seed(timed_by("cuda_events_cold_l2")(1.0))
    for _ in range(2):
        ended = scene.run(timed_by("cuda_events_with_launch_cold_l2")(10.0), "--track", track, "--against", "main")
        assert conclusion(ended) == (1, "Blocked: 2 slower.")
        assert "has begun to wait for the GPU" in ended.stdout


@pytest.mark.slow
def test_a_regression_of_main_stands_as_an_alert_until_it_is_accepted(scene):
    def on_main(commit):
        return conclusion(scene.run(only(A, taking(3.4)), "--against", "main", "--commit", commit))

    scene.seed(None, "--commit", "a")
    assert on_main("b") == on_main("c") == (1, "Blocked: 1 slower, 1 unchanged.")
    [alert] = items(scene.client, "/alerts")
    assert (alert["kind"], alert["state"]) == ("performance", "open")
    told = scene.gate(only(A, taking(3.4)))
    assert conclusion(told) == (0, "Passed: 1 already slower, 1 unchanged.")
    assert f"Alert {alert['id']} stands" in told.stdout
    assert conclusion(scene.gate(only(A, taking(5.0)))) == (1, "Blocked: 1 slower, 1 unchanged.")
    send(scene.client, "PATCH", f"/alerts/{alert['id']}", state="accepted")
    assert on_main("c") == on_main("d") == (0, "Passed: 2 unchanged.")


def test_mending_a_regression_of_main_resolves_its_alert(scene):
    scene.seed(None, "--commit", "a")
    scene.run(only(A, taking(3.4)), "--against", "main", "--commit", "b")
    for commit in "cde":
        assert scene.run(None, "--against", "main", "--commit", commit).exit_code == 0
    assert [alert["state"] for alert in items(scene.client, "/alerts")] == ["resolved"]


def using(mebibytes, **fields):
    return only(A, lambda case: taking(1.0)(case) | {"peak_bytes": mebibytes * 2**20, **fields})


def test_more_memory_blocks_until_it_is_accepted_and_a_slower_launch_is_only_told(scene):
    scene.seed(using(100, launch_s=70e-6), "--commit", "a")
    told = scene.gate(using(104, launch_s=350e-6))
    assert conclusion(told) == (0, "Passed: 2 unchanged.")
    assert "launch time 70 µs → 350 µs (5.0× slower)" in told.stdout
    for commit in "bc":
        blocked = scene.run(using(110), "--against", "main", "--commit", commit)
        assert conclusion(blocked) == (1, "Blocked: 1 more memory, 1 unchanged.")
        assert "peak memory 100 MiB → 110 MiB (10% more)" in blocked.stdout
    assert conclusion(scene.gate(using(110))) == (0, "Passed: 1 already more memory, 1 unchanged.")
    [alert] = items(scene.client, "/alerts", track="main")
    send(scene.client, "PATCH", f"/alerts/{alert['id']}", state="accepted")
    assert scene.run(using(110), "--against", "main", "--commit", "d").exit_code == 0


def test_a_peak_that_is_no_longer_known_gives_no_verdict_until_the_baseline_lacks_it_too(scene):
    scene.seed(using(100), "--commit", "a")
    for seconds in (1.0, 0.5):
        unseen = scene.gate(only(A, taking(seconds)))
        assert conclusion(unseen) == (2, "No verdict: 1 not compared, 1 unchanged.")
        assert "that of the new result is unknown" in unseen.stdout
    assert conclusion(scene.gate(only(A, taking(2.0)))) == (1, "Blocked: 1 slower, 1 unchanged.")
    scene.seed(None, "--commit", "b")
    assert conclusion(scene.gate(None)) == (0, "Passed: 2 unchanged.")


def test_a_case_that_is_only_to_be_checked_needs_no_timing(scene):
    scene.seed()
    unasked = only(A, lambda _case: {"status": Status.PASS, "untimed": True})
    assert conclusion(scene.gate(unasked)) == (0, "Passed: 1 not timed, 1 unchanged.")


def test_a_new_kind_of_fault_blocks(scene):
    def with_faults(*faults):
        return only(A, lambda _case: {"status": Status.FAIL, "faults": list(faults)})

    scene.seed(with_faults("wrong_value"))
    assert conclusion(scene.gate(with_faults("wrong_value"))) == (0, "Passed: 1 already failing, 1 unchanged.")
    worse = scene.gate(with_faults("wrong_value", "input_modified"))
    assert conclusion(worse) == (1, "Blocked: 1 new failure, 1 unchanged.")
    assert "now also input_modified" in worse.stdout


def test_a_file_is_not_taken_for_a_track(scene):
    (scene.folder / "a.jsonl").touch()
    ended = scene.run(None, "--against", "a.jsonl")
    assert (ended.exit_code, "use `opwatch compare`" in ended.stderr, scene.states()) == (2, True, [])


def test_a_wrong_result_that_now_crashes_blocks(scene):
    scene.seed(failing)
    crashed = scene.gate(lambda case: {"status": Status.CRASH if case == A else Status.FAIL})
    assert conclusion(crashed) == (1, "Blocked: 1 new failure, 1 already failing.")
    assert "was fail, now crash" in crashed.stdout


def test_an_excluded_result_gives_way_to_the_last_that_counts(scene):
    import_lines(scene.client, line(day=1, case=A, median_s=1.0))
    import_lines(scene.client, line(case=A, median_s=10.0, env={"host": "sick"}), line(case=B, median_s=10.0))
    send(scene.client, "POST", "/exclusions", node="sick", since=hours_from_now(-1), until=hours_from_now(1))
    assert conclusion(scene.gate(taking(10.0))) == (1, "Blocked: 1 slower, 1 unchanged.")
    assert conclusion(scene.gate(taking(10.0), against="2")) == (2, "No verdict: 1 new, 1 unchanged.")


def test_a_graph_replay_is_held_only_against_graph_replays(scene):
    events, graph = timed_by("cuda_events_cold_l2"), timed_by("cuda_graph_cold_l2")
    scene.seed(events(9.0))
    assert conclusion(scene.gate(graph(2.0), "--cuda-graph")) == (2, "No verdict: 2 not compared.")
    assert [run["cuda_graph"] for run in items(scene.client, "/runs")] == [True] * 4 + [False]
    scene.seed(graph(1.0), "--cuda-graph")
    scene.seed(events(9.0))
    assert conclusion(scene.gate(graph(2.0), "--cuda-graph")) == (1, "Blocked: 2 slower.")
    assert conclusion(scene.gate(events(9.0))) == (0, "Passed: 2 unchanged.")


def test_a_blip_neither_blocks_nor_stays_on_the_track(scene):
    scene.seed()
    blip = only(A, in_turn(taking(3.0), taking(1.01)))
    assert conclusion(scene.gate(blip)) == (0, "Passed: 2 unchanged.")
    assert {series["latest"]["median_s"] for series in items(scene.client, "/series", track="pr")} == {1.0, 1.01}
    assert [run["cases_total"] for run in items(scene.client, "/runs")] == [1, 2, 2]
    flaky = scene.gate(only(A, in_turn(taking(3.0), failing)))
    assert conclusion(flaky) == (1, "Blocked: 1 new failure, 1 unchanged.")
    assert conclusion(scene.gate(only(A, disturbed(2.0)))) == (2, "No verdict: 1 not compared, 1 unchanged.")
    twice_slow = only(A, in_turn(taking(2.0), taking(2.0), disturbed(1.0)))
    assert conclusion(scene.gate(twice_slow)) == (1, "Blocked: 1 slower, 1 unchanged.")


def test_a_slowdown_must_pass_the_threshold_and_the_noise(scene):
    history = [line(day=day, case=A, median_s=1 + day % 2 / 20) for day in range(1, 9)]
    import_lines(scene.client, *history, line(day=1, case=B, median_s=1.0))
    assert conclusion(scene.gate(taking(1.1))) == (1, "Blocked: 1 slower, 1 unchanged.")
    send(scene.client, "PUT", "/thresholds", op="softmax", min_change=0.2)
    assert conclusion(scene.gate(taking(1.1))) == (0, "Passed: 2 unchanged.")


def test_a_slowdown_is_told_as_a_cost_to_each_model_of_a_suite_file(scene):
    def run(kernel, *options):
        scene.fleet.install("w", kernel)
        arguments = ["--server", scene.url, "--backend", "cudnn", "--suite", "llama.toml", "--wait", *options]
        return CliRunner().invoke(cli, arguments)

    (scene.folder / "llama.toml").write_text(TWO_MODELS)
    run(taking(1.0))
    ended = run(lambda case: taking(1.2 if case == A else 2.0)(case), "--track", "pr-1", "--against", "main")
    assert ended.exit_code == 1
    assert ended.stdout.index("Cost to llama.toml/prefill: +9 s, 90.0%") < ended.stdout.index("decode: +20 s, 20.0%")
    assert f"prefill on cudnn, {H100}: +9.2 s, 92.0% of its op time\n" in ended.stdout
    assert "20.0% of its op time (its cases cover 90% of the model's op time)" in ended.stdout


@pytest.mark.slow
def test_on_a_cpu_a_neighbour_neither_fakes_nor_hides_a_doubling(scene):
    scene.fleet = StagedFleet(scene.fleet.service, scene.client, "CPU: Some", "cpu")
    scene.run(in_turn(on_cpu(1.9, converged=False), on_cpu(1.0)), "--against", "main", cases=[A])
    assert scene.states() == ["done", "done"]  # the first timing was unsteady
    scene.seed(on_cpu(1.9), cases=[A])
    lasting_blip = in_turn(on_cpu(2.0), on_cpu(2.0), on_cpu(2.0, fastest=1.4))
    assert conclusion(scene.gate(lasting_blip, cases=[A])) == (0, "Passed: 1 unchanged.")
    assert conclusion(scene.gate(on_cpu(2.0), cases=[A], against="run:1")) == (1, "Blocked: 1 slower.")
    assert conclusion(scene.gate(on_cpu(3.2, fastest=1.0), cases=[A])) == (1, "Blocked: 1 slower.")


def test_coverage_is_lost_only_within_what_was_asked_for(scene):
    half = {**A, "dtype": "float16"}
    scene.seed(cases=(A, B, half, {**A, "dtype": "float64"}))
    scene.seed(cases=(A, B, half))  # the suite has shrunk on main
    scene.seed(cases=[C], name="other.json")
    import_lines(scene.client, line(case=C, device="NVIDIA A100"), line(case=C, backend="cupy"), suite="cases.json")
    fewer = scene.gate(only(half, unsupported), cases=(A, half))
    assert conclusion(fewer) == (1, "Blocked: 2 lost coverage, 1 unchanged.")
    assert "softmax x=2×4: was pass, and is missing now" in fewer.stdout
    assert conclusion(scene.gate(None, "--dtype", "float16", cases=(A, half))) == (0, "Passed: 1 unchanged.")
    assert conclusion(scene.gate(cases=(A, B, half), against="1")) == (1, "Blocked: 1 lost coverage, 3 unchanged.")
    back = scene.gate(taking(2.0), "--dtype", "float64", cases=[{**A, "dtype": "float64"}])
    assert conclusion(back) == (1, "Blocked: 1 slower.")
    subset = scene.gate(cases=[A], name="one.json")
    assert (subset.exit_code, "The baseline has no run of one.json" in subset.stdout) == (0, True)


def test_a_case_that_main_tracks_runs_for_a_branch_until_it_is_stopped(scene, shared_server):
    def smoke(*options):
        arguments = ["--server", scene.url, "--backend", "cudnn", "--suite", "smoke", "--op", "softmax", *options]
        return CliRunner().invoke(cli, arguments)

    scene.seed()
    plant(scene.client, shared_server[1], C, "cudnn")
    assert conclusion(smoke("--wait")) == (0, "Passed: 3 passed.")  # smoke's two dtypes, and the tracked case
    scene.fleet.install("w", only(C, failing))
    assert conclusion(smoke("--track", "pr", "--against", "main")) == (1, "Blocked: 1 new failure, 2 unchanged.")
    assert conclusion(scene.gate(only(C, failing))) == (1, "Blocked: 1 new failure, 2 unchanged.")  # a suite file
    send(scene.client, "DELETE", "/tracked-cases/1")
    assert conclusion(smoke("--track", "pr", "--against", "main")) == (0, "Passed: 2 unchanged.")


def test_a_baseline_that_cannot_vouch_for_the_run_is_not_green(scene):
    import_lines(scene.client, line(case=A, device="NVIDIA A100"), track="ampere")
    import_lines(scene.client, line(case=C), track="unrelated")
    import_lines(scene.client, line(case=A, env={"host": "sick"}), track="excluded")
    send(scene.client, "POST", "/exclusions", node="sick", since=hours_from_now(-1), until=hours_from_now(1))
    for against, why in {
        "ampere": f"is missing for {H100}: track ampere ran on NVIDIA A100",
        "unrelated": "has executed none of these cases",
        "excluded": "has executed nothing",
        "99": "there is no run 99",
    }.items():
        ended = scene.gate(against=against)
        assert (ended.exit_code, why in ended.output) == (2, True), ended.output
    nothing = scene.seed(unsupported)
    assert (nothing.exit_code, "Nothing was executed: no plan" in nothing.stdout) == (2, True)


def test_a_run_that_does_not_end_is_explained_and_cancelled(scene):
    stuck = scene.seed(None, "--device", "NVIDIA B200", "--junit", "r.xml")
    assert (stuck.exit_code, "no live worker has cudnn on NVIDIA B200" in stuck.stdout) == (2, True)
    assert ElementTree.parse("r.xml").getroot().get("errors") == "1"
    assert stuck.stderr.count("waits") == 1
    for number, code in ((signal.SIGINT, 130), (signal.SIGTERM, 143)):
        scene.meanwhile = lambda number=number: signal.raise_signal(number)
        assert scene.seed().exit_code == code
    scene.meanwhile = lambda: signal.setitimer(signal.ITIMER_REAL, signal.getitimer(signal.ITIMER_REAL)[0] / 1e6)
    late = scene.seed(None, "--timeout", "900")
    assert (late.exit_code, "the timeout of 900 s passed" in late.stdout) == (2, True)
    scene.meanwhile = lambda: send(scene.client, "POST", "/runs/5/cancel")
    assert "Run 5 is incomplete: cancelled after 0 of 2 cases" in scene.seed().stdout
    assert scene.states() == ["cancelled"] * 5
    assert "a baseline must be done" in scene.gate(against="5").stderr


def test_without_waiting_it_only_queues(scene):
    ended = scene.run(None, "--commit", "abc", "--label", "pr=7=b", "--op", "softmax", "--all-plans")
    assert (ended.exit_code, ended.stdout.split()[-1]) == (0, f"{scene.url}/runs/1")
    (run,) = items(scene.client, "/runs")
    assert (run["state"], run["commit"], run["ops"], run["all_plans"]) == ("queued", "abc", ["softmax"], True)
    assert run["labels"] == {"pr": "7=b", "suite_file": "cases.json"}


def test_an_outage_is_waited_out_and_starts_no_second_run(scene, monkeypatch):
    real, lost = httpx.Client.send, {"POST /api/v1/runs": 1, "GET /api/v1/runs/1/results": 3}

    def losing_replies(self, request, **options):
        reply, route = real(self, request, **options), f"{request.method} {request.url.path}"
        if lost.get(route):
            lost[route] -= 1
            raise httpx.ReadError("Connection reset by peer")
        return reply

    monkeypatch.setattr(httpx.Client, "send", losing_replies)
    assert conclusion(scene.seed()) == (0, "Passed: 2 passed.")
    assert (scene.states(), sum(lost.values())) == (["done"], 0)
    lost["GET /api/v1/runs/2"] = 1000
    gone = scene.seed()
    assert (gone.exit_code, gone.stderr.splitlines()[-1].endswith("Connection reset by peer")) == (2, True)


def test_reports_keep_text_as_text(scene):
    reason = "<img src=x> | `a` [b](c) @all\n::error::x\x1b[2J\x08 ]]> \uffff"
    scene.seed()
    options = ("--markdown", "out/r.md", "--junit", "out/r.xml")
    ended = scene.gate(only(A, lambda _case: {"status": Status.ERROR, "reason": reason}), *options)
    assert ended.exit_code == 1
    assert all(text.isprintable() and not text.strip().startswith("::") for text in ended.output.split("\n"))
    page = MarkdownIt("commonmark").enable("table").render((scene.folder / "out/r.md").read_text())
    assert (page.count("<td>"), page.count("<a "), "<img" in page) == (2, 1, False)
    assert "<code>error: &lt;img src=x&gt; ¦ `a` [b](c) @all ::error::x\\x1b[2J\\x08" in page
    root = ElementTree.parse("out/r.xml").getroot()
    assert root.attrib == {"tests": "3", "failures": "1", "errors": "0", "skipped": "0"}
    assert root.findtext(".//failure") == "error: <img src=x> | `a` [b](c) @all\n::error::x\\x1b[2J\\x08 ]]> \\uffff"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ((), "cannot be reached"),
        (("--server", "localhost:1"), "--server: must be a URL"),
        (("--track", ""), "--track: "),
        (("--plugin", "k.py"), "--plugin: needs --local"),
        (("--local", "--plugin", "k.py"), "numpy is built in"),
        (("--local", "--host", "box"), "--local: cannot be combined with"),
        (("--label", "bare"), "--label: must be NAME=TEXT"),
        (("--token", "sécret"), "--token: contains characters"),
    ],
)
def test_a_mistake_or_a_dead_server_gives_one_line_and_a_red_report(tmp_path, options, complaint):
    report = tmp_path / "r.md"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        arguments = ["--server", url, "--suite", "smoke", "--backend", "numpy", "--markdown", str(report)]
        ended = CliRunner().invoke(cli, [*arguments, *options])
    assert (ended.exit_code, ended.output.count("\n"), complaint in ended.stderr) == (2, 1, True), ended.output
    assert complaint in report.read_text()


def test_a_report_never_overwrites_an_input(scene):
    ended = scene.seed(None, "--junit", "./cases.json")
    assert (ended.exit_code, json.loads((scene.folder / "cases.json").read_text())) == (2, [A, B])
