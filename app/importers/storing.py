"""Storing a file's results whole or not at all, and judging them without keeping other writers waiting."""

import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import select

from app.alerts.rejudge import GAP_SECONDS
from app.db.statements import batches, database_now, hold_lock
from app.db.tables import Run, RunState
from app.errors import NotFound
from app.importers.upload import ImportOptions, ParsedFile
from app.logs import surviving_failure
from app.results.ingest import Entry
from app.results.models import record_models
from app.results.staging import Staging
from app.rules.names import storable
from app.runs.ending import begin_judging, judge_part
from app.runs.queries import lock_run
from app.runs.suites import models_of_import
from app.service import Service
from opsuite.cases import Catalog
from opsuite.errors import InputError

_one_part_at_a_time = threading.Lock()


class Imported(NamedTuple):
    run: Run
    is_new: bool


@dataclass
class _Summary:
    backends: set[str] = field(default_factory=set)
    commits: set[str | None] = field(default_factory=set)
    calls: Counter[str] = field(default_factory=Counter)  # by case id

    def add(self, entry: Entry) -> None:
        self.backends.add(entry.result.backend)
        self.commits.add(entry.result.env.get("commit"))
        if entry.result.calls:
            self.calls[entry.case.id] = entry.result.calls


def store_import(
    service: Service, reading: ParsedFile, file_format: str, options: ImportOptions, key: str, catalog: Catalog
) -> Imported:
    with service.database.own_connection() as connection:
        staging, summary = Staging(connection), _Summary()
        for batch in batches(reading.entries):
            for entry in batch:
                service.known_issues.annotate(entry.result)
                summary.add(entry)
            staging.add(batch)
        if not staging.count:
            raise InputError("body", "holds no results")
        with service.database.write(connection) as session:
            hold_lock(session, f"idempotency.{key}")  # a retry can overtake the request that it repeats
            run = earlier = session.scalar(select(Run).where(Run.idempotency_key == key))
            if run is None:
                run = _run_of(summary, file_format, options)
                run.idempotency_key, run.created_at = key, database_now(session)
                run.cases_total, run.notes = staging.count, reading.notes
                session.add(run)
                session.flush()
                series_ids = staging.store(session, run)
                suite, models = models_of_import(session, run, summary.calls, catalog, reading.description)
                record_models(session, run, suite, models)
                begin_judging(session, run, series_ids)
    return Imported(run if run.state.ended else _judge_to_the_end(service, run.id), is_new=earlier is None)


def finish_imports(service: Service) -> None:
    """Any server goes on with a large import, since the one that stored it may have died or frozen."""
    with service.database.read() as session:
        unfinished = select(Run.id).where(Run.state == RunState.RUNNING, Run.import_format.is_not(None))
        run_ids = session.scalars(unfinished.order_by(Run.id)).all()
    for run_id in run_ids:
        with surviving_failure(f"judging of import {run_id}"), suppress(NotFound):  # it was deleted meanwhile
            _judge_to_the_end(service, run_id)


def _judge_to_the_end(service: Service, run_id: int) -> Run:
    while True:
        with _one_part_at_a_time:
            time.sleep(GAP_SECONDS)
            with service.database.write() as session:
                run = lock_run(session, run_id)
                if not run.state.ended:
                    judge_part(session, run)
        if run.state.ended:
            return run


def _run_of(summary: _Summary, file_format: str, options: ImportOptions) -> Run:
    backend, commit = (next(iter(seen)) if len(seen) == 1 else None for seen in (summary.backends, summary.commits))
    return Run(
        state=RunState.RUNNING,
        suite=options.suite,
        suite_revision=options.suite_revision,
        import_format=file_format,
        backend=backend,
        track=options.track,
        device=options.device,
        commit=commit and storable(commit),
    )
