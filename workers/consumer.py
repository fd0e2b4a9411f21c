"""Celery's side of a worker: wait on its queue, and drain the jobs whenever it is woken."""

import logging

from celery import signals

from app.broker import WAKE_TASK, queue_of
from app.logs import surviving_failure
from app.periodic import repeating
from app.server.application import calm_collector
from app.service import Service
from workers.worker import Worker


def consume(service: Service, worker: Worker) -> None:
    """Work until SIGTERM or Ctrl-C."""
    celery = service.broker.celery

    def drain() -> None:
        with surviving_failure("job"):  # its lease then lapses, and another attempt goes on from the last result
            worker.drain()

    celery.task(drain, name=WAKE_TASK, shared=False)
    signals.worker_shutting_down.connect(lambda **_: worker.stop(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # any receiver keeps Celery off our logging

    calm_collector()
    service.broker.declare(worker.name)
    worker.announce()
    service.broker.wake(worker.name)
    try:
        with repeating("heartbeat", worker.pulse, service.settings.pulse_seconds):
            # The solo pool never forks, and runs one job at a time.
            celery.Worker(
                hostname=f"opwatch@{worker.name}",
                queues=[queue_of(worker.name)],
                pool_cls="solo",
                concurrency=1,
                loglevel=logging.WARNING,
                quiet=True,
                without_gossip=True,
                without_heartbeat=True,
                without_mingle=True,
            ).start()
    finally:
        worker.sign_off()
