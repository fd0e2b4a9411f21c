from importlib.util import find_spec

import pytest

from opsuite.cases.suites import load_suite
from opsuite.runner import Runner
from tests.gpu.support import EXAMPLES, assert_all_pass_on_the_gpu

pytestmark = pytest.mark.gpu


def assert_example_passes(file, backend):
    with Runner([EXAMPLES / file]) as runner:
        ops = runner.describe(backend).ops
        cases = [case for suite in ("smoke", "known-bugs") for case in load_suite(suite) if case.op in ops]
        assert_all_pass_on_the_gpu(runner, backend, cases)


def test_the_cupy_example_passes():
    assert_example_passes("cupy_kernels.py", "my-cupy")


def test_the_triton_example_passes(torch_on_cuda):
    if not find_spec("triton"):
        pytest.skip("needs Triton")
    assert_example_passes("triton_kernels.py", "my-triton")
