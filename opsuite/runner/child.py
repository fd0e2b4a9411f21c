"""The runner process. It answers one JSON request a line, on pipes of its own, so kernels may print freely."""

import faulthandler
import json
import os
import sys
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import asdict
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from opsuite.backends import BUILT_IN, load_built_in
from opsuite.backends.backend import Backend, LibraryBackend, op_names
from opsuite.backends.plugins import Plugins
from opsuite.cases.case import parse_case
from opsuite.cases.problem import Problem
from opsuite.cases.spaces.choices import build
from opsuite.cases.suites.edge import edge_cases
from opsuite.devices import open_device
from opsuite.devices.base import Device
from opsuite.devices.host import cpu_name
from opsuite.environment.facts import LATE_IMPORTS, ImportWatch, environment, loaded_files
from opsuite.errors import InputError, Missing, RunnerError, describe_error
from opsuite.evaluation.baseline_call import BaselineSpoiledProcess
from opsuite.evaluation.evaluate import Evaluation, Options
from opsuite.judging.batches import WroteOutside
from opsuite.ops import OPS
from opsuite.progress import Progress
from opsuite.results import Fault, Json, Status
from opsuite.runner.info import NO_GPU, BackendInfo
from opsuite.runner.lifetime import die_with_parent, end_forks_that_return, exit_if_forked
from opsuite.runner.work_ahead import WorkAhead


class Child:
    """Handles the parent's requests. Each public method is one kind of request."""

    def __init__(self, replies: TextIO, plugin_paths: list[Path], left_out: list[str]) -> None:
        self._replies = replies
        self._plugins = Plugins(plugin_paths, left_out, lambda plugin: _send(replies, loading=plugin))
        self._described: dict[str, BackendInfo] = {}
        self._work_ahead = WorkAhead()
        self._late_imports = ImportWatch()

    def hello(self) -> Json:
        schemas = [op.to_json() for op in self._plugins.own_ops.values()]
        return {"ops": schemas, "backends": [*BUILT_IN, *self._plugins.backends]}

    def validate(self, case: Json) -> Json:
        try:
            parse_case(case, self._plugins.own_ops)
        except InputError as error:
            return {"field": error.field, "message": error.message}
        except Exception as error:
            return {"field": "op", "message": f"the op's signature raised {describe_error(error)}"}
        return {}

    def build(self, op: str, backend: str, numbers: dict[str, int], choices_only: bool) -> Json:
        return build(self._plugins.ops_for(backend)[op], numbers, choices_only)

    def edge(self, op: str) -> Json:
        try:
            return {"cases": edge_cases(self._plugins.own_ops[op])}
        except Exception as error:
            return {"cases": [], "reason": describe_error(error)}

    def describe(self, backend: str) -> Json:
        if backend not in self._described:
            self._described[backend] = self._probe(self._backend(backend))
        return asdict(self._described[backend])

    def loaded(self) -> Json:
        return {"files": loaded_files()}

    def run(self, case: Json, backend: str, options: Json, done: list[str | None], upcoming: list[Json]) -> Json:
        self.describe(backend)
        watching = self._late_imports.watching(lambda versions: _send(self._replies, env=self._env(backend, versions)))
        try:
            with nullcontext() if backend in BUILT_IN else watching:
                return self._run(case, backend, options, done, upcoming)
        except BaselineSpoiledProcess as error:
            return {"baseline_note": str(error)}

    def _env(self, backend: str, importing: Mapping[str, str] | None = None) -> dict[str, str]:
        """The backend's environment, plus whatever the plugins' kernels have imported since they were loaded."""
        env = self._described[backend].env
        if backend in BUILT_IN:
            return env
        late = self._late_imports.versions() | dict(importing or {})
        names = " ".join(sorted(late.keys() - env.keys()))
        return late | env | self._plugins.source_facts(backend) | {LATE_IMPORTS: names}

    def _run(self, case: Json, backend: str, options: Json, done: list[str | None], upcoming: list[Json]) -> Json:
        info, kernels, chosen = self._described[backend], self._backend(backend), Options(**options)
        try:
            if info.missing:
                raise Missing(info.missing)
            ops = self._plugins.ops_for(backend)
            parsed = parse_case(case, ops)
        except Exception as error:
            status = Status.SKIPPED if isinstance(error, Missing) else Status.UNSUPPORTED
            _send(self._replies, result=info.result(case, status, str(error), chosen.seed).to_json())
            return {}
        device = open_device(kernels.arrays, kernels.device)
        progress = self._progress()
        problem = Problem(parsed, ops[parsed.op])
        ahead = None
        if device.kind == "gpu":
            built_in = {name for name in info.ops if ops[name] is OPS.get(name)}
            self._work_ahead.expect([each for each in (case, *upcoming) if each.get("op") in built_in], chosen.seed)
            ahead = partial(self._work_ahead.take, case, chosen.seed)
        else:
            self._work_ahead.close()  # it would disturb a CPU's timings
        other = self._backend(chosen.baseline) if chosen.baseline in (*BUILT_IN, *self._plugins.backends) else None
        evaluation = Evaluation(problem, kernels, device, chosen, progress, ahead, baseline_backend=other)
        for result in evaluation.results(done):
            if chosen.batches and result.status is Status.PASS and result.variant is None:
                try:
                    result = evaluation.with_batch_mark(result)
                except Exception as error:  # the user did not ask for this batch size, so only the mark is lost
                    if isinstance(error, WroteOutside) or _has_sticky_error(device):
                        return {"spoiled": True}
            result.env = self._env(backend)
            _send(self._replies, result=result.to_json())
            # The default's result is repeated under its variant's name, and the next process goes on from that.
            repeat_follows = chosen.all_plans and result.variant is None and progress.attempt.variant
            if Fault.PATCHED_CLOCK in result.faults and not repeat_follows:
                return {"spoiled": True}  # or the next kernel would get the blame
            # A failed capture leaves PyTorch's allocator and generator in capture mode.
            if (
                result.status is Status.ERROR
                and not repeat_follows
                and (chosen.cuda_graph or _has_sticky_error(device))
            ):
                return {"spoiled": True}
        return {}

    def call(self, module: str, function: str, keywords: Json) -> Json:
        return {"returned": getattr(import_module(module), function)(self._plugins, self._progress(), **keywords)}

    def _progress(self) -> Progress:
        return Progress(lambda phase, attempt: _send(self._replies, phase=phase, attempt=vars(attempt)))

    def _backend(self, name: str) -> Backend:
        return load_built_in(name) if name in BUILT_IN else self._plugins.backends[name]

    def _probe(self, backend: Backend) -> BackendInfo:
        env = ({} if backend.name in BUILT_IN else self._plugins.facts(backend.name)) | environment(None)
        needs_gpu = backend.arrays == "cupy" or backend.device == "cuda"
        name, kind, missing = (NO_GPU, "gpu", None) if needs_gpu else (cpu_name(), "cpu", None)
        try:
            device = open_device(backend.arrays, backend.device)
            name, kind = device.name, device.kind
            env |= environment(device)
            if isinstance(backend, LibraryBackend):
                env |= backend.probe()
        except Exception as error:
            missing = str(error) if isinstance(error, Missing) else f"it failed to start: {describe_error(error)}"
        return BackendInfo(backend.name, name, "gpu" if kind == "gpu" else "cpu", missing, op_names(backend), env)


def _has_sticky_error(device: Device) -> bool:
    """Whether CUDA is in an error state that only a new process can clear."""
    try:
        device.synchronize()
    except Exception:
        return True
    return False


def _send(replies: TextIO, **message: Any) -> None:
    exit_if_forked()
    replies.write(json.dumps(message) + "\n")
    replies.flush()


def main() -> None:
    requests_fd, replies_fd, parent_fd = map(int, sys.argv[1:4])
    die_with_parent(parent_fd)
    end_forks_that_return()
    with suppress(OSError):  # if the host runs out of memory, Linux then ends this process and spares the others
        Path("/proc/self/oom_score_adj").write_text("1000")
    faulthandler.enable(all_threads=False)
    np.seterr(all="ignore")  # NaN and overflow are judged, not warned of
    for fd in (requests_fd, replies_fd):
        os.set_inheritable(fd, False)
    with os.fdopen(requests_fd) as requests, os.fdopen(replies_fd, "w") as replies:
        try:
            child = Child(replies, [Path(path) for path in sys.argv[5:]], left_out=json.loads(sys.argv[4]))
        except RunnerError as error:
            _send(replies, refused=str(error))
            return
        _send(replies, reply=child.hello())
        for line in requests:
            request = json.loads(line)
            _send(replies, reply=getattr(child, request.pop("do"))(**request))
