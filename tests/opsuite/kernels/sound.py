"""Right kernels that round differently from ours. The judge must pass them all."""

import math
from functools import partial

import numpy as np

from opsuite import Backend, Unsupported
from opsuite.backends.array_code import KERNELS, bind
from opsuite.backends.backend import LibraryBackend
from opsuite.spec.plan import Plan
from tests.opsuite.kernels.tensor_cores import CHIPS

_rng = np.random.default_rng(0)


def one_by_one(terms):
    return np.cumsum(terms, axis=-1, dtype=terms.dtype)[..., -1]


def backwards(terms):
    return one_by_one(terms[..., ::-1])


def as_atomics_land(terms):
    return one_by_one(terms[..., _rng.permutation(terms.shape[-1])])


def in_blocks(terms, size):
    padded = np.pad(terms, [(0, 0)] * (terms.ndim - 1) + [(0, -terms.shape[-1] % size)])
    return padded.reshape(*terms.shape[:-1], padded.shape[-1] // size, size)


def in_warp_lanes(terms):
    return one_by_one(in_blocks(terms, 32).swapaxes(-1, -2)).sum(axis=-1)


class Reordered:
    """Stands in for NumPy in the array code, with every sum and matrix product taken in another order."""

    def __init__(self, add, matmul=None):
        self._matmul = matmul or (lambda a, b: add(a[..., :, None, :] * b.swapaxes(-1, -2)[..., None, :, :]))

        class Array(np.ndarray):
            def sum(self, axis=None, keepdims=False):
                plain = np.asarray(self)
                shape = plain.sum(axis=axis, keepdims=keepdims).shape
                axes = np.atleast_1d(np.arange(plain.ndim) if axis is None else axis).astype(int)
                if plain.size == 0:
                    return np.zeros(shape, plain.dtype).view(Array)
                terms = np.moveaxis(plain, axes, range(-len(axes), 0)).reshape(math.prod(shape), -1)
                return add(terms).reshape(shape).view(Array)

        self.array_type = Array

    def matmul(self, a, b):
        if a.size == 0 or b.size == 0:
            return np.matmul(a, b)
        return self._matmul(np.asarray(a), np.asarray(b)).view(self.array_type)

    def full(self, *arguments):
        return np.full(*arguments).view(self.array_type)

    def zeros(self, *arguments):
        return np.zeros(*arguments).view(self.array_type)

    def __getattr__(self, name):
        return getattr(np, name)


def reordered(name, library_for):
    backend = LibraryBackend(name)

    @backend.planner(*(op for op in KERNELS if not op.startswith(("relu", "gelu", "geglu", "silu", "sigmoid", "tanh"))))
    def plan(problem):
        if problem.case.params.get("activation") == "gelu":
            raise Unsupported("the array code asks CuPy for erf unless its library is NumPy itself")
        library = library_for(problem)

        def bind_reordered(operands):
            inputs = tuple(array.view(library.array_type) for array in operands.inputs)
            return bind(library, problem, type(operands)(inputs, operands.outputs, operands.workspace))

        yield Plan(name, bind_reordered)

    return backend


def on_tensor_cores(chip, problem):
    core = CHIPS[chip].get(problem.dtype.name)
    if not core or not any(word in problem.op.name for word in ("conv", "matmul", "attention", "linear", "grouped_mm")):
        raise Unsupported("no work for tensor cores")
    return Reordered(in_warp_lanes, core.matmul)


def wide(x):
    return x.astype(np.float64 if x.dtype == np.float64 else np.float32)


other_formulas = Backend("other formulas")


@other_formulas.kernel("softmax")
def softmax_in_the_cases_dtype(x, *, axis):
    if x.size == 0:
        return x.copy()
    powers = np.exp(x - x.max(axis=axis, keepdims=True))
    return (wide(powers) / wide(powers).sum(axis=axis, keepdims=True)).astype(x.dtype)


@other_formulas.kernel("log_softmax")
def minus_log_sum_exp(x, *, out, axis):
    peak = wide(x).max(axis=axis, keepdims=True, initial=-np.inf)
    out[...] = wide(x) - (peak + np.log(np.exp(wide(x) - peak).sum(axis=axis, keepdims=True)))


@other_formulas.kernel("layer_norm")
def welford(x, weight, bias, *, out, eps):
    mean, squares = np.zeros((2, *x.shape[:-1]), wide(x).dtype)
    for count, column in enumerate(np.moveaxis(wide(x), -1, 0), start=1):
        step = column - mean
        mean = mean + step / count
        squares = squares + step * (column - mean)
    scale = 1 / np.sqrt(squares / x.shape[-1] + eps)
    out[...] = (wide(x) * scale[..., None] - (mean * scale)[..., None]) * wide(weight) + wide(bias)


@other_formulas.kernel("rms_norm")
def rounded_before_the_weight(x, weight, *, eps):
    return (wide(x) / np.sqrt(np.mean(wide(x) ** 2, axis=-1, keepdims=True) + eps)).astype(x.dtype) * weight


@other_formulas.kernel("tanh")
def tanh_from_exp(x, *, out):
    out[...] = 1 - 2 / (np.exp(2 * wide(x)) + 1)


@other_formulas.kernel("silu")
def silu_from_exp2(x, *, out):
    out[...] = wide(x) / (1 + np.exp2(wide(x) * -math.log2(math.e)))


@other_formulas.kernel("attention")
def flash(q, k, v, *, out, causal):
    """Online softmax over tiles of keys, with the scaled queries and the weights rounded to the case's dtype."""
    k, v = (wide(np.repeat(t, q.shape[1] // k.shape[1], axis=1)) for t in (k, v))
    scaled = wide((wide(q) / math.sqrt(q.shape[-1])).astype(q.dtype))
    peak, total, y = np.full_like(scaled[..., :1], -np.inf), 0, 0
    for start in range(0, k.shape[2], 16):
        scores = scaled @ k[:, :, start : start + 16].swapaxes(-1, -2)
        if causal:
            scores[..., start + np.arange(scores.shape[-1]) > np.arange(q.shape[2])[:, None]] = -np.inf
        new_peak = np.maximum(peak, scores.max(axis=-1, keepdims=True))
        weights, decay, peak = np.exp(scores - new_peak), np.exp(peak - new_peak), new_peak
        total = total * decay + weights.sum(axis=-1, keepdims=True)
        y = y * decay + wide(weights.astype(q.dtype)) @ v[:, :, start : start + 16]
    out[...] = y / total


def max_pool_gradient(share):
    """`share` turns a window's mask of tied maxima into each pixel's part of the gradient."""

    def kernel(x, dy, *, out, kernel, stride, padding, dilation, ceil_mode):
        dx = np.zeros_like(wide(x))
        for i, j in np.ndindex(dy.shape[2:]):
            reach = (n * stride[a] - padding[a] + dilation[a] * np.arange(kernel[a]) for a, n in enumerate((i, j)))
            rows, columns = (r[(r >= 0) & (r < size)] for r, size in zip(reach, x.shape[2:], strict=True))
            window = wide(x[:, :, rows[:, None], columns])
            if window.size:
                tied = (window == window.max(axis=(2, 3), keepdims=True)) | np.isnan(window)
                parts = share(tied.reshape(*x.shape[:2], -1)).reshape(window.shape)
                dx[:, :, rows[:, None], columns] += parts * wide(dy)[:, :, i, j, None, None]
        out[...] = dx

    return kernel


other_formulas.kernel("max_pool2d.backward")(max_pool_gradient(lambda tied: tied / tied.sum(-1, keepdims=True)))
last_tie = Backend("last tie wins")
last_tie.kernel("max_pool2d.backward")(
    max_pool_gradient(lambda tied: tied & (np.cumsum(tied, -1) == tied.sum(-1, keepdims=True)))
)


def flushing(op):
    def kernel(x, *more, out, **params):
        flushed = np.where(np.abs(wide(x)) < np.finfo(wide(x).dtype).smallest_normal, 0, wide(x))
        out[...] = KERNELS[op](np, out.shape, flushed, *map(wide, more), **params)

    return kernel


flush_to_zero = Backend("flush to zero")
for selecting in ("relu", "relu.backward", "max_pool2d", "max_pool2d.backward"):
    flush_to_zero.kernel(selecting)(flushing(selecting))


def padded_for_transform(x, padding, stride, dilation, groups):
    if (stride, dilation, groups) != ((1, 1), (1, 1), 1) or x.size == 0:
        raise Unsupported("transforms take plain convolutions")
    return np.pad(wide(x), [(0, 0), (0, 0), *((p, p) for p in padding)])


fft = Backend("FFT")


@fft.kernel("conv2d", transform=True)
def fft_conv(x, w, *, out, **params):
    image = padded_for_transform(x, **params)
    spectrum = np.einsum("nchw,kchw->nkhw", np.fft.fft2(image), np.fft.fft2(wide(w), image.shape[2:]).conj())
    out[...] = np.fft.ifft2(spectrum).real[:, :, : out.shape[2], : out.shape[3]]


@fft.kernel("conv2d.dgrad", transform=True)
def fft_dgrad(dy, w, *, out, **params):
    size, (top, left) = padded_for_transform(np.zeros_like(out), **params).shape[2:], params["padding"]
    spectrum = np.einsum("nkhw,kchw->nchw", np.fft.fft2(wide(dy), size), np.fft.fft2(wide(w), size))
    out[...] = np.fft.ifft2(spectrum).real[:, :, top : top + out.shape[2], left : left + out.shape[3]]


@fft.kernel("conv2d.wgrad", transform=True)
def fft_wgrad(x, dy, *, out, **params):
    image = padded_for_transform(x, **params)
    spectrum = np.einsum("nchw,nkhw->kchw", np.fft.fft2(image), np.fft.fft2(wide(dy), image.shape[2:]).conj())
    out[...] = np.fft.ifft2(spectrum).real[:, :, : out.shape[2], : out.shape[3]]


winograd = Backend("Winograd")


@winograd.kernel("conv2d", transform=True)
def winograd_4x4(x, w, *, out, **params):
    """F(4×4, 3×3) by Toom-Cook at 0, ±1, ±2 and infinity, with its transformed operands in the case's dtype."""
    image = np.pad(padded_for_transform(x, **params), [(0, 0), (0, 0), (0, 4), (0, 4)])
    if w.shape[2:] != (3, 3):
        raise Unsupported("3×3 filters only")
    evaluate = {n: np.vstack([np.vander([0, 1, -1, 2, -2], n, increasing=True), np.eye(n)[-1]]) for n in (3, 4, 6)}
    g, a, b = (m.astype(image.dtype) for m in (evaluate[3], evaluate[4], np.linalg.inv(evaluate[6])))
    filters = wide((g @ wide(w) @ g.T).astype(x.dtype))
    for i, j in np.ndindex(-(-out.shape[2] // 4), -(-out.shape[3] // 4)):
        tile = wide((b.T @ image[:, :, 4 * i : 4 * i + 6, 4 * j : 4 * j + 6] @ b).astype(x.dtype))
        target = out[:, :, 4 * i : 4 * i + 4, 4 * j : 4 * j + 4]
        target[...] = (a.T @ np.einsum("nchw,kchw->nkhw", tile, filters) @ a)[..., : target.shape[2], : target.shape[3]]


TENSOR_CORES = {chip: reordered(f"{chip} tensor cores", partial(on_tensor_cores, chip)) for chip in CHIPS}

SOUND = [
    *(
        reordered(add.__name__.replace("_", " "), lambda _, add=add: Reordered(add))
        for add in (one_by_one, backwards, as_atomics_land, in_warp_lanes)
    ),
    *TENSOR_CORES.values(),
    other_formulas,
    last_tie,
    flush_to_zero,
    fft,
    winograd,
]
