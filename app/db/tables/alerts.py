"""Alerts, and the rules that people set for them."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import JSON, ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.db.tables.base import Base
from app.db.tables.results import ResultRow, Series
from app.rules.onsets import Onset


class AlertKind(StrEnum):
    CORRECTNESS = "correctness"
    PERFORMANCE = "performance"
    COVERAGE = "coverage"
    NODE = "node"
    OUTPUT = "output"


class Symptom(StrEnum):
    WRONG = "wrong"
    FLAKY = "flaky"
    SLOWER = "slower"
    NOT_RUN = "not_run"
    VANISHED = "vanished"
    NOTHING_RAN = "nothing_ran"
    SCHEDULE = "schedule"
    FAULTY_NODE = "faulty_node"
    DISTURBED_NODE = "disturbed_node"
    OUTPUT_CHANGED = "output_changed"
    NONDETERMINISTIC = "nondeterministic"

    @property
    def kind(self) -> AlertKind:
        match self:
            case Symptom.WRONG | Symptom.FLAKY:
                return AlertKind.CORRECTNESS
            case Symptom.SLOWER:
                return AlertKind.PERFORMANCE
            case Symptom.NOT_RUN | Symptom.VANISHED | Symptom.NOTHING_RAN | Symptom.SCHEDULE:
                return AlertKind.COVERAGE
            case Symptom.FAULTY_NODE | Symptom.DISTURBED_NODE:
                return AlertKind.NODE
            case Symptom.OUTPUT_CHANGED | Symptom.NONDETERMINISTIC:
                return AlertKind.OUTPUT


class AlertState(StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    ACCEPTED = "accepted"
    RESOLVED = "resolved"

    @property
    def active(self) -> bool:
        return self in (AlertState.OPEN, AlertState.ACKNOWLEDGED)


class AlertAction(StrEnum):
    ACKNOWLEDGED = "acknowledged"
    ACCEPTED = "accepted"
    REOPENED = "reopened"
    NOTED = "noted"
    MUTED = "muted"
    UNMUTED = "unmuted"
    WORSENED = "worsened"  # nobody's doing: it opens the alert again, and ends its own mutes

    @property
    def takes_note(self) -> bool:
        """A mute's text is its reason, and no note on the alert."""
        return self not in (AlertAction.MUTED, AlertAction.UNMUTED, AlertAction.WORSENED)


class Severity(StrEnum):
    CRITICAL = "critical"
    MAJOR = "major"
    MINOR = "minor"


class Alert(Base):
    """Series that changed together, or a run that did not happen."""

    __tablename__ = "alerts"
    __table_args__ = (Index(None, "state", "id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[AlertKind]
    symptom: Mapped[Symptom]
    state: Mapped[AlertState]
    severity: Mapped[Severity]
    title: Mapped[str]  # for one with series, `headlines` gives today's title and severity
    reason: Mapped[str | None]  # where it has no series to tell the story
    note: Mapped[str | None]  # the newest in its history, kept here for lists
    backend: Mapped[str | None]  # this and the device are None where there are several
    device: Mapped[str | None]
    track: Mapped[str]
    node: Mapped[str | None]  # of a node alert
    schedule_id: Mapped[int | None] = mapped_column(ForeignKey("schedules.id", ondelete="SET NULL"))
    run_id: Mapped[int | None] = mapped_column(ForeignKey("runs.id"))  # the run whose end opened it
    series_count: Mapped[int] = mapped_column(default=0)
    # These three are those of the clearest series that opened it. Later ones are matched against them.
    last_good_id: Mapped[int | None] = mapped_column(ForeignKey("results.id"), index=True)
    first_bad_id: Mapped[int | None] = mapped_column(ForeignKey("results.id"), index=True)
    environment_change: Mapped[dict[str, dict[str, str | None]]] = mapped_column(JSON, default=dict)
    announced: Mapped[bool] = mapped_column(default=False)
    opened_at: Mapped[datetime]
    last_seen_at: Mapped[datetime]  # when its trouble was last observed; for old imports, long before it opened
    resolved_at: Mapped[datetime | None]

    last_good: Mapped[ResultRow | None] = relationship(foreign_keys=[last_good_id], lazy="raise")
    first_bad: Mapped[ResultRow | None] = relationship(foreign_keys=[first_bad_id], lazy="raise")


class AlertMember(Base):
    """A bad spell of one series. `since` and `recovered_at` are times of measurement."""

    __tablename__ = "alert_members"

    alert_id: Mapped[int] = mapped_column(ForeignKey("alerts.id"), primary_key=True)
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"), primary_key=True, index=True)
    symptom: Mapped[Symptom]
    first_bad_id: Mapped[int | None] = mapped_column(ForeignKey("results.id"), index=True)  # None if it vanished
    last_good_id: Mapped[int | None] = mapped_column(ForeignKey("results.id"), index=True)  # None if it never passed
    evidence_id: Mapped[int | None] = mapped_column(
        ForeignKey("results.id"), index=True
    )  # the result that was re-measured
    stack: Mapped[str]  # this and the node say where it went bad
    node: Mapped[str | None]
    before_s: Mapped[float | None]
    after_s: Mapped[float | None]  # the level that the slowdown has reached
    told_s: Mapped[float | None]  # the level that it had when it was last announced or triaged
    drifts: Mapped[bool] = mapped_column(default=False, server_default=false())
    timing_method: Mapped[str | None]
    before_bits: Mapped[str | None]  # of the last good result
    since: Mapped[datetime]
    recovered_at: Mapped[datetime | None]

    alert: Mapped[Alert] = relationship(lazy="raise")
    series: Mapped[Series] = relationship(lazy="raise")
    first_bad: Mapped[ResultRow | None] = relationship(foreign_keys=[first_bad_id], lazy="raise")
    last_good: Mapped[ResultRow | None] = relationship(foreign_keys=[last_good_id], lazy="raise")

    def begin_at(self, onset: Onset) -> None:
        self.last_good_id, self.first_bad_id = onset.ids
        self.before_bits = onset.last_good.bits if onset.last_good else None
        if onset.first_bad:
            self.stack, self.since = onset.first_bad.place.stack, onset.first_bad.at


class AlertEvent(Base):
    """An entry in an alert's history."""

    __tablename__ = "alert_events"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    alert_id: Mapped[int] = mapped_column(ForeignKey("alerts.id"), index=True)
    action: Mapped[AlertAction]
    actor: Mapped[str | None]  # the name of their token, where the server has tokens
    at: Mapped[datetime | None]  # None for what was done before histories were kept
    note: Mapped[str | None]
    scope: Mapped[str | None]  # this and `until` are a mute's
    until: Mapped[datetime | None]
    edited_by: Mapped[str | None]
    edited_at: Mapped[datetime | None]


class Mute(Base):
    """Silence for one alert, one series or one op."""

    __tablename__ = "mutes"

    id: Mapped[int] = mapped_column(primary_key=True)
    alert_id: Mapped[int | None] = mapped_column(ForeignKey("alerts.id"))
    series_id: Mapped[int | None] = mapped_column(ForeignKey("series.id"))
    op: Mapped[str | None]
    until: Mapped[datetime] = mapped_column(index=True)
    note: Mapped[str]

    @property
    def scope(self) -> str | None:
        """In words, unless it is one alert's own."""
        return f"all of {self.op}" if self.op else f"series {self.series_id}" if self.series_id else None


class Threshold(Base):
    """The smallest slowdown that matters, for one series or one op."""

    __tablename__ = "thresholds"

    id: Mapped[int] = mapped_column(primary_key=True)
    series_id: Mapped[int | None] = mapped_column(ForeignKey("series.id"), unique=True)
    op: Mapped[str | None] = mapped_column(unique=True)
    min_change: Mapped[float]


class OutputWatch(Base):
    """Asks for alerts on changes of a right output: of one series, of one op or, with neither, of all."""

    __tablename__ = "output_watches"

    id: Mapped[int] = mapped_column(primary_key=True)
    series_id: Mapped[int | None] = mapped_column(ForeignKey("series.id"))
    op: Mapped[str | None]
