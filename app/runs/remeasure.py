"""Re-measurements: further jobs of a run, each for one worker, whose results are evidence and not part of a history."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.alerts.loading import Judged
from app.alerts.rules.problems import Suspect
from app.rules.environments import node_of, stack_of
from app.rules.outcomes import Outcome
from app.runs.matching import Candidates
from app.storage.db.statements import database_now
from app.storage.db.tables import CaseRow, Job, Offer, Priority, Remeasurement, ResultRow, Run, RunState, Series
from app.storage.results.ingest import measurement_columns, store_environments
from opsuite.known_issues import KnownIssues
from opsuite.results import Result

MOST_CASES = 50
ROUNDS = 3  # a timeout gets only one round, since it holds the GPU for minutes
PATIENCE = timedelta(minutes=15)


def queue_remeasurements(session: Session, run: Run, judged: Iterable[Judged]) -> list[int]:
    """Queue jobs for the most urgent suspects. Return the series of all suspects, or none if no job could be queued."""
    doubtful = [(suspect, each.series) for each in judged for suspect in each.judgement.suspects]
    if not doubtful or run.backend is None:
        return []
    # Ignore the host that the run asked for, because only another node can tell a faulty node from a bad kernel.
    offers = Candidates.find(session, run.backend, run.environment).ready
    chosen: set[tuple[str, str]] = set()
    cases: dict[tuple[Offer, bool], dict[str, int]] = defaultdict(dict)
    for suspect, series in sorted(doubtful, key=lambda pair: (pair[0].urgency, pair[1].id)):
        if len(chosen) == MOST_CASES:
            break
        for offer in _targets(suspect, series.device, offers, run):
            chosen.add((series.case_id, series.device))
            cases[offer, bool(series.variant)][series.case_id] = (
                1 if suspect.point.outcome is Outcome.TIMEOUT else ROUNDS
            )
    deadline = database_now(session) + PATIENCE
    session.add_all(
        Job(
            run_id=run.id,
            state=RunState.QUEUED,
            device=offer.device,
            priority=Priority.REMEASUREMENT,
            for_worker=offer.worker_name,
            deadline=deadline,
            all_plans=all_plans,
            # In rounds, so that one bad moment does not spoil all tries of a case.
            case_ids=[case_id for turn in range(ROUNDS) for case_id in rounds if turn < rounds[case_id]],
            positions=[],
        )
        for (offer, all_plans), rounds in cases.items()
    )
    return sorted({series.id for _, series in doubtful}) if cases else []


def store_remeasurements(
    session: Session, run: Run, case: CaseRow, results: Sequence[Result], known_issues: KnownIssues
) -> None:
    """Attach each result to the run's original result for the same case, variant and device."""
    query = select(Series.variant, Series.device, ResultRow.id).join(ResultRow, ResultRow.series_id == Series.id)
    rows = session.execute(query.where(ResultRow.run_id == run.id, Series.case_id == case.id))
    originals = {(variant, device): result_id for variant, device, result_id in rows}
    for result, environment_id in zip(results, store_environments(session, results), strict=True):
        known_issues.annotate(result)
        if result_id := originals.get((result.variant or "", result.device)):
            session.add(
                Remeasurement(
                    run_id=run.id,
                    result_id=result_id,
                    environment_id=environment_id,
                    reason=result.reason,
                    **measurement_columns(result),
                )
            )


def _targets(suspect: Suspect, device: str, offers: Sequence[Offer], run: Run) -> list[Offer]:
    """Choose up to three workers: the suspect's node, another with the same stack, and one with a different stack.

    For the last of these, the stack of the last good result is preferred.
    """
    place, last_good = suspect.point.place, suspect.last_good
    same_model = [offer for offer in offers if offer.device == device]
    alike = [offer for offer in same_model if stack_of(offer.env | run.facts) == place.stack]
    if not alike:
        return []
    own = [offer for offer in alike if node_of(offer.env) == place.node]
    peers = [offer for offer in alike if offer not in own]
    old_stack = last_good.place.stack if last_good else None
    others = sorted((o for o in same_model if o not in alike), key=lambda o: stack_of(o.env | run.facts) != old_stack)
    return own[:1] + peers[:1] + others[:1]
