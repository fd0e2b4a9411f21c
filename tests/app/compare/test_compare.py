"""Comparisons, through the API."""

import json

import pytest

from app.compare.rules.comparison import compare
from app.compare.rules.pairing import ResultSummary, pair_up
from opsuite.results import Result
from tests.app.calls import H100, SOFTMAX, get, import_lines, items, line, send, start_run
from tests.app.servers import on_both_databases


def at(width, status="pass", **fields):
    return line(status, case={"op": "softmax", "x": [2, width]}, **fields)


def timed(width, median_s, give_or_take, method="cuda_events_cold_l2"):
    low_s, high_s = median_s * (1 - give_or_take), median_s * (1 + give_or_take)
    timing = {"low_s": low_s, "high_s": high_s, "min_s": low_s, "spread": 0, "samples": 9, "method": method}
    return at(width, median_s=median_s, timing=timing | {"converged": True})


def verdicts(client, base, head, **query):
    return [
        (pair["case"]["x"][1], pair["verdict"]) for pair in items(client, "/compare", base=base, head=head, **query)
    ]


@on_both_databases
def test_every_verdict_worst_first(client):
    table = [
        (1, "pass", 1.0, "fail", None, "newly_failing"),
        (2, None, None, "crash", None, "newly_failing"),
        (4, "pass", 1.0, "pass", 8.0, "slower"),
        (3, "pass", 1.0, "pass", 2.0, "slower"),
        (5, "fail", None, "fail", None, "still_failing"),
        (6, "pass", 1.0, "skipped", None, "only_base"),
        (7, "timeout", None, "pass", 1.0, "fixed"),
        (8, "pass", 1.0, "pass", 0.5, "faster"),
        (9, None, None, "pass", 1.0, "only_head"),
        (10, "unsupported", None, "unsupported", None, "not_compared"),
        (11, "pass", 1.0, "pass", 1.0, "within_noise"),
    ]
    import_lines(client, *(at(w, s, median_s=t, env={"cudnn": "9.1", "host": "a"}) for w, s, t, *_ in table if s))
    import_lines(client, *(at(w, s, median_s=t, env={"cudnn": "9.2", "host": "b"}) for w, _, _, s, t, _ in table))
    found = verdicts(client, "run:1", "run:2", limit=4)
    assert (sorted(found[:2]), found[2:]) == tuple(
        [(row[0], row[-1]) for row in part] for part in (table[:2], table[2:])
    )
    summary = get(client, "/compare?base=run:1&head=run:2&verdict=slower")
    assert (len(summary["items"]), summary["counts"]["newly_failing"], summary["timed_pairs"]) == (2, 2, 4)
    assert summary["geometric_mean"] == pytest.approx(8**0.25)
    assert summary["environment_change"] == {"cudnn": {"before": "9.1", "after": "9.2"}}


@on_both_databases
def test_one_ratio_is_noise_or_a_slowdown_by_the_history_or_the_intervals(client):
    history = [
        at(width, day=day, median_s=1 + swing * (day % 2))
        for day in range(1, 9)
        for width, swing in [(1, 0.2), (2, 0.01)]
    ]
    import_lines(client, *history, timed(3, 1.0, 0.2), timed(4, 1.0, 0.01), at(5, median_s=1.0))
    later = [at(1, median_s=1.3), at(2, median_s=1.3), timed(3, 1.3, 0.2), timed(4, 1.3, 0.01), at(5, median_s=1.3)]
    import_lines(client, *later, track="branch")
    pairs = items(client, "/compare", base="track:main", head="run:2")
    assert {pair["case"]["x"][1]: (pair["verdict"], pair["noise_basis"]) for pair in pairs} == {
        1: ("within_noise", "history"),
        2: ("slower", "history"),
        3: ("within_noise", "intervals"),
        4: ("slower", "intervals"),
        5: ("slower", None),
    }


@on_both_databases
def test_a_loosened_bound_is_a_finding(client):
    loose = {"backend": "mine", "median_s": 1.0, "tolerance": "rtol=10, atol=10"}
    import_lines(client, at(1, **loose | {"tolerance": None}), at(2, **loose))
    import_lines(client, at(1, **loose), at(2, **loose))
    assert verdicts(client, "run:1", "run:2") == [(1, "loosened"), (2, "within_noise")]
    assert sorted(verdicts(client, "run:2", "run:1")) == [(1, "within_noise"), (2, "within_noise")]
    assert "rtol=10, atol=10" in client.get("/compare?base=run:1&head=run:2").text


def test_a_disturbed_timing_and_an_unchecked_pass_prove_nothing(client):
    import_lines(client, at(1, median_s=1.0), at(2, "fail"))
    import_lines(client, at(1, median_s=5.0, disturbed=["throttled"]), at(2, checked=False))
    assert sorted(verdicts(client, "run:1", "run:2")) == [(1, "not_compared"), (2, "not_compared")]
    assert get(client, "/compare?base=run:1&head=run:2")["geometric_mean"] is None


def test_backends_meet_on_their_default_plans_and_on_the_same_device(client):
    cudnn = [at(1, median_s=1.0), at(1, median_s=9.0, variant="eng1"), at(1, median_s=4.0, device="A100")]
    others = [at(1, median_s=2.0, backend="cupy"), at(1, median_s=8.0, backend="numpy", device="Xeon")]
    import_lines(client, *cudnn, *others)
    assert verdicts(client, "backend:cudnn", "backend:cupy") == [(1, "slower"), (1, "only_base")]
    [pair] = items(client, "/compare", base="backend:cudnn", head="backend:numpy", base_device=H100)
    assert (pair["ratio"], pair["base"]["on_cpu"], pair["head"]["on_cpu"]) == (8, False, True)


def test_against_a_run_or_a_branch_the_other_backends_of_a_track_are_not_missing(client):
    import_lines(client, at(1), at(2), at(3, backend="cupy"))
    import_lines(client, at(1, "fail"), track="branch")
    assert verdicts(client, "track:main", "run:2") == [(1, "newly_failing"), (2, "only_base")]
    assert verdicts(client, "track:main", "track:branch") == [(1, "newly_failing"), (2, "only_base")]


def test_a_side_that_does_not_exist_is_refused(client):
    import_lines(client, at(1))
    for head, status in [
        ("run:9", 404),
        ("track:mian", 404),
        ("backend:cupy", 404),
        ("9", 422),
        ("run:" + "9" * 30, 422),
    ]:
        assert client.get("/api/v1/compare", params={"base": "run:1", "head": head}).status_code == status, head
    assert client.get("/api/v1/compare?base=run:1&head=run:1&cursor=x").json()["field"] == "cursor"


def only_pair(client, base, head):
    [pair] = items(client, "/compare", base=base, head=head)
    return pair["verdict"], pair["noise_ratio"]


@on_both_databases
def test_a_branchs_own_changes_are_not_noise_and_later_results_change_nothing(client):
    import_lines(client, *(at(1, day=day, median_s=10.0) for day in range(1, 21)))
    for day, seconds in enumerate([10.0, 13.0, 10.0, 10.0, 15.0, 10.0, 15.0], start=21):
        import_lines(client, at(1, day=day, median_s=seconds), track="branch")
    sides = [("track:main", "track:branch"), ("run:1", "run:6"), ("run:7", "run:8")]
    assert [only_pair(client, *pair) for pair in sides] == [("slower", 1)] * 3
    assert only_pair(client, "track:branch", "track:main") == ("faster", 1)
    import_lines(client, *(at(1, median_s=10.0 + 9 * (turn % 2)) for turn in range(30)))
    assert [only_pair(client, *pair) for pair in sides[1:]] == [("slower", 1)] * 2


@on_both_databases
@pytest.mark.parametrize("suite", [{}, {"suite": "kernels"}])
def test_a_case_that_a_tracks_last_run_dropped_is_missing_from_it(client, suite):
    everything = [at(width, day=1, median_s=1.0) for width in (1, 2, 3)]
    import_lines(client, *everything, at(4, day=1), suite="kernels")
    import_lines(client, *(result | {"seed": 1} for result in everything), suite="kernels")  # main has dropped one too
    import_lines(client, *everything[:2], track="branch", **suite)
    import_lines(client, at(3, day=2, median_s=1.0), track="branch", suite="other")
    import_lines(client, at(1, day=3, median_s=1.0), track="branch", **suite)
    expected = [(1, "within_noise"), (2, "only_base"), (3, "within_noise")]
    assert sorted(verdicts(client, "track:main", "track:branch")) == expected


def test_a_filtered_run_drops_only_what_it_asked_for(client, gpus):
    gpus.install("w")
    half = SOFTMAX | {"dtype": "float16"}
    for cases, dtypes in [([SOFTMAX, half, half | {"x": [2, 9]}], None), ([SOFTMAX, half], ["float16"])]:
        start_run(client, "cudnn", cases, dtypes=dtypes, track="branch", labels={"suite_file": "k.json"})
        gpus.work("w")
    assert verdicts(client, "run:1", "track:branch") == [(9, "only_base"), (3, "within_noise"), (3, "within_noise")]


def test_backends_meet_whatever_their_devices_and_however_their_defaults_are_named(client):
    default = {"variant": "eng1", "median_s": 1.0}
    other_plan = at(1, variant="eng2", default_plan=False, median_s=9.0)
    import_lines(client, at(1, **default), at(1, device="A100", **default | {"median_s": 4.0}), other_plan)
    import_lines(client, at(1, median_s=2.0, backend="numpy", device="Xeon"))
    pairs = items(client, "/compare", base="backend:cudnn", head="backend:numpy")
    assert [(pair["base"]["device"], pair["ratio"]) for pair in pairs] == [(H100, 2), ("A100", 0.5)]


@on_both_databases
def test_a_track_stands_on_its_last_timing_that_counts(client):
    import_lines(client, *(at(width, day=1, median_s=1.0, env={"host": "sound"}) for width in (1, 2)))
    sick, throttled = {"env": {"host": "sick"}}, {"disturbed": ["throttled"]}
    import_lines(client, at(1, day=2, median_s=10.0, **sick), at(2, day=2, median_s=10.0, **throttled))
    send(client, "POST", "/exclusions", node="sick", since="2026-01-01T00:00:00Z", until="2026-01-03T00:00:00Z")
    import_lines(client, at(1, median_s=10.0), at(2, median_s=10.0), track="branch")
    assert sorted(verdicts(client, "track:main", "track:branch")) == [(1, "slower"), (2, "slower")]


def test_timings_of_different_methods_are_never_compared(client):
    import_lines(client, timed(1, 1.0, 0.01, "cuda_graph_cold_l2"), timed(2, 9.0, 0.01))
    import_lines(client, timed(1, 9.0, 0.01))
    import_lines(client, *(timed(width, 2.0, 0.01, "cuda_graph_cold_l2") for width in (1, 2)), track="branch")
    assert verdicts(client, "run:2", "run:3") == [(2, "only_head"), (1, "not_compared")]
    assert verdicts(client, "track:main", "run:3") == [(1, "slower"), (2, "not_compared")]
    assert "methods: cuda_events_cold_l2 and cuda_graph_cold_l2" in client.get("/compare?base=run:2&head=run:3").text


def test_two_lists_of_results_are_compared_without_a_server():
    def side(*lines):
        return [ResultSummary.of(Result.from_json({"faults": []} | entry)) for entry in lines]

    base = side(timed(1, 1.0, 0.01), timed(2, 1.0, 0.3), at(3, "fail"), at(4, env={"cudnn": "9.1"}))
    head = side(timed(1, 1.3, 0.01), timed(2, 1.3, 0.3), at(3, "crash"), at(4, env={"cudnn": "9.2"}))
    comparison = compare(pair_up(base, head))
    assert [pair.verdict for pair in comparison.pairs] == ["newly_failing", "slower", "not_compared", "within_noise"]
    assert comparison.environment_change == {"cudnn": {"before": "9.1", "after": "9.2"}}


def test_an_ops_chart_and_trends_keep_methods_apart(client):
    import_lines(client, *(timed(width, 9.0, 0.01) for width in (1, 2) for _ in range(6)))
    import_lines(client, timed(1, 2.0, 0.01, "cuda_graph_cold_l2"))
    page = client.get("/series?op=softmax").text
    chart = json.loads(page.partition('id="chart-data">')[2].partition("</script>")[0])
    assert [name.split()[-1] for name in chart["names"]] == ["cuda_events_cold_l2", "cuda_graph_cold_l2"]
    assert "▼" not in page
