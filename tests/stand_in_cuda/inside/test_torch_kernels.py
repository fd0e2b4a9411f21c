"""Users' own kernels on CUDA tensors: `torch_op`, timing from pytest, other streams, and graphs."""

import pytest
import torch

from opsuite.cases.case import parse_case
from opsuite.cases.problem import Problem
from opsuite.devices import open_device
from opsuite.evaluation.evaluate import Evaluation, Options
from opsuite.pytorch.ops.asserting import ResultHooks, recording
from opsuite.results import Fault, Status
from opwatch import Backend, assert_correct, torch_op

pytestmark = pytest.mark.gpu


def rms_norm(x, weight):
    return (x.float() * torch.rsqrt(x.float().square().mean(-1, keepdim=True) + 1e-6) * weight).to(x.dtype)


def inputs(rows: int, width: int, dtype):
    return torch.randn(rows, width, dtype=dtype, device="cuda"), torch.randn(width, dtype=dtype, device="cuda")


NORM = torch_op("my_norm", rms_norm, inputs)


def fused(x, weight):
    return torch.nn.functional.rms_norm(x, weight.shape, weight, 1e-6)


def judged(kernel, dtype="float32", *, timing=False, cuda_graph=False):
    backend = Backend("mine", "torch", device="cuda")
    backend.kernel(NORM)(kernel)
    case = parse_case({"op": NORM.name, "rows": 4, "width": 100, "dtype": dtype}, {NORM.name: NORM})
    options = Options(timing=timing, cuda_graph=cuda_graph)
    (result,) = Evaluation(Problem(case, NORM), backend, open_device("torch", "cuda"), options).results()
    return result


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_an_op_with_a_pytorch_reference_tells_right_from_wrong(dtype):
    right, wrong = judged(fused, dtype), judged(lambda x, weight: fused(x, weight) * 1.03, dtype)
    assert (right.status, right.device_kind, wrong.faults) == (Status.PASS, "gpu", [Fault.WRONG_VALUE])


def test_a_result_left_on_the_cpu_is_an_error():
    result = judged(lambda x, weight: fused(x, weight).cpu())
    assert (result.status, "tensors on cuda" in result.reason) == (Status.ERROR, True)


def test_assert_correct_times_by_events_and_reads_the_gpus_state():
    results = []
    with recording(ResultHooks(lambda crash: None, results.append, timing=True)):
        assert_correct(fused, rms_norm, *inputs(4, 100, torch.float32))
    (result,) = results
    assert (result.timing["method"], result.median_s > 0, result.disturbed) == ("cuda_events_cold_l2", True, [])
    assert {"gpu_uuid", "cuda", "cudnn", "torch"} <= set(result.env)
    assert result.telemetry["usual_sm_clock_mhz"] > 0


def test_work_on_another_stream_is_timed_behind_a_fence():
    side = torch.cuda.Stream()

    def leaves_work_behind(x, weight):
        with torch.cuda.stream(side):
            torch.cuda._sleep(10**6)
        return fused(x, weight)

    assert judged(leaves_work_behind, timing=True).timing["method"] == "cuda_events_all_streams_cold_l2"


def test_work_that_escapes_the_capture_fails():
    def escapes(x, weight):
        with torch.cuda.stream(torch.cuda.default_stream()):
            return fused(x, weight)

    result = judged(escapes, cuda_graph=True)
    assert (result.status, "replayed" in result.reason) == (Status.FAIL, True)


def test_a_failed_capture_keeps_the_kernels_own_error_and_is_ended():
    def reads_back(x, weight):
        return fused(x, weight) if x.isfinite().all() else x

    result = judged(reads_back, cuda_graph=True)
    assert result.status is Status.ERROR
    assert "cannot be captured" in result.reason
    assert "not permitted when stream is capturing" in result.reason
    assert torch.cuda.current_stream() == torch.cuda.default_stream()
    torch.cuda.synchronize()  # which fails while any stream is capturing
