import pytest

from opsuite.cases.case import parse_case
from opsuite.results import Status
from opsuite.runner import Options
from tests.gpu.support import run_one

pytestmark = pytest.mark.gpu

REPLAYED = Options(timing=False, cuda_graph=True)
CONVOLUTION = {"op": "conv2d", "x": [2, 8, 16, 16], "w": [8, 8, 3, 3], "dtype": "float16"}
# Its `bind` runs a forward pass, on cuDNN and on PyTorch.
POOL_GRADIENT = {"op": "max_pool2d.backward", "x": [2, 3, 8, 8], "kernel": 2}
SOFTMAX = {"op": "softmax", "x": [8, 64]}


def assert_replays_pass(runner, backend, *cases):
    results = [run_one(runner, backend, REPLAYED, **case) for case in cases]
    assert [(result.status, result.reason) for result in results] == [(Status.PASS, None)] * len(cases)


def test_replays_pass_on_cudnn(runner):
    assert_replays_pass(runner, "cudnn", CONVOLUTION, POOL_GRADIENT, SOFTMAX)


def test_every_plan_of_a_convolution_replays(runner):
    results = runner.run(parse_case(CONVOLUTION), "cudnn", Options(timing=False, cuda_graph=True, all_plans=True))
    assert len(results) > 2
    assert [(result.variant, result.reason) for result in results if result.status.went_wrong] == []


def test_replays_pass_on_cupy_but_for_cublas_which_it_will_not_capture(runner):
    assert run_one(runner, "cupy", REPLAYED, op="matmul", a=[8, 8], b=[8, 8]).status is Status.UNSUPPORTED
    assert_replays_pass(runner, "cupy", POOL_GRADIENT, SOFTMAX)


def test_replays_pass_on_torch(runner, torch_on_cuda):
    assert_replays_pass(runner, "torch", CONVOLUTION, POOL_GRADIENT, SOFTMAX)


def test_a_kernel_that_synchronises_cannot_be_captured_and_costs_one_case(runner):
    result = run_one(runner, "faulty", REPLAYED, op="relu", x=[64])
    assert (result.status, "cannot be captured" in result.reason) == (Status.ERROR, True)
    assert_replays_pass(runner, "faulty", {"op": "tanh", "x": [64]})


def test_work_that_escapes_the_capture_fails(runner):
    result = run_one(runner, "faulty", REPLAYED, op="softmax", x=[64, 1])
    assert (result.status, "replayed" in result.reason) == (Status.FAIL, True)
