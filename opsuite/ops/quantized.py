"""FP8 and int8.

A quantised matrix stands for its elements times their float32 scales. `scaling` says which elements share a scale: the
whole `tensor`, a `row`, a `block` of 128 along a row, or a `tile` of 128 × 128. Scales always have two axes, and the
last block or tile may be partial. The case's dtype is that of the unquantised side.

`quantize` divides by the scale, rounds to nearest and saturates, which for int8 is at −128 and 127. It computes each
scale as the largest magnitude over the format's largest number. Elements that are all zero may get any scale from 0 to
1, and must stay zero. With `static`, the scales are a second input instead of an output.

`scaled_mm` is a × bᵀ + bias, so that both operands have their inner axis last, as tensor cores need. With `block`
scaling, `a` has blocks and `b` has tiles. With `float8_e5m2`, `b` is still `float8_e4m3fn`, as in training. FP8 sums
must move from the tensor cores to float32 every 128 products, unless the case says `use_fast_accum`.
"""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from opsuite.numerics.accumulation import sum_error
from opsuite.numerics.bounded import FUNCTION, Bounded
from opsuite.numerics.dtypes import DTYPES, TENSOR_DTYPES, Array
from opsuite.ops.layers import bias_of, biased
from opsuite.spec.op import Expected, Op, Signature, Sizes, Tensor, require, require_rank
from opsuite.spec.schema import Param, Shape

BLOCK = 128
_LARGEST = {"float8_e4m3fn": 448.0, "float8_e5m2": 57344.0, "int8": 127.0}
_SCALE = DTYPES["float32"]


def _extents(shape: Shape, scaling: str) -> Shape:
    """The rows and columns that share a scale."""
    rows, columns = (max(size, 1) for size in shape)
    return {"tensor": (rows, columns), "row": (1, columns), "block": (1, BLOCK), "tile": (BLOCK, BLOCK)}[scaling]


def _scales(name: str, shape: Shape, scaling: str, splits: bool = True) -> Tensor:
    counts = tuple(-(-size // extent) for size, extent in zip(shape, _extents(shape, scaling), strict=True))
    split = 0 if splits and scaling in ("row", "block") else None
    return Tensor(name, (1, 1) if scaling == "tensor" else counts, "variance", split, dtype="float32")


def _spread(scales: Array, shape: Shape, scaling: str) -> Array:
    """Each element's scale."""
    height, width = map(min, _extents(shape, scaling), shape)
    return np.repeat(np.repeat(scales, height, axis=0), width, axis=1)[: shape[0], : shape[1]]


def _peaks(x: Array, scaling: str) -> Array:
    """The largest magnitude among the elements that share each scale."""
    (rows, columns), (height, width) = x.shape, map(min, _extents(x.shape, scaling), x.shape)
    padded = np.pad(np.abs(x), [(0, -rows % height), (0, -columns % width)])
    return np.max(padded.reshape(-(-rows // height), height, -1, width), axis=(1, 3))


def _require_matrix(key: str, shape: Shape) -> None:
    require_rank(key, shape, 2)
    require(shape[1] > 0, key, "needs at least one column")


def _quantize_signature(x: Shape, quant_dtype: str, scaling: str, static: bool) -> Signature:
    _require_matrix("x", x)
    require(x[0] > 0, "x", "needs at least one row")
    scale = _scales("scale", x, scaling)
    split = 0 if static and scaling == "tensor" else scale.split
    given = Tensor("x", x, split=split, reduced=() if static else (1,) if scale.split == 0 else (0, 1))
    y, build = Tensor("y", x, split=split, dtype=quant_dtype), partial(_build_quantize, quant_dtype, scaling)
    inputs, outputs = ((given, scale), (y,)) if static else ((given,), (y, scale))
    return Signature(inputs, outputs, 2 * math.prod(x), build_inputs=build)


def _build_quantize(
    quant_dtype: str, scaling: str, rng: np.random.Generator, drawn: Mapping[str, Array]
) -> dict[str, Array]:
    """Add a row of zeros, as padding gives. For static scaling, choose scales that saturate every other group."""
    x = drawn["x"].copy()
    x[1:-1][:1] = 0
    if "scale" not in drawn:
        return {"x": x}
    peaks = _peaks(np.where(np.isfinite(x), x.astype(np.float32), 0), scaling)
    headroom = rng.uniform(0.5, 0.8, peaks.shape) * (1 + 2 * (np.arange(peaks.size).reshape(peaks.shape) % 2))
    return {"x": x, "scale": np.where(peaks > 1e-6, peaks, 1) * headroom / _LARGEST[quant_dtype]}


def _quantize(x: Bounded, *given: Bounded, quant_dtype: str, scaling: str, static: bool) -> tuple[Expected, ...]:
    largest, is_int = _LARGEST[quant_dtype], quant_dtype == "int8"
    scale = given[0].value if static else _peaks(x.value, scaling) / largest
    zero = scale == 0
    # A kernel's maximum may skip NaN, and the reciprocal of a subnormal scale overflows.
    unusable = ~np.isfinite(scale) | (~zero & (scale < _SCALE.flushed_below))
    value = np.clip(x.value / _spread(np.where(zero, 1.0, scale), x.shape, scaling), -largest - is_int, largest)
    # A value near a rounding boundary may go either way, given the error of two divisions.
    error = 2 * FUNCTION * _SCALE.roundoff * np.abs(value) + is_int / 2
    free = _spread(unusable, x.shape, scaling) | np.isnan(x.value)
    y = Expected(Bounded(np.where(free, 0.0, value), x.arithmetic, error), free, saturates=True)
    scales = Bounded(np.where(zero, 0.5, scale), x.arithmetic, FUNCTION * _SCALE.roundoff * scale)
    return (y,) if static else (y, Expected(scales, unusable, leeway=zero * 0.5))


def _dequantize_signature(x: Shape, quant_dtype: str, scaling: str) -> Signature:
    _require_matrix("x", x)
    split, storage = None if scaling == "tile" else 0, TENSOR_DTYPES[quant_dtype].storage

    def any_finite_code(rng: np.random.Generator, drawn: Mapping[str, Array]) -> dict[str, Array]:
        codes = np.arange(256, dtype=np.uint8).view(storage)
        codes = codes[np.isfinite(codes.astype(np.float32))]
        return {"x": codes[rng.integers(len(codes), size=x, dtype=np.uint8 if len(codes) < 256 else np.uint16)]}

    inputs = (Tensor("x", x, split=split, dtype=quant_dtype), _scales("scale", x, scaling))
    return Signature(inputs, (Tensor("y", x, split=split),), math.prod(x), build_inputs=any_finite_code)


def _dequantize(x: Bounded, scale: Bounded, quant_dtype: str, scaling: str) -> Bounded:
    return x * scale.exact(_spread(scale.value, x.shape, scaling))


def _matrix_space(sizes: Sizes, **_: Any) -> dict[str, Shape]:
    return {"x": (sizes.size("rows", least=1), sizes.size("columns", least=1))}


def _scaling_of_b(scaling: str) -> str:
    return "tile" if scaling == "block" else scaling


def _mm_signature(
    a: Shape, b: Shape, quant_dtype: str, scaling: str, use_fast_accum: bool, bias: Shape | None
) -> Signature:
    _require_matrix("a", a)
    _require_matrix("b", b)
    require(a[1] == b[1], "b", f"must be columns × inner, and the inner size of a is {a[1]}")
    is_int = quant_dtype == "int8"
    require(not is_int or a[1] < 2**17, "a", "2^17 or more int8 products can overflow an int32 sum")
    require(not (is_int and use_fast_accum), "use_fast_accum", "applies only to FP8")
    inputs = (
        Tensor("a", a, split=0, dtype=quant_dtype),
        Tensor("b", b, "weight", dtype="int8" if is_int else "float8_e4m3fn", reduced=(1,)),
        _scales("scale_a", a, scaling),
        _scales("scale_b", b, _scaling_of_b(scaling), splits=False),
        *bias_of(bias, b[0]),
    )

    def modest_scales(rng: np.random.Generator, drawn: Mapping[str, Array]) -> dict[str, Array]:
        """Shrink the scales, because int8 inputs fill their range and the sums would overflow float16."""
        return {name: drawn[name] / 128 for name in ("scale_a", "scale_b")}

    y, flops = Tensor("y", (a[0], b[0]), split=0), 2 * math.prod(a) * b[0]
    return Signature(inputs, (y,), flops, build_inputs=modest_scales if is_int else None)


def _scaled_mm(*inputs: Bounded, quant_dtype: str, scaling: str, use_fast_accum: bool, bias: Bounded | None) -> Bounded:
    a, b, scale_a, scale_b = inputs
    operands = "int8" if quant_dtype == "int8" else "fp8_fast_accum" if use_fast_accum else "fp8"
    width, height = _extents(a.shape, scaling)[1], _extents(b.shape, _scaling_of_b(scaling))[0]
    column_scales = np.repeat(scale_b.value, height, axis=0)[: b.shape[0]]
    starts = range(0, a.shape[1], width)
    total: Array = 0.0
    error, magnitude = total, total
    for block, start in enumerate(starts):
        left, right = (tensor.exact(tensor.value[:, start : start + width]) for tensor in (a, b))
        products = left.dot(lambda rows, columns: rows @ columns.T, right, left.shape[1], operands)
        # The first rounding is that of an int32 sum, and the others are of the two scales.
        part = products * 1.0 * scale_a.value[:, block, None] * column_scales[:, block]
        total, error, magnitude = total + part.value, error + part.bound, magnitude + np.abs(part.value)
    error = error + sum_error(len(starts), total, magnitude, a.arithmetic.dtype.accumulator_roundoff)
    return biased(Bounded(total, a.arithmetic, error), bias, len(starts))


def _mm_space(sizes: Sizes, quant_dtype: str, use_fast_accum: bool, **_: Any) -> dict[str, Any]:
    rows, inner, columns = sizes.size("rows"), sizes.size("inner", least=1), sizes.size("columns", least=1)
    return {
        "a": (rows, min(inner, 2**17 - 1)),
        "b": (columns, min(inner, 2**17 - 1)),
        "use_fast_accum": use_fast_accum and quant_dtype != "int8",
        "bias": (columns,) if sizes.small("bias", least=0) else None,
    }


def _params(*scalings: str) -> dict[str, Param]:
    return {
        "quant_dtype": Param("choice", "float8_e4m3fn", choices=tuple(_LARGEST)),
        "scaling": Param("choice", "tensor", choices=("tensor", "row", "block", *scalings)),
    }


_TRIED: dict[str, tuple[str, ...]] = {"dtype": ("float32", "float16", "bfloat16")}
_MATRIX = {"dtype": "bfloat16", "x": [33, 320]}
_MATRICES = [_MATRIX, _MATRIX | {"scaling": "block"}, _MATRIX | {"scaling": "row", "quant_dtype": "int8"}]
_PRODUCT = {"dtype": "bfloat16", "a": [32, 512], "b": [256, 512]}

OPS = [
    Op(
        "quantize",
        ("x",),
        _params("tile") | {"static": Param("bool", False)},
        _quantize_signature,
        _quantize,
        "To FP8 or int8, with scales",
        _matrix_space,
        smoke=[*_MATRICES, _MATRIX | {"static": True}],
        tried=_TRIED,
    ),
    Op(
        "dequantize",
        ("x",),
        _params("tile"),
        _dequantize_signature,
        _dequantize,
        "From FP8 or int8",
        _matrix_space,
        smoke=_MATRICES,
        tried=_TRIED | {"values": ("normal",)},
    ),
    Op(
        "scaled_mm",
        ("a", "b"),
        _params() | {"use_fast_accum": Param("bool", False), "bias": Param("shape", optional=True)},
        _mm_signature,
        _scaled_mm,
        "Matrix product in FP8 or int8, with scales",
        _mm_space,
        smoke=[
            _PRODUCT,
            _PRODUCT | {"scaling": "block"},
            _PRODUCT | {"scaling": "row", "quant_dtype": "int8", "bias": [256]},
        ],
        tried=_TRIED,
    ),
]
