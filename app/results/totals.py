"""A run's progress and counts, which all its workers add to."""

from collections import Counter
from collections.abc import Iterable

from sqlalchemy.orm import Session

from app.db.tables import Run

_TOTALS = ("cases_done", "cases_total", "status_counts", "outcome_counts", "notes")


def lock_totals(session: Session, run: Run) -> None:
    """Do this last, because every other worker of the run waits for the lock until the commit."""
    session.flush()  # or refreshing would drop what this transaction has already added
    session.refresh(run, _TOTALS, with_for_update={"key_share": True})


def add_to_totals(session: Session, run: Run, cases: int, statuses: Iterable[str], outcomes: Iterable[str]) -> None:
    """Locks them."""
    lock_totals(session, run)
    run.cases_done += cases
    run.status_counts = _plus(run.status_counts, statuses)
    run.outcome_counts = _plus(run.outcome_counts, outcomes)


def _plus(counts: dict[str, int], more: Iterable[str]) -> dict[str, int]:
    return dict(Counter(counts) + Counter(map(str, more)))
