"""Norms.

Batch norm's vectors are float32 beside 16-bit data. `add_rms_norm` may normalise the sum before or after it is
rounded to the case's dtype. Group norm takes batch × channels × any further axes.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from opsuite.numerics.bounded import Bounded
from opsuite.spec.op import Op, Role, Signature, Sizes, Tensor, longest_axis, require, require_rank, with_gradient
from opsuite.spec.schema import Param, Shape, format_shape

Axes = tuple[int, ...]

LONGEST_RUNNING_MEAN = 2048  # values that one thread folds into a mean before threads are combined


def _standardise(x: Bounded, axes: Axes, eps: float) -> tuple[Bounded, Bounded]:
    """Normalise x to mean 0 and variance 1. Also returns the scale, 1 / √(variance + eps)."""
    mean, dtype = x.mean(axes), x.arithmetic.dtype
    if dtype.storage.itemsize == 2:
        # Coarse inputs repeat, and a running mean then rounds the same way at every update.
        updates = min(math.prod(x.shape[axis] for axis in axes), LONGEST_RUNNING_MEAN)
        mean = mean.loosened(updates / 2 * dtype.accumulator_roundoff * np.abs(mean.value))
    deviation = (x - mean.value).cancelling(mean.value)
    # An error in the mean shifts every deviation alike, so it reaches the variance only squared.
    variance = (deviation * deviation).mean(axes).loosened(mean.bound**2)
    scale = (variance + eps) ** -0.5
    return deviation.loosened(mean.bound) * scale, scale


def _rms_scale(x: Bounded, eps: float) -> Bounded:
    return ((x * x).mean(-1) + eps) ** -0.5


def _sum_of_products(a: Bounded, dy: Bounded, axes: Axes) -> Bounded:
    return a.dot(lambda p, q: np.sum(p * q, axis=axes), dy, math.prod(a.shape[axis] for axis in axes))


def _projection(weighted: Bounded, unit: Bounded, axes: Axes) -> Bounded:
    """The part of a gradient along the normalised input, which a kernel may take from its stored output."""
    terms, dtype = weighted * unit, unit.arithmetic.dtype
    if dtype.storage.itemsize > 2:
        return unit * terms.mean(axes)
    # The output's roundings are independent, so they add in quadrature.
    sizes, count = np.abs(terms.value), math.prod(terms.shape[axis] for axis in axes)
    lost = np.minimum(np.sum(sizes, axis=axes, keepdims=True), 3 * np.sqrt(np.sum(sizes**2, axis=axes, keepdims=True)))
    return unit.stored() * terms.mean(axes).loosened(dtype.roundoff * lost / max(count, 1))


def _gradients(
    x: Bounded, weight: Bounded, dy: Bounded, eps: float, over: Axes, shared: Axes
) -> tuple[Bounded, Bounded, Bounded]:
    """The gradients of x, weight and bias. Statistics are taken `over` some axes; weights are `shared` along others."""
    unit, scale = _standardise(x, over, eps)
    weighted = dy * weight
    dx = (weighted - weighted.mean(over) - _projection(weighted, unit, over)) * scale
    return dx, _sum_of_products(unit.stored(), dy, shared), dy.sum(shared).moved(np.ravel)


def _row_signature(parameters: tuple[str, ...], x: Shape, eps: float) -> Signature:
    split = longest_axis(x, list(range(len(x) - 1)))
    inputs = (Tensor("x", x, split=split, reduced=(-1,)), *(Tensor(name, x[-1:], "weight") for name in parameters))
    return Signature(inputs, (Tensor("y", x, split=split),), 8 * math.prod(x))


def _leading_axes(x: Bounded) -> Axes:
    return tuple(range(len(x.shape) - 1))


def _layer_norm(x: Bounded, weight: Bounded, bias: Bounded, eps: float) -> Bounded:
    return (_standardise(x, (-1,), eps)[0].stored() * weight).stored() + bias


def _layer_norm_backward(x: Bounded, weight: Bounded, bias: Bounded, dy: Bounded, eps: float) -> tuple[Bounded, ...]:
    return _gradients(x, weight, dy, eps, over=(-1,), shared=_leading_axes(x))


def _rms_norm(x: Bounded, weight: Bounded, eps: float) -> Bounded:
    return (x * _rms_scale(x, eps)).stored() * weight


def _rms_norm_backward(x: Bounded, weight: Bounded, dy: Bounded, eps: float) -> tuple[Bounded, Bounded]:
    scale = _rms_scale(x, eps)
    unit, weighted = x * scale, dy * weight
    dx = (weighted - _projection(weighted, unit, (-1,))) * scale
    return dx, _sum_of_products(unit.stored(), dy, _leading_axes(x))


def _add_rms_signature(x: Shape, eps: float) -> Signature:
    plain = _row_signature(("weight",), x, eps)
    (x_tensor, weight), (y,) = plain.inputs, plain.outputs
    residual = Tensor("residual", x, split=y.split)
    return Signature((x_tensor, residual, weight), (y, replace(y, name="total")), 9 * math.prod(x))


def _add_rms_norm(x: Bounded, residual: Bounded, weight: Bounded, eps: float) -> tuple[Bounded, Bounded]:
    total = x + residual
    return _rms_norm(total.stored(), weight, eps), total


def _add_rms_norm_backward(
    x: Bounded, residual: Bounded, weight: Bounded, dy: Bounded, dtotal: Bounded, eps: float
) -> tuple[Bounded, ...]:
    through_norm, dweight = _rms_norm_backward((x + residual).stored(), weight, dy, eps)
    dx = through_norm.stored() + dtotal
    return dx, dx, dweight


def _group_signature(x: Shape, groups: int, eps: float) -> Signature:
    require_rank("x", x, 3, or_more=True)
    require(0 not in x[1:], "x", f"{format_shape(x)} has empty groups; only the batch may be empty")
    require(x[1] % groups == 0, "groups", f"{groups} does not divide the {x[1]} channels of x")
    vectors = (Tensor(name, (x[1],), "weight") for name in ("weight", "bias"))
    inputs = (Tensor("x", x, split=0, reduced=tuple(range(1, len(x)))), *vectors)
    return Signature(inputs, (Tensor("y", x, split=0),), 8 * math.prod(x))


def _by_group(groups: int, tensor: Bounded) -> Bounded:
    """Reshape to batch × groups × channels per group × pixels. A vector counts as one sample of one pixel."""
    batch, channels, *image = tensor.shape if len(tensor.shape) > 1 else (1, *tensor.shape)
    return tensor.moved(lambda array: array.reshape(batch, groups, channels // groups, math.prod(image)))


def _group_norm(x: Bounded, weight: Bounded, bias: Bounded, groups: int, eps: float) -> Bounded:
    grouped, weight, bias = (_by_group(groups, tensor) for tensor in (x, weight, bias))
    y = (_standardise(grouped, (2, 3), eps)[0].stored() * weight).stored() + bias
    return y.cancelling(bias.value).moved(lambda array: array.reshape(x.shape))


def _group_norm_backward(
    x: Bounded, weight: Bounded, bias: Bounded, dy: Bounded, groups: int, eps: float
) -> tuple[Bounded, ...]:
    grouped, weight, dy = (_by_group(groups, tensor) for tensor in (x, weight, dy))
    dx, dweight, dbias = _gradients(grouped, weight, dy, eps, over=(2, 3), shared=(0, 3))
    return dx.moved(lambda array: array.reshape(x.shape)), dweight.moved(np.ravel), dbias


def _group_space(sizes: Sizes, groups: int, eps: float) -> dict[str, Shape]:
    channels = groups * sizes.size("channels", least=1)
    image = (size or 1 for size in sizes.shape("image", most_rank=3))
    return {"x": (sizes.size("batch"), channels, *image)}


def _batch_signature(x: Shape, eps: float, *, training: bool) -> Signature:
    require_rank("x", x, 2, or_more=True)
    per_channel: dict[str, Role] = {"weight": "weight", "bias": "weight"}
    if training:
        require(x[0] * math.prod(x[2:]) != 1, "x", "training needs more than one value per channel")
    else:
        per_channel |= {"mean": "weight", "variance": "variance"}
    parameters = (Tensor(name, (x[1],), role, split=0, wide=True) for name, role in per_channel.items())
    flops = (8 if training else 2) * math.prod(x)
    reduced = (0, *range(2, len(x))) if training else ()
    return Signature((Tensor("x", x, split=1, reduced=reduced), *parameters), (Tensor("y", x, split=1),), flops)


def _along_channels(x: Bounded, *vectors: Bounded) -> list[Bounded]:
    shape = (1, x.shape[1], *(1 for _ in x.shape[2:]))
    return [vector.moved(lambda array: array.reshape(shape)) for vector in vectors]


def _all_but_channels(x: Bounded) -> Axes:
    return (0, *range(2, len(x.shape)))


def _batch_norm(x: Bounded, weight: Bounded, bias: Bounded, eps: float) -> Bounded:
    weight, bias = _along_channels(x, weight, bias)
    return (_standardise(x, _all_but_channels(x), eps)[0] * weight + bias).cancelling(bias.value)


def _batch_norm_backward(x: Bounded, weight: Bounded, bias: Bounded, dy: Bounded, eps: float) -> tuple[Bounded, ...]:
    axes = _all_but_channels(x)
    return _gradients(x, _along_channels(x, weight)[0], dy, eps, over=axes, shared=axes)


def _batch_norm_inference(x: Bounded, *per_channel: Bounded, eps: float) -> Bounded:
    weight, bias, mean, variance = _along_channels(x, *per_channel)
    return ((x - mean).cancelling(mean.value) * (variance + eps) ** -0.5 * weight + bias).cancelling(bias.value)


_EPS = {"eps": Param("float", 1e-5, minimum=0)}
_ROWS, _IMAGES = [{"x": [32, 256]}], [{"x": [4, 16, 8, 8], "layout": "channels_last"}]
_LAYER = Op(
    "layer_norm",
    ("x",),
    _EPS,
    partial(_row_signature, ("weight", "bias")),
    _layer_norm,
    "Layer norm on the last axis",
    smoke=_ROWS,
)
_RMS = Op(
    "rms_norm", ("x",), _EPS, partial(_row_signature, ("weight",)), _rms_norm, "RMS norm on the last axis", smoke=_ROWS
)
_BATCH = Op(
    "batch_norm",
    ("x",),
    _EPS,
    partial(_batch_signature, training=True),
    _batch_norm,
    "Batch norm in training",
    smoke=_IMAGES,
)
_INFERENCE = Op(
    "batch_norm.inference",
    ("x",),
    _EPS,
    partial(_batch_signature, training=False),
    _batch_norm_inference,
    "Batch norm with given statistics",
    smoke=_IMAGES,
)
_ADD_RMS = Op(
    "add_rms_norm",
    ("x",),
    _EPS,
    _add_rms_signature,
    _add_rms_norm,
    "RMS norm of x + residual, and that sum",
    smoke=_ROWS,
)
_GROUP = Op(
    "group_norm",
    ("x",),
    {"groups": Param("int", 1, minimum=1), **_EPS},
    _group_signature,
    _group_norm,
    "Group norm",
    _group_space,
    smoke=[{"x": [4, 16, 8, 8], "groups": 4}],
)

OPS = [
    *with_gradient(_BATCH, _batch_norm_backward, "x", "weight", "bias"),
    _INFERENCE,
    *with_gradient(_LAYER, _layer_norm_backward, "x", "weight", "bias"),
    *with_gradient(_RMS, _rms_norm_backward, "x", "weight"),
    *with_gradient(_ADD_RMS, _add_rms_norm_backward, "x", "residual", "weight"),
    *with_gradient(_GROUP, _group_norm_backward, "x", "weight", "bias"),
]
