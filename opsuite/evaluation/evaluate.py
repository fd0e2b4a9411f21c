"""Checking and timing one case in this process. The runner calls this, so that a crash is contained."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from opsuite.backends.backend import Backend, plans
from opsuite.cases.problem import Problem
from opsuite.devices.base import Device
from opsuite.errors import MAX_REASON, Missing, ReferenceFailed, Unsupported, describe_error
from opsuite.evaluation.baseline_call import BaselineCall, baseline_name
from opsuite.evaluation.profiling import profile_call
from opsuite.evaluation.timed_check import time_and_check
from opsuite.judging.batches import Batch, resizings
from opsuite.judging.bench import Bench
from opsuite.judging.judge import DRAWS, Judge
from opsuite.judging.memory import DoneAhead, draws_for
from opsuite.judging.reference import ComputedInputSet
from opsuite.judging.verdict import KernelVerdict, indecision
from opsuite.progress import Attempt, Phase, Progress
from opsuite.results import Result, Status
from opsuite.spec.layouts import is_refusal_of_layout, split_layout
from opsuite.spec.plan import Plan
from opsuite.timing.graphs import replayed
from opsuite.timing.kernel import FirstCall
from opsuite.timing.roofline import throughput

# The variant name reported when a planner fails after the default plan, so the rest could not be listed.
UNLISTED = "(further plans)"
NOT_JUDGED = "the kernel was not judged"
SMALLER_BATCHES = (1, 32)
PRECONDITIONS_HINT = "; if the kernel may rule such inputs out, say so in `preconditions`"


@dataclass(frozen=True)
class Options:
    timeout_s: float = 120.0  # for any one call into the backend
    timing: bool = True
    all_plans: bool = False
    seed: int = 0
    cold_l2: bool = True
    batches: bool = True  # also test whether a passing kernel is batch-invariant
    cuda_graph: bool = False  # time the replay of a captured CUDA graph
    decisive: bool = False  # skip rather than pass a case that a constant or slightly wrong output would also pass
    baseline: str | None = None  # a name that `check_baseline` accepts; None is a `torch_op`'s reference


class Evaluation:
    """Runs one case on one backend: judges each plan, and times those that pass."""

    def __init__(
        self,
        problem: Problem,
        backend: Backend,
        device: Device,
        options: Options,
        progress: Progress | None = None,
        ahead: DoneAhead | None = None,
        draws: Sequence[ComputedInputSet] = (),
        baseline_backend: Backend | None = None,
    ) -> None:
        """`draws` default to inputs made from the seed. `baseline_backend` is the backend that `options` names."""
        self._problem, self._backend, self._device, self._options = problem, backend, device, options
        self._progress, self._ahead, self._draws = progress or Progress(), ahead, draws
        self._drawn_for, self._own_values = problem, bool(draws)
        self.on_wrong_output: Callable[[KernelVerdict, Plan], None] | None = None
        self._baseline_backend, self._planning_since = baseline_backend, time.perf_counter()

    def results(self, done: Collection[str | None] = ()) -> Iterator[Result]:
        """The default's result, then each variant's if all are wanted, except those already `done`."""
        need_default = None not in done
        refusal = Unsupported(f"{self._backend.name} offers no plan for this case")
        try:
            self._enter(Phase.PLANNING, Attempt(need_default))
            self._device.prepare(self._problem.dtype)
            for plan in plans(self._backend, self._problem):
                if plan.variant in done:
                    continue
                self._enter(Phase.JUDGING, Attempt(need_default, plan.variant, _named(plan)))
                result = self._evaluate(plan)
                is_default = need_default and result.status is not Status.UNSUPPORTED
                if is_default:
                    need_default = False
                    yield result
                    if not self._options.all_plans:
                        return
                if result.status is Status.UNSUPPORTED:
                    refusal = Unsupported(result.reason)
                if self._options.all_plans and plan.variant and not need_default:
                    yield replace(result, variant=plan.variant, default_plan=is_default, kernel_variant=None)
                self._enter(Phase.PLANNING, Attempt(need_default))
            if need_default:
                raise refusal
        except Exception as error:
            result = self.stopped_by(error)
            yield result if need_default else replace(result, variant=UNLISTED, default_plan=False)

    def _enter(self, phase: Phase, attempt: Attempt) -> None:
        self._progress.attempt = attempt
        self._progress.enter(phase)
        if phase is Phase.PLANNING:
            self._planning_since = time.perf_counter()

    def _evaluate(self, plan: Plan) -> Result:
        try:
            return self.examine(plan)
        except Exception as error:
            stopped = self.stopped_by(error)
            return (
                replace(stopped, ran=_named(plan), kernel_variant=plan.variant) if stopped.status.executed else stopped
            )

    def examine(self, plan: Plan) -> Result:
        """Judge one plan, and time it if it is right. What the kernel or the reference raises is passed on."""
        with self._device.without_fallbacks():
            return self._examine(plan)

    def _examine(self, plan: Plan) -> Result:
        result, preface, start = self.result(Status.PASS), "", time.perf_counter()
        first_call = FirstCall(plan, self._device, planning_s=start - self._planning_since)
        result.approximate, result.tolerance = list(plan.approximate), plan.tolerance.description
        problem = self._problem.for_kernel(plan.kernel)
        if self._is_unasked("values") and plan.tolerance.replaces_bound:
            raise Unsupported("the kernel's own tolerance was chosen for other values")
        if not self._draws or problem.module is not self._drawn_for.module:
            self._draws = draws_for(problem, self._options.seed, self._device, self._ahead)
            self._drawn_for = problem
        judge = Judge(self._draws, self._device, first_call.plan, self._progress)
        judge.examine()
        if self._options.decisive and not judge.verdict.faults and (reason := indecision(self._draws[:DRAWS], plan)):
            raise Missing(f"no verdict, because {reason}")
        result.transform, result.kernel_variant = bool(judge.plan.transform), plan.variant
        result.unguarded_output = judge.unguarded_output
        result.ran = plan.ran if isinstance(plan.ran, str) else plan.ran(judge.ready())
        if self._options.cuda_graph and not judge.verdict.faults:
            result.fingerprint = judge.fingerprint  # of plain calls, so that it compares with a run without a graph
            del judge  # frees its buffers
            graph = replayed(replace(plan, transform=result.transform), self._device)
            judge = Judge(self._draws, self._device, graph, self._progress)
            judge.examine()
            preface = "right when called, but not when replayed from a CUDA graph: "
        if self._options.timing and not judge.verdict.faults:
            self._time(judge, replace(plan, transform=result.transform), result, check_s=time.perf_counter() - start)
            result.first_call_s = None if result.median_s is None else first_call.seconds
        verdict = judge.verdict
        if self.on_wrong_output and verdict.wrong_call:
            self.on_wrong_output(verdict, judge.plan)
        result.output_shapes, result.error_share, result.mismatch = judge.output_shapes, verdict.share, verdict.mismatch
        result.fingerprint = None if verdict.faults else result.fingerprint or judge.fingerprint
        if verdict.faults:
            result.status, result.faults = Status.FAIL, list(verdict.in_order)
            result.reason = preface + "; ".join(verdict.in_order.values())
            result.reason += PRECONDITIONS_HINT * (self._is_unasked("values") or self._is_unasked("layout"))
        return result

    def with_batch_mark(self, result: Result) -> Result:
        """Add `batch_invariant` to the default plan's passing result. The kernel's exceptions propagate."""
        draw, found = self._draws[0], result.fingerprint
        self._progress.enter(Phase.BATCHES)
        if not found or not (batch := Batch.find(draw, resizings(draw.problem), self._backend, self._device)):
            return result
        sizes = [size for size in SMALLER_BATCHES if size < len(draw.inputs[0])]
        is_invariant = found["deterministic"] and not batch.dependence(sizes)
        return replace(result, fingerprint=found | {"batch_invariant": is_invariant})

    def _time(self, judge: Judge, plan: Plan, result: Result, check_s: float) -> None:
        """Time and profile the kernel into `result`. `plan` is the plain call, even if `judge` replays a graph."""
        options, name = self._options, baseline_name(self._options.baseline, self._backend.name, self._problem)
        baseline = BaselineCall(name, self._baseline_backend, self._progress, options.seed) if name else None
        if baseline:
            baseline.check(plan, self._device, self._draws, check_s)
        measured, was_judged = time_and_check(
            judge, self._progress, options.cold_l2, own_values=self._own_values, baseline=baseline
        )
        result.telemetry, result.disturbed = measured.telemetry, measured.disturbed
        if not judge.verdict.faults:
            result.median_s, result.timing = measured.median_s, measured.timing
            result.baseline, result.baseline_note = name, baseline.note if baseline else None
            result.baseline_s, result.launch_s = measured.baseline_s, measured.launch_s
            self._progress.enter(Phase.KERNEL)
            with suppress(Exception):  # a profiling failure must not fail a correct kernel
                bench = Bench(self._device, plan) if options.cuda_graph else judge.bench
                result.peak_bytes, result.activity = profile_call(bench, judge.timed_draw)
            self._progress.enter(Phase.CEILINGS)
            timed = next(draw.problem for draw in self._draws if draw is judge.timed_draw)
            result.throughput = throughput(timed, self._device, result.median_s) if result.median_s else None
            if result.rate_note and judge.plan.is_users and not was_judged:
                result.disturbed.append("the device cannot do the work in that time")

    def result(self, status: Status, reason: str | None = None) -> Result:
        return Result(
            case=self._problem.case.canonical,
            backend=self._backend.name,
            device=self._device.name,
            device_kind=self._device.kind,
            status=status,
            reason=reason,
            seed=self._options.seed,
            cuda_graph=self._options.cuda_graph,
        )

    def stopped_by(self, error: Exception) -> Result:
        """The result for a case that this exception ended: an error, unsupported or skipped."""
        if isinstance(error, ReferenceFailed) and self._is_unasked("values"):
            error = Unsupported(f"the reference does not take these values: {error}")
        elif self._is_unasked("layout") and is_refusal_of_layout(error):
            error = Unsupported(f"the kernel refuses this layout: {describe_error(error)}")
        if isinstance(error, ReferenceFailed):
            return self.result(Status.ERROR, f"{NOT_JUDGED}: {error}"[:MAX_REASON])
        if isinstance(error, Unsupported | Missing):
            status = Status.UNSUPPORTED if isinstance(error, Unsupported) else Status.SKIPPED
            return self.result(status, str(error)[:MAX_REASON] or "the kernel gave no reason")
        return self.result(Status.ERROR, describe_error(error))

    def _is_unasked(self, key: str) -> bool:
        """Whether the case has a layout or values that opwatch added, and the op's author never promised to handle."""
        return split_layout(getattr(self._problem.case, key))[0] in self._problem.op.unasked.get(key, ())


def _named(plan: Plan) -> str | None:
    return plan.ran if isinstance(plan.ran, str) else None
