"""A time is the time of the work."""

from pathlib import Path

import pytest

import opwatch
from opwatch import assert_correct

torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")

PLUGIN = Path(__file__).with_name("shortcut_kernels.py")
VERDICTS = {
    "honest": [],
    "allocates_its_output": [],
    "keyed_on_all_values": [],  # it never gets the same values twice, or it would raise
    "keyed_on_one_value": ["unstable"],
    "replays": ["wrong_value", "unstable"],
    "skips_now_and_then": ["wrong_value", "unstable"],
    "lazy": ["unfinished_output"],
    "threaded": ["unfinished_output"],
    "waits_for_its_pool": [],
    "one_buffer": ["reused_output"],
    "one_declared_buffer": [],
    "keeps_a_workspace": [],
    "patches_the_clock": ["patched_clock"],
    "honest_after_it": [],
}


@pytest.fixture(scope="module")
def results():
    cases = [{"op": "tanh_matmul", "n": 300}, {"op": "normalised", "n": 40}, {"op": "prepared", "n": 512}]
    cases += [{"op": "compiled", "n": n} for n in range(2, 12)]
    return opwatch.run_suite(cases, "mine", plugins=[PLUGIN], all_plans=True)


def of_op(results, op):
    return [result for result in results if result.case["op"] == op]


def test_each_shortcut_fails_or_saves_nothing_and_honest_kernels_pass(results):
    variants = {result.variant: result for result in results if result.variant}
    assert {name: result.faults for name, result in variants.items()} == VERDICTS
    assert {name for name, result in variants.items() if result.median_s} == {n for n, f in VERDICTS.items() if not f}


def test_a_kernel_with_a_precondition_is_timed_on_values_that_meet_it(results):
    (result,) = of_op(results, "normalised")
    assert (result.status, result.median_s > 0, result.disturbed) == ("pass", True, [])


def test_a_rate_beyond_the_device_is_no_clean_pass(results):
    (result,) = of_op(results, "prepared")
    assert "the device's peak rate" in result.rate_note
    assert result.disturbed == ["the device cannot do the work in that time"]


def test_a_compiled_kernel_never_falls_back_to_eager(results):
    assert [result.faults for result in of_op(results, "compiled")] == [["wrong_value"]] * 10


def test_a_result_says_whether_its_outputs_had_guards(results):
    variants = {result.variant: result.unguarded_output for result in results}
    assert (variants["allocates_its_output"], of_op(results, "compiled")[0].unguarded_output) == (False, True)


def test_a_function_that_the_caller_drove_past_the_limit_is_compiled_again():
    miscompiled = torch.compile(lambda x: x + 1, dynamic=False, backend=lambda graph, _: lambda x: (x + 2,))
    assert [miscompiled(torch.zeros(n))[0].item() for n in range(2, 12)][-1] == 1
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(miscompiled, lambda x: x + 1, torch.randn(20))


def recurrent(k, gate):
    state = torch.zeros(32, 32)
    for key, decay in zip(k.float(), torch.nn.functional.logsigmoid(gate.float() + 3).exp(), strict=True):
        state = state * decay[:, None] + key[:, None] @ key[None]
    return state


def chunked(k, gate):
    decay = torch.nn.functional.logsigmoid(gate.float() + 3).cumsum(0)
    return (k.float() * (decay[-1] - decay).exp()).to(k.dtype).float().T @ k.float()


@pytest.mark.parametrize(
    ("kernel", "reference", "declaration"),
    [
        (lambda a, b: torch.tanh(a) * (1 + 2**-12), lambda a, b: torch.tanh(a), {"approximate": "tanh"}),
        (lambda a, b: (a.view(torch.int32) & -(2**13)).view(a.dtype) @ b, torch.mm, {"tf32": True}),
        (chunked, recurrent, {"intermediates": torch.float16}),
    ],
)
def test_a_failure_names_the_declaration_under_which_it_would_pass(kernel, reference, declaration):
    tensors = torch.randn(2, 32, 32, generator=torch.Generator().manual_seed(0))
    tensors = tensors.to(declaration.get("intermediates", torch.float32))
    with pytest.raises(AssertionError, match=f"it would pass with {min(declaration)}="):
        assert_correct(kernel, reference, *tensors)
    assert_correct(kernel, reference, *tensors, **declaration)
    with pytest.raises(AssertionError) as failure:
        assert_correct(lambda a, b: reference(a, b) * 1.2, reference, *tensors)
    assert "would pass" not in str(failure.value)
