"""What re-measurements make of a bad result: confirmed, noise, flaky, or the fault of one node."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import median

from app.alerts.rules.problems import History
from app.detection import MIN_REMEASUREMENTS, Baseline, is_confirmed
from app.rules.history import Point, Points, same_method
from app.rules.onsets import is_wrong
from app.rules.outcomes import NOT_RUN
from app.rules.symptoms import Symptom
from app.rules.verdicts import ALERTS


def weigh_fault(history: History, point: Point) -> Symptom:
    """A wrong result is never noise: one that does not come again is most likely a race."""
    own, peers = _comparable(point, history.remeasurements.get(point.id, ()))
    if not (own or peers):
        return Symptom.FAULTY_NODE if _is_blamed(history, point) else Symptom.WRONG
    if not all(map(is_wrong, own)):
        return Symptom.FLAKY
    return Symptom.FAULTY_NODE if own and peers and not any(map(is_wrong, peers)) else Symptom.WRONG


def weigh_slowdown(history: History, point: Point, baseline: Baseline) -> Symptom | None:
    """None where the timing was noise. One that was not measured again stands."""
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
    """Only so many cases of a run are measured again. Where those all blame their node, so do the rest."""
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
    """Those on the point's own node, and on others. Only its own stack can confirm or refute it."""
    usable = [p for p in remeasurements if p.place.stack == point.place.stack and p.outcome not in NOT_RUN]
    least = 1
    if not is_wrong(point):
        usable, least = [p for p in usable if p.seconds and same_method(p.method, point.method)], MIN_REMEASUREMENTS
    own = [p for p in usable if p.place.node == point.place.node]
    peers = [p for p in usable if p.place.node != point.place.node]
    return own if len(own) >= least else [], peers if len(peers) >= least else []


def _seconds(points: Points) -> list[float]:
    return [point.seconds for point in points]
