"""A case's guarded buffers, and what one call of a kernel did to them."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from opsuite.devices.base import Device
from opsuite.dtypes import Array, words_of
from opsuite.judging.digests import digest
from opsuite.judging.draw import Draw
from opsuite.judging.guards import Fill, Guarded, GuardedAllocator, guarded_bytes, has_spare_nan, holding
from opsuite.placement import Placement
from opsuite.plan import Launch, Operands, Plan
from opsuite.results import Fault


@dataclass(frozen=True)
class Call:
    outputs: list[Array]  # host copies of what the kernel gave
    mutated: list[Array]  # and of the inputs that the op changes
    unwritten: list[Array | None]  # for each output, where it was never written, if anywhere
    faults: dict[Fault, str]  # of memory; values are not judged here
    watched: bool = False  # its allocations were intercepted, which may send a library down another path

    @property
    def results(self) -> list[Array]:
        return self.outputs + self.mutated

    @cached_property
    def digest(self) -> str:
        return digest(self.results)

    def repeats(self, other: "Call") -> bool:
        """Whether the results are the same, bit for bit."""
        return len(self.results) == len(other.results) and all(
            a.dtype == b.dtype and np.array_equal(a.view(words_of(a.dtype)), b.view(words_of(b.dtype)))
            for a, b in zip(self.results, other.results, strict=True)
        )


class Bench:
    """Draws whose tensors lie alike share the buffers, so that a kernel which remembers an address is found out."""

    def __init__(self, device: Device, plan: Plan) -> None:
        self.device, self.plan = device, plan
        self._inputs: list[Guarded] = []
        self._outputs: list[Guarded] = []
        self._workspaces: dict[str, Guarded] = {}
        self._faults: dict[Fault, str] = {}

    def workspace(self, size: int, name: str = "workspace") -> Array:
        """Guarded bytes. One name is one buffer."""
        if name not in self._workspaces:
            placement = Placement(name, (size,), np.dtype(np.uint8), (1,))
            # Itself, its copy, and where the two differ. An FFT may ask for many times the case's tensors.
            self.device.require_free(3 * guarded_bytes(placement))
            self._workspaces[name] = Guarded(self.device, placement)
            self._workspaces[name].load(Fill.NAN, Fill.CANARY)
        return self._workspaces[name].array

    def load(self, draw: Draw, guards: Fill, poison: Fill = Fill.POISON) -> Launch:
        self._draw, self._guards, self._poison = draw, guards, poison
        self._inputs = self._buffers(self._inputs, draw.input_placements)
        self._outputs = self._buffers(self._outputs, () if draw.convention else draw.output_placements)
        for buffer, values in zip(self._inputs, draw.inputs, strict=True):
            buffer.load(values, guards)
        for buffer in self._outputs:
            buffer.load(poison, Fill.CANARY)
        for buffer in self._workspaces.values():
            buffer.restore()
        inputs, outputs = (tuple(buffer.array for buffer in side) for side in (self._inputs, self._outputs))
        return self.plan.bind(Operands(inputs, outputs, self.workspace(self.plan.workspace_bytes), draw.convention))

    @property
    def reset(self) -> Callable[[], None] | None:
        """What undoes an in-place op between two launches. It leaves the guards, whose damage must stay to be seen."""
        mutated = [buffer for buffer in self._inputs if buffer.placement.mutated]

        def reset() -> None:
            for buffer in mutated:
                buffer.restore_tensor()

        return reset if mutated else None

    def call(self, launch: Launch, *, guard_allocations: bool = False) -> Call:
        self._faults = {}
        launch_once = partial(self._launch, guard_allocations=guard_allocations)
        outputs = launch_once(launch)
        mutated = [self.device.download(buffer.array) for buffer in self._inputs if buffer.placement.mutated]
        unwritten = [_if_any(holding(output, Fill.POISON)) for output in outputs]
        if any(mask is not None and not has_spare_nan(o.dtype) for o, mask in zip(outputs, unwritten, strict=True)):
            # The poison may be the right answer. An element was not written only if it keeps another poison too.
            again = launch_once(self.load(self._draw, self._guards, Fill.OTHER_POISON))
            unwritten = [_still_unwritten(mask, again[n : n + 1]) for n, mask in enumerate(unwritten)]
        return Call(outputs, mutated, unwritten, self._faults, guard_allocations and self.device.intercepts_allocations)

    def _buffers(self, present: list[Guarded], placements: Sequence[Placement]) -> list[Guarded]:
        if [buffer.placement for buffer in present] == list(placements):
            return present
        present.clear()  # frees them first
        return [Guarded(self.device, placement) for placement in placements]

    def _launch(self, launch: Launch, guard_allocations: bool) -> list[Array]:
        allocator = GuardedAllocator(self.device, self._poison)
        with self.device.intercepting_allocations(allocator) if guard_allocations else nullcontext():
            returned = launch()
        self.device.synchronize()
        arrays = [buffer.array for buffer in self._outputs] if returned is None else self.device.arrays_in(returned)
        outputs = [self._download(array, position) for position, array in enumerate(arrays)]
        for buffer in (*self._inputs, *self._outputs, *self._workspaces.values()):
            self._inspect(buffer)
        for name, outside in allocator.finish().items():
            self._note_overrun(name, outside)
        return outputs

    def _download(self, array: Array, position: int) -> Array:
        placements = self._draw.output_placements
        if type(array) in (bool, int, float) and position < len(
            placements
        ):  # a Python number has no dtype to get wrong
            return np.array(array).astype(placements[position].storage)
        return self.device.download(array)

    def _note_overrun(self, name: str, outside: int) -> None:
        self._faults[Fault.OUT_OF_BOUNDS] = f"wrote {outside:,} element(s) outside {name}"

    def _inspect(self, buffer: Guarded) -> None:
        placement, (inside, outside) = buffer.placement, buffer.changes()
        if outside:
            self._note_overrun(placement.name, outside)
        if inside and buffer in self._inputs and not placement.mutated:
            self._faults[Fault.INPUT_MODIFIED] = f"changed {inside:,} element(s) of its input {placement.name}"


def _if_any(mask: Array) -> Array | None:
    return mask if mask.any() else None


def _still_unwritten(mask: Array | None, again: list[Array]) -> Array | None:
    """`again` holds the same output of the second launch, unless that one gave fewer."""
    if mask is None or not again or again[0].shape != mask.shape:
        return mask
    return _if_any(mask & holding(again[0], Fill.OTHER_POISON))
