"""Whatever imports can be shown, exported, compared and bundled."""

import dataclasses
import json

import pytest

from opsuite.results import Result
from tests.app.calls import items, jsonl, line

HUGE = 10**400
TEXT = "\x00\"'''\\ {x} %s\n<b>"
TIMING = {"low_s": 0, "high_s": 0, "min_s": 0, "spread": 0, "samples": 0, "method": "", "converged": False}
MISMATCH = {"output": "", "count": 0, "total": 0, "index": [], "expected": 0, "actual": 0, "bound": 0, "region": []}
LINK = {"url": TEXT, "note": TEXT}
FINGERPRINT = {"inputs": TEXT, "output": TEXT, "deterministic": True}

# The ends of what each field takes. Those of one column go into one result.
ODD = {
    "seed": [-1, HUGE, 2**63, -HUGE],
    "device_kind": ["gpu", "cpu"],
    "variant": [None, "'\"{x}"],
    "default_plan": [False],
    "faults": [[], ["wrong_shape", "wrong_shape", "unstable"]],
    "reason": ["", TEXT],
    "ran": ["", TEXT],
    "output_shapes": [[], [[HUGE], []]],
    "kernel_variant": ["", TEXT],
    "cuda_graph": [False, True],
    "unguarded_output": [False, True],
    "untimed": [False, True],
    "baseline": ["", TEXT],
    "baseline_note": ["", TEXT],
    **dict.fromkeys(("baseline_s", "launch_s", "first_call_s"), (0, 1e9, 5e-324)),
    "peak_bytes": [0, 2**53],
    "activity": [{"launches": {}}, {"launches": {TEXT: HUGE}, "allocations": HUGE, "tuned": {TEXT: {TEXT: TEXT}}}],
    "timeout_s": [0, 1e9, 5e-324],
    "error_share": [0, 1e308, 5e-324],
    "mismatch": [
        MISMATCH,
        MISMATCH | {"output": TEXT, "count": HUGE, "total": 1, "index": [HUGE], "region": [[], [1], [HUGE, 0, 3]]},
        MISMATCH | {"count": 1, "total": HUGE, "expected": "nan", "actual": -1e308, "bound": "-inf", "index": [9, 9]},
        MISMATCH | {"pattern": TEXT, "map": ["", TEXT, "1!" * 99]},
        MISMATCH | {"output": "y", "count": 1, "total": 6, "index": [9, 9], "region": [[9, 0], [0, HUGE]]},
    ],
    "transform": [True],
    "approximate": [[""], [TEXT], ["tanh"]],
    "tolerance": ["", TEXT],
    "fingerprint": [{"inputs": "", "output": "", "deterministic": False}, FINGERPRINT],
    "median_s": [0, 1e9, 5e-324],
    "calls": [0, 1, HUGE],
    "timing": [TIMING, TIMING | {"low_s": 1e9, "spread": 1e308, "samples": HUGE, "method": TEXT}],
    "throughput": [{"tflops": 0, "gbps": 0, "peak_gbps": 0}, {"tflops": 1e308, "gbps": 1, "roofline_share": 1e308}],
    "disturbed": [[], [TEXT], [""]],
    "telemetry": [{}, {TEXT: [HUGE, {"": None}], "sm_clock_mhz": TEXT}],
    "best_variant": ["", TEXT],
    "slower_than_best": [0, 1e308],
    "known_issue": [None, LINK],
    "fixed_issue": [None, None, LINK],
    "env": [{"": ""}, dict.fromkeys(["cpu_threads", "cudnn", "host", "commit", "compute_capability", TEXT], TEXT)],
}


def test_every_field_has_odd_values():
    plain = {"case", "backend", "device", "status", "measured_at"}
    assert {field.name for field in dataclasses.fields(Result)} - plain == ODD.keys()


@pytest.mark.parametrize(("status", "database"), [("pass", "sqlite"), ("fail", "postgresql")])
def test_no_imported_value_breaks_a_page_or_a_bundle(client, status):
    for column in range(4):
        odd = {name: values[column % len(values)] for name, values in ODD.items()}
        result = line(status, backend=["cudnn", "numpy", "torch", "mine"][column], **odd)
        result["faults"] = [] if status == "pass" else result["faults"]
        while (reply := client.post("/api/v1/imports", content=jsonl(result))).status_code == 422:
            refused = reply.json()["field"].partition(", ")[2].partition(".")[0]
            assert refused == "calls", reply.text
            del result[refused]
        run = reply.json()["id"]
        [stored] = items(client, f"/runs/{run}/results")
        assert json.dumps(stored["seed"]) == json.dumps(odd["seed"])
        pages = [f"/results/{stored['id']}", f"/series/{stored['series_id']}", f"/runs/{run}"]
        pages += [f"/api/v1/exports/runs/{run}?format=csv", f"/compare?base=run:1&head=run:{run}"]
        pages += [f"/results/{stored['id']}/repro.zip"] * (status == "fail")
        for path in pages:
            assert client.get(path).status_code == 200, (column, path)
    for path in ["/", "/series", "/alerts", *(f"/alerts/{alert['id']}" for alert in items(client, "/alerts"))]:
        assert client.get(path).status_code == 200, path
