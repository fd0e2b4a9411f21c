"""Short ways to use the API."""

import json
from datetime import UTC, datetime, timedelta

SOFTMAX = {"op": "softmax", "x": [2, 3]}
H100 = "NVIDIA H100 80GB HBM3"


def softmaxes(count):
    return [{"op": "softmax", "x": [2, width]} for width in range(3, 3 + count)]


def line(status="pass", day=None, **fields):
    dated = {"measured_at": f"2026-01-{day:02}T02:00:00Z"} if day else {}
    return {"case": SOFTMAX, "backend": "cudnn", "device": H100, "status": status} | dated | fields


def jsonl(*lines):
    return "".join(json.dumps(entry) + "\n" for entry in lines)


def import_lines(client, *lines, **query):
    reply = client.post("/api/v1/imports", params={"format": "opwatch", **query}, content=jsonl(*lines))
    assert reply.status_code == 201, reply.text
    return reply.json()


def start_run(client, backend, cases=(SOFTMAX,), **fields):
    reply = client.post("/api/v1/runs", json={"backend": backend, "cases": cases, **fields})
    assert reply.status_code == 202, reply.text
    return reply.json()["id"]


def get(client, path):
    reply = client.get(f"/api/v1{path}")
    assert reply.status_code == 200, reply.text
    return reply.json()


def items(client, path, **query):
    """Every item of a list, page by page."""
    found, cursor = [], {}
    while True:
        page = client.get(f"/api/v1{path}", params=query | cursor).raise_for_status().json()
        found += page["items"]
        if page["next"] is None:
            return found
        cursor = {"cursor": page["next"]}


def counts(run, key="counts"):
    return {name: count for name, count in run[key].items() if count}


def stories(client, **query):
    """Each alert in a few words, oldest first."""
    return [(a["symptom"], a["state"], a["series_count"]) for a in reversed(items(client, "/alerts", **query))]


def hours_from_now(hours):
    return (datetime.now(UTC) + timedelta(hours=hours)).isoformat()


def send(client, method, path, **body):
    reply = client.request(method, f"/api/v1{path}", json=body or None)
    assert reply.is_success, reply.text
    return reply.json() if reply.content else None


def refused_field(client, method, path, **body):
    reply = client.request(method, f"/api/v1{path}", json=body)
    assert reply.status_code == 422, reply.text
    return reply.json()["field"]
