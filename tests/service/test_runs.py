"""Asking for runs, and listing things."""

import pytest

from opsuite.ops import OPS
from opsuite.suites import load_suite
from tests.service.calls import SOFTMAX, counts, get, import_lines, items, line, softmaxes, start_run
from tests.service.servers import on_both_databases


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
