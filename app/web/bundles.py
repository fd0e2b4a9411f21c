"""From a stored result to its reproduction bundle."""

from app.alerts.changes import Trouble
from app.db.tables import ResultRow
from opsuite.errors import InputError
from opsuite.repro import Bundle, History, NoBundle, make_bundle


def can_bundle(row: ResultRow, trouble: Trouble | None) -> bool:
    """The server knows nothing of a benchmark's call."""
    return (trouble is not None or row.status.went_wrong) and "op" in row.series.case.canonical


def bundle_of(row: ResultRow, trouble: Trouble | None) -> Bundle:
    trouble = trouble or Trouble(None, None)
    history = History(
        last_good=trouble.last_good.environment.facts if trouble.last_good else None,
        first_bad=trouble.first_bad.environment.facts if trouble.last_good and trouble.first_bad else None,
        before_s=trouble.slowdown.before_s if trouble.slowdown else None,
        after_s=trouble.slowdown.after_s if trouble.slowdown else None,
    )
    try:
        return make_bundle(row.record, history)
    except NoBundle as refusal:
        raise InputError(f"result {row.id} has no bundle", str(refusal)) from None
