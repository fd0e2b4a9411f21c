"""Connections and transactions."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection as SQLiteConnection
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, Engine, column, create_engine, event, func, make_url, select, table, text, update
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from app.storage.db.statements import hold_lock, is_postgresql
from opsuite.errors import InputError

SETTING = "OPWATCH_DATABASE_URL"
SQLITE_WAIT_SECONDS = 600
SQLITE_CACHE_KIB = 16_384  # enough for the histories of a batch of series
APPLICATION = "opwatch"
MIGRATION_LOCK = "migration"

# Without these, a connection whose other end has vanished waits for hours. The URL may set each of them.
_POSTGRESQL_DEFAULTS = {
    "application_name": APPLICATION,
    "connect_timeout": "10",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_SQLITE_CANNOT_STORE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")
_POSTGRESQL_CANNOT_STORE = ("53100", "58030", "25006")  # a full disk, a failing one, and a read-only database
_REVISION = table("alembic_version", column("version_num"))


class SchemaChanged(Exception):
    """A migration has run since this process started, so it no longer knows what a write would mean."""

    def __init__(self) -> None:
        super().__init__("a newer opwatch has migrated the database; upgrade opwatch on this node")


class Database:
    def __init__(self, url: str) -> None:
        self.engine = _create_engine(url)
        self._writer = self.engine.execution_options(writes=True)
        self.revision: str | None = None  # once this is set, writes are refused if the schema has another revision
        self.write_failure: str | None = None  # why the last write failed; it stays set until `probe` succeeds
        try:
            self.engine.connect().close()
        except DBAPIError as error:
            raise InputError(SETTING, f"cannot open {self.engine.url.database}: {cause_of(error)}") from None

    def read(self) -> Session:
        """Open a session for reading, to use in a `with` block. It never waits for a writer."""
        return Session(self.engine)

    @contextmanager
    def own_connection(self) -> Iterator[Connection]:
        """Open a connection outside the pool. It is closed afterwards, which drops its temporary tables."""
        with self._noting_write_failure(), self.engine.connect() as connection:
            connection.detach()
            yield connection

    @contextmanager
    def write(self, connection: Connection | None = None) -> Iterator[Session]:
        """Open a transaction that commits when the block ends, and stores nothing if it raises."""
        writer = connection.execution_options(writes=True) if connection else self._writer
        with self._noting_write_failure(), Session(writer, expire_on_commit=False) as session, session.begin():
            if self.revision:
                hold_lock(session, MIGRATION_LOCK, shared=True)
                self.check_revision(session)
            yield session

    @contextmanager
    def _noting_write_failure(self) -> Iterator[None]:
        try:
            yield
        except SchemaChanged as change:
            self.write_failure = str(change)
            raise
        except DBAPIError as error:
            if cannot_store(error):
                self.write_failure = cause_of(error)
            raise

    def check_revision(self, session: Session) -> None:
        if self.revision and session.scalar(select(_REVISION)) != self.revision:
            raise SchemaChanged

    def probe(self) -> None:
        """Make a write that changes nothing, to learn whether writes succeed."""
        with self.write() as session:
            for change in (_REVISION.c.version_num.concat("?"), func.rtrim(_REVISION.c.version_num, "?")):
                session.execute(update(_REVISION).values(version_num=change))  # SQLite skips an equal value
        self.write_failure = None

    @property
    def identity(self) -> str:
        """A name for the database that is the same however the URL spells the path or the host."""
        with self.read() as session:
            if not is_postgresql(session):
                return str(Path(str(self.engine.url.database)).resolve())
            own = text("SELECT oid || ' ' || datname FROM pg_database WHERE datname = current_database()")
            return str(session.scalar(own))

    def close(self) -> None:
        self.engine.dispose()


def cause_of(error: DBAPIError) -> str:
    return str(error.orig).partition("\n")[0]


def cannot_store(error: DBAPIError) -> bool:
    sqlite_name, state = getattr(error.orig, "sqlite_errorname", ""), getattr(error.orig, "sqlstate", None)
    return sqlite_name.startswith(_SQLITE_CANNOT_STORE) or state in _POSTGRESQL_CANNOT_STORE


def make_private(path: Path) -> None:
    """Deny other accounts access to a file or folder. If it is missing, create it as an empty file."""
    with suppress(OSError):  # whoever opens it next says what is wrong
        if not path.exists():
            path.touch(0o600)
        path.chmod(path.stat().st_mode & ~0o077)


def _create_engine(address: str) -> Engine:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise InputError(SETTING, "is not a URL such as postgresql://user:password@host/opwatch") from None
    # Unbounded overflow: the server's thread pool is the bound, and a request never waits for another's connection.
    options: dict[str, Any] = {"json_serializer": _dump_json, "json_deserializer": from_json, "max_overflow": -1}
    match url.get_backend_name():
        case "sqlite" if url.database not in (None, "", ":memory:"):
            make_private(Path(str(url.database)))  # SQLite gives its journals the same mode
            engine = create_engine(url, connect_args={"timeout": SQLITE_WAIT_SECONDS}, **options)
            event.listen(engine, "connect", _prepare_sqlite)
            event.listen(engine, "begin", _begin_sqlite)
            return engine
        case "postgresql" | "postgres":
            url = url.set(drivername="postgresql+psycopg", query={**_POSTGRESQL_DEFAULTS, **url.query})
            try:
                return create_engine(url, pool_pre_ping=True, **options)
            except ImportError:
                raise InputError(SETTING, "PostgreSQL needs psycopg: install opwatch[postgres]") from None
        case _:
            raise InputError(SETTING, "must name a PostgreSQL database or an SQLite file")


def _dump_json(value: object) -> str:
    return to_json(value, inf_nan_mode="null").decode()


def _prepare_sqlite(connection: SQLiteConnection, _record: object) -> None:
    connection.isolation_level = None  # _begin_sqlite begins transactions, not the driver
    for pragma in (
        "journal_mode = WAL",
        "synchronous = NORMAL",
        "foreign_keys = ON",
        f"cache_size = -{SQLITE_CACHE_KIB}",
    ):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A transaction that reads and then writes fails with "database is locked", whatever the timeout, if another wrote
    # in between. Writers that take the lock first wait their turn instead.
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")
