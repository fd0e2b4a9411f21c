"""The indices that top-k, sort and argmax give, where scores are tied or nearly so."""

from collections.abc import Callable

from torch import Tensor

from opsuite.torch_reference.estimate import Estimate, discrete
from opsuite.torch_reference.shadows import layout
from opsuite.torch_reference.step import Step


def finds_first(step: Step) -> bool:
    """The argmax of a mask is how one finds its first true element, so no other element will do."""
    source = step.arguments["self"]
    if step.name in ("topk", "sort") or not (step.name.startswith("arg") or "dim" in step.arguments):
        return False
    if discrete(source.dtype):
        return True
    return not step.shadows.inexact(source) and bool(((source == 0) | (source == 1)).all() and source.any())


def ranker(step: Step, result: Tensor) -> Callable[[Tensor], None]:
    """A function that writes this run's choice of indices over `result`, given any view of it."""
    arguments, choices = step.arguments, step.choices
    axis, ordered = arguments["dim"], arguments.get("sorted", True)
    scores = step["self"].moved(lambda part: _rows(part, axis).clone())
    if not arguments.get("largest", arguments.get("descending", "max" in step.name)):
        scores = Estimate(-scores.value, scores.error, scores.spread)
    place, shape = layout(result), [-1] if axis is None else list(arguments["self"].shape)
    shape[axis or 0] = -1

    def rank(view: Tensor) -> None:
        indices = view.as_strided(*place).view(shape).movedim(axis or 0, -1)
        indices.copy_(choices.rank(scores, indices.shape[-1], ordered).view(indices.shape))

    return rank


def _rows(tensor: Tensor, axis: int | None) -> Tensor:
    return tensor.reshape(1, -1) if axis is None else tensor.movedim(axis, -1).reshape(-1, tensor.shape[axis])
