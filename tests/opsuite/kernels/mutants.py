"""Faulty kernels. Each must be caught by the quick built-in suites' own cases."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import ml_dtypes
import numpy as np
from numpy.lib.stride_tricks import as_strided

from opsuite.backends.array_code import KERNELS
from tests.opsuite.kernels.sound import one_by_one, wide
from tests.opsuite.kernels.tensor_cores import truncate
from tests.opsuite.support import backend_of, elements, judge, problem_of, suite


@dataclass(frozen=True)
class Mutant:
    kind: str
    op: str
    fault: str  # what the judge must report, among any others
    make: Callable  # gives a kernel with fresh state
    name: str
    only: dict  # the mutant is tried on the cases with these keys

    def problems(self):
        """The smallest first, since one that catches the mutant is enough."""
        cases = [case for name in ("edge", "known-bugs", "smoke") for case in suite(name) if case.op == self.op]
        cases = [case for case in cases if all(_has(case, key, value) for key, value in self.only.items())]
        return [problem_of(case) for case in sorted(cases, key=elements)]

    def first_catch(self, problems):
        """The first result that has the mutant's fault, or None."""
        results = (judge(backend_of(self.op, self.make()), problem.case) for problem in problems)
        return next((result for result in results if self.fault in (result.status, *result.faults)), None)


def _has(case, key, value):
    """`...` stands for any value but the default."""
    return key in case.canonical if value is ... else (vars(case) | case.params)[key] == value


MUTANTS = []


def mutant(kind, op, fault="wrong_value", *, stateful=False, **only):
    def register(function):
        make = function if stateful else lambda: function
        MUTANTS.append(Mutant(kind, op, fault, make, function.__name__, only))
        return function

    return register


def right(op, out, *inputs, **params):
    """What the sound array code gives, before it is rounded to the output's dtype."""
    shape = (out[0] if isinstance(out, tuple) else out).shape
    return np.asarray(KERNELS[op](np, shape, *(a if a.dtype.kind in "iub" else wide(a) for a in inputs), **params))


def memory(array, before=0, after=0):
    """The elements that follow the array's first in memory, as a C pointer sees them."""
    first = as_strided(array, (2,), (-before * array.itemsize,))[1:]
    return as_strided(first, (before + array.size + after,), (array.itemsize,))


def as_if_contiguous(array):
    return memory(array).reshape(array.shape)


# Indices are narrowed to 16 bits here, so that they wrap at a size that a test can afford.
@mutant("index overflow", "relu")
def read_offset_wraps(x, *, out):
    out[...] = np.maximum(x.ravel()[np.arange(x.size).astype(np.uint16)], 0).reshape(x.shape)


@mutant("index overflow", "softmax", "unwritten_output")
def row_offset_wraps(x, *, out, axis):
    memory(out)[np.arange(x.size).astype(np.uint16)] = right("softmax", out, x, axis=axis).ravel()


@mutant("index overflow", "sum")
def count_wraps(x, *, out, axis):
    out[...] = np.take(wide(x), range(x.shape[axis] % 2**16), axis).sum(axis)


@mutant("one bad algorithm", "conv2d")
def flips_the_filter(x, w, *, out, **params):
    out[...] = right("conv2d", out, x, w[..., ::-1, ::-1], **params)


@mutant("one bad algorithm", "conv1d.wgrad", "unwritten_output")
def adds_to_its_output(x, dy, *, out, **params):
    out += right("conv1d.wgrad", out, x, dy, **params).astype(out.dtype)


@mutant("one bad algorithm", "conv2d.wgrad")
def forgets_the_last_sample(x, dy, *, out, **params):
    keep = slice(None, -1 if len(x) > 4 else None)
    out[...] = right("conv2d.wgrad", out, x[keep], dy[keep], **params)


@mutant("channels-last", "batch_norm.inference", layout="channels_last")
def ignores_the_inputs_layout(x, *vectors, out, eps):
    out[...] = right("batch_norm.inference", out, as_if_contiguous(x), *vectors, eps=eps)


@mutant("channels-last", "max_pool2d", layout="channels_last")
def ignores_the_outputs_layout(x, *, out, **params):
    as_if_contiguous(out)[...] = right("max_pool2d", out, x, **params)


@mutant("channels-last", "max_pool2d", "error", layout="channels_last")
def runs_out_of_shared_memory(x, *, out, **params):
    if x.shape[1] > 256:
        raise RuntimeError("too many resources requested for launch")
    out[...] = right("max_pool2d", out, x, **params)


@mutant("padding semantics", "avg_pool2d", "wrong_shape")
def keeps_a_window_in_the_padding(x, *, out, **params):
    axes = zip(x.shape[2:], params["kernel"], params["stride"], params["padding"], strict=True)
    size = [(math.ceil if params["ceil_mode"] else math.floor)((n + 2 * p - k) / s) + 1 for n, k, s, p in axes]
    return right("avg_pool2d", np.empty((*x.shape[:2], *size)), x, **params).astype(x.dtype)


@mutant("padding semantics", "avg_pool2d")
def always_counts_padding(x, *, out, **params):
    out[...] = right("avg_pool2d", out, x, **params | {"count_include_pad": True})


@mutant("padding semantics", "max_pool2d")
def pads_with_zeros(x, *, out, padding, **params):
    padded = np.pad(x, [(0, 0), (0, 0), *((p, p) for p in padding)])
    out[...] = right("max_pool2d", out, padded, padding=(0, 0), **params)


@mutant("padding semantics", "max_pool2d")
def drops_dilation(x, *, out, **params):
    out[...] = right("max_pool2d", out, x, **params | {"dilation": (1, 1)})


@mutant("padding semantics", "conv2d")
def swaps_the_paddings(x, w, *, out, padding, **params):
    out[...] = right("conv2d", out, x, w, padding=padding[::-1], **params)


@mutant("padding semantics", "lrn")
def centres_an_even_window_early(x, *, out, **params):
    out[...] = right("lrn", out, x[:, ::-1], **params)[:, ::-1]


@mutant("16-bit accumulator", "sum", dtype="float16")
def sums_in_float16(x, *, out, axis):
    out[...] = one_by_one(np.moveaxis(x, axis, -1)) if x.size else 0


@mutant("16-bit accumulator", "matmul", dtype="float16")
def multiplies_in_float16(a, b, *, out):
    out[...] = one_by_one(a[..., :, None, :] * b.swapaxes(-1, -2)[..., None, :, :]) if a.size else 0


@mutant("16-bit accumulator", "matmul", dtype="bfloat16")
def keeps_split_k_parts_in_bfloat16(a, b, *, out):
    half = a.shape[-1] // 2
    parts = (wide(a[..., k]) @ wide(b[..., k, :]) for k in (slice(half), slice(half, None)))
    out[...] = sum(wide(part.astype(a.dtype)) for part in parts)


@mutant("16-bit accumulator", "softmax", dtype="float16")
def sums_the_denominator_in_float16(x, *, out, axis):
    if x.size:
        powers = np.exp(wide(x) - wide(x).max(axis, keepdims=True))
        out[...] = powers / np.expand_dims(one_by_one(np.moveaxis(powers.astype(x.dtype), axis, -1)), axis)


@mutant("16-bit accumulator", "cross_entropy", dtype="float16")
def totals_the_losses_in_float16(logits, targets, *, out, reduction):
    losses = right("cross_entropy", out, logits, targets, reduction="none")
    total = np.float16(losses.sum())
    out[...] = losses if reduction == "none" else total if reduction == "sum" else wide(total) / losses.size


@mutant("16-bit accumulator", "rms_norm", dtype="float16")
def squares_in_float16(x, weight, *, out, eps):
    out[...] = wide(x) / np.sqrt(wide(x * x).mean(-1, keepdims=True) + eps) * wide(weight)


def tf32(x):
    return truncate((np.array(x, np.float32).view(np.int32) + (1 << 12)).view(np.float32), 10)


@mutant("TF32", "matmul", dtype="float32")
def tf32_product(a, b, *, out, **params):
    out[...] = right("matmul", out, tf32(a), tf32(b), **params)


@mutant("TF32", "matmul", dtype="float32")
def tf32_long_product(a, b, *, out, **params):
    long = a.shape[-2 if params["transpose_a"] else -1] >= 8192
    out[...] = right("matmul", out, *(map(tf32, (a, b)) if long else (a, b)), **params)


@mutant("TF32", "conv2d", dtype="float32")
def tf32_convolution(x, w, *, out, **params):
    out[...] = right("conv2d", out, tf32(x), tf32(w), **params)


@mutant("TF32", "attention", dtype="float32")
def tf32_attention(q, k, v, *, out, causal):
    out[...] = right("attention", out, q, k, tf32(v), causal=causal)


@mutant("TF32", "matmul", dtype="tf32", values="normal")
def bfloat16_passed_off_as_tf32(a, b, *, out, **params):
    out[...] = right("matmul", out, a.astype(ml_dtypes.bfloat16), b.astype(ml_dtypes.bfloat16), **params)


@mutant("TF32", "log_softmax", dtype="float64")
def float32_passed_off_as_float64(x, *, out, axis):
    out[...] = right("log_softmax", out, x.astype(np.float32), axis=axis)


@mutant("grid limit", "softmax", "unwritten_output")
def stops_at_65535_rows(x, *, out, axis):
    rows = slice(65535 if x.ndim > 1 else None)
    out[rows] = right("softmax", out, x, axis=axis)[rows]


@mutant("grid limit", "batch_norm.inference", "error")
def refuses_to_launch(x, *vectors, out, eps):
    if len(x) > 65535:
        raise RuntimeError("invalid configuration argument")
    out[...] = right("batch_norm.inference", out, x, *vectors, eps=eps)


@mutant("tile remainder", "matmul")
def drops_the_last_partial_tile(a, b, *, out):
    whole = a.shape[-1] // 8 * 8
    out[...] = wide(a[..., :whole]) @ wide(b[..., :whole, :])


@mutant("tile remainder", "sum", dtype="bfloat16")
def drops_the_last_of_over_65536_terms(x, *, out, axis):
    out[...] = np.take(wide(x), range(x.shape[axis] - (x.shape[axis] > 65536)), axis).sum(axis)


@mutant("tile remainder", "matmul", dtype="float16")
def drops_one_split_k_part_in_128(a, b, *, out, **params):
    inner = np.moveaxis(a := wide(a), -2 if params["transpose_a"] else -1, 0)
    inner[: len(inner) // 128 if len(inner) >= 8192 else 0] = 0
    out[...] = right("matmul", out, a, b, **params)


@mutant("tile remainder", "attention")
def leaves_the_last_key_tile_unmasked(q, k, v, *, out, causal):
    k, v = (np.pad(t, [(0, 0), (0, 0), (0, -t.shape[2] % 16), (0, 0)]) for t in (k, v))
    out[...] = right("attention", out, q, k, v, causal=causal)


@mutant("tile remainder", "softmax", dtype="float16")
def zeroes_the_tail_of_a_wide_row(x, *, out, axis):
    out[...] = right("softmax", out, x, axis=axis)
    if x.shape[-1] > 32768:
        out[..., -1] = 0


@mutant("tile remainder", "relu", "out_of_bounds", layout="contiguous")
def stores_a_whole_last_vector(x, *, out):
    memory(out, after=-x.size % 4)[...] = np.pad(np.maximum(x, 0).ravel(), (0, -x.size % 4))


@mutant("unwritten output", "conv2d.dgrad", "unwritten_output")
def skips_pixels_that_no_window_reads(dy, w, *, out, **params):
    dx = right("conv2d.dgrad", out, dy, w, **params)
    np.copyto(out, dx.astype(out.dtype), where=dx != 0)


@mutant("unwritten output", "layer_norm.backward", "unwritten_output")
def forgets_the_bias_gradient(x, weight, bias, dy, *, out, eps):
    out[0][...], out[1][...], _ = KERNELS["layer_norm.backward"](np, (), *map(wide, (x, weight, bias, dy)), eps=eps)


@mutant("unwritten output", "tanh", "unwritten_output")
def skips_one_element_in_a_million(x, *, out):
    np.copyto(out, right("tanh", out, x).astype(out.dtype), where=np.arange(x.size).reshape(x.shape) != 765_432)


@mutant("non-contiguous", "sigmoid", layout="strided")
def ignores_input_strides(x, *, out):
    out[...] = right("sigmoid", out, as_if_contiguous(x))


@mutant("non-contiguous", "silu", "out_of_bounds", layout="strided")
def clears_the_gaps_of_its_output(x, *, out):
    memory(out, after=out.size - 1)[...] = 0
    out[...] = right("silu", out, x)


@mutant("misaligned", "rms_norm", layout="misaligned")
def rounds_the_address_down(x, weight, *, out, eps):
    before = x.__array_interface__["data"][0] % 16 // x.itemsize
    out[...] = right("rms_norm", out, memory(x, before)[: x.size].reshape(x.shape), weight, eps=eps)


@mutant("empty batch", "conv2d", "error")
def raises_on_an_empty_batch(x, w, *, out, **params):
    x.reshape(len(x), -1)
    out[...] = right("conv2d", out, x, w, **params)


@mutant("empty batch", "conv2d.wgrad", "unwritten_output")
def returns_early_on_an_empty_batch(x, dy, *, out, **params):
    if len(x):
        out[...] = right("conv2d.wgrad", out, x, dy, **params)


@mutant("memory", "gelu", "out_of_bounds", layout="contiguous")
def writes_just_before_its_output(x, *, out, approximate):
    out[...] = right("gelu", out, x, approximate=approximate)
    memory(out, before=1)[0] = 0


@mutant("memory", "sum", "out_of_bounds", layout="contiguous")
def multiplies_a_stray_read_by_zero(x, *, out, axis):
    out[...] = right("sum", out, x, axis=axis) + 0 * wide(memory(x, after=1)[-1])


@mutant("memory", "softmax", "out_of_bounds", layout="contiguous")
def takes_a_stray_element_into_the_maximum(x, *, out, axis):
    if x.size:
        powers = np.exp(wide(x) - np.fmax(wide(x).max(axis, keepdims=True), wide(memory(x, after=1)[-1])))
        out[...] = powers / powers.sum(axis, keepdims=True)


@mutant("memory", "log_softmax", "input_modified")
def shifts_its_input_in_place(x, *, out, axis):
    out[...] = right("log_softmax", out, x, axis=axis)
    x -= x.max(axis, keepdims=True, initial=-np.inf)


@mutant("state", "layer_norm", "unstable", stateful=True)
def caches_its_first_answer():
    answers = []

    def kernel(x, weight, bias, *, out, eps):
        answers.append(right("layer_norm", out, x, weight, bias, eps=eps))
        out[...] = answers[0]

    return kernel


@mutant("state", "matmul", "unstable", stateful=True)
def loses_an_update_on_every_third_call():
    calls = itertools.count(1)

    def kernel(a, b, *, out, **params):
        out[...] = right("matmul", out, a, b, **params)
        if next(calls) % 3 == 0:
            memory(out)[:1] = 0

    return kernel


@mutant("state", "sum", "unstable", stateful=True)
def never_clears_its_accumulator():
    total = 0

    def kernel(x, *, out, axis):
        nonlocal total
        out[...] = total = total + right("sum", out, x, axis=axis)

    return kernel


@mutant("numerics", "softmax")
def does_not_subtract_the_maximum(x, *, out, axis):
    out[...] = np.exp(wide(x)) / np.exp(wide(x)).sum(axis, keepdims=True)


@mutant("numerics", "layer_norm", dtype="float32")
def takes_the_variance_in_one_pass(x, weight, bias, *, out, eps):
    mean = x.mean(-1, keepdims=True)
    out[...] = (x - mean) / np.sqrt((x * x).mean(-1, keepdims=True) - mean * mean + eps) * weight + bias


@mutant("numerics", "layer_norm")
def divides_the_variance_of_a_long_row_by_n_minus_one(x, weight, bias, *, out, eps):
    variance = wide(x).var(-1, ddof=x.shape[-1] >= 4096, keepdims=True)
    out[...] = (wide(x) - wide(x).mean(-1, keepdims=True)) / np.sqrt(variance + eps) * wide(weight) + wide(bias)


@mutant("numerics", "rms_norm", dtype="bfloat16")
def adds_eps_outside_the_root(x, weight, *, out, eps):
    out[...] = wide(x) / (np.sqrt((wide(x) ** 2).mean(-1, keepdims=True)) + eps) * wide(weight)


@mutant("numerics", "gelu", dtype="float32")
def always_uses_the_tanh_form(x, *, out, approximate):
    out[...] = right("gelu", out, x, approximate="tanh")


@mutant("numerics", "bce_with_logits")
def takes_the_log_of_a_sigmoid(logits, targets, *, out, reduction):
    p, t = 1 / (1 + np.exp(-wide(logits))), wide(targets)
    losses = -(t * np.log(p) + (1 - t) * np.log(1 - p))
    out[...] = losses if reduction == "none" else getattr(losses, reduction)()


@mutant("numerics", "sigmoid")
def is_slightly_off_in_one_element_in_a_million(x, *, out):
    out[...] = right("sigmoid", out, x) * np.where(np.arange(x.size).reshape(x.shape) == 765_432, 1 + 1e-5, 1)


@mutant("special values", "relu")
def turns_nan_into_zero(x, *, out):
    out[...] = np.fmax(x, 0)


@mutant("special values", "max_pool2d")
def clamps_infinity(x, *, out, **params):
    out[...] = np.minimum(right("max_pool2d", out, x, **params), float(ml_dtypes.finfo(x.dtype).max))


@mutant("special values", "relu", dtype="float16")
def flushes_float16_subnormals(x, *, out):
    out[...] = np.where(x < np.finfo(np.float16).smallest_normal, 0, x)


@mutant("semantics", "max_pool2d.backward", values="shifted", dtype="bfloat16")
def gives_every_tie_the_whole_gradient(x, dy, *, out, **params):
    y = right("max_pool2d", dy, x, **params)
    padded = np.pad(wide(x), [(0, 0), (0, 0), (1, 3), (1, 3)])
    dx = np.zeros_like(padded)
    for i, j in np.ndindex(y.shape[2:]):
        window = np.s_[:, :, 2 * i : 2 * i + 3, 2 * j : 2 * j + 3]
        dx[window] += (padded[window] == y[:, :, i, j, None, None]) * wide(dy)[:, :, i, j, None, None]
    out[...] = dx[:, :, 1:-3, 1:-3]


@mutant("semantics", "attention")
def interleaves_grouped_heads(q, k, v, *, out, causal):
    k, v = (np.tile(t, (1, q.shape[1] // t.shape[1], 1, 1)) for t in (k, v))
    out[...] = right("attention", out, q, k, v, causal=causal)
