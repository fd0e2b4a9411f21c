"""PyTorch tensors, on the first visible GPU or on the CPU."""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_leaves

from opsuite.devices.base import Allocator, Device, not_an_array
from opsuite.devices.driver import driver_env
from opsuite.devices.host import cpu_name, free_host_bytes
from opsuite.devices.torch_allocations import dtype_name, intercepted_allocations
from opsuite.devices.torch_precision import allow_only
from opsuite.errors import Missing
from opsuite.numerics.dtypes import Array, DType
from opsuite.spec.placement import ALIGNMENT
from opsuite.spec.schema import Shape

SHARED_BYTES = 2**24  # a copy of a larger tensor is worth avoiding


def to_host(tensor: torch.Tensor, may_share: bool = False) -> Array:
    """A NumPy copy, or with `may_share` perhaps the tensor's own memory."""
    # It goes as integers, because PyTorch will not hand NumPy a bfloat16 or float8 array.
    bits = tensor.detach().resolve_neg().view(getattr(torch, f"int{8 * tensor.element_size()}")).cpu().numpy()
    shares = not tensor.is_cpu or (may_share and tensor.nbytes > SHARED_BYTES)
    return (np.asarray if shares else np.array)(bits, order="C").view(dtype_name(tensor.dtype))


def as_real(tensor: torch.Tensor) -> torch.Tensor:
    """Complex numbers are judged as pairs of real ones, and packed pairs of FP4 numbers as their bytes."""
    if dtype_name(tensor.dtype) == "float4_e2m1fn_x2":
        return tensor.view(torch.uint8)
    return torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor


def outputs_in(returned: object) -> list[Any]:
    """Flatten what a kernel returned into its outputs. None is dropped, as for an input that has no gradient."""
    leaves = (leaf for leaf in tree_leaves(returned) if leaf is not None)
    return [as_real(leaf) if isinstance(leaf, torch.Tensor) else leaf for leaf in leaves]


class TorchDevice(Device):
    xp = torch
    plain_types = (torch.Tensor, torch.nn.Parameter)
    intercepts_allocations = True
    _trim_reference_pool: Callable[[], None] | None = None

    def __init__(self, wanted: str | None) -> None:
        self._place = wanted or ("cuda" if torch.cuda.is_available() else "cpu")
        self.env = {"torch": str(torch.__version__)}
        if self._place == "cpu":
            self.kind, self.name = "cpu", cpu_name()
            self.env["cpu_threads"] = str(torch.get_num_threads())
            return
        if not torch.cuda.is_available():
            raise Missing(f"PyTorch {torch.__version__} finds no usable NVIDIA GPU; check its build, and nvidia-smi")
        self.kind, self.name = "gpu", torch.cuda.get_device_properties(0).name
        self.env |= {"cuda": str(torch.version.cuda), **(driver_env() if torch.version.cuda else {})}
        if cudnn := torch.backends.cudnn.version():
            self.env["cudnn"] = f"{cudnn // 10000}.{cudnn % 10000 // 100}.{cudnn % 100}"
        with suppress(ImportError):
            from opsuite.devices.cupy_device import copy_for_reference, trim_pool

            self.to_gpu, self._trim_reference_pool = copy_for_reference, trim_pool

    def allocate(self, size: int) -> Array:
        raw = torch.empty(size + ALIGNMENT, dtype=torch.uint8, device=self._place)
        start = -raw.data_ptr() % ALIGNMENT
        return raw[start : start + size]

    def reinterpret(self, flat: Array, dtype: np.dtype[Any]) -> Array:
        return flat.view(getattr(torch, dtype.name))

    def strided(self, flat: Array, offset: int, shape: Shape, strides: Shape) -> Array:
        return flat.as_strided(shape, strides, flat.storage_offset() + offset)

    def upload(self, host: Array) -> Array:
        return torch.from_numpy(host).to(self._place)

    def download(self, array: Array, may_share: bool = False) -> Array:
        if not isinstance(array, torch.Tensor) or array.device.type != self._place:
            raise not_an_array(array, f"tensors on {self._place}")
        return to_host(array, may_share)

    def address(self, array: Array) -> int:
        return int(array.data_ptr())

    def peek(self, array: Array) -> bytes | None:
        return ctypes.string_at(array.data_ptr(), array.nbytes) if array.is_cpu and array.is_contiguous() else None

    @contextmanager
    def without_fallbacks(self) -> Iterator[None]:
        """Stop `torch.compile` from running eagerly, as it does after eight recompiles or a suppressed error."""
        dynamo = sys.modules.get("torch._dynamo")  # importing it takes seconds
        if dynamo is None:
            yield
            return
        refusals = dynamo.utils.counters["unimplemented"]
        if past_the_limit := [reason for reason in refusals if "recompile limit" in reason.replace("_", " ")]:
            dynamo.reset()  # the caller's own calls hit the limit, and that function would never be compiled again
            for reason in past_the_limit:
                del refusals[reason]
        limits = dict.fromkeys(("cache_size_limit", "accumulated_cache_size_limit"), sys.maxsize)  # in every version
        with dynamo.config.patch(suppress_errors=False, **limits):
            yield

    def arrays_in(self, returned: object) -> list[Array]:
        return outputs_in(returned)

    def intercepting_allocations(self, allocate: Allocator) -> AbstractContextManager[object]:
        return intercepted_allocations(allocate, self._place)

    def free_bytes(self) -> int:
        if self.kind == "cpu":
            return free_host_bytes()
        return int(torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() - torch.cuda.memory_allocated())

    def prepare(self, dtype: DType) -> None:
        if self._trim_reference_pool:
            # References run on CuPy, and neither library can use what the other's pool holds.
            self._trim_reference_pool()
            torch.cuda.empty_cache()
        allow_only(dtype)

    def synchronize(self) -> None:
        if self.kind == "gpu":
            torch.cuda.synchronize()
