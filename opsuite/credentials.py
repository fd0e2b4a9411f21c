"""The variables that hold opwatch's own passwords, which users' code has no need of."""

import os

_SECRET = {
    *("OPWATCH_DATABASE_URL", "OPWATCH_BROKER_URL", "OPWATCH_NOTIFY_URLS", "OPWATCH_TOKEN"),
    *("PGPASSWORD", "PGPASSFILE", "POSTGRES_PASSWORD", "REDIS_PASSWORD"),  # libpq's, and those of our Compose file
}


def environ_without_secrets() -> dict[str, str]:
    """For any process that runs kernels, plugins, scripts or builds. Settings are read in either case."""
    return {name: value for name, value in os.environ.items() if name.upper() not in _SECRET}
