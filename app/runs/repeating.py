"""Building requests that repeat an earlier run. They leave out its commit, since the code may have changed."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.rules.names import FILE_LABEL, REMEASURES_LABEL, SUITE_LABEL
from app.rules.outcomes import WRONG
from app.runs.submit import RunOrder
from app.storage.db.statements import batches
from app.storage.db.tables import Job, ModelRow, Priority, ResultRow, Run, RunModel, StepRow
from app.storage.results.cases import load_cases
from app.storage.results.queries import whole_results
from opsuite.cases.case import DRAWN, UNNAMED
from opsuite.errors import InputError
from opsuite.results import Json


def whole_again(session: Session, run: Run) -> RunOrder:
    """Return a request for all the run's cases. A stored suite keeps its revision, and an exploration its seed."""
    order = _like(run, "repeat")
    if run.import_format:
        return _import_again(session, run, order)
    if REMEASURES_LABEL not in run.labels:
        order = replace(order, labels=run.labels)
    if run.explore:
        return replace(order, explore=run.explore)
    order = replace(order, ops=run.ops, dtypes=run.dtypes)
    if run.suite:
        return replace(order, suite=run.suite, suite_revision=run.suite_revision)
    jobs, calls = _jobs_of(session, run), _calls_by_case(session, run)
    wanted = {key for job in jobs for key in job.case_ids}
    return replace(order, cases=[case | calls.get(key, {}) for key, case in _cases(session, run, jobs, wanted).items()])


def failures_again(session: Session, run: Run) -> RunOrder:
    order = _like(run, "failed_in")
    query = whole_results().where(ResultRow.run_id == run.id, ResultRow.outcome.in_(WRONG))
    found = session.scalars(query.order_by(ResultRow.position, ResultRow.id))
    if not (results := [result for result in found if "op" in result.series.case.canonical]):
        raise InputError("failed_in", f"run {run.id} has no failed case that opwatch can run")
    return _with_cases_of(order, results)


def result_again(run: Run, result: ResultRow) -> RunOrder:
    order = _like(run, "result", result.series.backend)
    return replace(_with_cases_of(order, [result]), device=result.series.device)


def _like(run: Run, field: str, backend: str | None = None) -> RunOrder:
    """Return a request with the run's settings but no cases, and without the labels that tie it to a suite."""
    if not (backend := backend or run.backend):
        raise InputError(field, f"run {run.id} holds several backends; run a case again from its result's page")
    return RunOrder(
        backend=backend,
        baseline=run.baseline,
        track=run.track,
        all_plans=run.all_plans,
        cuda_graph=run.cuda_graph,
        device=run.device,
        host=run.host,
        environment=run.environment,
        labels={
            name: text for name, text in run.labels.items() if name not in (SUITE_LABEL, REMEASURES_LABEL, FILE_LABEL)
        },
    )


def _with_cases_of(order: RunOrder, results: Sequence[ResultRow]) -> RunOrder:
    return replace(
        order,
        cases=list({result.series.case_id: result.series.case.canonical for result in results}.values()),
        # A tracked case, an exploration or an import can hold a plan that its run did not ask for.
        all_plans=order.all_plans or any(result.series.variant for result in results),
        cuda_graph=order.cuda_graph or any((result.timing_method or "").startswith("cuda_graph") for result in results),
    )


def _import_again(session: Session, run: Run, order: RunOrder) -> RunOrder:
    firsts = select(func.min(ResultRow.id)).filter_by(run_id=run.id).group_by(ResultRow.series_id)
    found = session.scalars(whole_results().where(ResultRow.id.in_(firsts)).order_by(ResultRow.position, ResultRow.id))
    if not (results := [result for result in found if "op" in result.series.case.canonical]):
        raise InputError("repeat", f"run {run.id} has no case that opwatch can run")
    return _with_cases_of(order, results)


def _jobs_of(session: Session, run: Run) -> Sequence[Job]:
    return session.scalars(select(Job).where(Job.run_id == run.id, Job.priority != Priority.REMEASUREMENT)).all()


def _cases(session: Session, run: Run, jobs: Sequence[Job], wanted: Collection[str]) -> dict[str, Json]:
    """Return the wanted cases by id, in the run's order."""
    positions = {key: at for job in jobs for key, at in zip(job.case_ids, job.positions, strict=True)}
    in_order = sorted(wanted, key=positions.__getitem__)
    rows, untimed = (case for ids in batches(in_order) for case in load_cases(session, ids)), set(run.untimed or ())
    return {case.id: case.canonical | ({"source": DRAWN} if case.id in untimed else {}) for case in rows}


def _calls_by_case(session: Session, run: Run) -> dict[str, Json]:
    """Return each case's `calls` field, so that the repeated run counts for the same models."""
    steps = select(ModelRow.name, StepRow.calls).select_from(RunModel).join(ModelRow).join(StepRow)
    by_case: dict[str, dict[str, int]] = defaultdict(dict)
    for model, calls in session.execute(steps.where(RunModel.run_id == run.id)):
        for key, count in calls.items():
            by_case[key][model] = count
    return {key: {"calls": counts.get(UNNAMED, counts)} for key, counts in by_case.items()}
