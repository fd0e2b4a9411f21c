"""Finds lasting changes in a history of timings: pure functions over lists, explained in docs/design/detection.md."""

from app.detection.changes import LOOKBACK, RECENT, find_changes, find_slowdowns
from app.detection.newest import find_baseline, is_confirmed, is_suspicious
from app.detection.policy import MIN_CHANGE, MIN_REMEASUREMENTS
from app.detection.records import Baseline, Change

__all__ = [
    "LOOKBACK",
    "MIN_CHANGE",
    "MIN_REMEASUREMENTS",
    "RECENT",
    "Baseline",
    "Change",
    "find_baseline",
    "find_changes",
    "find_slowdowns",
    "is_confirmed",
    "is_suspicious",
]
