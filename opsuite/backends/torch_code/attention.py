"""Attention: PyTorch's fused calls where it has one, and otherwise what model code writes around them."""

import inspect
from importlib import import_module
from typing import Any

from opsuite.backends.torch_code.call import TorchCall
from opsuite.cases.problem import Problem
from opsuite.numerics.dtypes import Array

_LONGEST_GRID_AXIS = 65535
# PyTorch picks a fused kernel, which then refuses the tensors' layout.
_LAYOUT_ERRORS = ("no kernel found to launch", "must have contiguous last dimension", "is not correctly aligned")


def attention(
    torch: Any,
    q: Array,
    k: Array,
    v: Array,
    *,
    causal: bool,
    window_size: tuple[int, int],
    scale: float | None,
    softcap: float,
    align: str = "bottom_right",
    bias: Array | None = None,
    mask: Array | None = None,
    **_: Any,
) -> Array:
    sdpa, (queries, keys) = torch.nn.functional.scaled_dot_product_attention, (q.shape[2], k.shape[2])
    settings = {"scale": scale, "enable_gqa": q.shape[1] != k.shape[1]}
    diagonal = keys - queries if align == "bottom_right" else 0
    if bias is None and mask is None and not softcap and max(window_size) < 0:
        if not causal or diagonal == 0:
            return sdpa(q, k, v, is_causal=causal, **settings)
        if diagonal > 0:  # with more queries than keys, PyTorch warns that this gives NaN
            return sdpa(q, k, v, import_module("torch.nn.attention.bias").causal_lower_right(queries, keys), **settings)
    if causal or max(window_size) >= 0:
        left, right = (side if side >= 0 else queries + keys for side in window_size)
        band = q.new_ones(queries, keys, dtype=torch.bool).tril(diagonal + (0 if causal else right))
        mask = band.triu(diagonal - left) if mask is None else mask & band.triu(diagonal - left)
    if softcap:
        return _capped(torch, q, k, v, scale, softcap, bias, mask)
    if bias is not None:
        mask = bias if mask is None else torch.where(mask, bias, -torch.inf)
    return sdpa(q, k, v, mask if mask is None else mask[(None,) * (4 - mask.ndim)], **settings)


def _capped(
    torch: Any, q: Array, k: Array, v: Array, scale: float | None, cap: float, bias: Array | None, mask: Array | None
) -> Array:
    """Attention with a soft cap, written out because scaled_dot_product_attention has none."""
    wide = torch.promote_types(q.dtype, torch.float32)
    keys, values = (t.to(wide).repeat_interleave(q.shape[1] // k.shape[1], 1) for t in (k, v))
    scores = cap * torch.tanh(q.to(wide) @ keys.mT * ((q.shape[3] ** -0.5 if scale is None else scale) / cap))
    scores = scores if bias is None else scores + bias
    scores = scores if mask is None else torch.where(mask, scores, -torch.inf)
    return (torch._safe_softmax(scores, -1) @ values).to(q.dtype)


def varlen_attention(
    torch: Any, q: Array, k: Array, v: Array, cu_seqlens_q: Array, cu_seqlens_k: Array, **params: Any
) -> Array:
    if _takes_flash(torch, q, k, v) and not params["softcap"]:
        varlen_attn = import_module("torch.nn.attention.varlen").varlen_attn
        left, right = params["window_size"]
        settings = {"scale": params["scale"], "window_size": (left, 0 if params["causal"] else right)}
        if "enable_gqa" in inspect.signature(varlen_attn).parameters:
            settings["enable_gqa"] = q.shape[1] != k.shape[1]
        offsets, longest = (cu_seqlens_q, cu_seqlens_k), (max(params["seqlens_q"]), max(params["seqlens_k"]))
        return varlen_attn(q, k, v, *(offset.contiguous() for offset in offsets), *longest, **settings)
    # A call for each listed length, whose repeats are its batch.
    queries, keys = params["seqlens_q"], params["seqlens_k"]
    repeats = (len(cu_seqlens_q) - 1) // len(queries)
    parts = (t.unflatten(0, (repeats, sum(each))).split(each, 1) for t, each in ((q, queries), (k, keys), (v, keys)))
    outputs = [attention(torch, *(t.transpose(1, 2) for t in batch), **params) for batch in zip(*parts, strict=True)]
    return torch.cat([y.transpose(1, 2) for y in outputs], 1).flatten(0, 1)


def _takes_flash(torch: Any, q: Array, k: Array, v: Array) -> bool:
    """Whether FlashAttention takes these tensors. It is the only kernel behind `varlen_attn`."""
    if not q.is_cuda or torch.cuda.get_device_capability(q.device) < (8, 0):
        return False
    packed = all(t.numel() and t.stride(2) == 1 and t.storage_offset() % 8 == 0 for t in (q, k, v))
    return bool(packed and q.element_size() == 2 and q.shape[2] == v.shape[2] and q.shape[2] in range(8, 257, 8))


def paged_attention(
    torch: Any, q: Array, k_cache: Array, v_cache: Array, block_table: Array, *rest: Array, **params: Any
) -> Array:
    """Gathers each sequence's pages, as model code does where it has no paged kernel."""
    (cache_seqlens, *scales), (left, right) = rest, params["window_size"]
    tokens = torch.arange(block_table.shape[1] * k_cache.shape[1], device=q.device)
    filled = tokens < cache_seqlens[:, None]
    gathered = [cache[block_table].flatten(1, 2) for cache in (k_cache, v_cache)]
    if scales:
        wide = torch.promote_types(q.dtype, torch.float32)
        gathered = [(cache.to(wide) * scale).to(q.dtype) for cache, scale in zip(gathered, scales, strict=True)]
    k, v = (torch.where(filled[:, :, None, None], cache, 0).transpose(1, 2) for cache in gathered)
    ahead = tokens - (cache_seqlens[:, None] + torch.arange(-q.shape[1], 0, device=q.device))[:, :, None]
    mask = filled[:, None] & (ahead >= -left if left >= 0 else True)
    if params["causal"] or right >= 0:
        mask = mask & (ahead <= (0 if params["causal"] else right))
    unmasked: dict[str, Any] = params | {"causal": False, "window_size": (-1, -1)}
    return attention(torch, q.transpose(1, 2), k, v, mask=mask[:, None], **unmasked).transpose(1, 2)


def _grid_refusal(torch: Any, problem: Problem) -> str | None:
    """Refuse more heads or batch members than a CUDA grid axis holds, since the fused kernels use one for each."""
    q, op = problem.inputs[0].shape, problem.op.gradient_of or problem.op.name
    counts = {"attention": q[:2], "varlen_attention": q[1:2], "paged_attention": q[:3:2]}[op]
    past = torch.cuda.is_available() and max(counts) > _LONGEST_GRID_AXIS
    return f"PyTorch's attention takes at most {_LONGEST_GRID_AXIS:,} heads or batch members on CUDA" if past else None


def _attention_refusal(torch: Any, problem: Problem) -> str | None:
    unused = problem.case.params.get("bias_grad") and problem.inputs[0].size == 0
    return "PyTorch records no gradient for the bias of empty queries" if unused else _grid_refusal(torch, problem)


def _varlen_refusal(torch: Any, problem: Problem) -> str | None:
    given = any(name.startswith("cu_") for name in problem.case.data)
    return "on PyTorch, offsets cannot be given as `data`" if given else _grid_refusal(torch, problem)


def rope(
    torch: Any, x: Array, cos: Array, sin: Array, *, interleaved: bool, positions: Array | None, **_: Any
) -> Array:
    pairs = cos.shape[1]
    cos, sin = (table[: x.shape[2]] if positions is None else table[positions[:, None]] for table in (cos, sin))
    layout, axis = ((pairs, 2), -1) if interleaved else ((2, pairs), -2)
    first, second = x[..., : 2 * pairs].unflatten(-1, layout).unbind(axis)
    rotated = torch.stack([first * cos - second * sin, first * sin + second * cos], axis).flatten(-2)
    return rotated if 2 * pairs == x.shape[3] else torch.cat([rotated, x[..., 2 * pairs :]], -1)


CALLS = {
    "attention": TorchCall(attention, _attention_refusal, _LAYOUT_ERRORS),
    "varlen_attention": TorchCall(varlen_attention, _varlen_refusal, _LAYOUT_ERRORS),
    "paged_attention": TorchCall(paged_attention, _grid_refusal, _LAYOUT_ERRORS),
    "rope": TorchCall(rope),
}
