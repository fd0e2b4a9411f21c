"""Alerts, the rules that people set for them, and the messages that they cause."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import JSON, ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.rules.outcomes import Outcome
from app.rules.symptoms import AlertKind, AlertState, Ending, Flag, Occasion, Symptom
from app.storage.db.columns import MAX_ID, Base
from app.storage.db.tables.results import ResultRow, Series


class AlertAction(StrEnum):
    ACKNOWLEDGED = "acknowledged"
    ACCEPTED = "accepted"
    REOPENED = "reopened"
    NOTED = "noted"
    MUTED = "muted"
    UNMUTED = "unmuted"
    # opwatch itself records these two. Each reopens the alert, and suspends the alert's own mute.
    WORSENED = "worsened"
    LAPSED = "lapsed"  # the results that were triaged no longer count

    @property
    def takes_note(self) -> bool:
        """Whether the event's text is a note on the alert. A mute's text is its reason instead."""
        return self not in (AlertAction.MUTED, AlertAction.UNMUTED, AlertAction.WORSENED, AlertAction.LAPSED)


class Severity(StrEnum):
    CRITICAL = "critical"
    MAJOR = "major"
    MINOR = "minor"


class Alert(Base):
    """Series that changed together, or a run that did not happen. Only its id and `opened_at` are not derived."""

    __tablename__ = "alerts"
    __table_args__ = (Index(None, "state", "id"), Index(None, "last_seen_at"))

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[AlertKind]
    symptom: Mapped[Symptom]
    state: Mapped[AlertState]
    severity: Mapped[Severity]
    title: Mapped[str]  # for one with series, `headlines` gives today's title and severity
    reason: Mapped[str | None]  # the explanation, where its series do not give one
    note: Mapped[str | None]  # the newest note in its history, copied here for lists
    backend: Mapped[str | None]  # this and the device are None where there are several
    device: Mapped[str | None]
    track: Mapped[str]
    node: Mapped[str | None]  # of a node alert
    schedule_id: Mapped[int | None] = mapped_column(ForeignKey("schedules.id", ondelete="SET NULL"))
    run_id: Mapped[int | None] = mapped_column(ForeignKey("runs.id"))  # the run whose end opened it
    series_count: Mapped[int] = mapped_column(default=0)
    # These three are copied from its earliest ongoing problem.
    last_good_id: Mapped[int | None] = mapped_column(ForeignKey("results.id"), index=True)
    first_bad_id: Mapped[int | None] = mapped_column(ForeignKey("results.id"), index=True)
    environment_change: Mapped[dict[str, dict[str, str | None]]] = mapped_column(JSON, default=dict)
    # The alert's own mute applies only while this is true.
    is_triaged: Mapped[bool] = mapped_column(default=False, server_default=false())
    withdrawn: Mapped[bool] = mapped_column(default=False, server_default=false())  # it has a page, but is in no list
    opened_at: Mapped[datetime]
    last_seen_at: Mapped[datetime]  # when its trouble was last observed; for old imports, long before it opened
    resolved_at: Mapped[datetime | None]

    last_good: Mapped[ResultRow | None] = relationship(foreign_keys=[last_good_id], lazy="raise")
    first_bad: Mapped[ResultRow | None] = relationship(foreign_keys=[first_bad_id], lazy="raise")


class ProblemRow(Base):
    """The cache of a series' problems. `app.alerts.rules.problems.SeriesProblem` explains the columns."""

    __tablename__ = "problems"
    __table_args__ = (Index(None, "alert_id", "last_seen_at"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"), index=True)
    alert_id: Mapped[int | None] = mapped_column(ForeignKey("alerts.id"))  # None unless it was reported
    symptom: Mapped[Symptom]
    stack: Mapped[str]
    node: Mapped[str | None]
    since: Mapped[datetime]
    found_at: Mapped[datetime]
    last_seen_at: Mapped[datetime]
    last_good_id: Mapped[int | None] = mapped_column(ForeignKey("results.id"), index=True)  # None if it never passed
    first_bad_id: Mapped[int | None] = mapped_column(ForeignKey("results.id"), index=True)  # None if it vanished
    environment_change: Mapped[dict[str, dict[str, str | None]]] = mapped_column(JSON, default=dict)
    doubt_from: Mapped[datetime | None]
    doubt_until: Mapped[datetime | None]
    outcome: Mapped[Outcome | None]
    before_bits: Mapped[str | None]
    reported_at: Mapped[datetime | None]
    run_id: Mapped[int | None] = mapped_column(ForeignKey("runs.id"), index=True)
    evidence_id: Mapped[int | None] = mapped_column(ForeignKey("results.id"), index=True)
    timing_method: Mapped[str | None]
    before_s: Mapped[float | None]
    after_s: Mapped[float | None]
    level_s: Mapped[float | None]
    back_s: Mapped[float | None]
    drifts: Mapped[bool] = mapped_column(default=False)
    ending: Mapped[Ending | None]
    ended_at: Mapped[datetime | None]
    ended_id: Mapped[int | None] = mapped_column(ForeignKey("results.id"), index=True)

    alert: Mapped[Alert | None] = relationship(lazy="raise")
    series: Mapped[Series] = relationship(lazy="raise")
    first_bad: Mapped[ResultRow | None] = relationship(foreign_keys=[first_bad_id], lazy="raise")
    last_good: Mapped[ResultRow | None] = relationship(foreign_keys=[last_good_id], lazy="raise")


class SnapshotRow(Base):
    """What an alert said of one series when a person acted on it, or when a message was written. It never changes."""

    __tablename__ = "snapshots"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    alert_id: Mapped[int] = mapped_column(ForeignKey("alerts.id"), index=True)
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"), index=True)
    occasion: Mapped[Occasion]
    state: Mapped[AlertState]
    symptom: Mapped[Symptom]
    timing_method: Mapped[str | None]
    level_s: Mapped[float | None]
    # It showed the series' results between these dates, up to the id `last_id`. Any of them may be deleted later.
    since: Mapped[datetime]
    until: Mapped[datetime]
    first_id: Mapped[int | None]
    last_id: Mapped[int]


class AbsenceRow(Base):
    """A moment at which a series was missed, or stopped being expected."""

    __tablename__ = "absences"

    id: Mapped[int] = mapped_column(primary_key=True)
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"), index=True)
    at: Mapped[datetime]  # comparable with the `measured_at` of its results
    ending: Mapped[Ending | None]  # how its problems end; None if its case has vanished, which opens a problem
    retires: Mapped[bool]  # whether it leaves the overview until its next result
    run_id: Mapped[int | None] = mapped_column(ForeignKey("runs.id"), index=True)  # the run that lacked the series
    # The alert whose acceptance caused it.
    alert_id: Mapped[int | None] = mapped_column(ForeignKey("alerts.id"), index=True)


class FlagRow(Base):
    """A flag on a timing. The series, run and date are copied from its result."""

    __tablename__ = "flags"
    __table_args__ = (Index(None, "series_id", "at"),)

    result_id: Mapped[int] = mapped_column(ForeignKey("results.id"), primary_key=True)
    flag: Mapped[Flag] = mapped_column(primary_key=True)
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"))
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"), index=True)
    at: Mapped[datetime] = mapped_column(index=True)
    step: Mapped[str | None] = mapped_column(index=True)  # this and `chance` are set only for young and shared steps
    chance: Mapped[float | None]


class StaleSeries(Base):
    """A series whose history has changed, and that waits to be judged again."""

    __tablename__ = "stale_series"

    id: Mapped[int] = mapped_column(primary_key=True)  # the order in which they are judged
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"), index=True)
    since: Mapped[datetime]
    deleted: Mapped[bool]  # whether a deletion changed it
    judged: Mapped[bool]  # if so, it only waits for its track's alerts to be updated


class AlertEvent(Base):
    """An entry in an alert's history."""

    __tablename__ = "alert_events"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    alert_id: Mapped[int] = mapped_column(ForeignKey("alerts.id"), index=True)
    action: Mapped[AlertAction]
    actor: Mapped[str | None]  # the name of their token, where the server has tokens
    at: Mapped[datetime]
    note: Mapped[str | None]
    scope: Mapped[str | None]  # this and `until` are set only for a mute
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
        """What the mute covers, in words, or None for the mute of a single alert."""
        return f"all of {self.op}" if self.op else f"series {self.series_id}" if self.series_id else None


class Threshold(Base):
    """The smallest slowdown that matters, for one series or one op."""

    __tablename__ = "thresholds"

    id: Mapped[int] = mapped_column(primary_key=True)
    series_id: Mapped[int | None] = mapped_column(ForeignKey("series.id"), unique=True)
    op: Mapped[str | None] = mapped_column(unique=True)
    min_change: Mapped[float]


class OutputWatch(Base):
    """A request for alerts when a correct output changes. It covers one series, one op or, with neither set, all."""

    __tablename__ = "output_watches"

    id: Mapped[int] = mapped_column(primary_key=True)
    series_id: Mapped[int | None] = mapped_column(ForeignKey("series.id"))
    op: Mapped[str | None]
    # It applies to the results whose ids lie between these. One that was removed stays, to explain its alerts.
    after_id: Mapped[int] = mapped_column(server_default="0")
    until_id: Mapped[int | None]

    @property
    def span(self) -> range:
        return range(self.after_id + 1, MAX_ID if self.until_id is None else self.until_id + 1)

    def covers(self, series_id: int, op: str) -> bool:
        return self.series_id in (None, series_id) and self.op in (None, op)


class MessageState(StrEnum):
    NEW = "new"  # it stays so while its alert is muted
    ROUTED = "routed"  # it has a delivery for each target that it is meant for, which may be none
    HELD = "held"  # some target has not received it, because its alert was no longer open


class Message(Base):
    """A message in the outbox. It is written with its alert, by a process that need not know the targets."""

    __tablename__ = "messages"

    id: Mapped[int] = mapped_column(primary_key=True)
    state: Mapped[MessageState] = mapped_column(default=MessageState.NEW, index=True)
    alert_id: Mapped[int | None] = mapped_column(ForeignKey("alerts.id"), index=True)  # None for good news
    worse: Mapped[bool] = mapped_column(default=False, server_default=false())  # its alert was announced before
    track: Mapped[str]
    subject: Mapped[str]
    body: Mapped[str]
    path: Mapped[str]  # of the page that it links to


class Delivery(Base):
    __tablename__ = "deliveries"
    __table_args__ = (Index(None, "target", "next_attempt_at"),)

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)
    target: Mapped[str] = mapped_column(primary_key=True)  # a name such as "Slack 1", never a URL
    attempts: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]  # of the last attempt
    next_attempt_at: Mapped[datetime | None]  # None once it is sent, or given up
    sent_at: Mapped[datetime | None]

    message: Mapped[Message] = relationship(lazy="joined", innerjoin=True)
