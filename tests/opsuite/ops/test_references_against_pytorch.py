"""Every reference, against the `torch` backend's calls in float64 and autograd."""

import numpy as np
import pytest

from opsuite.backends import load_built_in
from opsuite.backends.backend import op_names
from opsuite.backends.torch_code import CALLS, TorchCall
from opsuite.judging.inputs import make_inputs
from opsuite.numerics.dtypes import is_float
from opsuite.spec.plan import Operands
from tests.opsuite.pytorch_faults import corrupts_the_heap
from tests.opsuite.support import judge, problem_of, reference_values, suite, swept

torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")
torch_calls = pytest.importorskip("opsuite.backends.torch_calls")
F = torch.nn.functional
TORCH = load_built_in("torch")


def pool(name, x, kernel, stride, padding, padding_end, ceil_mode, **params):
    if (
        padding == padding_end
        and all(pad <= size // 2 for pad, size in zip(padding, kernel, strict=True))
        and (name != "avg_pool3d" or min(x.shape[2:]) >= max(kernel))
    ):
        return getattr(F, name)(x, kernel, stride, padding, ceil_mode=ceil_mode, **params)
    # Past what PyTorch takes, the padding is made by hand.
    sides = [pad for pair in zip(padding[::-1], padding_end[::-1], strict=True) for pad in pair]
    if name.startswith("max"):
        return getattr(F, name)(F.pad(x, sides, value=-torch.inf), kernel, stride, **params)
    counted = F.pad(torch.ones_like(x), sides, value=float(params["count_include_pad"]))
    return getattr(F, name)(F.pad(x, sides), kernel, stride) / getattr(F, name)(counted, kernel, stride)


def with_ceil_mode_as_the_backend(torch, problem):
    backends = CALLS[problem.op.gradient_of or problem.op.name]
    return problem.case.params["ceil_mode"] and backends.refusal(torch, problem)


# Calls that reach the cases which the backend refuses.
BEYOND_THE_BACKEND = {
    # Reversing the channels turns PyTorch's even window into cuDNN's.
    "lrn": TorchCall(lambda _, x, **params: F.local_response_norm(x.flip(1), **params).flip(1)),
    **{
        name: TorchCall(lambda _, x, name=name, **params: pool(name, x, **params), with_ceil_mode_as_the_backend)
        for name in ("max_pool2d", "max_pool3d", "avg_pool2d", "avg_pool3d")
    },
}


def by_pytorch(call, problem, inputs):
    tensors = tuple(torch.from_numpy(array.copy()) for array in inputs)
    outputs = tuple(torch.zeros(placement.shape, dtype=torch.float64) for placement in problem.outputs)
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        given = torch_calls.bind(call, problem, Operands(tensors, outputs, None))()
    mutated = [tensor for tensor, placement in zip(tensors, problem.inputs, strict=True) if placement.mutated]
    return [*(() if given is None else given if isinstance(given, tuple) else [given]), *mutated]


def has_one_float64_answer(problem):
    """Otherwise a tensor keeps a narrow dtype of its own, or the op chooses, and only the judge can tell."""
    floats = all(p.storage == np.float64 for p in problem.inputs if is_float(p.storage))
    return floats and all(p.storage == np.float64 for p in problem.outputs)


def comparable(case):
    """Other dtypes and layouts repeat the same reference, and PyTorch overruns where a window misses the image."""
    has_one_answer = case.values not in ("special", "nan_rows", "ties")
    plain = (case.dtype, case.layout) == ("float32", "contiguous") and has_one_answer
    return plain and not corrupts_the_heap(case)


@pytest.mark.parametrize("op", op_names(TORCH))
def test_a_reference_agrees_with_pytorch(op):
    cases = [case for name in ("known-bugs", "edge") for case in swept(name, 25, [op]) if comparable(case)]
    compared = 0
    for case in [case for case in suite("smoke") if case.op == op] + cases:
        problem = problem_of(case.canonical | {"dtype": "float64"})
        call = (CALLS | BEYOND_THE_BACKEND)[problem.op.gradient_of or op]
        if (call.refusal and call.refusal(torch, problem)) or not has_one_float64_answer(problem):
            results = [judge(TORCH, each) for each in (problem.case, case)]
            assert [result.reason for result in results if result.status.went_wrong] == [], case.label
            compared += any(result.status == "pass" for result in results)
            continue
        compared += 1
        inputs = make_inputs(problem, seed=0, draw=1)
        for ours, theirs in zip(reference_values(problem, inputs), by_pytorch(call, problem, inputs), strict=True):
            scale = np.nan_to_num(np.abs(ours)).max(initial=1e-3)
            np.testing.assert_allclose(
                ours, theirs.detach().numpy(), rtol=1e-9, atol=1e-9 * scale, strict=True, err_msg=problem.case.label
            )
    assert compared
