"""Results measured elsewhere. A reader turns a whole file into entries, or refuses it with an InputError."""

from collections.abc import Callable
from dataclasses import replace
from typing import IO, NamedTuple

from sqlalchemy import select

from app import fleet
from app.db.statements import database_now
from app.db.tables import KeptName
from app.importers.google_benchmark import read_google_benchmark
from app.importers.nvbench import read_nvbench
from app.importers.opwatch_lines import read_opwatch_lines
from app.importers.pytest_benchmark import read_pytest_benchmark
from app.importers.storing import Imported, store_import
from app.importers.torch_profiler import digest_of_trace, results_of_trace
from app.importers.upload import OWN_FORMAT, ImportOptions, ParsedFile, Setting, Upload
from app.results.revisions import revision_used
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


class Reading(NamedTuple):
    file_format: str
    parsed: ParsedFile
    digest: str  # of its results


def import_file(service: Service, file: IO[bytes], file_format: str, options: ImportOptions) -> Imported:
    """A file that came before with the same options, its suite apart, gives the run that it made then."""
    if file_format not in FORMATS:
        raise InputError("format", f"unknown format {brief(file_format)}{suggest(file_format, FORMATS)}")
    with service.database.read() as session:
        catalog, now = fleet.known_ops(session), database_now(session)
        kept_names = dict(session.execute(select(KeptName.name, KeptName.kept)).all())
        revision_used(session, options.suite, options.suite_revision)
    file_format, reading, digest = read_file(file, file_format, Setting(options, catalog, now, kept_names))
    options = replace(options, track=options.track or reading.track)
    return store_import(service, reading, file_format, options, digest, catalog)


def read_file(file: IO[bytes], asked: str, setting: Setting) -> Reading:
    if looks_like_trace(file):
        if asked not in (AUTO, TRACE_FORMAT):
            raise InputError("format", f"the file is gzipped or in the format {TRACE_FORMAT}, not {asked}")
        trace = read_trace(file)
        return Reading(TRACE_FORMAT, results_of_trace(trace, setting), digest_of_trace(trace))
    upload = Upload(file)
    if not upload.first_lines:
        raise InputError("body", "holds no results")
    file_format = _settle_format(upload, asked)
    if file_format == TRACE_FORMAT:
        raise InputError("body", "is not a PyTorch profiler trace: it has no list named traceEvents")
    return Reading(file_format, READERS[file_format](upload, setting), upload.digest(file_format))


def _settle_format(upload: Upload, asked: str) -> str:
    apparent = upload.apparent_format
    if asked == AUTO and apparent is None:
        if isinstance(upload.document, list):  # where it is not even JSON, this says where
            raise InputError("body", "is a JSON list; write one result on each line, with no brackets around them")
        raise InputError("format", f"the file is not recognised as any of {', '.join(FORMATS[:-1])}")
    if apparent and asked not in (AUTO, apparent):
        raise InputError("format", f"the file is in the format {apparent}, not {asked}")
    return apparent or asked
