from dataclasses import replace

import pytest

from opsuite.repro.bundle import make_bundle
from opsuite.repro.trial import ScriptOutcome, try_script
from opsuite.results import Status
from tests.gpu.support import run_one
from tests.opsuite.repro.bundles import unpack

pytestmark = pytest.mark.gpu

CONVOLUTION = {"op": "conv2d", "x": [2, 8, 16, 16], "w": [8, 8, 3, 3]}
LRN = {"op": "lrn", "x": [2, 7, 3, 3], "size": 5}


def assert_the_script_runs_and_finds_no_fault(runner, backend, case, folder):
    result = run_one(runner, backend, **case)
    assert result.status is Status.PASS, result.reason
    accused = replace(result, status=Status.CRASH)
    trial = try_script(unpack(make_bundle(accused), folder), accused)
    assert (trial.outcome, "PASSED" in trial.output) == (ScriptOutcome.NOT_REPRODUCED, True), trial.output


@pytest.mark.parametrize("backend", ["cudnn", "cupy"])
@pytest.mark.parametrize("case", [CONVOLUTION, LRN], ids=lambda case: case["op"])
def test_a_script_clears_a_sound_kernel(runner, backend, case, tmp_path):
    assert_the_script_runs_and_finds_no_fault(runner, backend, case, tmp_path)


def test_a_script_clears_a_sound_kernel_on_torch(runner, torch_on_cuda, tmp_path):
    assert_the_script_runs_and_finds_no_fault(runner, "torch", CONVOLUTION, tmp_path)
