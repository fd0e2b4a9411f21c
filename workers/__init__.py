"""The Celery worker: claim a job, drive the runner, store its results."""
