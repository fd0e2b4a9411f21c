"""The indices that top-k, sort and argmax give, where scores are tied or nearly so."""

import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from opsuite.pytorch.tracing.estimate import Estimate, discrete
from opsuite.pytorch.tracing.shadows import layout
from opsuite.pytorch.tracing.step import TracedStep, tensors_in

MOST_CANDIDATES = 2**22  # pairs of a place and an index that may stand there


def finds_first(step: TracedStep) -> bool:
    """Whether this is the argmax of a mask, which finds its first true element, so that ties are not free."""
    source = step.arguments["self"]
    if step.name in ("topk", "sort") or not (step.name.startswith("arg") or "dim" in step.arguments):
        return False
    if discrete(source.dtype):
        return True
    return not step.shadows.inexact(source) and bool(((source == 0) | (source == 1)).all() and source.any())


class Ranking:
    """One call that ranks scores, kept as rows in which the largest comes first."""

    def __init__(self, step: TracedStep, indices: Tensor) -> None:
        arguments, self._choices = step.arguments, step.choices
        axis, self.ordered = arguments["dim"], arguments.get("sorted", True)
        sign = 1 if arguments.get("largest", arguments.get("descending", "max" in step.name)) else -1
        # NaN is the largest number to a sort, and both the largest and the smallest to `max` and `min`.
        nan = sign * math.inf if step.name in ("topk", "sort") else math.inf

        def keys(scores: Tensor) -> Tensor:
            return (scores.double() * sign).nan_to_num_(nan=nan)

        scores = step["self"].moved(lambda part: _rows(part, axis).clone())
        self._scores = Estimate(keys(scores.value), scores.error, scores.spread)
        self._rounded = keys(_rows(arguments["self"], axis))
        self._layout, self._axis = layout(indices), axis or 0
        self._shape = [-1] if axis is None else list(arguments["self"].shape)
        self._shape[self._axis] = -1
        self._k = self._in_rows(indices).shape[-1]

    def choose(self, view: Tensor) -> None:
        """Write this run's choice over the indices, given any view of them."""
        indices = self._in_rows(view)
        indices.copy_(self._choices.rank(self._scores, self._rounded, self._k, self.ordered).view(indices.shape))

    def places(self, view: Tensor) -> Tensor:
        """For each element of a view of the indices, its row times k plus its rank."""
        whole = view.new_empty(view.untyped_storage().nbytes() // view.element_size())
        rows = self._in_rows(whole)
        rows.copy_(torch.arange(rows.numel(), device=view.device).view(rows.shape))
        return whole.as_strided(*layout(view))

    def candidates(self, places: Tensor) -> tuple[Tensor, ...]:
        """List the indices that may stand at each of `places`.

        Returns positions in `places` and an index for each, then whether each place has too many to list, and its row.
        """
        low, high = (end.contiguous() for end in self._scores.ends)
        rows, ranks = places // self._k, places % self._k
        # The count of scores that are surely larger.
        first = low.shape[1] - torch.searchsorted(low.sort().values, high, right=True)
        last = low.shape[1] - 1 - torch.searchsorted(high.sort().values, low)
        counts = (last.clamp(max=int(ranks.max())) - first + 1).clamp_(min=0) * (last > first)
        totals, order = counts.sum(1).sort()
        too_many = torch.empty_like(order, dtype=torch.bool).scatter_(0, order, totals.cumsum(0) > MOST_CANDIDATES)
        counts = counts.masked_fill_(too_many[:, None], 0).flatten()
        scores = torch.repeat_interleave(counts)
        rank = (first.flatten() + counts - counts.cumsum(0))[scores] + torch.arange(len(scores), device=low.device)
        position = places.new_full((len(low) * self._k,), -1)
        position[places] = torch.arange(len(places), device=low.device)
        positions = position[scores // low.shape[1] * self._k + rank]
        return positions[positions >= 0], scores[positions >= 0] % low.shape[1], too_many[rows], rows

    def _in_rows(self, view: Tensor) -> Tensor:
        return view.as_strided(*self._layout).view(self._shape).movedim(self._axis, -1)


@dataclass(frozen=True)
class _HeldIndices:
    ranking: Ranking
    dtype: torch.dtype
    places: Tensor | None  # laid out as the storage is; None in the ranking's own result


class Rankings:
    """The tensors that hold a ranking's indices, or a copy of some.

    Indices that are only returned need no further runs, because each place's candidates can simply be listed.
    """

    def __init__(self) -> None:
        self._held: WeakKeyDictionary[torch.UntypedStorage, _HeldIndices] = WeakKeyDictionary()
        # Choosing waits until the indices are used, since `x.max(dim)` is mostly called for its values.
        self._unchosen: WeakKeyDictionary[torch.UntypedStorage, Ranking] = WeakKeyDictionary()
        self.followed = False  # something was computed from indices

    def add(self, ranking: Ranking, indices: Tensor) -> None:
        self._held[indices.untyped_storage()] = _HeldIndices(ranking, indices.dtype, None)
        self._unchosen[indices.untyped_storage()] = ranking

    def choose(self, tensor: Tensor) -> None:
        if self._unchosen and (ranking := self._unchosen.pop(tensor.untyped_storage(), None)):
            ranking.choose(tensor)

    def follow(self, tensor: Tensor) -> None:
        """Note that something is computed from this tensor, which matters if it holds a ranking's indices."""
        if self._held and tensor.untyped_storage() in self._held:
            self.followed = True

    def watch(self, step: TracedStep, operands: list[Tensor], result: Tensor) -> None:
        source, copies = step.arguments.get("self"), step.name in ("clone", "_to_copy")
        if copies and result.dtype in (torch.int32, torch.int64) and (found := self._find(source)):
            places = torch.empty_strided(result.shape, result.stride(), dtype=torch.long, device=found[1].device)
            self._held[result.untyped_storage()] = _HeldIndices(found[0], result.dtype, places.copy_(found[1]))
        else:
            for operand in operands:
                self.follow(operand)
            if self._held and step.operator._schema.is_mutable:
                for written in tensors_in([result]):
                    self._held.pop(written.untyped_storage(), None)

    def candidates(self, output: Tensor) -> tuple[Tensor, ...] | None:
        """The output's `Ranking.candidates`, if it holds nothing but a ranking's indices."""
        found = self._find(output)
        if found is None or not output.numel():
            return None
        ranking, places = found[0], found[1].flatten()
        if len(places.unique()) < len(places):  # they were broadcast, and must agree
            self.followed = True
            return None
        return ranking.candidates(places)

    def _find(self, tensor: Tensor) -> tuple[Ranking, Tensor] | None:
        held = self._held.get(tensor.untyped_storage())
        if held is None:
            return None
        if tensor.dtype != held.dtype:  # the same bits, read as something else
            self.followed = True
            return None
        places = held.ranking.places(tensor) if held.places is None else held.places.as_strided(*layout(tensor))
        return held.ranking, places


def _rows(tensor: Tensor, axis: int | None) -> Tensor:
    return tensor.reshape(1, -1) if axis is None else tensor.movedim(axis, -1).reshape(-1, tensor.shape[axis])
