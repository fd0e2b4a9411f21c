"""A call to the C API, with descriptors that live exactly as long as the call can be made."""

import ctypes
import weakref
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

from opsuite.backends.cudnn_calls import c_api
from opsuite.backends.cudnn_calls.c_api import DataType
from opsuite.backends.cudnn_calls.call_recorder import CallRecorder
from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.steps import Addresses, CudnnStep
from opsuite.numerics.dtypes import DType
from opsuite.spec.placement import Placement
from opsuite.spec.plan import Launch

DATA_TYPES = {
    "float32": DataType.DATA_FLOAT,
    "float64": DataType.DATA_DOUBLE,
    "float16": DataType.DATA_HALF,
    "bfloat16": DataType.DATA_BFLOAT16,
}
INT_LIMIT = 2**31
SCRATCH = object()  # as an argument: the address of the step's scratch memory


class Descriptor:
    """A cuDNN descriptor. It is plain data until `create` is called, so that recording a call needs no library."""

    def __init__(self, kind: str, setter: str, *settings: Any) -> None:
        self.kind, self.setter, self.settings = kind, setter, settings
        self._as_parameter_ = ctypes.c_void_p()  # what ctypes passes in this object's place

    def create(self) -> Self:
        if not self._as_parameter_:
            c_api.call(f"cudnnCreate{self.kind}Descriptor", ctypes.byref(self._as_parameter_))
            weakref.finalize(self, c_api.call, f"cudnnDestroy{self.kind}Descriptor", self._as_parameter_)
            c_api.call(self.setter, self, *self.settings)
        return self


def ints(numbers: Sequence[int]) -> Any:
    # ctypes would silently wrap a larger number.
    refuse_unless(max(numbers) < INT_LIMIT, f"cuDNN's C API takes sizes and strides below 2^31, not {max(numbers):,}")
    return (ctypes.c_int * len(numbers))(*numbers)


def descriptor(tensor: Placement) -> Descriptor:
    reason = f"cuDNN's C API takes tensors below 2^31 elements, and {tensor.name} spans {tensor.span:,}"
    refuse_unless(tensor.span < INT_LIMIT, reason)
    settings = DATA_TYPES[tensor.storage.name], len(tensor.shape), ints(tensor.shape), ints(tensor.strides)
    return Descriptor("Tensor", "cudnnSetTensorNdDescriptor", *settings)


def described(*tensors: Placement) -> list[Descriptor | Placement]:
    """Tensors as the C API takes them: each one's descriptor, then its data."""
    return [part for tensor in tensors for part in (descriptor(tensor), tensor)]


def one_and_zero(dtype: DType) -> tuple[Any, Any]:
    """The factors `alpha` and `beta`, which say to overwrite the output. They are doubles only for double tensors."""
    number = ctypes.c_double if dtype.name == "float64" else ctypes.c_float
    return ctypes.pointer(number(1)), ctypes.pointer(number(0))


def scratch_size(gpu: CudnnGpu, function: str, *descriptors: Descriptor) -> Any:
    """Ask a function whose last parameter receives a size in bytes."""
    if isinstance(gpu, CallRecorder):
        return gpu.scratch_size(function, descriptors)
    size = ctypes.c_size_t()
    gpu.call(function, *(each.create() for each in descriptors), ctypes.byref(size))
    return size.value


def c_step(
    gpu: CudnnGpu, function: str, *arguments: Any, variant: str | None = None, scratch_bytes: int = 0
) -> CudnnStep:
    """`arguments` follow the handle. A `Placement` among them stands for that tensor's address."""
    if isinstance(gpu, CallRecorder):
        return gpu.c_step(function, arguments, variant)
    arguments = tuple(a.create() if isinstance(a, Descriptor) else a for a in arguments)

    def bind(addresses: Addresses, scratch: int) -> Launch:
        resolved = (
            scratch if a is SCRATCH else addresses[a.name] if isinstance(a, Placement) else a for a in arguments
        )
        return partial(gpu.call, function, *resolved)

    tensors = [argument for argument in arguments if isinstance(argument, Placement)]
    return CudnnStep(function, variant, tensors, bind, scratch_bytes)
