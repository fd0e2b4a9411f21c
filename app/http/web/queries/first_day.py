"""A track that has results of only one day, summed up by run. By day it would be a single point."""

from collections import defaultdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.rules.days import RECENT_DAYS, DaySummary, summarise
from app.storage.db.tables import Series
from app.storage.results.history import newest_points, slow_result_ids

MOST_RESULTS = 4000

OpKey = tuple[str, str, str]  # device, backend and op
RunSummaries = dict[OpKey, defaultdict[int, DaySummary]]


def summaries_by_run(session: Session, track: str) -> RunSummaries | None:
    """None if the track has earlier results too, or more than a page should read."""
    query = select(Series.id, Series.variant, Series.device, Series.backend, Series.op).where(Series.track == track)
    series = session.execute(query.limit(MOST_RESULTS // 2)).all()
    depth = min(MOST_RESULTS // max(len(series), 1), RECENT_DAYS + 1)
    histories = newest_points(session, [row.id for row in series], depth) if depth > 2 else {}
    days = {point.at.date() for points in histories.values() for point in points}
    if len(days) != 1 or any(len(points) == depth for points in histories.values()):
        return None
    summaries: RunSummaries = defaultdict(lambda: defaultdict(DaySummary))
    slow = slow_result_ids(session, list(histories))
    for row in series:
        runs, points = summaries[row.device, row.backend, row.op], histories[row.id]
        for timings in summarise(runs, lambda point: point.run_id, points, not row.variant, slow):
            for point in timings:
                runs[point.run_id].timed += 1
    return summaries
