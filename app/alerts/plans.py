"""Plans come and go with library versions. That is a note on the run, and no alert."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import and_, delete, select
from sqlalchemy.orm import Session, aliased

from app.alerts.lifecycle import retire
from app.db.statements import batches
from app.db.tables import Plan, ResultRow, Retirement, Run, Series
from app.rules.names import name_some
from app.rules.outcomes import NOT_RUN


def note_plans(session: Session, run: Run) -> None:
    # An import does not say whether it tried every plan, but one that lists any for a case is taken to.
    tried = aliased(Series)
    executed = select(tried.id).join(ResultRow, ResultRow.series_id == tried.id)
    executed = executed.where(ResultRow.run_id == run.id, ResultRow.outcome.not_in(NOT_RUN))
    executed = executed if run.all_plans else executed.where(tried.variant != "")
    ran = set(session.scalars(executed))
    if not ran:
        return
    cases = executed.with_only_columns(tried.case_id, tried.backend, tried.device).distinct().subquery()
    same_case = and_(*(getattr(Series, name) == cases.c[name] for name in ("case_id", "backend", "device")))
    query = select(Series, Plan).select_from(Series).join(cases, same_case).outerjoin(Plan, Plan.series_id == Series.id)
    rows = session.execute(query.where(Series.track == run.track, Series.variant != "")).all()

    tried_before = {(series.case_id, series.device) for series, plan in rows if plan}
    came, went = [], []
    for series, plan in rows:
        was_offered, is_offered = plan and plan.offered, series.id in ran
        if is_offered and not was_offered and (series.case_id, series.device) in tried_before:
            came.append(series)
        elif was_offered and not is_offered:
            went.append(series)
        record = plan or Plan(series_id=series.id)
        record.offered = is_offered
        session.add(record)
    run.notes = [*run.notes, *_notes("New plans", came), *_notes("Plans no longer offered", went)]
    retire(session, [series.id for series in went])


def recall_plans(session: Session, series_ids: Collection[int]) -> set[int]:
    """After a run of these series was deleted, go by the last that tried their cases' plans. Returns the plans back."""
    key, own = (Series.case_id, Series.backend, Series.device, Series.track), aliased(Series)
    same_case = and_(*(column == getattr(own, column.key) for column in key))
    query = select(Series.id, ResultRow.run_id, ResultRow.measured_at, *key).select_from(own).join(Series, same_case)
    query = query.join(Plan, Plan.series_id == Series.id).join(ResultRow, ResultRow.id == Series.latest_result_id)
    cases = defaultdict(set)
    for ids in batches(series_ids):
        for series_id, run_id, at, *case in session.execute(query.where(own.id.in_(ids))):
            cases[tuple(case)].add((at, run_id, series_id))
    offered = {series_id: run_id == max(plans)[1] for plans in cases.values() for _, run_id, series_id in plans}
    stored = (plan for ids in batches(offered) for plan in session.scalars(select(Plan).where(Plan.series_id.in_(ids))))
    changed = [plan for plan in stored if plan.offered != offered[plan.series_id]]
    for plan in changed:
        plan.offered = not plan.offered
        session.execute(delete(Retirement).filter_by(series_id=plan.series_id))
    retire(session, [plan.series_id for plan in changed if not plan.offered])
    return {plan.series_id for plan in changed if plan.offered}


def _notes(heading: str, plans: list[Series]) -> list[str]:
    by_op = defaultdict(set)
    for series in plans:
        by_op[series.op].add(series.variant)
    return [f"{heading} for {op}: {name_some(variants)}" for op, variants in sorted(by_op.items())]
