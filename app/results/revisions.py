"""Reading the revisions of stored suites."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.db.tables import SuiteRevision
from opsuite.errors import InputError


def find_revision(session: Session, name: str, revision: int | None = None) -> SuiteRevision | None:
    """Return the given revision of a stored suite, or the current one if `revision` is None."""
    chosen = SuiteRevision.current if revision is None else SuiteRevision.revision == revision
    return session.scalar(select(SuiteRevision).where(SuiteRevision.name == name, chosen))


def revision_used(session: Session, suite: str | None, revision: int | None) -> SuiteRevision | None:
    """Return the revision that a run, an upload or a request names.

    In an upload, filters may follow the suite's name.
    """
    if revision is None:
        return None
    if not (suite and (found := find_revision(session, suite.split()[0], revision))):
        raise InputError("suite_revision", f"{revision} is not a revision of the stored suite named in `suite`")
    return found
