"""What a reference may contain, and what happens when it cannot be used."""

import math
from contextlib import nullcontext

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from opsuite.errors import ReferenceFailed
from opsuite.numerics.bounded import Arithmetic
from opsuite.numerics.dtypes import DTYPES
from opwatch import assert_correct
from tests.opsuite.pytorch.tracing.verdicts import expected_outputs

FLOAT32 = Arithmetic(DTYPES["float32"])


def in_float64(reference):
    return lambda x: reference(x.double()).to(x.dtype)


def gradient(forward):
    def reference(x):
        x = x.detach().requires_grad_()
        with torch.enable_grad():
            return torch.autograd.grad(forward(x).square().sum(), x)[0]

    return reference


def by_rows(x):
    out = torch.empty_like(x)
    for row, values in enumerate(x):
        out[row] = values / math.sqrt(values.square().sum(0, keepdim=True).item())
        out[row, 0] = values.sum().item()
    return out


def through_views(x):
    y = x * 1.1
    y[:, ::2].mul_(3).T.add_(x[0, :8, None])
    torch.add(y[0], x[1], out=y[2])
    return y.masked_fill_(x > 1, 0.3)


def sinkhorn(x):
    x = x.softmax(-1)
    for _ in range(12):
        x = x / x.sum(0, keepdim=True)
        x = x / x.sum(1, keepdim=True)
    return x


def rotated(x):
    pairs = torch.view_as_complex((x * 1.1).view(4, 8, 2))
    return torch.view_as_real(pairs * pairs.flip(0).conj() + torch.exp(1j * x[:, :8])).flatten(1)


GROUPS = torch.tensor([0, 2, 2, 1])[:, None].expand(4, 16)
REFERENCES = {
    "loop and item": by_rows,
    "views in place": through_views,
    "converging loop": sinkhorn,
    "complex": rotated,
    "boolean index": lambda x: (x * 1.1)[x > 0],
    "tolist": lambda x: torch.tensor((x * 1.1).sum(1).tolist(), dtype=x.dtype),
    "nan_to_num": lambda x: torch.where(x.log().isnan(), x, x.log().nan_to_num()),
    "cumsum": lambda x: x.exp().cumsum(1),
    "cumprod": lambda x: x.sigmoid().cumprod(1),
    "logcumsumexp": lambda x: x.logcumsumexp(1),
    "sort": lambda x: (x * 1.1).sort(1).values,
    "std": lambda x: x.std(1) + x.var(),
    "scatter mean": lambda x: x.new_zeros(3, 16).scatter_reduce(0, GROUPS, x * 1.1, "mean", include_self=False),
    "scatter max": lambda x: x.new_zeros(3, 16).scatter_reduce(0, GROUPS, x * 1.1, "amax"),
    "batch norm": lambda x: F.batch_norm(x, x.new_zeros(16), x.new_ones(16), training=True),
    "frexp": lambda x: torch.frexp(x * 1.1).mantissa,
    "nearest": lambda x: F.interpolate(x[None, None] * 1.1, scale_factor=2),
    "bilinear": lambda x: F.interpolate(x[None, None], scale_factor=3, mode="bilinear"),
    "masked attention": lambda x: F.scaled_dot_product_attention(x, x, x, torch.ones(4, 4).tril(-1).bool(), scale=0.1),
    "convolution gradient": gradient(lambda x: F.conv2d(x[None, None], x[None, None, :3, :3], x[0, :1], padding=1)),
    "pooling gradient": gradient(lambda x: F.max_pool2d(x[None], 2) + F.avg_pool2d(x[None], 2)),
    "loss gradient": gradient(lambda x: F.cross_entropy(x, torch.arange(4), label_smoothing=0.1)),
}


@pytest.mark.parametrize("name", REFERENCES)
def test_a_more_exact_kernel_passes_and_one_that_is_slightly_off_fails(name):
    reference, x = REFERENCES[name], torch.randn(4, 16)
    assert_correct(in_float64(reference), reference, x)
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(lambda x: reference(x) * (1 + 1e-4), reference, x)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_pytorchs_own_answer_passes_where_it_rounds_more_than_its_formula(dtype):
    def reference(x):
        return x.log_softmax(-1)

    assert_correct(reference, reference, (torch.randn(64, 5) * 5).to(dtype))


def folded_norm(x):
    variance, mean = torch.var_mean(x, -1, correction=0, keepdim=True)
    scale = (variance + 1e-5).rsqrt()
    return x * scale - mean * scale


@pytest.mark.parametrize("reference", [folded_norm, lambda x: F.group_norm(x, 1)])
def test_a_one_pass_variance_fails_however_the_norm_is_written(reference):
    def one_pass(x):
        mean = x.mean(-1, keepdim=True)
        return (x - mean) * (x.square().mean(-1, keepdim=True) - mean * mean + 1e-5).rsqrt()

    x = torch.randn(8, 100) + 1000
    assert_correct(in_float64(reference), reference, x)
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(one_pass, reference, x)


def test_a_million_elements_raise_no_false_alarm():
    def reference(x, weight):
        return (F.silu(x) * x) @ weight

    def kernel(x, weight):
        return (F.silu(x) * x).float().matmul(weight.float()).bfloat16()

    assert_correct(kernel, reference, torch.randn(1024, 64).bfloat16(), torch.randn(64, 1024).bfloat16())


def test_a_mask_from_positions_in_floats_is_certain():
    def reference(x, ahead=0):
        positions = torch.arange(16.0)
        return x * (torch.floor((positions[:, None] + ahead) / 4) - torch.floor(positions / 4) >= 0)

    with pytest.raises(AssertionError):
        assert_correct(lambda x: reference(x, ahead=1), reference, torch.randn(16, 16))


@pytest.mark.parametrize(("indices", "right"), [([1, 3], True), ([5, 1], True), ([1, 2], False), ([3, 3], False)])
def test_tied_indices_may_be_any_of_the_tie_but_only_once(indices, right):
    scores = torch.tensor([0.0, 2.0, 1.0, 2.0, 0.5, 2.0])
    with nullcontext() if right else pytest.raises(AssertionError):
        assert_correct(lambda x: torch.tensor(indices), lambda x: x.topk(2).indices, scores)


def test_a_stable_sort_has_one_answer():
    def reference(x):
        return x.sort(stable=True).indices

    with pytest.raises(AssertionError):
        assert_correct(lambda x: torch.tensor([2, 1, 0]), reference, torch.tensor([1, 1, 0]))


def test_the_argmax_of_a_mask_is_its_first_true_element():
    def reference(chances):
        return (chances.cumsum(0) > 0.5).int().argmax()

    chances = torch.full((5,), 0.2)
    assert_correct(lambda chances: torch.tensor(2), reference, chances)
    with pytest.raises(AssertionError):
        assert_correct(lambda chances: torch.tensor(3), reference, chances)


def test_tf32_and_an_approximate_tanh_pass_only_when_declared():
    def reference(a, b):
        return torch.tanh(a @ b)

    def truncated(x):
        return (x.view(torch.int32) & -(1 << 13)).view(torch.float32)

    kernels = {
        "tf32": (lambda a, b: reference(truncated(a), truncated(b)), True),
        "approximate": (lambda a, b: reference(a, b) * (1 - 2**-12), "tanh"),
    }
    a, b = torch.randn(8, 32), torch.randn(32, 8) / 8
    for option, (kernel, value) in kernels.items():
        assert_correct(kernel, reference, a, b, **{option: value})
        with pytest.raises(AssertionError):
            assert_correct(kernel, reference, a, b)


def test_elements_that_the_reference_never_writes_are_free():
    def reference(x):
        out = torch.empty_like(x)
        out[:2] = x[:2] * 1.1
        return (out,)

    (expected,) = expected_outputs(reference, [torch.randn(3)], FLOAT32)
    assert expected.free.tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (lambda x: torch.linalg.eigvals(x).real, "no error bound is known for aten.linalg_eig"),
        (lambda x: torch.linalg.svd(x).U, "no one right sign"),
        (lambda x: torch.linalg.inv(x[:, :1] * x[:1] + 1e-6 * x), "better conditioned inputs"),
        (lambda x: x + torch.rand_like(x), "random numbers with aten.rand_like"),
        (lambda x: torch.from_numpy(np.exp(x.numpy())), "through NumPy"),
        (lambda x: x[99], "the reference raised IndexError"),
        (
            lambda x: (x + 512).bfloat16().float() - (x + 512).bfloat16().float() * 1.0001 + x * 1.1,
            "would mean nothing",
        ),
    ],
)
def test_a_reference_that_cannot_be_used_says_why(reference, message):
    with pytest.raises(ReferenceFailed, match=message):
        assert_correct(reference, reference, torch.randn(8, 8))


def test_the_caller_is_left_as_it_was():
    def reference(x):
        assert x.stride() == (1, 8)
        torch.manual_seed(5)
        torch.set_grad_enabled(False)
        return (x.mul_(1.1),)

    x = torch.randn(4, 8).T
    before, state = x.clone(), torch.get_rng_state()
    expected_outputs(reference, [x], FLOAT32)
    assert torch.equal(x, before)
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.is_grad_enabled()
