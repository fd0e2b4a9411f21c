"""What a bug report's script needs to build a cuDNN graph with one chosen plan, and to run it."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from opsuite.backends.cudnn_calls import failures, library
from opsuite.backends.cudnn_calls.c_step import Descriptor
from opsuite.backends.cudnn_calls.gpu import CudnnGpu, open_gpu
from opsuite.errors import Unsupported
from opsuite.spec.plan import Launch


def start_cudnn() -> tuple[CudnnGpu, Any]:
    """Load cuDNN and print its version. Gives the GPU with its handle, and the frontend's module."""
    print(*(f"{name} {version}" for name, version in library.versions().items()), sep=", ")
    return open_gpu(), library.frontend()


def size_from(gpu: CudnnGpu, function: str, *descriptors: Descriptor) -> int:
    """Call a C function that gives a size in bytes."""
    size = ctypes.c_size_t()
    gpu.call(function, *descriptors, ctypes.byref(size))
    return size.value


class ScriptGraph:
    """A cuDNN graph as a script builds it. `ops` is the frontend's graph, and data types use the frontend's names."""

    def __init__(self, gpu: CudnnGpu, *, io: str, compute: str) -> None:
        self._gpu, self._frontend = gpu, library.frontend()
        narrow, wide = getattr(self._frontend.data_type, io), getattr(self._frontend.data_type, compute)
        self.ops = gpu.new_graph(io_data_type=narrow, intermediate_data_type=wide, compute_data_type=wide)
        self._uids: dict[str, int] = {}
        self._scalars: dict[int, Any] = {}
        self._index = self._scratch_bytes = 0

    def input(self, name: str, data_type: str, dim: Sequence[int], stride: Sequence[int], alignment: int) -> Any:
        return self._place(self.ops.tensor(dim, stride), name, data_type, alignment)

    def output(
        self, node: Any, name: str, data_type: str, dim: Sequence[int], stride: Sequence[int], alignment: int
    ) -> None:
        self._place(node.set_output(True).set_dim(dim).set_stride(stride), name, data_type, alignment)

    def scalar(self, value: float, rank: int) -> Any:
        uid, ones = self._next_uid(), [1] * rank
        self._scalars[uid] = np.array(value, np.float32)
        return self.ops.tensor(ones, ones, self._frontend.data_type.FLOAT, is_pass_by_value=True, uid=uid)

    def pin(self, engine: int, **knobs: int) -> None:
        """Build this engine with these knobs, whatever the heuristics would choose."""
        settings = {getattr(self._frontend.knob_type, knob): value for knob, value in knobs.items()}
        with self._explaining_errors():
            self.ops.validate()
            self.ops.build_operation_graph()
            self.ops.create_execution_plan(engine, settings)
        self._build(0)

    def ask_heuristics(self, *, barred: Sequence[str], name: str | None = None) -> None:
        """Build the first plan that has none of these notes, and this name if one is given."""
        frontend = self._frontend
        with self._explaining_errors():
            self.ops.validate()
            self.ops.build_operation_graph()
            self.ops.create_execution_plans([frontend.heur_mode.A, frontend.heur_mode.FALLBACK])
        numerical, behaviour = frontend.numerical_note.__members__, frontend.behavior_note.__members__
        self.ops.deselect_numeric_notes([numerical[note] for note in barred if note in numerical])
        self.ops.deselect_behavior_notes([behaviour[note] for note in barred if note in behaviour])
        for index in range(self.ops.get_execution_plan_count()):
            if name in (None, self.ops.get_plan_name_at_index(index)):
                with suppress(Unsupported):
                    return self._build(index)
        raise Unsupported(f"cuDNN's heuristics do not offer {name or 'a plan'} for this graph")

    def bind(self, allocate: Callable[[int, str], int], /, **addresses: int) -> Launch:
        """The function that runs the plan on the tensors at these addresses."""
        pack = {uid: addresses[name] for name, uid in self._uids.items()}
        pack |= {uid: number.ctypes.data for uid, number in self._scalars.items()}
        scratch = allocate(self._scratch_bytes, f"the workspace for {list(self._uids)[-1]}")

        def launch() -> None:
            with self._explaining_errors():
                self._gpu.execute(self.ops, self._index, pack, scratch)

        return launch

    def _build(self, index: int) -> None:
        with self._explaining_errors():
            self._index, self._scratch_bytes = index, self._gpu.build(self.ops, index)
        print(f"plan {self.ops.get_plan_name_at_index(index)}")

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except (self._frontend.cudnnGraphNotSupportedError, RuntimeError) as error:
            raise failures.from_frontend("graph", error) from error

    def _place(self, node: Any, name: str, data_type: str, alignment: int) -> Any:
        self._uids[name] = uid = self._next_uid()
        node.set_uid(uid).set_name(name).set_data_type(getattr(self._frontend.data_type, data_type))
        node.set_alignment(alignment)
        return node

    def _next_uid(self) -> int:
        return 1 + len(self._uids) + len(self._scalars)


def given(results: Sequence[Any]) -> list[Any]:
    """An operation's results, without the None that the frontend gives for each omitted one."""
    return [node for node in results if node is not None]
