"""The stated limits: what is at one is accepted, and what is past it is refused and stores nothing."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.rules.limits import MAX_BODY_BYTES, MAX_IMPORT_BYTES, MAX_NESTING, check_nesting
from app.runs import limits
from app.runs.limits import MAX_CASES_PER_RUN, MAX_LINES_PER_IMPORT
from opsuite.cases.suites import suite_names
from opsuite.errors import InputError
from tests.app.calls import SOFTMAX, items, jsonl, line, refused_field, send, start_run
from tests.app.servers import on_both_databases

RUNS, IMPORTS = "/api/v1/runs", "/api/v1/imports"
JSON = {"Content-Type": "application/json"}
ORDER = {"backend": "numpy", "cases": [SOFTMAX]}


def refusal(client, path, content, **headers):
    reply = client.post(path, content=content, headers=JSON | headers)
    assert items(client, "/runs") == []
    return reply.status_code, reply.json()["detail"]


def nested(levels, core=0):
    return nested(levels - 1, [core]) if levels else core


def test_body_size(client):
    largest = json.dumps(ORDER).ljust(MAX_BODY_BYTES).encode()
    too_large = (413, "body: is larger than the limit of 8 MiB")
    assert refusal(client, RUNS, largest + b" ") == too_large
    assert refusal(client, RUNS, iter([largest, b" "])) == too_large  # chunked, so of no declared length
    assert client.post(RUNS, content=largest, headers=JSON).status_code == 202


def test_an_import_may_be_larger_and_is_refused_on_its_declared_length(client):
    declared = {"Content-Length": str(MAX_IMPORT_BYTES + 1)}
    assert refusal(client, IMPORTS, b"", **declared) == (413, "body: is larger than the limit of 64 MiB")
    assert client.post(IMPORTS, content=jsonl(line()) + " " * MAX_BODY_BYTES).status_code == 201


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(("path", "place"), [(RUNS, "body"), (IMPORTS, "line 1")])
def test_nesting(client, path, place, encoding):
    deep = ("[" * 100_000 + "]" * 100_000).encode(encoding)
    assert refusal(client, path, deep) == (422, f"{place}: is nested too deeply; the limit is 32 levels")


@given(st.lists(st.text('[]{}"\\é'), min_size=1))
def test_brackets_in_strings_are_not_nesting(strings):
    check_nesting("body", json.dumps([*strings, nested(MAX_NESTING - 2, strings)]))
    with pytest.raises(InputError):
        check_nesting("body", json.dumps([*strings, nested(MAX_NESTING - 1, strings)]))


def test_half_a_surrogate_pair_is_refused_and_a_whole_one_is_kept(client):
    def schedule(source):
        run = ORDER | {"cases": [SOFTMAX | {"source": source}]}
        body = json.dumps({"name": "nightly", "cron": "0 2 * * *", "run": run})
        return client.post("/api/v1/schedules", content=body, headers=JSON).json()

    assert schedule("\ud83d")["field"] == "run.cases[0].source"
    assert schedule("\N{ROCKET}")["run"]["cases"][0]["source"] == "\N{ROCKET}"


def test_cases_and_lines_are_counted_before_any_is_read(client):
    flood = json.dumps(ORDER | {"cases": [{}] * (MAX_CASES_PER_RUN + 1)})
    assert refusal(client, RUNS, flood) == (422, "cases: has 10,001 cases; the limit is 10,000 a run")
    flood = "{}\n" * (MAX_LINES_PER_IMPORT + 1)
    assert refusal(client, IMPORTS, flood) == (422, "body: has 200,001 lines; the limit is 200,000 a file")
    start_run(client, "numpy", [SOFTMAX] * MAX_CASES_PER_RUN)


def test_tensor_bytes_count_outputs_too_and_bind_schedules(client):
    outer_product = {"op": "matmul", "a": [2**17, 1], "b": [1, 2**17]}
    order = ORDER | {"cases": [SOFTMAX, outer_product]}
    status, detail = refusal(client, RUNS, json.dumps(order))
    assert (status, detail) == (422, "cases[1]: its tensors take 68,720,525,312 bytes; the limit is 64 GiB a case")
    assert refused_field(client, "POST", "/schedules", name="n", cron="0 2 * * *", run=order) == "run.cases[1]"
    start_run(client, "numpy", [{"op": "softmax", "x": [2**17, 2**16]}])


@pytest.mark.parametrize("suite", suite_names())
def test_built_in_suites_are_within_the_limits(client, suite):
    assert send(client, "POST", "/runs", backend="numpy", suite=suite)["state"] == "queued"


@on_both_databases
def test_a_rush_of_requests_does_not_overfill_the_queue(client, monkeypatch):
    monkeypatch.setattr(limits, "MAX_QUEUED_RUNS", 3)
    with ThreadPoolExecutor(8) as pool:
        replies = sorted(pool.map(lambda _: client.post(RUNS, json=ORDER), range(8)), key=lambda r: r.status_code)
    assert [reply.status_code for reply in replies] == [202] * 3 + [429] * 5
    assert "limit of 3 queued runs" in replies[-1].json()["detail"]
    assert replies[-1].headers["Retry-After"] == "60"
    assert len(items(client, "/runs")) == 3
