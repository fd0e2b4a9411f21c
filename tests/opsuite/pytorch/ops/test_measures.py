"""Baselines, peak memory, first calls and activity, of PyTorch kernels on the CPU."""

from pathlib import Path

import pytest

from opsuite.cases.case import parse_case
from opsuite.results import Status
from opsuite.runner import Options, Runner

pytest.importorskip("torch")

ONE_TENSOR = 32 * 64 * 4


@pytest.fixture(scope="module")
def run():
    with Runner([Path(__file__).with_name("measured_kernels.py")]) as runner:

        def run(op="scaled_softmax", backend="mine", case=(), **options):
            parsed = parse_case({"op": op, **dict(case)}, runner.catalog(backend))
            (result,) = runner.run(parsed, backend, Options(**options))
            assert result.status is Status.PASS, result.reason
            return result

        yield run


@pytest.mark.parametrize("op", ["scaled_softmax", "scaled_softmax.backward", "stateful"])
def test_a_torch_op_is_timed_with_its_reference(run, op):
    result = run(op)
    assert (result.baseline, result.baseline_note, result.launch_s) == ("reference", None, None)
    assert result.baseline_s > 0 < result.first_call_s


def test_a_baseline_has_its_own_time(run):
    assert run("double").baseline_s >= 0.06
    against_backend = run(baseline="sleepy")
    assert (against_backend.baseline, against_backend.baseline_s >= 0.002) == ("sleepy", True)


def test_no_baseline_is_timed_unless_there_is_one(run):
    built_in = run("relu", "numpy", {"x": [4]})
    for result in (run(baseline="none"), run(baseline="mine"), run(timing=False), built_in):
        assert (result.baseline, result.baseline_s, result.baseline_note) == (None, None, None)
    assert "only a torch_op has" in run("relu", "numpy", {"x": [4]}, baseline="torch.compile").baseline_note
    assert run("relu", "numpy", {"x": [4]}, baseline="torch").baseline_s > 0


@pytest.mark.parametrize(
    ("baseline", "note"),
    [
        ("wrong", "it is wrong: 2,048 of 2,048 elements"),
        ("raising", "it raised ValueError: too many calls"),
        ("numpy", "numpy has no kernel"),
        ("absent", "no such backend"),
        ("crashing", "while running the baseline, the runner"),
        ("hanging", "no progress for 2 s while running the baseline"),
    ],
)
def test_a_faulty_baseline_is_reported_and_costs_the_kernel_nothing(run, baseline, note):
    result = run(baseline=baseline, timeout_s=2 if baseline == "hanging" else 60)
    assert (result.baseline, result.baseline_s, result.median_s > 0) == (baseline, None, True)
    assert note in result.baseline_note


def test_memory_and_activity_are_exact_and_the_same_each_time(run):
    for _ in range(2):
        plain, copying = run(), run(backend="copying")
        assert (plain.peak_bytes, run("double").peak_bytes) == (2 * ONE_TENSOR, ONE_TENSOR)
        assert plain.activity == {"launches": {"aten::add": 1, "aten::_softmax": 1}, "allocations": 2}
        assert copying.activity["launches"] == plain.activity["launches"] | {"aten::copy_": 2}
    assert run("stateful").activity["launches"].keys() == {"aten::addmm", "aten::add_", "aten::native_batch_norm"}


def test_a_baseline_gets_new_values_as_the_kernel_does(run):
    assert run(baseline="remembering").baseline_s >= 0.002


def test_a_gradient_that_overwrites_a_saved_tensor_takes_no_memory(run):
    assert run("twice.backward").peak_bytes == 0
