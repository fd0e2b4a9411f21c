"""Storing the progress of an exploration, each of whose jobs searches one op on one device model.

In the run's progress and counts, tries take the place of cases. Only tracked cases get stored results.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy.orm import Session

from app.rules.names import storable
from app.rules.outcomes import Outcome, outcome_of
from app.runs.jobs import Lease, as_stored, storing
from app.runs.tracked import Bug, has_result, track, tracked_for
from app.runtime.service import Service
from app.storage import fleet
from app.storage.db.tables import CaseRow, Job, Run, TrackedCase
from app.storage.results.ingest import Entry, add_to_totals, ingest, lock_totals
from opsuite.results import Result


@dataclass
class SearchReport:
    """What a search has done since its last report."""

    tries: list[Result] = field(default_factory=list)  # only counted, and not stored
    bug: Bug | None = None  # a bug that was found, which counts as one more try
    shrinking: Bug | None = None  # the smallest failure so far
    note: str | None = None
    is_last: bool = False


def cases_to_recall(service: Service, lease: Lease, op: str) -> Sequence[TrackedCase]:
    with service.database.read() as session:
        run = session.get(Run, lease.run_id)
        return tracked_for(session, run, op) if run else []


def record_recalled(service: Service, lease: Lease, case: CaseRow, results: Sequence[Result]) -> None:
    """Store a tracked case's results, unless an earlier attempt has."""
    with storing(service, lease) as (session, run, job):
        if not has_result(session, run, case, results[0].device):
            _store(service, session, run, job, case, results)
            lock_totals(session, run)
            run.cases_total += 1


def record_report(service: Service, lease: Lease, report: SearchReport) -> None:
    """Store a search's progress. The counts are updated with the job's position, so a new attempt repeats no try."""
    with storing(service, lease) as (session, run, job):
        assert run.explore is not None
        job.shrinking = job.bug = None
        if so_far := report.shrinking:
            job.shrinking = storable(so_far.case.label)
            job.bug = replace(so_far, results=[as_stored(session, result, run) for result in so_far.results]).to_json()
        if made := len(report.tries) + bool(report.bug):
            job.cases_done, job.losses = job.cases_done + made, 0
        if bug := report.bug:
            track(session, run, bug.case, bug.numbers, all_plans=any(result.variant for result in bug.results))
            _store(service, session, run, job, bug.case, bug.results)
        tries = report.tries
        add_to_totals(session, run, len(tries), (tried.status for tried in tries), map(_outcome, tries))
        if report.note:
            run.notes = [*run.notes, storable(report.note)]
        if report.is_last:  # a small space can run out of cases
            run.cases_total -= run.explore["tries"] - job.cases_done
            job.cases_done = run.explore["tries"]


def _store(service: Service, session: Session, run: Run, job: Job, case: CaseRow, results: Sequence[Result]) -> None:
    assert job.worker_name is not None
    fleet.update_environment(session, job.worker_name, run.environment, results[0].backend, results[0].env)
    entries = [Entry(case, job.positions[0], as_stored(session, result, run)) for result in results]
    ingest(session, run, entries, service.known_issues)


def _outcome(tried: Result) -> str:
    """Return a try's outcome. A known issue need not affect every shape that it covers, so a pass is never `fixed`."""
    outcome = outcome_of(tried, checked=True)
    return str(Outcome.PASS if outcome is Outcome.FIXED else outcome)
