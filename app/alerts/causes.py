"""Which alert, if any, has the same cause as a finding."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from app.alerts.findings import Finding
from app.alerts.summary import MAJOR_SLOWDOWN
from app.db.tables import Alert, AlertKind, AlertState, Run, Severity, Symptom
from app.rules.history import Onset

ONE_NIGHT = timedelta(hours=12)


@dataclass(frozen=True)
class _Beginning:
    """When a trouble began, as far as is known."""

    run_id: int | None
    good_at: datetime | None
    bad_at: datetime | None

    @classmethod
    def of_alert(cls, alert: Alert) -> Self:
        good, bad = alert.last_good, alert.first_bad
        return cls(
            bad.run_id if bad else alert.run_id, good.measured_at if good else None, bad.measured_at if bad else None
        )

    @classmethod
    def of_onset(cls, onset: Onset, run_id: int | None) -> Self:
        good, bad = onset
        return cls(bad.run_id if bad else run_id, good.at if good else None, bad.at if bad else None)

    def coincides(self, other: Self, symptom: Symptom) -> bool:
        if not (self.good_at and self.bad_at and other.good_at and other.bad_at):
            return self.run_id == other.run_id
        # One import can hold years of timings, with many unrelated slowdowns.
        if self.run_id == other.run_id and (
            symptom is not Symptom.SLOWER or abs(self.bad_at - other.bad_at) < ONE_NIGHT
        ):
            return True
        return self.good_at < other.good_at + (other.bad_at - other.good_at) / 2 <= self.bad_at


class Causes:
    """The unresolved alerts of a run's track."""

    def __init__(self, session: Session, run: Run) -> None:
        query = select(Alert).where(Alert.state != AlertState.RESOLVED, Alert.track == run.track)
        query = query.where(Alert.series_count > 0).execution_options(populate_existing=True)
        query = query.options(joinedload(Alert.last_good), joinedload(Alert.first_bad)).order_by(Alert.id.desc())
        self._beginnings = {alert: _Beginning.of_alert(alert) for alert in session.scalars(query)}
        self._run = run

    def add(self, alert: Alert, onset: Onset) -> None:
        self._beginnings[alert] = _Beginning.of_onset(onset, alert.run_id)

    def match(self, finding: Finding) -> tuple[Alert, Onset] | None:
        """The alert that explains the finding, and the one of its possible onsets that fits."""
        if finding.symptom.kind is AlertKind.NODE:
            node = finding.point.place.node
            same_node = (alert for alert in self._beginnings if alert.kind is AlertKind.NODE and alert.node == node)
            return next(((alert, finding.onsets[0]) for alert in same_node), None)
        alike = [alert for alert in self._beginnings if _may_join(alert, finding)]
        run_id = finding.absence.first_run_id if finding.absence else self._run.id
        for onset in finding.onsets:
            change, beginning = onset.environment_change, _Beginning.of_onset(onset, run_id)
            for alert in alike:
                same_target = (alert.backend, alert.device) == (finding.subject.backend, finding.subject.device)
                together = change or (same_target and self._beginnings[alert].coincides(beginning, finding.symptom))
                if alert.environment_change == change and together:
                    return alert, onset
        return None


def _may_join(alert: Alert, finding: Finding) -> bool:
    if alert.symptom is not finding.symptom:
        return False
    if any(spell.alert_id == alert.id for spell in finding.subject.ongoing(finding.symptom)):
        return False
    # Whoever accepted a slight slowdown did not accept a grave one.
    graver = alert.severity is Severity.MINOR and finding.slowdown and finding.slowdown.ratio >= MAJOR_SLOWDOWN
    return not (alert.state is AlertState.ACCEPTED and graver)
