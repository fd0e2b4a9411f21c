"""The expected values and bounds of a PyTorch reference's results, piece by piece."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import count

import torch

from opsuite.devices import open_device
from opsuite.devices.torch_allocations import dtype_name
from opsuite.judging.compare import BoundedOutput, tolerated
from opsuite.judging.draw import Piece
from opsuite.judging.reference import LARGEST_WHOLE, final_rounding, target_of
from opsuite.numerics.dtypes import TENSOR_DTYPES, Array
from opsuite.pytorch.tracing.blocks import Box
from opsuite.pytorch.tracing.estimate import discrete
from opsuite.pytorch.tracing.outputs import Output, Width
from opsuite.pytorch.tracing.runs import Reference, ReferenceRun
from opsuite.pytorch.tracing.shadows import KEPT_BYTES, require_free
from opsuite.spec.op import Expected
from opsuite.spec.plan import OutputTolerance
from opsuite.spec.reordering import sensitivities

WHOLE_ELEMENTS = 2**20  # an output up to this size is one piece
REPLAYS = 16
DEVIATIONS = 20  # Student's t with that many degrees of freedom exceeds this once in 10¹² elements
REPLAYED_EVERY = 16  # while replays show a tight bound, replay one in this many wide pieces


class TracedPiece(Piece):
    """A piece that is compared on the reference's device. It is copied to the host only after a mismatch."""

    def __init__(
        self, output: Output, box: Box, expect: Callable[[], Expected], natively: Callable[[], Output | None]
    ) -> None:
        self.origin, self.shape = [along.start for along in box], tuple(output.value.shape)
        self.doubt: str | None = None
        self._output, self._expect, self._natively = output, expect, natively
        self._dtype = TENSOR_DTYPES[dtype_name(output.dtype)]

    @cached_property
    def expected(self) -> Expected:
        if native := self._natively():
            self._output.also_natively(native)
        return replace(self._expect(), doubt=self.doubt)

    @cached_property
    def target(self) -> BoundedOutput:
        return target_of(self.expected, self._dtype)

    @property
    def nearest(self) -> BoundedOutput:
        return target_of(self._expect(), self._dtype)

    def share_if_right(self, actual: Array, tolerance: OutputTolerance) -> float | None:
        output, value = self._output, self._output.value
        if self.doubt or output.may_be_ranked or not value.numel() or actual.dtype != self._dtype.storage:
            return None
        given = open_device("torch", value.device.type).from_host(actual).to(value.device).double()
        bound = output.error + final_rounding(value, self._dtype) if output.rounds else value.new_zeros(())
        error = (given - value).abs_()
        if not output.rounds and output.error is not None:
            error = error.sub_(output.error).clamp_(min=0)
        if discrete(output.dtype) and value.abs().max() > LARGEST_WHOLE:
            return None
        bound = tolerated(tolerance, value, bound)
        share = float((error / bound).max())
        if not share <= 1:
            right = (given == value) | (given.isnan() & value.isnan()) | (error == 0)
            share = float((error / bound).masked_fill_(right, 0.0).max())
        return share if share <= 1 else None


def traced_pieces(reference: Reference) -> Iterator[list[TracedPiece | None]]:
    """Yield the results in blocks, in the form of `InputSet.pieces`.

    Raises ReferenceFailed if the reference raises, or uses an operator for which no bound is known.
    """
    all_runs = _ReferenceRuns(reference)
    first, positions = all_runs.first, range(len(all_runs.first.shapes))
    small = {position: first.output(position) for position in positions if all_runs.is_one_piece(position)}
    large = [position for position in positions if position not in small]
    for position in large:
        all_runs.sample(position)
    pieces = all_runs.pieces(small, box=None)
    yield [pieces.get(position) for position in positions]
    for position in large:
        for box, output in first.slices(position):
            pieces = all_runs.pieces({position: output}, box)
            yield [pieces.get(each) for each in positions]


class _ReferenceRuns:
    """The runs of one reference on one set of inputs. Each is made when a piece first needs it."""

    def __init__(self, reference: Reference) -> None:
        self._reference, self._arithmetic = reference, reference.arithmetic
        # A custom tolerance needs only the plain reference, so it also works where no bound can be derived.
        self.first = reference.natively() if self._arithmetic.own_tolerance else reference.traced()
        self._native, self._traced = cache(reference.natively), cache(reference.traced)
        noise = torch.Generator().manual_seed(0)
        self._replays: list[ReferenceRun] = []
        self._new_replay = partial(reference.traced, noise=noise)
        self._widths: dict[int, Width] = {}
        self._left = [shape.numel() for shape in self.first.shapes]
        self._is_loose, self._until_replay = False, 0

    def is_one_piece(self, position: int) -> bool:
        """Whether a result is kept whole: it is small, or a ranking or an allowance needs all of it at once."""
        first, gradient = self.first, self.first.gradients[position]
        if first.shapes[position].numel() <= WHOLE_ELEMENTS or self._reference.largest is None:
            return True
        ranked = first.candidates[position] or (first.trace.choices.widest_pick and first.runs_needed > 1)
        reordered = self._arithmetic.intermediates and not self._arithmetic.own_tolerance
        return bool(ranked or reordered or (gradient and gradient.gate_steps))

    def sample(self, position: int) -> None:
        """Replay a large result's middle slice first, since one loose bound makes replays cap every piece."""
        if self._may_replay:
            box = self.first.middle(position)
            self._until_replay = 0
            self._try_replay({position: self.first.output(position, box)}, box)

    def pieces(self, outputs: dict[int, Output], box: Box | None) -> dict[int, TracedPiece]:
        """The pieces for one box of these results, or for the whole of each if `box` is None."""
        first, arithmetic = self.first, self._arithmetic
        if not arithmetic.own_tolerance and outputs:
            self._cap_by_replays(outputs, box)
            self._allow_more(outputs)
        all_tried = self._add_other_runs(outputs, box)
        pieces = {}
        for position, output in outputs.items():
            natively = partial(
                _native_output, None if arithmetic.own_tolerance else self._native, position, box, output
            )
            expect = partial(output.expected, arithmetic, first.trace.choices, all_tried)
            piece = pieces[position] = TracedPiece(
                output, box or tuple(map(range, output.value.shape)), expect, natively
            )
            if position not in self._widths:
                self._widths[position] = Width(output.dtype, first.trace.precision, output.gradient is not None)
            self._widths[position].add(output, natively)
            self._left[position] -= output.value.numel()
            piece.doubt = None if self._left[position] else self._widths[position].doubt
        return pieces

    def _allow_more(self, outputs: dict[int, Output]) -> None:
        for position, output in outputs.items():
            if candidates := self.first.candidates[position]:
                output.also_indices(*(each.cpu().numpy() for each in candidates))
            output.allow_for_backward(self.first.trace.precision)
        if intermediates := self._arithmetic.intermediates:
            # These runs are not sliced.
            require_free(next(iter(outputs.values())).value.device, self.first.trace.largest * KEPT_BYTES)
            for output, sensitivity in zip(outputs.values(), sensitivities(self._reference.in_float64), strict=True):
                output.allow_for_reordering(sensitivity, intermediates)

    def _add_other_runs(self, outputs: dict[int, Output], box: Box | None) -> bool:
        """Accept the answers of the other runs. Returns whether they tried every outcome of each uncertain decision."""
        runs = self.first.runs_needed if outputs else 1
        all_tried = runs == 1 or self.first.trace.choices.all_tried_in(runs)
        for number in count(1):
            if number >= runs:
                break
            run = self._reference.traced(number) if box is None else self._traced(number)
            for position, output in outputs.items():
                if run.shapes[position : position + 1] == [self.first.shapes[position]]:  # a kernel is held to that
                    output.also(run.output(position, box))
            runs = max(runs, run.runs_needed)
            all_tried = all_tried and run.trace.choices.all_tried_in(runs)
        return all_tried

    @property
    def _may_replay(self) -> bool:
        return not self._arithmetic.own_tolerance and self.first.runs_needed == 1 and self.first.trace.smooth

    def _replayed(self, number: int, positions: Iterable[int], box: Box | None) -> dict[int, Output]:
        run = self._replays[number] if number < len(self._replays) else self._new_replay()
        if box is not None and number == len(self._replays):
            self._replays.append(run)
        return {position: run.output(position, box) for position in positions}

    def _try_replay(self, outputs: dict[int, Output], box: Box | None) -> dict[int, Output] | None:
        """Find out if a wide bound is loose. Gives the replay, if there was one."""
        if self._is_loose or not (self._may_replay and any(output.is_wide for output in outputs.values())):
            return None
        self._until_replay -= 1
        if self._until_replay > 0 and box is not None:
            return None
        samples = self._replayed(0, outputs, box)
        looseness = max(output.looseness(samples[position]) for position, output in outputs.items())
        self._is_loose = looseness > 4 * DEVIATIONS
        self._until_replay = REPLAYED_EVERY if box is not None and looseness < DEVIATIONS else 0
        return samples

    def _cap_by_replays(self, outputs: dict[int, Output], box: Box | None) -> None:
        """Cap a loose bound by the spread of noisy replays.

        A propagated bound cannot see errors cancel, so it may double with each pass of a loop that converges.
        """
        samples = self._try_replay(outputs, box)
        if not (self._is_loose and self._may_replay):
            return
        squares = {position: torch.zeros_like(output.value) for position, output in outputs.items()}
        for number in range(REPLAYS):
            for position, sample in (samples or self._replayed(number, outputs, box)).items():
                squares[position] += (sample.value - outputs[position].value).square_()
            samples = None
        for position, output in outputs.items():
            output.cap(DEVIATIONS * (squares[position] / REPLAYS).sqrt_())


def _native_output(
    run: Callable[[], ReferenceRun] | None, position: int, box: Box | None, like: Output
) -> Output | None:
    """PyTorch's own answer, unless it has another shape."""
    if run is None or position >= len(run().shapes):
        return None
    shape = run().shapes[position]
    fits = shape == like.value.shape if box is None else all(r.stop <= n for r, n in zip(box, shape, strict=True))
    return run().output(position, box) if fits else None
