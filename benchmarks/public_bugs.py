"""How many public kernel bugs `edge` and `explore` would meet, of reports that neither was built from.

python -m benchmarks.public_bugs [SEEDS] [studied | held-out]

Each trigger is model-labelled: a model read an excerpt of the report and wrote its conditions as a predicate over a
case. No kernel runs, so a bug counts as met when a case without an empty tensor fits its trigger. A hash of the link
splits the reports in two. Whoever changes the sampler may look at the misses of the studied half, and names a half to
see them. The other half's score means something only while nobody has.
"""

import hashlib
import math
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from benchmarks.conjunctions import explored, reaches
from opsuite.cases.case import Case
from opsuite.cases.suites import load_suite


class Call:
    """A case's shapes and parameters as attributes."""

    def __init__(self, case: Case) -> None:
        vars(self).update(case.params, **case.shapes, dtype=case.dtype, layout=case.layout, values=case.values)
        self.is_16_bit = case.dtype in ("float16", "bfloat16")

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)


def is_power_of_two(n: int) -> bool:
    return n & (n - 1) == 0


def rows(shape: tuple[int, ...]) -> int:
    return math.prod(shape[:-1])


def outer(c: Call) -> int:
    return math.prod(c.x[: c.axis % len(c.x)])


def inner(c: Call) -> int:
    return math.prod(c.x[c.axis % len(c.x) + 1 :])


def is_depthwise(c: Call) -> bool:
    return c.groups == c.x[1] > 1


def pads_to_same(c: Call) -> bool:
    axes = zip(c.x[2:], c.w[2:], c.stride, c.padding, c.padding_end, strict=True)
    return all((n + before + after - k) // s + 1 == -(-n // s) for n, k, s, before, after in axes)


def overhangs(c: Call) -> bool:
    """The last window of some axis starts inside the image and ends beyond the padding."""
    axes = zip(c.x[2:], c.kernel, c.stride, c.padding, c.padding_end, strict=True)
    spans = [(n + before + after - k, s, n + before) for n, k, s, before, after in axes]
    return any(span % s and -(-span // s) * s < end for span, s, end in spans)


def m_k_n(c: Call) -> tuple[int, int, int]:
    m, k = c.a[:-3:-1] if c.transpose_a else c.a[-2:]
    return m, k, c.b[-2 if c.transpose_b else -1]


def gate_width(c: Call) -> int:
    return c.x[-1] if c.up else c.x[-1] // 2


def queries_per_head(c: Call) -> int:
    return c.q[2] // c.k_cache[2]


def longest(c: Call) -> int:
    return max(c.seqlens_k[: c.q[0]])


# The link below github.com, the op and the trigger.
Report = tuple[str, str, Callable[[Call], object]]
REPORTS: list[Report] = [
    (
        "pytorch/pytorch/issues/147284",
        "softmax",
        lambda c: (
            (c.dtype == "float64" and outer(c) > 1 and inner(c) == 1)
            and (c.x[c.axis] in range(513, 1024, 2) and c.x[c.axis] % 32 != 31)
        ),
    ),
    ("pytorch/pytorch/issues/2080", "softmax", lambda c: inner(c) > 65535),
    ("FluxML/NNlib.jl/issues/285", "softmax", lambda c: len(c.x) == 4 and c.axis % 4 < 2),
    (
        "tensorflow/tensorflow/issues/27667",
        "conv2d",
        lambda c: is_depthwise(c) and any(min(axis) > 1 for axis in zip(c.stride, c.dilation, c.w[2:], strict=True)),
    ),
    (
        "tensorflow/tfjs/issues/6629",
        "conv2d",
        lambda c: is_depthwise(c) and min(c.w[2:]) == 1 < max(c.w[2:]) and c.stride == (2, 2) and pads_to_same(c),
    ),
    ("uxlfoundation/oneDNN/issues/352", "conv_transpose2d", lambda c: c.groups > 1 and c.w[1] > 1),
    ("pytorch/pytorch/issues/120547", "conv1d", lambda c: c.layout == "channels_last" and c.x[2] == 1 < c.x[1]),
    ("linkedin/Liger-Kernel/pull/519", "layer_norm", lambda c: not is_power_of_two(c.x[-1])),
    (
        "ROCm/aiter/issues/5044",
        "rms_norm",
        lambda c: c.is_16_bit and len(c.x) == 2 and c.x[0] > 1 and c.x[1] % 2 and c.x[1] <= 8192,
    ),
    ("sgl-project/sglang/pull/20661", "rms_norm", lambda c: c.is_16_bit and c.x[-1] in (64, 128, 256, 16384)),
    ("linkedin/Liger-Kernel/pull/1376", "group_norm.backward", lambda c: math.prod(c.x[2:-1]) > 1),
    (
        "flagos-ai/FlagGems/issues/4984",
        "group_norm",
        lambda c: c.groups > 1 and not is_power_of_two(c.x[1] // c.groups),
    ),
    ("tenstorrent/tt-metal/pull/56202", "group_norm.backward", lambda c: c.groups > 1),
    ("torch/cunn/issues/298", "batch_norm", lambda c: c.x[1] > 65535),
    (
        "ROCm/composable_kernel/issues/512",
        "matmul",
        lambda c: (
            c.dtype == "float16" and c.transpose_b and m_k_n(c)[1] % 2 and m_k_n(c)[0] % 128 == m_k_n(c)[2] % 128 == 0
        ),
    ),
    ("triton-lang/triton/issues/934", "matmul", lambda c: c.dtype == "float16" and m_k_n(c)[1] == 1),
    (
        "pytorch/pytorch/issues/188344",
        "avg_pool2d.backward",
        lambda c: c.layout == "channels_last" and c.x[1] > 1 and max(c.padding) > 0,
    ),
    (
        "pytorch/pytorch/issues/198119",
        "avg_pool2d.backward",
        lambda c: c.ceil_mode and c.count_include_pad and overhangs(c),
    ),
    ("tracel-ai/burn/pull/4466", "max_pool2d.backward", lambda c: c.dilation[0] != c.dilation[1] and c.kernel[1] > 1),
    (
        "pytorch/pytorch/pull/189233",
        "adaptive_avg_pool2d.backward",
        lambda c: c.layout == "channels_last" and c.x[1] > 1 and c.x[2] * c.x[3] > 1,
    ),
    (
        "intel/torch-xpu-ops/issues/4839",
        "topk",
        lambda c: c.values == "special" and c.k <= 8 and outer(c) * inner(c) >= 512,
    ),
    ("tenstorrent/tt-xla/issues/1797", "topk", lambda c: c.dtype == "bfloat16" and c.x[c.axis] > 256 and c.k > 1),
    ("sgl-project/sglang/issues/36807", "topk", lambda c: c.k >= 2048 and c.x[c.axis] >= 2**18),
    (
        "sgl-project/sglang/issues/35096",
        "rope",
        lambda c: c.interleaved and not is_power_of_two(c.rotary_dim or c.x[3]),
    ),
    ("EricLBuehler/mistral.rs/issues/2094", "paged_attention", lambda c: 0 <= c.window_size[0] < longest(c) - 1),
    ("flashinfer-ai/flashinfer/issues/4347", "paged_attention", lambda c: c.is_16_bit and c.k_cache[1] > 128),
    ("local-inference-lab/b12x/pull/24", "paged_attention", lambda c: c.q[1] == 1 and queries_per_head(c) > 8),
    (
        "tile-ai/TileOPs/pull/1787",
        "paged_attention",
        lambda c: c.q[1] == 1 and c.k_cache[1] % 128 and longest(c) > c.k_cache[1] // 128 * 128 > 0,
    ),
    (
        "flashinfer-ai/flashinfer/pull/4316",
        "paged_attention",
        lambda c: c.q[1] == 1 and queries_per_head(c) not in (1, 2, 3, 4, 8),
    ),
    (
        "vllm-project/vllm-ascend/issues/15503",
        "attention",
        lambda c: c.q[2] == 1 and c.mask and rows(c.mask) == 1 and c.mask[-1] > 512,
    ),
    ("flashinfer-ai/flashinfer/pull/5013", "swiglu", lambda c: c.is_16_bit and not c.up and gate_width(c) % 8 == 4),
    ("InternLM/lmdeploy/pull/2506", "swiglu", lambda c: not is_power_of_two(gate_width(c))),
    (
        "vllm-project/vllm-xpu-kernels/pull/464",
        "swiglu",
        lambda c: c.is_16_bit and gate_width(c) in range(320, 8192, 8) and not is_power_of_two(gate_width(c)),
    ),
    (
        "sgl-project/sglang/pull/4231",
        "quantize",
        lambda c: (
            (c.scaling == "block" and c.quant_dtype == "float8_e4m3fn" and not c.static)
            and (c.x[-1] % 128 == 0 and math.prod(c.x) // 128 % 16)
        ),
    ),
    ("ml-explore/mlx/pull/3666", "add", lambda c: c.layout in ("strided", "channels_last") and rows(c.a) > 65535),
]
LATER_REPORTS: list[Report] = [
    ("torch/cunn/issues/150", "softmax", lambda c: inner(c) >= 65536),
    ("NVIDIA/TensorRT/issues/2021", "softmax", lambda c: inner(c) == 1 and outer(c) >= 65536),
    ("pytorch/pytorch/issues/103501", "softmax.backward", lambda c: c.x[c.axis] > 2**31),
    ("flashinfer-ai/flashinfer/pull/718", "add_rms_norm", lambda c: c.is_16_bit and c.x[-1] >= 16384),
    ("flashinfer-ai/flashinfer/pull/4480", "add_rms_norm", lambda c: c.is_16_bit and c.x[-1] % 256 == 128),
    (
        "BobMcDear/attorch/issues/18",
        "layer_norm.backward",
        lambda c: c.x[-1] < 64 and rows(c.x) >= 1024 and rows(c.x) % 2,
    ),
    (
        "sgl-project/sglang/pull/8543",
        "quantize",
        lambda c: c.scaling == "row" and c.quant_dtype == "float8_e4m3fn" and not c.static and c.x[-1] % 16,
    ),
    (
        "flashinfer-ai/flashinfer/issues/4299",
        "attention",
        lambda c: c.is_16_bit and c.causal and c.q[-1] > 64 and c.q[-1] % 16 == 0 and c.q[-1] % 64,
    ),
    ("lucidrains/flash-attention-jax/issues/14", "attention", lambda c: c.causal and c.q[2] > 1024 and c.q[2] % 1024),
    ("triton-lang/triton/issues/621", "attention", lambda c: c.dtype == "float16" and c.q[-1] == 128),
    ("Dao-AILab/flash-attention/issues/1214", "varlen_attention", lambda c: c.is_16_bit and c.q[-1] == 192),
    (
        "Dao-AILab/flash-attention/pull/2368",
        "paged_attention",
        lambda c: c.is_16_bit and (c.q[-1], c.v_depth) == (192, 128) and c.k_cache[1] != 128,
    ),
    ("apache/tvm/pull/17074", "paged_attention", lambda c: not is_power_of_two(queries_per_head(c))),
    ("tile-ai/TileOPs/issues/754", "paged_attention", lambda c: c.is_16_bit and c.k_cache[1] < 64),
    ("vllm-project/vllm/pull/43676", "rope", lambda c: c.is_16_bit and c.rotary_dim and c.rotary_dim < c.x[-1]),
    ("modular/modular/issues/6129", "conv2d", lambda c: c.groups > 1 and max(c.w[2:]) >= 128),
    ("modular/modular/issues/6248", "conv2d", lambda c: c.dtype == "float32" and c.groups == 1 and c.x[1] >= 8),
    (
        "NVIDIA/Fuser/issues/3963",
        "matmul",
        lambda c: c.is_16_bit and m_k_n(c)[0] % 16 and all(size % 8 == 0 for size in m_k_n(c)),
    ),
    ("arrayfire/arrayfire/issues/2283", "topk", lambda c: c.k > 256),
]


def half_of(link: str) -> str:
    return ("studied", "held-out")[hashlib.sha256(f"https://github.com/{link}".encode()).digest()[0] % 2]


def main(seeds: int = 3, shown: str = "") -> None:
    edge, searched = load_suite("edge"), cache(explored)
    halves = {half: [report for report in REPORTS if half_of(report[0]) == half] for half in ("studied", "held-out")}
    for half, reports in (halves | {"later": LATER_REPORTS}).items():
        by_edge, by_either = 0, [0] * seeds
        for link, op, trigger in reports:
            conditions = [lambda case, trigger=trigger: bool(trigger(Call(case)))]
            listed = reaches([case for case in edge if case.op == op], conditions)
            found = [listed or reaches(searched(op, seed), conditions) for seed in range(seeds)]
            by_edge, by_either = by_edge + listed, [sum(pair) for pair in zip(by_either, found, strict=True)]
            if half == shown and not listed:
                print(f"  edge misses https://github.com/{link} ({op}); explore meets it on {sum(found)} seeds")
        print(f"{half}: of {len(reports)}, edge meets {by_edge}, and with explore, seed by seed, {by_either}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]), *sys.argv[2:])
