"""`python -m opsuite`: the commands that need none of the service's packages."""

import typer

from opsuite.cli import check, explore
from opsuite.repro_command import repro
from opsuite.verify_command import verify

cli = typer.Typer(add_completion=False, no_args_is_help=True)
cli.command()(check)
cli.command()(explore)
cli.command()(verify)
cli.command()(repro)


@cli.callback()
def _commands() -> None:
    """Check and time GPU ops on this machine."""


if __name__ == "__main__":
    cli()
