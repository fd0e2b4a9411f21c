"""What a worker does, apart from Celery: announce itself, and carry out jobs one case at a time."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from app.node.settings import load_node_settings
from app.rules.names import DEFAULT_ENVIRONMENT, storable
from app.runs import jobs
from app.runs.dispatch import wake_idle_workers
from app.runs.jobs import Assignment, Lease, LeaseLost
from app.runtime.service import Service
from app.storage import fleet
from opsuite.cases.case import Case, parse_case
from opsuite.errors import InputError, RunnerError
from opsuite.results import Result, Status
from opsuite.runner import BackendInfo, Options, Runner
from opsuite.spec.schema import Schema
from workers.exploring import Explorer
from workers.gpu_share import GpuShare, suggests_an_intruder

log = logging.getLogger(__name__)


class GpuTaken(Exception):
    """Someone else moved onto the GPU during a job."""


class Stopping(Exception):
    """The worker was told to stop during a job."""


class Worker:
    def __init__(
        self,
        service: Service,
        runner: Runner,
        backends: Sequence[str] = (),
        *,
        named_runners: Mapping[str, Runner] | None = None,
        gpu_uuid: str | None = None,
        gpu_only: bool = False,
    ) -> None:
        """Offer `backends`, or else all that the runners have. `runner` belongs to the default environment."""
        self.name = service.settings.worker_name
        self._service = service
        self._runners = {DEFAULT_ENVIRONMENT: runner, **(named_runners or {})}
        self._backends = backends
        self._gpu = GpuShare(gpu_uuid, load_node_settings())
        self._gpu_only = gpu_only
        self._announced: dict[tuple[str, str], BackendInfo] = {}  # by environment and backend
        self._announcement_is_stale = False
        self._lease: Lease | None = None
        self._lost_lease: Lease | None = None
        self._stopping = False

    def announce(self, require_plugins: bool = False) -> None:
        """Record what this machine can run, and requeue any job that a dead worker of this name held."""
        self._announcement_is_stale = False
        jobs.recover_from(self._service, self.name)
        offers: dict[str, list[BackendInfo]] = {}
        ops: dict[str, Schema] = {}
        with self._gpu.locked(wait=True):  # a probe would disturb another worker's timing
            for environment, runner in self._runners.items():
                with runner:
                    self._check_plugins(environment, runner, require_plugins)
                    offers[environment], ops = self._describe_all(runner), runner.plugin_ops | ops
                    for schema in ops.values():
                        # Generate the edge cases while the runner is up; they are cached for the announcement.
                        schema.edge()
            self._announced = {(environment, info.name): info for environment in offers for info in offers[environment]}
            infos = self._announced.values()
            # Without NVML, only a runner can tell which GPU it got.
            self._gpu.uuid = self._gpu.uuid or next(filter(None, (i.env.get("gpu_uuid") for i in infos)), None)
            # If the GPU is in use, a backend may have failed to load only for lack of memory, so probe it again later.
            self._announcement_is_stale = any(info.missing for info in infos) and bool(self._gpu.other_use())
        default, alive_s = offers.pop(DEFAULT_ENVIRONMENT), self._service.settings.lease_seconds
        with self._service.database.write() as session:
            fleet.announce(
                session, self.name, default, ops, alive_s, named_environments=offers, gpu_uuid=self._gpu.uuid
            )

    def pulse(self) -> None:
        """Show that this worker and its job are alive. Called from another thread, since a case may take minutes."""
        gpu_taken = self._gpu.status()
        with self._service.database.write() as session:
            fleet.heartbeat(session, self.name, self._service.settings.lease_seconds, gpu_taken)
        if lease := self._lease:
            jobs.renew(self._service, lease)
        elif self._announcement_is_stale and not gpu_taken:
            self._service.broker.wake(self.name)

    def watch_job(self) -> None:
        """Notice that the job was cancelled or reassigned, so that its case is interrupted.

        Called from another thread.
        """
        if (lease := self._lease) and not jobs.is_held(self._service, lease):
            self._lost_lease = lease

    def drain(self) -> None:
        """Carry out jobs until none is left."""
        try:
            while not self._stopping:
                if self._announcement_is_stale and not self._gpu.other_use():
                    self.announce()
                if not self._take_a_job():
                    return
        finally:
            # An idle worker keeps no runner, so the next run loads an edited plugin afresh.
            for runner in self._runners.values():
                runner.close()

    def stop(self) -> None:
        """Make `drain` return after the case in progress."""
        self._stopping = True

    def sign_off(self) -> None:
        with self._service.database.write() as session:
            fleet.sign_off(session, self.name)
        jobs.hand_back(self._service, self.name)

    def _check_plugins(self, environment: str, runner: Runner, required: bool) -> None:
        try:
            runner.require_plugins()
        except RunnerError as error:
            problem = str(error) if environment == DEFAULT_ENVIRONMENT else f"in the environment {environment}: {error}"
            if required:
                raise RunnerError(problem) from error
            log.warning("Offering only the backends that load: %s", problem)

    def _check_lease(self) -> None:
        if self._lost_lease == self._lease:
            raise LeaseLost

    def _describe_all(self, runner: Runner) -> list[BackendInfo]:
        infos = [_describe(runner, backend) for backend in self._backends or runner.backends]
        return [info for info in infos if info.device_kind == "gpu" or not self._gpu_only]

    def _take_a_job(self) -> bool:
        with self._gpu.turn() as gpu_free:
            assignment = jobs.claim(self._service, self.name, gpu_free=gpu_free)
            if assignment is None:
                return False
            lease = self._lease = assignment.lease
            work = f"exploring {assignment.search.op}" if assignment.search else f"{len(assignment.cases)} cases"
            log.info("Job %d of run %d: %s", lease.job_id, lease.run_id, work)
            try:
                with self._runners[assignment.environment].interruptible(self._check_lease):
                    self._carry_out(assignment)
            except LeaseLost:
                log.warning("Job %d was cancelled or given to another worker, so this one stops", lease.job_id)
            finally:
                self._lease = None
                if self._uses_gpu(assignment):  # free the GPU between jobs, so that any process on it is someone else's
                    self._runners[assignment.environment].close()
        wake_idle_workers(self._service)  # for a job that was handed back, or for re-measurements that it queued
        return True

    def _carry_out(self, assignment: Assignment) -> None:
        runner = self._runners[assignment.environment]
        if assignment.remeasures:
            runner.close()  # a re-measurement needs a process that shares no state with the first one
        try:
            if bool(runner.describe(assignment.backend).missing) != bool(self._offer_for(assignment).missing):
                self._announcement_is_stale = True  # its driver has gone, or come back
            run_case = partial(self._run_alone, runner, assignment)
            if assignment.search:
                Explorer(self._service, runner, assignment, run_case).carry_out(assignment.search)
            options = Options(timeout_s=self._service.settings.case_timeout_seconds, all_plans=assignment.all_plans)
            for row in runner.looking_ahead(assignment.cases):
                case = parse_case(row.canonical, runner.catalog(assignment.backend))
                results = run_case(case, replace(options, timing=row.id not in assignment.untimed))
                results = [replace(result, calls=assignment.calls.get(row.id)) for result in results]
                jobs.record_case(self._service, assignment.lease, row, results)
        except Stopping:
            return  # signing off hands the job back
        except GpuTaken as sign:
            log.warning("Job %d goes back to the queue: %s", assignment.lease.job_id, sign)
            jobs.hand_back(self._service, self.name)
        except (RunnerError, InputError) as error:
            # A plugin has broken, or changed, since it was announced. Another attempt would end the same way.
            jobs.fail(self._service, assignment.lease, f"Worker {self.name} could not run it: {error}")
        else:
            jobs.finish(self._service, assignment.lease)

    def _run_alone(self, runner: Runner, assignment: Assignment, case: Case, options: Options) -> list[Result]:
        """Run a case, and retry once if another process seems to have used the GPU. Raise GpuTaken if it still does.

        Running out of memory on an idle GPU is the case's own fault.
        """
        if self._stopping:
            raise Stopping
        for _ in range(2):  # the other process may have come and gone
            results = self._run(runner, assignment, case, options)
            if not (self._uses_gpu(assignment) and suggests_an_intruder(results)):
                break
            runner.close()
            if sign := self._gpu.other_use():
                raise GpuTaken(sign)
        return results

    def _run(self, runner: Runner, assignment: Assignment, case: Case, options: Options) -> list[Result]:
        options = replace(options, cuda_graph=assignment.cuda_graph, baseline=assignment.baseline)
        results = runner.run(case, assignment.backend, options)
        for result in results:
            result.reason = result.reason and storable(result.reason)
            if result.status is Status.SKIPPED and assignment.device:
                result.device = assignment.device  # so that a lost driver shows in the series that the job was for
        return results

    def _uses_gpu(self, assignment: Assignment) -> bool:
        return self._gpu.uuid is not None and self._offer_for(assignment).device_kind == "gpu"

    def _offer_for(self, assignment: Assignment) -> BackendInfo:
        return self._announced[assignment.environment, assignment.backend]


def _describe(runner: Runner, backend: str) -> BackendInfo:
    try:
        return runner.describe(backend)
    except RunnerError as error:  # a library that crashes as it loads must not take the other backends with it
        return BackendInfo(backend, device="", device_kind="gpu", missing=storable(str(error)), ops=[], env={})
