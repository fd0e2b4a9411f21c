"""`python -m workers.demo`: the program that `opwatch demo` becomes."""

from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from app.runtime.service import migrate_database, open_service
from app.settings import load_settings
from opsuite.commands.check import usage_errors
from workers.demo.story import tell


def main(data: Path | None = None) -> None:
    with usage_errors(), TemporaryDirectory(prefix="opwatch-demo-") as folder:
        # Its worker is called directly, so no message needs to leave this process.
        settings = load_settings(data=data, worker_name="opwatch-demo", broker_url="memory://")
        with open_service(settings) as service:
            migrate_database(service.database)
            tell(service, Path(folder))
    option = f" --data {data}" if data else ""
    typer.echo(f"\nFor the alerts and their charts, open /alerts?track=demo in `opwatch up{option}`.")


if __name__ == "__main__":
    typer.run(main)
