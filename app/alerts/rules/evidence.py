"""Using re-measurements to classify a bad result as confirmed, noise, flaky, or the fault of one node."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import median

from app.alerts.rules.problems import History
from app.detection import MIN_REMEASUREMENTS, Baseline, is_confirmed
from app.rules.comparable import Point, Points, same_method
from app.rules.onsets import is_wrong
from app.rules.outcomes import NOT_RUN
from app.rules.symptoms import Symptom
from app.rules.verdicts import ALERTS


def weigh_fault(history: History, point: Point) -> Symptom:
    """Classify a wrong result by its re-measurements. One that does not recur is flaky (probably a race), not noise."""
    own, peers = _comparable(point, history.remeasurements.get(point.id, ()))
    if not (own or peers):
        return Symptom.FAULTY_NODE if _is_blamed(history, point) else Symptom.WRONG
    if not all(map(is_wrong, own)):
        return Symptom.FLAKY
    return Symptom.FAULTY_NODE if own and peers and not any(map(is_wrong, peers)) else Symptom.WRONG


def weigh_slowdown(history: History, point: Point, baseline: Baseline) -> Symptom | None:
    """Classify a slow timing by its re-measurements, or return None if it was noise. Without any, it is believed."""
    own, peers = _comparable(point, history.remeasurements.get(point.id, ()))
    if not (own or peers):
        return Symptom.FAULTY_NODE if _is_blamed(history, point) else history.rise
    if not is_confirmed(baseline, _seconds(own or peers)):
        return None
    is_fine_elsewhere = own and peers and median(_seconds(peers)) < (baseline.level + baseline.slow_limit) / 2
    return Symptom.FAULTY_NODE if is_fine_elsewhere else history.rise


def remeasured_seconds(history: History, point: Point) -> list[float]:
    own, peers = _comparable(point, history.remeasurements.get(point.id, ()))
    return _seconds(own or peers)


def blamed_nodes(remeasured: Iterable[tuple[Point, Points]]) -> frozenset[tuple[int, str | None, bool]]:
    """Find the runs and nodes whose re-measurements all blame the node.

    Only some cases of a run are measured again, so the run's other bad results on that node are blamed on it too.
    """
    verdicts = defaultdict(set)
    for point, again in remeasured:
        own, peers = _comparable(point, again)
        key = point.run_id, point.place.node, not is_wrong(point)
        if is_wrong(point) and (own or peers):
            verdicts[key].add(bool(own and peers) and all(map(is_wrong, own)) and not any(map(is_wrong, peers)))
        elif own and median(_seconds(own)) * ALERTS.limit() > point.seconds:  # the others were noise
            verdicts[key].add(bool(peers) and median(_seconds(peers)) * ALERTS.limit() < median(_seconds(own)))
    return frozenset(key for key, found in verdicts.items() if found == {True})


def _is_blamed(history: History, point: Point) -> bool:
    return (point.run_id, point.place.node, not is_wrong(point)) in history.runs.blamed_nodes


def _comparable(point: Point, remeasurements: Points) -> tuple[Points, Points]:
    """Split the usable re-measurements into those on the point's node and those on others. The stack must match."""
    usable = [p for p in remeasurements if p.place.stack == point.place.stack and p.outcome not in NOT_RUN]
    least = 1
    if not is_wrong(point):
        usable, least = [p for p in usable if p.seconds and same_method(p.method, point.method)], MIN_REMEASUREMENTS
    own = [p for p in usable if p.place.node == point.place.node]
    peers = [p for p in usable if p.place.node != point.place.node]
    return own if len(own) >= least else [], peers if len(peers) >= least else []


def _seconds(points: Points) -> list[float]:
    return [point.seconds for point in points]
