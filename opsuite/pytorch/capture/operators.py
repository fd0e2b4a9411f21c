"""PyTorch's operators as cases.

A mapper takes a call's outputs by position and its arguments by name. It yields a `Proposal` for each case, and a
phrase for each further thing that the call did. A case may be a part of a call, but never something else or more.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from opsuite.pytorch.capture.calls import Detail, TensorInfo, Unmappable, Unrecorded
from opsuite.pytorch.capture.fitting import Proposal
from opsuite.spec.schema import MAX_LENGTHS

Parts = Iterator[Proposal | str]
Mapper = Callable[..., Parts]

NO_SUCH_OP = "opwatch has no such op"
IN_PLACE = Detail("working in place")
_REDUCTIONS = ("none", "mean", "sum")  # by ATen's number
_POOL_PARAMS = {"padding", "dilation", "ceil_mode", "count_include_pad"}
_FORWARD_UNSEEN = "its eps is unknown, because its forward pass was not seen or its saved tensors were moved"


def _refuse(applies: object, reason: str) -> None:
    if applies:
        raise Unmappable(reason)


def _spatial(numbers: Any) -> Any:
    """Unwrap a one-element list, which PyTorch applies to every axis."""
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


def _convolution(y: TensorInfo, /, **call: Any) -> Parts:
    yield _convolution_case("", {"x": call["input"], "w": call["weight"], "y": y}, **call)
    if call["bias"]:
        yield "adding the bias"


def _convolution_backward(dx: TensorInfo | None, dw: TensorInfo | None, _: TensorInfo | None, /, **call: Any) -> Parts:
    given = {"x": call["input"], "w": call["weight"], "dy": call["grad_output"]}
    of_x, of_w, of_bias = call["output_mask"]
    _refuse(not (of_x or of_w), "it gives only the gradient of the bias")
    if of_x:
        yield _convolution_case(".dgrad", given | {"dx": dx}, **call)
    if of_w:
        yield _convolution_case(".wgrad", given | {"dw": dw}, **call)
    if of_bias:
        yield "the gradient of the bias"


def _as_stored(name: str, seen: TensorInfo) -> tuple[dict[str, TensorInfo], dict[str, bool]]:
    """An operand of a product, and the parameter that says whether it is stored by columns."""
    by_columns = not seen.is_contiguous and seen.strides[-2] == 1 and seen.shape[-2] > 1
    return {name: seen.transposed() if by_columns else seen}, {f"transpose_{name}": by_columns}


def _product(left: str, right: str, y: TensorInfo, /, **call: Any) -> Parts:
    _refuse(call.get("alpha", 1) != 1, "it scales the product")
    beta = call.get("beta", 0)
    if beta == 1 and len(call[right].shape) == 2 and call["self"].shape == call[right].shape[1:]:
        tensors = {"x": call[left], "w": call[right].transposed(), "bias": call["self"], "y": y}
        yield Proposal("linear", tensors, {}, call["precision"])
    else:
        (a, of_a), (b, of_b) = _as_stored("a", call[left]), _as_stored("b", call[right])
        yield Proposal("matmul", a | b | {"y": y}, of_a | of_b, call["precision"])
        if beta != 0:
            yield "adding the bias"
    if "use_gelu" in call:
        yield "the fused activation"


def _grouped_product(y: TensorInfo, /, **call: Any) -> Parts:
    a, matrices, ends = call["self"], call["mat2"], call.get("group_ends")
    _refuse((len(a.shape), len(matrices.shape)) != (2, 3), "it does not group the rows of its first operand")
    if ends is None:
        rows, groups = a.shape[0], matrices.shape[0]
        _refuse(groups > MAX_LENGTHS, f"it has over {MAX_LENGTHS:,} groups")
        ends = [rows * (group + 1) // groups for group in range(groups)]
        yield Detail("the sizes of its groups, which are taken to be even")
    b, params = _as_stored("b", matrices)
    sizes = [stop - start for start, stop in pairwise([0, *ends])]
    yield Proposal("grouped_mm", {"a": a, "y": y} | b, params | {"group_sizes": sizes}, call["precision"])
    if call.get("bias"):
        yield "adding the bias"


def _scaled_product(y: TensorInfo, /, **call: Any) -> Parts:
    a, scales = call["self"], {"scale_a": call["scale_a"], "scale_b": call["scale_b"]}
    if all(math.prod(scale.shape) == 1 for scale in scales.values()):
        scaling, scales = "tensor", {name: TensorInfo.packed((1, 1), scale.dtype) for name, scale in scales.items()}
    else:
        scaling = "row" if scales["scale_a"].shape[-1] == 1 else "block"
        scales["scale_b"] = scales["scale_b"].transposed()
    tensors = {"a": a, "b": call["mat2"].transposed(), "y": y} | scales | _present(bias=call["bias"])
    params = {"quant_dtype": a.dtype, "scaling": scaling, "use_fast_accum": call["use_fast_accum"]}
    _refuse(not y.dtype, "its output is quantised too")
    yield Proposal("scaled_mm", tensors, params, dtype_of="y")


def _present(**tensors: TensorInfo | None) -> dict[str, TensorInfo]:
    return {name: seen for name, seen in tensors.items() if seen}


def _binary(op: str, y: TensorInfo, /, **call: Any) -> Parts:
    _refuse(call.get("alpha", 1) != 1, "it scales an operand")
    tensors = {name: seen for name, key in (("a", "self"), ("b", "other")) if getattr(seen := call[key], "shape", ())}
    _refuse(not tensors, "it takes two single numbers")
    if len(tensors) == 1:
        (seen,) = tensors.values()
        tensors = {"a": seen, "b": TensorInfo.packed((1,), seen.dtype)}
        yield Detail("that one operand is a plain number")
    yield Proposal(op, tensors | {"y": y}, {})


def _embedding(y: TensorInfo, /, **call: Any) -> Parts:
    yield Proposal("embedding", {"weight": call["weight"], "indices": call["indices"], "y": y}, {})


def _embedding_backward(dweight: TensorInfo, /, **call: Any) -> Parts:
    _refuse(call["scale_grad_by_freq"], "it scales by the indices' frequencies")
    dy = call["grad_output"]
    weight = TensorInfo.packed((call["num_weights"], dy.shape[-1]), dy.dtype)
    tensors = {"weight": weight, "indices": call["indices"], "dy": dy, "dweight": dweight}
    yield Proposal("embedding.backward", tensors, {})
    if call["padding_idx"] >= 0:
        yield Detail("skipping the padding's row")


def _gather(y: TensorInfo, /, **call: Any) -> Parts:
    yield Proposal("gather", {"x": call["self"], "index": call["index"], "y": y}, {"axis": call["dim"]})


def _index_select(y: TensorInfo, /, **call: Any) -> Parts:
    table = call["self"]
    if len(table.shape) == 1:
        yield from _gather(y, **call)
        return
    _refuse(len(table.shape) != 2 or call["dim"] % 2, "it does not take rows of a matrix")
    yield from _embedding(y, weight=table, indices=call["index"])


def _index(y: TensorInfo, /, **call: Any) -> Parts:
    _refuse(len(call["indices"]) != 1, "it does not take rows of a matrix")
    yield from _index_select(y, self=call["self"], dim=0, index=call["indices"][0])


def _topk(values: TensorInfo, indices: TensorInfo, /, **call: Any) -> Parts:
    _refuse(not (call["largest"] and call["sorted"]), "it does not give the largest values in order")
    tensors = {"x": call["self"], "values": values, "indices": indices}
    yield Proposal("topk", tensors, {"k": call["k"], "axis": call["dim"]})


def _sum(y: TensorInfo, /, **call: Any) -> Parts:
    x = call["self"]
    _refuse(not x.shape, "it sums one number")
    axes = sorted(axis % len(x.shape) for axis in call.get("dim") or range(len(x.shape)))
    _refuse(axes[-1] - axes[0] >= len(axes), "it sums along axes that are not neighbours")
    tensors = {"x": x.merged(axes[0], len(axes)), "y": y.without_axes(axes) if call.get("keepdim") else y}
    yield Proposal("sum", tensors, {"axis": axes[0]})


def _axis_or_approximation(call: dict[str, Any]) -> dict[str, Any]:
    return {ours: call[theirs] for ours, theirs in (("axis", "dim"), ("approximate", "approximate")) if theirs in call}


def _one_to_one(op: str, y: TensorInfo, /, **call: Any) -> Parts:
    """An activation or a softmax."""
    yield Proposal(op, {"x": call["self"], "y": y}, _axis_or_approximation(call))


def _one_to_one_backward(op: str, dx: TensorInfo, /, **call: Any) -> Parts:
    _refuse(call.get("threshold", 0) != 0, "its threshold is not 0")
    # Where autograd saves the output instead of the input, the two have one shape.
    tensors = {"x": call.get("self") or call["output"], "dy": call["grad_output"], "dx": dx}
    yield Proposal(f"{op}.backward", tensors, _axis_or_approximation(call))


def _safe_softmax(y: TensorInfo, /, **call: Any) -> Parts:
    yield from _one_to_one("softmax", y, **call)
    yield "zeroing the rows that are wholly masked"


def _pool(op: str, rank: int, result: TensorInfo, /, *_: TensorInfo, **call: Any) -> Parts:
    _refuse(call.get("divisor_override"), "it overrides the divisor")
    tensors = {"x": call["self"]} | ({"dy": call["grad_output"], "dx": result} if "." in op else {"y": result})
    if len(call["self"].shape) == rank + 1:
        tensors = {name: seen.with_axis(0) for name, seen in tensors.items()}
    params = {key: _spatial(value) for key, value in call.items() if key in _POOL_PARAMS}
    params |= {"kernel": _spatial(call["kernel_size"]), "stride": _spatial(call["stride"] or call["kernel_size"])}
    yield Proposal(op, tensors, params)


def _adaptive_pool(op: str, rank: int, result: TensorInfo, /, **call: Any) -> Parts:
    tensors = {"x": call["self"]} | ({"dy": call["grad_output"], "dx": result} if "." in op else {"y": result})
    if len(call["self"].shape) == rank + 1:
        tensors = {name: seen.with_axis(0) for name, seen in tensors.items()}
    yield Proposal(op, tensors, {"output_size": call.get("output_size") or call["grad_output"].shape[-rank:]})


def _mean(y: TensorInfo, /, **call: Any) -> Parts:
    """Map a mean to adaptive pooling if it averages whole images, as PyTorch's pooling to one pixel does."""
    rank = len(call["self"].shape)
    axes = sorted(axis % rank for axis in call.get("dim") or () if rank)
    if rank in (4, 5) and axes == list(range(2, rank)) and call["keepdim"]:
        yield Proposal(f"adaptive_avg_pool{rank - 2}d", {"x": call["self"], "y": y}, {"output_size": 1})
    else:
        yield from _sum(y, **call)
        yield "dividing by the count"


def _batch_norm(y: TensorInfo, /, *_: TensorInfo, training: bool, **call: Any) -> Parts:
    tensors = {"x": call["input"], "weight": call["weight"], "bias": call["bias"], "y": y}
    params = {"eps": call["eps"] if "eps" in call else call["epsilon"]}
    if not training:
        statistics = {"mean": call["running_mean"], "variance": call["running_var"]}
        yield Proposal("batch_norm.inference", tensors | statistics, params)
        return
    yield Proposal("batch_norm", tensors, params)
    if call.get("running_mean"):
        yield Detail("updating the running statistics")


def _gradients(names: tuple[str, ...], outputs: tuple[TensorInfo | None, ...], call: dict[str, Any]) -> dict[str, Any]:
    """The requested gradients by name. Some kernels also return tensors that their mask did not ask for."""
    asked = call.get("output_mask", (True,) * len(names))
    return {name: seen if wanted else None for name, seen, wanted in zip(names, outputs, asked, strict=True)}


def _batch_norm_backward(*outputs: TensorInfo | None, **call: Any) -> Parts:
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


def _row_norm(op: str, y: TensorInfo, /, *_: TensorInfo, **call: Any) -> Parts:
    yield _row_norm_case(op, {"y": y}, call)


def _row_norm_backward(op: str, /, *outputs: TensorInfo | None, **call: Any) -> Parts:
    _refuse("eps" not in call, _FORWARD_UNSEEN)
    gradients = _gradients(("dx", "dweight", "dbias")[: len(outputs)], outputs, call)
    yield _row_norm_case(f"{op}.backward", {"dy": call["grad_out"]} | gradients, call)


def _group_norm(y: TensorInfo, /, *_: TensorInfo, **call: Any) -> Parts:
    tensors = {"x": call["input"], "weight": call["weight"], "bias": call["bias"], "y": y}
    yield Proposal("group_norm", tensors, {"groups": call["group"], "eps": call["eps"]})


def _group_norm_backward(*outputs: TensorInfo | None, **call: Any) -> Parts:
    _refuse("eps" not in call, _FORWARD_UNSEEN)
    tensors = {"x": call["input"], "weight": call["weight"], "dy": call["grad_out"]}
    tensors |= _gradients(("dx", "dweight", "dbias"), outputs, call)
    yield Proposal("group_norm.backward", tensors, {"groups": call["group"], "eps": call["eps"]})


def _vllm_rms_norm(*_: None, **call: Any) -> Parts:
    tensors = {"x": call["input"], "weight": call["weight"], "y": Unrecorded()}
    if "residual" in call:
        tensors |= {"residual": call["residual"], "total": Unrecorded()}
        yield IN_PLACE
    yield Proposal("add_rms_norm" if "residual" in call else "rms_norm", tensors, {"eps": call["epsilon"]})


def _vllm_swiglu(*_: None, **call: Any) -> Parts:
    yield Proposal("swiglu", {"x": call["input"], "y": Unrecorded()}, {})


def _bce(loss: TensorInfo, /, **call: Any) -> Parts:
    _refuse(call["weight"] or call["pos_weight"], "it weights the losses")
    tensors = {"logits": call["self"], "targets": call["target"], "loss": loss}
    yield Proposal("bce_with_logits", tensors, {"reduction": _REDUCTIONS[call["reduction"]]})


def _nll_loss(op: str, result: TensorInfo, /, *_: TensorInfo, **call: Any) -> Parts:
    """Map an NLL loss, together with the log_softmax that fed it, to a cross-entropy."""
    _refuse("logits" not in call, "its input does not come straight from a log_softmax along axis 1")
    _refuse(call["weight"], "it weights the classes")
    logits, taken = call["logits"], call["self"]
    # PyTorch reshapes any rank but 2 and 4 to rank 4, so use the shape that the loss received.
    tensors = {"logits": logits if logits.shape == taken.shape else taken, "targets": call["target"]}
    tensors |= {"dy": call["grad_output"], "dlogits": result} if "." in op else {"loss": result}
    ignored = {"ignore_index": call["ignore_index"]} if call["may_ignore"] else {}
    yield Proposal(op, tensors, {"reduction": _REDUCTIONS[call["reduction"]]} | ignored)
    included = dict.fromkeys(("x", "dy", "dx") if "." in op else ("x", "y"), logits)
    yield Proposal(op.replace("cross_entropy", "log_softmax"), included, {"axis": 1}, calls=-1)


def _attention(op: str, /, *outputs: TensorInfo, causal_from_the_end: bool = False, **call: Any) -> Parts:
    """Map a fused attention call. PyTorch has already turned any boolean mask into a bias."""
    q, k, v, causal, scale = (call[key] for key in ("query", "key", "value", "is_causal", "scale"))
    _refuse(call["dropout_p"], "it has dropout")
    params = {"causal": causal}
    if scale is not None and not math.isclose(scale * math.sqrt(q.shape[-1]), 1):
        params["scale"] = scale
    if causal and causal_from_the_end and q.shape[-2] != k.shape[-2]:
        params["align"] = "bottom_right"
    if v.shape[-1] != q.shape[-1]:
        params["v_depth"] = v.shape[-1]
    bias = call.get("attn_mask") or call.get("attn_bias")
    tensors = {"q": q, "k": k, "v": v} | _present(bias=bias and bias.unexpanded())
    if "." in op:
        tensors["dy"] = call.get("grad_out") or call["grad_out_"]
        *of_qkv, of_bias = call.get("grad_input_mask", (True, True, True, False))
        tensors |= _gradients(("dq", "dk", "dv"), outputs[:3], {"output_mask": of_qkv})
        if bias and of_bias:
            yield "the gradient of the bias"
    else:
        tensors["y"] = outputs[0]
    yield Proposal(op, tensors, params)


def _mappers() -> Iterator[tuple[str, Mapper]]:
    singles: dict[str, Mapper] = {
        "convolution": _convolution,
        "_convolution": _convolution,
        "convolution_backward": _convolution_backward,
        "_grouped_mm": _grouped_product,
        "_scaled_mm": _scaled_product,
        "embedding": _embedding,
        "embedding_dense_backward": _embedding_backward,
        "gather": _gather,
        "index_select": _index_select,
        "index": _index,
        "topk": _topk,
        "sum": _sum,
        "mean": _mean,
        "native_group_norm": _group_norm,
        "native_group_norm_backward": _group_norm_backward,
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
    for name in ("add", "add_", "mul", "mul_"):
        yield name, partial(_binary, name.rstrip("_"))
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
        op = f"adaptive_avg_pool{rank}d"
        yield f"_{op}", partial(_adaptive_pool, op, rank)
        yield f"_{op}_backward", partial(_adaptive_pool, f"{op}.backward", rank)
    for name in ("nll_loss", "nll_loss2d"):
        yield f"{name}_forward", partial(_nll_loss, "cross_entropy")
        yield f"{name}_backward", partial(_nll_loss, "cross_entropy.backward")
    for kernel in ("flash_attention", "flash_attention_for_cpu", "efficient_attention", "cudnn_attention"):
        mapper = partial(_attention, causal_from_the_end=kernel == "flash_attention")
        yield f"_scaled_dot_product_{kernel}", partial(mapper, "attention")
        yield f"_scaled_dot_product_{kernel}_backward", partial(mapper, "attention.backward")


MAPPERS = {f"aten::{name}": mapper for name, mapper in _mappers()}
MAPPERS |= {"_C::rms_norm": _vllm_rms_norm, "_C::fused_add_rms_norm": _vllm_rms_norm, "_C::silu_and_mul": _vllm_swiglu}
