"""A worker as a child process, replaced when it dies."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy.exc import DBAPIError, OperationalError

from app.runs import jobs
from app.runtime.service import Service
from app.storage import fleet
from app.storage.db.database import SchemaChanged
from opsuite.errors import RunnerError

# The least time from one start to the next. It doubles while workers keep failing, as on a full disk.
RESTART_SECONDS = 5
LONGEST_RESTART_SECONDS = 160

log = logging.getLogger(__name__)


class WorkerSupervisor:
    def __init__(self, service: Service, name: str, options: Sequence[str]) -> None:
        self.name = name
        self._service = service
        self._options = options
        self._announced = False
        self._restart_after_s = RESTART_SECONDS
        self._sign_off()  # an earlier worker of this name that was killed still looks alive
        service.broker.declare(name)
        self._start()

    def has_announced(self) -> bool:
        if not self._announced:
            with suppress(OperationalError), self._service.database.read() as session:
                self._announced = any(worker.name == self.name for worker in fleet.live_workers(session))
        return self._announced

    def keep_alive(self) -> None:
        status = self._process.poll()
        age_s = time.monotonic() - self._started_at
        if status is None:
            if age_s > LONGEST_RESTART_SECONDS:
                self._restart_after_s = RESTART_SECONDS
            return
        with suppress(OperationalError), self._service.database.read() as session:
            # After a migration, a replacement of this version would be refused too.
            self._service.database.check_revision(session)
        if status > 0 and not self.has_announced():
            raise RunnerError(f"the worker {self.name} could not start; its message is above")
        if age_s >= self._restart_after_s:
            log.warning("Worker %s ended with status %d; starting another", self.name, status)
            if status > 0:  # it exited with an error, and was not killed by a signal
                self._restart_after_s = min(2 * self._restart_after_s, LONGEST_RESTART_SECONDS)
            self._stop()
            self._start("--replacement")

    def close(self) -> None:
        """Stop at once. The case in progress runs again at the next start."""
        was_running = self._process.poll() is None
        self._stop()
        with suppress(DBAPIError, SchemaChanged):  # then its lease lapses instead
            self._sign_off()
            if was_running:
                jobs.hand_back(self._service, self.name)

    def _start(self, *options: str) -> None:
        # -P keeps an app/ or workers/ in the working folder from shadowing ours.
        command = [sys.executable, "-P", "-m", "opwatch.launcher", "workers", "--supervised", *self._options]
        command += options
        self._started_at = time.monotonic()
        self._process = subprocess.Popen(
            command,
            env=os.environ | {"OPWATCH_DATA": str(self._service.settings.data), "OPWATCH_WORKER_NAME": self.name},
            stdin=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for us; it would make the runner report a crash
        )

    def _stop(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()
        try:
            self._process.wait(timeout=3)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _sign_off(self) -> None:
        with self._service.database.write() as session:
            fleet.sign_off(session, self.name)
