"""Runs to compare or delete, with what tells one night's from the next."""

from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Text, cast, func, or_, select
from sqlalchemy.orm import Session, aliased

from app.compare.sides import is_run_number
from app.http.web.queries.runs import devices_of
from app.rules.names import SUITE_LABEL
from app.storage.db.columns import MAX_ID
from app.storage.db.tables import Environment, ResultRow, Run, Series
from app.storage.results.search_terms import MOST_TERMS

MOST_OFFERED = 100

# An import may be stored long after it was measured, so a run is dated by its first result.
_MEASURED_AT = func.coalesce(ResultRow.measured_at, Run.created_at)


class RunChoice(NamedTuple):
    run: Run
    measured_at: datetime
    commit: str | None
    devices: list[str]


class RunChoices(NamedTuple):
    found: list[RunChoice]  # the newest first
    has_more: bool
    chosen: list[RunChoice]  # those that are being compared but were not found


def run_choices(session: Session, text: str | None, chosen_ids: Collection[int]) -> RunChoices:
    matches = read_runs(session, *map(_matches, (text or "").split()[:MOST_TERMS]), most=MOST_OFFERED + 1)
    found = matches[:MOST_OFFERED]
    missing = set(chosen_ids) - {choice.run.id for choice in found}
    return RunChoices(found, len(matches) > len(found), read_runs(session, Run.id.in_(missing), most=len(missing)))


def read_runs(session: Session, *where: ColumnElement[bool], most: int) -> list[RunChoice]:
    """The newest first. A run's first result stands for the rest, which would take too long to read."""
    each = aliased(ResultRow)
    first = select(each.id).where(each.run_id == Run.id).order_by(each.position, each.id).limit(1).correlate(Run)
    query: Any = select(Run, _MEASURED_AT, Environment.facts).select_from(Run)
    query = query.outerjoin(ResultRow, ResultRow.id == first.scalar_subquery()).outerjoin(ResultRow.environment)
    rows = session.execute(query.outerjoin(ResultRow.series).where(*where).order_by(Run.id.desc()).limit(most)).all()
    devices = devices_of(session, [row[0] for row in rows])
    return [RunChoice(run, at, run.commit or (facts or {}).get("commit"), devices[run.id]) for run, at, facts in rows]


def _matches(word: str) -> ColumnElement[bool]:
    """A run's number, its day or month in UTC, the start of its commit, or part of any name that it shows."""
    number = word.removeprefix("#")
    names = (Run.suite, Run.labels[SUITE_LABEL].as_string(), Run.backend, Run.track, Run.import_format)
    return or_(
        *([Run.id == int(number)] if is_run_number(number) and int(number) <= MAX_ID else []),
        *([] if number.isdigit() else [Series.device.icontains(word, autoescape=True)]),
        *_measured_in(word),
        Run.commit.istartswith(word, autoescape=True),
        cast(Environment.facts, Text).icontains(f'"commit":"{word}', autoescape=True),
        *(name.icontains(word, autoescape=True) for name in names),
    )


def _measured_in(word: str) -> list[ColumnElement[bool]]:
    """Empty unless the word is a day such as 2026-12-07, or a month such as 2026-12."""
    for pattern, length in (("%Y-%m-%d", timedelta(days=1)), ("%Y-%m", timedelta(days=31))):
        with suppress(ValueError, OverflowError):
            start = datetime.strptime(word, pattern).replace(tzinfo=UTC)
            end = start + length if length.days == 1 else (start + length).replace(day=1)
            return [(start <= _MEASURED_AT) & (end > _MEASURED_AT)]
    return []
