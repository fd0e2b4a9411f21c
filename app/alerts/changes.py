"""A series' recent slowdowns and improvements, for showing. They are worked out when asked for, and notify nobody."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.alerts.thresholds import Thresholds
from app.db.tables import Run, Series
from app.detection import LOOKBACK, Change, find_changes
from app.results.history import newest_points
from app.rules.environments import Difference
from app.rules.history import Onset, Point, leading, lineage


@dataclass(frozen=True)
class SeriesChange:
    change: Change
    last_before: Point
    first_after: Point

    @property
    def environment_change(self) -> Difference:
        return Onset(self.last_before, self.first_after).environment_change


def recent_changes(session: Session, series: Series) -> list[SeriesChange]:
    points = newest_points(session, [series.id], LOOKBACK, timed=True)[series.id]
    if not points:
        return []
    line = lineage(points, leading(points))
    measured_here = session.get_one(Run, line[-1].run_id).import_format is None
    changes = find_changes([p.seconds for p in line], Thresholds(session, measured_here).of(series).min_change)
    return [SeriesChange(change, line[max(change.onset - 1, 0)], line[change.onset]) for change in changes]
