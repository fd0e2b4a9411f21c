"""Connections and transactions."""

from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Connection as SQLiteConnection
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from opsuite.errors import InputError

SETTING = "OPWATCH_DATABASE_URL"
SQLITE_WAIT_SECONDS = 600


class Database:
    def __init__(self, url: str) -> None:
        self.engine = _create_engine(url)
        self._writer = self.engine.execution_options(writes=True)
        try:
            self.engine.connect().close()
        except DBAPIError as error:
            cause = str(error.orig).splitlines()[0]
            raise InputError(SETTING, f"cannot open {self.engine.url.database}: {cause}") from None

    def read(self) -> Session:
        """A session for reading, to use in a `with` block. It never waits for a writer."""
        return Session(self.engine)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that commits when the block ends, and stores nothing if it raises."""
        with Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session

    def close(self) -> None:
        self.engine.dispose()


def _create_engine(address: str) -> Engine:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise InputError(SETTING, "is not a URL such as postgresql://user:password@host/opwatch") from None
    # Unbounded overflow: the server's thread pool is the bound, and a request never waits for another's connection.
    options: dict[str, Any] = {"json_serializer": _dump_json, "json_deserializer": from_json, "max_overflow": -1}
    match url.get_backend_name():
        case "sqlite" if url.database not in (None, "", ":memory:"):
            engine = create_engine(url, connect_args={"timeout": SQLITE_WAIT_SECONDS}, **options)
            event.listen(engine, "connect", _prepare_sqlite)
            event.listen(engine, "begin", _begin_sqlite)
            return engine
        case "postgresql" | "postgres":
            try:
                return create_engine(url.set(drivername="postgresql+psycopg"), pool_pre_ping=True, **options)
            except ImportError:
                raise InputError(SETTING, "PostgreSQL needs psycopg: install opwatch[postgres]") from None
        case _:
            raise InputError(SETTING, "must name a PostgreSQL database or an SQLite file")


def _dump_json(value: object) -> str:
    return to_json(value, inf_nan_mode="null").decode()


def _prepare_sqlite(connection: SQLiteConnection, _record: object) -> None:
    connection.isolation_level = None  # _begin_sqlite begins transactions, not the driver
    for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A transaction that reads and then writes fails with "database is locked", whatever the timeout, if another wrote
    # in between. Writers that take the lock first wait their turn instead.
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")
