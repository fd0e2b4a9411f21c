"""Results that an operator excludes leave alerts and baselines."""

from tests.app.calls import hours_from_now, import_lines, items, line, refused_field, send, stories
from tests.app.servers import on_both_databases
from tests.app.staged_fleet import failing

JANUARY = {"since": "2026-01-01T00:00:00Z", "until": "2026-02-01T00:00:00Z"}


def on(node, status="pass", **fields):
    return line(status, env={"gpu_uuid": f"GPU-{node}", "host": f"host-{node}"}, **fields)


@on_both_databases
def test_an_alert_is_withdrawn_only_when_no_result_that_counts_bears_it_out(client):
    import_lines(client, on("a", day=1), on("a", "fail", day=2), on("b", "fail", day=3))
    send(client, "POST", "/exclusions", node="GPU-a", **JANUARY)
    assert stories(client) == [("wrong", "open", 1)]
    send(client, "POST", "/exclusions", node="host-b", **JANUARY)
    import_lines(client, on("b", "fail", day=4))
    assert stories(client) == []
    import_lines(client, on("b", "fail", measured_at=JANUARY["until"]))
    assert stories(client) == [("wrong", "open", 1)]


@on_both_databases
def test_excluded_timings_are_no_baseline_until_the_exclusion_is_lifted(client):
    import_lines(client, *(on("a", day=day, median_s=1.0) for day in range(1, 11)))
    exclusion = send(client, "POST", "/exclusions", node="GPU-a", **JANUARY)
    import_lines(client, *(on("b", day=day, median_s=2.0) for day in range(11, 21)))
    assert (stories(client), items(client, "/series/1/changes")) == ([], [])
    send(client, "DELETE", f"/exclusions/{exclusion['id']}")
    assert stories(client) == [("slower", "open", 1)]


@on_both_databases
def test_a_slowdown_that_only_excluded_timings_ended_alerts_again(client):
    import_lines(client, *(on("a", day=day, median_s=1.0 if day <= 10 else 2.0) for day in range(1, 21)))
    import_lines(client, *(on("b", day=day, median_s=1.0) for day in range(21, 27)))
    assert stories(client) == [("slower", "resolved", 1)]
    send(client, "POST", "/exclusions", node="GPU-b", **JANUARY)
    assert stories(client) == [("slower", "open", 1)]


def test_an_exclusion_can_reach_into_the_future_and_a_bad_one_is_refused(client, gpus):
    gpus.install("a", failing)
    period = {"node": "box", "since": hours_from_now(-1), "until": hours_from_now(1)}
    for field, value in [("node", "bax"), ("until", hours_from_now(-2)), ("since", "0001-01-01T00:00:00+05:00")]:
        assert refused_field(client, "POST", "/exclusions", **period | {field: value}) == field
    send(client, "POST", "/exclusions", **period)
    gpus.run_on("a")
    assert (stories(client), len(items(client, "/exclusions"))) == ([], 1)
