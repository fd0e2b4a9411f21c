"""Baselines, peak memory, launch time and activity on a GPU."""

import time

import pytest

from opsuite.cases.case import parse_case
from opsuite.pytorch.ops.asserting import ResultHooks, assert_correct, recording
from opsuite.runner import Options

pytestmark = pytest.mark.gpu

ELEMENTS = 1000
BYTES = 4 * ELEMENTS  # which no allocator's block has


def measured(kernel):
    torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")
    results = []
    with recording(ResultHooks(lambda crash: None, results.append, timing=True)):
        assert_correct(kernel, lambda x: x * 2, torch.randn(ELEMENTS, device="cuda"))
    return results[0]


def test_torch_memory_is_exact_and_launch_time_is_the_hosts(torch_on_cuda):
    plain = measured(lambda x: x + x)
    slow_to_launch = measured(lambda x: (time.sleep(0.002), x.clone() + x.clone())[1])
    assert (plain.peak_bytes, slow_to_launch.peak_bytes) == (BYTES, 3 * BYTES)
    assert slow_to_launch.activity == {"launches": {"aten::copy_": 2, "aten::add": 1}, "allocations": 3}
    assert (plain.baseline, plain.baseline_s > 0, plain.first_call_s > 0) == ("reference", True, True)
    assert slow_to_launch.launch_s >= 0.002 > slow_to_launch.median_s


def test_a_torch_kernel_that_waits_for_the_gpu_has_no_launch_time(torch_on_cuda):
    assert measured(lambda x: (x.sum().item(), x + x)[1]).launch_s is None


def test_a_triton_kernel_is_named_with_the_settings_that_won(torch_on_cuda):
    triton = pytest.importorskip("triton")
    from tests.gpu.triton_kernels import doubled

    tuned = triton.autotune([triton.Config({"BLOCK": size}) for size in (512, 1024)], key=["count"])(doubled)

    def kernel(x):
        y = x.new_empty(x.shape)
        tuned[lambda meta: (triton.cdiv(ELEMENTS, meta["BLOCK"]),)](x, y, ELEMENTS)
        return y

    result = measured(kernel)
    assert (result.peak_bytes, result.activity["launches"]) == (BYTES, {"doubled": 1})
    assert result.activity["tuned"]["doubled"]["BLOCK"] == str(tuned.best_config.kwargs["BLOCK"])


def test_a_torch_graph_has_the_memory_of_the_plain_call(runner, torch_on_cuda):
    (result,) = runner.run(parse_case({"op": "relu", "x": [ELEMENTS]}), "torch", Options(cuda_graph=True))
    assert (result.peak_bytes, result.launch_s > 0, result.activity["allocations"]) == (BYTES, True, 1)


def test_cudnn_is_timed_against_cupy_and_its_memory_is_counted(runner):
    if missing := runner.describe("cudnn").missing:
        pytest.skip(f"needs cuDNN: {missing}")
    case = parse_case({"op": "conv2d", "x": [4, 8, 16, 16], "w": [16, 8, 3, 3], "padding": 1})
    first, second = (runner.run(case, "cudnn", Options(baseline="cupy"))[0] for _ in range(2))
    assert (first.baseline_note, first.baseline_s > 0, first.launch_s > 0) == (None, True, True)
    assert first.peak_bytes == second.peak_bytes >= 4 * 16 * 16 * 16 * 4
