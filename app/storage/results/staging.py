"""An import's results, gathered in temporary tables and then stored by a few statements.

Reading a large file takes a minute. No lock is held meanwhile, and no other connection sees any of it. The tables are
dropped with their connection, so a failure or a killed process leaves nothing behind.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Column, Connection, Integer, MetaData, Select, Table, and_, func, insert, literal, select, text
from sqlalchemy.orm import Session

from app.rules.comparable import SeriesKey
from app.storage.db.statements import insert_ignoring, is_postgresql
from app.storage.db.tables import CaseRow, Environment, ResultRow, Run, Series
from app.storage.results.cases import case_columns
from app.storage.results.history import lock_exclusions, refresh_latest
from app.storage.results.ingest import Entry, add_to_totals, environment_rows, result_columns, series_columns

_OF_SERIES = (*SeriesKey._fields, "op", "on_cpu")
_OF_RESULT = [name for name in ResultRow.__table__.c.keys() if name not in ("id", "run_id", "series_id")]  # noqa: SIM118

_temporary = MetaData()


def _table(name: str, *models: Any) -> Table:
    """Define a temporary table with copies of these columns, without keys or indexes."""
    columns = (Column(model.name, model.type, default=model.default and model.default.arg) for model in models)
    return Table(f"staged_{name}", _temporary, *columns, prefixes=["TEMPORARY"])


_CASES = _table("cases", *CaseRow.__table__.c)
_ENVIRONMENTS = _table("environments", *Environment.__table__.c)
_RESULTS = _table(
    "results",
    Column("number", Integer),
    *(Series.__table__.c[name] for name in _OF_SERIES),
    *(ResultRow.__table__.c[name] for name in _OF_RESULT),
)


class Staging:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.count = 0
        self._positions: set[int] = set()
        self._statuses: Counter[str] = Counter()
        self._outcomes: Counter[str] = Counter()
        with connection.begin():
            _temporary.create_all(connection, checkfirst=False)

    def add(self, entries: Sequence[Entry]) -> None:
        environment_ids, environments = environment_rows([entry.result for entry in entries], self.count)
        rows: list[dict[str, Any]] = [
            result_columns(entry) | series_columns(entry) | {"number": number, "environment_id": environment_id}
            for number, (entry, environment_id) in enumerate(zip(entries, environment_ids, strict=True), self.count)
        ]
        with self._connection.begin():
            self._connection.execute(insert(_CASES), case_columns(entry.case for entry in entries))
            self._connection.execute(insert(_ENVIRONMENTS), environments)
            self._connection.execute(insert(_RESULTS), rows)
        self.count += len(entries)
        self._positions.update(entry.position for entry in entries)
        self._statuses.update(row["status"] for row in rows)
        self._outcomes.update(row["outcome"] for row in rows)

    def store(self, session: Session, run: Run) -> list[int]:
        """Add the staged results to a run that this transaction has created, and return the ids of their series.

        The session must use the staging connection. Rows are locked in the same order as in `ingest`, or the two could
        deadlock.
        """
        if is_postgresql(session):  # nothing else tells its planner how large a temporary table is
            session.execute(text(f"ANALYZE {_RESULTS.name}"))
        lock_exclusions(session, shared=True)
        by_id_and_age = *_bytewise(session, [_ENVIRONMENTS.c.id]), _ENVIRONMENTS.c.first_seen
        _copy(session, Environment, select(_ENVIRONMENTS).order_by(*by_id_and_age))
        _copy(session, CaseRow, select(_CASES).order_by(*_bytewise(session, [_CASES.c.id])))

        staged, key = _RESULTS.c, _RESULTS.c[SeriesKey._fields]
        same_series = and_(*(getattr(Series, column.name) == column for column in key), Series.track == run.track)
        last_of_new = select(func.max(staged.number)).where(~select(Series.id).where(same_series).exists())
        new = select(*staged[_OF_SERIES], literal(run.track).label("track"))
        new = new.where(staged.number.in_(last_of_new.group_by(*key).correlate(None)))
        _copy(session, Series, new.order_by(*_bytewise(session, key)))

        series_id = select(Series.id).where(same_series).scalar_subquery().label("series_id")
        results = select(*(staged[name] for name in _OF_RESULT), literal(run.id).label("run_id"), series_id)
        _copy(session, ResultRow, results.order_by(staged.number))

        stored = select(ResultRow.series_id).where(ResultRow.run_id == run.id)
        series_ids = sorted(set(session.connection().scalars(stored)))
        refresh_latest(session, series_ids)
        add_to_totals(session, run, len(self._positions), self._statuses.elements(), self._outcomes.elements())
        return series_ids


def _copy(session: Session, table: Any, rows: Select[Any]) -> None:
    """Insert the selected rows that are not in the table yet. If several have the same key, the first is kept."""
    session.execute(insert_ignoring(session, table).from_select(rows.selected_columns.keys(), rows))


def _bytewise(session: Session, columns: Iterable[Any]) -> list[Any]:
    """Give the columns a bytewise collation, so that the database sorts them as Python does."""
    return [column.collate("C" if is_postgresql(session) else "BINARY") for column in columns]
