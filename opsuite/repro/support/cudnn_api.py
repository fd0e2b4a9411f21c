"""A thin layer over cuDNN: its graph API through the frontend, and its C API through ctypes."""

import ctypes
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import cudnn
import numpy as np
from cuda.pathfinder import load_nvidia_dynamic_lib

from opsuite.plan import Launch
from opsuite.repro.support.bench import ScriptBench
from opsuite.repro.support.supervisor import CannotRun

# cuDNN and the frontend open these by their bare names, which finds a wheel's copy only once it is loaded.
libcudart = ctypes.CDLL(load_nvidia_dynamic_lib("cudart").abs_path)
load_nvidia_dynamic_lib("nvrtc")
libcudnn = ctypes.CDLL(load_nvidia_dynamic_lib("cudnn").abs_path)  # needs cuda-pathfinder 1.7 or later
libcudnn.cudnnGetErrorString.restype = ctypes.c_char_p
# `cudnn.pygraph` wraps this module's graph, but cannot state an alignment and may pick kernels of its own.
frontend = cudnn._pybind_module
frontend._set_dlhandle_cudnn(libcudnn._handle)
print(f"cuDNN {frontend.backend_version()}, frontend {cudnn.__version__}")


class CudnnError(RuntimeError):
    pass


def call(function: str, *arguments: Any) -> None:
    if code := libcudnn[function](*arguments):
        status = libcudnn.cudnnGetErrorString(code).decode()
        raise (CannotRun if "NOT_SUPPORTED" in status else CudnnError)(f"{function} returned {status}")


@cache
def handle() -> ctypes.c_void_p:
    created = ctypes.c_void_p()
    try:
        call("cudnnCreate", ctypes.byref(created))
    except CudnnError as error:
        raise CannotRun(str(error)) from error
    return created


def descriptor(kind: str, setter: str, *settings: Any) -> ctypes.c_void_p:
    created = ctypes.c_void_p()
    call(f"cudnnCreate{kind}Descriptor", ctypes.byref(created))
    call(setter, created, *settings)
    return created


def ints(*numbers: int) -> Any:
    return (ctypes.c_int * len(numbers))(*numbers)


def write(address: int, numbers: Any) -> None:
    host_to_device, size = 1, ctypes.c_size_t(ctypes.sizeof(numbers))
    if code := libcudart.cudaMemcpy(ctypes.c_void_p(address), numbers, size, host_to_device):
        raise CannotRun(f"cudaMemcpy returned error {code}")


def size_from(function: str, *descriptors: ctypes.c_void_p) -> int:
    size = ctypes.c_size_t()
    call(function, handle(), *descriptors, ctypes.byref(size))
    return size.value


class Graph:
    """`ops` is the frontend's graph."""

    def __init__(self, *, io: str, compute: str) -> None:
        narrow, wide = getattr(frontend.data_type, io), getattr(frontend.data_type, compute)
        self.ops = self._create(io_data_type=narrow, intermediate_data_type=wide, compute_data_type=wide)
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
        return self.ops.tensor(ones, ones, frontend.data_type.FLOAT, is_pass_by_value=True, uid=uid)

    def pin(self, engine: int, **knobs: int) -> None:
        """Build this engine with these knobs, whatever the heuristics would choose."""
        try:
            self.ops.validate()
            self.ops.build_operation_graph()
            self.ops.create_execution_plan(engine, {getattr(frontend.knob_type, k): v for k, v in knobs.items()})
            self._scratch_bytes = self._build()
        except (frontend.cudnnGraphNotSupportedError, RuntimeError) as error:
            raise _explained(error) from error
        print(f"plan {self.ops.get_plan_name_at_index(self._index)}")

    def ask_heuristics(self, *, barred: Sequence[str], name: str | None = None) -> None:
        """Build the first plan that has none of these notes, and this name if one is given."""
        self.ops.validate()
        self.ops.build_operation_graph()
        self.ops.create_execution_plans([frontend.heur_mode.A, frontend.heur_mode.FALLBACK])
        numerical, behaviour = frontend.numerical_note.__members__, frontend.behavior_note.__members__
        self.ops.deselect_numeric_notes([numerical[note] for note in barred if note in numerical])
        self.ops.deselect_behavior_notes([behaviour[note] for note in barred if note in behaviour])
        for index in range(self.ops.get_execution_plan_count()):
            if name not in (None, self.ops.get_plan_name_at_index(index)):
                continue
            try:
                self._index = index
                self._scratch_bytes = self._build()
            except (frontend.cudnnGraphNotSupportedError, RuntimeError) as error:
                if isinstance(failure := _explained(error), CudnnError):
                    raise failure from error
            else:
                print(f"plan {self.ops.get_plan_name_at_index(index)}")
                return
        raise CannotRun(f"cuDNN's heuristics do not offer {name or 'a plan'} for this graph")

    def bind(self, bench: ScriptBench, /, **addresses: int) -> Launch:
        pack = {uid: addresses[name] for name, uid in self._uids.items()}
        pack |= {uid: number.ctypes.data for uid, number in self._scalars.items()}
        scratch = bench.workspace(self._scratch_bytes, f"the workspace for {list(self._uids)[-1]}")

        def launch() -> None:
            try:
                self._execute(pack, scratch)
            except (frontend.cudnnGraphNotSupportedError, RuntimeError) as error:
                raise _explained(error) from error

        return launch

    def _create(self, **data_types: Any) -> Any:
        return frontend.backend_graph(handle=handle().value, **data_types)

    def _build(self) -> int:
        self.ops.build_plan_at_index(self._index)
        return int(self.ops.get_workspace_size_plan_at_index(self._index))

    def _execute(self, pack: dict[int, int], scratch: int) -> None:
        self.ops._execute_plan_at_index(pack, scratch, self._index, handle().value)

    def _place(self, node: Any, name: str, data_type: str, alignment: int) -> Any:
        self._uids[name] = uid = self._next_uid()
        node.set_uid(uid).set_name(name).set_data_type(getattr(frontend.data_type, data_type))
        node.set_alignment(alignment)
        return node

    def _next_uid(self) -> int:
        return 1 + len(self._uids) + len(self._scalars)


def given(results: Sequence[Any]) -> list[Any]:
    """The frontend gives None for each result that an operation's settings leave out."""
    return [node for node in results if node is not None]


def _explained(error: Exception) -> Exception:
    """The frontend calls even a failed compilation "not supported", so the status in its message decides."""
    statuses = re.findall(r"(?:cudnn_status|code): (CUDNN_STATUS_\w+)", str(error))
    declined = "NOT_SUPPORTED" in statuses[-1] if statuses else isinstance(error, frontend.cudnnGraphNotSupportedError)
    return CannotRun(f"cuDNN declines this plan: {error}") if declined else CudnnError(str(error))
