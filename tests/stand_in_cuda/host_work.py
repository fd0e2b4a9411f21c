"""Computing on the CPU in the place of a kernel. Device memory is host memory, so nothing is copied."""

import ctypes
from contextlib import contextmanager

import torch

from tests.stand_in_cuda.start import cuda

Key, KeySet = torch._C.DispatchKey, torch._C.DispatchKeySet
_UNSEEN = KeySet(Key.AutogradFunctionality)
for _key in (Key.AutogradOther, Key.Python, Key.PythonTLSSnapshot, Key.AutocastCPU):
    _UNSEEN = _UNSEEN.add(_key)

_in_graphs = []  # a graph holds only the address of its callbacks


def host_view(tensor):
    """A CPU tensor on the same memory. Like a kernel's pointer, it does not keep that memory allocated."""
    with unobserved():
        if not tensor.is_cuda:
            return tensor.clone()  # a scalar, which a launch takes by value
        storage = tensor.untyped_storage()
        memory = torch._C._construct_storage_from_data_pointer(
            storage.data_ptr(), torch.device("cpu"), storage.nbytes()
        )
        view = torch.empty(0, dtype=tensor.dtype, device="cpu")
        view.set_(memory, tensor.storage_offset(), tensor.shape, tensor.stride())
        torch._C._set_neg(view, tensor.is_neg())
        torch._C._set_conj(view, tensor.is_conj())
        return view


@contextmanager
def unobserved():
    """Autograd, dispatch modes and the profiler must see only what they would see on a GPU."""
    with torch._C.DisableTorchFunction(), torch._C._ExcludeDispatchKeyGuard(_UNSEEN):
        torch.autograd._enable_record_function(False)
        try:
            yield
        finally:
            torch.autograd._enable_record_function(True)


def queue(work, moved_bytes):
    """Does the work now, or at each replay if the current stream is being captured."""
    callback = None
    if torch.cuda.is_current_stream_capturing():
        callback = ctypes.CFUNCTYPE(None)(unobserved()(work))
        _in_graphs.append(callback)
    else:
        with unobserved():
            work()
    stream = ctypes.c_void_p(torch._C._cuda_getCurrentRawStream(0))
    if error := cuda.standInQueue(stream, ctypes.c_size_t(moved_bytes), callback):
        raise torch.cuda.CudaError(error)
