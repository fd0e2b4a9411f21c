"""Built-in ops, with kernels that round what the reference does not."""

import ml_dtypes
import numpy as np
import pytest

from tests.opsuite.support import backend_of, judge


def rounded(array):
    return array.astype(ml_dtypes.bfloat16).astype(np.float32)


def product(a, b, *, out, scale=1.0, block=None, **_):
    total = np.zeros_like(out)
    for first in range(0, a.shape[1], block or a.shape[1]):
        part = slice(first, first + block if block else None)
        total = total + rounded(a[:, part]) @ rounded(b[part])
        total = rounded(total) if block else total
    out[...] = total * scale


def rms_norm(x, weight, *, eps, out, scale=1.0):
    out[...] = rounded(x * rounded((np.mean(rounded(x * x), -1, keepdims=True) + eps) ** -0.5)) * weight * scale


MATMUL = {"op": "matmul", "a": [16, 1024], "b": [1024, 16]}


@pytest.mark.parametrize(("kernel", "case"), [(product, MATMUL), (rms_norm, {"op": "rms_norm", "x": [8, 64]})])
def test_rounded_intermediates_pass_where_declared_and_a_small_error_still_fails(kernel, case):
    def faults(declared, scale):
        def scaled(*inputs, out, **parameters):
            kernel(*inputs, out=out, scale=scale, **parameters)

        return judge(backend_of(case["op"], scaled, intermediates=declared), case).faults

    assert not faults("bfloat16", 1.0)
    assert faults(None, 1.0) == faults("float32", 1.0) == faults("bfloat16", 1.05) == ["wrong_value"]


def test_a_running_sum_may_not_be_rounded():
    def kernel(a, b, *, out, **_):
        product(a, b, out=out, block=2)

    assert judge(backend_of("matmul", kernel, intermediates="bfloat16"), MATMUL).faults == ["wrong_value"]


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
@pytest.mark.parametrize("op", ["rms_norm.backward", "layer_norm.backward"])
def test_a_norms_gradient_may_come_from_its_stored_output(op, dtype):
    def faults(factor):
        def kernel(x, weight, *rest, eps):
            storage, (x, weight, dy) = x.dtype, (each.astype(np.float32) for each in (x, weight, rest[-1]))
            centre = (lambda a: a - a.mean(-1, keepdims=True)) if op.startswith("layer") else (lambda a: a)
            scale = (np.mean(centre(x) ** 2, -1, keepdims=True) + eps) ** -0.5
            unit = (centre(x) * scale).astype(storage).astype(np.float32)
            dx = (centre(dy * weight) - unit * np.mean(dy * weight * unit, -1, keepdims=True)) * scale * factor
            return tuple(each.astype(storage) for each in (dx, (dy * unit).sum(0), dy.sum(0))[: 1 + len(rest)])

        return judge(backend_of(op, kernel), {"op": op, "x": [64, 32], "dtype": dtype}).faults

    assert not faults(1.0)
    assert faults(1.05) == ["wrong_value"]
