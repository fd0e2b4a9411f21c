"""python -m benchmarks.scale --help"""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Annotated

import psycopg
import typer

from app.runtime.service import tune_gc
from app.storage.db.database import Database
from benchmarks.scale.comparing import measure_comparing
from benchmarks.scale.fleet import add_fleet
from benchmarks.scale.history import generate
from benchmarks.scale.pages import PAGES, ROUNDS, measure_against_overview, measure_pages
from benchmarks.scale.processes import serving
from benchmarks.scale.scheduling import measure_scheduling
from benchmarks.scale.sqlite_readers import measure_sqlite
from benchmarks.scale.storing import measure_detection, measure_storing

MILLIONS = (1, 10)

Postgres = Annotated[str, typer.Argument(help="A scratch server, as postgresql://SUPERUSER@127.0.0.1:PORT.")]

cli = typer.Typer(help="Measure the service on generated data.", add_completion=False, no_args_is_help=True)


@cli.command("generate")
def generate_histories(postgres: Postgres) -> None:
    """Replace the databases opwatch_scale_1m and opwatch_scale_10m, which `reads` and `writes` use."""
    for millions in MILLIONS:
        with closing(Database(_new_database(postgres, f"{millions}m"))) as database:
            generate(database, millions * 10**6)
            with database.write() as session:
                add_fleet(session)


@cli.command()
def reads(postgres: Postgres) -> None:
    """Pages, the server's memory and comparing, at 1 and then 10 million results."""
    with _histories(postgres) as databases, ExitStack() as stack:
        urls = [database.engine.url.render_as_string(hide_password=False) for database in databases.values()]
        servers = [stack.enter_context(serving("serve", database_url=url)) for url in urls]
        measure_pages(*servers)
        for (name, database), server in zip(databases.items(), servers, strict=True):
            measure_comparing(name, database, server)


@cli.command()
def pages(
    postgres: Postgres,
    only: Annotated[list[str] | None, typer.Option(help="The name of one page. It may be repeated.")] = None,
    rounds: int = ROUNDS,
) -> None:
    """Every page at 10 million results, as a multiple of the overview's time."""
    with serving("serve", database_url=f"{postgres}/opwatch_scale_10m") as server:
        measure_against_overview(server, only or PAGES, rounds)


@cli.command()
def writes(postgres: Postgres) -> None:
    """Storing a run and detection over it, at 1 and then 10 million results."""
    with _histories(postgres) as databases:
        for name, database in databases.items():
            measure_storing(name, database)
        measure_detection(databases)


@cli.command()
def scheduling(postgres: Postgres, redis: Annotated[str, typer.Argument(help="A scratch server's URL.")]) -> None:
    """How busy 50 workers stay. Replaces the database opwatch_scale_fleet."""
    measure_scheduling(_new_database(postgres, "fleet"), redis)


@cli.command()
def sqlite() -> None:
    """A million results in SQLite, read while a worker writes."""
    measure_sqlite()


def _new_database(postgres: str, suffix: str) -> str:
    with psycopg.connect(f"{postgres}/postgres", autocommit=True) as connection:
        connection.execute(f"DROP DATABASE IF EXISTS opwatch_scale_{suffix}")
        connection.execute(f"CREATE DATABASE opwatch_scale_{suffix}")
    return f"{postgres}/opwatch_scale_{suffix}"


@contextmanager
def _histories(postgres: str) -> Iterator[dict[str, Database]]:
    with ExitStack() as stack:
        urls = {f"{millions} million": f"{postgres}/opwatch_scale_{millions}m" for millions in MILLIONS}
        yield {name: stack.enter_context(closing(Database(url))) for name, url in urls.items()}


if __name__ == "__main__":
    tune_gc()  # as servers and workers do
    cli()
