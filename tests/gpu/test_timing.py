"""These time kernels, so nothing else should use the GPU meanwhile."""

import pytest

from opsuite.results import Status
from opsuite.runner import Options
from tests.gpu.support import run_one

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize(
    ("op", "method"), [("tanh", "cuda_events_cold_l2"), ("relu", "cuda_events_with_launch_cold_l2")]
)
def test_a_kernel_is_timed_and_says_whether_it_synchronised(runner, op, method):
    result = run_one(runner, "faulty", Options(), op=op, x=[4096])
    assert result.status is Status.PASS, result.reason
    assert result.timing["method"] == method
    assert result.median_s > 0


def test_torch_is_timed_by_events(runner, torch_on_cuda):
    result = run_one(runner, "torch", Options(), op="tanh", x=[4096])
    assert result.timing["method"] == "cuda_events_cold_l2"
    assert "roofline_share" in result.throughput


def test_a_result_names_the_gpu_and_its_state(runner):
    pytest.importorskip("pynvml", reason="needs nvidia-ml-py")
    result = run_one(runner, "cupy", Options(), op="tanh", x=[4096])
    assert {"gpu_uuid", "driver", "cuda", "cupy"} <= set(result.env)
    assert result.telemetry["sm_clock_mhz"] > 0
