"""What a server does as it starts and then every hour: archiving and thinning. Several may do it at once."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.alerts.absences import stop_expecting
from app.alerts.missed_runs import file_empty_runs
from app.alerts.rejudge import catch_up, lock_alerts, rejudge_soon
from app.rules.names import MAIN_TRACK
from app.rules.symptoms import Ending
from app.runs.ending import correct_future_dates
from app.runtime.logs import surviving_failure
from app.runtime.service import Service
from app.settings import Settings
from app.storage.db.statements import database_now
from app.storage.db.tables import ArchivedTrack, ProblemRow, Run, Schedule, Series
from app.storage.results.future_dates import series_in_the_future
from app.storage.results.history import lock_exclusions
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


log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Track:
    name: str
    runs: int
    last_run_at: datetime
    archived_at: datetime | None


def list_tracks(session: Session) -> list[Track]:
    """List all tracks, starting with the one that ran last."""
    last = func.max(Run.created_at)
    query = select(Run.track, func.count(), last, ArchivedTrack.archived_at)
    query = query.outerjoin(ArchivedTrack, ArchivedTrack.track == Run.track)
    return [
        Track(*row) for row in session.execute(query.group_by(Run.track, ArchivedTrack.track).order_by(last.desc()))
    ]


def archive_idle_tracks(service: Service) -> None:
    with service.database.read() as session:
        if not _idle(session, service.settings):
            return
    with service.database.write() as session:
        lock_exclusions(session)  # this waits for imports that are being stored
        lock_alerts(session)
        for track in _idle(session, service.settings):
            session.add(ArchivedTrack(track=track, archived_at=database_now(session)))
            # No later run would end the track's problems, including those that a later deletion or exclusion reveals.
            changes = stop_expecting(session, Series.track == track, Ending.ARCHIVED, retires=False)
            troubled = set(session.scalars(select(ProblemRow.series_id).where(ProblemRow.ending.is_(None))))
            rejudge_soon(session, {key: at for key, at in changes.items() if key in troubled})
            file_empty_runs(session, track, database_now(session))
            log.info("Archived the track %s", track)
    catch_up(service.database)


def _idle(session: Session, settings: Settings) -> list[str]:
    if not settings.archive_after_days:
        return []
    cutoff = database_now(session) - timedelta(days=settings.archive_after_days)
    scheduled = (schedule.run["track"] for schedule in session.scalars(select(Schedule)) if not schedule.paused)
    active = select(Run.track).where(Run.ended_at.is_(None) | (Run.ended_at >= cutoff)).distinct()
    spared = {MAIN_TRACK, *settings.notify_tracks.split(), *scheduled, *session.scalars(active)}
    return [track.name for track in list_tracks(session) if not track.archived_at and track.name not in spared]
