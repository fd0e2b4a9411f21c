"""Upgrade a database's schema. As a script, write the revision that app/storage/db/tables now needs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import text
from sqlalchemy.orm import Session

import migrations
from app.storage.db.database import APPLICATION, MIGRATION_LOCK, SETTING, Database
from app.storage.db.statements import hold_lock, is_postgresql
from opsuite.errors import InputError


def alembic_config(session: Session) -> Config:
    config = Config(attributes={"connection": session.connection()})
    config.set_main_option("script_location", str(Path(migrations.__file__).parent).replace("%", "%%"))
    return config


def upgrade(database: Database, revision: str = "head") -> None:
    with _without_foreign_keys(database) as session:
        hold_lock(session, MIGRATION_LOCK)
        if is_postgresql(session):  # a migration may compute for long, and under this name it is never ended as frozen
            session.execute(text(f"SET LOCAL application_name = '{APPLICATION} migrate'"))
        try:
            command.upgrade(alembic_config(session), revision)
        except CommandError as error:
            raise InputError(SETTING, f"a newer opwatch, or another program, wrote this database: {error}") from None


@contextmanager
def _without_foreign_keys(database: Database) -> Iterator[Session]:
    """Open a transaction with SQLite's foreign keys off, since SQLite alters a table by copying and dropping it."""
    if database.engine.dialect.name != "sqlite":
        with database.write() as session:
            yield session
        return
    with database.engine.connect().execution_options(writes=True) as connection:
        connection.detach()  # so that no later transaction gets it
        connection.connection.cursor().execute("PRAGMA foreign_keys = OFF")
        with Session(connection) as session, session.begin():
            yield session


def write_revision(message: str) -> None:
    with TemporaryDirectory() as folder:
        database = Database(f"sqlite:///{folder}/head.db")
        upgrade(database)
        with database.write() as session:
            config = alembic_config(session)
            number = int(ScriptDirectory.from_config(config).get_current_head() or 0) + 1
            command.revision(config, message, autogenerate=True, rev_id=f"{number:04}")


if __name__ == "__main__":
    write_revision(sys.argv[1])
