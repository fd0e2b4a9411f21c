"""Celery's side of a worker: wait on its queue, and drain the jobs whenever it is woken."""

import logging
import os
import time

from celery import signals
from celery.worker.consumer import Consumer

from app.runtime.broker import WAKE_TASK, queue_of
from app.runtime.logs import surviving_failure
from app.runtime.periodic import repeating, watching_for_frozen
from app.runtime.service import Service, tune_gc
from app.storage.db.database import SchemaChanged
from opsuite.commands.report import BAD_USAGE_OR_NOTHING_RAN
from workers.worker import Worker

WATCH_SECONDS = 0.5
RECONNECT_SECONDS = 3

log = logging.getLogger(__name__)


class PacedConsumer(Consumer):  # type: ignore[misc]
    """A consumer that pauses before it reconnects.

    Celery would otherwise loop at full speed on a broker that takes connections but no writes, as on a full disk.
    """

    def on_close(self) -> None:
        super().on_close()
        time.sleep(RECONNECT_SECONDS)


def consume(service: Service, worker: Worker, require_plugins: bool) -> None:
    """Work until SIGTERM or Ctrl-C."""
    celery = service.broker.celery

    def drain() -> None:
        with surviving_failure("job"):  # its lease then lapses, and another attempt goes on from the last result
            worker.drain()

    def pulse() -> None:
        try:
            worker.pulse()
        except SchemaChanged as change:
            log.error("Stopping, because %s", change)
            os._exit(BAD_USAGE_OR_NOTHING_RAN)  # its runner dies with it, and it could store nothing more

    celery.task(drain, name=WAKE_TASK, shared=False)
    signals.worker_shutting_down.connect(lambda **_: worker.stop(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # any receiver keeps Celery off our logging

    tune_gc()
    service.broker.declare(worker.name)
    worker.announce(require_plugins)
    service.broker.wake(worker.name)
    try:
        with (
            repeating("heartbeat", pulse, service.settings.pulse_seconds),
            repeating("check for cancelled jobs", worker.watch_job, WATCH_SECONDS),
            watching_for_frozen(service),
        ):
            # The solo pool never forks, and runs one job at a time.
            celery.Worker(
                hostname=f"opwatch@{worker.name}",
                queues=[queue_of(worker.name)],
                pool_cls="solo",
                consumer_cls=PacedConsumer,
                concurrency=1,
                loglevel=logging.WARNING,
                quiet=True,
                without_gossip=True,
                without_heartbeat=True,
                without_mingle=True,
            ).start()
    finally:
        worker.sign_off()
