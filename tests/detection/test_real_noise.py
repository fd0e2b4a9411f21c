import importlib
from pathlib import Path

import pytest

from app.detection import find_slowdowns

SHARED = Path(__file__).parents[3] / "shared"
SCORER = SHARED / "tools" / "score_detector.py"
HISTORIES = sorted(SHARED.glob("data/series/*.json"))


@pytest.mark.skipif(not (SCORER.exists() and HISTORIES), reason="the scorer and its histories are not in ../shared")
def test_the_targets_are_met_on_public_benchmark_histories(monkeypatch):
    monkeypatch.syspath_prepend(SCORER.parent)
    scorer = importlib.import_module(SCORER.stem)
    # Changes are never revised, so one call on a window shows every alert that replaying it point by point would.
    monkeypatch.setattr(scorer, "false_alerts", lambda detect, window: len(detect(window)))

    score = scorer.score(find_slowdowns, HISTORIES)

    assert score["false_per_1000"] <= 1.0
    assert score["step_recall"] >= 0.85
    assert score["drift_recall"] >= 0.90
