"""Limits on how much work a request may ask for."""

import math
from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.storage.db.statements import hold_lock
from app.storage.db.tables import Run, RunState
from opsuite.cases.case import Case, Catalog
from opsuite.errors import InputError
from opsuite.numerics.dtypes import DTYPES
from opsuite.spec.op import Op

GIB = 2**30
MAX_CASES_PER_RUN = 10_000
MAX_TENSOR_BYTES = 64 * GIB  # of one case's inputs and outputs together
MAX_QUEUED_RUNS = 200
MAX_TRIES_PER_OP = 10_000
MAX_TRIES_PER_RUN = 100_000  # on each device model
MAX_LINES_PER_IMPORT = 200_000
MAX_RUNS_PER_IMPORT = 10_000


class QueueFull(InputError):
    """Too many runs are queued. The same request may succeed later."""


def check_case_count(cases: object) -> None:
    """Refuse too many cases. This takes them as the user wrote them, so that it can run before any is parsed."""
    if isinstance(cases, list) and len(cases) > MAX_CASES_PER_RUN:
        raise InputError("cases", f"has {len(cases):,} cases; the limit is {MAX_CASES_PER_RUN:,} a run")


def check_tries(ops: int, tries: int) -> None:
    if tries > MAX_TRIES_PER_OP:
        raise InputError("explore.tries", f"is {tries:,}; the limit is {MAX_TRIES_PER_OP:,} an op")
    if ops * tries > MAX_TRIES_PER_RUN:
        problem = f"makes {ops * tries:,} tries of {ops} ops; the limit is {MAX_TRIES_PER_RUN:,} a run"
        raise InputError("explore.tries", problem)


def check_line_count(lines: int) -> None:
    if lines > MAX_LINES_PER_IMPORT:
        raise InputError("body", f"has {lines:,} lines; the limit is {MAX_LINES_PER_IMPORT:,} a file")


def check_tensor_bytes(cases: Sequence[Case], catalog: Catalog) -> None:
    for index, case in enumerate(cases):
        if (size := _tensor_bytes(case, catalog)) > MAX_TENSOR_BYTES:
            problem = f"its tensors take {size:,} bytes; the limit is {MAX_TENSOR_BYTES // GIB} GiB a case"
            raise InputError(f"cases[{index}]", problem)


def check_queue_room(session: Session) -> None:
    """Refuse a new run if the queue is full. Call this in the transaction that adds the run."""
    hold_lock(session, "queue")  # or two requests could both take the last place
    if session.execute(select(func.count()).where(Run.state == RunState.QUEUED)).scalar_one() >= MAX_QUEUED_RUNS:
        raise QueueFull("runs", f"the limit of {MAX_QUEUED_RUNS} queued runs is reached; wait for one, or cancel one")


def _tensor_bytes(case: Case, catalog: Catalog) -> int:
    op, dtype = catalog[case.op], DTYPES[case.dtype]
    if isinstance(op, Op):
        return case.signature(op).bytes_moved(dtype)
    # Only a worker can work out the outputs of a plugin's op.
    return sum(math.prod(shape) for shape in case.shapes.values()) * dtype.storage.itemsize
