"""The whole of the alerts' rules as a detector, for a scorer: `benchmarks.alert_onsets:onsets`.

Unlike `find_slowdowns`, it includes steps among the first timings, recoveries, and series that turn unstable.
"""

from datetime import UTC, datetime, timedelta

from app.alerts.rules.derive import find_problems
from app.alerts.rules.problems import History, Runs
from app.rules.comparable import Place, Point
from app.rules.outcomes import Outcome

START = datetime(2025, 1, 1, tzinfo=UTC)
PLACE = Place({}, None, "stack", START)


def nightly_history(values: list[float]) -> History:
    points = [Point(n + 1, n, START + timedelta(days=n), Outcome.TIMED, s, False, PLACE) for n, s in enumerate(values)]
    return History(1, START, points, runs=Runs(imported=frozenset(range(len(values)))))


def onsets(values: list[float]) -> list[int]:
    """The index at which each reported problem began, where each timing is a nightly import."""
    problems = find_problems(nightly_history(values)).problems
    return [(problem.since - START).days for problem in problems if problem.reported_at]
