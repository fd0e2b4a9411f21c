"""A cheap test that spares most series the loading of their long history, and the search through it."""

from statistics import median

from app.alerts.findings import Subject
from app.alerts.performance import lines_of, timed
from app.detection.fitting import USUAL_SPAN
from app.detection.policy import DRIFT_GAPS, HOLD, REACHED_SPAN

# A drift rises from the median of REACHED_SPAN or more points in this reach, so from no less than this rank.
DRIFT_REACH = REACHED_SPAN + max(DRIFT_GAPS) + USUAL_SPAN
DRIFT_RANK = REACHED_SPAN // 2 + 1


def may_be_slower(subject: Subject, distant_low_s: float | None, min_change: float) -> bool:
    """Whether the newest points are above the lowest level that the detector could compare them with."""
    points = timed(subject.sound_points)
    if not points:
        return False
    if subject.fresh > 1:  # the slowdown may lie anywhere among the new points
        return True
    for line in lines_of(points):
        values = [point.seconds for point in line]
        if len(values) <= HOLD:
            if distant_low_s:  # its earlier timings are out of this window
                return True
            continue
        levels = [sorted(values[end - HOLD : end])[HOLD // 2] for end in range(HOLD, len(values) + 1)]
        sudden = max(values[-1], levels[-1]) / min(levels)
        creeping = median(values[-REACHED_SPAN:]) / (distant_low_s or min(levels))
        if max(sudden, creeping) >= (1 + min_change) * (1 - 1e-9):
            return True
    return False
