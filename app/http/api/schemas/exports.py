"""What an export holds: the API's own records for JSON, and the columns that CSV takes from them."""

from collections.abc import Callable, Iterator, Sequence

from sqlalchemy.orm import Session

from app.compare.comparison import named
from app.compare.rules.judging import ComparedPair
from app.http.api.schemas.compare import PairOut
from app.http.api.schemas.results import ResultOut
from app.http.downloads import Columns, FileFormat
from app.storage.db.database import Database
from app.storage.db.paging import Page, PageRequest
from app.storage.db.statements import batches
from app.storage.db.tables import ResultRow
from app.storage.db.tables.results import MEASURED
from opsuite.results import Json

BATCH = 1000


def _columns(*paths: str) -> Columns:
    return {path.replace(".", "_"): path for path in paths}


RESULT_COLUMNS = _columns(
    *("name", "backend", "variant", "device", "on_cpu", "track", "measured_at", "status", "outcome", "median_s"),
    *("timing.low_s", "timing.high_s", "throughput.tflops", "throughput.gbps", "throughput.roofline_share"),
    *("disturbed", "error_share", "faults", "reason", "ran", "case", "env", "id", "run_id", "series_id"),
    *("excluded", "timing.method", "fingerprint.inputs", "fingerprint.output", "fingerprint.deterministic"),
    *("baseline", *MEASURED, "speedup"),
    "fingerprint.batch_invariant",
)
_OF_A_SIDE = ("backend", "device", "on_cpu", "outcome", "median_s", "disturbed", "result_id")
PAIR_COLUMNS = _columns(
    *("name", "variant", "verdict", "ratio", "noise_ratio", "noise_basis"),
    *(f"{side}.{field}" for side in ("base", "head") for field in _OF_A_SIDE),
    *("case", "base.method", "head.method", "output_change"),
    *(f"{side}.{field}" for side in ("base", "head") for field in ("run_id", "measured_at", "commit")),
    *(f"{side}.{field}" for side in ("base", "head") for field in (*MEASURED, "speedup")),
    "causes",
)


def result_records(
    database: Database,
    read: Callable[[Session, PageRequest], Page[ResultRow]],
    file_format: FileFormat,
    convert: Callable[[ResultRow], ResultOut] = ResultOut.of,
) -> Iterator[list[Json]]:
    """Yield the records in batches. Each batch has its own session, so that a slow download holds no connection."""
    cursor = None
    while True:
        with database.read() as session:
            page = read(session, PageRequest(BATCH, cursor))
            records = [convert(row).model_dump(mode="json") | _for_readers(row, file_format) for row in page.items]
        yield records
        if not (cursor := page.next):
            return


def pair_records(database: Database, rows: Sequence[ComparedPair]) -> Iterator[list[Json]]:
    for batch in batches(rows, BATCH):
        with database.read() as session:
            records = [PairOut.of(item).model_dump(mode="json") for item in named(session, batch)]
        yield records


def _for_readers(row: ResultRow, file_format: FileFormat) -> Json:
    """Return the extra columns of a CSV. JSON omits them, so that its records stay exactly those of the API."""
    series = row.series
    words = {"name": series.case.label, "track": series.track, "on_cpu": series.on_cpu, "speedup": row.speedup}
    return words if file_format is FileFormat.CSV else {}
