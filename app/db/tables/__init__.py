"""The tables. A change here needs a revision: `python -m app.db.migrate "Add ..."`."""

from app.db.tables.alerts import (
    AbsenceRow,
    Alert,
    AlertAction,
    AlertEvent,
    FlagRow,
    Mute,
    OutputWatch,
    ProblemRow,
    Severity,
    SnapshotRow,
    StaleSeries,
    Threshold,
)
from app.db.tables.base import Base
from app.db.tables.days import OpDay
from app.db.tables.fleet import Drain, Exclusion, Offer, WorkerRow
from app.db.tables.models import ModelRow, RunModel, StepRow
from app.db.tables.outbox import Delivery, Message, MessageState
from app.db.tables.results import (
    ArchivedTrack,
    CaseRow,
    Environment,
    KeptName,
    Remeasurement,
    ResultRow,
    Series,
    record_of,
    under_exclusion,
)
from app.db.tables.suites import SuiteFileRow, SuiteRevision
from app.db.tables.tokens import Token, TokenScope
from app.db.tables.tracked import TrackedCase
from app.db.tables.work import Job, Priority, Run, RunState, Schedule, WaitingFor

__all__ = [
    "AbsenceRow",
    "Alert",
    "AlertAction",
    "AlertEvent",
    "ArchivedTrack",
    "Base",
    "CaseRow",
    "Delivery",
    "Drain",
    "Environment",
    "Exclusion",
    "FlagRow",
    "Job",
    "KeptName",
    "Message",
    "MessageState",
    "ModelRow",
    "Mute",
    "Offer",
    "OpDay",
    "OutputWatch",
    "Priority",
    "ProblemRow",
    "Remeasurement",
    "ResultRow",
    "Run",
    "RunModel",
    "RunState",
    "Schedule",
    "Series",
    "Severity",
    "SnapshotRow",
    "StaleSeries",
    "StepRow",
    "SuiteFileRow",
    "SuiteRevision",
    "Threshold",
    "Token",
    "TokenScope",
    "TrackedCase",
    "WaitingFor",
    "WorkerRow",
    "record_of",
    "under_exclusion",
]
