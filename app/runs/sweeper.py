"""The safety net under the broker and the workers. Any number of servers may run it at once."""

from app.runs import jobs
from app.runs.dispatch import wake_idle_workers
from app.runs.matching import explain_waits
from app.service import Service


def sweep(service: Service) -> None:
    jobs.recover_expired(service)
    jobs.recall_from_drained(service)
    jobs.abandon_remeasurements(service)
    wake_idle_workers(service)
    explain_waits(service)
