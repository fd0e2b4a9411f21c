"""Rules for operators that copy elements: running one on an error tensor moves the errors along."""

from itertools import product
from typing import Any

import torch
from torch import Tensor

from opsuite.pytorch.tracing.estimate import Estimate, discrete
from opsuite.pytorch.tracing.step import TracedStep, tensors_in

MOVES = {"clone", "cat", "stack", "where", "masked_fill", "masked_scatter", "masked_select", "fill", "zero"}
MOVES |= {"index", "_unsafe_index", "index_select", "gather", "take", "embedding", "index_put", "_index_put_impl"}
MOVES |= {"scatter", "index_copy", "index_fill", "slice_scatter", "select_scatter", "flip", "roll", "repeat"}
MOVES |= {"tril", "triu", "constant_pad_nd"}
MOVES |= {"as_strided_scatter", "diagonal_scatter", "masked_scatter_backward"}
MOVES |= {f"{form}{rank}d" for form in ("upsample_nearest", "_upsample_nearest_exact") for rank in (1, 2, 3)}
SELECTORS = {"condition", "mask", "index", "indices"}  # the arguments that say which elements
FAR = 1000  # two answers whose sizes differ by this factor, such as a score and −∞, are not treated as one range


def move(step: TracedStep) -> Tensor:
    shadows, in_place = step.shadows, step.operator._schema.is_mutable
    selectors = {name: given for name, given in step.arguments.items() if name in SELECTORS}
    if uncertain := {
        name: given for name, given in selectors.items() if any(map(shadows.inexact, tensors_in([given])))
    }:
        if estimate := _either(step, uncertain):
            result = step.run()
            shadows.write(result, estimate)
            return result
        for tensor in tensors_in(uncertain.values()):
            step.settle(tensor)
    data = [given for name, given in step.arguments.items() if name not in SELECTORS]
    fill = step.arguments.get("value")
    exact = not any(map(shadows.inexact, tensors_in(data))) and not (
        isinstance(fill, float) and not step.read(fill).exact
    )
    if exact and not (in_place and shadows.of(step.arguments["self"])):
        return step.run()
    if in_place:
        shadows.writable(step.arguments["self"])
        _moved(step)
        return step.run()
    result = step.run()
    shadows.attach(result, _moved(step))
    return result


def _moved(step: TracedStep, apart: bool = False) -> Estimate:
    """Run the operator on the estimate's three parts. With `apart`, an in-place one works on copies."""

    def parts(given: Any) -> Any:
        if isinstance(given, Tensor):
            return [part.clone() if apart else part for part in step.read(given).parts]
        if isinstance(given, list | tuple):
            return list(zip(*map(parts, given), strict=True))
        return [part.item() for part in step.read(given).parts]

    data = {
        name: parts(given)
        for name, given in step.arguments.items()
        if name == "value" or (name not in SELECTORS and any(True for _ in tensors_in([given])))
    }
    return Estimate(*(step.run(**{name: each[index] for name, each in data.items()}) for index in range(3)))


def _either(step: TracedStep, uncertain: dict[str, Any]) -> Estimate | None:
    """One range covering everything that uncertain masks or indices may select, or None if no range can."""
    by_mask = any(index.dtype == torch.bool for index in tensors_in([uncertain.get("indices")]))
    if by_mask or step.name in ("masked_select", "masked_scatter", "masked_scatter_backward"):
        return None

    def end(index: int, selector: Any) -> Any:
        if isinstance(selector, list | tuple):
            return [end(index, each) for each in selector]
        certain = selector is None or not discrete(selector.dtype)
        return selector if certain else step.read(selector).ends_as(selector.dtype)[index]

    corners = product(*([end(0, selector), end(1, selector)] for selector in uncertain.values()))
    outcomes = [_moved(step.given(**dict(zip(uncertain, corner, strict=True))), apart=True) for corner in corners]
    if outcomes[0].value.is_complex():
        return None
    least, most = torch.stack([outcome.value.abs() for outcome in outcomes]).aminmax(dim=0)
    return None if (most > FAR * (least + 1)).any() else Estimate.hull(outcomes)
