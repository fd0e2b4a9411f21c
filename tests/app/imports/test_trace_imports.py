"""Profiler traces as runs."""

import gzip
import json

import pytest

from app.imports.traces.trace import NO_OPERATOR
from tests.app.calls import get, import_lines, items, line
from tests.app.cli.test_import_command import opwatch
from tests.app.imports.traces.made_up import event, kernel, real, relus, trace_bytes
from tests.app.live_server import live_server
from tests.app.servers import on_both_databases
from tests.outside import outside


def post(client, content, **query):
    return client.post("/api/v1/imports", params={"format": "torch-profiler", **query}, content=content)


def imported(client, content, **query):
    reply = post(client, content, **query)
    assert reply.status_code == 201, reply.text
    return reply.json()["id"]


@on_both_databases
def test_a_call_has_its_time_kernel_device_and_date(client):
    content = trace_bytes([*relus(), kernel("left\x00over", 50, start=0)])
    run = imported(client, content, format="auto")
    relu, rest = items(client, f"/runs/{run}/results")
    assert (relu["case"], relu["calls"], relu["median_s"]) == ({"op": "relu", "x": [8]}, 4, pytest.approx(50e-6))
    assert (relu["ran"], relu["device"], relu["env"]) == ("relu_kernel", "NVIDIA H100", {"cuda": "12.4"})
    assert (relu["checked"], relu["measured_at"][:10]) == (False, "2026-01-01")
    assert ">Mean<" in client.get(f"/results/{relu['id']}").text
    assert (rest["case"]["benchmark"], bool(rest["disturbed"])) == (NO_OPERATOR, True)
    assert get(client, f"/runs/{run}")["notes"][0].startswith("20.0% of the GPU time belongs to no operator")
    again = post(client, gzip.compress(content))
    assert (again.status_code, again.json()["id"]) == (200, run)


@pytest.mark.parametrize(
    "name", ["b200_vllm", "h100_bert_small", "h100_qwen", "mi300x_bert_small", "mi300x_norms_with_gradients"]
)
def test_a_real_traces_time_is_counted_exactly_once(client, name):
    content = real(name).read_bytes()
    events = json.loads(gzip.decompress(content))["traceEvents"]
    microseconds = sum(e["dur"] for e in events if e.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset"))
    results = items(client, f"/runs/{imported(client, content)}/results")
    seconds = {}
    for result in results:
        key = result["case"].get("benchmark")
        seconds[key] = seconds.get(key, 0) + result["calls"] * result["median_s"]
    assert sum(seconds.values()) == pytest.approx(microseconds / 1e6, rel=1e-9)
    shares = {key: round(1e6 * time / microseconds, 2) for key, time in seconds.items()}
    assert shares.get(NO_OPERATOR, 0) == (0.3 if name == "h100_qwen" else 0)
    assert shares.get("vllm::moe_forward") == (0.52 if name == "b200_vllm" else None)


def test_a_real_trace_without_shapes_is_refused(client):
    reply = post(client, real("a100_alexnet_without_shapes").read_bytes(), format="auto")
    assert (reply.status_code, "record_shapes=True" in reply.json()["detail"]) == (422, True)


def test_two_vendors_traces_pair_up(client):
    base, head = (imported(client, real(f"{gpu}_bert_small").read_bytes()) for gpu in ("h100", "mi300x"))
    comparison = get(client, f"/compare?base=run:{base}&head=run:{head}")
    assert comparison["timed_pairs"] == len(items(client, f"/runs/{base}/results")) == 15


def test_a_model_says_how_many_profiler_steps_its_step_holds(client):
    steps = [event("user_annotation", f"ProfilerStep#{number}", 25 * number, 25) for number in range(2)]
    imported(client, trace_bytes([*steps, *relus()]))
    assert "2 profiler steps" in get(client, "/models/1")["description"]


def test_in_model_timings_have_series_of_their_own(client):
    import_lines(client, line(case={"op": "relu", "x": [8]}, backend="torch", device="NVIDIA H100", median_s=1e-3))
    imported(client, trace_bytes(relus()), backend="torch")
    assert sorted(series["backend"] for series in items(client, "/series")) == ["torch", "torch-profiler"]


def test_nightly_traces_alert_and_name_the_new_kernel(client):
    for night in range(1, 15):
        events = relus("fast", 50 + night % 3 / 10) if night <= 8 else relus("slow", 80)
        imported(client, trace_bytes(events), measured_at=f"2026-01-{night:02}")
    (alert,) = items(client, "/alerts")
    assert '"algorithm_change": {"before": "fast", "after": "slow"}' in json.dumps(alert)


def test_kernels_that_a_trace_cut_off_blame_no_node(client):
    content = outside("data/traces/h100_qwen.json.gz").read_bytes()
    for night in range(1, 5):
        imported(client, content, measured_at=f"2026-01-{night:02}")
    assert any(result["disturbed"] for result in items(client, "/runs/1/results"))
    assert items(client, "/alerts") == []


def test_only_a_trace_may_pass_the_limit_of_other_files(service, client, tmp_path, monkeypatch):
    for module in ("app.http.body", "app.cli.client.uploads"):
        monkeypatch.setattr(f"{module}.MAX_IMPORT_BYTES", 2**20)
    (tmp_path / "trace.json").write_bytes(trace_bytes(relus() * 2000))
    with live_server(service) as url:
        assert "imported as run 1" in opwatch(url, "import", str(tmp_path / "trace.json")).stdout
    assert post(client, b" " * 2**21, format="auto").status_code == 413
    assert "torch-profiler, not nvbench" in post(client, trace_bytes(relus()), format="nvbench").json()["detail"]
