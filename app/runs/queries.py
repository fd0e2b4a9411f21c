"""Reading runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic_core import to_json
from sqlalchemy import ColumnElement, Select, Text, cast, func, or_, select
from sqlalchemy.orm import Session, joinedload

from app.rules.names import SUITE_LABEL
from app.storage.db.paging import Page, PageRequest, paginate
from app.storage.db.statements import fetch, hold_lock
from app.storage.db.tables import Run, RunState, Schedule


@dataclass(frozen=True)
class RunFilter:
    track: str | None = None
    backend: str | None = None
    state: RunState | None = None
    commit: str | None = None
    schedule_id: int | None = None
    suite: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)

    def query(self) -> Select[Run]:
        exact = ("track", "backend", "state", "commit", "schedule_id")
        query = select(Run).filter_by(**{name: value for name in exact if (value := getattr(self, name)) is not None})
        query = query.where(*(_has_label(name, text) for name, text in self.labels.items()))
        return query.where(is_of_suite(self.suite)) if self.suite else query


def get_run(session: Session, run_id: int) -> Run:
    return fetch(session, Run, run_id)


def lock_run(session: Session, run_id: int) -> Run:
    """Lock a run and return it. Take this lock, or `share_run`, before changing a run or its jobs."""
    keep_others_out(session, run_id)
    return fetch(session, Run, run_id, with_for_update={"key_share": True})


def keep_others_out(session: Session, run_id: int) -> None:
    """Take the run's named lock, as `lock_run` does, but leave its row unlocked."""
    hold_lock(session, f"run.{run_id}")


def share_run(session: Session, run_id: int) -> Run:
    """Take the run's lock in shared mode, so that its workers can store at once. Lock the row before changing it."""
    hold_lock(session, f"run.{run_id}", shared=True)
    return fetch(session, Run, run_id)


def list_runs(session: Session, page: PageRequest, wanted: RunFilter | None = None) -> Page[Run]:
    query = (wanted or RunFilter()).query().options(joinedload(Run.schedule).load_only(Schedule.name))
    return paginate(session, query, (Run.id,), page, descending=True)


def suite_of(run: Run) -> str | None:
    return run.suite or run.labels.get(SUITE_LABEL)


def is_of_suite(*names: str | None) -> ColumnElement[bool]:
    """Whether a run belongs to one of these suites. None matches the runs that name no suite."""
    return or_(*(func.coalesce(Run.suite, Run.labels[SUITE_LABEL].as_string()) == name for name in names))


def _has_label(name: str, text: str) -> ColumnElement[bool]:
    # As text, since SQLite's JSON paths cannot name every key, and with `replace`, since its LIKE ignores case.
    pair = to_json({name: text}).decode()[1:-1]
    spelled = cast(Run.labels, Text)
    return or_(*(func.replace(spelled, sign + pair, "") != spelled for sign in "{,"))
