"""Judging one plan over several calls."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from opsuite.bounded import Arithmetic
from opsuite.devices.base import Device
from opsuite.judging.bench import Bench, Call
from opsuite.judging.guards import Fill
from opsuite.judging.reference import Draw
from opsuite.judging.verdict import Verdict, judge_outputs
from opsuite.plan import Launch, Plan
from opsuite.progress import Phase, Progress
from opsuite.results import Fault

DRAWS = 2
# Each draw of inputs twice, to tell a kernel that is always wrong from one that sometimes is.
CALLS = ((0, Fill.NAN), (0, Fill.HUGE), (1, Fill.NAN), (1, Fill.NAN))


@dataclass(frozen=True)
class _Judged:
    draw: Draw
    guards: Fill
    call: Call
    verdict: Verdict  # on the outputs alone


class Judge:
    def __init__(self, draws: Sequence[Draw], device: Device, plan: Plan, progress: Progress) -> None:
        self.verdict = Verdict()
        self.output_shapes: list[list[int]] = []
        self._draws, self._plan, self._progress = draws, plan, progress
        self._bench = Bench(draws[0].problem, device, plan)
        self._last: _Judged | None = None

    @cached_property
    def arithmetic(self) -> Arithmetic:
        """First asked for after a call, so that watching a launch cannot hide a fault of the very first one."""
        plan = self._plan
        transform = plan.transform(self.ready()) if callable(plan.transform) else plan.transform
        return Arithmetic(self._draws[0].problem.dtype, transform, plan.approximate)

    def examine(self) -> None:
        judged = []
        for number, guards in CALLS:
            draw = self._draws[number]
            judged.append(self._judge(draw, guards, self._call(draw, guards)))
        wrong = next((call for call in judged if Fault.WRONG_VALUE in call.verdict.faults), None)
        if wrong and self._reads_guards(wrong):
            self.verdict.faults.pop(Fault.UNSTABLE, None)  # the guards differed between calls, and explain it
            self.verdict.absorb(Verdict({Fault.OUT_OF_BOUNDS: "its output depends on memory outside its inputs"}))

    def ready(self) -> Launch:
        """A launch on the last inputs, to be called freely and then handed to `examine_again`."""
        self._progress.enter(Phase.KERNEL)
        return self._bench.load(self._draws[-1].inputs, Fill.NAN)

    def examine_again(self, launch: Launch) -> None:
        """Judge one more call without reloading, which also shows what the calls since `ready` did to memory."""
        self._progress.enter(Phase.KERNEL)
        self._judge(self._draws[-1], Fill.NAN, self._bench.call(launch))

    def _call(self, draw: Draw, guards: Fill) -> Call:
        self._progress.enter(Phase.KERNEL)
        return self._bench.call(self._bench.load(draw.inputs, guards))

    def _judge(self, draw: Draw, guards: Fill, call: Call) -> _Judged:
        arithmetic = self.arithmetic
        self._progress.enter(Phase.JUDGING)
        last = self._last
        if last and last.draw is draw and call.repeats(last.call):
            verdict = last.verdict
        else:
            verdict = judge_outputs(call.outputs, draw, arithmetic, self._progress.tick)
        self._last = judged = _Judged(draw, guards, call, verdict)
        if Fault.WRONG_SHAPE not in self.verdict.faults:
            self.output_shapes = [list(output.shape) for output in call.outputs]
        self.verdict.absorb(Verdict(call.faults))
        self.verdict.absorb(verdict)
        if last and (seen := _instability(last, judged)):
            self.verdict.absorb(Verdict({Fault.UNSTABLE: seen}))
        return judged

    def _reads_guards(self, wrong: _Judged) -> bool:
        """Whether the output follows what lies round the inputs. The order is uneven, so as to match no rhythm."""
        quiet = self._call(wrong.draw, Fill.ZERO)
        return not quiet.repeats(wrong.call) and all(
            self._call(wrong.draw, guards).repeats(quiet if guards is Fill.ZERO else wrong.call)
            for guards in (wrong.guards, wrong.guards, Fill.ZERO, wrong.guards, Fill.ZERO, Fill.ZERO, wrong.guards)
        )


def _instability(before: _Judged, after: _Judged) -> str | None:
    if before.draw is after.draw and bool(before.verdict.faults) != bool(after.verdict.faults):
        return "the same inputs gave a right answer on one call and a wrong one on another"
    if after.verdict.faults and not before.verdict.faults and after.call.repeats(before.call):
        return "fresh inputs gave the previous call's answer"
    return None
