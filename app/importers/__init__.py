"""Results measured elsewhere. A reader turns a whole file into entries, or refuses it with an InputError."""

from collections.abc import Callable

from app import fleet
from app.db.portable import database_now
from app.db.tables import Run, RunState
from app.importers.opwatch_lines import read_opwatch_lines
from app.results.ingest import Entry, ingest
from app.runs.ending import end_run
from app.service import Service
from opsuite.cases import Catalog, suggest
from opsuite.errors import InputError
from opsuite.schema import brief

READERS: dict[str, Callable[[bytes, Catalog], list[Entry]]] = {"opwatch": read_opwatch_lines}


def import_file(service: Service, content: bytes, file_format: str, track: str, suite: str | None = None) -> Run:
    if file_format not in READERS:
        raise InputError("format", f"unknown format {brief(file_format)}{suggest(file_format, READERS)}")
    with service.database.read() as session:
        catalog = fleet.known_ops(session)
    entries = READERS[file_format](content, catalog)
    if not entries:
        raise InputError("body", "holds no results")
    backends = {entry.result.backend for entry in entries}
    with service.database.write() as session:
        run = Run(
            state=RunState.RUNNING,
            suite=suite,
            import_format=file_format,
            backend=backends.pop() if len(backends) == 1 else None,
            track=track,
            cases_total=len(entries),
            created_at=database_now(session),
        )
        session.add(run)
        session.flush()
        ingest(session, run, entries, service.known_issues)
        end_run(session, run)
    return run
