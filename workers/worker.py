"""What a worker does, apart from Celery: announce itself, and carry out jobs one case at a time."""

import logging
from collections.abc import Sequence

from app import fleet
from app.db.tables import CaseRow
from app.names import storable
from app.runs import jobs
from app.runs.dispatch import wake_idle_workers
from app.runs.jobs import Assignment, Lease, LeaseLost
from app.service import Service
from opsuite.cases import parse_case
from opsuite.errors import InputError, RunnerError
from opsuite.results import Result, Status
from opsuite.runner import BackendInfo, Options, Runner

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, service: Service, runner: Runner, backends: Sequence[str] = ()) -> None:
        """It offers `backends`, or else all that the runner has."""
        self.name = service.settings.worker_name
        self._service = service
        self._runner = runner
        self._backends = backends
        self._lease: Lease | None = None
        self._stopping = False

    def announce(self) -> None:
        """Say what this machine can run, and free the job that an earlier worker of this name died with."""
        with self._runner as runner:
            backends, ops = [self._describe(name) for name in self._backends or runner.backends], runner.catalog
        jobs.recover_from(self._service, self.name)
        with self._service.database.write() as session:
            fleet.announce(session, self.name, backends, ops, self._service.settings.lease_seconds)

    def pulse(self) -> None:
        """Show that this worker and its job are alive. Called from another thread, since a case may take minutes."""
        with self._service.database.write() as session:
            fleet.heartbeat(session, self.name, self._service.settings.lease_seconds)
        if lease := self._lease:
            jobs.renew(self._service, lease)

    def drain(self) -> None:
        """Carry out jobs until none is left."""
        # An idle worker keeps no runner: that frees the GPU's memory, and the next run loads an edited plugin afresh.
        with self._runner:
            while not self._stopping and (assignment := jobs.claim(self._service, self.name)):
                self._lease = assignment.lease
                try:
                    self._carry_out(assignment)
                except LeaseLost:
                    log.warning("Job %d went to another attempt; leaving it", assignment.lease.job_id)
                finally:
                    self._lease = None

    def stop(self) -> None:
        """Make `drain` return after the case in progress."""
        self._stopping = True

    def sign_off(self) -> None:
        with self._service.database.write() as session:
            fleet.sign_off(session, self.name)
        jobs.hand_back(self._service, self.name)

    def _describe(self, backend: str) -> BackendInfo:
        try:
            return self._runner.describe(backend)
        except RunnerError as error:  # a library that crashes as it loads must not cost the other backends
            return BackendInfo(backend, device="", device_kind="gpu", missing=storable(str(error)), ops=[], env={})

    def _carry_out(self, assignment: Assignment) -> None:
        if assignment.remeasures:
            self._runner.close()  # a second opinion needs a process that shares no state with the first
        try:
            for case in assignment.cases:
                if self._stopping:
                    return
                jobs.record_case(self._service, assignment.lease, case, self._run(case, assignment))
        except (RunnerError, InputError) as error:
            # A plugin has broken, or changed, since it was announced. Another attempt would end the same way.
            jobs.fail(self._service, assignment.lease, f"Worker {self.name} could not run it: {error}")
        else:
            jobs.finish(self._service, assignment.lease)
        wake_idle_workers(self._service)  # the end of a run's last job can queue re-measurements for others

    def _run(self, row: CaseRow, assignment: Assignment) -> list[Result]:
        case = parse_case(row.canonical, self._runner.catalog)
        options = Options(timeout_s=self._service.settings.case_timeout_seconds, all_plans=assignment.all_plans)
        results = self._runner.run(case, assignment.backend, options)
        for result in results:
            result.reason = result.reason and storable(result.reason)
            if result.status is Status.SKIPPED and assignment.device:
                result.device = assignment.device  # so that a lost driver shows in the series that the job was for
        return results
