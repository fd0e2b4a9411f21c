"""Matrix products and convolutions."""

from functools import partial

import torch
import torch.nn.functional as F

from tests.opsuite.pytorch.tracing.serving.parts import (
    BF16,
    F16,
    F32,
    FP8,
    ServingOp,
    blocked_product,
    normal,
    tensor_core_product,
    widened,
)


def linear_kernel(x, weight, bias, product=partial(blocked_product, block=128), depth=None):  # noqa: B008
    return (product(x[:, :depth], weight.T[:depth]) + bias.float()).to(x.dtype)


def _on(chip, operands):
    return partial(linear_kernel, product=partial(tensor_core_product, chip=chip, operands=operands))


def _from_bias(x, weight, bias):
    total = bias.expand(len(x), -1).clone()
    for column in range(x.shape[1]):
        total.addcmul_(x[:, column, None], weight[:, column])
    return total


def scaled_product(a, b, a_scales, b_scales):
    return ((a.float() * a_scales) @ (b.float() * b_scales).T).to(BF16)


def scaled_product_kernel(a, b, a_scales, b_scales, product=partial(blocked_product, block=64)):  # noqa: B008
    return (product(a, b.T) * a_scales * b_scales.T).to(BF16)


def _scaled_inputs():
    operands = (normal(rows, 512, dtype=FP8, scale=64) for rows in (16, 24))
    return *operands, torch.rand(16, 1) / 64 + 0.01, torch.rand(24, 1) / 64 + 0.01


def int4_product(x, packed, scales):
    levels = torch.stack([packed & 0xF, packed >> 4], -1).flatten(1).to(x.dtype) - 8
    return x @ (levels * scales.repeat_interleave(64, 1)).T


def int4_product_kernel(x, packed, scales, zero=8, shifts=(0, 4), accumulator=F32):
    """Each group's product is scaled afterwards."""
    levels = torch.stack([packed >> shift & 0xF for shift in shifts], -1).flatten(1).float() - zero
    total = torch.zeros(len(x), len(packed), dtype=accumulator)
    for start in range(0, x.shape[1], 4):
        total += x[:, start : start + 4].float() @ levels[:, start : start + 4].T * scales[:, start // 64].float()
    return total.to(x.dtype)


def causal_convolution(x, weight, bias):
    return F.silu(F.conv1d(x, weight[:, None], bias, padding=3, groups=len(weight))[..., : x.shape[-1]])


def causal_convolution_kernel(x, weight, bias, padding="constant", flipped=False):
    windows = F.pad(x.float(), (3, 0), padding).unfold(-1, 4, 1)
    total = (windows * (weight.flip(1) if flipped else weight).float()[:, None]).sum(-1) + bias.float()[:, None]
    return (total * torch.sigmoid(total)).to(x.dtype)


def lora(x, down, up, adapters):
    out = x.new_zeros(len(x), up.shape[1])
    for adapter in adapters.unique().tolist():
        if adapter >= 0:
            rows = adapters == adapter
            out[rows] += 0.5 * (x[rows] @ down[adapter].T) @ up[adapter].T
    return out


def lora_kernel(x, down, up, adapters, skips=True, middle=F32):
    low = torch.einsum("td,trd->tr", x.float(), down[adapters].float()).to(middle).float()
    out = torch.einsum("tr,tor->to", low, up[adapters].float()) * 0.5
    return (out * (adapters[:, None] >= 0) if skips else out).to(x.dtype)


OPS = [
    ServingOp(
        "linear",
        F.linear,
        lambda: (normal(16, 1025), normal(24, 1025), normal(24)),
        {"split-K": linear_kernel, "A100 tensor cores": _on("A100", "bfloat16"), "float64": widened(F.linear)},
        {
            "16-bit accumulator": partial(linear_kernel, product=partial(blocked_product, block=64, accumulator=BF16)),
            "last column dropped": partial(linear_kernel, depth=1024),
        },
    ),
    ServingOp(
        "linear_positive",
        F.linear,
        lambda: (torch.rand(8, 4096).to(F16), torch.rand(8, 4096).to(F16), normal(8, dtype=F16)),
        {"V100 tensor cores": _on("V100", "float16"), "H100 tensor cores": _on("H100", "float16")},
        {"16-bit accumulator": partial(linear_kernel, product=partial(blocked_product, block=16, accumulator=F16))},
    ),
    ServingOp(
        "linear_float32",
        F.linear,
        lambda: (normal(16, 512, dtype=F32), normal(24, 512, dtype=F32), normal(24, dtype=F32, scale=100)),
        {"split-K": linear_kernel, "one term at a time, from the bias": _from_bias},
        {"TF32": _on("H100", "tf32")},
    ),
    ServingOp(
        "float8_product",
        scaled_product,
        _scaled_inputs,
        {
            "scales last": scaled_product_kernel,
            "H100 tensor cores": partial(
                scaled_product_kernel, product=partial(tensor_core_product, chip="H100", operands="e4m3", promoted=True)
            ),
        },
        {
            "first row's scale for all": lambda a, b, a_scales, b_scales: scaled_product(a, b, a_scales[:1], b_scales),
            "16-bit accumulator": partial(
                scaled_product_kernel, product=partial(blocked_product, block=4, accumulator=BF16)
            ),
        },
    ),
    ServingOp(
        "int4_product",
        int4_product,
        lambda: (normal(8, 512), torch.randint(256, (24, 256), dtype=torch.uint8), normal(24, 8, scale=0.02)),
        {"scales last": int4_product_kernel},
        {
            "zero point of 7": partial(int4_product_kernel, zero=7),
            "nibbles swapped": partial(int4_product_kernel, shifts=(4, 0)),
            "16-bit accumulator": partial(int4_product_kernel, accumulator=BF16),
        },
    ),
    ServingOp(
        "causal_convolution",
        causal_convolution,
        lambda: (normal(2, 16, 33), normal(16, 4), normal(16)),
        {"fused": causal_convolution_kernel},
        {
            "edge repeated": partial(causal_convolution_kernel, padding="replicate"),
            "filter flipped": partial(causal_convolution_kernel, flipped=True),
        },
    ),
    ServingOp(
        "lora",
        lora,
        lambda: (normal(12, 128), normal(3, 8, 128), normal(3, 64, 8), torch.randperm(12) % 4 - 1),
        {"gathered": lora_kernel, "16-bit middle": partial(lora_kernel, middle=BF16)},
        {"adapter −1 applied": partial(lora_kernel, skips=False), "8-bit middle": partial(lora_kernel, middle=FP8)},
    ),
]
