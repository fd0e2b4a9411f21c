"""Which cases a run should hold, by what its baseline ran of the same suite, and which of them it has dropped."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.compare.rules.pairing import ResultSummary
from app.compare.sides import contents_of, read_whole
from app.rules.comparable import SeriesKey
from app.rules.names import MAIN_TRACK
from app.runs.queries import RunFilter, is_of_suite
from app.storage.db.tables import Run, RunState, SuiteFileRow, SuiteRevision, TrackedCase
from opsuite.cases.filter import CaseFilter
from opsuite.cases.suites import suite_names

MOST_RUNS_READ = 50  # of one suite, to find its retries or its newest run on a device


@dataclass(frozen=True, kw_only=True)
class GateQuestion:
    backend: str
    commit: str | None
    suite: str | None
    revision: SuiteRevision | None = None
    cases: CaseFilter
    all_plans: bool
    against: str | None
    as_of: int  # the last run that may be part of the baseline
    results: Sequence[ResultSummary]  # in the order measured
    run_id: int | None = None  # the one that holds them
    track: str | None = None  # the one that they go to


def runs_of_suite(session: Session, question: GateQuestion, among: RunFilter, before: int) -> Iterator[Run]:
    """Newest first, those that asked for all that the question's filters do."""
    if question.suite and question.results:
        query = among.query().where(Run.id < before, is_of_suite(question.suite, question.cases.name(question.suite)))
        query = query.where((Run.backend == question.backend) | Run.backend.is_(None))
        runs = session.scalars(query.order_by(Run.id.desc()).limit(MOST_RUNS_READ)).all()
        yield from (run for run in runs if CaseFilter(run.ops, run.dtypes).covers(question.cases))


def expected_of_run(session: Session, question: GateQuestion, run: Run) -> set[SeriesKey]:
    """All that it ran on the same devices, unless it ran another built-in suite."""
    if run.suite in suite_names() and run.suite != question.suite:
        return set()
    devices = {found.device for found in question.results}
    return {key for key in contents_of(session, run).keys if key.device in devices}


def expected_of_track(session: Session, question: GateQuestion, track: str, before: int) -> set[SeriesKey]:
    """On each device, what its newest run of the same suite holds."""
    keys = {found.key for found in question.results}
    expected, devices = set(), {key.device for key in keys}
    # Outside a repository, files of one name can be told apart only by sharing no case.
    in_repository = SuiteFileRow.repository.is_not(None) | SuiteFileRow.first_commit.is_not(None)
    is_one_file = session.scalar(select(in_repository).where(SuiteFileRow.name == question.suite))
    for run in runs_of_suite(session, question, RunFilter(track=track, state=RunState.DONE), before):
        held = contents_of(session, run).keys
        covered = devices & {key.device for key in (held if is_one_file else held & keys)}
        expected |= {key for key in held if key.device in covered}
        if not (devices := devices - covered):
            break
    return expected


def dropped_cases(
    session: Session, question: GateQuestion, track: str, absent: Sequence[ResultSummary]
) -> list[ResultSummary]:
    """Those that the run was asked for. Tracked cases join the baseline's runs, but are no part of their suite."""
    query = select(TrackedCase.case_id).filter_by(backend=question.backend)
    tracked = set(session.scalars(query.where(TrackedCase.track.in_([track, MAIN_TRACK]))))
    ran = [found for found in absent if found.status.executed and found.case_id not in tracked]
    if question.revision:
        listed = set(question.revision.case_ids)
        ran = [found for found in ran if found.case_id in listed]
    whole = read_whole(session, [found.result_id for found in ran if question.all_plans or not found.variant])
    return [found for _, found in sorted(whole.items()) if found.whole and question.cases.keeps(found.whole.case)]
