"""Finding series by what people know of them. The API, the pages and the exports all filter with this."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any, TypeVar

from fastapi import Query
from sqlalchemy import Select, select
from sqlalchemy.orm import Session, contains_eager, joinedload

from app.rules.names import BenchmarkName, Name
from app.rules.outcomes import CORRECT, NOT_RUN, WRONG, Outcome
from app.rules.symptoms import AlertState, Symptom
from app.storage.db.columns import MAX_ID
from app.storage.db.paging import Page, PageRequest, paginate
from app.storage.db.tables import Alert, CaseRow, ProblemRow, ResultRow, Series
from app.storage.results.history import is_retired
from app.storage.results.queries import whole_results
from app.storage.results.search_terms import OTHER, built_in_ops, case_has, search_conditions
from opsuite.cases.case import COMMON_KEYS, suggest
from opsuite.errors import InputError
from opsuite.ops import OPS
from opsuite.spec.schema import brief

Narrowable = TypeVar("Narrowable", bound=Select[*tuple[Any, ...]])


class Standing(StrEnum):
    """A series' current status, worst first. A slower series also has the status of its latest outcome."""

    FAILING = "failing"
    SLOWER = "slower"
    KNOWN = "known"
    NOT_RUN = "not_run"
    TIMED = "timed"
    PASSING = "passing"


OUTCOMES_OF: dict[Standing, tuple[Outcome, ...]] = {
    Standing.FAILING: WRONG,
    Standing.KNOWN: (Outcome.KNOWN,),
    Standing.NOT_RUN: NOT_RUN,
    Standing.TIMED: (Outcome.TIMED,),
    Standing.PASSING: CORRECT,
}


@dataclass
class SeriesFilter:
    q: Annotated[
        BenchmarkName | None,
        Query(description="Words of the case's name, or a shape, dtype, backend, device or track. All must match."),
    ] = None
    op: BenchmarkName | None = None
    family: Annotated[Name | None, Query(description=f"A family of built-in ops, such as `conv`, or `{OTHER}`.")] = None
    status: Standing | None = None
    dtype: Name | None = None
    layout: Name | None = None
    backend: Name | None = None
    device: Name | None = None
    track: Name | None = None
    alert: Annotated[int | None, Query(ge=0, le=MAX_ID, description="Only the series of this alert.")] = None

    def __post_init__(self) -> None:
        for key in ("dtype", "layout"):
            if (value := getattr(self, key)) and value not in COMMON_KEYS[key]:
                raise InputError(key, f"unknown {key} {brief(value)}{suggest(value, COMMON_KEYS[key])}")


def slowdowns() -> Select[ProblemRow]:
    """Select the slowdowns that are ongoing and that nobody has accepted."""
    standing = Alert.state.in_([state for state in AlertState if state.active])
    ongoing = (ProblemRow.symptom == Symptom.SLOWER, ProblemRow.ended_at.is_(None))
    return select(ProblemRow).join(Alert, Alert.id == ProblemRow.alert_id).where(standing, *ongoing)


def narrowed(query: Narrowable, search: SeriesFilter) -> Narrowable:
    """Apply the filter to `query`, which must join series to their cases."""
    exact = {"op": Series.op, "backend": Series.backend, "device": Series.device, "track": Series.track}
    query = query.where(*(column == value for name, column in exact.items() if (value := getattr(search, name))))
    query = query.where(*(case_has(key, value) for key in ("dtype", "layout") if (value := getattr(search, key))))
    query = query.where(*search_conditions(search.q or ""))
    if search.family:
        query = query.where(
            Series.op.not_in(OPS) if search.family == OTHER else Series.op.in_(built_in_ops(search.family))
        )
    if search.status is Standing.SLOWER:
        query = query.where(Series.id.in_(slowdowns().with_only_columns(ProblemRow.series_id)))
    elif search.status:
        query = query.where(Series.latest_outcome.in_(OUTCOMES_OF[search.status]), ~is_retired())
    if search.alert is not None:
        query = query.where(Series.id.in_(select(ProblemRow.series_id).where(ProblemRow.alert_id == search.alert)))
    return query


def list_series(session: Session, search: SeriesFilter, page: PageRequest) -> Page[Series]:
    query = select(Series).join(Series.case).options(contains_eager(Series.case), joinedload(Series.latest))
    return paginate(session, narrowed(query, search), (Series.id,), page)


def latest_results(session: Session, search: SeriesFilter, page: PageRequest) -> Page[ResultRow]:
    query = narrowed(whole_results().join(Series, ResultRow.id == Series.latest_result_id).join(CaseRow), search)
    return paginate(session, query, (ResultRow.series_id,), page)
