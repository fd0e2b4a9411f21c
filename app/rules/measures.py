"""How each measure besides time is judged. All go through the same detector and comparison as time does."""

from dataclasses import dataclass

from app.rules.symptoms import Symptom
from app.rules.verdicts import ALERTS_ON_WORKER_CPU, COMPARISON, GATE, Policy
from opsuite.measures import Measure


@dataclass(frozen=True)
class MeasureRule:
    policy: Policy
    symptom: Symptom | None = None  # the symptom that a rise alerts with; without one, the measure is only shown
    floor: float = 0.0  # smaller values are raised to this, so that a rise from zero has a ratio
    is_exact: bool = False  # counted rather than timed, so one result is enough and other processes cannot disturb it


RULES = {
    Measure.SPEEDUP: MeasureRule(COMPARISON),
    Measure.MEMORY: MeasureRule(GATE, Symptom.MORE_MEMORY, floor=4096, is_exact=True),
    Measure.LAUNCH: MeasureRule(ALERTS_ON_WORKER_CPU, Symptom.SLOWER_LAUNCH),
    Measure.FIRST_CALL: MeasureRule(Policy(1.0, 1.0), floor=0.05),  # it depends on what a compiler's cache holds
}
RISES = {Measure.TIME: Symptom.SLOWER} | {measure: rule.symptom for measure, rule in RULES.items() if rule.symptom}
_MEASURES = {symptom: measure for measure, symptom in RISES.items()}
_DIRECTIONS = {Measure.MEMORY: ("more", "less"), Measure.SPEEDUP: ("higher", "lower")}


def measure_of(symptom: Symptom) -> Measure:
    """Return the measure that the levels of a problem with this symptom are given in."""
    return _MEASURES.get(symptom, Measure.TIME)


def is_exact(measure: Measure) -> bool:
    return measure in RULES and RULES[measure].is_exact


def cost(measure: Measure, value: float | None, disturbed: bool = False) -> float:
    """Convert a value for the detector and for comparisons, where more is worse and 0 means no usable value."""
    if value is None or (disturbed and not is_exact(measure)):
        return 0.0
    if measure is Measure.SPEEDUP:
        return 1 / value if value else 0.0
    return max(value, RULES[measure].floor) if measure in RULES else value


def value_at(measure: Measure, level: float) -> float:
    """Convert a cost back to the measure's own value. This is the inverse of `cost`."""
    return 1 / level if measure is Measure.SPEEDUP else level


def spell_level(measure: Measure, level: float) -> str:
    is_floor = measure in RULES and level == RULES[measure].floor
    return "at most " * is_floor + measure.spell(value_at(measure, level))


def spell_change(ratio: float, measure: Measure = Measure.TIME) -> str:
    """Put the ratio of two costs into words, such as "29% slower" or "2.1× more"."""
    ratio, (more, less) = value_at(measure, ratio), _DIRECTIONS.get(measure, ("slower", "faster"))
    if ratio < 1:
        return f"{1 - ratio:.0%} {less}"
    return f"{ratio:.1f}× {more}" if ratio >= 2 else f"{ratio - 1:.0%} {more}"
