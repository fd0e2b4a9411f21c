"""The `opwatch` command. Commands import the service when they run, so that `check` and `--help` start quickly."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from opsuite.cli import check
from opsuite.errors import InputError, RunnerError

cli = typer.Typer(
    help="Track the correctness and speed of GPU ops.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Data = Annotated[Path | None, typer.Option(metavar="DIR", help="Where to keep the data.", show_default=".opwatch")]
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", exists=True, dir_okay=False, help="A Python file of your own kernels. Repeatable."),
]


@contextmanager
def usage_errors() -> Iterator[None]:
    """Turn a user's mistake into one line and exit status 2."""
    try:
        yield
    except (InputError, RunnerError) as error:
        typer.echo(f"error: {error}", err=True)
        raise typer.Exit(2) from None


@cli.command()
def up(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; 0 picks a free one.")] = 8000,
    data: Data = None,
    plugins: Plugins = None,
    first_run: Annotated[bool, typer.Option(help="While there are no runs, queue smoke and known-bugs.")] = True,
) -> None:
    """Run the dashboard, the API and a worker on this machine."""
    from app.embedded.up import run_embedded
    from app.logs import configure_logging
    from app.settings import load_settings

    configure_logging()
    with usage_errors():
        run_embedded(load_settings(data=data), port, plugins or [], first_run)


@cli.command()
def demo(data: Data = None) -> None:
    """Watch a wrong and a slow kernel raise their alerts, with real measurements, on the track `demo`."""
    # Its own program, since it drives a worker and `app` never imports `workers`. -P is as in the supervisor.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "workers.demo", *([f"--data={data}"] if data else [])])


@cli.command()
def token(
    name: Annotated[str | None, typer.Option(help="Who or what the new token is for.")] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="The new token cannot change anything.")] = False,
    show: Annotated[bool, typer.Option("--list", help="List the tokens instead.")] = False,
    revoke: Annotated[int | None, typer.Option(metavar="ID", min=1, max=2**31, help="Revoke a token instead.")] = None,
    data: Data = None,
) -> None:
    """Print a new API token, which also signs a browser in."""
    from app.security.token_command import manage_tokens
    from app.settings import load_settings

    with usage_errors():
        manage_tokens(load_settings(data=data), name=name, read_only=read_only, show=show, revoke=revoke)


cli.command()(check)


def main() -> None:
    cli()
