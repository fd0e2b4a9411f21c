"""Fused, grouped and quantised products, and quantisation: sound kernels, and faulty ones."""

from functools import partial
from itertools import pairwise

import ml_dtypes
import numpy as np

from opsuite import Backend, Unsupported
from opsuite.backends.array_code import KERNELS
from tests.opsuite.kernels.attention_kernels import faulty
from tests.opsuite.kernels.mutants import mutant, right
from tests.opsuite.kernels.sound import wide
from tests.opsuite.kernels.tensor_cores import CHIPS, TensorCore, truncate

H100 = CHIPS["H100"]["e4m3"]
B200 = TensorCore("e4m3", 32, 25)


def on(core, a, b, promoted):
    """e5m2 has the wider range and e4m3 the longer fraction. bfloat16 holds both, and only sets the alignment."""
    if a.dtype == np.int8:
        return (a.astype(np.int32) @ b.T.astype(np.int32)).astype(np.float32)
    if a.dtype != b.dtype:
        core = TensorCore("bfloat16", core.block, core.kept_bits, core.sum_bits)
    return core.promoted_matmul(a, b.T, 128) if promoted else core.matmul(a, b.T)


def scaled_mm(core, pick=lambda scale_a, scale_b: (scale_a, scale_b), promotes=True):
    """The two scales are multiplied first, and the bias is added to the rounded product."""

    def kernel(a, b, scale_a, scale_b, *, out, quant_dtype, scaling, use_fast_accum, bias):
        if out.dtype == np.float64 or not a.size:
            raise Unsupported("it computes in float32, and launches no empty grid")
        scale_a, scale_b = pick(scale_a, scale_b)
        width, total = 128 if scaling == "block" else a.shape[1], 0
        scale_b = np.repeat(scale_b, 128, 0)[: len(b)] if scaling == "block" else scale_b
        for n, start in enumerate(range(0, a.shape[1], width)):
            products = on(
                core, a[:, start : start + width], b[:, start : start + width], promotes and not use_fast_accum
            )
            total = total + products * (scale_a[:, n, None] * scale_b[:, n])
        out[...] = total
        out[...] = out if bias is None else wide(out) + wide(bias)

    return kernel


def limits_of(dtype):
    return np.iinfo(dtype) if dtype == np.int8 else ml_dtypes.finfo(dtype)


def nearest(values, dtype):
    """int8 ties go away from zero, where the array code's go to even."""
    values = np.clip(values, float(limits_of(dtype).min), float(limits_of(dtype).max))
    return np.trunc(values + np.copysign(0.5, values)) if dtype == np.int8 else values


def quantize(convert=nearest, least_scale=1e-30, peak=lambda group: np.abs(group).max()):
    """A group at a time, multiplying by the reciprocal of a scale that is kept above zero."""

    def kernel(x, *given, out, quant_dtype, scaling, static):
        y, scales = (out, *given) if static else out
        height, width = {"tensor": x.shape, "row": (1, x.shape[1]), "block": (1, 128), "tile": (128, 128)}[scaling]
        for i, j in np.ndindex(scales.shape):
            group = np.s_[i * height : (i + 1) * height, j * width : (j + 1) * width]
            if not static:
                scales[i, j] = max(peak(wide(x[group])) * (1 / float(limits_of(y.dtype).max)), least_scale)
            y[group] = convert(wide(x[group]) * (1 / scales[i, j]), y.dtype)

    return kernel


hopper, blackwell, unfused = Backend("H100 FP8"), Backend("B200 FP8"), Backend("unfused layers")
hopper.kernel("scaled_mm")(scaled_mm(H100))
blackwell.kernel("scaled_mm")(scaled_mm(B200))
hopper.kernel("quantize")(quantize())


@hopper.kernel("linear")
def sums_from_the_bias(x, w, *, out, bias):
    core = CHIPS["H100"].get(x.dtype.name)
    if not core or not x.size:
        raise Unsupported("no work for tensor cores")
    out[...] = core.matmul(np.atleast_2d(x), w.T, 0 if bias is None else wide(bias)).reshape(out.shape)


@unfused.kernel("linear")
def rounds_before_the_bias(x, w, *, bias):
    y = (wide(x) @ wide(w).T).astype(x.dtype)
    return y if bias is None else y + bias


@unfused.kernel("fused_conv2d")
def rounds_at_each_step(x, w, bias, *, out, activation, padding_end, **params):
    y = right("conv2d", out, x, w, padding_end=padding_end, **params).astype(x.dtype) + bias[:, None, None]
    exact = {"approximate": "none"} if activation == "gelu" else {}
    out[...] = y if activation == "none" else KERNELS[activation](np, y.shape, wide(y), **exact)


@unfused.kernel("grouped_mm")
def a_matrix_for_each_row(a, b, offs, *, out, transpose_b, side="right"):
    matrices = b.swapaxes(1, 2) if transpose_b else b
    for row, group in enumerate(np.searchsorted(offs, np.arange(len(a)), side)):
        out[row] = wide(a[row]) @ wide(matrices[group])


SOUND = [hopper, blackwell, unfused]


def _one_scale_fewer(scales, axis):
    return scales.take(np.minimum(np.arange(scales.shape[axis]), max(scales.shape[axis] - 2, 0)), axis)


_mm = partial(faulty, "scaled_mm", values="normal")
_mm("leaves_out_a_scale", scaled_mm(H100, lambda a, b: (a, b / b)))
_mm("takes_the_first_rows_scale", scaled_mm(H100, lambda a, b: (a[:1], b)), scaling="row")
_mm("reads_scales_by_columns", scaled_mm(H100, lambda a, b: (a.reshape(a.shape[::-1]).T, b)), scaling="block")
_mm("reuses_a_scale_for_the_last_block", scaled_mm(H100, lambda a, b: (_one_scale_fewer(a, 1), b)), scaling="block")
_mm("reuses_a_scale_for_the_last_tile", scaled_mm(H100, lambda a, b: (a, _one_scale_fewer(b, 0))), scaling="block")
_mm(
    "never_promotes",
    scaled_mm(H100, promotes=False),
    values="positive",  # truncation adds up only in a sum of one sign
    use_fast_accum=False,
    scaling="tensor",
    quant_dtype="float8_e4m3fn",
)
_rounded = scaled_mm(H100, lambda a, b: (wide(a.astype(ml_dtypes.bfloat16)), b))
_mm("rounds_a_scale_to_bfloat16", _rounded, quant_dtype="int8", dtype="float32")


def _truncated(values, dtype):
    values = np.clip(values, float(limits_of(dtype).min), float(limits_of(dtype).max))
    return np.trunc(values) if dtype == np.int8 else truncate(values, limits_of(dtype).nmant)


def _wrapped(values, dtype):
    return np.rint(values).astype(np.int32) if dtype == np.int8 else values


_quantize = partial(faulty, "quantize", values="normal")
for _dtype in ("float8_e4m3fn", "float8_e5m2", "int8"):
    _quantize(f"truncates_to_{_dtype}", quantize(_truncated), quant_dtype=_dtype)
    _quantize(f"overflows_{_dtype}", quantize(_wrapped), quant_dtype=_dtype, static=True)
_quantize("saturates_at_240", quantize(lambda values, dtype: np.clip(values, -240, 240)), static=True)
_quantize("divides_a_zero_row_by_zero", quantize(least_scale=0), scaling="row", static=False)
_quantize("takes_the_peak_without_signs", quantize(peak=np.max), scaling="block", static=False)
_quantize("misses_a_peak_in_the_last_column", quantize(peak=lambda group: np.abs(group[:, :-1]).max(initial=1e-3)))


@mutant("semantics", "dequantize", scaling="tensor")
def flushes_float8_subnormals(x, scale, *, out):
    out[...] = np.where(np.abs(wide(x)) < 2**-6, 0, wide(x)) * scale


@mutant("semantics", "linear", bias=...)
def adds_the_bias_in_each_half_of_the_sum(x, w, *, out, bias):
    out[...] = wide(x) @ wide(w).T + 2 * wide(bias)


@mutant("semantics", "linear.backward", bias=...)
def sums_the_bias_gradient_over_one_axis(x, w, dy, *, out, bias):
    out[0][...], out[1][...] = KERNELS["linear.backward"](np, x.shape, wide(x), wide(w), wide(dy), bias=None)
    out[2][...] = wide(dy).sum(axis=-2).reshape(-1, len(w))[0]


@mutant("semantics", "fused_conv2d")
def adds_the_bias_after_the_activation(x, w, bias, *, out, padding_end, **params):
    y = right("fused_conv2d", out, x, w, 0 * bias, padding_end=padding_end, **params)
    out[...] = y + wide(bias)[:, None, None]


@mutant("semantics", "grouped_mm")
def gives_a_groups_first_row_to_the_one_before(a, b, offs, *, out, transpose_b):
    a_matrix_for_each_row(a, b, offs, out=out, transpose_b=transpose_b, side="left")


@mutant("unwritten output", "grouped_mm.backward", "unwritten_output", transpose_b=False, dtype="float32")
def skips_an_empty_groups_gradient(a, b, offs, dy, *, out):
    for group, (start, stop) in enumerate(pairwise([0, *offs])):
        if stop > start:
            out[0][start:stop], out[1][group] = dy[start:stop] @ b[group].T, a[start:stop].T @ dy[start:stop]
