"""The models whose calls a suite counts. A suite is one model's step, or names several under `[model.NAME]`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from opsuite.cases.case import UNNAMED, Case, suggest
from opsuite.errors import InputError
from opsuite.results import Json
from opsuite.spec.schema import brief

_KEYS = ("description", "coverage")


@dataclass(frozen=True)
class ModelCalls:
    name: str  # UNNAMED where the whole suite is the model
    description: str | None
    coverage: float | None  # the share of the model's operator time that the cases express, where it was measured
    calls: Counter[str] = field(default_factory=Counter)  # by case id


def models_in(suite: Json, cases: Iterable[Case]) -> list[ModelCalls]:
    """The suite's models that call at least one of `cases`, which are the suite's own."""
    models = declared_models(suite)
    for case in cases:
        for name, count in case.calls_by_model.items():
            models[name].calls[case.id] += count
    return [model for model in models.values() if model.calls]


def declared_models(suite: Json) -> dict[str, ModelCalls]:
    named = suite.get("model", {})
    if not isinstance(named, dict) or not all(name and isinstance(table, dict) for name, table in named.items()):
        raise InputError("model", "must hold a table for each model, such as [model.decode]")
    models = {UNNAMED: _model(UNNAMED, suite)}
    for name, table in named.items():
        try:
            for key in table.keys() - _KEYS:
                raise InputError(key[:60], f"is not a key of a model{suggest(key, _KEYS)}")
            models[name] = _model(name, table)
        except InputError as error:
            raise error.within(f"model.{name[:60]}") from None
    return models


def _model(name: str, table: Json) -> ModelCalls:
    description, coverage = (table.get(key) for key in _KEYS)
    if coverage is not None and not (type(coverage) in (int, float) and 0 < coverage <= 1):
        raise InputError("coverage", f"must be a share above 0 and up to 1, such as 0.94, not {brief(coverage)}")
    return ModelCalls(name, None if description is None else str(description), coverage)
