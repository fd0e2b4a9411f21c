"""`python -m app.node.health`: a worker container's health check. Unlike `opwatch doctor`, it leaves the GPUs alone."""

import socket
import sys

from app.runtime.service import open_service
from app.settings import load_settings
from app.storage import fleet
from opsuite.commands.check import usage_errors


def main() -> None:
    with usage_errors(), open_service(load_settings()) as service, service.database.read() as session:
        hosts = {worker.host for worker in fleet.live_workers(session)}
    if socket.gethostname() not in hosts:
        sys.exit("No worker on this host is alive.")


if __name__ == "__main__":
    main()
