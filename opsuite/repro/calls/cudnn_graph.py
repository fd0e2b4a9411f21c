"""Writing a cuDNN graph as a function in a script, which pins the engine and knobs of the result's plan."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from opsuite.backends.cudnn_calls.graph import FULL_ALIGNMENT, GRAPH_DATA_TYPES, Graph, Modifier, Node
from opsuite.numerics.dtypes import DType
from opsuite.repro.calls.source import Code, indented
from opsuite.spec.placement import Placement

PLAN_NAME = re.compile(r"eng\d+(?:_k\d+=-?\d+)*")  # such as eng28_k2=3

# Names number the knobs as `cudnnBackendKnobType_t` does. The frontend numbers them its own way, and lacks the others.
KNOBS = {
    1: "SWIZZLE",
    2: "TILE_SIZE",
    4: "EDGE",
    11: "MULTIPLY",
    12: "SPLIT_K_BUF",
    13: "TILEK",
    14: "STAGES",
    15: "REDUCTION_MODE",
    17: "SPLIT_K_SLC",
    18: "IDX_MODE",
    23: "SPECFILT",
    24: "KERNEL_CFG",
    25: "WORKSPACE",
    27: "TILE_CGA_M",
    28: "TILE_CGA_N",
    29: "BLOCK_SIZE",
    30: "OCCUPANCY",
    31: "ARRAY_SIZE_PER_THREAD",
    33: "SPLIT_COLS",
    34: "TILE_ROWS",
    35: "TILE_COLS",
    36: "LOAD_SIZE",
    37: "CTA_COUNT",
    38: "STREAM_K",
    39: "SPLIT_P_SLC",
    40: "TILE_M",
    41: "TILE_N",
    42: "WARP_SPEC_CFG",
    43: "SWAP_AB",
}

_GRAPH = Code("graph")


class RecordedGraph(Graph):
    """Records what a planner does to a graph, as lines of source."""

    def __init__(self, dtype: DType, barred: Sequence[str]) -> None:
        self.ops, self.frontend, self.tensors = _GRAPH.ops, Code("frontend"), {}
        self._barred = list(barred)
        io, compute = (GRAPH_DATA_TYPES[each.name] for each in (dtype.storage, dtype.accumulator))
        self._lines = [f"graph = {Code('ScriptGraph')(Code('gpu'), io=io, compute=compute)}"]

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
        if plan_name and (pin := _engine_and_knobs(plan_name)):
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


def _engine_and_knobs(plan_name: str) -> dict[str, int] | None:
    """The keywords of `pin` for a plan's name. None if the frontend cannot set one of the knobs."""
    engine, *settings = map(int, re.findall(r"-?\d+", plan_name))
    knobs = dict(zip(settings[::2], settings[1::2], strict=True))
    return {"engine": engine} | {KNOBS[k]: value for k, value in knobs.items()} if set(knobs) <= set(KNOBS) else None
