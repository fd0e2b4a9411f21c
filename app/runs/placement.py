"""Splitting a run into jobs: once for each device model, and so that a case stays on the GPU that ran it last."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import ceil

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.rules.names import MAIN_TRACK
from app.rules.outcomes import NOT_RUN
from app.runs.matching import Candidates
from app.storage.db.statements import batches
from app.storage.db.tables import Environment, Job, Offer, Priority, ResultRow, Run, RunState, Series

MOST_CASES_PER_JOB = 50
FEWEST_CASES_PER_JOB = 4  # each job on a GPU has to start a new runner


def add_jobs(session: Session, run: Run, positions: Mapping[str, int], candidates: Candidates, all_plans: bool) -> None:
    """Queue these cases, given by id with their positions in the run."""
    for device in _devices(run, candidates):
        offers = candidates.on(device).in_service
        session.add_all(
            _job(run, device, all_plans, home=home, case_ids=case_ids, positions=[positions[key] for key in case_ids])
            for home, case_ids in _slices(list(positions), _homes(session, run, positions, device, offers), len(offers))
        )
        run.cases_total += len(positions)


def add_searches(session: Session, run: Run, candidates: Candidates) -> None:
    assert run.explore is not None
    for position, op in enumerate(run.explore["ops"]):
        _add_search(session, run, op, position, _devices(run, candidates))


def settle_devices(session: Session, run: Run) -> bool:
    """Split a locked run again if it was queued before any worker had a device for it. False if none has one yet."""
    candidates = Candidates.of(session, run)
    if not candidates.devices:
        return False
    by_all_plans: dict[bool, dict[str, int]] = defaultdict(dict)
    unplaced = select(Job).where(Job.run_id == run.id, Job.state == RunState.QUEUED, Job.device.is_(None))
    for job in session.scalars(unplaced.order_by(Job.id)).all():
        job.device = candidates.devices[0]  # a job with no cases left only needs a worker to claim and end it
        if job.explores:
            _add_search(session, run, job.explores, job.positions[0], candidates.devices[1:])
        elif job.cases_done < len(job.case_ids):
            job.state = RunState.CANCELLED
            left = zip(job.case_ids[job.cases_done :], job.positions[job.cases_done :], strict=True)
            by_all_plans[job.all_plans].update(left)
    for all_plans, positions in by_all_plans.items():
        run.cases_total -= len(positions)
        add_jobs(session, run, positions, candidates, all_plans)
    return True


def _devices(run: Run, candidates: Candidates) -> Sequence[str | None]:
    return [run.device] if run.device else candidates.devices or [None]


def _add_search(session: Session, run: Run, op: str, position: int, devices: Sequence[str | None]) -> None:
    assert run.explore is not None
    session.add_all(_job(run, d, run.all_plans, explores=op, case_ids=[], positions=[position]) for d in devices)
    run.cases_total += run.explore["tries"] * len(devices)


def _job(run: Run, device: str | None, all_plans: bool, **work: object) -> Job:
    priority = Priority.INTERACTIVE if run.schedule_id is None or run.by_hand else Priority.SCHEDULED
    return Job(run_id=run.id, state=RunState.QUEUED, device=device, priority=priority, all_plans=all_plans, **work)


def _slices(case_ids: list[str], homes: Mapping[str, str], workers: int) -> Iterator[tuple[str | None, list[str]]]:
    """Yield each job's home worker and cases. Jobs with a home come first, so a worker does its own first."""
    size = min(max(ceil(len(case_ids) / max(workers, 1)), FEWEST_CASES_PER_JOB), MOST_CASES_PER_JOB)
    by_home = defaultdict(list)
    for case_id in case_ids:
        by_home[homes.get(case_id)].append(case_id)
    for home in sorted(by_home, key=lambda home: home is None):
        yield from ((home, batch) for batch in batches(by_home[home], size))


def _homes(
    session: Session, run: Run, case_ids: Mapping[str, int], device: str | None, offers: list[Offer]
) -> dict[str, str]:
    """Map each case to the worker that ran it last. A branch follows `main`, with which it will be compared."""
    workers_at = defaultdict(list)
    for offer in offers:
        workers_at[offer.worker.gpu_uuid if offer.on_gpu else offer.worker.host].append(offer.worker_name)
    if device is None or len(workers_at) < 2:
        return {}
    query = (
        select(Series.case_id, Environment.gpu_uuid, Environment.host)
        .join(ResultRow, ResultRow.id == Series.latest_result_id)
        .join(Environment, Environment.id == ResultRow.environment_id)
        .where(Series.backend == run.backend, Series.variant == "", Series.device == device)
        .where(Series.track.in_([run.track, MAIN_TRACK]), ResultRow.outcome.not_in(NOT_RUN))
        .order_by(Series.track == MAIN_TRACK)
    )
    return {
        case_id: names[0]
        for batch in batches(case_ids)
        for case_id, gpu_uuid, host in session.execute(query.where(Series.case_id.in_(batch)))
        if (names := workers_at.get(gpu_uuid or host))
    }
