"""Public reports of kernel bugs, each with its model-labelled trigger, for `benchmarks.imitated_bugs`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from opsuite.cases.problem import Problem
from opsuite.ops import OPS
from opsuite.spec.placement import Placement

# What the twins compute, where that is not the built-in op's default.
_TWINS_KEYS = {"scaling": "row", "reduction": "none"}


class Operand:
    def __init__(self, placement: Placement, values: Callable[[], Any]) -> None:
        self.shape, self.strides, self.rank, self._values = (
            placement.shape,
            placement.strides,
            len(placement.shape),
            values,
        )
        self.rows, self.width = math.prod(self.shape[:-1]), math.prod(self.shape[-1:])
        self.size = placement.size
        self.is_misaligned = placement.offset * placement.storage.itemsize % 16 != 0

    def __getitem__(self, axis: int) -> int:
        return self.shape[axis]

    @cached_property
    def values(self) -> np.ndarray:
        array = self._values()
        return array.astype(np.float64) if isinstance(array, np.ndarray) else array.detach().double().numpy()

    @property
    def is_contiguous(self) -> bool:
        return all(n == 1 or self.strides[a] == math.prod(self.shape[a + 1 :]) for a, n in enumerate(self.shape))

    @property
    def has_dense_rows(self) -> bool:
        return self.width == 1 or self.strides[-1] == 1

    @property
    def has_padded_rows(self) -> bool:
        return self.rank > 1 and self.shape[-2] > 1 and self.strides[-1] == 1 and self.strides[-2] > self.width


class Call:
    """What a kernel is handed: its tensors and its parameters, as attributes."""

    def __init__(self, problem: Problem, op: str, arrays: Callable[[], Sequence[Any]]) -> None:
        def values(index: int) -> Any:
            self.read_values = True
            return arrays()[index]

        if problem.op is not OPS[op]:
            vars(self).update({key: _TWINS_KEYS.get(key, param.default) for key, param in OPS[op].params.items()}, k=8)
        vars(self).update(problem.case.params if problem.op is OPS[op] else {}, case=problem.case.shapes)
        for index, placement in enumerate(problem.inputs):
            name = "dy" if placement.name.startswith("the gradient") else placement.name
            setattr(self, name, Operand(placement, lambda index=index: values(index)))
        self.dtype, self.read_values = problem.dtype.storage.name, False
        self.is_16_bit = problem.dtype.storage.itemsize == 2
        self.is_empty = any(placement.size == 0 for placement in (*problem.inputs, *problem.outputs))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)


@dataclass(frozen=True)
class Report:
    link: str  # below github.com
    op: str
    trigger: Callable[[Call], object]
    fits_twin: bool = True  # the op has a twin, whose ranks and parameters allow the trigger
    needs_empty: bool = False


def built_in(link: str, op: str, trigger: Callable[[Call], object]) -> Report:
    return Report(link, op, trigger, fits_twin=False)


def m_k_n(c: Call) -> tuple[int, int, int]:
    m, k = c.a.shape[:-3:-1] if c.transpose_a else c.a.shape[-2:]
    return m, k, c.b[-2 if c.transpose_b else -1]


def is_last_axis(c: Call) -> bool:
    return c.axis == -1


def highest_scores(c: Call) -> np.ndarray:
    keys = np.repeat(c.k.values, c.q[1] // c.k[1], axis=1)
    scores = c.q.values @ keys.swapaxes(-1, -2) * (c.scale or c.q[3] ** -0.5)
    return (scores + (c.bias.values if c.bias else 0)).max(-1)


def is_channels_last(tensor: Operand) -> bool:
    return tensor.rank == 4 and min(tensor.shape[1:]) > 1 and tensor.strides[1] == 1


def is_pointwise_filter(c: Call) -> bool:
    return tuple(c.case["w"][2:]) == c.stride == (1, 1) and not any(c.padding + c.padding_end)


def has_zero_run(c: Call, length: int) -> bool:
    return any((c.x.values[:, at : at + length] == 0).all(-1).any() for at in range(0, c.x.width, length))


# The search has been changed after reading the misses of all three sets. A blind score needs a new one.
FIRST = [
    Report("ModelTC/LightLLM/issues/1467", "rms_norm", lambda c: not c.x.has_dense_rows),
    Report("flagos-ai/FlagGems/pull/1084", "rms_norm.backward", lambda c: not c.dy.is_contiguous),
    Report("unslothai/unsloth/pull/10617", "rms_norm", lambda c: c.x.is_contiguous and not c.weight.is_contiguous),
    Report("mlc-ai/mlc-llm/pull/1889", "attention", lambda c: c.dtype == "float16" and c.q[3] % 32 == 16),
    Report("jax-ml/jax/pull/24495", "attention", lambda c: c.q[2] != c.k[2] and c.q[2] % 64 == c.k[2] % 64 == 0),
    Report(
        "BobMcDear/attorch/issues/14",
        "attention",
        lambda c: (
            c.q[3] in (16, 32, 64, 128) and min(c.q.shape) > 1 and 1 == c.q.strides[3] < c.q.strides[1] < c.q.strides[2]
        ),
    ),
    Report(
        "ROCm/aiter/issues/767", "attention", lambda c: c.is_16_bit and c.q[3] == 128 and min(c.q[2], c.k[2]) >= 1024
    ),
    Report("mni-ml/framework/pull/38", "attention", lambda c: c.dtype == "float32" and c.q[3] > 32),
    Report(
        "intel/torch-xpu-ops/issues/4772",
        "softmax.backward",
        lambda c: c.dtype == "float32" and is_last_axis(c) and (256 < c.x.width <= 384 or 512 < c.x.width <= 896),
    ),
    Report("hw-native-sys/pypto/issues/1212", "matmul", lambda c: c.a.has_padded_rows and m_k_n(c)[1] % 16 == 0),
    built_in(
        "ml-explore/mlx/issues/3480",
        "matmul",
        lambda c: m_k_n(c)[0] < 32 and any(n > 1 and not s for n, s in zip(c.b.shape[:-2], c.b.strides, strict=False)),
    ),
    Report(
        "uxlfoundation/oneDNN/pull/3060",
        "matmul",
        lambda c: (
            c.dtype == "float16" and c.a.has_padded_rows and not c.transpose_a and c.a.width > 32 and c.a.width % 32
        ),
    ),
    built_in(
        "ROCm/composable_kernel/issues/225",
        "matmul",
        lambda c: c.transpose_b and m_k_n(c)[1] % 2 and m_k_n(c)[0] % 128 == m_k_n(c)[2] % 128 == 0,
    ),
    built_in(
        "tenstorrent/tt-metal/issues/15731",
        "max_pool2d",
        lambda c: c.dtype == "bfloat16" and c.x[1] > 32 and c.x[1] % 32 == 16,
    ),
    built_in(
        "linkedin/Liger-Kernel/issues/678",
        "cross_entropy.backward",
        lambda c: c.reduction == "none" and c.logits.rank == 2 and c.logits[0] > 1 and c.ignore_index is not None,
    ),
    built_in(
        "pytorch/pytorch/issues/132732",
        "sum",
        lambda c: c.x.rank >= 5 and c.x[c.axis] == 1 < math.prod(c.x.shape) and c.axis < -1,
    ),
    built_in(
        "huggingface/kernels-community/issues/681",
        "quantize",
        lambda c: c.scaling == "block" and not c.static and c.x.width % 128 == 0 and has_zero_run(c, 128),
    ),
    Report(
        "flashinfer-ai/flashinfer/pull/5031",
        "quantize",
        lambda c: c.scaling == "row" and not c.static and c.x.width % 16 == 0 and has_zero_run(c, c.x.width),
    ),
    Report("vllm-project/vllm-xpu-kernels/issues/609", "quantize", lambda c: c.x[0] == 0, needs_empty=True),
    built_in(
        "flashinfer-ai/flashinfer/issues/2595",
        "scaled_mm",
        lambda c: c.scaling == "block" and c.scale_b.values.min() < 1e-20,
    ),
    Report("lightseekorg/tokenspeed/pull/605", "topk", lambda c: is_last_axis(c) and np.isnan(c.x.values).any()),
    built_in("vllm-project/vllm/issues/49290", "rope", lambda c: c.interleaved and c.positions),
    Report(
        "nntrainer/nntrainer/issues/3935",
        "rms_norm",
        lambda c: c.dtype == "float16" and (c.x.values**2).sum(-1).max() > 8 * 65504,
    ),
    built_in(
        "microsoft/onnxruntime/pull/29043",
        "add_rms_norm",
        lambda c: c.dtype == "float16" and 65504 < ((c.x.values + c.residual.values) ** 2).mean(-1).max() < np.inf,
    ),
    Report(
        "pytorch/pytorch/pull/178123",
        "layer_norm",
        lambda c: c.dtype == "float32" and 1e38 < c.x.values.var(-1).max() < np.inf,
    ),
    Report("NVIDIA/FasterTransformer/issues/43", "softmax", lambda c: 89 < c.x.values.max() < np.inf),
    Report(
        "ggml-org/llama.cpp/issues/18487",
        "attention",
        lambda c: c.is_16_bit and c.k[2] % 64 and c.q[3] % 8 == 0 and not c.softcap and highest_scores(c).min() < -104,
    ),
    Report(
        "NVIDIA/cudnn-frontend/issues/1071",
        "attention.backward",
        lambda c: c.is_16_bit and c.q.shape[:3] == (1, 1, 1) and c.q[3] % 8 == 0 and c.k[2] >= 64,
    ),
    Report(
        "flashinfer-ai/flashinfer/issues/2402",
        "topk",
        lambda c: is_last_axis(c) and c.x.width > 8 and np.isnan(c.x.values).all(-1).any(),
    ),
    Report(
        "vllm-project/vllm/issues/42684",
        "topk",
        lambda c: c.dtype == "float32" and is_last_axis(c) and c.x.has_padded_rows,
    ),
    built_in("jax-ml/jax/issues/40412", "sum", lambda c: c.x.rank > 5),
]
SECOND = [
    Report("ml-explore/mlx/issues/657", "softmax", lambda c: is_last_axis(c) and c.x.has_padded_rows),
    built_in("ariaghora/mint/issues/3", "softmax", lambda c: is_last_axis(c) and c.x.rank == 3 and min(c.x.shape) > 1),
    Report(
        "triton-lang/triton/issues/11406",
        "softmax",
        lambda c: is_last_axis(c) and c.x.rank == 2 and c.x[0] == c.x[1] > 1,
    ),
    Report(
        "pytorch/pytorch/issues/38839",
        "log_softmax",
        lambda c: c.dtype == "float32" and 1e5 < np.abs(c.x.values).min() < np.inf,
    ),
    built_in(
        "pytorch/pytorch/issues/158310",
        "log_softmax",
        lambda c: c.dtype == "float16" and not is_last_axis(c) and -np.inf < c.x.values.max() < -1e4,
    ),
    Report("PaddlePaddle/Paddle/issues/69859", "log_softmax", lambda c: np.isneginf(c.x.values).any()),
    Report(
        "tensorflow/tensorflow/issues/29048",
        "sigmoid",
        lambda c: c.dtype == "float32" and c.x.size >= 4 and np.isnan(c.x.values).any(),
    ),
    Report("FluxML/NNlibCUDA.jl/issues/57", "relu", lambda c: np.isnan(c.x.values).any()),
    built_in(
        "tensorflow/tensorflow/issues/47724",
        "gelu.backward",
        lambda c: c.dtype == "float32" and c.approximate == "tanh" and 100 < np.abs(c.x.values).max() < np.inf,
    ),
    Report(
        "chelsea0x3b/dfdx/issues/451",
        "sum",
        lambda c: any(n > 1 and not s for n, s in zip(c.x.shape, c.x.strides, strict=True)),
    ),
    built_in("NVIDIA/MatX/issues/137", "sum", lambda c: is_last_axis(c) and c.x.rank == 3 and min(c.x.shape) > 1),
    built_in(
        "tenstorrent/tt-metal/issues/17551",
        "sum",
        lambda c: c.dtype == "bfloat16" and c.axis == -2 and c.x[-1] % 32 == c.x[-2] % 32 == 0,
    ),
    built_in("flagos-ai/FlagGems/issues/5392", "layer_norm.backward", lambda c: c.x.rows > c.x[0] and c.x.rank > 2),
    Report("pytorch/pytorch/issues/131750", "layer_norm", lambda c: c.x.is_contiguous and c.x.is_misaligned),
    Report("pytorch/pytorch/issues/191976", "layer_norm", lambda c: c.dtype == "float32" and c.x.width == 512),
    Report("intel/torch-xpu-ops/pull/4790", "rms_norm.backward", lambda c: c.x.rows > 57344 and c.x.width < 2048),
    built_in("PaddlePaddle/Paddle/pull/73227", "rms_norm", lambda c: c.x.rank > 2 and c.x.rows > c.x[0]),
    built_in(
        "pytorch/pytorch/issues/175189",
        "batch_norm.backward",
        lambda c: c.x.rank == 4 and min(c.x.shape) > 1 and c.x.strides[1] == 1,
    ),
    built_in(
        "ROCm/TransformerEngine/pull/336",
        "cross_entropy",
        lambda c: c.reduction == "mean" and c.logits.rank == 2 and (c.targets.values == c.ignore_index).any(),
    ),
    Report(
        "modular/modular/issues/5700", "matmul", lambda c: c.dtype == "float32" and all(size % 32 for size in m_k_n(c))
    ),
    built_in(
        "pytorch/pytorch/issues/195163",
        "matmul",
        lambda c: c.a.rank > 2 and m_k_n(c)[1] >= 32767 and min(m_k_n(c)) >= 16,
    ),
    built_in(
        "pytorch/pytorch/issues/180776",
        "linear",
        lambda c: c.is_16_bit and not c.bias and c.x.rank > 2 and min(c.case["w"]) >= 256,
    ),
    built_in("pytorch/pytorch/issues/189495", "linear", lambda c: c.bias and c.x.rank == 3 and c.x[0] > 65536),
    built_in(
        "vlfeat/matconvnet/issues/104",
        "conv2d",
        lambda c: all(pad > n for pad, n in zip(c.padding, c.x.shape[2:], strict=True)) and min(c.w.shape[2:]) >= 5,
    ),
    built_in("huggingface/candle/issues/575", "conv2d", lambda c: c.x[2] != c.x[3]),
    built_in(
        "ml-explore/mlx/issues/2038",
        "conv3d",
        lambda c: c.dtype == "float32" and min(c.stride) > 1 and c.padding != c.padding_end,
    ),
    built_in("googlecolab/colabtools/issues/1690", "avg_pool2d", lambda c: min(c.kernel) >= 256),
    built_in(
        "ROCm/MIOpen/issues/1642",
        "avg_pool2d",
        lambda c: c.dtype == "float32" and c.x[2] == c.kernel[0] == 1 < c.x[3] and not any(c.padding + c.padding_end),
    ),
    built_in(
        "keras-team/keras/issues/19721",
        "avg_pool2d",
        lambda c: c.x[2] != c.x[3] and c.padding[0] + c.padding_end[0] != c.padding[1] + c.padding_end[1],
    ),
    built_in("ml-explore/mlx/pull/2608", "attention", lambda c: c.mask and not c.mask.values.any(-1).all()),
    built_in("pytorch/pytorch/issues/176767", "attention", lambda c: c.v[3] != c.q[3]),
    built_in("pytorch/pytorch/issues/147460", "attention", lambda c: c.is_16_bit and c.bias and c.q[3] == 128),
    Report(
        "pytorch/pytorch/issues/163597",
        "attention",
        lambda c: not c.q.is_contiguous and c.q[2] <= 8 and c.q[3] in (64, 96, 128),
    ),
    built_in("pytorch/pytorch/issues/149132", "attention", lambda c: c.bias and c.q[1] > c.k[1] > 1),
    built_in(
        "vllm-project/vllm/pull/936",
        "paged_attention",
        lambda c: c.unused == "nan" and (c.cache_seqlens.values % c.k_cache[1]).any(),
    ),
    built_in(
        "MinghuasLab/flash-attention-npu/issues/168",
        "paged_attention",
        lambda c: c.is_16_bit and not c.causal and min(c.window_size) >= 0 and c.q[1] > 1 and max(c.seqlens_k) >= 16384,
    ),
]
THIRD = [
    Report(
        "tenstorrent/tt-metal/issues/27126",
        "layer_norm",
        lambda c: c.x.width > 4096 and c.x.width % 64 == 32 and c.x.rows % 32 == 0,
    ),
    Report("vllm-project/vllm-ascend/pull/5012", "rms_norm", lambda c: c.x.rows > 48 and c.x.has_dense_rows),
    Report(
        "mindspore-ai/mindspore/issues/274",
        "softmax",
        lambda c: (
            c.dtype == "float32"
            and is_last_axis(c)
            and (np.isnan(c.x.values).any(-1) & np.isposinf(c.x.values).any(-1)).any()
        ),
    ),
    Report(
        "tenstorrent/tt-metal/issues/56056",
        "softmax",
        lambda c: c.dtype in ("float32", "bfloat16") and is_last_axis(c) and not (c.x.values < np.inf).all(),
    ),
    Report(
        "tpoisonooo/how-to-optimize-gemm/issues/19",
        "matmul",
        lambda c: c.dtype == "float32" and not any(n % 32 for n in m_k_n(c)) and m_k_n(c)[0] != m_k_n(c)[2],
    ),
    Report(
        "yzhaiustc/Optimizing-SGEMM-on-NVIDIA-Turing-GPUs/issues/2",
        "matmul",
        lambda c: c.dtype == "float32" and any(n % 8 for n in m_k_n(c)),
    ),
    built_in(
        "NVIDIA/cutlass/issues/1145",
        "linear",
        lambda c: c.dtype == "float16" and c.bias and c.x.rows != c.w[0] and c.w[0] % 8 == c.w[1] % 8 == 0,
    ),
    Report(
        "Dao-AILab/flash-attention/issues/1076",
        "attention",
        lambda c: c.is_16_bit and c.q[2] == 1 and c.k[2] > 256 and c.q[3] == 32,
    ),
    Report(
        "66RING/tiny-flash-attention/issues/12",
        "attention",
        lambda c: c.dtype == "float16" and c.q[2] == c.k[2] and c.q[2] % 64,
    ),
    built_in("NVIDIA/TransformerEngine/issues/3528", "attention", lambda c: c.is_16_bit and c.causal and c.q[3] == 128),
    Report(
        "turboderp-org/exllamav3/pull/316",
        "attention",
        lambda c: c.dtype == "float16" and c.q[3] % 8 == 0 and c.q[3].bit_count() > 1 and c.q[3] <= 256,
    ),
    built_in("tracel-ai/burn/issues/4484", "attention", lambda c: c.causal and c.q[1] > 1),
    built_in(
        "pytorch/pytorch/issues/19912",
        "conv2d",
        lambda c: (
            c.dtype == "float32"
            and c.groups > 1
            and is_pointwise_filter(c)
            and c.w[0] // c.groups % 8 == 0
            and c.w[1] % 8
        ),
    ),
    built_in(
        "ROCm/composable_kernel/pull/2478",
        "conv2d.wgrad",
        lambda c: c.groups > 1 and is_pointwise_filter(c) and 0 in (c.case["w"][0] // c.groups % 2, c.case["w"][1] % 2),
    ),
    built_in(
        "ROCm/rocm-libraries/pull/7732",
        "conv2d.dgrad",
        lambda c: c.groups == 1 and min(c.stride) > max(c.dilation) and min(c.w.shape[2:]) > 1,
    ),
    built_in(
        "apache/mxnet/issues/8557",
        "conv2d",
        lambda c: c.dtype == "float32" and c.dilation[0] > c.dilation[1] and c.w[2] > 1,
    ),
    built_in(
        "pytorch/pytorch/issues/15297",
        "conv2d",
        lambda c: c.dtype == "float32" and c.groups > 1 and c.w.strides[0] == 0,
    ),
    built_in("josephjaspers/blackcat_tensors/issues/59", "conv2d", lambda c: c.x[1] > 1),
    built_in("ROCm/composable_kernel/issues/1070", "conv3d.dgrad", lambda c: c.groups > 1 and max(c.stride) > 1),
    built_in(
        "chainer/chainer/issues/120",
        "max_pool2d",
        lambda c: c.ceil_mode and c.kernel == c.stride and min(c.kernel) >= 6 and c.x[2] % c.kernel[0],
    ),
    built_in(
        "ggml-org/llama.cpp/pull/9763", "max_pool2d", lambda c: c.dtype == "float32" and c.kernel[0] != c.kernel[1]
    ),
    Report("sgl-project/sglang/issues/23609", "swiglu", lambda c: c.x.rows == 0 < c.x.width, needs_empty=True),
    built_in("anilshanbhag/gpu-topk/issues/1", "topk", lambda c: c.dtype == "float32" and c.k.bit_count() > 1),
    Report("microsoft/onnxruntime/pull/3176", "topk", lambda c: 256 < c.x[c.axis] <= 512),
    built_in(
        "vllm-project/vllm/issues/51782",
        "topk",
        lambda c: (
            c.dtype == "float32"
            and is_last_axis(c)
            and c.k in (512, 1024, 2048)
            and c.x.width > 8192
            and c.x.values.std() < np.abs(c.x.values.mean()) / 4
        ),
    ),
    built_in(
        "pytorch/pytorch/issues/115940",
        "group_norm.backward",
        lambda c: c.x.shape[2:] == (1, 1) and min(c.x.shape[:2]) > 1 and c.x.strides[2:] != c.dy.strides[2:],
    ),
    built_in(
        "pytorch/pytorch/issues/92166", "group_norm.backward", lambda c: is_channels_last(c.x) != is_channels_last(c.dy)
    ),
]
# Ten were gathered with the second set, and the last three with the third.
# Each needs a tensor of over 2^24 elements, which neither `edge` nor `explore` makes.
HUGE = [
    built_in(
        "tensorflow/tensorflow/issues/22095", "conv3d", lambda c: c.x.size // c.x[1] * max(c.w.shape[:2]) >= 2**29
    ),
    built_in(
        "tensorflow/tensorflow/issues/12293",
        "avg_pool2d",
        lambda c: c.x.size > 2**24 and min(c.kernel) >= 7 and c.stride == (1, 1),
    ),
    built_in("pytorch/pytorch/issues/38716", "sum", lambda c: not is_last_axis(c) and c.x[c.axis] > 2**24),
    Report("pytorch/pytorch/issues/95455", "topk", lambda c: c.x.size > 10**9),
    built_in("pytorch/pytorch/issues/197636", "matmul", lambda c: c.a.rank > 2 and c.a.rows * m_k_n(c)[2] > 2**32),
    built_in("pytorch/pytorch/issues/122045", "linear", lambda c: c.x.rows > 1024 and c.case["w"][0] > 32768),
    built_in("pytorch/pytorch/issues/97239", "linear", lambda c: c.x.rank > 2 and c.x.rows * c.case["w"][0] > 2**26),
    built_in("Dao-AILab/flash-attention/issues/1195", "rope", lambda c: c.x.size > 2**31),
    built_in("pytorch/FBGEMM/pull/2131", "dequantize", lambda c: math.prod(c.case["x"]) > 2**31),
    built_in("vllm-project/vllm/issues/43390", "add_rms_norm", lambda c: c.x.size > 2**31),
    Report("tensorflow/tensorflow/issues/4425", "softmax", lambda c: c.x.size >= 9 * 10**7),
    built_in("pytorch/pytorch/issues/13386", "max_pool2d", lambda c: max(c.x.shape[2:]) > 2**24),
    built_in("tenstorrent/tt-metal/issues/26622", "group_norm", lambda c: c.x.size >= 2**27),
]
REPORTS = {"first": FIRST, "second": SECOND, "third": THIRD, "huge": HUGE}
