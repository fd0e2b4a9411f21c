"""Products with a bias, an activation, groups or scales, and quantisation."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from opsuite.backends.array_code.dense import _flip
from opsuite.backends.array_code.pointwise import gelu, silu
from opsuite.backends.array_code.windows import _conv
from opsuite.numerics.dtypes import Array
from opsuite.spec.schema import Shape

_RANGES = {"float8_e4m3fn": (-448, 448), "float8_e5m2": (-57344, 57344), "int8": (-128, 127)}


def _rows(x: Array) -> Array:
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


def _linear(xp: Any, shape: Shape, x: Array, w: Array, *, bias: Array | None) -> Array:
    y = xp.matmul(_rows(x), w.T).reshape(shape)
    return y if bias is None else y + bias


def _linear_backward(xp: Any, shape: Shape, x: Array, w: Array, dy: Array, *, bias: Array | None) -> Any:
    dbias = [] if bias is None else [_rows(dy).sum(axis=0)]
    return xp.matmul(_rows(dy), w).reshape(shape), xp.matmul(_rows(dy).T, _rows(x)), *dbias


def _fused_conv(xp: Any, shape: Shape, x: Array, w: Array, bias: Array, *, activation: str, **params: Any) -> Array:
    y = _conv(xp, shape, x, w, **params) + bias[:, None, None]
    if activation == "gelu":
        return gelu(xp, shape, y, approximate="none")
    return xp.maximum(y, 0) if activation == "relu" else silu(xp, shape, y) if activation == "silu" else y


def _spans(offs: Array) -> list[slice]:
    return [slice(*ends) for ends in pairwise([0, *offs.tolist()])]


def _grouped(xp: Any, _: Shape, a: Array, b: Array, offs: Array, *, transpose_b: bool, **__: Any) -> Array:
    return xp.concatenate([xp.matmul(a[rows], _flip(b[n], transpose_b)) for n, rows in enumerate(_spans(offs))])


def _grouped_backward(xp: Any, shape: Shape, *inputs: Array, transpose_b: bool, **_: Any) -> Any:
    a, b, offs, dy = inputs
    db = xp.stack([xp.matmul(a[rows].T, dy[rows]) for rows in _spans(offs)])
    return _grouped(xp, shape, dy, b, offs, transpose_b=not transpose_b), _flip(db, transpose_b)


def _per_element(xp: Any, scale: Array, shape: Shape, scaling: str) -> Array:
    for axis in {"block": [1], "tile": [0, 1]}.get(scaling, []):
        scale = xp.repeat(scale, 128, axis=axis)
    return scale[: shape[0], : shape[1]]


def _peaks(xp: Any, x: Array, scaling: str) -> Array:
    peaks = abs(x)
    if scaling in ("tensor", "row"):
        return peaks.max(axis=1 if scaling == "row" else None, keepdims=True)
    for _ in range(2 if scaling == "tile" else 1):
        peaks = xp.pad(peaks, [(0, 0), (0, -peaks.shape[1] % 128)]).reshape(peaks.shape[0], -1, 128).max(axis=2)
        peaks = peaks.T if scaling == "tile" else peaks
    return peaks


def _quantize(xp: Any, shape: Shape, x: Array, *given: Array, quant_dtype: str, scaling: str, static: bool) -> Any:
    lowest, highest = _RANGES[quant_dtype]
    scale = given[0] if static else _peaks(xp, x, scaling) / highest
    y = xp.clip(x / _per_element(xp, xp.where(scale == 0, 1, scale), shape, scaling), lowest, highest)
    y = xp.rint(y) if quant_dtype == "int8" else y
    return y if static else (y, scale)


def _dequantize(xp: Any, shape: Shape, x: Array, scale: Array, *, quant_dtype: str, scaling: str) -> Array:
    return x * _per_element(xp, scale, shape, scaling)


def _scaled_mm(xp: Any, shape: Shape, *inputs: Array, scaling: str, bias: Array | None, **_: Any) -> Array:
    a, b, scale_a, scale_b = inputs
    if a.dtype.kind == "i":  # float64 holds an int32 sum exactly
        a, b = a.astype("float64"), b.astype("float64")
    width = 128 if scaling == "block" else a.shape[1]
    scale_b = xp.repeat(scale_b, 128, axis=0)[: shape[1]] if scaling == "block" else scale_b
    y = xp.zeros(shape, scale_a.dtype)
    for block, start in enumerate(range(0, a.shape[1], width)):
        products = xp.matmul(a[:, start : start + width], b[:, start : start + width].T).astype(y.dtype)
        y += products * scale_a[:, block, None] * scale_b[:, block]
    return y if bias is None else y + bias


KERNELS: dict[str, Callable[..., Any]] = {
    "linear": _linear,
    "linear.backward": _linear_backward,
    "fused_conv2d": _fused_conv,
    "grouped_mm": _grouped,
    "grouped_mm.backward": _grouped_backward,
    "quantize": _quantize,
    "dequantize": _dequantize,
    "scaled_mm": _scaled_mm,
}
