import pytest

from opsuite.cases.suites import load_suite
from tests.gpu.support import assert_all_pass_on_the_gpu

pytestmark = [pytest.mark.gpu, pytest.mark.parametrize("suite", ["known-bugs", "smoke"])]


@pytest.mark.parametrize("backend", ["cudnn", "cupy"])
def test_the_suite_passes(runner, backend, suite):
    assert_all_pass_on_the_gpu(runner, backend, load_suite(suite))


def test_the_suite_passes_on_torch(runner, torch_on_cuda, suite):
    assert_all_pass_on_the_gpu(runner, "torch", load_suite(suite))
