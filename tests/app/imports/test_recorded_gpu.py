"""Results that a real GPU gave, as `make gpu-check` wrote them."""

import json
from collections import Counter
from pathlib import Path

import pytest

from scripts.checks import LEAST_OPS
from tests.app.calls import import_lines, items

RECORDED = Path(__file__).parents[2] / "data/gpu"


@pytest.mark.parametrize("backend", ["cudnn", "cupy", "torch"])
def test_they_import_whole_and_many_ops_pass(client, backend):
    lines = [json.loads(line) for file in RECORDED.glob(f"{backend}*.jsonl") for line in file.read_text().splitlines()]
    assert len({line["case"]["op"] for line in lines if line["status"] == "pass"}) >= LEAST_OPS
    assert all(line["device"].startswith("NVIDIA ") and line["env"]["driver"] for line in lines)
    stored = items(client, f"/runs/{import_lines(client, *lines)['id']}/results")
    assert Counter((r["status"], r["median_s"]) for r in stored) == Counter((r["status"], r["median_s"]) for r in lines)
