"""Products with a bias, an activation, groups or scales, and quantisation."""

from typing import Any

from opsuite.backends.torch_code.call import TorchCall
from opsuite.backends.torch_code.windows import conv
from opsuite.cases.problem import Problem
from opsuite.numerics.dtypes import Array


def fused_conv2d(torch: Any, x: Array, w: Array, bias: Array, *, activation: str, **params: Any) -> Array:
    y = conv(torch, x, w, bias=bias, **params)
    return y if activation == "none" else getattr(torch.nn.functional, activation)(y)


def grouped_mm(torch: Any, a: Array, b: Array, offs: Array, *, transpose_b: bool, **_: Any) -> Array:
    return torch._grouped_mm(a, b.mT if transpose_b else b, offs.contiguous())


def _grouped_mm_refusal(torch: Any, problem: Problem) -> str | None:
    if problem.dtype.name == "float64":
        return "torch._grouped_mm has no float64"
    a, b, _, *dy = problem.inputs
    sizes = (a.shape[1], *b.shape[1:])
    if any(size * a.storage.itemsize % 16 for size in sizes) or problem.case.layout != "contiguous":
        return "torch._grouped_mm needs packed matrices whose rows start on multiples of 16 bytes"
    return "torch._grouped_mm's gradient needs at least one row" if dy and not a.shape[0] else None


def _loops_over_groups(torch: Any, problem: Problem) -> str | None:
    fused = problem.dtype.name == "bfloat16" and torch.cuda.is_available() and torch.cuda.get_device_capability()[0] > 8
    return None if fused else "torch._grouped_mm reads the offsets back to the host, except in bfloat16 from Hopper on"


def scaled_mm(
    torch: Any, a: Array, b: Array, scale_a: Array, scale_b: Array, *, out_dtype: str, bias: Array | None, **params: Any
) -> Array:
    dtype = getattr(torch, out_dtype)
    if a.dtype == torch.int8:
        y = torch._int_mm(a, b.T) * scale_a * scale_b.T
        return (y if bias is None else y + bias).to(dtype)
    if params["scaling"] == "block":  # it wants the scales by columns
        scale_a = scale_a.T.contiguous().T
    return torch._scaled_mm(a, b.T, scale_a, scale_b.T, bias, out_dtype=dtype, use_fast_accum=params["use_fast_accum"])


def _scaled_mm_refusal(torch: Any, problem: Problem) -> str | None:
    case, (rows, inner), columns = problem.case, problem.inputs[0].shape, problem.inputs[1].shape[0]
    is_int, scaling = case.params["quant_dtype"] == "int8", case.params["scaling"]
    capability = torch.cuda.get_device_capability() if torch.cuda.is_available() else None
    wide = problem.dtype.storage.itemsize > 2
    rules = [
        (case.dtype == "float64", "PyTorch applies scales in float32"),
        (
            case.layout not in ("contiguous", "channels_last"),
            "PyTorch's quantised products need packed, aligned tensors",
        ),
        (scaling == "block" and (is_int or capability != (9, 0)), "PyTorch has block scales only for FP8 on Hopper"),
    ]
    if capability and is_int:
        rules.append((rows <= 16 or inner % 8 or columns % 8, "torch._int_mm needs over 16 rows, and multiples of 8"))
    elif capability:
        rules += [
            (capability < (8, 9), "this GPU has no FP8"),
            (inner % 16 or columns % 16, "torch._scaled_mm needs multiples of 16"),
            (scaling == "block" and (inner % 512 or rows % 4), "torch._scaled_mm's block scales need multiples of 4"),
            (case.params["bias"] and (wide or scaling == "block"), "torch._scaled_mm takes no bias in this mode"),
            (scaling == "block" and case.params["use_fast_accum"], "block scales rule out fast accumulation"),
            (scaling == "row" and case.dtype != "bfloat16", "torch._scaled_mm gives only bfloat16 with row scales"),
        ]
    return next((reason for applies, reason in rules if applies), None)


def _per_element(scale: Array, x: Array, scaling: str) -> Array:
    for axis in {"block": [1], "tile": [0, 1]}.get(scaling, []):
        scale = scale.repeat_interleave(128, axis)
    return scale[: x.shape[0], : x.shape[1]]


def quantize(torch: Any, x: Array, *given: Array, quant_dtype: str, scaling: str, static: bool) -> Any:
    """Quantise in the steps that PyTorch's users write, since it has no single call for this."""
    dtype, wide = getattr(torch, quant_dtype), x.to(torch.promote_types(x.dtype, torch.float32))
    limits = torch.finfo(dtype) if dtype.is_floating_point else torch.iinfo(dtype)
    if static:
        (scale,) = given
    elif scaling in ("tensor", "row"):
        scale = wide.abs().amax((0, 1) if scaling == "tensor" else 1, keepdim=True) / limits.max
    else:
        height = 128 if scaling == "tile" else 1
        padded = torch.nn.functional.pad(wide.abs(), (0, -x.shape[1] % 128, 0, -x.shape[0] % height))
        scale = padded.unflatten(1, (-1, 128)).unflatten(0, (-1, height)).amax((1, 3)) / limits.max
    y = (wide / _per_element(torch.where(scale == 0, 1, scale), x, scaling)).clamp(limits.min, limits.max)
    y = (y if dtype.is_floating_point else y.round()).to(dtype)
    return y if static else (y, scale.float())


def dequantize(torch: Any, x: Array, scale: Array, *, out_dtype: str, quant_dtype: str, scaling: str) -> Array:
    dtype = getattr(torch, out_dtype)
    return (x.to(torch.promote_types(dtype, torch.float32)) * _per_element(scale, x, scaling)).to(dtype)


CALLS = {
    "linear": TorchCall(lambda torch, x, w, bias: torch.nn.functional.linear(x, w, bias)),
    "fused_conv2d": TorchCall(fused_conv2d),
    "grouped_mm": TorchCall(grouped_mm, _grouped_mm_refusal, uncapturable=_loops_over_groups),
    "scaled_mm": TorchCall(scaled_mm, _scaled_mm_refusal, takes_out_dtype=True),
    "quantize": TorchCall(quantize),
    "dequantize": TorchCall(dequantize, takes_out_dtype=True),
}
