"""Small files in the shapes that NVBench, Google Benchmark and pytest-benchmark have written over the years."""

import json

from tests.app.calls import items


def google(*rows, **context):
    return {"context": {"date": "2026-01-05T03:00:00+01:00", "num_cpus": 8, **context}, "benchmarks": list(rows)}


def old_row(name, time=1.0, **fields):
    return {"name": name, "iterations": 10, "real_time": time, "cpu_time": 99.0, "time_unit": "ms", **fields}


def row(name, time=1.0, aggregate=None, **fields):
    if aggregate:
        return old_row(f"{name}_{aggregate}", time, run_name=name, run_type="aggregate", aggregate_name=aggregate)
    return old_row(name, time, run_name=name, run_type="iteration", **fields)


def nvbench(*states, gpus=("H100",), **benchmark):
    release = {"git_branch": "nvbench-branch", "git_sha": "abc", "git_version": "1-gabc"}
    return {
        "meta": {"version": {"nvbench": release}},
        "devices": [{"id": index, "name": name} for index, name in enumerate(gpus)],
        "benchmarks": [{"name": "copy", "devices": list(range(len(gpus))), "states": list(states), **benchmark}],
    }


def state(times=None, device=0, size=8, skip=None):
    summaries = [
        {"tag": f"nv/{tag}", "data": [{"name": "value", "type": "float64", "value": str(seconds)}]}
        for tag, seconds in (times or {}).items()
    ]
    axes = [{"name": "N", "type": "int64", "value": str(size)}]
    skipped = {"is_skipped": True, "skip_reason": skip} if skip else {"is_skipped": False}
    return {"device": device, "axis_values": axes, "summaries": summaries or None, **skipped}


def pytest_file(*benchmarks, date="2026-01-05T02:00:00.5", **commit):
    return {
        "machine_info": {"node": "box", "machine": "x86_64", "python_version": "3.12.1", "cpu": {"brand_raw": "Xeon"}},
        "commit_info": {"id": "c0ffee", "dirty": False, **commit},
        "benchmarks": list(benchmarks or [timed_test("t.py::test_sum")]),
        "datetime": date,
    }


def timed_test(node_id, median=1.0, **fields):
    return {"fullname": node_id, "stats": {"median": median, "mean": 99.0}, **fields}


def post(client, file, **query):
    content = json.dumps(file, indent=1) if isinstance(file, dict) else file
    return client.post("/api/v1/imports", params={"format": "auto", **query}, content=content)


def results_of(client, file, **query):
    reply = post(client, file, **query)
    assert reply.status_code == 201, reply.text
    return items(client, f"/runs/{reply.json()['id']}/results")
