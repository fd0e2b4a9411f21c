"""These time kernels, so nothing else should use the GPU meanwhile."""

import pytest

from opsuite.results import Status
from opsuite.runner import Options, Runner
from tests.gpu.support import FAULTY_KERNELS, run_one

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def runner():
    """One for all, because starting it and measuring the GPU's ceilings takes longer than the tests do."""
    with Runner([FAULTY_KERNELS]) as runner:
        yield runner


def timed(runner, backend, op, x=(4096,), **options):
    result = run_one(runner, backend, Options(**options), op=op, x=list(x))
    assert result.status is Status.PASS, result.reason
    return result


@pytest.mark.parametrize(
    ("op", "method"), [("tanh", "cuda_events_cold_l2"), ("relu", "cuda_events_with_launch_cold_l2")]
)
def test_a_kernel_is_timed_and_says_whether_it_synchronised(runner, op, method):
    result = timed(runner, "faulty", op)
    assert (result.timing["method"], result.median_s > 0) == (method, True)


def test_work_on_another_stream_is_timed(runner):
    result = timed(runner, "faulty", "softmax", x=(64, 1))
    assert result.timing["method"].startswith("cuda_events_all_streams")
    assert result.median_s > 300e-6  # a million cycles, at any GPU's clock


@pytest.mark.parametrize("backend", ["cudnn", "cupy"])
def test_a_graph_is_timed(runner, backend):
    assert timed(runner, backend, "softmax", x=(8, 64), cuda_graph=True).timing["method"] == "cuda_graph_cold_l2"


@pytest.mark.parametrize("method", ["events", "graph"])
def test_torch_is_timed(runner, torch_on_cuda, method):
    result = timed(runner, "torch", "tanh", cuda_graph=method == "graph")
    assert result.timing["method"] == f"cuda_{method}_cold_l2"
    assert "roofline_share" in result.throughput


def test_a_result_names_the_gpu_and_its_state(runner):
    pytest.importorskip("pynvml", reason="needs nvidia-ml-py")
    result = timed(runner, "cupy", "tanh")
    assert {"gpu_uuid", "driver", "cuda", "cupy"} <= set(result.env)
    assert min(result.telemetry["sm_clock_mhz"], result.telemetry["usual_sm_clock_mhz"]) > 0
