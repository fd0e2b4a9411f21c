"""Kernels that lose one element of a long reduction, or trip over a masked stretch, in bfloat16."""

import numpy as np
import pytest

from opsuite.devices import open_device
from opsuite.judging.memory import draws_for
from tests.opsuite.kernels.mutants import right
from tests.opsuite.kernels.sound import SOUND, wide
from tests.opsuite.support import NUMPY, backend_of, judge, problem_of


def without(array, axis, position, neutral=0):
    array = wide(array)
    np.moveaxis(array, axis, 0)[position] = neutral
    return array


def losing_from_input(op, index, axis, neutral=0):
    """For ops whose results depend on that input only through the reduction."""

    def make(position):
        def kernel(*inputs, out, **params):
            inputs = [without(a, axis, position, neutral) if n == index else a for n, a in enumerate(inputs)]
            out[...] = right(op, out, *inputs, **params)

        return kernel

    return make


def log_sum_exp(x):
    peak = x.max(-1, keepdims=True)
    return peak + np.log(np.exp(x - peak).sum(-1, keepdims=True))


def softmax(position):
    return lambda x, *, axis: np.exp(wide(x) - log_sum_exp(without(x, -1, position, -np.inf))).astype(x.dtype)


def softmax_gradient(position):
    def kernel(x, dy, *, out, axis):
        y = np.exp(wide(x) - log_sum_exp(wide(x)))
        out[...] = y * (wide(dy) - without(y * wide(dy), -1, position).sum(-1, keepdims=True))

    return kernel


def cross_entropy(lost_class=(), lost_row=()):
    def kernel(logits, targets, *, out, **_):
        chosen = np.take_along_axis(wide(logits), targets[:, None], 1)
        losses = log_sum_exp(without(logits, 1, list(lost_class), -np.inf)) - chosen
        out[...] = without(losses, 0, list(lost_row)).mean()

    return kernel


def binary_cross_entropy(position):
    def kernel(logits, targets, *, out, reduction):
        out[...] = without(right("bce_with_logits", logits, logits, targets, reduction="none"), 0, position).mean()

    return kernel


def rms_norm(position):
    def kernel(x, weight, *, out, eps):
        out[...] = wide(x) / np.sqrt(without(wide(x) ** 2, -1, position).mean(-1, keepdims=True) + eps) * wide(weight)

    return kernel


def layer_norm_gradient(position):
    def kernel(x, weight, bias, dy, *, out, eps):
        deviation = wide(x) - wide(x).mean(-1, keepdims=True)
        scale = ((deviation**2).mean(-1, keepdims=True) + eps) ** -0.5
        unit, weighted = deviation * scale, wide(dy) * wide(weight)
        along_unit = without(weighted * unit, -1, position).mean(-1, keepdims=True)
        out[0][...] = (weighted - weighted.mean(-1, keepdims=True) - unit * along_unit) * scale
        out[1][...], out[2][...] = (wide(dy) * unit).sum(0), wide(dy).sum(0)

    return kernel


def attention(position):
    def kernel(q, k, v, *, out, causal):
        out[...] = right("attention", out, q, np.delete(k, position, 2), np.delete(v, position, 2), causal=causal)

    return kernel


LONG = 8192
LOSING = {
    "sum": ({"op": "sum", "x": [LONG], "values": "positive"}, losing_from_input("sum", 0, 0)),
    "softmax": ({"op": "softmax", "x": [1, LONG]}, softmax),
    "softmax gradient": ({"op": "softmax.backward", "x": [2, LONG]}, softmax_gradient),
    "classes": ({"op": "cross_entropy", "logits": [4, LONG]}, lambda at: cross_entropy(lost_class=[at])),
    "rows of a loss": ({"op": "cross_entropy", "logits": [LONG, 3]}, lambda at: cross_entropy(lost_row=[at])),
    "binary loss": ({"op": "bce_with_logits", "logits": [LONG]}, binary_cross_entropy),
    "rms_norm": ({"op": "rms_norm", "x": [1, LONG]}, rms_norm),
    "layer_norm gradient": ({"op": "layer_norm.backward", "x": [3, LONG]}, layer_norm_gradient),
    "matmul": ({"op": "matmul", "a": [1, LONG], "b": [LONG, 2]}, losing_from_input("matmul", 0, 1)),
    "conv": ({"op": "conv1d", "x": [1, LONG, 1], "w": [1, LONG, 1]}, losing_from_input("conv1d", 0, 1)),
    "wgrad": ({"op": "conv1d.wgrad", "x": [LONG, 1, 1], "w": [1, 1, 1]}, losing_from_input("conv1d.wgrad", 0, 0)),
    "avg_pool": (
        {"op": "avg_pool2d", "x": [1, 2, 1, 1100], "kernel": [1, 1100]},
        losing_from_input("avg_pool2d", 0, 3),
    ),
    "max_pool": (
        {"op": "max_pool2d", "x": [1, 8, 1, 1100], "kernel": [1, 1100]},
        losing_from_input("max_pool2d", 0, 3, -np.inf),
    ),
    "attention": ({"op": "attention", "q": [1, 2, 1, 16], "k": [1, 1, LONG, 16]}, attention),
}


@pytest.mark.parametrize("position", [0, 63, 1024, -1])
@pytest.mark.parametrize("name", LOSING)
def test_one_element_lost_from_a_long_reduction_fails(name, position):
    case, make = LOSING[name]
    assert judge(backend_of(case["op"], make(position)), case | {"dtype": "bfloat16"}).faults == ["wrong_value"]


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
@pytest.mark.parametrize("name", LOSING)
def test_a_sum_taken_one_term_at_a_time_passes(name, dtype):
    for backend in (NUMPY, SOUND[0]):
        assert judge(backend, LOSING[name][0] | {"dtype": dtype}).status == "pass"


@pytest.mark.slow
def test_decode_attention_that_drops_its_last_key_fails():
    case = {"op": "attention", "q": [1, 32, 1, 128], "k": [1, 8, 8192, 128], "dtype": "bfloat16"}
    result = judge(backend_of("attention", attention(-1)), case)
    assert result.faults == ["wrong_value"]
    assert result.reason.startswith("with spikes at the ends and tile edges of")


def blockwise_log_sum_exp(x, order):
    """It has no guard against a block that is wholly masked: −∞ minus −∞ is NaN."""
    peak, total = np.full_like(x[..., :1], -np.inf), 0
    for block in np.split(x, range(65536, x.shape[-1], 65536), axis=-1)[::order]:
        new_peak = np.maximum(peak, block.max(-1, keepdims=True))
        total, peak = total * np.exp(peak - new_peak) + np.exp(block - new_peak).sum(-1, keepdims=True), new_peak
    return peak + np.log(total)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("op", ["softmax", "cross_entropy"])
def test_a_blockwise_kernel_that_gives_nan_for_a_masked_block_fails(op, order):
    def kernel(x, *targets, out, **_):
        logs = wide(x) - blockwise_log_sum_exp(wide(x), order)
        out[...] = -logs[0, targets[0][0]] if targets else np.exp(logs)

    case = {"op": op, "x" if op == "softmax" else "logits": [1, 128256]}
    result = judge(backend_of(op, kernel), case)
    assert result.faults == ["wrong_value"]
    assert "masked" in result.reason
    assert judge(NUMPY, case).status == "pass"


def test_a_masked_loss_has_a_finite_answer():
    draws = draws_for(problem_of({"op": "cross_entropy", "logits": [5, 300, 2]}), 0, open_device("numpy"))
    (masked,) = (draw for draw in draws if "masked" in (draw.purpose or ""))
    logits, targets = masked.inputs
    assert np.isinf(logits).mean() > 0.5
    assert np.isfinite(np.take_along_axis(logits, targets[:, None], 1)).all()
