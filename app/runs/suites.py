"""What a suite's name means on the server, and the suites that a team stores there."""

import tomllib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from app.errors import Conflict, NotFound
from app.rules.names import TRACE_FORMAT, check_suite_name, name_some, storable
from app.runs.limits import MAX_CASES_PER_RUN, check_tensor_bytes
from app.storage.db.paging import Page, PageRequest, paginate
from app.storage.db.statements import database_now, hold_lock, insert_missing
from app.storage.db.tables import Run, Schedule, SuiteFileRow, SuiteRevision
from app.storage.results.queries import find_revision, revision_used
from opsuite.cases.case import UNNAMED, Case, Catalog
from opsuite.cases.filter import check_known
from opsuite.cases.suites import each_in_suite, suite_names, suite_table
from opsuite.cases.suites.model_calls import ModelCalls, models_in
from opsuite.errors import InputError
from opsuite.files import parse_file
from opsuite.results import Json

MAX_SUITES = 500


@dataclass(frozen=True)
class Suite:
    cases: list[Case]
    revision: int | None = None  # of a stored suite
    models: list[ModelCalls] = field(default_factory=list)  # of the whole suite, whatever filters leave of its cases


@dataclass(frozen=True)
class ValidSuite:
    """A suite file that has been validated, and can be stored."""

    name: str
    text: str
    description: str | None
    case_ids: list[str]


def all_suite_names(session: Session) -> list[str]:
    """List the built-in suites, and then the stored ones."""
    return [*suite_names(), *sorted(session.scalars(select(SuiteRevision.name).where(SuiteRevision.current)))]


def read_suite(
    session: Session, name: str, catalog: Catalog, revision: int | None = None, ops: list[str] | None = None
) -> Suite:
    """Read the cases of a built-in or stored suite. Without `revision`, a stored suite's newest is used."""
    stored = revision_used(session, name, revision) or find_revision(session, name)
    if stored is None or stored.name != name:
        check_known("suite", "suite", name, all_suite_names(session))
        table = suite_table(name, catalog, ops)
        cases = list(each_in_suite(table, catalog))
        return Suite(cases, None, models_in(table, cases))
    try:
        table = _table_in(stored.text.encode())
        cases = _cases_in(table, catalog)
        return Suite(cases, stored.revision, models_in(table, cases))
    except InputError as error:  # a plugin's op has changed or gone since
        raise InputError("suite", f"revision {stored.revision} of {name} is no longer valid: {error}") from None


def models_of_import(
    session: Session, run: Run, calls: Counter[str], catalog: Catalog, description: str | None
) -> tuple[str | None, list[ModelCalls]]:
    """Return an import's suite name and models.

    A result holds only the sum of all models' calls, so the models come from the suite if the server knows it.
    """
    name = run.suite and run.suite.split()[0]  # an upload's filters follow its suite's name
    if calls and name and name in all_suite_names(session):
        with suppress(InputError):
            suite = read_suite(session, name, catalog, run.suite_revision)
            if calls.items() <= {case.id: case.calls for case in suite.cases}.items():
                return name, suite.models
    coverage = 1.0 if run.import_format == TRACE_FORMAT else None  # every kernel of a trace is in some result
    return run.suite, [ModelCalls(UNNAMED, description, coverage, calls)] if calls else []


def check_suite_file(name: str, content: bytes, catalog: Catalog) -> ValidSuite:
    check_suite_name(name)
    table = _table_in(content)
    cases = _cases_in(table, catalog)
    check_tensor_bytes(cases, catalog)
    description = storable(str(table.get("description", "")))[:2000] or None
    return ValidSuite(name, content.decode(), description, [case.id for case in cases])


def store_suite(session: Session, file: ValidSuite, expected_revision: int | None = None) -> tuple[SuiteRevision, bool]:
    """Store a suite, and return its revision and whether that is new. Storing the current text again changes nothing.

    `expected_revision` is the one that was edited, or 0 for a suite that is meant to be new.
    """
    hold_lock(session, "suites")
    current = find_revision(session, file.name)
    if current and (current.text, current.case_ids) == (file.text, file.case_ids):
        return current, False
    if current and expected_revision == 0:
        raise InputError("name", f"there already is a suite named {file.name}")
    if expected_revision not in (None, current.revision if current else 0):
        raise Conflict(f"Someone has changed {file.name} in the meantime. Nothing was stored, so copy your text first.")
    if current:
        current.current = False
    elif session.execute(select(func.count()).where(SuiteRevision.current)).scalar_one() >= MAX_SUITES:
        raise InputError("name", f"the limit of {MAX_SUITES} stored suites is reached; remove one")
    last = session.scalar(select(func.max(SuiteRevision.revision)).filter_by(name=file.name)) or 0
    stored = SuiteRevision(
        **vars(file), revision=last + 1, current=True, case_count=len(file.case_ids), created_at=database_now(session)
    )
    session.add(stored)
    return stored, True


def remove_suite(session: Session, name: str) -> None:
    """Remove a suite. Its revisions stay readable by number, and storing the name again continues their numbering."""
    hold_lock(session, "suites")
    current = get_revision(session, name)
    if users := [row.name for row in session.scalars(select(Schedule)) if row.run.get("suite") == name]:
        raise InputError("name", f"{name} is used by the schedule {name_some(users)}; change or delete that first")
    session.execute(update(SuiteRevision).filter_by(id=current.id).values(current=False))


def get_revision(session: Session, name: str, revision: int | None = None) -> SuiteRevision:
    if (found := find_revision(session, name, revision)) is None:
        raise NotFound("stored suite" if revision is None else f"revision {revision} of the suite", name)
    return found


def list_suites(session: Session, page: PageRequest) -> Page[SuiteRevision]:
    return paginate(session, select(SuiteRevision).where(SuiteRevision.current), (SuiteRevision.id,), page)


def list_revisions(session: Session, name: str, page: PageRequest) -> Page[SuiteRevision]:
    if find_revision(session, name, 1) is None:
        raise NotFound("stored suite", name)
    query = select(SuiteRevision).filter_by(name=name)
    return paginate(session, query, (SuiteRevision.revision,), page, descending=True)


def list_suite_files(session: Session, names: list[str], page: PageRequest) -> Page[SuiteFileRow]:
    query = select(SuiteFileRow).where(SuiteFileRow.name.in_(names)) if names else select(SuiteFileRow)
    return paginate(session, query, (SuiteFileRow.id,), page)


def record_suite_file(session: Session, name: str, **place: str | None) -> None:
    insert_missing(session, SuiteFileRow, [{"name": name} | place])
    session.execute(update(SuiteFileRow).filter_by(name=name).values(place))


def _table_in(content: bytes) -> Json:
    table: Json = parse_file("body", content, "TOML", tomllib.loads)
    return table


def _cases_in(table: Json, catalog: Catalog) -> list[Case]:
    return list(each_in_suite(table, catalog, MAX_CASES_PER_RUN))
