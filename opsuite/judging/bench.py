"""A case's guarded buffers, and what one call of a kernel did to them."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from opsuite.devices.base import Device
from opsuite.judging.digests import digest, same_bits
from opsuite.judging.draw import InputSet
from opsuite.judging.guards import (
    Fill,
    Guarded,
    GuardedAllocation,
    GuardedAllocator,
    guarded_bytes,
    has_spare_nan,
    holding,
    holding_anywhere,
)
from opsuite.numerics.dtypes import Array
from opsuite.results import Fault
from opsuite.spec.placement import Placement
from opsuite.spec.plan import Launch, Operands, Plan

# Earlier outputs are kept alive up to this size, so that a repeated address proves that the kernel reused its memory.
MOST_HELD_BYTES = 64 * 2**20
CALLS_WITH_A_NEW_THREAD = 2  # a single new thread may be a library's permanent helper


@dataclass(frozen=True)
class CheckedCall:
    outputs: list[Array]  # host copies of what the kernel gave
    mutated: list[Array]  # host copies of the inputs that the op changes
    unwritten: list[Array | None]  # for each output, where it was never written, if anywhere
    faults: dict[Fault, str] = field(default_factory=dict)  # every fault except wrong shapes and values
    differentiable: tuple[bool, ...] = ()  # for each output
    watched: bool = False  # its allocations were intercepted, which may send a library down another path
    unguarded: bool = False  # an output lay in memory that had no guards round it

    @property
    def results(self) -> list[Array]:
        return self.outputs + self.mutated

    @cached_property
    def digest(self) -> str:
        return digest(self.results)

    def repeats(self, other: "CheckedCall") -> bool:
        """Whether the results are the same, bit for bit."""
        return len(self.results) == len(other.results) and all(map(same_bits, self.results, other.results))


class Bench:
    """Runs a plan on guarded buffers, and reports what each call did to them.

    Input sets with the same layout share the buffers, which exposes a kernel that caches results by address.
    """

    def __init__(self, device: Device, plan: Plan) -> None:
        self.device, self.plan = device, plan
        self.inputs: list[Guarded] = []
        self._outputs: list[Guarded] = []
        self._workspaces: dict[str, Guarded] = {}
        self._held: deque[list[Array]] = deque()
        self._calls_with_a_new_thread = 0
        self._latest: list[Array] = []  # the host's copies of the last call's results

    def workspace(self, size: int, name: str = "workspace") -> Array:
        """A guarded scratch buffer. The same name always gives the same buffer."""
        if name not in self._workspaces:
            placement = Placement(name, (size,), np.dtype(np.uint8), (1,))
            self.device.require_free(guarded_bytes(placement))  # an FFT may ask for many times the case's tensors
            self._workspaces[name] = Guarded(self.device, placement)
            self._workspaces[name].load(Fill.NAN, Fill.CANARY)
        return self._workspaces[name].array

    def load(self, draw: InputSet, guards: Fill, poison: Fill = Fill.POISON) -> Launch:
        self._draw, self._guards, self._poison = draw, guards, poison
        self.inputs = self._buffers(self.inputs, draw.input_placements)
        self._outputs = self._buffers(self._outputs, () if draw.convention else draw.output_placements)
        for buffer, values in zip(self.inputs, draw.inputs, strict=True):
            buffer.load(values, guards)
        for buffer in self._outputs:
            buffer.load(poison, Fill.CANARY)
        for buffer in self._workspaces.values():
            buffer.restore()
        self._changing = [buffer for buffer in self.inputs if buffer.placement.may_change]
        self._single_use = bool(draw.convention and draw.convention.single_use)
        self._bind()
        return (lambda: self._bound()) if self._single_use else self._bound

    @property
    def reset(self) -> Callable[[], None] | None:
        """The function to call between two launches, or None if nothing needs resetting."""

        def reset() -> None:
            self.restore_inputs()
            self.renew_launch()

        return reset if self._changing or self._single_use else None

    def restore_inputs(self) -> None:
        """Undo an in-place op. The guards are not restored, so that any damage to them is still found."""
        for buffer in self._changing:
            buffer.restore_tensor()

    def renew_launch(self) -> None:
        if self._single_use:
            self._bind()

    def call(self, launch: Launch, *, guard_allocations: bool = False) -> CheckedCall:
        call = self._call_once(launch, guard_allocations)
        masks = zip(call.outputs, call.unwritten, strict=True)
        if any(mask is not None and not has_spare_nan(output.dtype) for output, mask in masks):
            # The poison may be the right answer. An element was not written only if it keeps another poison too.
            again = self._call_once(self.load(self._draw, self._guards, Fill.OTHER_POISON), guard_allocations)
            unwritten = [_still_unwritten(mask, again.outputs[n : n + 1]) for n, mask in enumerate(call.unwritten)]
            return replace(call, unwritten=unwritten, faults=again.faults | call.faults)
        return call

    def collect(self, returned: object) -> CheckedCall:
        """Copy a launch's results to the host, without checking the guards."""
        return self._collect(self._arrays_in(returned))

    def memory_behind(self, returned: object) -> tuple[int, list[Array]]:
        """The bytes of our output and workspace buffers that a launch used, and the outputs it allocated itself."""
        arrays = [array for array in self._arrays_in(returned) if self.device.is_plain(array)]
        used = [buffer for buffer in self._outputs if any(self._lies_in(array, [buffer]) for array in arrays)]
        buffers = (*self.inputs, *self._outputs, *self._workspaces.values())
        lent = sum(buffer.array.nbytes for buffer in (*used, *self._workspaces.values()))
        return int(lent), [array for array in arrays if not self._lies_in(array, buffers)]

    def _bind(self) -> None:
        inputs, outputs = (tuple(buffer.array for buffer in side) for side in (self.inputs, self._outputs))
        workspace = self.workspace(self.plan.workspace_bytes)
        self._bound = self.plan.bind(Operands(inputs, outputs, workspace, self._draw.convention, self.workspace))

    def _buffers(self, present: list[Guarded], placements: Sequence[Placement]) -> list[Guarded]:
        if [buffer.placement for buffer in present] == list(placements):
            return present
        present.clear()  # frees them first
        self.device.require_free(sum(map(guarded_bytes, placements)))
        return [Guarded(self.device, placement) for placement in placements]

    def _call_once(self, launch: Launch, guard_allocations: bool) -> CheckedCall:
        allocator, threads = GuardedAllocator(self.device, self._poison), set(threading.enumerate())
        watched = guard_allocations and self.device.intercepts_allocations
        with self.device.intercepting_allocations(allocator) if watched else nullcontext():
            returned = launch()
        others = [thread for thread in threading.enumerate() if thread is not threading.current_thread()]
        self._calls_with_a_new_thread += any(thread not in threads and not _is_pooled(thread) for thread in others)
        arrays = self._arrays_in(returned)
        peeked = [(array, self.device.peek(array)) for array in arrays if others and self.device.is_plain(array)]
        call = self._collect(arrays)
        still_written = any(self.device.peek(array) != content for array, content in peeked)
        buffers = (*self.inputs, *self._outputs, *self._workspaces.values())
        own = [array for array in arrays if self.device.is_plain(array) and not self._lies_in(array, buffers)]
        faults = call.faults | self._reuse_among(own) | self._work_left(still_written)
        unguarded = not all(self._lies_in(array, allocator.held) for array in own)
        for buffer in buffers:
            faults |= self._damage_to(buffer)
        for name, outside in allocator.finish().items():
            faults |= _overrun(name, outside)
        unwritten = [holding_anywhere(output, Fill.POISON) for output in call.outputs]
        return replace(call, unwritten=unwritten, faults=faults, watched=watched, unguarded=unguarded)

    def _arrays_in(self, returned: object) -> list[Array]:
        self.device.synchronize()
        returned = self._draw.convention.outputs(returned) if self._draw.convention else returned
        return [buffer.array for buffer in self._outputs] if returned is None else self.device.arrays_in(returned)

    def _collect(self, arrays: list[Array]) -> CheckedCall:
        faults = {}
        for kind in {type(array).__name__ for array in arrays if self.device.is_subclass(array)}:
            faults[Fault.UNFINISHED_OUTPUT] = f"it returned a {kind}, which could put off its work, not a plain array"
        outputs = [self._download(array, position) for position, array in enumerate(arrays)]
        changed = (buffer.array for buffer in self.inputs if buffer.placement.mutated)
        mutated = [self._copy(array, position) for position, array in enumerate(changed, len(outputs))]
        self._latest = outputs + mutated
        differentiable = tuple(getattr(array, "requires_grad", False) for array in arrays)
        return CheckedCall(outputs, mutated, [None] * len(outputs), faults, differentiable)

    def _download(self, array: Array, position: int) -> Array:
        placements = self._draw.output_placements
        if type(array) in (bool, int, float) and position < len(placements):  # a number has no dtype to get wrong
            return np.array(array).astype(placements[position].storage)
        return self._copy(array, position)

    def _copy(self, array: Array, position: int) -> Array:
        """Copy a result to the host. If its bits equal the last call's, as they usually do, share that copy."""
        host = self.device.download(array, may_share=True)
        if position < len(self._latest) and same_bits(host, self._latest[position]):
            return self._latest[position]
        return host.copy() if self.device.kind == "cpu" else host

    def _lies_in(self, array: Array, buffers: Sequence[Guarded | GuardedAllocation]) -> bool:
        address = self.device.address(array)
        return not array.nbytes or any(address in buffer.addresses for buffer in buffers)

    def _reuse_among(self, arrays: list[Array]) -> dict[Fault, str]:
        if not self.plan.is_users or self.plan.reuses_output or self.plan.captured:
            return {}
        earlier = {self.device.address(array) for held in self._held for array in held}
        self._held.append(arrays)
        while len(self._held) > 1 and sum(array.nbytes for held in self._held for array in held) > MOST_HELD_BYTES:
            self._held.popleft()
        if earlier.isdisjoint(map(self.device.address, arrays)):
            return {}
        seen = "it returned the memory of an earlier call's output, which the caller still held"
        return {Fault.REUSED_OUTPUT: f"{seen}; if it is meant to, declare reuses_output=True"}

    def _work_left(self, still_written: bool) -> dict[Fault, str]:
        left = still_written or (self.plan.is_users and self._calls_with_a_new_thread >= CALLS_WITH_A_NEW_THREAD)
        return {Fault.UNFINISHED_OUTPUT: "it returned while another thread was still doing its work"} if left else {}

    def _damage_to(self, buffer: Guarded) -> dict[Fault, str]:
        placement, (inside, outside) = buffer.placement, buffer.changes()
        faults = _overrun(placement.name, outside) if outside else {}
        if inside and buffer in self.inputs and not placement.may_change:
            faults[Fault.INPUT_MODIFIED] = f"changed {inside:,} element(s) of its input {placement.name}"
        return faults


def _is_pooled(thread: threading.Thread) -> bool:
    """Whether a thread is a pool's. Those outlive their work, so a new one does not mean unfinished work."""
    return thread.name.startswith("ThreadPoolExecutor")


def _overrun(name: str, elements: int) -> dict[Fault, str]:
    return {Fault.OUT_OF_BOUNDS: f"wrote {elements:,} element(s) outside {name}"}


def _if_any(mask: Array) -> Array | None:
    return mask if mask.any() else None


def _still_unwritten(mask: Array | None, again: list[Array]) -> Array | None:
    """Narrow `mask` to the elements that also kept the second poison. `again` holds the second call's output."""
    if mask is None or not again or again[0].shape != mask.shape:
        return mask
    return _if_any(mask & holding(again[0], Fill.OTHER_POISON))
