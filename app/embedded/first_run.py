"""Real results for the first page that a new user opens."""

from sqlalchemy import select

from app import fleet
from app.db.tables import Run
from app.names import DEMO_TRACK
from app.runs.submit import RunOrder, submit_run
from app.service import Service

SUITES = ("smoke", "known-bugs")


def queue_first_runs(service: Service) -> None:
    with service.database.read() as session:
        if session.scalar(select(Run.id).where(Run.track != DEMO_TRACK).limit(1)):
            return
        workers = fleet.live_workers(session)
    backends = sorted({offer.backend for worker in workers for offer in worker.offers if not offer.missing})
    for suite in SUITES:
        for backend in backends:
            submit_run(service, RunOrder(suite=suite, backend=backend))
