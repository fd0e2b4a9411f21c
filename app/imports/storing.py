"""Storing a file's results whole or not at all, and judging them without keeping other writers waiting."""

import hashlib
import json
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.alerts.rejudge import GAP_SECONDS
from app.errors import NotFound
from app.imports.upload import ImportOptions, ParsedFile
from app.rules.names import FILE_LABEL, TRACE_FORMAT, storable
from app.runs.ending import begin_judging, join_suite, judge_part
from app.runs.queries import lock_run
from app.runs.suites import models_of_import
from app.runtime.logs import surviving_failure
from app.runtime.service import Service
from app.storage.db.statements import batches, database_now, hold_lock
from app.storage.db.tables import Run, RunState
from app.storage.results.ingest import Entry
from app.storage.results.models import record_models
from app.storage.results.staging import Staging
from opsuite.cases.case import Catalog
from opsuite.errors import InputError

_LONGEST_FILE_NAME = 200
_one_part_at_a_time = threading.Lock()


class Imported(NamedTuple):
    run: Run
    is_new: bool


@dataclass
class _ImportTotals:
    backends: set[str] = field(default_factory=set)
    commits: set[str | None] = field(default_factory=set)
    calls: Counter[str] = field(default_factory=Counter)  # by case id

    def add(self, entry: Entry) -> None:
        self.backends.add(entry.result.backend)
        self.commits.add(entry.result.env.get("commit"))
        if entry.result.calls:
            self.calls[entry.case.id] = entry.result.calls


def store_import(
    service: Service, reading: ParsedFile, file_format: str, options: ImportOptions, catalog: Catalog, file_name: str
) -> Imported:
    digest = reading.digest
    with service.database.own_connection() as connection:
        staging, summary = Staging(connection), _ImportTotals()
        for batch in batches(reading.entries):
            for entry in batch:
                service.known_issues.annotate(entry.result)
                summary.add(entry)
            staging.add(batch)
        if not staging.count:
            raise InputError("body", "holds no results")
        with service.database.write(connection) as session:
            run = earlier = _earlier_import(session, digest, options, file_format)
            if run is None:
                run = _run_of(summary, file_format, options)
                run.labels = {FILE_LABEL: file_name[:_LONGEST_FILE_NAME]} if file_name else {}
                run.idempotency_key, run.created_at = _idempotency_key(digest, options), database_now(session)
                run.cases_total, run.notes = staging.count, reading.notes
                session.add(run)
                session.flush()
                series_ids = staging.store(session, run)
                record_models(
                    session, run, *models_of_import(session, run, summary.calls, catalog, reading.description)
                )
                begin_judging(session, run, series_ids)
            elif options.suite and not run.suite:
                run = lock_run(session, run.id)
                join_suite(session, run, options.suite, options.suite_revision)
                run.idempotency_key = _idempotency_key(digest, options)
                record_models(
                    session, run, *models_of_import(session, run, summary.calls, catalog, reading.description)
                )
    return Imported(run if run.state.ended else _judge_to_the_end(service, run.id), is_new=earlier is None)


def _earlier_import(session: Session, digest: str, options: ImportOptions, file_format: str) -> Run | None:
    """The run that holds these measurements, under whichever suite. Only a trace's suite chooses its series."""
    nameless = replace(options, suite=None, suite_revision=None)
    hold_lock(session, f"idempotency.{_idempotency_key(digest, nameless)}")  # a retry can overtake its request
    suites = select(Run.suite, Run.suite_revision).filter_by(import_format=file_format, track=options.track).distinct()
    if file_format == TRACE_FORMAT and options.suite and not options.backend:
        suites = suites.where(Run.suite.is_(None) | (Run.suite == options.suite))
    named = [replace(options, suite=suite, suite_revision=revision) for suite, revision in session.execute(suites)]
    for keys in batches([_idempotency_key(digest, each) for each in (options, *named)]):
        if runs := session.scalars(select(Run).where(Run.idempotency_key.in_(keys)).order_by(Run.id)).all():
            return max(runs, key=lambda run: run.suite == options.suite)
    return None


def _idempotency_key(digest: str, options: ImportOptions) -> str:
    """It holds a tab, which no client's Idempotency-Key may."""
    given = {name: str(value) for name, value in asdict(options).items() if value}
    return "import\t" + hashlib.sha256(json.dumps([digest, given], sort_keys=True).encode()).hexdigest()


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


def _run_of(summary: _ImportTotals, file_format: str, options: ImportOptions) -> Run:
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
