"""Attention in its serving forms."""

from functools import partial

import torch
import torch.nn.functional as F

from tests.opsuite.pytorch.tracing.serving.parts import F16, F32, LOG2E, ServingOp, normal, widened


def flash(q, k, v, visible, block=32, rescales=True, accumulator=F32, scales_q=False, cap=None):
    """Online softmax, with the weights rounded for the second product. Gives the output and the log-sum-exp."""
    scale = q.shape[-1] ** -0.5 * LOG2E
    scores = (q * scale).float() @ k.float().mT if scales_q else q.float() @ k.float().mT * scale
    if cap:
        scores = cap * LOG2E * torch.tanh(scores / (cap * LOG2E))
    scores = scores.masked_fill(~visible, -torch.inf)
    peak = torch.full((*q.shape[:-1], 1), -1e30)
    total, out = torch.zeros_like(peak), torch.zeros(q.shape)
    for tile, values in zip(scores.split(block, -1), v.float().split(block, -2), strict=True):
        higher = torch.maximum(peak, tile.amax(-1, keepdim=True))
        weights, fade = torch.exp2(tile - higher), torch.exp2(peak - higher)
        total = total * fade + weights.sum(-1, keepdim=True)
        out = (out * (fade if rescales else 1) + weights.to(q.dtype).float() @ values).to(accumulator).float()
        peak = higher
    return out * (1 / total), (peak + total.log2()) / LOG2E


def _band(length, ahead=0, window=None):
    distance = torch.arange(length)[:, None] - torch.arange(length)
    return (distance >= -ahead) & (distance < (window or length))


def causal(q, k, v):
    return F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)


def causal_kernel(q, k, v, ahead=0, keys=None, interleaved=False, **options):
    heads = torch.arange(q.shape[1])
    heads = heads % k.shape[1] if interleaved else heads // (q.shape[1] // k.shape[1])
    visible = _band(q.shape[-2], ahead)[:, :keys]
    return flash(q, k[:, heads, :keys], v[:, heads, :keys], visible, **options)[0].to(q.dtype)


def windowed(q, k, v, window, cap):
    scores = torch.einsum("hqd,hkd->hqk", q, k) * q.shape[-1] ** -0.5
    scores = cap * torch.tanh(scores / cap)
    everything = torch.ones(scores.shape[-2:], dtype=torch.bool)
    scores = scores.masked_fill(everything.triu(1) | everything.tril(-window), torch.finfo(q.dtype).min)
    return torch.einsum("hqk,hkd->hqd", scores.softmax(-1, dtype=torch.float32).to(q.dtype), v)


def windowed_kernel(q, k, v, window, cap, wider=0, caps=True, **options):
    return flash(q, k, v, _band(q.shape[-2], 0, window + wider), cap=caps and cap, **options)[0].to(q.dtype)


def paged(q, keys, values, pages, lengths):
    out = torch.empty_like(q)
    for sequence in range(len(q)):
        length = lengths[sequence].item()
        k, v = (cache[pages[sequence].long()].flatten(0, 1)[:length].float() for cache in (keys, values))
        weights = torch.softmax(torch.einsum("hd,khd->hk", q[sequence].float(), k) / q.shape[-1] ** 0.5, -1)
        out[sequence] = torch.einsum("hk,khd->hd", weights, v)
    return out


def paged_kernel(q, keys, values, pages, lengths, splits=1, extra=0, weighs=True, **options):
    k, v = (cache[pages.long()].flatten(1, 2).transpose(1, 2) for cache in (keys, values))
    visible = (torch.arange(k.shape[2]) < lengths[:, None] + extra)[:, None, None]
    parts = [
        flash(q[:, :, None], k[:, :, part::splits], v[:, :, part::splits], visible[..., part::splits], **options)
        for part in range(splits)
    ]
    outs, sums = map(torch.stack, zip(*parts, strict=True))
    return (outs * (sums * weighs).softmax(0)).sum(0)[:, :, 0].to(q.dtype)


def _paged_inputs():
    pages, lengths = torch.randperm(96).view(3, 32).int(), torch.randint(300, 510, (3,), dtype=torch.int32)
    return normal(3, 4, 32), normal(96, 16, 4, 32), normal(96, 16, 4, 32), pages, lengths


def merge(out_a, sum_a, out_b, sum_b):
    total = torch.logaddexp(sum_a, sum_b)
    merged = out_a * torch.exp(sum_a - total)[..., None] + out_b * torch.exp(sum_b - total)[..., None]
    return merged.to(out_a.dtype), total


def merge_kernel(out_a, sum_a, out_b, sum_b, scale=LOG2E):
    peak = torch.maximum(sum_a, sum_b)
    a, b = torch.exp2((sum_a - peak) * scale)[..., None], torch.exp2((sum_b - peak) * scale)[..., None]
    return ((out_a * a + out_b * b) / (a + b)).to(out_a.dtype), peak + (a + b)[..., 0].log2() / scale


def gradients(q, k, v, dy):
    with torch.enable_grad():
        inputs = [each.detach().requires_grad_() for each in (q, k, v)]
        return torch.autograd.grad(causal(*inputs), inputs, dy)


def gradients_kernel(q, k, v, dy, corrects=True, ahead=0):
    """As FlashAttention: each row's correction comes from the stored output."""
    narrow, scale = lambda wide: wide.to(q.dtype).float(), q.shape[-1] ** -0.5
    out, sums = flash(q, k, v, _band(q.shape[-2]))
    weights = torch.exp(q.float() @ k.float().mT * scale - sums) * _band(q.shape[-2], ahead)
    correction = corrects * (narrow(out) * dy.float()).sum(-1, keepdim=True)
    dscores = narrow(weights * (dy.float() @ v.float().mT - correction))
    results = dscores @ k.float() * scale, dscores.mT @ q.float() * scale, narrow(weights).mT @ dy.float()
    return tuple(result.to(q.dtype) for result in results)


OPS = [
    ServingOp(
        "causal_attention",
        causal,
        lambda: (normal(1, 4, 65, 32), normal(1, 2, 65, 32), normal(1, 2, 65, 32)),
        {
            "flash": causal_kernel,
            "scale folded into q": partial(causal_kernel, scales_q=True),
            "float64": widened(causal),
        },
        {
            "sees one key ahead": partial(causal_kernel, ahead=1),
            "last key dropped": partial(causal_kernel, keys=64),
            "no rescale": partial(causal_kernel, rescales=False),
            "heads grouped wrongly": partial(causal_kernel, interleaved=True),
        },
    ),
    ServingOp(
        "windowed_attention",
        windowed,
        lambda: (normal(2, 96, 32, dtype=F16), normal(2, 96, 32, dtype=F16), normal(2, 96, 32, dtype=F16), 48, 30.0),
        {"flash": windowed_kernel, "scale folded into q": partial(windowed_kernel, scales_q=True)},
        {"window one too wide": partial(windowed_kernel, wider=1), "no soft cap": partial(windowed_kernel, caps=False)},
    ),
    ServingOp(
        "paged_attention",
        paged,
        _paged_inputs,
        {"flash": paged_kernel, "split in four": partial(paged_kernel, splits=4, scales_q=True)},
        {
            "last key dropped": partial(paged_kernel, extra=-1),
            "one stale key": partial(paged_kernel, extra=1),
            "splits averaged": partial(paged_kernel, splits=4, weighs=False),
            "16-bit accumulator": partial(paged_kernel, block=1, accumulator=torch.bfloat16),
        },
    ),
    ServingOp(
        "merge_attention_states",
        merge,
        lambda: (normal(9, 4, 32), normal(9, 4, dtype=F32, mean=5), normal(9, 4, 32), normal(9, 4, dtype=F32, mean=5)),
        {"exp2": merge_kernel},
        {"sums taken to be in base 2": partial(merge_kernel, scale=1.0)},
    ),
    ServingOp(
        "attention_gradients",
        gradients,
        lambda: tuple(normal(1, 2, 48, 32, scale=scale) for scale in (3, 1, 1, 1)),
        {"flash": gradients_kernel},
        {
            "no correction": partial(gradients_kernel, corrects=False),
            "diagonal masked": partial(gradients_kernel, ahead=-1),
        },
    ),
]
