"""A model's op time per step in each run, stacked by op."""

from collections.abc import Sequence
from typing import NamedTuple

from app.compare.rules.op_time import StepEstimate
from app.http.web.charts.labels import plain, unit_for
from app.http.web.formats import count, iso, percent
from opsuite.results import Json
from opsuite.units import format_seconds

OPS_NAMED = 7  # with the rest, one for each colour


class Layer(NamedTuple):
    name: str
    seconds: list[float]  # in each run


class OpTimeChart(NamedTuple):
    layers: list[Layer]  # the costliest op of the newest run first
    data: Json


def op_time_chart(history: Sequence[StepEstimate]) -> OpTimeChart | None:
    if not history:
        return None
    by_op = [estimate.by_op for estimate in history]
    ops = list(dict.fromkeys(op for seconds in reversed(by_op) for op in seconds))
    named = ops if len(ops) <= OPS_NAMED + 1 else ops[:OPS_NAMED]
    layers = [Layer(op, [seconds.get(op, 0) for seconds in by_op]) for op in named]
    if rest := ops[len(named) :]:
        layers.append(Layer(f"{len(rest)} other ops", [sum(seconds.get(op, 0) for op in rest) for seconds in by_op]))
    totals = [sum(seconds.values()) for seconds in by_op]
    unit, size = unit_for(totals)

    def hover(name: str, seconds: float, estimate: StepEstimate, total: float) -> str:
        borrowed = f"{count(estimate.borrowed, 'case')} with another run's timing" if estimate.borrowed else None
        own = f"{name}: {format_seconds(seconds)}, {percent(seconds / total)}"
        return plain(own, f"Run {estimate.measured.run_id}: {format_seconds(total)} per step", borrowed)

    runs = [{"id": e.measured.run_id, "at": iso(e.measured.at), "borrows": e.borrowed > 0} for e in history]
    drawn = [
        {
            "name": plain(name),
            "times": [each / size for each in seconds],
            "hovers": [hover(name, *point) for point in zip(seconds, history, totals, strict=True)],
        }
        for name, seconds in layers
    ]
    return OpTimeChart(layers, {"unit": unit, "runs": runs, "layers": drawn})
