"""Making sure that the timed calls really do the work. The reasons are in docs/design/timing.md.

Each timed call gets values that the kernel has not seen, so a cached answer is wrong. The fastest call's output is kept
and judged, which catches a kernel that skips the work on some calls.
"""

import math
from dataclasses import dataclass

import numpy as np

from opsuite.judging.bench import Bench, CheckedCall
from opsuite.judging.draw import InputSet
from opsuite.judging.guards import Fill, Guarded
from opsuite.numerics.dtypes import Array, is_float, words_of

# Few elements change, so the hardware's caches stay warm. A memoising kernel likeliest keys on the first and the last.
CHANGED_AT_EACH_END, CHANGED_IN_ALL, FEWEST_CHANGED = 16, 256, 16
CALLS_PER_UPLOAD = 64
CLEARLY_FASTER = 0.95


class _InputChanges:
    """Writes new values to some elements of one input. They come from its other elements, so stay in range.

    Zeros, infinities and NaNs stay where they are, because they may be a mask or a triangle.
    """

    def __init__(self, buffer: Guarded, values: Array, rng: np.random.Generator) -> None:
        self.buffer, self._values, self._rng = buffer, values, rng
        self._distinct = values[(*map(slice, buffer.distinct), ...)]
        size = self._distinct.size
        ends = np.arange(min(CHANGED_AT_EACH_END, size))
        anywhere = rng.integers(max(size, 1), size=min(CHANGED_IN_ALL - 2 * len(ends), 4 * size))
        places = np.unique(np.concatenate([ends, size - 1 - ends, anywhere]))
        originals = self._distinct.flat[places]
        numbers = originals.astype(np.float64) if is_float(values.dtype) else originals
        usable = np.isfinite(numbers) & (numbers != 0)
        self._places, self._originals = places[usable], originals[usable].view(words_of(values.dtype))
        self._ascending = bool(np.all(numbers[1:] >= numbers[:-1]))
        self._rows = self._uploaded = self._originals[None][:0]
        self._row = -1

    @property
    def many(self) -> bool:
        return len(self._places) >= FEWEST_CHANGED

    @property
    def possible(self) -> bool:
        """Whether this input can safely be changed. Ascending indices cannot: they are likely to be offsets."""
        placement = self.buffer.placement
        overlaps, offsets = placement.span < self._distinct.size, placement.indexes and self._ascending
        # The rows of a huge table overlap on the host, where a changed copy of it would not fit.
        steps = zip(self._distinct.shape, self._distinct.strides, strict=True)
        reach = sum((size - 1) * abs(step) for size, step in steps)
        is_huge = 0 < reach < (self._distinct.size - 1) * self._distinct.itemsize
        return len(np.unique(self._originals)) > 1 and not (overlaps or offsets or is_huge)

    def apply_next(self) -> None:
        self._row += 1
        if self._row >= len(self._rows):
            count = len(self._originals)
            self._rows, self._row = self._originals[self._rng.integers(count, size=(CALLS_PER_UPLOAD, count))], 0
            self._uploaded, self._positions = self.buffer.upload(self._rows), self.buffer.positions(self._places)
        self.buffer.put(self._positions, self._uploaded[self._row])

    def undo(self) -> None:
        self.buffer.put(self.buffer.positions(self._places), self.buffer.upload(self._originals))

    @property
    def latest(self) -> Array:
        words: Array = self._rows[self._row]
        return words

    def input_with(self, words: Array) -> Array:
        changed = self._distinct.copy()
        changed.reshape(-1).view(words.dtype)[self._places] = words
        return changed if changed.shape == self._values.shape else np.broadcast_to(changed, self._values.shape).copy()


@dataclass(frozen=True)
class KeptCall:
    call: CheckedCall
    words: dict[int, Array]  # what each changed input was given


class TimedCalls:
    """The launch and hooks for a timer, which calls `reset`, times `launch`, and passes that time to `observe`."""

    def __init__(self, bench: Bench, draw: InputSet) -> None:
        self._bench, self._draw = bench, draw
        self._launch = bench.load(draw, Fill.NAN)
        rng = np.random.default_rng()  # unseeded, or a kernel's next variant or run would meet the same values
        every = [_InputChanges(buffer, values, rng) for buffer, values in zip(bench.inputs, draw.inputs, strict=True)]
        possible = {position: changes for position, changes in enumerate(every) if changes.possible}
        data = {position: each for position, each in possible.items() if not each.buffer.placement.indexes} or possible
        large = {position: each for position, each in data.items() if each.many}
        self._changes = large or data
        # A few new values may meet a precondition on one call and break it on the next, so they prove no fault.
        self.conclusive = bool(large)
        self._returned: object = None
        self._fastest_s = math.inf
        self.fastest: KeptCall | None = None

    @property
    def possible(self) -> bool:
        return bool(self._changes)

    def first_call(self) -> KeptCall:
        self.reset()
        self.launch()
        return self._keep()

    def reset(self) -> None:
        self._returned = None
        self._bench.restore_inputs()
        for changes in self._changes.values():
            changes.apply_next()
        self._bench.renew_launch()

    def launch(self) -> None:
        self._returned = self._launch()

    def observe(self, seconds: float) -> None:
        if seconds < CLEARLY_FASTER * self._fastest_s:
            self.fastest = None  # frees its copies first
            self.fastest, self._fastest_s = self._keep(), seconds

    def undo(self) -> None:
        """Restore the original input values, but not any damage that the calls did."""
        for changes in self._changes.values():
            changes.undo()

    def launch_again(self) -> object:
        return self._launch()

    def draw_of(self, kept: KeptCall) -> InputSet:
        changed = {position: self._changes[position].input_with(words) for position, words in kept.words.items()}
        return self._draw.with_inputs([changed.get(n, values) for n, values in enumerate(self._draw.inputs)])

    def _keep(self) -> KeptCall:
        words = {position: changes.latest for position, changes in self._changes.items()}
        return KeptCall(self._bench.collect(self._returned), words)
