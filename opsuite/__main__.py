"""`python -m opsuite`: the commands that need none of the service's packages."""

import typer

from opsuite.commands.check import check, explore
from opsuite.commands.repro import repro
from opsuite.commands.verify import verify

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
