"""Making a kernel's baseline ready to be timed: finding its call, and checking that it is right."""

import copy
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from opsuite.backends.backend import Backend, LibraryBackend, plans
from opsuite.cases.problem import Problem
from opsuite.devices import open_device
from opsuite.devices.base import Device
from opsuite.errors import MAX_REASON, Missing, Unsupported, describe_error
from opsuite.evaluation.baselines import COMPILED, NO_BASELINE, REFERENCE
from opsuite.judging.judge import DRAWS, Judge
from opsuite.judging.memory import draws_for
from opsuite.judging.reference import ComputedInputSet
from opsuite.judging.timed_calls import TimedCalls
from opsuite.progress import Phase, Progress
from opsuite.results import Fault
from opsuite.spec.op import SampledOp
from opsuite.spec.plan import Launch, Operands, Plan
from opsuite.timing.turns import SHARE, Contender


class BaselineSpoiledProcess(BaseException):
    """The baseline corrupted this process. A BaseException, so that handlers which blame the kernel miss it."""


class _BaselineWrong(Exception):
    pass


def baseline_name(wanted: str | None, backend: str, problem: Problem) -> str | None:
    """The name of the baseline to time this backend against, or None. A backend is never its own baseline."""
    if wanted is None:
        return REFERENCE if isinstance(problem.op, SampledOp) else None
    return None if wanted in (NO_BASELINE, backend) else wanted


class BaselineCall:
    """What a kernel is timed against. Its failures are recorded in `note`, and never count against the kernel."""

    def __init__(self, name: str, backend: Backend | None, progress: Progress, seed: int) -> None:
        """If `backend` is None, the baseline is the op's reference, compiled if `name` is "torch.compile"."""
        self.name, self._backend, self._progress, self._seed = name, backend, progress, seed
        self.note: str | None = None
        self._own_progress = Progress(self._report)
        self._device: Device | None = None
        self._judge: Judge | None = None
        self._spare_s = 0.0

    def check(self, plan: Plan, device: Device, draws: Sequence[ComputedInputSet], check_s: float) -> None:
        """Find the baseline's call and check its output.

        `plan` is the kernel's. `check_s` is how long the kernel's check took, which sets the baseline's time budget.
        """
        start, draw = time.perf_counter(), draws[:DRAWS][-1]
        with self._running():
            candidates = self._of_backend(self._backend, draw) if self._backend else self._of_reference(plan, draw)
            self._judge = self._first_to_accept(candidates, device, draw.problem)
        self._spare_s = max(SHARE * check_s - (time.perf_counter() - start), 0)

    def contender(self, *, unseen_values: bool) -> Contender | None:
        """The call to time, or None if it failed its check.

        It gets fresh input values whenever the kernel does, since a CPU runs faster on a repeated input.
        """
        if not (judge := self._judge):
            return None
        self.note = None  # it may have refused new values, and is now timed without them
        with self._running():
            calls = TimedCalls(judge.bench, judge.timed_draw) if unseen_values else None
            launch, reset = (calls.launch, calls.reset) if calls else (judge.ready(), judge.bench.reset)
            return Contender(launch, reset, judge.bench.device, self._turn, self._spare_s)
        return None

    def _of_backend(self, backend: Backend, draw: ComputedInputSet) -> Iterator[tuple[Plan, ComputedInputSet]]:
        device = self._device = open_device(backend.arrays, backend.device)
        if isinstance(backend, LibraryBackend):
            backend.probe()
        for plan in plans(backend, draw.problem):
            problem = draw.problem.for_kernel(plan.kernel)  # a module has weights of its own
            yield plan, draw if problem is draw.problem else draws_for(problem, self._seed, device)[DRAWS - 1]

    def _of_reference(self, plan: Plan, draw: ComputedInputSet) -> Iterator[tuple[Plan, ComputedInputSet]]:
        """The reference as a plan. It inherits the kernel's declarations, so both are held to the same bound."""
        if self.name not in (REFERENCE, COMPILED):
            raise Missing("this machine has no such backend")
        if not isinstance(draw.problem.op, SampledOp):
            raise Unsupported("only a torch_op has a reference in PyTorch; name a backend, such as torch")
        reference = draw.problem.signature.constants["reference"]
        device = self._device = open_device("torch", reference.place)
        function = device.xp.compile(reference.function, dynamic=False) if self.name == COMPILED else reference.function

        def bind(operands: Operands) -> Launch:
            launch: Launch = reference.convention(function, operands.inputs)
            return launch

        own_draw = copy.copy(draw)
        own_draw.convention = reference.convention
        yield replace(plan, ran=self.name, bind=bind, kernel=None, setup=False, workspace_bytes=0), own_draw

    def _first_to_accept(
        self, candidates: Iterator[tuple[Plan, ComputedInputSet]], kernel_device: Device, problem: Problem
    ) -> Judge:
        """Return a judge for the first plan that supports the case, after checking one call on the timed inputs."""
        refusal = Unsupported("it offers no plan for this case")
        for plan, draw in candidates:
            device = self._device or kernel_device
            if device.kind != kernel_device.kind:
                raise Unsupported(f"it runs on the {device.kind.upper()}, and the kernel does not")
            if device is not kernel_device:
                device.prepare(problem.dtype)
            judge = Judge([draw], device, plan, self._own_progress)
            try:
                with device.without_fallbacks():
                    judge.examine_again(judge.ready())
            except Unsupported as error:
                refusal = error
                continue
            reason = "; ".join(judge.verdict.in_order.values())
            if Fault.OUT_OF_BOUNDS in judge.verdict.faults:  # a stray write may have reached past the guards
                raise BaselineSpoiledProcess(f"it is wrong: {reason}")
            if reason:
                raise _BaselineWrong(f"it is wrong: {reason}")
            return judge
        raise refusal

    def _report(self, phase: Phase, attempt: object) -> None:
        self._progress.enter(Phase.BASELINE if phase.runs_backend_code else phase)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._running():
            yield
        self._progress.enter(Phase.TIMING)

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Run baseline code, and record any exception in `note` instead of raising it."""
        self._progress.enter(Phase.BASELINE)
        try:
            yield
        except Exception as error:
            is_plain = isinstance(error, _BaselineWrong | Unsupported | Missing)
            self.note = (str(error) if is_plain else f"it raised {describe_error(error)}")[:MAX_REASON]
            try:
                if self._device:
                    self._device.synchronize()
            except Exception:  # the CUDA error is sticky
                raise BaselineSpoiledProcess(self.note) from error
