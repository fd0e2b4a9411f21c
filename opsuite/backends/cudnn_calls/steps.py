"""Combining cuDNN calls into a `Plan`: where each tensor lies, what runs untimed, and what is timed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.views import Part
from opsuite.cases.problem import Problem
from opsuite.spec.placement import ALIGNMENT, Placement
from opsuite.spec.plan import Launch, Operands, Plan

Addresses = Mapping[str, int]  # by the tensor's name


@dataclass(frozen=True)
class CudnnStep:
    """One call into cuDNN. `bind` takes the addresses of its tensors, and that of its scratch memory."""

    ran: str
    variant: str | None
    tensors: Sequence[Placement]
    bind: Callable[[Addresses, int], Launch]
    scratch_bytes: int = 0
    transform: bool = False


@dataclass(frozen=True)
class BatchTable:
    """A number for each member of a batch, which cuDNN reads from the GPU's memory although the case fixes it."""

    name: str
    numbers: Sequence[int]

    @property
    def placement(self) -> Placement:
        return Placement(self.name, (len(self.numbers), 1, 1, 1), np.dtype(np.int32), (1, 1, 1, 1))


def as_plan(
    gpu: CudnnGpu,
    problem: Problem,
    *timed: CudnnStep,
    ahead: Sequence[CudnnStep] = (),
    tables: Sequence[BatchTable] = (),
) -> Plan:
    """A plan that times the `timed` steps. Its `bind` writes `tables`, and runs the steps in `ahead`, untimed.

    Tensors that the case does not name lie in the workspace. Each step's scratch memory follows them, so that the
    last step's ends at a guard band.
    """
    steps = [*ahead, *timed]
    names = [tensor.name for tensor in (*problem.inputs, *problem.outputs)]
    tensors = [tensor for step in steps for tensor in step.tensors if tensor.name not in names]
    parts = [tensor for tensor in tensors if isinstance(tensor, Part)]
    saved = {tensor.name: tensor.span * tensor.storage.itemsize for tensor in tensors if tensor not in parts}
    offsets, workspace_bytes = _lay_out([*saved.values(), *(step.scratch_bytes for step in steps)])

    def bind(operands: Operands) -> Launch:
        gpu.join_current_stream()
        regions = [gpu.address(operands.workspace) + offset for offset in offsets]
        addresses = dict(zip(names, map(gpu.address, (*operands.inputs, *operands.outputs)), strict=True))
        addresses |= zip(saved, regions[: len(saved)], strict=True)
        addresses |= {part.name: addresses[part.whole] + part.start * part.storage.itemsize for part in parts}
        for table in tables:
            gpu.write(addresses[table.name], table.numbers)
        launches = [step.bind(addresses, scratch) for step, scratch in zip(steps, regions[len(saved) :], strict=True)]
        for _ in ahead:
            launches.pop(0)()

        def launch() -> None:
            for call in launches:
                call()

        return launch

    ran = " + ".join(step.ran for step in timed)
    variant = "+".join(step.variant for step in timed if step.variant) or None
    return Plan(ran, bind, variant, workspace_bytes, any(step.transform for step in timed))


def as_plans(
    gpu: CudnnGpu,
    problem: Problem,
    calls: Mapping[str, Iterator[CudnnStep]],
    ahead: Sequence[CudnnStep] = (),
    tables: Sequence[BatchTable] = (),
) -> Iterator[Plan]:
    """Plans for a sequence of calls: first each call's default, and then each alternative for one call at a time."""

    def labelled(label: str, step: CudnnStep) -> CudnnStep:
        return replace(step, variant=f"{label}:{step.variant}") if len(calls) > 1 else step

    picks = {label: labelled(label, next(steps)) for label, steps in calls.items()}
    yield as_plan(gpu, problem, *picks.values(), ahead=ahead, tables=tables)
    for label, steps in calls.items():
        for step in steps:
            yield as_plan(gpu, problem, *(picks | {label: labelled(label, step)}).values(), ahead=ahead, tables=tables)


def _lay_out(sizes: Sequence[int]) -> tuple[list[int], int]:
    """An aligned offset for each size, and the end of the last."""
    offsets, end = [], 0
    for size in sizes:
        offsets.append(end + -end % ALIGNMENT)
        end = offsets[-1] + size
    return offsets, end
