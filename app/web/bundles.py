"""From a stored result to its reproduction bundle."""

from app.db.tables import ResultRow
from app.web.queries.results import Trouble
from opsuite.errors import InputError
from opsuite.ops import OPS
from opsuite.repro import Bundle, History, NoBundle, make_bundle
from opsuite.results import Json, Result


def can_bundle(row: ResultRow, trouble: Trouble | None) -> bool:
    """The server knows nothing of a benchmark's call, or of a plugin's own op."""
    return trouble is not None and row.series.case.canonical.get("op") in OPS


def bundle_of(row: ResultRow, trouble: Trouble | None) -> Bundle:
    series, trouble = row.series, trouble or Trouble(None, None)
    line: Json = {
        "case": series.case.canonical,
        "backend": series.backend,
        "variant": series.variant or None,
        "device": series.device,
        "status": row.status,
        "faults": [],
        "median_s": row.median_s,
        "env": row.environment.facts,
        "measured_at": row.measured_at.isoformat().replace("+00:00", "Z"),
    }
    history = History(
        last_good=trouble.last_good.environment.facts if trouble.last_good else None,
        first_bad=trouble.first_bad.environment.facts if trouble.last_good and trouble.first_bad else None,
        before_s=trouble.before_s,
        after_s=trouble.after_s,
    )
    try:
        return make_bundle(Result.from_json(line | row.details), history)
    except NoBundle as refusal:
        raise InputError(f"result {row.id} has no bundle", str(refusal)) from None
