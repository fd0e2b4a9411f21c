"""Every reference, against PyTorch's float64 and autograd. The calls here are apart from the torch backend's."""

import numpy as np
import pytest

from opsuite.judging.inputs import make_inputs
from opsuite.ops import OPS
from tests.suite.support import problem_of, reference_values, suite

torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")
F = torch.nn.functional


def pool(name, x, kernel, stride, padding, ceil_mode, **params):
    if all(pad <= size // 2 for pad, size in zip(padding, kernel, strict=True)) and (
        name != "avg_pool3d" or min(x.shape[2:]) >= max(kernel)
    ):
        return getattr(F, name)(x, kernel, stride, padding, ceil_mode=ceil_mode, **params)
    # Past what PyTorch takes, the padding is made by hand.
    assert not ceil_mode
    sides = [pad for pad in reversed(padding) for _ in range(2)]
    if name.startswith("max"):
        return getattr(F, name)(F.pad(x, sides, value=-torch.inf), kernel, stride, **params)
    counted = F.pad(torch.ones_like(x), sides, value=float(params["count_include_pad"]))
    return getattr(F, name)(F.pad(x, sides), kernel, stride) / getattr(F, name)(counted, kernel, stride)


def attention(q, k, v, causal):
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        return F.scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=True)


CALLS = {
    # Reversing the channels turns PyTorch's even window into cuDNN's.
    "lrn": lambda x, **params: F.local_response_norm(x.flip(1), **params).flip(1),
    "softmax": lambda x, axis: x.softmax(axis),
    "log_softmax": lambda x, axis: x.log_softmax(axis),
    "sum": lambda x, axis: x.sum(axis),
    "bce_with_logits": F.binary_cross_entropy_with_logits,
    "batch_norm": lambda x, w, b, mean=None, var=None, eps=0: F.batch_norm(x, mean, var, w, b, mean is None, eps=eps),
    "layer_norm": lambda x, w, b, eps: F.layer_norm(x, x.shape[-1:], w, b, eps),
    "rms_norm": lambda x, w, eps: F.rms_norm(x, x.shape[-1:], w, eps),
    "matmul": lambda a, b, transpose_a, transpose_b: (a.mT if transpose_a else a) @ (b.mT if transpose_b else b),
    "attention": attention,
}


def by_pytorch(problem, inputs):
    family, case = problem.op.name.partition(".")[0], problem.case
    given = {tensor.name: torch.from_numpy(a) for tensor, a in zip(problem.signature.inputs, inputs, strict=True)}
    dy = given.pop("dy", None)
    if family.startswith("conv"):
        given = {key: given.get(key, torch.zeros(shape, dtype=torch.float64)) for key, shape in case.shapes.items()}
    wanted = [given[t.name[1:]].requires_grad_() for t in problem.signature.outputs if dy is not None]
    if "pool" in family:
        y = pool(family, *given.values(), **case.params)
    else:
        y = (CALLS.get(family) or getattr(F, family))(*given.values(), **case.params)
    return [y] if dy is None else torch.autograd.grad(y, wanted, dy, allow_unused=True, materialize_grads=True)


def comparable(case):
    """Other dtypes and layouts repeat the same reference, and PyTorch overruns where a window misses the image."""
    misses_image = case.op == "max_pool2d.backward" and case.params["dilation"] == (3, 3) and case.shapes["x"][2] == 2
    return (case.dtype, case.layout) == ("float32", "contiguous") and case.values != "special" and not misses_image


@pytest.mark.parametrize("op", OPS)
def test_a_reference_agrees_with_pytorch(op):
    cases = [case for name in ("smoke", "known-bugs", "edge") for case in suite(name) if case.op == op]
    problems = [problem_of(case.canonical | {"dtype": "float64"}) for case in cases if comparable(case)]
    assert problems
    for problem in problems:
        inputs = make_inputs(problem, seed=0, draw=1)
        expected = by_pytorch(problem, inputs)
        for ours, theirs in zip(reference_values(problem, inputs), expected, strict=True):
            scale = np.nan_to_num(np.abs(ours)).max(initial=1e-3)
            np.testing.assert_allclose(
                ours, theirs.detach().numpy(), rtol=1e-9, atol=1e-9 * scale, strict=True, err_msg=problem.case.label
            )
