"""One side of a comparison: how it is named, and the results that stand for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, select, true
from sqlalchemy.orm import Session

from app.db.statements import fetch
from app.db.tables import ResultRow, Run, Series
from app.errors import NotFound
from app.results.history import is_excluded
from app.rules.names import MAIN_TRACK
from app.rules.outcomes import Outcome
from opsuite.errors import InputError
from opsuite.schema import brief

SERIES_IN_A_QUERY = 10_000
_LONGEST_ID = 18


@dataclass(frozen=True, kw_only=True)
class Side:
    """A run's results, or else the latest result of each series of a track."""

    run_id: int | None = None
    track: str = MAIN_TRACK
    backend: str | None = None
    device: str | None = None


class SideResult(NamedTuple):
    """As little of a result as pairing and judging need, since a side has thousands."""

    result_id: int
    outcome: Outcome
    median_s: float | None
    disturbed: bool
    environment_id: str
    series_id: int


_READING = (ResultRow.id, *(getattr(ResultRow, name) for name in SideResult._fields[1:]))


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


def read_sides(session: Session, base: Side, head: Side) -> tuple[list[SideResult], list[SideResult]]:
    """Against a run, a track is read only for that run's backends: the rest of it is not missing from the run."""
    runs = {side.run_id: fetch(session, Run, side.run_id) for side in (base, head) if side.run_id is not None}
    counted: Select[Any] = select(*_READING).where(~is_excluded(session))

    def read(side: Side, other: Side) -> list[SideResult]:
        if side.run_id is not None:
            query = _of_run(counted, side)
            run = runs[side.run_id]
            if run.import_format or run.explore:  # it may hold several results of one series, and the last one wins
                query = query.order_by(ResultRow.measured_at, ResultRow.id)
        else:
            query = counted.join(Series, ResultRow.id == Series.latest_result_id).where(*_known_series(session, side))
            if other.run_id is not None and not side.backend and (backends := _backends(session, counted, other)):
                query = query.where(Series.backend.in_(backends))
            if side.device:
                query = query.where(Series.device == side.device)
        return list(map(SideResult._make, session.connection().execute(query).all()))

    return read(base, head), read(head, base)


def _of_run(results: Select[Any], side: Side) -> Select[Any]:
    on_device = ResultRow.series_id.in_(select(Series.id).where(Series.device == side.device))
    return results.where(ResultRow.run_id == side.run_id, on_device if side.device else true())


def _backends(session: Session, results: Select[Any], run: Side) -> Sequence[str]:
    series_ids = _of_run(results, run).with_only_columns(ResultRow.series_id)
    return session.scalars(select(Series.backend).where(Series.id.in_(series_ids)).distinct()).all()


def _known_series(session: Session, side: Side) -> list[ColumnElement[bool]]:
    """A misspelt name must not pass for a side on which nothing failed."""
    conditions = [Series.track == side.track, *([Series.backend == side.backend] if side.backend else [])]
    if session.scalar(select(Series.id).where(*conditions).limit(1)) is None:
        raise NotFound(f"result of {side.backend} on the track" if side.backend else "track", side.track)
    return conditions
