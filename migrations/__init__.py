"""Alembic revisions. `app.storage.db.migrate` applies them, and writes new ones."""
