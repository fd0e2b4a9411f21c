"""The tables. A change here needs a revision: `python -m app.db.migrate "Add ..."`."""

from app.db.tables.alerts import (
    Alert,
    AlertAction,
    AlertEvent,
    AlertKind,
    AlertMember,
    AlertState,
    Mute,
    OutputWatch,
    Severity,
    Symptom,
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
    Plan,
    Remeasurement,
    ResultRow,
    Retirement,
    Series,
    record_of,
    under_exclusion,
)
from app.db.tables.suites import SuiteRevision
from app.db.tables.tokens import Token, TokenScope
from app.db.tables.tracked import TrackedCase
from app.db.tables.work import Job, Priority, Run, RunState, Schedule

__all__ = [
    "Alert",
    "AlertAction",
    "AlertEvent",
    "AlertKind",
    "AlertMember",
    "AlertState",
    "ArchivedTrack",
    "Base",
    "CaseRow",
    "Delivery",
    "Drain",
    "Environment",
    "Exclusion",
    "Job",
    "Message",
    "MessageState",
    "ModelRow",
    "Mute",
    "Offer",
    "OpDay",
    "OutputWatch",
    "Plan",
    "Priority",
    "Remeasurement",
    "ResultRow",
    "Retirement",
    "Run",
    "RunModel",
    "RunState",
    "Schedule",
    "Series",
    "Severity",
    "StepRow",
    "SuiteRevision",
    "Symptom",
    "Threshold",
    "Token",
    "TokenScope",
    "TrackedCase",
    "WorkerRow",
    "record_of",
    "under_exclusion",
]
