"""A cuDNN graph as a function in a script."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from opsuite.backends.cudnn_calls.graph import FULL_ALIGNMENT, GRAPH_DATA_TYPES, Graph, Modifier, Node
from opsuite.dtypes import DType
from opsuite.placement import Placement
from opsuite.repro.calls.cudnn_knobs import engine_and_knobs
from opsuite.repro.source import Code, indented

_GRAPH = Code("graph")


class WrittenGraph(Graph):
    """Takes down what a planner does to a graph."""

    def __init__(self, dtype: DType, barred: Sequence[str]) -> None:
        self.ops, self.frontend, self.tensors = _GRAPH.ops, Code("frontend"), {}
        self._barred = list(barred)
        io, compute = (GRAPH_DATA_TYPES[each.name] for each in (dtype.storage, dtype.accumulator))
        self._lines = [f"graph = {Code('Graph')(io=io, compute=compute)}"]

    def input(self, tensor: Placement) -> Node:
        self._lines.append(f"{tensor.name} = {self._placed(_GRAPH.input, tensor)}")
        return Code(tensor.name)

    def output(self, node: Node, tensor: Placement) -> Node:
        self._lines += [f"{tensor.name} = {node}", repr(self._placed(_GRAPH.output, tensor, Code(tensor.name)))]
        return Code(tensor.name)

    def outputs(self, nodes: Any, tensors: Iterable[Placement]) -> None:
        listed = list(tensors)
        self._lines.append(f"{[Code(tensor.name) for tensor in listed]} = given({nodes})")
        self._lines += [repr(self._placed(_GRAPH.output, tensor, Code(tensor.name))) for tensor in listed]

    def scalar(self, value: float, rank: int) -> Node:
        number = value if math.isfinite(value) else Code("float")(str(value))
        name = f"scalar{len(self._lines)}"
        self._lines.append(f"{name} = {_GRAPH.scalar(number, rank=rank)}")
        return Code(name)

    def shared(self, name: str, node: Node) -> Node:  # type: ignore[override]
        self._lines.append(f"graph.{name} = {node}")  # an attribute, which callbacks can share
        return getattr(_GRAPH, name)

    def modifier(self, name: str, function: Modifier) -> Modifier:  # type: ignore[override]
        outer, self._lines = self._lines, []
        result = function(Code("ops"), Code("scores"))
        self._lines = [*outer, f"def {name}(ops, scores):", *indented([*self._lines, f"return {result}"])]
        return Code(name)

    def as_function(self, name: str, plan_name: str | None) -> list[str]:
        if plan_name and (pin := engine_and_knobs(plan_name)):
            choice = f"{_GRAPH.pin(**pin)}  # {plan_name}"
        else:
            choice = repr(_GRAPH.ask_heuristics(barred=self._barred, **({"name": plan_name} if plan_name else {})))
        return ["@cache", f"def {name}():", *indented([*self._lines, choice, "return graph"])]

    def _set_offsets(self, name: str, offsets: Node) -> None:
        self._lines.append(repr(Code(name).set_ragged_offset(offsets)))

    def _placed(self, method: Code, tensor: Placement, *node: Code) -> Code:
        self.tensors[len(self.tensors)] = tensor
        layout = {"dim": tensor.shape, "stride": tensor.strides, "alignment": min(tensor.alignment, FULL_ALIGNMENT)}
        return method(*node, tensor.name, GRAPH_DATA_TYPES[tensor.storage.name], **layout)
