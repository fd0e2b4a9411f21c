"""Results measured elsewhere. A reader turns a whole file into entries, or refuses it with an InputError."""

from collections.abc import Callable
from dataclasses import replace
from typing import IO, NamedTuple

from sqlalchemy import select

from app.imports.action_benchmark import read_action_benchmark
from app.imports.google_benchmark import read_google_benchmark
from app.imports.nvbench import read_nvbench
from app.imports.opwatch_lines import read_opwatch_lines
from app.imports.pytest_benchmark import read_pytest_benchmark
from app.imports.storing import Imported, store_import
from app.imports.tables import read_csv
from app.imports.torch_profiler import digest_of_trace, results_of_trace
from app.imports.traces.stream import looks_like_trace, unpacked_within
from app.imports.traces.trace import read_trace
from app.imports.upload import HISTORY_FORMAT, OWN_FORMAT, TABLE_FORMAT, ImportOptions, ParsedFile, Setting, Upload
from app.rules.limits import MAX_IMPORT_BYTES
from app.rules.names import TRACE_FORMAT
from app.runtime.service import Service
from app.storage import fleet
from app.storage.db.statements import database_now
from app.storage.db.tables import KeptName
from app.storage.results.queries import revision_used
from opsuite.cases.case import suggest
from opsuite.errors import InputError
from opsuite.spec.schema import brief

READERS: dict[str, Callable[[Upload, Setting], ParsedFile]] = {
    OWN_FORMAT: read_opwatch_lines,
    "nvbench": read_nvbench,
    "google-benchmark": read_google_benchmark,
    "pytest-benchmark": read_pytest_benchmark,
}
# Their files may hold many runs, which they give oldest first.
HISTORY_READERS: dict[str, Callable[[Upload, Setting], list[ParsedFile]]] = {
    TABLE_FORMAT: read_csv,
    HISTORY_FORMAT: read_action_benchmark,
}
AUTO = "auto"
FORMATS = (*READERS, *HISTORY_READERS, TRACE_FORMAT, AUTO)


class Reading(NamedTuple):
    file_format: str
    runs: list[ParsedFile]


def import_file(
    service: Service, file: IO[bytes], file_format: str, options: ImportOptions, name: str = ""
) -> list[Imported]:
    """Results that came before with the same options, their suite apart, give the run that they made then."""
    if file_format not in FORMATS:
        raise InputError("format", f"unknown format {brief(file_format)}{suggest(file_format, FORMATS)}")
    with service.database.read() as session:
        catalog, now = fleet.known_ops(session), database_now(session)
        kept_names = dict(session.execute(select(KeptName.name, KeptName.kept)).all())
        revision_used(session, options.suite, options.suite_revision)
    file_format, runs = read_file(file, file_format, Setting(options, catalog, now, kept_names, name))
    return [
        store_import(service, run, file_format, replace(options, track=options.track or run.track), catalog, name)
        for run in runs
    ]


def read_file(file: IO[bytes], asked: str, setting: Setting) -> Reading:
    if looks_like_trace(file):
        file_format = _settle_format(TRACE_FORMAT, asked, setting.options)
        trace = read_trace(file)
        return Reading(file_format, [replace(results_of_trace(trace, setting), digest=digest_of_trace(trace))])
    upload = Upload(unpacked_within(file, MAX_IMPORT_BYTES))
    if not upload.first_lines or upload.first_lines in (["[]"], ["[", "]"]):
        raise InputError("body", "holds no results")
    if asked == AUTO and upload.apparent_format is None:
        _ = upload.document  # it is no table, so this says where it is not JSON either
    file_format = _settle_format(upload.apparent_format, asked, setting.options)
    if file_format == TRACE_FORMAT:
        raise InputError("body", "is not a PyTorch profiler trace: it has no list named traceEvents")
    if file_format in HISTORY_READERS:
        return Reading(file_format, HISTORY_READERS[file_format](upload, setting))
    return Reading(file_format, [replace(READERS[file_format](upload, setting), digest=upload.digest(file_format))])


def _settle_format(apparent: str | None, asked: str, options: ImportOptions) -> str:
    if asked == AUTO and apparent is None:
        raise InputError("format", f"the file is not recognised as any of {', '.join(FORMATS[:-1])}")
    if apparent and asked not in (AUTO, apparent):
        raise InputError("format", f"the file is in the format {apparent}, not {asked}")
    file_format = apparent or asked
    for option, given in (("column", options.columns), ("unit", options.unit), ("baseline", options.baselines)):
        if given and file_format != TABLE_FORMAT:
            raise InputError(option, f"applies only to CSV, and the file is in the format {file_format}")
    return file_format
