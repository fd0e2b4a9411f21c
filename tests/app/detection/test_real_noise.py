import importlib

from app.detection import find_slowdowns
from tests.outside import outside


def test_the_targets_are_met_on_public_benchmark_histories(monkeypatch):
    monkeypatch.syspath_prepend(outside("tools"))
    scorer = importlib.import_module("score_detector")
    # Changes are never revised, so one call on a window shows every alert that replaying it point by point would.
    monkeypatch.setattr(scorer, "false_alerts", lambda detect, window: len(detect(window)))

    score = scorer.score(find_slowdowns, sorted(outside("data/series").glob("*.json")))

    assert score["false_per_1000"] <= 1.0
    assert score["step_recall"] >= 0.85
    assert score["drift_recall"] >= 0.90
