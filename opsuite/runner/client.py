"""Running cases in a runner process, and replacing it when it crashes, hangs or is spoiled."""

import json
import logging
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from opsuite.backends.catalog import catalog_for
from opsuite.cases.case import DRAWN, Case, suggest
from opsuite.errors import InputError, RunnerError
from opsuite.evaluation.baselines import NO_BASELINE, REFERENCE
from opsuite.evaluation.evaluate import UNLISTED, Options
from opsuite.ops import OPS
from opsuite.progress import Attempt, Phase
from opsuite.results import Fault, Json, Result, Status
from opsuite.runner.info import BackendInfo
from opsuite.runner.process import Died, OutOfMemory, RunnerProcess
from opsuite.spec.schema import Schema, brief

START_TIMEOUT_S = 300.0
OWN_WORK_TIMEOUT_S = 900.0  # a slow reference is not the kernel's timeout
LEAKED_SHARE = 0.5  # a runner that keeps more of its memory limit is replaced before the next case
LOOK_AHEAD = 50  # cases: enough to hide one whose reference takes the host seconds


class _HasCanonical(Protocol):
    @property
    def canonical(self) -> Json: ...


CaseT = TypeVar("CaseT", bound=_HasCanonical)

log = logging.getLogger(__name__)


class CallLost(RunnerError):
    """The process crashed or hung during `Runner.call`. `status` says which."""

    def __init__(self, message: str, status: Status, is_kernels_fault: bool) -> None:
        super().__init__(message)
        self.status, self.is_kernels_fault = status, is_kernels_fault


class Runner:
    """The parent's handle on a runner process, which it starts on first use and replaces when it must."""

    def __init__(
        self,
        plugins: Sequence[Path] = (),
        python: str = sys.executable,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> None:
        self._plugins, self._python, self._env = [Path(p).absolute() for p in plugins], python, env or {}
        self._cwd = cwd
        self._process: RunnerProcess | None = None
        self._hello: Json = {}
        self._upcoming: list[Json] = []
        self._described: dict[str, BackendInfo] = {}
        self._broken: dict[str, str] = {}  # the plugins that the process runs without, and why
        self._meanwhile: Callable[[], None] = lambda: None
        self.printed = ""  # the end of what the process printed during the last `call`

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the process, which frees its GPU memory. The next use starts another."""
        process, self._process = self._process, None
        if process:
            process.kill()

    @contextmanager
    def interruptible(self, check: Callable[[], None]) -> Iterator[None]:
        """Call `check` often while waiting for the process. What it raises ends the process, and is passed on."""
        earlier, self._meanwhile = self._meanwhile, check
        try:
            yield
        finally:
            self._meanwhile = earlier

    def require_plugins(self) -> None:
        """Raise RunnerError if a plugin did not load. The backends that did load work all the same."""
        self._started()
        if self._broken:
            raise RunnerError("; ".join(self._broken.values()))

    @property
    def plugin_ops(self) -> dict[str, Schema]:
        self._started()
        return {op["name"]: self._plugin_op(op) for op in self._hello["ops"]}

    def catalog(self, backend: str | None = None) -> dict[str, Schema]:
        if backend not in self.backends:
            self.require_plugins()
        return catalog_for(backend, self.plugin_ops)

    @property
    def backends(self) -> list[str]:
        self._started()
        return list(self._hello["backends"])

    def describe(self, backend: str) -> BackendInfo:
        if backend not in self.backends:
            self.require_plugins()
            raise InputError("backend", f"unknown backend {brief(backend)}{suggest(backend, self.backends)}")
        if backend not in self._described:
            self._described[backend] = BackendInfo(**self._ask(do="describe", backend=backend))
        return self._described[backend]

    def loaded_files(self, backend: str) -> set[Path]:
        """The modules and shared libraries that the process has loaded, among them those of this backend."""
        self._started()
        self.describe(backend)
        return set(map(Path, self._ask(do="loaded")["files"]))

    def validate(self, case: Case, backend: str) -> None:
        """Raise InputError if the shapes do not fit a plugin's op, which only the plugin can tell."""
        is_built_in = self.catalog(backend)[case.op] is OPS.get(case.op)
        if not is_built_in and (mistake := self._ask(do="validate", case=case.canonical)):
            raise InputError(f"{case.label}: {mistake['field']}", mistake["message"])

    def build(self, op: str, backend: str, numbers: Mapping[str, int], choices_only: bool = False) -> Json:
        """Call `spaces.choices.build` in the runner process, which alone has a plugin's op."""
        return self._ask(do="build", op=op, backend=backend, numbers=numbers, choices_only=choices_only)

    def _plugin_op(self, op: Json) -> Schema:
        return replace(Schema.from_json(op), edge=cache(partial(self._edge_cases, op["name"])))

    def _edge_cases(self, op: str) -> list[Json]:
        """Ask the runner for an op's `edge` cases. A failure is only a warning, so that the other ops still run."""
        try:
            reply = self._ask(do="edge", op=op)
        except RunnerError as error:
            reply = {"cases": [], "reason": str(error)}
        if not reply["cases"]:
            log.warning("The edge suite has no case of %s: %s", op, reply["reason"])
        return list(reply["cases"])

    def looking_ahead(self, cases: Iterable[CaseT]) -> Iterator[CaseT]:
        """Yield the same cases, and note the upcoming ones so that helpers can prepare their inputs meanwhile."""
        rest = iter(cases)
        window = deque(islice(rest, LOOK_AHEAD))
        try:
            while window:
                case = window.popleft()
                window.extend(islice(rest, 1))
                self._upcoming = [upcoming.canonical for upcoming in window]
                yield case
        finally:
            self._upcoming = []

    def run(self, case: Case, backend: str, options: Options) -> list[Result]:
        """The default's result, then those of the variants. Nothing that a kernel does makes this raise."""
        results: list[Result] = []
        options = replace(options, timing=False, batches=False) if case.source == DRAWN else options
        try:
            while not self._attempt(case, backend, options, results):
                self.close()
                if not options.all_plans or results[-1].variant in (None, UNLISTED):
                    break
        except BaseException:
            self.close()  # it may be halfway through an answer
            raise
        for result in results:
            result.untimed = not options.timing
        if any(Fault.OUT_OF_BOUNDS in result.faults for result in results):
            self.close()  # a stray write may have reached past the guards
        elif self._process and self._process.memory_share > LEAKED_SHARE:
            self.close()  # or a later case would be charged with what these have leaked
        rank_against_best(results)
        for result in results:
            result.calls = case.calls
        return results

    def call(self, function: Callable[..., Any], keywords: Json, timeout_s: float = Options.timeout_s) -> Any:
        """Call one of opsuite's functions in the process, with its plugins, a `Progress` and these keywords.

        Gives what it returns, through JSON. Raises `CallLost` if it crashes or hangs.
        """
        process, phase = self._started(), None
        process.send(do="call", module=function.__module__, function=function.__name__, keywords=keywords)
        try:
            while True:
                in_backend = phase is not None and phase.runs_backend_code
                limit_s, doing = timeout_s if in_backend else OWN_WORK_TIMEOUT_S, phase or "preparing"
                if "reply" in (message := process.receive(limit_s, self._meanwhile)):
                    self.printed = process.printed()
                    return message["reply"]["returned"]
                phase = Phase(message["phase"])
        except BaseException as error:
            self.printed = process.printed()
            self.close()
            if isinstance(error, TimeoutError):
                raise CallLost(f"no progress for {limit_s:g} s while {doing}", Status.TIMEOUT, in_backend) from None
            if isinstance(error, Died):
                # A kernel's stray write may bring the process down in any later phase.
                is_kernels_fault = in_backend if isinstance(error, OutOfMemory) else phase is not None
                raise CallLost(f"while {doing}, the runner {error}", Status.CRASH, is_kernels_fault) from None
            raise

    def _attempt(self, case: Case, backend: str, options: Options, results: list[Result]) -> bool:
        """Add the results that are still missing. False if the process did not survive."""
        info, process = self.describe(backend), self._started()
        done = [result.variant for result in results]
        upcoming = self._upcoming if info.device_kind == "gpu" else []
        process.send(
            do="run", case=case.canonical, backend=backend, options=asdict(options), done=done, upcoming=upcoming
        )
        phase, attempt = Phase.JUDGING, Attempt(is_default=not results)
        try:
            while True:
                timeout_s = options.timeout_s if phase.runs_backend_code else OWN_WORK_TIMEOUT_S
                match process.receive(timeout_s, self._meanwhile):
                    case {"phase": name, "attempt": fields}:
                        phase, attempt = Phase(name), Attempt(**fields)
                    case {"result": line}:
                        results.append(Result.from_json(line))
                        attempt = Attempt(is_default=False)
                    case {"env": env}:
                        info = self._described[backend] = replace(info, env=env)
                    case {"reply": {"baseline_note": note}}:
                        return self._attempt_without_baseline(case, backend, options, results, note)
                    case {"reply": {"spoiled": True}} if phase is Phase.BATCHES:
                        return self._again_without_batches(case, backend, options, results)
                    case {"reply": reply}:
                        return not reply.get("spoiled")
        except TimeoutError:
            status, reason = Status.TIMEOUT, f"no progress for {timeout_s:g} s while {phase}"
        except Died as death:
            status, reason = Status.CRASH, f"while {phase}, the runner {death}"
            if isinstance(death, OutOfMemory) and not phase.runs_backend_code:
                status, reason = Status.SKIPPED, f"checking this case needs more memory: {reason}"
        if phase is Phase.BASELINE:
            return self._attempt_without_baseline(case, backend, options, results, reason)
        if phase is Phase.BATCHES and attempt.is_default:
            return self._again_without_batches(case, backend, options, results)
        lost = replace(
            info.result(case.canonical, status, reason, options.seed), ran=attempt.ran, cuda_graph=options.cuda_graph
        )
        lost.timeout_s = timeout_s if status is Status.TIMEOUT else None
        if attempt.is_default:
            results.append(replace(lost, kernel_variant=attempt.variant))
        if options.all_plans and (attempt.variant or not attempt.is_default):
            results.append(replace(lost, variant=attempt.variant or UNLISTED, default_plan=attempt.is_default))
        return False

    def _attempt_without_baseline(
        self, case: Case, backend: str, options: Options, results: list[Result], note: str
    ) -> bool:
        """Run the case again with no baseline, after the baseline crashed, hung or corrupted the process."""
        self.close()
        done = len(results)
        survived = self._attempt(case, backend, replace(options, baseline=NO_BASELINE), results)
        for result in results[done:]:
            if result.timing:
                result.baseline, result.baseline_note = options.baseline or REFERENCE, note
        return survived

    def _again_without_batches(self, case: Case, backend: str, options: Options, results: list[Result]) -> bool:
        """Run the case again without the batch-invariance test. A crash on another batch size is not a failure."""
        self.close()
        return self._attempt(case, backend, replace(options, batches=False), results)

    def _started(self) -> RunnerProcess:
        if self._process is None or not self._process.alive:
            self.close()
            self._described, self._broken = {}, {}
        while self._process is None:
            self._start()
        return self._process

    def _start(self) -> None:
        """Start the process.

        If a plugin fails to load, close it and note the plugin, so the next start leaves it out.
        """
        arguments = [json.dumps(list(self._broken)), *map(str, self._plugins)]
        try:
            process = self._process = RunnerProcess(self._python, arguments, self._env, self._cwd)
        except OSError as error:
            raise RunnerError(f"cannot start {self._python}: {error.strerror}") from error
        plugin = None
        try:
            while "loading" in (message := self._receive(process, f"loading {plugin}" if plugin else "starting")):
                plugin = message["loading"]
            self._hello = message["reply"]
        except RunnerError as error:
            if plugin is None:
                raise
            self._broken[plugin] = str(error)

    def _ask(self, **request: Any) -> Json:
        process = self._started()
        process.send(**request)
        return dict(self._receive(process, f"asked to {request['do']} {request.get('backend', 'a case')}")["reply"])

    def _receive(self, process: RunnerProcess, doing: str) -> Json:
        try:
            message = process.receive(START_TIMEOUT_S, self._meanwhile)
        except TimeoutError:
            message = {"refused": f"while {doing}, the runner gave no answer for {START_TIMEOUT_S:g} s"}
        except Died as death:
            message = {"refused": f"while {doing}, the runner {death}"}
        except BaseException:
            self.close()  # its answer would be taken for the next request's
            raise
        if "refused" in message:
            self.close()
            raise RunnerError(message["refused"])
        return message


def rank_against_best(results: list[Result]) -> None:
    """Say how much slower the default is than the fastest correct variant that was timed by the same method."""
    default = results[0]
    alike = [r for r in results[1:] if r.timing and default.timing and r.timing["method"] == default.timing["method"]]
    timed = {r.variant: r.median_s for r in alike if r.variant and r.median_s and not r.disturbed}
    if timed and default.median_s and not default.disturbed:
        default.best_variant = min(timed, key=timed.__getitem__)
        default.slower_than_best = default.median_s / timed[default.best_variant]
