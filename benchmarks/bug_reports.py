"""Public reports of kernel bugs, each with its model-labelled trigger, for `benchmarks.imitated_bugs`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from opsuite.ops import OPS
from opsuite.placement import Placement
from opsuite.problem import Problem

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


def has_zero_run(c: Call, length: int) -> bool:
    return any((c.x.values[:, at : at + length] == 0).all(-1).any() for at in range(0, c.x.width, length))


STUDIED = [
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
REPORTS = {"studied": STUDIED}
