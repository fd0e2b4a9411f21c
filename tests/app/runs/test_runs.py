"""Asking for runs, and listing things."""

import pytest

from opsuite.cases.suites import load_suite
from opsuite.ops import OPS
from tests.app.calls import H100, SOFTMAX, counts, get, import_lines, items, line, refused_field, softmaxes, start_run
from tests.app.servers import on_both_databases
from tests.app.staged_fleet import StagedFleet, failing


def test_a_suite_is_queued(client):
    reply = client.post("/api/v1/runs", json={"suite": "smoke", "backend": "numpy", "track": "try"})
    assert reply.status_code == 202
    run = get(client, f"/runs/{reply.json()['id']}")
    assert (run["state"], run["suite"], run["track"], counts(run)) == ("queued", "smoke", "try", {})
    assert run["cases_total"] == len(load_suite("smoke"))


def test_two_spellings_of_a_case_run_once(client):
    run_id = start_run(client, "numpy", [SOFTMAX, SOFTMAX | {"axis": 1, "dtype": "float32"}])
    assert get(client, f"/runs/{run_id}")["cases_total"] == 1


def test_a_bad_request_names_its_field_and_stores_nothing(client):
    too_wide = {"op": "conv2d", "x": [1, 1, 3, 3], "w": [1, 2, 1, 1]}
    for body, field in [
        ({"backend": "nmupy", "suite": "smoke"}, "backend"),
        ({"suite": "smoke"}, "backend"),
        ({"backend": "numpy", "suite": "../smoke"}, "suite"),
        ({"backend": "numpy"}, "suite"),
        ({"backend": "numpy", "suite": "smoke", "cases": [SOFTMAX]}, "suite"),
        ({"backend": "numpy", "suite": "smoke", "track": "a\x00b"}, "track"),
        ({"backend": "numpy", "suite": "smoke", "trak": "x"}, "trak"),
        ({"backend": "numpy", "cases": []}, "cases"),
        ({"backend": "numpy", "cases": [SOFTMAX, 3]}, "cases[1]"),
        ({"backend": "numpy", "cases": [SOFTMAX, {"op": "sofmax"}]}, "cases[1].op"),
        ({"backend": "numpy", "cases": [SOFTMAX | {"axes": 0}]}, "cases[0].axes"),
        ({"backend": "numpy", "cases": [too_wide]}, "cases[0].w"),
        ([], "body"),
    ]:
        reply = client.post("/api/v1/runs", json=body)
        assert (reply.status_code, reply.json()["field"]) == (422, field), body
        assert reply.json()["detail"].startswith(f"{field}: ")
    assert items(client, "/runs") == []


@pytest.mark.parametrize(
    ("content_type", "content", "words"),
    [
        ("application/json", '{"backend": ', "is not JSON"),
        ("application/x-www-form-urlencoded", '{"backend": "numpy"}', "Content-Type: application/json"),
        ("application/json", '{"backend": "numpy", "cases": [{"op": "softmax", "\\ud800": 1}]}', "cases[0]"),
    ],
)
def test_a_malformed_body_is_explained(client, content_type, content, words):
    reply = client.post("/api/v1/runs", content=content, headers={"Content-Type": content_type})
    assert reply.status_code == 422
    assert words in reply.json()["detail"]


@on_both_databases
def test_pages_of_any_size_give_the_same_list(client):
    for seed, day in enumerate((3, 1, 2, 2)):  # two files of one instant, so that the pages must break ties
        import_lines(client, *(line("fail", day, case=case, device=f"GPU {day}", seed=seed) for case in softmaxes(3)))
    import_lines(client, *(line(day=day, device="GPU 3") for day in (5, 1, 5, 4)))
    series_id = items(client, "/series", device="GPU 3")[0]["id"]
    for path in ("/runs", "/runs/1/results", "/series", f"/series/{series_id}/history", "/alerts", "/ops"):
        whole = items(client, path, limit=1000)
        assert len(whole) > 2, path
        assert items(client, path, limit=2) == whole, path


@on_both_databases
def test_bad_addresses_are_refused(client):
    import_lines(client, line())
    for path, status in [
        ("/runs/2", 404),
        (f"/runs/{2**63 - 1}/results", 404),
        ("/series/2/history", 404),
        (f"/runs/{2**63}", 422),
        ("/runs?limit=1001", 422),
        ("/runs?cursor=nonsense", 422),
        ("/series/1/history?cursor=WzFd", 422),
        ("/ops?cursor=WzFd", 422),
        ("/series?op=%00", 422),
    ]:
        reply = client.get(f"/api/v1{path}")
        assert (reply.status_code, bool(reply.json()["detail"])) == (status, True), path


def test_ops_are_listed_and_documented(client):
    ops = {op["name"]: op for op in items(client, "/ops")}
    assert set(ops) == set(OPS)
    assert (ops["conv2d"]["shapes"], ops["conv2d"]["params"]["stride"]["default"]) == (["x", "w"], 1)
    assert "/api/v1/series/{series_id}/history" in client.get("/openapi.json").json()["paths"]


@on_both_databases
def test_runs_are_filtered(client):
    start_run(client, "numpy", track="pr", commit="abc", labels={"pr": "7", 'a."b': "x=y", "suite_file": "k.toml"})
    start_run(client, "numpy", None, suite="smoke", labels={"pr": "77", "note": '{"pr":"7"}'})
    import_lines(client, line(), suite="k.toml")
    for query, ids in [
        ({"track": "pr"}, [1]),
        ({"backend": "numpy", "track": "main"}, [2]),
        ({"state": "done"}, [3]),
        ({"commit": "abc"}, [1]),
        ({"suite": "k.toml"}, [3, 1]),
        ({"label": "pr=7"}, [1]),
        ({"label": "PR=7"}, []),
        ({"label": ["pr=7", 'a."b=x=y']}, [1]),
        ({"schedule_id": 0}, []),
    ]:
        assert [run["id"] for run in items(client, "/runs", **query)] == ids, query
    assert client.get("/api/v1/runs?label=bare").json()["field"] == "label"


def test_running_again_keeps_a_failing_plan_and_is_no_run_of_the_suite(client, gpus):
    import_lines(client, line(), line("fail", variant="eng7", default_plan=False))
    gpus.install("w", failing)
    start_run(client, "cudnn", labels={"suite_file": "k.toml", "pr": "7"})
    gpus.work("w")
    for query, every_plan in [("failed_in=1", True), ("result=2", True), ("result=1", False), ("result=3", False)]:
        form = client.get(f"/runs/new?{query}").raise_for_status().text
        assert ('name="all_plans" checked' in form) == every_plan, query
    assert ("pr&#34;" in form, "suite_file" in form) == (True, False)


def test_names_that_look_the_same_are_one_series(client, service):
    spellings = [H100.replace(" ", space) for space in (" ", "\u00a0", "\u202f", "  ", " \u200b")]
    import_lines(client, *(line(device=device, variant=f"\ufeff{device}") for device in spellings), track="a\u00a0b")
    fleet = StagedFleet(service, client, device=spellings[1])
    fleet.install("w")
    start_run(client, "cudnn", device=spellings[2], track="a b")
    assert fleet.work("w")
    found = items(client, "/series", device=spellings[3], track="a\u2009b")
    assert [(series["device"], series["variant"]) for series in found] == [(H100, H100), (H100, None)]
    assert refused_field(client, "POST", "/runs", backend="numpy", suite="smoke", track="\u200b") == "track"
