"""The real CuPy allocates, compiles and launches. Its kernels compute nothing here, so no test looks at values."""

import re

import cupy
import pytest

from opsuite.backends import load_built_in
from opsuite.backends.backend import plans
from opsuite.cases.case import LAYOUTS
from opsuite.devices import open_device
from opsuite.errors import Unsupported
from opsuite.evaluation.profiling import profile_call
from opsuite.judging.bench import Bench
from opsuite.judging.guards import Fill
from opsuite.judging.memory import draws_for
from opsuite.ops import OPS
from opsuite.spec.plan import Plan
from opsuite.timing.graphs import replayed
from opsuite.timing.kernel import time_kernel
from opsuite.timing.stream import stream_of
from tests.opsuite.support import problem_of, suite

pytestmark = pytest.mark.gpu

CUPY = load_built_in("cupy")


@pytest.fixture
def device():
    return open_device("cupy")


def launch_of(case, device, cuda_graph=False):
    """Bound to guarded buffers, as the judge binds it."""
    problem = problem_of(case)
    device.prepare(problem.dtype)
    plan = next(plans(CUPY, problem))
    bench = Bench(device, replayed(plan, device) if cuda_graph else plan)
    return bench, bench.load(draws_for(problem, 0, device, None)[0], Fill.NAN)


def outcome_of(case, device, cuda_graph):
    try:
        bench, launch = launch_of(case, device, cuda_graph)
    except Unsupported as refusal:
        return str(refusal)
    shapes = [output.shape for output in bench.call(launch).outputs]
    assert shapes == [output.shape for output in problem_of(case).outputs]
    return "launched"


def is_ragged(case):
    return any(param.kind == "lengths" for param in OPS[case.op].params.values())


@pytest.mark.parametrize("case", [case for case in suite("smoke") if not is_ragged(case)], ids=lambda case: case.label)
def test_smoke_launches_and_only_cublas_cannot_be_captured(device, case):
    assert outcome_of(case, device, cuda_graph=False) == "launched"
    assert re.search("^launched$|cuBLAS API during stream capture", outcome_of(case, device, cuda_graph=True))


def test_code_that_reads_lengths_back_refuses_a_graph(device):
    """It cannot be launched here, because it sizes its arrays by what earlier kernels computed."""
    outcomes = {outcome_of(case, device, cuda_graph=True) for case in suite("smoke") if is_ragged(case)}
    assert outcomes == {"no CUDA graph can hold this call, because the array code reads the lengths back to the host"}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "float64"])
def test_views_follow_the_placement(device, dtype, layout):
    memory = device.allocate(2**16)
    for logits in ([2, 3, 4], [0, 3, 4]):
        problem = problem_of({"op": "bce_with_logits", "logits": logits, "dtype": dtype, "layout": layout})
        for place in (*problem.inputs, *problem.outputs):
            flat = device.reinterpret(memory, place.storage)
            view, itemsize = device.strided(flat, place.offset, place.shape, place.strides), place.storage.itemsize
            assert (view.shape, view.dtype) == (place.shape, place.storage)
            assert view.strides == tuple(stride * itemsize for stride in place.strides)
            assert view.data.ptr == memory.data.ptr + place.offset * itemsize


@pytest.mark.parametrize("method", ["events", "graph"])
def test_a_kernel_of_ours_is_timed(device, method):
    _bench, launch = launch_of({"op": "lrn", "x": [2, 7, 3, 3], "size": 5}, device, method == "graph")
    measured = time_kernel(launch, device, cuda_graph=method == "graph")
    assert (measured.timing["method"], measured.median_s > 0) == (f"cuda_{method}_cold_l2", True)


def test_peak_memory_is_what_was_asked_of_the_pool_with_the_workspace_and_the_output(device):
    def launch():
        for _ in range(2):
            temporaries = [cupy.empty(size, cupy.uint8) for size in (1000, 30)]
            temporaries.clear()

    bench = Bench(device, Plan("mine", lambda operands: launch, workspace_bytes=7))
    draw = draws_for(problem_of({"op": "relu", "x": [100]}), 0, device, None)[0]
    assert profile_call(bench, draw) == (1030 + 7 + 400, {"launches": {}, "allocations": 4})


def test_a_launch_that_waits_for_the_gpu_is_timed_with_its_launch(device):
    assert time_kernel(device.synchronize, device).timing["method"] == "cuda_events_with_launch_cold_l2"


def test_the_work_is_warmed_up_and_then_captured_and_runs_at_each_replay(device):
    flag, capturing = cupy.zeros(1, cupy.uint8), []

    def work():
        capturing.append(cupy.cuda.get_current_stream().is_capturing())
        flag.data.memset_async(len(capturing), 1)
        return len(capturing)

    returned, replay = stream_of(device).capture(work)
    assert (returned, capturing, flag.tolist()) == (2, [False, True], [1])
    replay()
    assert flag.tolist() == [2]


def test_a_graph_allocates_from_a_pool_of_its_own(device):
    allocator, _ = stream_of(device).capture(cupy.cuda.get_allocator)
    assert allocator.__self__ is not cupy.get_default_memory_pool()
    assert cupy.cuda.get_allocator().__self__ is cupy.get_default_memory_pool()


def test_a_failed_capture_keeps_the_kernels_own_error_and_is_ended(device):
    with pytest.raises(cupy.cuda.runtime.CUDARuntimeError, match="cudaErrorStreamCaptureUnsupported"):
        stream_of(device).capture(device.synchronize)
    device.synchronize()  # which fails while any stream is capturing


def test_cupys_refusal_to_capture_cublas_is_not_the_kernels_fault(device):
    with pytest.raises(Unsupported, match="cuBLAS"):
        launch_of({"op": "matmul", "a": [8, 8], "b": [8, 8]}, device, cuda_graph=True)
