"""Real results for the first page that a new user opens."""

from app import fleet
from app.db.paging import PageRequest
from app.runs.queries import list_runs
from app.runs.submit import RunOrder, submit_run
from app.service import Service

SUITES = ("smoke", "known-bugs")


def queue_first_runs(service: Service) -> None:
    with service.database.read() as session:
        if list_runs(session, PageRequest(limit=1)).items:
            return
        workers = fleet.live_workers(session)
    backends = sorted({offer.backend for worker in workers for offer in worker.offers if not offer.missing})
    for suite in SUITES:
        for backend in backends:
            submit_run(service, RunOrder(suite=suite, backend=backend))
