"""A case's guarded buffers, and what one call of a kernel did to them."""

from dataclasses import dataclass

import numpy as np

from opsuite.devices.base import Device
from opsuite.dtypes import Array
from opsuite.judging.guards import Fill, Guarded, words_of
from opsuite.judging.memory import require_workspace
from opsuite.placement import Placement
from opsuite.plan import Launch, Operands, Plan
from opsuite.problem import Problem
from opsuite.results import Fault


@dataclass(frozen=True)
class Call:
    outputs: list[Array]  # host copies
    faults: dict[Fault, str]  # of memory; values are not judged here

    def repeats(self, other: "Call") -> bool:
        """Whether the outputs are the same, bit for bit."""
        return len(self.outputs) == len(other.outputs) and all(
            a.dtype == b.dtype and np.array_equal(a.view(words_of(a.dtype)), b.view(words_of(b.dtype)))
            for a, b in zip(self.outputs, other.outputs, strict=True)
        )


class Bench:
    def __init__(self, problem: Problem, device: Device, plan: Plan) -> None:
        self._device, self._plan = device, plan
        self._inputs = [Guarded(device, placement) for placement in problem.inputs]
        self._outputs = [Guarded(device, placement) for placement in problem.outputs]
        workspace = Placement("workspace", (plan.workspace_bytes,), np.dtype(np.uint8), (1,))
        require_workspace(workspace, device)
        self._workspace = Guarded(device, workspace)
        self._written = [*self._outputs, self._workspace]
        for buffer in self._written:
            buffer.load(Fill.POISON, Fill.CANARY)
        self._operands = Operands(
            tuple(buffer.array for buffer in self._inputs),
            tuple(buffer.array for buffer in self._outputs),
            self._workspace.array,
        )

    def load(self, inputs: list[Array], guards: Fill) -> Launch:
        for buffer, values in zip(self._inputs, inputs, strict=True):
            buffer.load(values, guards)
        for buffer in self._written:
            buffer.restore()
        return self._plan.bind(self._operands)

    def call(self, launch: Launch) -> Call:
        returned = launch()
        self._device.synchronize()
        if returned is None:
            returned = [buffer.array for buffer in self._outputs]
        arrays = returned if isinstance(returned, tuple | list) else [returned]
        return Call([self._device.download(array) for array in arrays], self._memory_faults())

    def _memory_faults(self) -> dict[Fault, str]:
        faults = {}
        for buffer in (*self._inputs, *self._written):
            name, (inside, outside) = buffer.placement.name, buffer.changes()
            if outside:
                faults[Fault.OUT_OF_BOUNDS] = f"wrote {outside:,} element(s) outside {name}"
            if inside and buffer in self._inputs:
                faults[Fault.INPUT_MODIFIED] = f"changed {inside:,} element(s) of its input {name}"
        return faults
