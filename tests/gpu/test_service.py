"""The worker waits until nothing else uses the GPU."""

import itertools
import os
import sys
from importlib.util import find_spec

import pytest

from tests.app.calls import SOFTMAX, counts, items, start_run
from tests.gpu.support import ROOT

pytestmark = pytest.mark.gpu

CASES = [SOFTMAX, {"op": "conv2d", "x": [2, 8, 16, 16], "w": [8, 8, 3, 3]}]


@pytest.fixture
def up(tmp_path, monkeypatch):
    """`opwatch up` from this checkout, installed or not, and with none of the developer's settings."""
    pytest.importorskip("app.cli.up")
    servers = pytest.importorskip("tests.app.servers")
    for name in [name for name in os.environ if name.startswith("OPWATCH_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    program = tmp_path / "opwatch"
    program.write_text(f"#!{sys.executable}\nfrom app.cli.main import main\nif __name__ == '__main__':\n    main()\n")
    program.chmod(0o755)
    with servers.Up(tmp_path, "--no-first-run", program=program) as started:
        yield started


def test_runs_through_the_api_become_timed_points_in_a_history(up):
    backends = ["cudnn", "cupy", *["torch"] * bool(find_spec("torch"))]
    for backend in backends * 2:
        assert counts(up.ended(start_run(up.client, backend, CASES))) == {"pass": len(CASES)}
    for backend, case in itertools.product(backends, CASES):
        (series,) = items(up.client, "/series", op=case["op"], backend=backend)
        points = items(up.client, f"/series/{series['id']}/history")
        assert [(point["device_kind"], point["median_s"] > 0) for point in points] == [("gpu", True)] * 2
