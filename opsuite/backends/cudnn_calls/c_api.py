"""The part of cudnn.h that the backend uses, through ctypes. Tests compare every line with the header."""

import ctypes
from ctypes import POINTER, c_char_p, c_double, c_int, c_size_t, c_uint, c_void_p
from enum import IntEnum
from functools import cache
from typing import Any

from opsuite.backends.cudnn_calls import failures
from opsuite.backends.cudnn_calls.library import libcudnn


# Each enum's members are spelt as in the header, less the prefix CUDNN_.
class DataType(IntEnum):
    DATA_FLOAT = 0
    DATA_DOUBLE = 1
    DATA_HALF = 2
    DATA_BFLOAT16 = 9


class PoolingMode(IntEnum):
    POOLING_MAX = 0
    POOLING_AVERAGE_COUNT_INCLUDE_PADDING = 1
    POOLING_AVERAGE_COUNT_EXCLUDE_PADDING = 2
    POOLING_MAX_DETERMINISTIC = 3


class SoftmaxAlgorithm(IntEnum):
    SOFTMAX_ACCURATE = 1
    SOFTMAX_LOG = 2


class SoftmaxMode(IntEnum):
    SOFTMAX_MODE_INSTANCE = 0
    SOFTMAX_MODE_CHANNEL = 1


CUDNN_PROPAGATE_NAN = 1
CUDNN_LRN_CROSS_CHANNEL_DIM1 = 0
CUDNN_BATCHNORM_SPATIAL = 1
CUDNN_REDUCE_TENSOR_ADD = 0
CUDNN_REDUCE_TENSOR_NO_INDICES = 0
CUDNN_32BIT_INDICES = 0
CUDNN_LRN_MAX_N = 16
CUDNN_LRN_MIN_K = 1e-5
CUDNN_LRN_MIN_BETA = 0.01

_HANDLE = _DESCRIPTOR = _DATA = _FACTOR = c_void_p
_ENUM, _INTS = c_int, POINTER(c_int)
_TENSOR = (_DESCRIPTOR, _DATA)
_BUFFER = (_DATA, c_size_t)
_DESCRIPTOR_KINDS = ("Tensor", "Pooling", "LRN", "ReduceTensor")

# The parameters of the functions that return a status.
_PARAMETERS: dict[str, tuple[Any, ...]] = {
    "cudnnCreate": (POINTER(_HANDLE),),
    "cudnnSetStream": (_HANDLE, c_void_p),
    **{f"cudnnCreate{kind}Descriptor": (POINTER(_DESCRIPTOR),) for kind in _DESCRIPTOR_KINDS},
    **{f"cudnnDestroy{kind}Descriptor": (_DESCRIPTOR,) for kind in _DESCRIPTOR_KINDS},
    "cudnnSetTensorNdDescriptor": (_DESCRIPTOR, _ENUM, c_int, _INTS, _INTS),
    "cudnnSetPoolingNdDescriptor": (_DESCRIPTOR, _ENUM, _ENUM, c_int, _INTS, _INTS, _INTS),
    "cudnnSetLRNDescriptor": (_DESCRIPTOR, c_uint, c_double, c_double, c_double),
    "cudnnSetReduceTensorDescriptor": (_DESCRIPTOR, _ENUM, _ENUM, _ENUM, _ENUM, _ENUM),
    "cudnnPoolingForward": (_HANDLE, _DESCRIPTOR, _FACTOR, *_TENSOR, _FACTOR, *_TENSOR),
    "cudnnPoolingBackward": (_HANDLE, _DESCRIPTOR, _FACTOR, *_TENSOR * 3, _FACTOR, *_TENSOR),
    "cudnnLRNCrossChannelForward": (_HANDLE, _DESCRIPTOR, _ENUM, _FACTOR, *_TENSOR, _FACTOR, *_TENSOR),
    "cudnnLRNCrossChannelBackward": (_HANDLE, _DESCRIPTOR, _ENUM, _FACTOR, *_TENSOR * 3, _FACTOR, *_TENSOR),
    "cudnnSoftmaxForward": (_HANDLE, _ENUM, _ENUM, _FACTOR, *_TENSOR, _FACTOR, *_TENSOR),
    "cudnnSoftmaxBackward": (_HANDLE, _ENUM, _ENUM, _FACTOR, *_TENSOR * 2, _FACTOR, *_TENSOR),
    "cudnnBatchNormalizationForwardInference": (
        *(_HANDLE, _ENUM, _FACTOR, _FACTOR, *_TENSOR * 2),
        *(_DESCRIPTOR, _DATA, _DATA, _DATA, _DATA, c_double),
    ),
    "cudnnBatchNormalizationForwardTraining": (
        *(_HANDLE, _ENUM, _FACTOR, _FACTOR, *_TENSOR * 2),
        *(_DESCRIPTOR, _DATA, _DATA, c_double, _DATA, _DATA, c_double, _DATA, _DATA),
    ),
    "cudnnBatchNormalizationBackward": (
        *(_HANDLE, _ENUM, *(_FACTOR,) * 4, *_TENSOR * 3),
        *(_DESCRIPTOR, _DATA, _DATA, _DATA, c_double, _DATA, _DATA),
    ),
    "cudnnGetReductionWorkspaceSize": (_HANDLE, _DESCRIPTOR, _DESCRIPTOR, _DESCRIPTOR, POINTER(c_size_t)),
    "cudnnReduceTensor": (_HANDLE, _DESCRIPTOR, *_BUFFER * 2, _FACTOR, *_TENSOR, _FACTOR, *_TENSOR),
}

# Every function's result and parameters.
PROTOTYPES: dict[str, tuple[Any, tuple[Any, ...]]] = {
    **{name: (_ENUM, parameters) for name, parameters in _PARAMETERS.items()},
    "cudnnGetErrorString": (c_char_p, (_ENUM,)),
    "cudnnGetLastErrorString": (None, (c_char_p, c_size_t)),
}


@cache
def _function(name: str) -> Any:
    function = libcudnn()[name]
    function.restype, function.argtypes = PROTOTYPES[name]
    return function


def call(name: str, *arguments: Any) -> None:
    if status := _function(name)(*arguments):
        detail = take_last_error()
        raise failures.from_status(name, _function("cudnnGetErrorString")(status).decode(), detail)


def take_last_error() -> str:
    """Read and clear cuDNN's last error. Left uncleared, it would be attributed to the next call that fails."""
    text = ctypes.create_string_buffer(1024)
    _function("cudnnGetLastErrorString")(text, len(text))
    return text.value.decode(errors="replace")
