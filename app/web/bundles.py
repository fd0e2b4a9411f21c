"""From a stored result to its reproduction bundle."""

from typing import NamedTuple

from app.alerts.changes import Trouble
from app.db.tables import ResultRow
from opsuite.errors import InputError, NoBundle
from opsuite.repro.bundle import Bundle, check_bundle, make_bundle
from opsuite.repro.series_history import SeriesHistory


class BundleOffer(NamedTuple):
    available: bool = False
    refusal: str | None = None  # why a result that is wrong or slow has none


def bundle_offer(row: ResultRow, trouble: Trouble | None) -> BundleOffer:
    if trouble is None and not row.status.went_wrong:
        return BundleOffer()
    try:
        check_bundle(row.record, _history(trouble))
    except NoBundle as refusal:
        return BundleOffer(refusal=str(refusal))
    return BundleOffer(available=True)


def bundle_of(row: ResultRow, trouble: Trouble | None) -> Bundle:
    try:
        return make_bundle(row.record, _history(trouble))
    except NoBundle as refusal:
        raise InputError(f"result {row.id} has no bug report", str(refusal)) from None


def _history(trouble: Trouble | None) -> SeriesHistory:
    trouble = trouble or Trouble(None, None)
    return SeriesHistory(
        last_good=trouble.last_good.environment.facts if trouble.last_good else None,
        first_bad=trouble.first_bad.environment.facts if trouble.last_good and trouble.first_bad else None,
        before_s=trouble.slowdown.before_s if trouble.slowdown else None,
        after_s=trouble.slowdown.after_s if trouble.slowdown else None,
    )
