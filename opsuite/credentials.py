"""Keeping opwatch's own passwords out of the environment of users' code."""

import os

_SECRET = {
    *("OPWATCH_DATABASE_URL", "OPWATCH_BROKER_URL", "OPWATCH_NOTIFY_URLS", "OPWATCH_TOKEN"),
    *("PGPASSWORD", "PGPASSFILE", "POSTGRES_PASSWORD", "REDIS_PASSWORD"),  # libpq's, and those of our Compose file
}


def environ_without_secrets() -> dict[str, str]:
    """The environment for a process that runs kernels, plugins, scripts or builds. Names match case-insensitively."""
    return {name: value for name, value in os.environ.items() if name.upper() not in _SECRET}
