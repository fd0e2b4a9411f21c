"""What a server or worker process opens once and shares among its threads."""

import gc
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy.exc import DBAPIError

from app.runtime.broker import Broker
from app.settings import Settings
from app.storage.db.database import SETTING, Database, SchemaChanged, cannot_store, cause_of, make_private
from app.storage.db.migrate import alembic_config, upgrade
from app.storage.results.days import summarise_missing
from opsuite.errors import InputError
from opsuite.known_issues import KnownIssues


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    broker: Broker
    known_issues: KnownIssues


@contextmanager
def open_service(settings: Settings) -> Iterator[Service]:
    known_issues = KnownIssues.load(settings.known_issues)
    if not (settings.database_url and settings.broker_url):
        make_data_folder(settings)
    if not settings.broker_url:
        make_private(settings.embedded_broker)
    with (
        closing(Database(settings.database_url or f"sqlite:///{settings.embedded_database}")) as database,
        closing(Broker(settings.broker_url or f"sqla+sqlite:///{settings.embedded_broker}")) as broker,
    ):
        try:
            yield Service(settings, database, broker, known_issues)
        except SchemaChanged as change:
            raise InputError(SETTING, str(change)) from None
        except DBAPIError as error:
            if not cannot_store(error):
                raise
            raise InputError(SETTING, f"the database cannot be written: {cause_of(error)}") from None


def tune_gc() -> None:
    """Make the garbage collector run less often. Call it once the imports are done."""
    gc.freeze()  # or full collections walk every imported module, and stall one request in ten
    gc.set_threshold(5000)  # at the usual 700 a comparison spends a quarter of its time here; at 50,000 pages stall


def migrate_database(database: Database) -> None:
    """Bring the tables up to this version, and rebuild any daily summaries that a migration dropped."""
    upgrade(database)
    summarise_missing(database)


def require_current_schema(database: Database) -> None:
    """Set up an empty database. One with data is left to `opwatch migrate`, so that a backup can come first."""
    if _revision(database) is None:
        upgrade(database)
    if lag := schema_lag(database):
        raise lag
    database.revision = _revision(database)


def schema_lag(database: Database) -> InputError | None:
    with database.read() as session:
        newest_first = [s.revision for s in ScriptDirectory.from_config(alembic_config(session)).walk_revisions()]
    revision = _revision(database)
    if revision == newest_first[0]:
        return None
    if revision is None or revision in newest_first:
        return InputError(SETTING, "the database's tables are out of date; run `opwatch migrate`")
    return InputError(SETTING, "a newer opwatch wrote this database; upgrade opwatch on this node")


def _revision(database: Database) -> str | None:
    with database.read() as session:
        return MigrationContext.configure(session.connection()).get_current_revision()


def make_data_folder(settings: Settings) -> None:
    """Create the data folder, and make our files private.

    The folder is made private too, unless it holds other files.
    """
    try:
        settings.data.mkdir(0o700, parents=True, exist_ok=True)
        held = list(settings.data.iterdir())
    except OSError as error:
        raise InputError("--data", f"cannot keep data in {settings.data}: {error.strerror}") from None
    stems = (settings.embedded_database.name, settings.embedded_broker.name, settings.up_lock.name)
    ours = [path for path in held if path.name.startswith(stems)]
    for path in [*ours, settings.data] if ours == held else ours:
        make_private(path)
