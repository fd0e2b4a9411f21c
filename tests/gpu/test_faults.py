import pytest

from opsuite.results import Fault, Status
from opsuite.runner import Options
from tests.gpu.support import run_one

pytestmark = pytest.mark.gpu


def test_the_guards_catch_a_window_that_overruns_the_channels(runner):
    assert run_one(runner, "faulty", op="lrn", x=[2, 7, 3, 3], size=5).status is Status.PASS
    assert Fault.OUT_OF_BOUNDS in run_one(runner, "faulty", op="lrn", x=[2, 7, 3, 3], size=15).faults


def test_an_illegal_address_costs_one_case(runner):
    result = run_one(runner, "faulty", op="sigmoid", x=[64])
    assert result.status is Status.ERROR
    assert "illegal" in result.reason.lower()
    assert run_one(runner, "faulty", op="tanh", x=[64]).status is Status.PASS


def test_an_endless_kernel_costs_one_case(runner):
    # First a sound case, so that CuPy's compiling does not use up the timeout.
    assert run_one(runner, "faulty", op="tanh", x=[64]).status is Status.PASS
    result = run_one(runner, "faulty", Options(timeout_s=8, timing=False), op="silu", x=[64])
    assert result.status is Status.TIMEOUT
    assert run_one(runner, "faulty", op="tanh", x=[64]).status is Status.PASS
