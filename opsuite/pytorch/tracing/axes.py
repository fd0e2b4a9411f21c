"""The axes along which an operator's elements are independent. An operator that is not known here is never sliced."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from opsuite.pytorch.tracing.step import TracedStep, tensors_in

# For each axis of an operand, the axis of the result that it runs along, or None if every result needs all of it.
Ties = tuple[int | None, ...]

_ELEMENTWISE = {"where", "masked_fill", "clone", "_to_copy"}
_ALONG_AN_AXIS = {"_softmax", "_safe_softmax", "_softmax_backward_data", "cumsum", "cumprod", "logcumsumexp", "cat"}
_ALONG_AN_AXIS |= {"gather", "scatter", "slice_scatter"}
_REDUCING = {"sum", "mean", "var", "prod", "amax", "amin", "max", "min"}
_POOL = re.compile(r"(?:_?adaptive_)?(?:avg|max)_pool([23])d(?:_with_indices)?(?:_backward)?")
_UPSAMPLING = re.compile(r"_?upsample_(?:nearest|nearest_exact|linear|bilinear|trilinear)([123])d")


@dataclass(frozen=True)
class Axes:
    free: frozenset[int]  # the axes of the result that may be sliced
    ties: tuple[Ties, ...]  # for each tensor among the arguments, in their order


def axes_of(step: TracedStep, shape: torch.Size) -> Axes | None:
    """Which axes of a step's result can be sliced, and how its operands follow. None if that is unknown."""
    name, given, every = step.name, step.arguments, set(range(len(shape)))
    tensors = list(tensors_in(given.values()))
    if torch.Tag.pointwise in step.operator.tags or name in _ELEMENTWISE:
        return aligned(tensors, shape, every)
    if name in _ALONG_AN_AXIS and shape and all(tensor.ndim in (0, len(shape)) for tensor in tensors):
        # An index may be shorter than its source along the other axes too.
        equal = {axis for axis in every if all(t.shape[axis] == shape[axis] for t in tensors if t.ndim)}
        return aligned(tensors, shape, equal - {given["dim"] % len(shape)})
    if name in _REDUCING:
        kept = [axis for axis in range(tensors[0].ndim) if axis not in reduced_axes(step)]
        places = kept if given.get("keepdim") else range(len(kept))
        ties = dict(zip(kept, places, strict=True))
        return Axes(frozenset(places), (tuple(map(ties.get, range(tensors[0].ndim))),))
    if name == "mm":
        return Axes(frozenset(every), ((0, None), (None, 1)))
    if name == "bmm":
        return Axes(frozenset(every), ((0, 1, None), (0, None, 2)))
    if name in ("convolution", "convolution_backward"):
        return _convolution(step, len(shape))
    if window := _POOL.fullmatch(name) or _UPSAMPLING.fullmatch(name):
        return aligned(tensors, shape, range(len(shape) - int(window[1])))
    if name in ("tril", "triu", "constant_pad_nd"):
        return aligned(tensors, shape, range(len(shape) - (len(given["pad"]) // 2 if "pad" in given else 2)))
    return None


def aligned(tensors: list[Tensor], shape: torch.Size, free: Collection[int]) -> Axes:
    """The axes of a step whose operands broadcast against the result along the `free` axes."""

    def ties(tensor: Tensor) -> Iterator[int | None]:
        for axis, size in enumerate(tensor.shape, len(shape) - tensor.ndim):
            yield axis if axis in free and size == shape[axis] else None

    return Axes(frozenset(free), tuple(tuple(ties(tensor)) for tensor in tensors))


def reduced_axes(step: TracedStep) -> list[int]:
    rank, given = step.arguments["self"].ndim, step.arguments.get("dim")
    axes = [given] if isinstance(given, int) else given
    return [axis % rank for axis in axes] if axes and rank else list(range(rank))


def _convolution(step: TracedStep, rank: int) -> Axes | None:
    given, whole = step.arguments, (None,) * rank
    samples, grouped = (0, *whole[1:]), given["groups"] > 1
    if step.name == "convolution":
        weight = whole if grouped else (None, 1, *whole[2:]) if given["transposed"] else (1, *whole[1:])
        bias = () if given["bias"] is None else ((None if grouped else 1,),)
        return Axes(frozenset({0} if grouped else {0, 1}), (samples, weight, *bias))
    if given["output_mask"][0]:
        return Axes(frozenset({0}), (samples, samples, whole))
    if grouped or given["transposed"]:
        return None
    return Axes(frozenset({0, 1}), ((None, 0, *whole[2:]), (None, 1, *whole[2:]), (0, 1, *whole[2:])))
