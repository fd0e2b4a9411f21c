"""Convolutions, pooling and LRN. PyTorch pads both ends alike, so other padding is added first."""

from typing import Any

from opsuite.backends.torch_code.call import TorchCall
from opsuite.cases.problem import Problem
from opsuite.numerics.dtypes import Array
from opsuite.spec.schema import Shape


def padded(torch: Any, x: Array, start: Shape, end: Shape, value: float = 0.0) -> Array:
    sides = [side for pair in zip(start[::-1], end[::-1], strict=True) for side in pair]
    return torch.nn.functional.pad(x, sides, value=value)


def conv(torch: Any, x: Array, w: Array, *, padding: Shape, padding_end: Shape, **params: Any) -> Array:
    convolve = getattr(torch.nn.functional, f"conv{x.ndim - 2}d")
    if padding_end == padding:
        return convolve(x, w, padding=padding, **params)
    return convolve(padded(torch, x, padding, padding_end), w, **params)


def conv_transpose(torch: Any, x: Array, w: Array, *, padding: Shape, padding_end: Shape, **params: Any) -> Array:
    convolve = getattr(torch.nn.functional, f"conv_transpose{x.ndim - 2}d")
    if padding_end == padding:
        return convolve(x, w, padding=padding, **params)
    kept = (slice(start, -end or None) for start, end in zip(padding, padding_end, strict=True))
    return convolve(x, w, **params)[(..., *kept)]


def max_pool(torch: Any, x: Array, *, kernel: Shape, padding: Shape, padding_end: Shape, **params: Any) -> Array:
    pool = getattr(torch.nn.functional, f"max_pool{len(kernel)}d")
    if padding_end == padding:
        return pool(x, kernel, padding=padding, **params)
    # Only the end is padded by hand. The first of equal values takes the gradient, and that must be a real pixel.
    x = padded(torch, x, (0,) * len(kernel), padding_end, -torch.inf)
    axes = zip(x.shape[2:], padding, kernel, params["dilation"], params["stride"], strict=True)
    kept = (slice((size + pad - d * (k - 1) - 1) // s + 1) for size, pad, k, d, s in axes)
    return pool(x, kernel, padding=padding, **params)[(..., *kept)]


def avg_pool(torch: Any, x: Array, *, kernel: Shape, padding: Shape, padding_end: Shape, **params: Any) -> Array:
    pool = getattr(torch.nn.functional, f"avg_pool{len(kernel)}d")
    if padding_end == padding:
        return pool(x, kernel, padding=padding, **params)
    if params["count_include_pad"]:
        return pool(padded(torch, x, padding, padding_end), kernel, **params)
    totals, counts = (
        pool(padded(torch, each, padding, padding_end), kernel, divisor_override=1, **params)
        for each in (
            x.to(torch.promote_types(x.dtype, torch.float32)),
            torch.ones((1, 1, *x.shape[2:]), device=x.device),
        )
    )
    return (totals / counts).to(x.dtype)


def adaptive_avg_pool(torch: Any, x: Array, *, output_size: Shape) -> Array:
    return getattr(torch.nn.functional, f"adaptive_avg_pool{len(output_size)}d")(x, output_size)


def _pool_refusal(torch: Any, problem: Problem) -> str | None:
    params = problem.case.params
    if any(pad > kernel // 2 for pad, kernel in zip(params["padding"], params["kernel"], strict=True)):
        return "PyTorch pads a pool by at most half its kernel"
    if params["ceil_mode"] and params["padding_end"] != params["padding"]:
        return "PyTorch's ceil_mode needs equal padding at both ends"
    return "PyTorch's pools need at least one channel" if problem.inputs[0].shape[1] == 0 else None


def _avg_pool3d_refusal(torch: Any, problem: Problem) -> str | None:
    if any(map(int.__lt__, problem.inputs[0].shape[2:], problem.case.params["kernel"])):
        return "PyTorch's avg_pool3d needs an image as large as the kernel, whatever the padding"
    return _pool_refusal(torch, problem) or _16_bit_refusal(torch, problem)


def _lrn_refusal(torch: Any, problem: Problem) -> str | None:
    if problem.case.params["size"] % 2 == 0:
        return "PyTorch centres an even window one channel earlier than cuDNN and ONNX, which lrn follows"
    return _16_bit_refusal(torch, problem) if len(problem.inputs[0].shape) > 3 else None


def _16_bit_refusal(torch: Any, problem: Problem) -> str | None:
    lacking = problem.dtype.storage.itemsize == 2 and not torch.cuda.is_available()
    return "PyTorch has no 16-bit avg_pool3d on the CPU, which its lrn also uses" if lacking else None


CALLS = {
    **{f"conv{rank}d": TorchCall(conv) for rank in (1, 2, 3)},
    **{f"conv_transpose{rank}d": TorchCall(conv_transpose) for rank in (2, 3)},
    "max_pool2d": TorchCall(max_pool, _pool_refusal),
    "max_pool3d": TorchCall(max_pool, _pool_refusal),
    "avg_pool2d": TorchCall(avg_pool, _pool_refusal),
    "avg_pool3d": TorchCall(avg_pool, _avg_pool3d_refusal),
    "adaptive_avg_pool2d": TorchCall(adaptive_avg_pool),
    "adaptive_avg_pool3d": TorchCall(adaptive_avg_pool),
    "lrn": TorchCall(lambda torch, x, **params: torch.nn.functional.local_response_norm(x, **params), _lrn_refusal),
}
