"""Alembic revisions. `app.db.migrate` applies them, and writes new ones."""
