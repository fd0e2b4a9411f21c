"""What a server or worker process opens once and shares among its threads."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from app.broker import Broker
from app.db.database import Database
from app.settings import Settings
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
    known_issues = KnownIssues.read(settings.known_issues) if settings.known_issues else KnownIssues()
    if not (settings.database_url and settings.broker_url):
        make_data_folder(settings)
    with (
        closing(Database(settings.database_url or f"sqlite:///{settings.embedded_database}")) as database,
        closing(Broker(settings.broker_url or f"sqla+sqlite:///{settings.embedded_broker}")) as broker,
    ):
        yield Service(settings, database, broker, known_issues)


def make_data_folder(settings: Settings) -> None:
    try:
        settings.data.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError("--data", f"cannot keep data in {settings.data}: {error.strerror}") from None
