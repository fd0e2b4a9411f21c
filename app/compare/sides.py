"""One side of a comparison: how it is named, and the results that stand for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from app.alerts.excluded import is_excluded
from app.db.lookup import fetch
from app.db.tables import ResultRow, Run, Series
from app.errors import NotFound
from app.names import MAIN_TRACK
from app.results.outcome import Outcome
from opsuite.errors import InputError
from opsuite.schema import brief

_LONGEST_ID = 18


@dataclass(frozen=True, kw_only=True)
class Side:
    """A run's results, or else the latest result of each series of a track."""

    run_id: int | None = None
    track: str = MAIN_TRACK
    backend: str | None = None
    device: str | None = None


class Reading(NamedTuple):
    """As little of a result as pairing and judging need, since a side has thousands."""

    result_id: int
    outcome: Outcome
    median_s: float | None
    disturbed: bool
    environment_id: str
    series_id: int
    case_id: str
    variant: str
    backend: str
    device: str


def parse_side(field: str, text: str, track: str = MAIN_TRACK, device: str | None = None) -> Side:
    """`track` is where a backend's results are looked for."""
    match text.partition(":"):
        case ("run", _, number) if number.isascii() and number.isdigit() and len(number) <= _LONGEST_ID:
            return Side(run_id=int(number), device=device)
        case ("track", _, name) if name:
            return Side(track=name, device=device)
        case ("backend", _, name) if name:
            return Side(track=track, backend=name, device=device)
    raise InputError(field, f"must be run:ID, track:NAME or backend:NAME, not {brief(text)}")


def read_sides(session: Session, base: Side, head: Side) -> tuple[list[Reading], list[Reading]]:
    """Against a run, a track is read only for that run's backends: the rest of it is not missing from the run."""
    if base.run_id is None and head.run_id is not None:
        head_readings = _read(session, head)
        return _read(session, base, beside=head_readings), head_readings
    base_readings = _read(session, base)
    return base_readings, _read(session, head, beside=base_readings if base.run_id is not None else ())


def _read(session: Session, side: Side, beside: Sequence[Reading] = ()) -> list[Reading]:
    query = select(
        *(ResultRow.id, ResultRow.outcome, ResultRow.median_s, ResultRow.disturbed, ResultRow.environment_id),
        *(Series.id, Series.case_id, Series.variant, Series.backend, Series.device),
    )
    if side.run_id is not None:
        fetch(session, Run, side.run_id)
        query = query.join_from(ResultRow, Series, ResultRow.series_id == Series.id)
        # An import may hold several results of one series. The last one wins.
        query = query.where(ResultRow.run_id == side.run_id).order_by(ResultRow.measured_at, ResultRow.id)
    else:
        query = query.join_from(Series, ResultRow, ResultRow.id == Series.latest_result_id)
        query = query.where(*_known_series(session, side))
        if beside and not side.backend:
            query = query.where(Series.backend.in_({reading.backend for reading in beside}))
    query = query.where(~is_excluded(session))
    if side.device:
        query = query.where(Series.device == side.device)
    return list(map(Reading._make, cast(Any, session.connection().execute(query).all())))


def _known_series(session: Session, side: Side) -> list[ColumnElement[bool]]:
    """A misspelt name must not pass for a side on which nothing failed."""
    conditions = [Series.track == side.track, *([Series.backend == side.backend] if side.backend else [])]
    if session.scalar(select(Series.id).where(*conditions).limit(1)) is None:
        raise NotFound(f"result of {side.backend} on the track" if side.backend else "track", side.track)
    return conditions
