"""Tables, transactions, paging and schema upgrades, on SQLite and PostgreSQL."""
