"""Which models make which calls: kept with each run, and read back to tell what a change costs them."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, delete, false, func, select
from sqlalchemy.orm import Session

from app.rules.cost import CostTarget, KnownModel, ModelStep, TimeChange
from app.rules.names import MAIN_TRACK, storable, tidy_name
from app.storage.db.statements import batches, insert_missing, is_among
from app.storage.db.tables import ModelRow, Run, RunModel, Series, StepRow
from app.storage.results.history import newest_points
from opsuite.cases.suites.model_calls import ModelCalls
from opsuite.results import Json

MOST_MODELS = 100  # of one run, and of those that a change is costed for
_LONGEST_NAME = 160
_LONGEST_DESCRIPTION = 2000


def record_models(session: Session, run: Run, suite: str | None, models: Sequence[ModelCalls]) -> None:
    """They replace any that the run had."""
    session.execute(delete(RunModel).filter_by(run_id=run.id))
    named = {storable(tidy_name(model.name))[:_LONGEST_NAME]: model for model in models[:MOST_MODELS]}
    for name, model in sorted(named.items()):
        key = {"suite": suite or "", "name": name if suite or name else _name_for(session, run, model)}
        description = model.description and storable(model.description)[:_LONGEST_DESCRIPTION]
        step: Json = {"description": description, "coverage": model.coverage, "calls": dict(model.calls)}
        step_id = hashlib.sha256(json.dumps(step, sort_keys=True).encode()).hexdigest()[:24]
        insert_missing(session, ModelRow, [key])
        insert_missing(session, StepRow, [step | {"id": step_id}])
        model_id = session.execute(select(ModelRow.id).filter_by(**key)).scalar_one()
        insert_missing(session, RunModel, [{"run_id": run.id, "model_id": model_id, "step_id": step_id}])


def steps_of(session: Session, *where: ColumnElement[bool]) -> list[tuple[Run, ModelStep]]:
    """Of each model on each backend, the step of its newest run among those chosen. The newest runs come last."""
    newest = select(RunModel.model_id, func.max(RunModel.run_id).label("run_id")).join(Run).join(ModelRow).where(*where)
    chosen = newest.group_by(RunModel.model_id, Run.backend, Run.track).subquery()
    query = select(Run, ModelRow, StepRow).select_from(RunModel).join(Run).join(ModelRow).join(StepRow)
    query = query.join(chosen, (chosen.c.model_id == RunModel.model_id) & (chosen.c.run_id == RunModel.run_id))
    rows = session.execute(query.order_by(Run.id.desc(), ModelRow.id.desc()).limit(MOST_MODELS)).all()
    return [(run, step_of(model, step)) for run, model, step in reversed(rows)]


def step_of(model: ModelRow, row: StepRow) -> ModelStep:
    return ModelStep(model.id, model.title, row.calls, row.coverage, row.description)


def calls_in(session: Session, run_id: int) -> Counter[str]:
    """By case id, over all the run's models."""
    steps = session.scalars(select(StepRow.calls).join(RunModel).where(RunModel.run_id == run_id))
    return sum(map(Counter, steps), Counter())


def models_for(
    session: Session,
    changes: Iterable[TimeChange | None],
    track: str,
    base_run: Run | None = None,
    head_run_id: int | None = None,
) -> list[KnownModel]:
    """The models that make any of these calls: those of the runs, and those run on that backend on `track` or main.

    Their timings are the track's latest or, for a case that it has not timed, main's. Nothing that comes later may
    change the comparison of two runs, so it has their own models or else those known then, and the timings of then.
    """
    old, new = (steps_of(session, Run.id == key) if key else [] for key in (base_run and base_run.id, head_run_id))
    on_track: ColumnElement[bool] = Run.track.in_([track, MAIN_TRACK])
    until = None
    if base_run and head_run_id:
        on_track &= false() if old or new else Run.id < max(base_run.id, head_run_id)
        until = base_run.measured_at if base_run.import_format else base_run.ended_at
    others = sorted(steps_of(session, on_track), key=lambda found: found[0].track == track)
    if not (known := new + others + old):  # of one model, the last is its step before the change
        return []
    run_ids, new_steps = {run.id for run, _ in old + new}, {step.model_id: step for _, step in new}
    changed: dict[CostTarget, set[str]] = {}
    measured: dict[CostTarget, dict[str, float]] = defaultdict(dict)  # by the base run, so that none need be looked up
    for change in filter(None, changes):
        changed.setdefault(change.target, set()).add(change.case_id)
        if until and change.before_s:
            measured[change.target][change.case_id] = change.before_s
    steps = {
        (step.model_id, target): step
        for run, step in known
        for target in changed
        if run.id in run_ids or run.backend in (None, target.backend)
    }
    calling = [(step, target) for (_, target), step in steps.items() if not changed[target].isdisjoint(step.calls)]
    lacking = {case_id for step, target in calling for case_id in step.calls.keys() - measured[target].keys()}
    latest = _latest_timings(session, {target for _, target in calling}, lacking, track, until)
    timings = {target: found | measured[target] for target, found in latest.items()}
    return [KnownModel(step, target, timings[target], new_steps.get(step.model_id)) for step, target in calling]


def _latest_timings(
    session: Session, targets: set[CostTarget], case_ids: set[str], track: str, until: datetime | None
) -> dict[CostTarget, dict[str, float]]:
    timings: dict[CostTarget, dict[str, float]] = {target: {} for target in targets}
    query = select(Series.id, Series.case_id, Series.backend, Series.device, Series.track).filter_by(variant="")
    query = query.where(Series.track.in_([track, MAIN_TRACK]), Series.backend.in_({t.backend for t in timings}))
    series = [
        row
        for batch in batches(case_ids)
        for row in session.execute(query.where(is_among(session, Series.case_id, batch)))
        if (row.backend, row.device) in timings
    ]
    latest = newest_points(session, [row.id for row in series], 1, timed=True, until=until) if series else {}
    for row in sorted(series, key=lambda row: row.track == track):
        for point in latest[row.id]:
            timings[CostTarget(row.backend, row.device)][row.case_id] = point.seconds
    return timings


def _name_for(session: Session, run: Run, model: ModelCalls) -> str:
    """A run that names no suite continues the nameless model with which it shares most of its cases, if any."""

    def overlap(step: ModelStep) -> float:
        return len(step.calls.keys() & model.calls.keys()) / len(step.calls.keys() | model.calls.keys())

    nearest = max((step for _, step in steps_of(session, ModelRow.suite == "")), key=overlap, default=None)
    return nearest.model if nearest and overlap(nearest) > 0.5 else f"the model of run {run.id}"
