"""What alerts' slowdowns cost the models that make those calls."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.db.tables import Alert, ProblemRow, RunModel, Series
from app.results.models import models_for
from app.rules.cost import Change, ModelCost, Target, cost_of
from app.rules.symptoms import Symptom


class AlertCosts(NamedTuple):
    total: list[ModelCost]
    by_series: dict[int, list[ModelCost]]  # only those that a model calls


def costs_of(session: Session, alerts: Sequence[Alert]) -> dict[int, AlertCosts]:
    """Return what each alert's ongoing slowdowns cost. Models use the default plan, so variants cost nothing."""
    costs: dict[int, AlertCosts] = defaultdict(lambda: AlertCosts([], {}))
    slower = [alert.id for alert in alerts if alert.symptom is Symptom.SLOWER]
    if not slower or session.scalar(select(RunModel.run_id).limit(1)) is None:
        return costs
    columns = (Series.id, Series.track, Series.case_id, Series.backend, Series.device)
    query = select(ProblemRow.alert_id, ProblemRow.before_s, ProblemRow.after_s, *columns).join(ProblemRow.series)
    query = query.where(ProblemRow.alert_id.in_(slower), ProblemRow.ended_at.is_(None), Series.variant == "")
    changes: dict[str, dict[int, dict[int, Change]]] = defaultdict(lambda: defaultdict(dict))
    for row in session.execute(query):
        target = Target(row.backend, row.device)
        changes[row.track][row.alert_id][row.id] = Change(row.case_id, target, row.before_s, row.after_s, target)
    for track, by_alert in changes.items():
        models = models_for(session, chain(*(own.values() for own in by_alert.values())), track)
        for alert_id, own in by_alert.items():
            total, each = cost_of(list(own.values()), models)
            costs[alert_id] = AlertCosts(total, {key: some for key, some in zip(own, each, strict=True) if some})
    return costs
