"""A stand-in for the GPU, which records the calls of the cudnn backend's planners as lines of source."""

import ctypes
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from opsuite.backends.cudnn_calls.c_step import SCRATCH, Descriptor
from opsuite.backends.cudnn_calls.call_recorder import CallRecorder
from opsuite.backends.cudnn_calls.graph import Graph
from opsuite.backends.cudnn_calls.steps import Addresses, CudnnStep
from opsuite.numerics.dtypes import Array, DType
from opsuite.repro.calls.cudnn_graph import RecordedGraph
from opsuite.repro.calls.source import Code
from opsuite.spec.placement import Placement
from opsuite.spec.plan import Launch

ANY_ENGINE = "engine"  # the variant of a graph's one step


class ScriptRecorder(CallRecorder):
    """Records cuDNN calls as source. Binding a step adds lines to `prepare`, and launching it adds one to `calls`."""

    def __init__(self) -> None:
        self.prepare: list[str] = []
        self.calls: list[str] = []
        self.graphs: list[list[str]] = []
        self.constants: dict[str, int] = {}
        self.plan_names: list[str] = []  # for the graphs that are launched next
        self._variables: dict[str, str] = {}  # by the source of their value

    def address(self, array: Array) -> Any:
        return array

    def join_current_stream(self) -> None:
        self.prepare.append("gpu.join_current_stream()")

    def write(self, address: int, numbers: Sequence[int]) -> None:
        self.prepare.append(repr(Code("gpu.write")(address, list(map(int, numbers)))))

    def graph_step(
        self, dtype: DType, operation: str, define: Callable[[Graph], None], barred: Sequence[str]
    ) -> CudnnStep:
        graph = RecordedGraph(dtype, barred)
        define(graph)
        tensors = list(graph.tensors.values())
        name = f"matmul_to_{tensors[-1].name}" if operation == "matmul" else operation  # a gradient has two

        def bind(addresses: Addresses, scratch: int) -> Launch:
            bound = Code(f"{name}_graph")().bind(Code("allocate"), **{t.name: addresses[t.name] for t in tensors})
            self.prepare.append(f"{name} = {bound}")

            def launch() -> None:
                plan_name = self.plan_names.pop(0) if self.plan_names else None
                self.graphs.append(graph.as_function(f"{name}_graph", plan_name))
                self.calls.append(f"{name}()")

            return launch

        return CudnnStep(operation, ANY_ENGINE, tensors, bind)

    def c_step(self, function: str, arguments: Sequence[Any], variant: str | None) -> CudnnStep:
        def bind(addresses: Addresses, scratch: int) -> Launch:
            resolved = []
            for argument, following in zip(arguments, [*arguments[1:], None], strict=True):
                if argument is SCRATCH and isinstance(following, _SizeQuery):
                    argument = Code("allocate")(self._ask_for_size(following), "the workspace")
                elif isinstance(argument, Descriptor):
                    argument = self._descriptor(argument, following.name if isinstance(following, Placement) else None)
                resolved.append(addresses[argument.name] if isinstance(argument, Placement) else argument)
            call = Code("partial")(Code("gpu.call"), function, *map(self._argument, resolved))
            name = _snake_case(function.removeprefix("cudnn"))
            self.prepare.append(f"{name} = {call}")
            return lambda: self.calls.append(f"{name}()")

        return CudnnStep(function, variant, [a for a in arguments if isinstance(a, Placement)], bind)

    def scratch_size(self, function: str, descriptors: Sequence[Any]) -> Any:
        return _SizeQuery(function, descriptors)

    def _ask_for_size(self, query: "_SizeQuery") -> Code:
        descriptors = (self._descriptor(each, None) for each in query.descriptors)
        return self._variable("workspace_bytes", Code("size_from")(Code("gpu"), query.function, *descriptors))

    def _descriptor(self, descriptor: Descriptor, tensor: str | None) -> Code:
        value = Code("Descriptor")(descriptor.kind, descriptor.setter, *map(self._argument, descriptor.settings))
        return self._variable(f"{tensor or _snake_case(descriptor.kind)}_desc", value.create())

    def _variable(self, name: str, value: Code) -> Code:
        """Assign a value to a variable in the script, reusing the variable of an equal value."""
        if repr(value) not in self._variables:
            name += str(len(self._variables)) if name in self._variables.values() else ""
            self._variables[repr(value)] = name
            self.prepare.append(f"{name} = {value}")
        return Code(self._variables[repr(value)])

    def _argument(self, argument: Any) -> object:
        """An argument of a C function, as the script writes it."""
        match argument:
            case IntEnum():
                self.constants[f"CUDNN_{argument.name}"] = argument.value
                return Code(f"CUDNN_{argument.name}")
            case ctypes.Array():
                return Code("ints")(list(argument))
            case ctypes._Pointer():
                factor = Code("pointer")(Code(type(argument.contents).__name__)(argument[0]))
                return self._variable("one" if argument[0] else "zero", factor)
            case _SizeQuery():
                return self._ask_for_size(argument)
        return argument


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z][a-z])", "_", name).lower()


@dataclass(frozen=True)
class _SizeQuery:
    """A placeholder for a size that the script must ask cuDNN for."""

    function: str
    descriptors: Sequence[Descriptor]
