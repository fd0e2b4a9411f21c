"""The `opwatch` command. Commands import the service when they run, so that `check` and `--help` start quickly."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli.client.commands import delete, import_files, run
from app.cli.client.suite_commands import suite
from app.cli.upgrades.commands import bisect, compare, gate, upgrade
from opsuite.commands.check import check, explore, usage_errors
from opsuite.commands.repro import repro
from opsuite.commands.verify import verify
from opsuite.version import __version__

cli = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

Data = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The folder for SQLite's files.", show_default=".opwatch")
]
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", exists=True, dir_okay=False, help="A Python file with your kernels. Repeatable."),
]
Pythons = Annotated[
    list[str] | None,
    typer.Option("--env", metavar="NAME=PYTHON", help="Another Python environment that runs can use. Repeatable."),
]


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"opwatch {__version__}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Track the correctness and speed of GPU ops."""


@cli.command()
def up(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on, or 0 for any.")] = 8000,
    data: Data = None,
    plugins: Plugins = None,
    pythons: Pythons = None,
    first_run: Annotated[bool, typer.Option(help="Start small first runs when the database is new.")] = True,
) -> None:
    """Run a server on 127.0.0.1, and a worker for each GPU of this machine."""
    from app.cli.up import run_embedded
    from app.node.settings import parse_pythons
    from app.runtime.logs import configure_logging
    from app.settings import load_settings

    configure_logging()
    with usage_errors():
        settings = load_settings(data=data, host="127.0.0.1")
        run_embedded(settings, port, plugins or [], parse_pythons(pythons or []), first_run)


@cli.command()
def serve(
    host: Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on, or 0 for any.")] = 8000,
    data: Data = None,
) -> None:
    """Run a fleet's server: the dashboard, the API, schedules and notifications."""
    from app.http.server import serving
    from app.runtime.logs import configure_logging
    from app.settings import load_settings

    configure_logging()
    with usage_errors():
        serving.serve(load_settings(data=data, host=host), port)


@cli.command()
def worker(plugins: Plugins = None, pythons: Pythons = None, data: Data = None) -> None:
    """Run a fleet's worker for each visible GPU, or one worker if there is no GPU."""
    from app.node.settings import parse_pythons
    from app.node.worker_pool import run_workers
    from app.runtime.logs import configure_logging
    from app.runtime.service import open_service, require_current_schema
    from app.settings import load_settings

    configure_logging()
    with usage_errors():
        named = parse_pythons(pythons or [])
        with open_service(load_settings(data=data)) as service:
            require_current_schema(service.database)
            run_workers(service, plugins or [], named)


@cli.command()
def migrate(data: Data = None) -> None:
    """Create the database's tables, or bring them up to this version."""
    from app.runtime.service import migrate_database, open_service
    from app.settings import load_settings

    with usage_errors(), open_service(load_settings(data=data)) as service:
        migrate_database(service.database)
    typer.echo("The database is up to date.")


@cli.command()
def doctor(plugins: Plugins = None, pythons: Pythons = None, data: Data = None) -> None:
    """Check this machine, and say how to fix each problem. Exits with 1 if something is broken."""
    from app.cli.doctor import report
    from app.node.settings import parse_pythons
    from app.settings import load_settings

    with usage_errors():
        sound = report(load_settings(data=data), plugins or [], parse_pythons(pythons or []))
    raise typer.Exit(0 if sound else 1)


@cli.command()
def demo(data: Data = None) -> None:
    """Measure a wrong kernel and a slow one on the track `demo`, and print their alerts."""
    # The demo is a separate program, since it drives a worker and `app` never imports `workers`. -P keeps the working
    # folder from shadowing our packages.
    os.execv(
        sys.executable,
        [sys.executable, "-P", "-m", "opwatch.launcher", "workers.demo", *([f"--data={data}"] if data else [])],
    )


@cli.command()
def token(
    name: Annotated[str | None, typer.Option(help="Who the new token is for.")] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Make a token that can only read.")] = False,
    show: Annotated[bool, typer.Option("--list", help="List the tokens instead.")] = False,
    revoke: Annotated[int | None, typer.Option(metavar="ID", min=1, max=2**31, help="Revoke a token instead.")] = None,
    data: Data = None,
) -> None:
    """Print a new API token, which also signs a browser in."""
    from app.cli.tokens import manage_tokens
    from app.settings import load_settings

    with usage_errors():
        manage_tokens(load_settings(data=data), name=name, read_only=read_only, show=show, revoke=revoke)


@cli.command()
def capture(
    trace: Annotated[Path, typer.Argument(help="A PyTorch profiler trace with shapes, plain or gzipped.")],
    out: Annotated[Path, typer.Option(help="The suite file to write.")],
) -> None:
    """Turn a profiler trace into a suite, and say how much of its GPU time the suite covers."""
    from app.imports.traces.suite import write_suite_of

    with usage_errors():
        typer.echo(f"{out}: {write_suite_of(trace, out)}")


cli.command()(run)
cli.command("import")(import_files)
cli.command()(delete)
cli.add_typer(suite, name="suite")
cli.command()(check)
cli.command()(explore)
cli.command()(verify)
cli.command()(repro)
cli.command()(gate)
cli.command()(compare)
cli.command()(upgrade)
cli.command()(bisect)


def main() -> None:
    cli()
