"""`python -m opsuite`: the commands that need none of the service's packages."""

import typer

from opsuite.cli import check, explore
from opsuite.repro_command import repro

cli = typer.Typer(add_completion=False, no_args_is_help=True)
cli.command()(check)
cli.command()(explore)
cli.command()(repro)


@cli.callback()
def _commands() -> None:
    """Check and time GPU ops on this machine."""


if __name__ == "__main__":
    cli()
