"""Rules for operators that gather windows or bags of elements, and for their gradients."""

import math

import torch
from torch import Tensor

from opsuite.numerics.bounded import FUNCTION
from opsuite.pytorch.tracing.estimate import Estimate, discrete
from opsuite.pytorch.tracing.precision import stored
from opsuite.pytorch.tracing.reductions import added, contracted
from opsuite.pytorch.tracing.step import Rule, TracedStep, tensors_in


def _linear(step: TracedStep, name: str, terms: int, weights: str | None = None) -> Estimate:
    """The rule for an operator that sums one operand's elements, times positive constants and any `weights`."""
    given = step.arguments
    floats = {
        key: step[key].value for key, each in given.items() if isinstance(each, Tensor) and not discrete(each.dtype)
    }

    def run(**changed: Tensor) -> Tensor:
        return next(tensors_in([step.run(**floats | changed)]))

    if weights is None or given[weights] is None:
        return added(step, lambda elements: run(**{name: elements}), terms, step[name])
    return contracted(step, lambda a, b: run(**{name: a, weights: b}), terms, step[name], step[weights])


def _spread_back(step: TracedStep) -> Estimate:
    """The gradient of an average pool or of an upsampling."""
    gradient, rank = step["grad_output"].value, int(step.name.removesuffix("d_backward")[-1])
    sizes = list(zip(gradient.shape[-rank:], step.result.shape[-rank:], strict=True))
    kernel = step.arguments.get("kernel_size")
    terms = math.prod(kernel) if kernel else math.prod(2 * math.ceil(after / before) for after, before in sizes)
    result = _linear(step, "grad_output", terms)
    if "linear" in step.name:
        # Each weight has the rounding of a coordinate, as it has going forward.
        largest = gradient.abs().amax(list(range(-rank, 0)), keepdim=True)
        result = result.loosened(FUNCTION * step.roundoff * sum(step.result.shape[-rank:]) * math.sqrt(terms) * largest)
    return stored(result, step.dtype)


def _padding_gradient(step: TracedStep) -> Estimate:
    padding = [max(each, 0) for each in step.arguments["padding"]]
    terms = math.prod(before + 1 + after for before, after in zip(padding[::2], padding[1::2], strict=True))
    return stored(_linear(step, "grad_output", terms), step.dtype)


def _adaptive_average(step: TracedStep) -> Estimate:
    rank = len(step.arguments["output_size"])
    sizes = zip(step.arguments["self"].shape[-rank:], step.result.shape[-rank:], strict=True)
    terms = math.prod(math.ceil(before / after) + 1 for before, after in sizes)
    return stored(_linear(step, "self", terms).rounded(FUNCTION * step.roundoff), step.dtype)


_MAXIMUM = 2  # among the modes of an embedding bag


def _bags(step: TracedStep) -> Estimate:
    given = step.arguments
    if given["mode"] == _MAXIMUM:
        if step["weight"].exact:
            return Estimate(step.result)
        value, error, spread = (step.run(weight=part)[0] for part in step["weight"].parts)
        return Estimate(value, error, spread)  # a maximum errs by no more than its worst operand
    offsets = given["offsets"]
    longest = int(offsets.diff(append=offsets.new_tensor([len(given["indices"])])).max())
    return stored(_linear(step, "weight", longest, "per_sample_weights").rounded(FUNCTION * step.roundoff), step.dtype)


def _bags_gradient(step: TracedStep) -> Estimate:
    indices = step.arguments["indices"]
    repeats = int(indices.unique(return_counts=True)[1].max()) if indices.numel() else 1
    return stored(_linear(step, "grad", repeats, "per_sample_weights").rounded(FUNCTION * step.roundoff), step.dtype)


def _bag_weights_gradient(step: TracedStep) -> Estimate:
    return stored(_linear(step, "grad", step.arguments["weight"].shape[1], "weight"), step.dtype)


def _max_pool_gradient(step: TracedStep) -> Estimate:
    """The rule for max pooling's gradient. Where rounding decides a window's largest pixel, any rival may get it."""
    rank = int(step.name.removesuffix("d_with_indices_backward")[-1])
    members = _window_pixels(step, rank)
    gradient = step["grad_output"].moved(lambda part: part.flatten(-rank))
    image = step["self"].moved(lambda part: part.flatten(-rank))

    def to_pixels(pixels: Tensor, terms: Tensor) -> Tensor:
        return torch.zeros_like(image.value).scatter_add_(-1, pixels, terms)

    winners = step.arguments["indices"].flatten(-rank)
    overlap = len(members)
    result = added(step, lambda terms: to_pixels(winners, terms), overlap, gradient)
    if not image.exact:
        low, high = image.ends
        best = torch.stack([low[..., pixels].masked_fill_(pixels < 0, -math.inf) for pixels in members]).amax(0)
        rivals = [(high[..., pixels] >= best) & (pixels >= 0) for pixels in members]
        # Pixels that are equal and exact, as the zeros of a ReLU are, keep PyTorch's order.
        rounded = torch.stack(
            [rival & (image.error[..., pixels] > 0) for rival, pixels in zip(rivals, members, strict=True)]
        )
        contested = (torch.stack(rivals).sum(0) > 1) & rounded.any(0)
        if contested.any():
            least, most = (torch.zeros_like(image.value) for _ in range(2))
            for rival, pixels in zip(rivals, members, strict=True):
                places = pixels.clamp(min=0).expand_as(winners)
                # A rival may gain the gradient, and the winner may lose it.
                change = (gradient.value * (rival & contested)) * torch.where(places == winners, -1, 1)
                least, most = (
                    least + to_pixels(places, change.clamp(max=0)),
                    most + to_pixels(places, change.clamp(min=0)),
                )
                if not gradient.exact:
                    result = result.loosened(
                        *(to_pixels(places, part * (rival & contested)) for part in gradient.parts[1:])
                    )
            either = Estimate.between(least, most)
            result = Estimate(result.value + either.value, result.error, result.spread).loosened(*either.parts[1:])
            result = result.loosened(stored(Estimate(most - least), step.dtype).parts[1])
    return stored(result.moved(lambda part: part.reshape(step.result.shape)), step.dtype)


def _window_pixels(step: TracedStep, rank: int) -> Tensor:
    """For each place in a pool's window, the pixel that it covers in each window, or −1 in the padding."""
    given, device = step.arguments, step.result.device

    def per_axis(name: str) -> list[int]:
        values = given[name] or given["kernel_size"]
        return list(values) * rank if len(values) == 1 else list(values)

    pixels = torch.zeros(1, 1, dtype=torch.long, device=device)
    sizes, windows = given["self"].shape[-rank:], given["grad_output"].shape[-rank:]
    settings = map(per_axis, ("kernel_size", "stride", "padding", "dilation"))
    for size, count, kernel, stride, padding, dilation in zip(sizes, windows, *settings, strict=True):
        along = torch.arange(kernel, device=device)[:, None] * dilation + torch.arange(count, device=device) * stride
        along, before = along[None, :, None] - padding, pixels[:, None, :, None]
        inside = (before >= 0) & (along >= 0) & (along < size)
        pixels = torch.where(inside, before * size + along, -1).flatten(2).flatten(0, 1)
    return pixels


_SPREADING = {f"{pool}avg_pool{rank}d" for pool in ("", "_adaptive_") for rank in (2, 3)}
_SPREADING |= {f"{form}{rank}d" for form in ("upsample_nearest", "_upsample_nearest_exact") for rank in (1, 2, 3)}
_SPREADING |= {"upsample_linear1d", "upsample_bilinear2d", "upsample_trilinear3d"}

RULES: dict[str, Rule] = {
    **{f"{name}_backward": _spread_back for name in _SPREADING},
    **{f"replication_pad{rank}d_backward": _padding_gradient for rank in (1, 2, 3)},
    **dict.fromkeys(("_adaptive_avg_pool2d", "_adaptive_avg_pool3d"), _adaptive_average),
    **dict.fromkeys(("max_pool2d_with_indices_backward", "max_pool3d_with_indices_backward"), _max_pool_gradient),
    **dict.fromkeys(("_embedding_bag", "_embedding_bag_forward_only"), _bags),
    **dict.fromkeys(("_embedding_bag_backward", "_embedding_bag_dense_backward"), _bags_gradient),
    "_embedding_bag_per_sample_weights_backward": _bag_weights_gradient,
}
