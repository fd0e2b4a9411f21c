"""`opwatch up` finds the GPU, starts a worker for it, and runs on it what the API asks for."""

import pytest

from opsuite.devices import open_device
from tests.app.calls import counts, items, start_run
from tests.gpu.test_service import CASES, up  # noqa: F401 (a fixture)

pytestmark = pytest.mark.gpu


def test_runs_on_torch_become_timed_points_of_this_device(up):  # noqa: F811
    for _ in range(2):
        assert counts(up.ended(start_run(up.client, "torch", CASES))) == {"pass": len(CASES)}
    for case in CASES:
        (series,) = items(up.client, "/series", op=case["op"], backend="torch")
        points = items(up.client, f"/series/{series['id']}/history")
        assert series["device"] == open_device("cupy").name
        assert [(point["device_kind"], point["median_s"] > 0) for point in points] == [("gpu", True)] * 2
