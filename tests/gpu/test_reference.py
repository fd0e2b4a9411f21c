"""Cases just large enough for their reference to be computed on the GPU, and spot-checked on the host."""

import pytest

from opsuite.cases.case import parse_case
from opsuite.cases.problem import Problem
from opsuite.judging.reference import belongs_on_gpu
from opsuite.ops import OPS
from tests.gpu.support import assert_all_pass_on_the_gpu

CASES = [
    parse_case(case)
    for case in (
        {"op": "conv2d", "x": [8, 64, 48, 48], "w": [64, 64, 3, 3], "padding": 1, "dtype": "float16"},
        {"op": "softmax", "x": [1025, 4096], "dtype": "bfloat16"},
        {"op": "matmul.backward", "a": [1024, 512], "b": [512, 1024], "dtype": "float16"},
        {"op": "gelu", "x": [1025, 4096], "dtype": "float32"},
    )
]


def test_these_cases_take_their_reference_from_the_gpu():
    assert all(belongs_on_gpu(Problem(case, OPS[case.op]).signature) for case in CASES)


@pytest.mark.gpu
@pytest.mark.parametrize("backend", ["cudnn", "cupy"])
def test_they_pass(runner, backend):
    assert_all_pass_on_the_gpu(runner, backend, CASES)


@pytest.mark.gpu
def test_they_pass_on_torch(runner, torch_on_cuda):
    assert_all_pass_on_the_gpu(runner, "torch", CASES)
