"""Plans come and go with library versions. That is a note on the run, and no alert."""

from collections import defaultdict

from sqlalchemy import and_, select
from sqlalchemy.orm import Session, aliased

from app.alerts.lifecycle import retire
from app.db.tables import Plan, ResultRow, Run, Series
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


def _notes(heading: str, plans: list[Series]) -> list[str]:
    by_op = defaultdict(set)
    for series in plans:
        by_op[series.op].add(series.variant)
    return [f"{heading} for {op}: {name_some(variants)}" for op, variants in sorted(by_op.items())]
