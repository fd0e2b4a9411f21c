"""If cuDNN does what it documents, the backend's calls compute the right thing in the right memory."""

import re
from importlib.util import find_spec

import pytest

from opsuite.results import Fault, Status
from tests.cudnn_proofs.cases import AWKWARD, core_cases, distinct_calls, problem_of
from tests.cudnn_proofs.refusals import expected_refusal, possible_refusal
from tests.sweeps import thinned

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")

CONVOLUTION = {"op": "conv2d", "x": [2, 8, 6, 6], "w": [8, 8, 3, 3]}
ENGINE = r"eng\d+(_k\d+=\d+)*"


def rehearse(cases, **options):
    from tests.cudnn_proofs import rehearsal

    return rehearsal.rehearse(cases, **options)


@pytest.mark.parametrize("suite", ["core", "known-bugs", "edge", "awkward"])
def test_the_calls_pass_the_judge(isolated, suite):
    if suite == "core":
        cases = core_cases()
    else:
        cases = AWKWARD if suite == "awkward" else distinct_calls(suite)
        cases = thinned([case for case in cases if not expected_refusal(problem_of(case))], 40)
    results = [result for (result,) in isolated(rehearse, cases)]
    results = [r for r in results if r.status is not Status.UNSUPPORTED or not possible_refusal(problem_of(r.case))]
    assert results
    assert [(result.case, result.reason) for result in results if result.status is not Status.PASS] == []


@pytest.mark.parametrize(
    ("case", "variants"),
    [
        (CONVOLUTION, rf"({ENGINE} ){{5,}}"),
        ({"op": "matmul.backward", "a": [8, 16], "b": [16, 8], "dtype": "tf32"}, rf"(da:{ENGINE}\+db:{ENGINE} ){{3,}}"),
        ({"op": "batch_norm.backward", "x": [4, 8, 3, 3]}, rf"({ENGINE} )+spatial "),
        ({"op": "batch_norm.backward", "x": [4, 3, 3, 3]}, "spatial "),
        ({"op": "max_pool2d.backward", "x": [2, 3, 6, 5], "kernel": 3}, "max max_deterministic "),
        ({"op": "log_softmax.backward", "x": [4, 9]}, "instance channel "),
        ({"op": "softmax", "x": [4, 9], "axis": 0}, "channel "),
    ],
)
def test_every_variant_passes_under_a_name_of_its_own(isolated, case, variants):
    ((default, *others),) = isolated(rehearse, [case], all_plans=True)
    names = [result.variant for result in others]
    assert re.fullmatch(variants, " ".join(names) + " ")
    assert len(set(names)) == len(names)
    assert {result.status for result in (default, *others)} == {Status.PASS}
    assert [result.default_plan for result in others] == [True] + [False] * (len(others) - 1)


def rehearse_with_a_broken_pick():
    from tests.cudnn_proofs.rehearsal import RehearsingGpu

    class BrokenPick(RehearsingGpu):
        def build(self, graph, index):
            if index == 0:
                raise RuntimeError("failed; cudnn_status: CUDNN_STATUS_INTERNAL_ERROR_COMPILATION_FAILED")
            return super().build(graph, index)

    return rehearse([{"op": "relu", "x": [8, 8]}], all_plans=True, gpu_class=BrokenPick)


def test_a_plan_that_fails_to_build_is_an_error_and_the_others_still_run(isolated):
    ((default, pick, *others),) = isolated(rehearse_with_a_broken_pick)
    assert default.status is pick.status is Status.ERROR
    assert "COMPILATION_FAILED" in default.reason
    assert {result.status for result in others} == {Status.PASS}


def rehearse_with_x_and_dy_swapped():
    from tests.cudnn_proofs.rehearsal import RehearsingGpu

    class Swapping(RehearsingGpu):
        def execute(self, graph, index, addresses, scratch):
            super().execute(graph, index, addresses | {1: addresses[2], 2: addresses[1]}, scratch)

    return rehearse([{"op": "tanh.backward", "x": [8, 8]}], gpu_class=Swapping)


def test_the_rehearsal_notices_swapped_tensors(isolated):
    ((result,),) = isolated(rehearse_with_x_and_dy_swapped)
    assert result.faults == [Fault.WRONG_VALUE]
