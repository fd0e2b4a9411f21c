"""Batch invariance: whether a row's bits depend on the size of its batch, or on the other rows.

Each trial calls the kernel on some rows of one input set. They must give the same bits as in the whole batch.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, repeat

import numpy as np

from opsuite.backends.backend import Backend, plans
from opsuite.cases.case import parse_case
from opsuite.cases.problem import Problem
from opsuite.devices.base import Device
from opsuite.errors import InputError, ReferenceFailed, Unsupported
from opsuite.judging.bench import Bench, CheckedCall
from opsuite.judging.digests import digest
from opsuite.judging.guards import Fill
from opsuite.judging.reference import ComputedInputSet, HostWork
from opsuite.judging.verdict import judge_results
from opsuite.numerics.dtypes import Array
from opsuite.results import Fault
from opsuite.spec.plan import Plan
from opsuite.spec.schema import Shape

# Returns the same problem with this many rows, under one guess at which tensors have the batch as their first axis.
Resize = Callable[[int], Problem]

MOST_BYTES = 2**28  # of the tensors that have a row for each member of the batch
# In most rows, rounding to 16 bits hides a change in summation order, so small batches are tried on many rows.
_ROWS_COMPARED, _MOST_CALLS = 256, 32


class WroteOutside(Exception):
    """A trial's kernel wrote outside its tensors, so this process can no longer be trusted."""


def resizings(problem: Problem) -> Iterator[Resize]:
    """Ways to change a case's batch size: the first axis of some of its shapes, or one of its size parameters."""
    case, inputs = problem.case, problem.inputs
    # A batch of one cannot shrink, and a larger one could take far longer than the case itself.
    rows = inputs[0].shape[:1] if inputs and inputs[0].shape[:1] > (1,) else ()
    given = {key: case.params[key] for key, param in problem.op.params.items() if param.kind == "shape"}
    shapes = {key: shape for key, shape in {**case.shapes, **given}.items() if shape}

    def resized(keys: Sequence[str], count: int) -> Problem:
        changes = {key: [count, *shapes[key][1:]] if key in shapes else count for key in keys}
        raw = {key: value for key, value in case.canonical.items() if key != "data"} | changes
        return replace(problem, case=parse_case(raw, {case.op: problem.op}))

    sizes = [[key] for key, param in problem.op.params.items() if param.kind == "size" and (case.params[key],) == rows]
    return (partial(resized, keys) for keys in (*likely_batched(shapes, rows), *sizes))


def likely_batched(shapes: Mapping[str, Shape], rows: Shape) -> list[tuple[str, ...]]:
    """Guesses at the batched tensors, among those whose first size is `rows`.

    Smaller sets come first, since a weight may match by chance.
    """
    matching = [name for name, shape in shapes.items() if shape and shape[:1] == rows]
    same_rank = [name for name in matching if len(shapes[name]) == len(shapes[matching[0]])]
    return [names for names in dict.fromkeys(map(tuple, (matching[:1], same_rank, matching))) if names]


@dataclass(frozen=True)
class Batch:
    """An input set whose rows are independent, and the kernel's results for the whole batch."""

    draw: ComputedInputSet
    resize: Resize
    has_rows: Sequence[bool]  # for each input
    whole: CheckedCall
    backend: Backend
    device: Device

    @classmethod
    def find(
        cls, draw: ComputedInputSet, guesses: Iterable[Resize], backend: Backend, device: Device
    ) -> "Batch | None":
        """Find the batch axis: the first guess that the reference confirms. The kernel is never run on a wrong one."""
        whole, count = None, _rows_in(draw)
        if not count or count * _row_bytes(draw) > MOST_BYTES or any(p.is_expanded for p in draw.input_placements):
            return None
        rows = np.array([count - 1] if count > 1 else [0, 0])
        for resize in guesses:
            with suppress(InputError, ReferenceFailed, Unsupported):
                problem = resize(len(rows))
                has_rows = [a.shape != b.shape for a, b in zip(draw.input_placements, problem.inputs, strict=False)]
                if not _differs_only_in_rows(draw, problem, has_rows, len(rows)):
                    continue
                whole = whole or next(_calls([draw], backend, device))
                (call, plan), part = whole, _with_rows(draw, problem, has_rows, rows)
                picked = replace(call, outputs=[a[rows] for a in call.outputs], mutated=[a[rows] for a in call.mutated])
                if not judge_results(picked, part, plan, device, lambda: None).faults:
                    return cls(draw, resize, has_rows, call, backend, device)
        return None

    def dependence(self, sizes: Iterable[int]) -> str | None:
        """Describe the first row whose bits change in batches of these sizes or after a shuffle, if any does."""
        count = _rows_in(self.draw)
        most_calls = min(_MOST_CALLS, MOST_BYTES // max(sum(array.nbytes for array in self.draw.inputs), 1))
        for size in sizes:
            if size != count and size * _row_bytes(self.draw) <= MOST_BYTES:
                calls = max(min(-(-min(count, _ROWS_COMPARED) // size), most_calls), 1)
                if seen := self._difference(self.resize(size), np.resize(np.arange(count)[::-1], (calls, size))):
                    return seen
        # Keep the batch size, but drop half of the rows and move the rest.
        shuffled = np.resize(np.arange(count // 2, count)[::-1], (1, count))
        return self._difference(self.draw.problem, shuffled) if count > 1 else None

    def _difference(self, problem: Problem, batches: Array) -> str | None:
        """Describe the first row that differs from the whole batch. Each of `batches` lists the rows of one call."""
        count, size = _rows_in(self.draw), batches.shape[1]
        draws = (_with_rows(self.draw, problem, self.has_rows, rows) for rows in batches)
        for rows, (call, _) in zip(batches, _calls(draws, self.backend, self.device), strict=True):
            for tensor, before, after in zip(
                self.draw.result_placements, self.whole.results, call.results, strict=True
            ):
                if digest([before[rows]]) != digest([after]):
                    pairs = zip(rows, after, strict=False)
                    row = next((row for row, now in pairs if digest([before[row]]) != digest([now])), rows[0])
                    where = "among other rows" if size == count else f"in a batch of {size:,}"
                    return f"row {row} of {tensor.name} has other bits {where} than in the given batch of {count:,}"
        return None


def _rows_in(draw: ComputedInputSet) -> int:
    """The batch size: the first size that the first input and all results share, or 0 if they differ."""
    firsts = {tensor.shape[:1] for tensor in (*draw.input_placements[:1], *draw.result_placements)}
    return sum(firsts.pop()) if len(firsts) == 1 else 0


def _row_bytes(draw: ComputedInputSet) -> int:
    tensors = (*draw.input_placements[:1], *draw.result_placements)
    return sum(tensor.size * tensor.storage.itemsize for tensor in tensors) // _rows_in(draw)


def _differs_only_in_rows(draw: ComputedInputSet, problem: Problem, has_rows: Sequence[bool], size: int) -> bool:
    before, signature = (*draw.input_placements, *draw.result_placements), problem.signature
    after = (*signature.inputs, *signature.results)
    return len(before) == len(after) and all(
        (old.shape[:1], new.shape) == ((_rows_in(draw),), (size, *old.shape[1:]))
        for old, new, changes in zip(before, after, chain(has_rows, repeat(True)), strict=False)
        if changes
    )


def _with_rows(draw: ComputedInputSet, problem: Problem, has_rows: Sequence[bool], rows: Array) -> ComputedInputSet:
    inputs = [values[rows] if is_cut else values for values, is_cut in zip(draw.inputs, has_rows, strict=True)]
    return ComputedInputSet(problem, *problem.draw, None, HostWork(inputs))


def _calls(draws: Iterable[ComputedInputSet], backend: Backend, device: Device) -> Iterator[tuple[CheckedCall, Plan]]:
    """Call the backend's default plan on each input set. That plan may differ from one batch size to another."""

    def called(bench: Bench, draw: ComputedInputSet) -> tuple[CheckedCall, Plan]:
        with device.without_fallbacks():
            call = bench.call(bench.load(draw, Fill.NAN), guard_allocations=bench.plan.is_users)
        if Fault.OUT_OF_BOUNDS in call.faults:
            raise WroteOutside(f"in a batch of {_rows_in(draw):,}, it {call.faults[Fault.OUT_OF_BOUNDS]}")
        return call, replace(bench.plan, transform=bool(bench.plan.transform))

    rest = iter(draws)
    first = next(rest)
    for plan in plans(backend, first.problem):
        bench = Bench(device, plan)
        with suppress(Unsupported):
            yield called(bench, first)
            break
    else:
        raise Unsupported(f"the kernel takes no batch of {_rows_in(first):,}")
    yield from (called(bench, draw) for draw in rest)
