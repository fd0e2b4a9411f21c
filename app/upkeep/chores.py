"""What a server does as it starts, and then every hour. Any number of servers may do it at once."""

from app.logs import surviving_failure
from app.results.future_dates import series_in_the_future
from app.runs.ending import correct_future_dates
from app.service import Service
from app.upkeep.archiving import archive_idle_tracks
from app.upkeep.thinning import thin_old_results

EVERY_SECONDS = 3600


def do_chores(service: Service) -> None:
    for chore in (_correct_future_dates, archive_idle_tracks, _purge_queue, thin_old_results):
        with surviving_failure("upkeep"):
            chore(service)


def _correct_future_dates(service: Service) -> None:
    with service.database.read() as session:
        series_ids = series_in_the_future(session)
    if series_ids:
        with service.database.write() as session:
            correct_future_dates(session)


def _purge_queue(service: Service) -> None:
    service.broker.purge_delivered()
