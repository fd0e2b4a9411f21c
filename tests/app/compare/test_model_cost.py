"""What a model's step takes, and what a change costs it. Every figure here can be worked out by hand."""

import html
import re

import pytest

from app.alerts import wording
from app.alerts.queries import get_alert
from app.compare import models
from app.rules.cost import CostTarget, KnownModel, ModelStep, TimeChange, cost_of
from opsuite.cases.case import case_id
from opsuite.runner import Runner
from tests.app.calls import H100, get, import_lines, items, line, softmaxes, start_run
from tests.app.imports.traces.made_up import real
from tests.app.servers import on_both_databases
from workers.worker import Worker

OFTEN, RARE, UNCALLED = softmaxes(3)
MATMUL = {"op": "matmul", "a": [4, 4], "b": [4, 4]}
TWO_MODELS = """
[model.decode]
coverage = 0.9
[model.prefill]
[[case]]
op = "softmax"
x = [2, 3]
calls = {decode = 100, prefill = 1}
[[case]]
op = "softmax"
x = [2, 4]
calls = {prefill = 9}
"""


def timing(method):
    return {"low_s": 1.0, "high_s": 1.0, "min_s": 1.0, "spread": 0.0, "samples": 9, "method": method, "converged": True}


def step(day, often=1e-3, rare=1e-3, **fields):
    """Usually 100 ms, 1 ms and 99 ms."""
    return [
        line(day=day, case=OFTEN, median_s=often, calls=100, **fields)
        if often
        else line("fail", day, case=OFTEN, calls=100),
        line(day=day, case=RARE, median_s=rare, calls=1, **fields),
        line(day=day, case=MATMUL, median_s=9e-3, calls=11, **fields),
    ]


def op_times(report):
    return [(round(1e3 * point["op_time_s"]), point["cases_borrowed"]) for point in report["history"]]


@on_both_databases
def test_a_step_is_summed_by_op_and_no_gap_makes_it_look_faster(client):
    import_lines(client, *step(1, often=None), suite="bert")
    import_lines(client, *step(2), suite="bert")
    import_lines(client, *step(3, often=2e-3), suite="bert")
    import_lines(client, *step(4, often=None), suite="bert")
    import_lines(client, step(5, often=1e-6, disturbed=["hot"])[0], *step(5)[1:], suite="bert")
    assert [model["title"] for model in items(client, "/models")] == ["bert"]
    report = get(client, "/models/1")
    assert op_times(report) == [(200, 1), (200, 0), (300, 0), (300, 1), (300, 1)]
    assert report["history"][1]["by_op"] == pytest.approx({"softmax": 0.101, "matmul": 0.099})
    assert [(case["case"], case["timing"]["run_id"]) for case in report["cases"]] == [
        (OFTEN, 3),
        (MATMUL, 5),
        (RARE, 5),
    ]
    assert "Its timing is from run 3." in client.get("/models/1").text


def test_a_case_that_was_never_timed_is_named_and_the_sum_is_a_lower_bound(client):
    import_lines(client, *step(1, often=None))
    report, page = get(client, "/models/1"), client.get("/models/1").text
    assert (report["op_time_s"], report["cases_untimed"], report["cases"][-1]["outcome"]) == (
        pytest.approx(0.1),
        1,
        "fail",
    )
    assert all(words in page for words in ("at least", "1 case without a usable timing", "sum of calls × time"))
    import_lines(client, line("fail", case=UNCALLED, calls=1), suite="broken")
    assert "No case has a usable timing" in client.get("/models/2").text


def test_methods_devices_and_tracks_have_histories_of_their_own(client):
    import_lines(client, *step(1, often=1e-4, timing=timing("warm")), suite="bert")
    import_lines(client, *step(2, timing=timing("cold")), suite="bert")
    import_lines(client, *step(3, often=2e-3, device="B200"), suite="bert")
    import_lines(client, *step(4, often=3e-3), suite="bert", track="pr-1")
    assert op_times(get(client, "/models/1")) == [(300, 0)]
    assert op_times(get(client, f"/models/1?device={H100}&track=main")) == [(200, 0)]
    assert op_times(get(client, "/models/1?track=pr-1")) == [(400, 0)]
    assert [client.get(f"/api/v1/models/{path}").status_code for path in ("1?backend=odd", "2")] == [404, 404]


def test_only_a_correct_result_of_the_same_device_and_method_is_a_saving(client):
    cold = {"timing": timing("cold"), "case": OFTEN, "day": 1}
    import_lines(client, *step(1, timing=timing("cold")), suite="bert")
    import_lines(
        client,
        line(median_s=7e-4, variant="eng1", **cold),
        line(median_s=6e-4, backend="mine", **cold),
        line("fail", median_s=1e-6, variant="wrong", **cold),
        line(median_s=1e-6, variant="unchecked", checked=False, **cold),
        line(median_s=1e-6, variant="disturbed", disturbed=["hot"], **cold),
        line(median_s=1e-6, device="B200", **cold),
        line(median_s=1e-6, variant="warm", **cold | {"timing": timing("warm")}),
        line(median_s=1e-6, variant="unknown", **cold | {"timing": None}),
        line(median_s=8.9e-3, variant="lucky", **cold | {"case": MATMUL}),
    )
    report = get(client, "/models/1")
    assert [case["best"] and case["best"]["backend"] for case in report["cases"]] == ["mine", None, None]
    assert report["saving_s"] == pytest.approx(0.04)
    assert "<b>40 ms</b>" in client.get("/models/1").text


def test_runs_that_name_no_suite_are_one_model_only_if_they_share_most_calls(client):
    import_lines(client, *step(1))
    import_lines(client, *step(2), line(case=UNCALLED, median_s=1.0, calls=1))
    import_lines(client, step(3)[0])
    assert [model["title"] for model in items(client, "/models")] == ["the model of run 1", "the model of run 3"]


@on_both_databases
def test_a_comparison_is_weighted_and_ranked_by_cost(client):
    import_lines(client, *step(1), line(day=1, case=UNCALLED, median_s=1.0), suite="bert")
    import_lines(client, *step(2, often=1.1e-3, rare=3e-3), line(day=2, case=UNCALLED, median_s=9.0), suite="bert")
    found = get(client, "/compare?base=run:1&head=run:2")
    assert [pair["case"] for pair in found["items"]] == [OFTEN, RARE, UNCALLED, MATMUL]
    assert [cost["summary"] for cost in found["items"][0]["costs"]] == ["+10 ms, 5.0% of its op time"]
    assert [(cost["model"], cost["summary"]) for cost in found["costs"]] == [("bert", "+12 ms, 6.0% of its op time")]
    assert (found["weighted_mean"], found["weighted_pairs"], found["timed_pairs"]) == (pytest.approx(1.06), 3, 4)
    assert "+12 ms, 6.0% of its op time" in client.get("/compare?base=run:1&head=run:2").text


def test_a_change_to_a_few_cases_is_a_share_of_the_whole_model(client):
    import_lines(client, *step(1), suite="bert")
    slower = [line(day=2, case=RARE, median_s=3e-3), line(day=2, case=MATMUL, median_s=1.0, variant="eng1")]
    import_lines(client, *slower, line("fail", 2, case=OFTEN), track="pr-1")
    [cost] = get(client, "/compare?base=track:main&head=track:pr-1")["costs"]
    assert cost["summary"] == "+2 ms, 1.0% of its op time (2 could not be compared)"


def links(client, path, to):
    return [html.unescape(href) for href in re.findall(rf'href="({to}[^"]*)"', client.get(path).text)]


@on_both_databases
def test_a_run_is_compared_with_the_last_night_of_its_own_gpu(client):
    for day, device in [(3, "A"), (1, "A"), (4, "B"), (5, "A"), (2, "A")]:
        import_lines(client, *step(day, device=device), suite="bert")
    for device in "BC":
        import_lines(client, *step(6, device=device), suite="bert", track="pr-1")
    bases = [re.findall(r"base=\w+%3A(\w+)", client.get(f"/runs/{run}").text) for run in range(1, 8)]
    assert bases == [["5"], [], [], ["1"], ["2"], ["main"], []]
    assert "Run 3 · B · 2026-01-04" in client.get("/compare").text


@on_both_databases
def test_a_gpu_stays_on_a_models_page_and_links_lead_to_it(client, monkeypatch):
    monkeypatch.setattr(models, "RUNS_SHOWN", 2)
    for day, device in enumerate("AABBBBBBBBBB", start=1):
        import_lines(client, *step(day, often=day * 1e-3, device=device), suite="bert")
    assert [op_times(get(client, f"/models/1?device={d}")) for d in "AB"] == [
        [(200, 0), (300, 0)],
        [(1200, 0), (1300, 0)],
    ]
    for path in ("/runs/2", "/compare?base=run:1&head=run:2"):
        [link] = links(client, path, "/models/")
        assert re.search(r'aria-current="true">cudnn on (\w)', client.get(link).text)[1] == "A"
    assert "has no finished run on C" in client.get("/models/1?device=C").text


@on_both_databases
def test_a_call_that_is_made_more_often_costs_its_model_and_later_imports_change_nothing(client):
    import_lines(client, *step(1), suite="bert")
    import_lines(client, *step(2)[:2], step(2)[2] | {"calls": 22}, suite="bert")
    found = get(client, "/compare?base=run:1&head=run:2")
    [cost] = found["costs"]
    assert [cost["op_time_s"], cost["added_s"], found["weighted_mean"]] == pytest.approx([0.2, 0.099, 1.495])
    assert "22 calls instead of 11" in client.get("/compare?base=run:1&head=run:2").text
    assert get(client, "/compare?base=run:2&head=run:1")["costs"][0]["added_s"] == pytest.approx(-0.099)
    import_lines(client, line(day=3, case=RARE, median_s=1e-3))
    import_lines(client, line(day=4, case=RARE, median_s=3e-3))
    paths = ("/compare?base=run:1&head=run:2", "/compare?base=run:3&head=run:4")
    before = [get(client, path) for path in paths]
    assert [cost["model"] for cost in before[1]["costs"]] == ["bert"]

    import_lines(client, line(day=5, case=RARE, median_s=5.0, calls=999), suite="llama")
    import_lines(client, *step(6, often=7e-3), line(day=6, case=UNCALLED, median_s=1.0, calls=5), suite="bert")
    assert [get(client, path) for path in paths] == before


def test_a_models_page_says_which_calls_changed_and_since_when(client):
    for day in range(1, 10):
        lines = step(day, often=1.5e-3 if day >= 6 else 1e-3, rare=9e-3 if day == 4 else 1e-3)
        lines[2]["calls"] = 11 if day < 9 else 10
        import_lines(client, *lines, suite="bert")
    changes = [(c["name"], c["since_run_id"], round(c["added_s"], 6)) for c in get(client, "/models/1")["changes"]]
    assert changes == [("softmax x=2×3", 6, 0.05), ("matmul a=4×4 b=4×4", 9, -0.009)]
    assert all(words in client.get("/models/1").text for words in ("50% slower", "+50 ms", "10 calls instead of 11"))


def test_two_public_traces_are_one_model_on_two_devices(client):
    for name in ("h100", "mi300x"):
        trace = real(f"{name}_bert_small").read_bytes()
        client.post("/api/v1/imports?format=auto&suite=bert", content=trace).raise_for_status()
    before, after = (
        get(client, f"/models/1?device={setup['device']}") for setup in get(client, "/models/1")["setups"][::-1]
    )
    [cost] = get(client, "/compare?base=run:1&head=run:2")["costs"]
    assert (before["setup"]["device"], before["coverage"], cost["cases_not_compared"]) == (H100, 1, 0)
    assert cost["added_s"] == pytest.approx(after["op_time_s"] - before["op_time_s"])


def test_each_device_that_a_model_moves_to_has_its_own_cost():
    here, faster, slower = (CostTarget("cudnn", device) for device in "ABC")
    model = KnownModel(ModelStep(1, "bert", {"a": 2, "b": 1, "c": 1}, coverage=0.5), here, {"a": 9.0, "b": 2.0})
    total, each = cost_of(
        [TimeChange("a", here, 1.0, 0.5, faster), None, TimeChange("a", here, 1.0, 3.0, slower)], [model]
    )
    assert [(cost.device, cost.added_s, cost.share) for cost in total] == [("C", 4.0, 1.0), ("B", -1.0, -0.25)]
    assert [[cost.added_s for cost in own] for own in each] == [[-1.0], [], [4.0]]
    caveats = "2 of its 3 cases are timed; 2 could not be compared; its cases cover 50% of the model's op time"
    assert total[1].summary == f"−1 s, 25.0% of its op time ({caveats})"


@on_both_databases
def test_an_alert_tells_its_cost_and_leads_with_the_costliest_case(client):
    for day in range(1, 15):
        slower = {"often": 1.3e-3, "rare": 3e-3} if day > 9 else {}
        import_lines(client, *step(day, **slower, env={"cudnn": f"9.{day > 9:d}"}), suite="bert")
    [alert] = items(client, "/alerts")
    assert [case["costs"][0]["added_s"] for case in alert["worst_cases"]] == pytest.approx([0.03, 0.002])
    assert [cost["summary"] for cost in alert["costs"]] == ["+32 ms, 16.0% of its op time"]
    assert all("+32 ms, 16.0% of its op time" in client.get(path).text for path in ("/alerts", "/alerts/1"))
    with client.app.state.service.database.read() as session:
        report = get_alert(session, 1, cases=1)
        assert [case.problem.series.case.canonical for case in report.worst] == [OFTEN]
        assert f"Cost to bert on cudnn, {H100}: +32 ms, 16.0% of its op time" in wording.lines(report)


def test_a_stored_suite_keeps_its_models_apart_in_an_upload(client):
    client.put("/api/v1/suites/llama", content=TWO_MODELS).raise_for_status()
    import_lines(client, line(case=OFTEN, median_s=1.0, calls=101), suite="llama softmax")
    decode, prefill = get(client, "/models/1"), get(client, "/models/2")
    assert (decode["model"]["title"], decode["op_time_s"], decode["coverage"]) == ("llama/decode", 100, 0.9)
    assert (prefill["op_time_s"], prefill["cases_untimed"]) == (1, 1)
    assert "case " + case_id(RARE) in client.get("/models/2").text


def test_a_worker_reports_the_calls_of_listed_cases(client, service, plugin):
    worker = Worker(service, Runner([plugin]), backends=["mine"])
    worker.announce()
    run = start_run(client, "mine", [OFTEN | {"calls": {"a": 3, "b": 4}}, RARE])
    worker.drain()
    assert [result["calls"] for result in items(client, f"/runs/{run}/results")] == [7, None]
    assert [model["title"] for model in items(client, "/models")] == ["a", "b"]


@pytest.mark.parametrize(
    "model", [{"calls": {}}, {"calls": {"a": 0}}, {"calls": {"\0": 1}}, {"calls": {"a": 1}, "coverage": 2}]
)
def test_calls_that_cannot_be_right_are_refused(client, model):
    import_lines(client, line())
    assert client.post("/api/v1/runs/1/models", json={"suite": "s", "models": [model]}).status_code == 422
    assert items(client, "/models") == []
