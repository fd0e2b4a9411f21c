"""A script's verdict is the judge's: it finds the same faults, and accuses no sound kernel.

The test of the faulty kernels, `test_mutants.py`, also runs each one's script.
"""

import itertools

import pytest

from opsuite.backends import load_built_in
from opsuite.backends.array_code import KERNELS
from opsuite.results import Fault, Status
from tests.opsuite.kernels.sound import fft_conv
from tests.opsuite.repro.bundles import complaints, result_of, run_in_this_process
from tests.opsuite.support import backend_of, judge, suite

AWKWARD = [
    {"op": "relu", "x": [0, 3]},
    {"op": "sum", "x": [9], "dtype": "bfloat16", "layout": "misaligned"},
    {"op": "cross_entropy", "logits": [3, 5], "dtype": "float16", "layout": "strided"},
    {"op": "gelu.backward", "x": [600], "values": "special", "dtype": "bfloat16"},
    {"op": "max_pool2d.backward", "x": [2, 3, 6, 5], "kernel": 3, "stride": 1, "data": {"x": 1}},
    {"op": "conv2d", "x": [2, 4, 5, 5], "w": [4, 4, 3, 3], "layout": "channels_last", "values": "special"},
    {"op": "matmul", "a": [4, 300], "b": [300, 4], "dtype": "float16", "values": "shifted"},
]


def test_every_op_passes_on_numpy():
    cases = [case.canonical for case in suite("smoke")] + AWKWARD
    assert complaints([result_of(case, "numpy") for case in cases]) == []


def test_every_op_passes_on_pytorch():
    pytest.importorskip("torch", reason="needs PyTorch: install the torch extra").set_num_threads(1)
    smoke, backend = suite("smoke"), load_built_in("torch")
    taken = [case for case in smoke if judge(backend, case).status is not Status.UNSUPPORTED]  # those have no bundle
    assert {case.op for case in taken} == {case.op for case in smoke}
    cases = [case.canonical for case in taken] + AWKWARD[:3]
    assert complaints([result_of(case, "torch") for case in cases]) == []


@pytest.mark.parametrize("transform", [False, True])
def test_a_plugin_is_held_to_the_bound_that_it_declares(transform):
    case = {"op": "matmul", "a": [8, 16], "b": [16, 8]}

    def off_by(error):
        return lambda a, b: a @ b + error

    result = judge(backend_of("matmul", off_by(1), transform=transform), case)
    assert result.faults == [Fault.WRONG_VALUE]
    within_only_the_wider_bound = off_by(2e-5)
    verdict = judge(backend_of("matmul", within_only_the_wider_bound, transform=transform), case).status
    assert verdict is (Status.PASS if transform else Status.FAIL)
    assert run_in_this_process(result, within_only_the_wider_bound, transform=transform).code == (0 if transform else 1)


def slightly_wrong_matmul(xp, shape, a, b, **params):
    return a @ b + 2e-5


@pytest.mark.parametrize("transform", [False, True])
def test_a_library_is_held_to_the_bound_that_its_result_names(transform, monkeypatch):
    monkeypatch.setitem(KERNELS, "matmul", slightly_wrong_matmul)
    case = {"op": "matmul", "a": [8, 16], "b": [16, 8]}
    result = result_of(case, "numpy", Status.FAIL, faults=[Fault.WRONG_VALUE], transform=transform)
    assert run_in_this_process(result).code == (0 if transform else 1)


@pytest.mark.parametrize(("faults", "untimed", "code"), [([], True, 0), ([], False, 1), ([Fault.UNSTABLE], True, 1)])
def test_a_late_fault_is_found_if_the_result_was_timed_or_unstable(faults, untimed, code):
    calls = itertools.count()

    def relu_that_wears_out(x):
        return x.clip(0) + (next(calls) > 12)

    result = result_of({"op": "relu", "x": [8]}, "mine", Status.FAIL, faults=faults, untimed=untimed)
    assert run_in_this_process(result, relu_that_wears_out).code == code


def test_the_script_lets_a_transform_spread_a_nan_no_further_than_the_judge_does():
    case = {"op": "conv2d", "x": [4, 8, 3, 5], "w": [8, 8, 3, 3], "values": "special"}

    def all_nan(x, w, *, out):
        out[...] = float("nan")

    result = judge(backend_of("conv2d", all_nan, transform=True), case)
    assert [run_in_this_process(result, kernel, transform=True).code for kernel in (all_nan, fft_conv)] == [1, 0]
