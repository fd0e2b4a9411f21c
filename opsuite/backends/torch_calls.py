"""Each op as a PyTorch call."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.nn import functional

from opsuite.backend import Launch, Operands
from opsuite.dtypes import Array
from opsuite.errors import Unsupported
from opsuite.problem import Problem

# Operators that only move or allocate, and so say nothing of the implementation.
_PLUMBING = frozenset(
    [
        "_reshape_alias",
        "_to_copy",
        "_unsafe_view",
        "alias",
        "as_strided",
        "as_strided_",
        "clone",
        "contiguous",
        "copy_",
        "detach",
        "empty",
        "empty_like",
        "empty_strided",
        "expand",
        "fill_",
        "flatten",
        "item",
        "_local_scalar_dense",
        "narrow",
        "new_empty",
        "new_empty_strided",
        "new_zeros",
        "_nnpack_available",
        "permute",
        "reshape",
        "resize_",
        "resize_as_",
        "resolve_conj",
        "result_type",
        "select",
        "slice",
        "squeeze",
        "t",
        "to",
        "transpose",
        "unsqueeze",
        "view",
        "zero_",
        "zeros",
        "zeros_like",
    ]
)


def _matmul(a: Array, b: Array, transpose_a: bool, transpose_b: bool) -> Array:
    return torch.matmul(a.mT if transpose_a else a, b.mT if transpose_b else b)


def _attention(q: Array, k: Array, v: Array, causal: bool) -> Array:
    return functional.scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=q.shape[1] != k.shape[1])


def _pool(name: str, x: Array, kernel: tuple[int, ...], **params: Any) -> Array:
    return getattr(functional, name)(x, kernel, **params)


_CONVOLUTIONS = ("conv1d", "conv2d", "conv3d", "conv_transpose2d", "conv_transpose3d")

FORWARD: dict[str, Callable[..., Array]] = {
    **{name: getattr(functional, name) for name in (*_CONVOLUTIONS, "relu", "gelu", "silu", "cross_entropy")},
    **{name: partial(_pool, name) for name in ("max_pool2d", "max_pool3d", "avg_pool2d", "avg_pool3d")},
    "lrn": functional.local_response_norm,
    "bce_with_logits": functional.binary_cross_entropy_with_logits,
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "softmax": lambda x, axis: torch.softmax(x, axis),
    "log_softmax": lambda x, axis: torch.log_softmax(x, axis),
    "sum": lambda x, axis: torch.sum(x, axis),
    "layer_norm": lambda x, weight, bias, eps: functional.layer_norm(x, weight.shape, weight, bias, eps),
    "rms_norm": lambda x, weight, eps: functional.rms_norm(x, weight.shape, weight, eps),
    "batch_norm": lambda x, weight, bias, eps: functional.batch_norm(x, None, None, weight, bias, True, eps=eps),
    "batch_norm.inference": lambda x, w, b, mean, variance, eps: functional.batch_norm(
        x, mean, variance, w, b, eps=eps
    ),
    "matmul": _matmul,
    "attention": _attention,
}


def refuse_what_pytorch_lacks(problem: Problem) -> None:
    family, params, on_cpu = problem.op.name.partition(".")[0], problem.case.params, not torch.cuda.is_available()
    if "pool" in family and any(
        pad > kernel // 2 for pad, kernel in zip(params["padding"], params["kernel"], strict=True)
    ):
        raise Unsupported("PyTorch pads a pool by at most half its kernel")
    if "pool" in family and problem.inputs[0].shape[1] == 0:
        raise Unsupported("PyTorch's pools need at least one channel")
    if family == "avg_pool3d" and any(map(int.__lt__, problem.inputs[0].shape[2:], params["kernel"])):
        raise Unsupported("PyTorch's avg_pool3d needs an image as large as the kernel, whatever the padding")
    if family == "lrn" and params["size"] % 2 == 0:
        raise Unsupported("PyTorch centres an even window one channel earlier than cuDNN and ONNX, which lrn follows")
    pools_in_3d = family == "avg_pool3d" or (family == "lrn" and len(problem.inputs[0].shape) > 3)
    if pools_in_3d and on_cpu and problem.dtype.storage.itemsize == 2:
        raise Unsupported("PyTorch has no 16-bit avg_pool3d on the CPU, which its lrn also uses")


def bind(problem: Problem, operands: Operands) -> Launch:
    name, params = problem.op.name, problem.case.params
    if name in FORWARD:
        return partial(FORWARD[name], *operands.inputs, **params)

    family, _, direction = name.partition(".")
    given = {placement.name: array.detach() for placement, array in zip(problem.inputs, operands.inputs, strict=True)}
    dy = given.pop("dy")
    if direction != "backward":
        # A convolution is linear, so the operand that is left out matters only for its shape and layout.
        given = {key: given.get(key, torch.zeros_like(operands.outputs[0])) for key in ("x", "w")}
    wanted = [given[placement.name.removeprefix("d")].requires_grad_() for placement in problem.outputs]
    y = FORWARD[family](*given.values(), **params)
    if not y.requires_grad:
        raise Unsupported(f"PyTorch records no gradient for this {family}")
    return partial(torch.autograd.grad, y, wanted, dy, retain_graph=True)


def implementation_of(launch: Launch) -> str:
    """The innermost operators that did the work, such as `aten::cudnn_convolution`."""
    with torch.autograd.profiler.profile(use_kineto=True) as profile:
        launch()

    def works(event: Any) -> bool:
        return bool(event.name.startswith("aten::") and event.name.removeprefix("aten::") not in _PLUMBING)

    def names_a_library(event: Any) -> bool:
        return any(hint in event.name for hint in ("cudnn", "mkldnn", "slow_conv", "native_", "_attention"))

    def innermost(event: Any) -> list[str]:
        inner = [name for child in event.cpu_children for name in innermost(child)]
        if names_a_library(event) and works(event):
            return [name for name in inner if "_attention" in name or "conv" in name] or [event.name]
        return inner or ([event.name] if works(event) else [])

    roots = [event for event in profile.function_events if event.cpu_parent is None]
    return ", ".join(dict.fromkeys(name for root in roots for name in innermost(root))) or "no operator: only views"
