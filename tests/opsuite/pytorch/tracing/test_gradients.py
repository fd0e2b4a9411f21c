"""Backward kernels, which have formulas of their own, against autograd."""

import pytest
import torch
import torch.nn.functional as F

from tests.opsuite.pytorch.tracing.test_intermediates import inputs, recurrent
from tests.opsuite.pytorch.tracing.verdicts import Bounds, with_gradients


def total(terms):
    return terms.sum(-1, keepdim=True)


def mean(terms):
    return terms.mean(-1, keepdim=True)


def inverse_norm(x):
    return (total(x * x) + 1e-6).rsqrt()


def l2_gradient(x, y, dy):
    return (dy - total(dy * y) * y) * inverse_norm(x)


def layer_norm_gradient(x, unit, dy):
    return (dy - mean(dy) - unit * mean(dy * unit)) * (x.var(-1, correction=0, keepdim=True) + 1e-5).rsqrt()


FROM_THE_OUTPUT = {
    "l2 norm": (lambda x: x * inverse_norm(x), l2_gradient),
    "normalize": (lambda x: F.normalize(x, dim=-1), l2_gradient),
    "rms norm": (
        lambda x: F.rms_norm(x, x.shape[-1:], eps=1e-6),
        lambda x, y, dy: (dy - y * mean(dy * y)) * (mean(x * x) + 1e-6).rsqrt(),
    ),
    "layer norm": (lambda x: F.layer_norm(x, x.shape[-1:]), layer_norm_gradient),
    "group norm": (lambda x: F.group_norm(x, 1), layer_norm_gradient),
    "softmax": (lambda x: x.softmax(-1), lambda x, y, dy: y * (dy - total(dy * y))),
    "softmax by hand": (lambda x: x.exp() / total(x.exp()), lambda x, y, dy: y * (dy - total(dy * y))),
    "log softmax": (lambda x: x.log_softmax(-1), lambda x, y, dy: dy - y.exp() * total(dy)),
    "sigmoid": (torch.sigmoid, lambda x, y, dy: dy * y * (1 - y)),
    "tanh": (torch.tanh, lambda x, y, dy: dy * (1 - y * y)),
    "soft cap": (lambda x: 3 * torch.tanh(x / 3), lambda x, y, dy: dy * (1 - (y / 3) ** 2)),
    "elu": (F.elu, lambda x, y, dy: dy * torch.where(y > 0, 1, y + 1)),
    "rsqrt": (lambda x: x.abs().rsqrt(), lambda x, y, dy: -0.5 * dy * y**3 * x.sign()),
}


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("widens", [True, False])
@pytest.mark.parametrize("name", FROM_THE_OUTPUT)
def test_a_gradient_from_the_saved_output_passes_and_one_that_is_off_fails(name, widens, dtype):
    forward, gradient = FROM_THE_OUTPUT[name]
    reference = with_gradients((lambda x: forward(x.float()).to(dtype)) if widens else forward, 1)
    for width in (8, 512):
        x, dy = (2 * torch.randn(8192 // width, width)).to(dtype), torch.randn(8192 // width, width).to(dtype)
        y = forward(x.float()).to(dtype)
        results = y, gradient(x.float(), y.float(), dy.float()).to(dtype)
        bounds = Bounds(reference, x, dy)
        assert bounds.failing(results) == []
        assert bounds.catch_all(results, 0.1)


@pytest.mark.parametrize("widens", [True, False])
def test_a_layer_norm_may_recover_its_normalised_input_from_its_output(widens):
    def forward(*tensors):
        x, weight, bias = (each.float() if widens else each for each in tensors)
        return F.layer_norm(x, (64,), weight, bias).bfloat16()

    tensors = [torch.randn(shape).bfloat16() for shape in ((128, 64), 64, 64, (128, 64))]
    x, weight, bias, dy = (each.float() for each in tensors)
    y = F.layer_norm(x, (64,), weight, bias).bfloat16()
    unit = (y - bias) / weight
    gradients = layer_norm_gradient(x, unit, dy * weight), (dy * unit).sum(0), dy.sum(0)
    results, bounds = (y, *(each.bfloat16() for each in gradients)), Bounds(with_gradients(forward, 3), *tensors)
    assert bounds.failing(results) == []
    assert bounds.catch_all(results, 0.1)


def test_a_weights_gradient_that_is_summed_in_16_bits_fails():
    x, weight, dy = (torch.randn(shape).bfloat16() for shape in ((256, 64), 64, (256, 64)))
    reference = with_gradients(lambda x, weight: F.rms_norm(x.float(), (64,), weight.float()).bfloat16(), 2)
    y, dx, _ = reference(x, weight, dy)
    dweight = sum((dy * F.rms_norm(x.float(), (64,))).bfloat16())
    assert Bounds(reference, x, weight, dy).failing([y, dx, dweight]) == [2]


def test_a_float32_gradient_may_not_come_from_a_16_bit_output():
    x, dy = torch.randn(2, 16, 64)
    y = x.sigmoid().half().float()
    assert Bounds(with_gradients(torch.sigmoid, 1), x, dy).failing([x.sigmoid(), dy * y * (1 - y)]) == [1]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("slowness", [1, 0.1])
def test_a_gates_gradient_may_be_a_running_sum_that_cancels(dtype, slowness):
    reference = with_gradients(lambda *tensors: recurrent(*tensors)[0], 4)
    tensors = [*inputs(dtype, slowness=slowness), torch.randn(64, 16).to(getattr(torch, dtype))]
    wide = [each.float() for each in tensors]
    output, dq, dk, dv, _ = reference(*wide)
    dgate = (wide[0] * dq - wide[1] * dk).flip(0).cumsum(0).flip(0)
    assert dgate[0].any()  # though the first gate meets an empty state
    results = [each.to(tensors[0].dtype) for each in (output, dq, dk, dv, dgate)]
    bounds = Bounds(reference, *tensors)
    assert bounds.failing(results) == []
    assert bounds.catch_all(results, 1e-3 if dtype == "float32" else 0.1)
