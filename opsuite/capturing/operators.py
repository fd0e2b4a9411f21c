"""PyTorch's operators as cases.

A mapper takes a call's outputs by position and its arguments by name. It yields a `Proposal` for each case, and a
phrase for each further thing that the call did. A case may be a part of a call, but never something else or more.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from opsuite.capturing.calls import Seen, Unmappable
from opsuite.capturing.fitting import Proposal

Parts = Iterator[Proposal | str]
Mapper = Callable[..., Parts]

_REDUCTIONS = ("none", "mean", "sum")  # by ATen's number
_POOL_PARAMS = {"padding", "dilation", "ceil_mode", "count_include_pad"}
_FORWARD_UNSEEN = "its eps is unknown, as the forward pass ran outside the block or its saved tensors were moved"


def _refuse(applies: object, reason: str) -> None:
    if applies:
        raise Unmappable(reason)


def _spatial(numbers: Any) -> Any:
    """PyTorch lets a list of one stand for every axis."""
    return numbers[0] if isinstance(numbers, tuple) and len(numbers) == 1 else numbers


def _convolution_case(direction: str, tensors: dict[str, Any], **call: Any) -> Proposal:
    rank, transposed = len(call["weight"].shape) - 2, call["transposed"]
    params = {key: _spatial(call[key]) for key in ("stride", "padding", "dilation", *["output_padding"] * transposed)}
    if transposed and rank == 1:
        # PyTorch too runs it on an image one pixel high.
        rank, tensors = 2, {name: seen.with_axis(2) for name, seen in tensors.items()}
        params = {key: (0 if "padding" in key else 1, number) for key, number in params.items()}
    _refuse(rank > 3, "no op convolves in more than three dimensions")
    op = f"conv{'_transpose' * transposed}{rank}d{direction}"
    return Proposal(op, tensors, params | {"groups": call["groups"]}, call["precision"])


def _convolution(y: Seen, /, **call: Any) -> Parts:
    yield _convolution_case("", {"x": call["input"], "w": call["weight"], "y": y}, **call)
    if call["bias"]:
        yield "adding the bias"


def _convolution_backward(dx: Seen | None, dw: Seen | None, _: Seen | None, /, **call: Any) -> Parts:
    given = {"x": call["input"], "w": call["weight"], "dy": call["grad_output"]}
    of_x, of_w, of_bias = call["output_mask"]
    _refuse(not (of_x or of_w), "it gives only the gradient of the bias")
    if of_x:
        yield _convolution_case(".dgrad", given | {"dx": dx}, **call)
    if of_w:
        yield _convolution_case(".wgrad", given | {"dw": dw}, **call)
    if of_bias:
        yield "the gradient of the bias"


def _product(left: str, right: str, y: Seen, /, **call: Any) -> Parts:
    _refuse(call.get("alpha", 1) != 1, "it scales the product")
    tensors, params = {"y": y}, {}
    for name, seen in (("a", call[left]), ("b", call[right])):
        by_columns = not seen.is_contiguous and seen.strides[-2] == 1 and seen.shape[-2] > 1
        tensors[name], params[f"transpose_{name}"] = seen.transposed() if by_columns else seen, by_columns
    yield Proposal("matmul", tensors, params, call["precision"])
    if call.get("beta", 0) != 0:
        yield "adding the bias"
    if "use_gelu" in call:
        yield "the fused activation"


def _sum(y: Seen, /, **call: Any) -> Parts:
    x = call["self"]
    _refuse(not x.shape, "it sums one number")
    axes = sorted(axis % len(x.shape) for axis in call.get("dim") or range(len(x.shape)))
    _refuse(axes[-1] - axes[0] >= len(axes), "it sums along axes that are not neighbours")
    tensors = {"x": x.merged(axes[0], len(axes)), "y": y.without_axes(axes) if call.get("keepdim") else y}
    yield Proposal("sum", tensors, {"axis": axes[0]})


def _axis_or_approximation(call: dict[str, Any]) -> dict[str, Any]:
    return {ours: call[theirs] for ours, theirs in (("axis", "dim"), ("approximate", "approximate")) if theirs in call}


def _one_to_one(op: str, y: Seen, /, **call: Any) -> Parts:
    """An activation or a softmax."""
    yield Proposal(op, {"x": call["self"], "y": y}, _axis_or_approximation(call))


def _one_to_one_backward(op: str, dx: Seen, /, **call: Any) -> Parts:
    _refuse(call.get("threshold", 0) != 0, "its threshold is not 0")
    # Where autograd saves the output instead of the input, the two have one shape.
    tensors = {"x": call.get("self") or call["output"], "dy": call["grad_output"], "dx": dx}
    yield Proposal(f"{op}.backward", tensors, _axis_or_approximation(call))


def _safe_softmax(y: Seen, /, **call: Any) -> Parts:
    yield from _one_to_one("softmax", y, **call)
    yield "zeroing the rows that are wholly masked"


def _pool(op: str, rank: int, result: Seen, /, *_: Seen, **call: Any) -> Parts:
    _refuse(call.get("divisor_override"), "it overrides the divisor")
    tensors = {"x": call["self"]} | ({"dy": call["grad_output"], "dx": result} if "." in op else {"y": result})
    if len(result.shape) == rank + 1:
        tensors = {name: seen.with_axis(0) for name, seen in tensors.items()}
    params = {key: _spatial(value) for key, value in call.items() if key in _POOL_PARAMS}
    params |= {"kernel": _spatial(call["kernel_size"]), "stride": _spatial(call["stride"] or call["kernel_size"])}
    yield Proposal(op, tensors, params)


def _batch_norm(y: Seen, /, *_: Seen, training: bool, **call: Any) -> Parts:
    tensors = {"x": call["input"], "weight": call["weight"], "bias": call["bias"], "y": y}
    params = {"eps": call["eps"] if "eps" in call else call["epsilon"]}
    if not training:
        statistics = {"mean": call["running_mean"], "variance": call["running_var"]}
        yield Proposal("batch_norm.inference", tensors | statistics, params)
        return
    yield Proposal("batch_norm", tensors, params)
    if call.get("running_mean"):
        yield "updating the running statistics"


def _gradients(names: tuple[str, ...], outputs: tuple[Seen | None, ...], call: dict[str, Any]) -> dict[str, Any]:
    """Some kernels return a tensor even for a gradient that their mask did not ask for."""
    asked = call.get("output_mask", (True,) * len(names))
    return {name: seen if wanted else None for name, seen, wanted in zip(names, outputs, asked, strict=True)}


def _batch_norm_backward(*outputs: Seen | None, **call: Any) -> Parts:
    # cuDNN's and MIOpen's have no such flag, and serve only training.
    _refuse(not call.get("train", call.get("update", True)), "batch_norm.inference has no gradient op")
    tensors = {"x": call["input"], "weight": call["weight"], "dy": call.get("grad_out") or call["grad_output"]}
    tensors |= _gradients(("dx", "dweight", "dbias"), outputs, call)
    yield Proposal("batch_norm.backward", tensors, {"eps": call["eps"] if "eps" in call else call["epsilon"]})


def _row_norm_case(op: str, tensors: dict[str, Any], call: dict[str, Any]) -> Proposal:
    count = len(call["normalized_shape"])
    tensors |= {"x": call["input"]} | {key: call[key] for key in ("weight", "bias") if key in call}
    rows = {name: seen and seen.merged(len(seen.shape) - count, count) for name, seen in tensors.items()}
    eps = call["eps"]
    if eps is None:  # RMS norm's default: the spacing of the format that it accumulates in
        eps = 2.0**-52 if call["input"].dtype == "float64" else 2.0**-23
    return Proposal(op, rows, {"eps": eps})


def _row_norm(op: str, y: Seen, /, *_: Seen, **call: Any) -> Parts:
    yield _row_norm_case(op, {"y": y}, call)


def _row_norm_backward(op: str, /, *outputs: Seen | None, **call: Any) -> Parts:
    _refuse("eps" not in call, _FORWARD_UNSEEN)
    gradients = _gradients(("dx", "dweight", "dbias")[: len(outputs)], outputs, call)
    yield _row_norm_case(f"{op}.backward", {"dy": call["grad_out"]} | gradients, call)


def _bce(loss: Seen, /, **call: Any) -> Parts:
    _refuse(call["weight"] or call["pos_weight"], "it weights the losses")
    tensors = {"logits": call["self"], "targets": call["target"], "loss": loss}
    yield Proposal("bce_with_logits", tensors, {"reduction": _REDUCTIONS[call["reduction"]]})


def _nll_loss(op: str, result: Seen, /, *_: Seen, **call: Any) -> Parts:
    """Together with the log_softmax that fed it, it is a cross-entropy."""
    _refuse("logits" not in call, "its input does not come straight from a log_softmax along axis 1")
    _refuse(call["weight"], "it weights the classes")
    _refuse(call["ignores"] is None, "its targets cannot be read, so some may be ignored")
    _refuse(call["ignores"], "it ignores some targets")
    logits, taken = call["logits"], call["self"]
    # PyTorch takes any rank but 2 and 4 as 4, so the logits are said as it took them.
    tensors = {"logits": logits if logits.shape == taken.shape else taken, "targets": call["target"]}
    tensors |= {"dy": call["grad_output"], "dlogits": result} if "." in op else {"loss": result}
    yield Proposal(op, tensors, {"reduction": _REDUCTIONS[call["reduction"]]})


def _attention(op: str, /, *outputs: Seen, causal_from_the_end: bool = False, **call: Any) -> Parts:
    q, k, v, causal, scale = (call[key] for key in ("query", "key", "value", "is_causal", "scale"))
    _refuse(call.get("attn_mask") or call.get("attn_bias"), "it has a mask or a bias")
    _refuse(call["dropout_p"], "it has dropout")
    _refuse(scale is not None and not math.isclose(scale * math.sqrt(q.shape[-1]), 1), "its scale is not 1 / √depth")
    _refuse(causal and causal_from_the_end and q.shape[-2] != k.shape[-2], "its causal mask is aligned at the last key")
    tensors = {"q": q, "k": k, "v": v}
    if "." in op:
        tensors["dy"] = call.get("grad_out") or call["grad_out_"]
        asked = {"output_mask": call["grad_input_mask"][:3]} if "grad_input_mask" in call else {}
        tensors |= _gradients(("dq", "dk", "dv"), outputs[:3], asked)
    else:
        tensors["y"] = outputs[0]
    yield Proposal(op, tensors, {"causal": causal})


def _mappers() -> Iterator[tuple[str, Mapper]]:
    singles: dict[str, Mapper] = {
        "convolution": _convolution,
        "_convolution": _convolution,
        "convolution_backward": _convolution_backward,
        "sum": _sum,
        "_safe_softmax": _safe_softmax,
        "native_layer_norm": partial(_row_norm, "layer_norm"),
        "native_layer_norm_backward": partial(_row_norm_backward, "layer_norm"),
        "_fused_rms_norm": partial(_row_norm, "rms_norm"),
        "_fused_rms_norm_backward": partial(_row_norm_backward, "rms_norm"),
        "binary_cross_entropy_with_logits": _bce,
        "_native_batch_norm_legit": _batch_norm,
        "_native_batch_norm_legit_functional": _batch_norm,
        "_native_batch_norm_legit_no_training": partial(_batch_norm, training=False),
        "_batch_norm_with_update": partial(_batch_norm, training=True),
        "_batch_norm_no_update": partial(_batch_norm, training=False),
        "batch_norm_backward": _batch_norm_backward,
    }
    yield from singles.items()
    for library in ("native", "cudnn", "miopen"):
        yield f"{library}_batch_norm", _batch_norm
        yield f"{library}_batch_norm_backward", _batch_norm_backward
    for name in ("mm", "bmm"):
        yield name, partial(_product, "self", "mat2")
    for name in ("addmm", "addmm_", "_addmm_activation"):
        yield name, partial(_product, "mat1", "mat2")
    for name in ("baddbmm", "baddbmm_"):
        yield name, partial(_product, "batch1", "batch2")
    for op in ("relu", "gelu", "silu", "sigmoid", "tanh"):
        yield op, partial(_one_to_one, op)
        yield f"{op}_", partial(_one_to_one, op)
        yield f"{'threshold' if op == 'relu' else op}_backward", partial(_one_to_one_backward, op)
    for op in ("softmax", "log_softmax"):
        yield op, partial(_one_to_one, op)
        yield f"_{op}", partial(_one_to_one, op)
        yield f"_{op}_backward_data", partial(_one_to_one_backward, op)
    for rank in (2, 3):
        for op, suffix in ((f"max_pool{rank}d", "_with_indices"), (f"avg_pool{rank}d", "")):
            yield f"{op}{suffix}", partial(_pool, op, rank)
            yield f"{op}{suffix}_backward", partial(_pool, f"{op}.backward", rank)
    for name in ("nll_loss", "nll_loss2d"):
        yield f"{name}_forward", partial(_nll_loss, "cross_entropy")
        yield f"{name}_backward", partial(_nll_loss, "cross_entropy.backward")
    for kernel in ("flash_attention", "flash_attention_for_cpu", "efficient_attention", "cudnn_attention"):
        mapper = partial(_attention, causal_from_the_end=kernel == "flash_attention")
        yield f"_scaled_dot_product_{kernel}", partial(mapper, "attention")
        yield f"_scaled_dot_product_{kernel}_backward", partial(mapper, "attention.backward")


MAPPERS = {f"aten::{name}": mapper for name, mapper in _mappers()}
