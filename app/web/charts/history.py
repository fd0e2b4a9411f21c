"""A series over time. static/history.js draws it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.alerts.changes import SeriesChange, recent_changes
from app.alerts.wording import speed_change
from app.db.tables import AlertMember, Series
from app.web.charts.band import noise_band
from app.web.charts.labels import plain, unit_for
from app.web.charts.marks import Mark, marks_along
from app.web.charts.thinning import thin
from app.web.formats import device_name, share_of_bound
from app.web.looks import OUTCOMES
from app.web.queries.timeline import Days, Sample, facts_by_id, samples_of
from opsuite.results import Json
from opsuite.units import format_seconds

FACTS_IN_HOVER = 6


@dataclass(frozen=True)
class HistoryChart:
    data: Json
    changes: list[SeriesChange]
    marks: list[Mark]
    shown: int
    total: int
    has_errors: bool


def history_chart(
    session: Session, series: Series, days: Days, overlays: Sequence[Series] = (), spell: AlertMember | None = None
) -> HistoryChart:
    """`spell` is an alert's, whose beginning is then flagged."""
    samples = samples_of(session, series.id, days)
    shown, by_id = thin(samples), {sample.id: sample for sample in samples}
    changes = [found for found in recent_changes(session, series) if found.first_after.id in by_id]
    flags = {found.first_after.id: speed_change(found.change.ratio) for found in changes}
    if spell and spell.first_bad_id in by_id:
        flags.setdefault(spell.first_bad_id, "first bad")
    marks = marks_along(samples, facts_by_id(session, {sample.environment_id for sample in samples}))
    beside = [(other, thin(samples_of(session, other.id, days))) for other in overlays]
    unit, size = unit_for(sample.median_s or 0 for sample in shown or [s for _, some in beside for s in some])
    data = {
        "name": plain(_name(series, overlays)) if overlays else "median",
        "unit": unit,
        "points": [_point(sample, size) for sample in shown],
        "band": [
            {"from": s.start.isoformat(), "to": s.end.isoformat(), "low": s.low_s / size, "high": s.high_s / size}
            for s in noise_band(samples, flags)
        ],
        "flags": [{"at": by_id[key].at.isoformat(), "text": text} for key, text in flags.items()],
        "marks": [_mark(mark) for mark in marks],
        "overlays": [
            {"name": plain(_name(other, [series, *overlays])), "points": [_point(sample, size) for sample in some]}
            for other, some in beside
        ],
    }
    return HistoryChart(data, changes, marks, len(shown), len(samples), any(s.error_share is not None for s in shown))


def _name(series: Series, others: Sequence[Series]) -> str:
    """Its backend, and whatever else tells it from the others."""
    words = [series.backend, series.variant]
    if series.on_cpu or any(other.device != series.device for other in others):
        words.append(device_name(series.device, series.on_cpu))
    if any(other.track != series.track for other in others):
        words.append(series.track)
    return " · ".join(filter(None, words))


def _point(sample: Sample, unit_s: float) -> Json:
    look = OUTCOMES[sample.outcome]
    time = "" if sample.median_s is None else f", {format_seconds(sample.median_s)}"
    error = None if sample.error_share is None else f"finite error: {share_of_bound(sample.error_share)}"
    return {
        "id": sample.id,
        "at": sample.at.isoformat(),
        "time": None if sample.median_s is None else sample.median_s / unit_s,
        "error": sample.error_share,
        "disturbed": sample.disturbed,
        "word": look.word,
        "tone": look.tone,
        "hover": plain(f"Run {sample.run_id}: {look.word}{time}", sample.remark, sample.ran, error),
    }


def _mark(mark: Mark) -> Json:
    lines = [f"{name}: {c['before'] or 'none'} → {c['after'] or 'none'}" for name, c in mark.difference.items()]
    return {
        "id": mark.sample.id,
        "at": mark.sample.at.isoformat(),
        "routine": mark.routine,
        "hover": plain(*lines[:FACTS_IN_HOVER]),
    }
