"""The service: API, pages, database, alerts and the `opwatch` command."""
