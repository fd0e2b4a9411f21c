import pytest

from opsuite.runner import Runner
from tests.gpu.support import FAULTY_KERNELS


@pytest.fixture
def runner():
    with Runner([FAULTY_KERNELS]) as runner:
        yield runner


@pytest.fixture
def torch_on_cuda(runner):
    info = runner.describe("torch")
    if info.missing or info.device_kind != "gpu":
        pytest.skip(f"needs PyTorch with CUDA: {info.missing or 'this build runs on the CPU'}")
