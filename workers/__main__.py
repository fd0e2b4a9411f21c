"""`python -m workers`: the process that `opwatch worker` and `opwatch up` start for each GPU."""

import os
import threading
import warnings
from pathlib import Path
from typing import Annotated

import typer
from celery.exceptions import CPendingDeprecationWarning

from app.node.gpus import VISIBLE
from app.node.settings import parse_pythons
from app.runtime.logs import configure_logging
from app.runtime.service import open_service, require_current_schema
from app.settings import load_settings
from opsuite.commands.check import usage_errors
from opsuite.runner import Runner
from workers.consumer import consume
from workers.worker import Worker


def main(
    plugins: Annotated[list[Path] | None, typer.Option("--plugin", exists=True, dir_okay=False)] = None,
    pythons: Annotated[list[str] | None, typer.Option("--env", metavar="NAME=PYTHON")] = None,
    gpu: Annotated[str | None, typer.Option(metavar="UUID", help="The only GPU that its runners see.")] = None,
    gpu_only: Annotated[bool, typer.Option("--gpu-only", help="Leave the CPU's backends to another.")] = False,
    supervised: Annotated[bool, typer.Option("--supervised", help="Exit at once when standard input closes.")] = False,
    replacement: Annotated[bool, typer.Option("--replacement", help="Go on without plugins that have broken.")] = False,
) -> None:
    # Celery warns root about pickled messages, which we never accept.
    warnings.filterwarnings("ignore", message="(?s).*superuser privileges")
    warnings.filterwarnings("ignore", category=CPendingDeprecationWarning)  # repeated at each lost connection
    if supervised:
        threading.Thread(target=_exit_with_supervisor, daemon=True).start()
    with usage_errors(), open_service(load_settings()) as service:
        configure_logging(speaker=service.settings.worker_name)
        require_current_schema(service.database)
        paths, env = plugins or [], {VISIBLE: gpu} if gpu else {}
        named = {name: Runner(paths, python, env) for name, python in parse_pythons(pythons or []).items()}
        worker = Worker(service, Runner(paths, env=env), named_runners=named, gpu_uuid=gpu, gpu_only=gpu_only)
        consume(service, worker, require_plugins=not replacement)


def _exit_with_supervisor() -> None:
    """Exit when standard input closes, as it does however the supervisor ends.

    Writes are transactions, so that is safe.
    """
    while os.read(0, 1024):
        pass
    os._exit(0)


if __name__ == "__main__":
    typer.run(main)
