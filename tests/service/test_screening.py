"""The cheap test that comes before the detector must not hide what the detector would find."""

from datetime import UTC, datetime

from app.alerts.findings import Subject
from app.alerts.loading import WINDOW
from app.alerts.performance import DRIFT_RANK, DRIFT_REACH, may_have_changed
from app.detection import find_changes
from app.rules.history import Place, Point
from app.rules.outcomes import Outcome
from tests.detection.histories import eventful, noisy

NOW = datetime.now(UTC)
HERE = Place({}, None, "stack", NOW)


def passes_screen(values):
    points = [Point(n, n, NOW, Outcome.PASS, seconds, False, HERE) for n, seconds in enumerate(values[-WINDOW:])]
    subject = Subject(
        1, "case", "softmax", "cudnn", "", "H100", on_cpu=False, track="main", run_id=1, fresh=1, points=points
    )
    distant = sorted(values[-DRIFT_REACH:])
    return may_have_changed(subject, distant[DRIFT_RANK - 1] if len(distant) >= DRIFT_RANK else None)


def test_every_slowdown_passes_on_the_night_that_it_shows():
    histories = [eventful(500, seed) for seed in range(100)]
    nights = [h[: change.found_at + 1] for h in histories for change in find_changes(h) if change.direction == "slower"]
    assert len(nights) > 100
    assert [len(night) for night in nights if not passes_screen(night)] == []


def test_most_steady_series_are_spared():
    assert sum(passes_screen(noisy([1.0] * 200, "normal 2%", seed)) for seed in range(200)) < 30
