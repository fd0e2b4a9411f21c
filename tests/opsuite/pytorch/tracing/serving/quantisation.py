"""Ops whose outputs are quantised."""

from functools import partial

import torch

from tests.opsuite.pytorch.tracing.serving.parts import BF16, F32, FP8, ServingOp, normal


def truncated_to_float8(x):
    return (x.contiguous().view(torch.int32) & -(1 << 20)).view(F32).to(FP8)


def per_token_float8(x):
    scale = x.float().abs().amax(-1, keepdim=True).clamp(min=1e-12) / 448
    return (x.float() / scale).clamp(-448, 448).to(FP8), scale


def per_token_float8_kernel(x, cast=lambda scaled: scaled.to(FP8), middle=F32, signed=False):
    scale = (x if signed else x.abs()).float().amax(-1, keepdim=True) * (1 / 448)
    return cast((x.float() * (1 / scale)).clamp(-448, 448).to(middle).float()), scale


def norm_to_int8(x, weight, scale):
    wide = x.float()
    normed = wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6) * weight.float()
    return (normed / scale).round().clamp(-128, 127).to(torch.int8)


def norm_to_int8_kernel(x, weight, scale, rounding=torch.round, limits=(-128, 127)):
    factor = 1 / (scale * torch.sqrt(x.float().square().sum(-1, keepdim=True) / x.shape[-1] + 1e-6))
    return rounding(x.float() * weight.float() * factor).clamp(*limits).int().to(torch.int8)


def _half_away(x):
    return torch.trunc(x + 0.5 * x.sign())


def pack_int4(x):
    groups = x.float().view(len(x), -1, 32)
    low, high = groups.amin(-1, keepdim=True), groups.amax(-1, keepdim=True)
    scale = (high - low) / 15
    levels = ((groups - low) / scale).round().clamp(0, 15).to(torch.uint8).flatten(1)
    return levels[:, ::2] | (levels[:, 1::2] << 4), scale[..., 0]


def pack_int4_kernel(x, offset=0.5, places=(1, 16)):
    groups = x.float().view(len(x), -1, 32)
    low, high = groups.aminmax(dim=-1, keepdim=True)
    levels = ((groups - low) * (15 / (high - low)) + offset).int().view(len(x), -1, 2)
    return (levels * torch.tensor(places)).sum(-1).to(torch.uint8), (high - low)[..., 0] * (1 / 15)


def fake_quantise(x):
    scale = x.float().abs().max().item() / 127
    return (torch.round(x.float() / scale) * scale).to(x.dtype)


def fake_quantise_kernel(x):
    peak = x.float().abs().max()
    return (_half_away(x.float() * (127 / peak)) * (peak / 127)).to(x.dtype)


def append_to_cache(keys, cache, slots, scale):
    kept = slots >= 0
    rows = cache.view(-1, *cache.shape[2:])
    rows[slots[kept]] = (keys[kept].float() / scale).clamp(-448, 448).to(FP8)


def append_to_cache_kernel(keys, cache, slots, scale, skips=True, largest=448):
    for key, slot in zip(keys, slots.tolist(), strict=True):
        if slot >= 0 or not skips:
            cache[slot // 16, slot % 16] = (key.float() * (1 / scale)).clamp(-largest, largest).to(FP8)


def _cache_inputs():
    slots = torch.randperm(63)[:9].index_fill(0, torch.tensor([4]), -1)
    return normal(9, 2, 32), normal(4, 16, 2, 32, dtype=FP8), slots, 0.006


OPS = [
    ServingOp(
        "per_token_float8",
        per_token_float8,
        lambda: (normal(16, 512),),
        {"reciprocal": per_token_float8_kernel},
        {
            "truncates": partial(per_token_float8_kernel, cast=truncated_to_float8),
            "rounds twice": partial(per_token_float8_kernel, middle=BF16),
            "largest value for largest size": partial(per_token_float8_kernel, signed=True),
        },
    ),
    ServingOp(
        "norm_to_int8",
        norm_to_int8,
        lambda: (normal(16, 512), normal(512), torch.tensor(0.02)),
        {"one factor": norm_to_int8_kernel, "halves away from zero": partial(norm_to_int8_kernel, rounding=_half_away)},
        {
            "truncates": partial(norm_to_int8_kernel, rounding=torch.trunc),
            "wraps": partial(norm_to_int8_kernel, limits=(-1000, 1000)),
            "saturates at −127": partial(norm_to_int8_kernel, limits=(-127, 127)),
        },
    ),
    ServingOp(
        "pack_int4",
        pack_int4,
        lambda: (normal(16, 256),),
        {"adds a half": pack_int4_kernel},
        {
            "truncates": partial(pack_int4_kernel, offset=0.0),
            "nibbles swapped": partial(pack_int4_kernel, places=(16, 1)),
        },
    ),
    ServingOp(
        "fake_quantise",
        fake_quantise,
        lambda: (normal(16, 256),),
        {"reciprocal": fake_quantise_kernel},
        {"does not quantise": torch.clone},
    ),
    ServingOp(
        "append_to_cache",
        append_to_cache,
        _cache_inputs,
        {"reciprocal": append_to_cache_kernel},
        {
            "writes padding's slot": partial(append_to_cache_kernel, skips=False),
            "saturates at 240": partial(append_to_cache_kernel, largest=240),
        },
        mutates=("cache",),
    ),
]
