"""Cases as the database holds them, whether an op's or another tool's benchmark."""

import json
from collections.abc import Iterable

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.rules.names import storable
from app.rules.outcomes import op_of
from app.storage.db.statements import batches, insert_missing
from app.storage.db.tables import CaseRow
from opsuite.cases.case import DRAWN, Case, case_id
from opsuite.results import Json


def row_of_case(case: Case) -> CaseRow:
    # DRAWN describes one request, not the case.
    source = storable(case.source) if case.source and case.source != DRAWN else None
    return CaseRow(id=case.id, label=case.label, canonical=case.canonical, source=source)


def row_of_foreign_case(canonical: Json) -> CaseRow:
    """Make the row of a case whose schema is unknown here: a benchmark, or an op of a plugin that no worker has."""
    keys = canonical["params"] if "benchmark" in canonical else {k: v for k, v in canonical.items() if k != "op"}
    words = [f"{key}={_spell(value)}" for key, value in keys.items()]
    return CaseRow(id=case_id(canonical), label=storable(" ".join([op_of(canonical), *words])), canonical=canonical)


def store_cases(session: Session, cases: Iterable[CaseRow]) -> None:
    insert_missing(session, CaseRow, case_columns(cases))


def store_requested_cases(session: Session, cases: Iterable[Case]) -> None:
    """Store the cases, and update the `source` of those that are stored already."""
    rows = list(map(row_of_case, cases))
    store_cases(session, rows)
    sources = {row.id: row.source for row in rows if row.source}
    for ids in batches(sorted(sources)):
        stored = session.execute(select(CaseRow.id, CaseRow.source).where(CaseRow.id.in_(ids)))
        if changed := sorted(key for key, source in stored if source != sources[key]):
            session.execute(update(CaseRow), [{"id": key, "source": sources[key]} for key in changed])


def case_columns(cases: Iterable[CaseRow]) -> list[Json]:
    """Return the columns of each distinct case, sorted by id."""
    by_id = {case.id: case for case in cases}
    return [
        {"id": c.id, "label": c.label, "canonical": c.canonical, "source": c.source} for _, c in sorted(by_id.items())
    ]


def load_cases(session: Session, ids: list[str]) -> list[CaseRow]:
    found = {case.id: case for case in session.scalars(select(CaseRow).where(CaseRow.id.in_(ids)))}
    return [found[key] for key in ids]


def _spell(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)
