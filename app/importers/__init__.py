"""Results measured elsewhere. A reader turns a whole file into entries, or refuses it with an InputError."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from typing import IO, NamedTuple

from sqlalchemy import select

from app import fleet
from app.db.statements import database_now, hold_lock
from app.db.tables import Run, RunState
from app.importers.google_benchmark import read_google_benchmark
from app.importers.nvbench import read_nvbench
from app.importers.opwatch_lines import read_opwatch_lines
from app.importers.pytest_benchmark import read_pytest_benchmark
from app.importers.torch_profiler import digest_of_trace, results_of_trace
from app.importers.upload import OWN_FORMAT, ImportOptions, ParsedFile, Setting, Upload
from app.results.ingest import ingest
from app.results.models import record_models
from app.results.revisions import revision_used
from app.rules.names import storable
from app.runs.ending import end_run
from app.runs.suites import models_of_import
from app.service import Service
from app.traces.stream import FORMAT as TRACE_FORMAT
from app.traces.stream import looks_like_trace
from app.traces.trace import read_trace
from opsuite.cases import suggest
from opsuite.errors import InputError
from opsuite.schema import brief

READERS: dict[str, Callable[[Upload, Setting], ParsedFile]] = {
    OWN_FORMAT: read_opwatch_lines,
    "nvbench": read_nvbench,
    "google-benchmark": read_google_benchmark,
    "pytest-benchmark": read_pytest_benchmark,
}
AUTO = "auto"
FORMATS = (*READERS, TRACE_FORMAT, AUTO)


class Imported(NamedTuple):
    run: Run
    is_new: bool


def import_file(service: Service, file: IO[bytes], file_format: str, options: ImportOptions) -> Imported:
    """A file that came before with the same options gives the run that it made then."""
    if file_format not in FORMATS:
        raise InputError("format", f"unknown format {brief(file_format)}{suggest(file_format, FORMATS)}")
    with service.database.read() as session:
        catalog, now = fleet.known_ops(session), database_now(session)
        revision_used(session, options.suite, options.suite_revision)
    file_format, reading, digest = _read(file, file_format, Setting(options, catalog, now))
    if not reading.entries:
        raise InputError("body", "holds no results")
    options = replace(options, track=options.track or reading.track)
    key = _idempotency_key(digest, options)
    with service.database.write() as session:
        hold_lock(session, f"idempotency.{key}")  # a retry can overtake the request that it repeats
        if earlier := session.scalar(select(Run).where(Run.idempotency_key == key)):
            return Imported(earlier, is_new=False)
        run = _run_of(reading, file_format, options)
        run.idempotency_key, run.created_at = key, database_now(session)
        session.add(run)
        session.flush()
        ingest(session, run, reading.entries, service.known_issues)
        record_models(session, run, *models_of_import(session, run, reading.entries, catalog))
        end_run(session, run)
    return Imported(run, is_new=True)


def _read(file: IO[bytes], asked: str, setting: Setting) -> tuple[str, ParsedFile, str]:
    """The file's format, its results, and a digest of them."""
    if looks_like_trace(file):
        if asked not in (AUTO, TRACE_FORMAT):
            raise InputError("format", f"the file is gzipped or in the format {TRACE_FORMAT}, not {asked}")
        trace = read_trace(file)
        return TRACE_FORMAT, results_of_trace(trace, setting), digest_of_trace(trace)
    upload = Upload(file.read())
    if not upload.text.strip():
        raise InputError("body", "holds no results")
    file_format = _settle_format(upload, asked)
    if file_format == TRACE_FORMAT:
        raise InputError("body", "is no PyTorch profiler trace: it has no list named traceEvents")
    return file_format, READERS[file_format](upload, setting), upload.digest(file_format)


def _settle_format(upload: Upload, asked: str) -> str:
    apparent = upload.apparent_format
    if asked == AUTO and apparent is None:
        _ = upload.document  # where it is not even JSON, the place says more
        raise InputError("format", f"the file has the marks of none of {', '.join(FORMATS[:-1])}")
    if apparent and asked not in (AUTO, apparent):
        raise InputError("format", f"the file is in the format {apparent}, not {asked}")
    return apparent or asked


def _idempotency_key(digest: str, options: ImportOptions) -> str:
    """It holds a tab, which no client's Idempotency-Key may."""
    given = {name: str(value) for name, value in asdict(options).items() if value}
    return "import\t" + hashlib.sha256(json.dumps([digest, given], sort_keys=True).encode()).hexdigest()


def _run_of(reading: ParsedFile, file_format: str, options: ImportOptions) -> Run:
    results = [entry.result for entry in reading.entries]
    commit = _shared(result.env.get("commit") for result in results)
    return Run(
        state=RunState.RUNNING,
        suite=options.suite,
        suite_revision=options.suite_revision,
        import_format=file_format,
        backend=_shared(result.backend for result in results),
        track=options.track,
        device=options.device,
        commit=commit and storable(commit),
        cases_total=len(results),
        notes=reading.notes,
    )


def _shared(values: Iterable[str | None]) -> str | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None
