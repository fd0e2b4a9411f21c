"""Which result of one side answers to which of the other."""

from collections.abc import Collection, Mapping, Sequence
from operator import attrgetter
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.compare.sides import SERIES_IN_A_QUERY, SideResult
from app.db.statements import batches, is_among
from app.db.tables import Series

Pair = tuple[SideResult | None, SideResult | None]


def pair_up(session: Session, base: Sequence[SideResult], head: Sequence[SideResult]) -> list[Pair]:
    """By case, variant, backend and device. Where each side has just one backend, or one device, it need not match."""
    before, after = ({reading.series_id: reading for reading in side} for side in (base, head))
    if before.keys() <= after.keys() or after.keys() <= before.keys():  # as for two runs of one suite on one track
        return _join(before, after)
    sides = [_series(session, side) for side in (before, after)]
    if _one_each(sides, "backend") and sides[0][0].backend != sides[1][0].backend:
        # One backend's variants mean nothing to another.
        sides = [[series for series in side if not series.variant] for side in sides]
    key = attrgetter("case_id", "variant", *(name for name in ("backend", "device") if not _one_each(sides, name)))
    return _join({key(s): before[s.id] for s in sides[0]}, {key(s): after[s.id] for s in sides[1]})


def _join(before: Mapping[Any, SideResult], after: Mapping[Any, SideResult]) -> list[Pair]:
    shared_or_new: list[Pair] = [(before.get(key), reading) for key, reading in after.items()]
    return shared_or_new + [(reading, None) for key, reading in before.items() if key not in after]


def _series(session: Session, ids: Collection[int]) -> list[Any]:
    query = select(Series.id, Series.case_id, Series.variant, Series.backend, Series.device)
    return [
        row
        for batch in batches(ids, SERIES_IN_A_QUERY)
        for row in session.connection().execute(query.where(is_among(session, Series.id, batch))).all()
    ]


def _one_each(sides: Sequence[Sequence[Any]], field: str) -> bool:
    return all(len(set(map(attrgetter(field), side))) == 1 for side in sides)
