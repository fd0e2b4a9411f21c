"""Judging one plan over several calls."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from opsuite.devices.base import Device
from opsuite.errors import NotDifferentiable, ReferenceFailed
from opsuite.judging.bench import Bench, CheckedCall
from opsuite.judging.declarations import declaration_that_passes
from opsuite.judging.draw import InputSet
from opsuite.judging.guards import Fill
from opsuite.judging.timed_calls import KeptCall, TimedCalls
from opsuite.judging.verdict import KernelVerdict, judge_results
from opsuite.progress import Phase, Progress
from opsuite.results import Fault, Fingerprint
from opsuite.spec.plan import Launch, Plan

DRAWS = 2
# Each random input set is run twice, to tell a kernel that is always wrong from one that sometimes is. The targeted
# sets get one call each.
CALLS = ((0, Fill.NAN), (0, Fill.HUGE), (1, Fill.NAN), (1, Fill.NAN))


@dataclass(frozen=True)
class _JudgedCall:
    draw: InputSet
    guards: Fill
    call: CheckedCall
    verdict: KernelVerdict  # on the outputs alone


class Judge:
    """Calls one plan on each input set, and gathers the faults in `verdict`."""

    def __init__(self, draws: Sequence[InputSet], device: Device, plan: Plan, progress: Progress) -> None:
        self.verdict = KernelVerdict()
        self.output_shapes: list[list[int]] = []
        self.bench = Bench(device, plan)
        self.timed_draw = draws[:DRAWS][-1]
        if plan.captured:  # a graph holds the addresses and the plain arguments of one call
            draws = [draw for draw in draws if draw.is_called_like(self.timed_draw)]
        # A caller's own tensors make only one input set, which then serves as both.
        self._draws, self._progress = [*draws, *draws] if len(draws) == 1 else draws, progress
        self._last: _JudgedCall | None = None
        self._guard_allocations = plan.is_users and not plan.captured
        self.unguarded_output = False
        # Digests of the timed set's results, by whether allocations were intercepted.
        self._digests: dict[bool, str] = {}
        self._deterministic = True

    @cached_property
    def plan(self) -> Plan:
        """The plan with `transform` resolved. That takes a launch, so it waits until the first call has been judged."""
        plan = self.bench.plan
        return replace(plan, transform=plan.transform(self.ready())) if callable(plan.transform) else plan

    @property
    def fingerprint(self) -> Fingerprint:
        """The digests of the timed set's first call, which do not depend on timing. Call `examine` first."""
        output = next(iter(self._digests.values()))
        return Fingerprint(inputs=self.timed_draw.digest, output=output, deterministic=self._deterministic)

    def examine(self) -> None:
        if self.bench.plan.captured:
            self.ready()  # capturing runs the kernel, which must not count as the first call
        calls = [*CALLS, *((number, Fill.NAN) for number in range(DRAWS, len(self._draws)))]
        judged = [self._call_and_judge(self._draws[number], guards) for number, guards in calls]
        wrong = next((call for call in judged if Fault.WRONG_VALUE in call.verdict.faults), None)
        if wrong and self._reads_guards(wrong):
            self.verdict.faults.pop(Fault.UNSTABLE, None)  # the guards differed between calls, and explain it
            self.verdict.absorb(KernelVerdict({Fault.OUT_OF_BOUNDS: "its output depends on memory outside its inputs"}))
        elif wrong and self.plan.is_users:
            self._name_declaration([each for each in judged if each.verdict.faults])
        self.unguarded_output = self.plan.is_users and judged[-1].call.unguarded
        if self._guard_allocations and self.bench.device.intercepts_allocations and not self.verdict.faults:
            # A library may take another path while it is watched, so the kernel is also judged as users call it.
            self._guard_allocations = False
            self._call_and_judge(judged[-1].draw, Fill.NAN)
        if not (self.verdict.faults or self.plan.captured):
            self._examine_gradients(judged[-1].call.differentiable)

    def _examine_gradients(self, differentiable: tuple[bool, ...]) -> None:
        draws = [draw.gradient(differentiable) for draw in dict.fromkeys(self._draws[:DRAWS])]
        if all(draws):
            judge = Judge(list(filter(None, draws)), self.bench.device, self.bench.plan, self._progress)
            with suppress(NotDifferentiable):
                judge.examine()
                faults = {fault: f"in the backward pass, {text}" for fault, text in judge.verdict.faults.items()}
                self.verdict.absorb(replace(judge.verdict, faults=faults))

    def _name_declaration(self, wrong: list[_JudgedCall]) -> None:
        self._progress.enter(Phase.JUDGING)
        calls, worst = [(each.draw, each.call) for each in wrong], wrong[0].verdict.mismatch
        if worst and (name := declaration_that_passes(calls, worst, self.plan, self.bench.device, self._progress.tick)):
            self.verdict.faults[Fault.WRONG_VALUE] += f"; it would pass with {name}, if that is what the kernel does"

    def verdict_on(self, kept: KeptCall, calls: TimedCalls) -> KernelVerdict | None:
        """Judge a call kept from timing. None if the reference rejects its input values."""
        self._progress.enter(Phase.JUDGING)
        with suppress(ReferenceFailed):
            verdict = judge_results(kept.call, calls.draw_of(kept), self.plan, self.bench.device, self._progress.tick)
            verdict.absorb(KernelVerdict(kept.call.faults))
            return verdict
        return None

    def is_stale(self, call: CheckedCall) -> bool:
        """Whether a call on changed inputs returned exactly the bits that the original inputs gave."""
        return call.digest in self._digests.values()

    def examine_other_values(self) -> None:
        self._call_and_judge(self._draws[0], Fill.NAN)

    def ready(self) -> Launch:
        """Load the timed inputs, and return a launch that may be repeated, with `bench.reset` between calls."""
        self._progress.enter(Phase.KERNEL)
        return self.bench.load(self.timed_draw, Fill.NAN)

    def examine_again(self, launch: Launch) -> None:
        """Judge one more call without reloading, which also shows what the calls since `ready` did to memory."""
        self._progress.enter(Phase.KERNEL)
        if reset := self.bench.reset:
            reset()
        self._judge(self.timed_draw, Fill.NAN, self.bench.call(launch))

    def _call(self, draw: InputSet, guards: Fill) -> CheckedCall:
        self._progress.enter(Phase.KERNEL)
        try:
            return self.bench.call(self.bench.load(draw, guards), guard_allocations=self._guard_allocations)
        except Exception as error:
            if draw.purpose:
                error.add_note(f"with {draw.purpose}")
            raise

    def _call_and_judge(self, draw: InputSet, guards: Fill) -> _JudgedCall:
        return self._judge(draw, guards, self._call(draw, guards))

    def _judge(self, draw: InputSet, guards: Fill, call: CheckedCall) -> _JudgedCall:
        plan = self.plan
        self._progress.enter(Phase.JUDGING)
        last = self._last
        if last and last.draw is draw and call.repeats(last.call):
            verdict = last.verdict
        else:
            self._compare_bits(draw, call)
            verdict = judge_results(call, draw, plan, self.bench.device, self._progress.tick)
            verdict.faults = _with_purpose(verdict.faults, draw)
        self._last = judged = _JudgedCall(draw, guards, call, verdict)
        if Fault.WRONG_SHAPE not in self.verdict.faults:
            self.output_shapes = [list(output.shape) for output in call.outputs]
        self.verdict.absorb(KernelVerdict(_with_purpose(call.faults, draw)))
        self.verdict.absorb(verdict)
        if last and (seen := _instability(last, judged)):
            self.verdict.absorb(KernelVerdict({Fault.UNSTABLE: seen}))
        return judged

    def _compare_bits(self, draw: InputSet, call: CheckedCall) -> None:
        """Note if the same inputs gave different bits. Digests are compared, so that NaN payloads do not count."""
        before = self._last.call if self._last and self._last.draw is draw else None
        if before and before.watched == call.watched and before.digest != call.digest:
            self._deterministic = False
        if draw is self.timed_draw and self._digests.setdefault(call.watched, call.digest) != call.digest:
            self._deterministic = False

    def _reads_guards(self, wrong: _JudgedCall) -> bool:
        """Whether the output changes with the inputs' guard bands.

        The order is irregular, to rule out periodic faults.
        """
        quiet = self._call(wrong.draw, Fill.ZERO)
        return not quiet.repeats(wrong.call) and all(
            self._call(wrong.draw, guards).repeats(quiet if guards is Fill.ZERO else wrong.call)
            for guards in (wrong.guards, wrong.guards, Fill.ZERO, wrong.guards, Fill.ZERO, Fill.ZERO, wrong.guards)
        )


def _with_purpose(faults: dict[Fault, str], draw: InputSet) -> dict[Fault, str]:
    purpose = draw.purpose
    return {fault: f"with {purpose}, {seen}" for fault, seen in faults.items()} if purpose else faults


def _instability(before: _JudgedCall, after: _JudgedCall) -> str | None:
    if before.draw is after.draw and bool(before.verdict.faults) != bool(after.verdict.faults):
        return "the same inputs gave a right answer on one call and a wrong one on another"
    is_fresh = not after.draw.purpose  # a targeted set shares most of its inputs with another
    if is_fresh and after.verdict.faults and not before.verdict.faults and after.call.repeats(before.call):
        return "fresh inputs gave the previous call's answer"
    return None
