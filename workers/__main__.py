"""`python -m workers`: the process that `opwatch up` starts."""

import os
import threading
import warnings
from typing import Annotated

import typer

from app.cli import Plugins, usage_errors
from app.logs import configure_logging
from app.service import open_service
from app.settings import load_settings
from workers.consumer import consume


def main(
    plugins: Plugins = None,
    supervised: Annotated[bool, typer.Option("--supervised", help="Exit at once when standard input closes.")] = False,
) -> None:
    configure_logging()
    # Celery warns root about pickled messages, which we never accept.
    warnings.filterwarnings("ignore", message="(?s).*superuser privileges")
    if supervised:
        threading.Thread(target=_exit_with_supervisor, daemon=True).start()
    with usage_errors(), open_service(load_settings()) as service:
        consume(service, plugins or [])


def _exit_with_supervisor() -> None:
    """The pipe closes however the supervisor ends, even by SIGKILL. Every write is a transaction, so none is torn."""
    while os.read(0, 1024):
        pass
    os._exit(0)


if __name__ == "__main__":
    typer.run(main)
