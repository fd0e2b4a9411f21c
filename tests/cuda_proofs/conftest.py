import math
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from opsuite.devices.host import free_host_bytes


@pytest.fixture(scope="session")
def cupy():
    return pytest.importorskip("cupy", reason="needs CuPy and the CUDA wheels: install the cuda13 extra")


@pytest.fixture(scope="session")
def gxx():
    return shutil.which("g++") or pytest.skip("needs g++")


@pytest.fixture
def device(cupy, monkeypatch):
    """The real `CupyDevice` on the stand-in, less the calls that need a driver."""
    import cupyx.scipy.special

    from opsuite.devices import cupy_device
    from tests.cuda_proofs import stand_in

    special = {"erf": math.erf, "ndtr": lambda x: math.erfc(-x / math.sqrt(2)) / 2}
    assert all(isinstance(getattr(cupyx.scipy.special, name), cupy.ufunc) for name in special)
    functions = SimpleNamespace(**{name: stand_in.elementwise(function) for name, function in special.items()})
    module = stand_in.Module()

    class StandInDevice(cupy_device.CupyDevice):
        xp = module

        def __init__(self):
            self.name, self.env, self.to_gpu = "stand-in", {}, cupy_device.copy_for_reference

        def free_bytes(self):
            return free_host_bytes()

        def prepare(self, dtype):
            """There is no cuBLAS to set up."""

        def synchronize(self):
            """Nothing is asynchronous."""

    with monkeypatch.context() as patch, np.errstate(all="ignore"):
        patch.setitem(sys.modules, "cupy", module)
        patch.setitem(sys.modules, "cupyx.scipy.special", functions)
        patch.setattr(cupy_device, "cupy", module)
        yield StandInDevice()
