"""Where a model's op time goes, on one track, backend and device."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from app.compare.rules.op_time import (
    CallChange,
    CallTiming,
    MeasuredStep,
    StepEstimate,
    best_alternative,
    call_changes,
    estimate_op_times,
    newest_timings,
)
from app.compare.rules.pairing import ResultSummary
from app.compare.sides import read_results, run_devices
from app.errors import NotFound
from app.rules.cost import ModelStep
from app.rules.names import MAIN_TRACK
from app.storage.db.paging import Page, PageRequest, paginate
from app.storage.db.statements import batches, fetch, is_among
from app.storage.db.tables import CaseRow, ModelRow, ResultRow, Run, RunModel, Series, StepRow
from app.storage.results.history import ORDER, USABLE, is_excluded, is_retired
from app.storage.results.models import step_of

RUNS_SHOWN = 60


class ModelSetup(NamedTuple):
    """Where a model's calls were measured."""

    track: str
    backend: str
    device: str
    on_cpu: bool


@dataclass(frozen=True)
class CaseCost:
    case_id: str
    case: CaseRow | None  # None for one that every run's filters have left out
    calls: int
    latest: ResultSummary | None  # its result in the newest run
    timing: ResultSummary | None  # the one that the sum uses
    best: ResultSummary | None

    @property
    def op_time_s(self) -> float | None:
        return self.calls * self.timing.trusted_s if self.timing and self.timing.trusted_s else None

    @property
    def saving_s(self) -> float:
        return self.op_time_s - self.calls * (self.best.trusted_s or 0) if self.best and self.op_time_s else 0


@dataclass(frozen=True)
class ModelReport:
    model: ModelRow
    step: ModelStep  # the newest run's
    setup: ModelSetup
    setups: list[ModelSetup]
    history: list[StepEstimate]  # oldest first
    cases: list[CaseCost]  # the costliest first, and those without a timing last
    changes: list[CallChange]
    names: dict[str, str]  # by case id

    @property
    def op_time_s(self) -> float:
        return sum(case.op_time_s or 0 for case in self.cases)

    @property
    def saving_s(self) -> float:
        return sum(case.saving_s for case in self.cases)

    @property
    def untimed(self) -> list[CaseCost]:
        return [case for case in self.cases if not case.timing]

    @property
    def methods(self) -> list[str]:
        return sorted({case.timing.method for case in self.cases if case.timing and case.timing.method})


def list_models(session: Session, page: PageRequest) -> Page[ModelRow]:
    has_run = select(RunModel).where(RunModel.model_id == ModelRow.id).exists()
    return paginate(session, select(ModelRow).where(has_run), (ModelRow.id,), page)


def report_on(
    session: Session, model_id: int, track: str | None = None, backend: str | None = None, device: str | None = None
) -> ModelReport:
    """What is not chosen is taken from the newest run that fits, and from main before any other track."""
    model, runs_on = fetch(session, ModelRow, model_id), _runs_by_setup(session, model_id, track, backend, device)
    wanted = (track, backend, device)
    fitting = [setup for setup in runs_on if all(w in (None, own) for w, own in zip(wanted, setup[:3], strict=True))]
    if not fitting:
        raise NotFound(" ".join(["finished run", *(f"on {w}" for w in wanted if w), "of the model"]), model.title)
    setup = max(fitting, key=lambda setup: (setup.track == MAIN_TRACK, max(runs_on[setup])))
    measured = _measured_steps(session, model, setup, runs_on[setup])
    history = estimate_op_times(measured)
    changes = call_changes(history)
    wanted_ids = batches({*measured[-1].step.calls, *(change.case_id for change in changes)})
    chosen = (select(CaseRow).where(is_among(session, CaseRow.id, ids)) for ids in wanted_ids)
    rows = {row.id: row for query in chosen for row in session.scalars(query)}
    cases, names = _case_costs(session, setup, measured[-1], history, rows), {key: rows[key].label for key in rows}
    return ModelReport(model, measured[-1].step, setup, sorted(runs_on), history, cases, changes, names)


def _runs_by_setup(
    session: Session, model_id: int, track: str | None, backend: str | None, device: str | None
) -> dict[ModelSetup, list[int]]:
    """The newest runs that have ended, of each backend and device on the track and on main, and a few of any other."""
    placed = run_devices(select(RunModel.run_id).filter_by(model_id=model_id))
    newest_first = (Run.measured_at.desc(), Run.id.desc())
    rank = func.row_number().over(partition_by=(Run.track, Run.backend, placed.c.device), order_by=newest_first)
    runs = select(Run.id, Run.import_format, Run.track, Run.backend, placed.c.device, rank.label("rank"))
    ranked = runs.join(placed, placed.c.run_id == Run.id).where(Run.ended_at.is_not(None)).subquery()
    wanted = [
        func.coalesce(ranked.c[name], text) == text for name, text in [("backend", backend), ("device", device)] if text
    ]
    first = (ranked.c.track.in_([track or MAIN_TRACK, MAIN_TRACK]), ranked.c.rank == 1, *wanted)
    order = (*(condition.desc() for condition in first), ranked.c.rank, ranked.c.id.desc())
    # Only an import can hold other backends or devices than those known so far. Of any other run, one result tells.
    of_run = select(Series.on_cpu).join(ResultRow, ResultRow.series_id == Series.id)
    of_run = of_run.where(ResultRow.run_id == ranked.c.id, Series.device == ranked.c.device)
    on_cpu = of_run.order_by(ResultRow.position).limit(1).scalar_subquery()
    chosen = select(ranked.c.id, ranked.c.import_format, ranked.c.track, ranked.c.backend, ranked.c.device, on_cpu)
    rows = session.execute(chosen.where(ranked.c.rank <= RUNS_SHOWN).order_by(*order).limit(4 * RUNS_SHOWN)).all()
    places = [(run_id, *setup) for run_id, is_import, *setup in rows if not is_import and setup[-1] is not None]
    if imports := {row.id for row in rows if row.import_format}:
        query = select(ResultRow.run_id, Series.track, Series.backend, Series.device, Series.on_cpu)
        places += map(
            tuple, session.execute(query.join(ResultRow.series).where(ResultRow.run_id.in_(imports)).distinct())
        )
    found = defaultdict(list)
    for run_id, *setup in places:
        found[ModelSetup._make(setup)].append(run_id)
    return found


def _measured_steps(session: Session, model: ModelRow, setup: ModelSetup, run_ids: Sequence[int]) -> list[MeasuredStep]:
    """Oldest first. Replays of CUDA graphs and plain launches are never in one history."""
    at = func.coalesce(Run.measured_at, Run.created_at).label("at")
    query = select(Run.id, at, Run.cuda_graph, RunModel.step_id).join_from(RunModel, Run).order_by(at, Run.id)
    runs = session.execute(query.where(RunModel.model_id == model.id, Run.id.in_(run_ids))).all()[-RUNS_SHOWN:]
    stored = session.scalars(select(StepRow).where(StepRow.id.in_({run.step_id for run in runs})))
    steps = {row.id: step_of(model, row) for row in stored}
    runs = [run for run in runs if run.cuda_graph == runs[-1].cuda_graph]
    case_ids = {case_id for step in steps.values() for case_id in step.calls}
    timings = _timings_by_run(session, setup, case_ids, [run.id for run in runs])
    return [MeasuredStep(run.id, run.at, steps[run.step_id], timings[run.id]) for run in runs]


def _timings_by_run(
    session: Session, setup: ModelSetup, case_ids: set[str], run_ids: Sequence[int]
) -> dict[int, dict[str, CallTiming]]:
    """Of a case's results in one run, the last usable one stands."""
    timings: dict[int, dict[str, CallTiming]] = {run_id: {} for run_id in run_ids}
    results = select(ResultRow.id, ResultRow.run_id, ResultRow.series_id, ResultRow.median_s, ResultRow.timing_method)
    results = results.where(is_among(session, ResultRow.run_id, run_ids), *USABLE, ~is_excluded(session))
    for batch in batches(case_ids):
        query = select(Series.id, Series.case_id, Series.op).where(is_among(session, Series.case_id, batch))
        series = {key: (case_id, op) for key, case_id, op in session.execute(query.where(*_default_plans_on(setup)))}
        chosen = results.where(is_among(session, ResultRow.series_id, series)).order_by(ResultRow.series_id, *ORDER)
        for result_id, run_id, series_id, seconds, method in session.connection().execute(chosen).all():
            case_id, op = series[series_id]
            timings[run_id][case_id] = CallTiming(result_id, run_id, series_id, seconds or 0, method, op)
    return timings


def _default_plans_on(setup: ModelSetup) -> list[ColumnElement[bool]]:
    place = [Series.track == setup.track, Series.backend == setup.backend, Series.device == setup.device]
    return [*place, Series.variant == ""]


def _case_costs(
    session: Session,
    setup: ModelSetup,
    newest: MeasuredStep,
    history: Sequence[StepEstimate],
    rows: Mapping[str, CaseRow],
) -> list[CaseCost]:
    used = batches(timing.result_id for timing in newest_timings(history).values())
    timings = {m.case_id: m for ids in used for m in read_results(session, is_among(session, ResultRow.id, ids))}
    latest: dict[str, ResultSummary] = {}
    others = defaultdict(list)
    in_newest = (ResultRow.run_id == newest.run_id, *_default_plans_on(setup))
    current = (ResultRow.id == Series.latest_result_id, Series.track == setup.track, Series.device == setup.device)
    for batch in batches(newest.step.calls):
        of_batch = is_among(session, Series.case_id, batch)
        latest |= {found.case_id: found for found in read_results(session, of_batch, *in_newest)}
        for found in read_results(session, of_batch, *current, ~is_retired()):
            others[found.case_id].append(found)
    best = {case_id: best_alternative(found, others[case_id]) for case_id, found in timings.items()}
    cases = [
        CaseCost(key, rows.get(key), calls, latest.get(key), timings.get(key), best.get(key))
        for key, calls in newest.step.calls.items()
    ]
    return sorted(cases, key=lambda case: (-(case.op_time_s or 0), -case.calls))
