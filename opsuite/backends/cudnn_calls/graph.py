"""A cuDNN operation graph over placed tensors."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.library import frontend
from opsuite.backends.cudnn_calls.steps import Addresses
from opsuite.cases.problem import Problem
from opsuite.numerics.dtypes import DType
from opsuite.spec.placement import Placement

Node = Any  # the frontend's handle on a tensor
Modifier = Callable[[Any, Node], Node]  # adds operations on attention's scores to a graph that it is given

GRAPH_DATA_TYPES = {
    "float64": "DOUBLE",
    "float32": "FLOAT",
    "float16": "HALF",
    "bfloat16": "BFLOAT16",
    "int32": "INT32",
    "int8": "INT8",
    "bool": "INT8",  # cuDNN's BOOLEAN has one bit
    "float8_e4m3fn": "FP8_E4M3",
    "float8_e5m2": "FP8_E5M2",
}
# The most that any engine asks for, and all that frameworks promise.
FULL_ALIGNMENT = 16


class Graph:
    """A cuDNN graph and the tensors that it uses. `ops` is the frontend's graph, whose methods add operations."""

    def __init__(self, gpu: CudnnGpu, dtype: DType) -> None:
        wide = _data_type(dtype.accumulator)
        self.ops = gpu.new_graph(
            io_data_type=_data_type(dtype.storage), intermediate_data_type=wide, compute_data_type=wide
        )
        self.frontend = frontend()
        self.tensors: dict[int, Placement] = {}
        self._nodes: dict[str, Node] = {}
        self._scalars: dict[int, np.ndarray[Any, Any]] = {}

    def input(self, tensor: Placement) -> Node:
        return self._place(self.ops.tensor(tensor.shape, tensor.strides), tensor)

    def output(self, node: Node, tensor: Placement) -> Node:
        return self._place(node.set_output(True).set_dim(tensor.shape).set_stride(tensor.strides), tensor)

    def outputs(self, nodes: Iterable[Node | None], tensors: Iterable[Placement]) -> None:
        """Mark an operation's results as outputs, skipping the None that the frontend gives for an omitted one."""
        for node, tensor in zip((node for node in nodes if node is not None), tensors, strict=True):
            self.output(node, tensor)

    def pack(self, offsets: Mapping[str, Placement]) -> None:
        """Set the ragged offsets, where each sequence starts, of those named tensors that are in this graph."""
        for name in [tensor.name for tensor in self.tensors.values() if tensor.name in offsets]:
            self._set_offsets(name, self.input(offsets[name]))

    def scalar(self, value: float, rank: int) -> Node:
        """A float32 that cuDNN reads from host memory at every execution."""
        uid, ones, number = self._next_uid(), [1] * rank, np.array(value, np.float32)
        self._scalars[uid] = number
        return self.ops.tensor(ones, ones, _data_type(number.dtype), is_pass_by_value=True, uid=uid)

    @staticmethod
    def shared(name: str, node: Node) -> Node:
        """Mark a result that several operations use, so that a bug report's script also computes it only once."""
        return node

    @staticmethod
    def modifier(name: str, function: Modifier) -> Modifier:
        """Mark a score callback for bug reports. It must not refer to this graph, or the frontend would leak both."""
        return function

    def variant_pack(self, addresses: Addresses) -> dict[int, int]:
        """Each tensor's address by uid. A scalar's address is valid for as long as this graph lives."""
        on_device = {uid: addresses[tensor.name] for uid, tensor in self.tensors.items()}
        return on_device | {uid: number.ctypes.data for uid, number in self._scalars.items()}

    def _place(self, node: Node, tensor: Placement) -> Node:
        uid = self._next_uid()
        self.tensors[uid], self._nodes[tensor.name] = tensor, node
        node.set_uid(uid).set_name(tensor.name).set_data_type(_data_type(tensor.storage))
        node.set_alignment(min(tensor.alignment, FULL_ALIGNMENT))
        return node

    def _set_offsets(self, name: str, offsets: Node) -> None:
        self._nodes[name].set_ragged_offset(offsets)

    def _next_uid(self) -> int:
        return 1 + len(self.tensors) + len(self._scalars)


def require_alignment(problem: Problem, engines: str) -> None:
    """Refuse misaligned tensors, for engines that compile wide loads whatever alignment they are told."""
    aligned = all(tensor.alignment >= FULL_ALIGNMENT for tensor in (*problem.inputs, *problem.outputs))
    refuse_unless(aligned, f"cuDNN's {engines} engines need tensors aligned to {FULL_ALIGNMENT} bytes")


def _data_type(storage: np.dtype[Any]) -> Any:
    return getattr(frontend().data_type, GRAPH_DATA_TYPES[storage.name])
