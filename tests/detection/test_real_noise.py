import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
SCORER = SHARED / "tools" / "score_detector.py"
HISTORIES = sorted(SHARED.glob("data/series/*.json"))


@pytest.mark.skipif(not (SCORER.exists() and HISTORIES), reason="the scorer and its histories are not in ../shared")
def test_the_targets_are_met_on_public_benchmark_histories():
    command = [sys.executable, SCORER, "app.detection:find_slowdowns", *HISTORIES]
    score = json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)
    assert score["false_per_1000"] <= 1.0
    assert score["step_recall"] >= 0.85
    assert score["drift_recall"] >= 0.90
