"""What cuDNN was really given, read back from the library by the header's names and prototypes, not the backend's."""

import json
from functools import cache
from typing import NamedTuple

from opsuite.backends.cudnn_calls import library
from tests.cudnn_proofs.header import ffi, parameter_names


class Layout(NamedTuple):
    data_type: str  # such as FLOAT
    shape: tuple
    strides: tuple


@cache
def _libcudnn():
    return ffi().dlopen(library.libcudnn()._name)


def checked(function, *arguments):
    status = getattr(_libcudnn(), function)(*arguments)
    assert status == 0, f"{function} returned {enum_name('cudnnStatus_t', status)}"


def enum_name(enum, value):
    return ffi().typeof(enum).elements[value]


def pointer(descriptor):
    return ffi().cast("void *", descriptor._as_parameter_.value)


def by_name(function, arguments):
    """The arguments that follow the handle, under the header's names for them."""
    return dict(zip(parameter_names(function)[1:], arguments, strict=True))


def tensor_layout(descriptor):
    data_type, rank, shape, strides = map(ffi().new, ("cudnnDataType_t *", "int *", "int[8]", "int[8]"))
    checked("cudnnGetTensorNdDescriptor", pointer(descriptor), 8, data_type, rank, shape, strides)
    name = enum_name("cudnnDataType_t", data_type[0]).removeprefix("CUDNN_DATA_")
    return Layout(name, tuple(shape)[: rank[0]], tuple(strides)[: rank[0]])


def pooling_settings(descriptor):
    """The mode, and the window's size, padding and stride."""
    mode, nans, rank = map(ffi().new, ("cudnnPoolingMode_t *", "cudnnNanPropagation_t *", "int *"))
    window = [ffi().new("int[3]") for _ in range(3)]
    checked("cudnnGetPoolingNdDescriptor", pointer(descriptor), 3, mode, nans, rank, *window)
    assert enum_name("cudnnNanPropagation_t", nans[0]) == "CUDNN_PROPAGATE_NAN", "pooling would drop NaN"
    return enum_name("cudnnPoolingMode_t", mode[0]), *(tuple(sizes)[: rank[0]] for sizes in window)


def lrn_settings(descriptor):
    """Size, alpha, beta and k."""
    settings = [ffi().new(kind) for kind in ("unsigned *", "double *", "double *", "double *")]
    checked("cudnnGetLRNDescriptor", pointer(descriptor), *settings)
    return [setting[0] for setting in settings]


def reduction_settings(descriptor):
    """The operation, the type that it computes in, and what it does with NaN and with indices."""
    kinds = ("ReduceTensorOp", "DataType", "NanPropagation", "ReduceTensorIndices", "IndicesType")
    settings = {f"cudnn{kind}_t": ffi().new(f"cudnn{kind}_t *") for kind in kinds}
    checked("cudnnGetReduceTensorDescriptor", pointer(descriptor), *settings.values())
    return [enum_name(kind, setting[0]) for kind, setting in settings.items()][:4]


def graph_operations(graph):
    """A graph's operations, in order, and the layouts of its tensors by uid."""
    content = json.loads(repr(graph))
    return content["nodes"], {
        t["uid"]: Layout(t["data_type"], tuple(t["dim"]), tuple(t["stride"])) for t in content["tensors"]
    }


def ragged_offsets(graph):
    """The uid of each packed tensor's offsets, by its own."""
    return {t["uid"]: t["ragged_offset_uid"] for t in json.loads(repr(graph))["tensors"] if "ragged_offset_uid" in t}


def pooled_shape(pooling, x):
    rank = len(tensor_layout(x).shape)
    shape = ffi().new("int[]", rank)
    checked("cudnnGetPoolingNdForwardOutputDim", pointer(pooling), pointer(x), rank, shape)
    return tuple(shape)


def convolved_shape(operation, image, weight):
    """By cuDNN's C API, for one sample of the batch, since that API counts elements in 32 bits."""
    # That API pads both ends alike, so it is given the image with its padding.
    pixels = map(sum, zip(image[2:], operation["pre_padding"], operation["post_padding"], strict=True))
    image = (*image[:2], *pixels)
    kinds = ("Tensor", "Filter", "Convolution")
    handles = [ffi().new(f"cudnn{kind}Descriptor_t *") for kind in kinds]
    for kind, handle in zip(kinds, handles, strict=True):
        checked(f"cudnnCreate{kind}Descriptor", handle)
    (x, w, convolution), rank, lib = (handle[0] for handle in handles), len(image), _libcudnn()
    checked("cudnnSetTensorNdDescriptorEx", x, lib.CUDNN_TENSOR_NCHW, lib.CUDNN_DATA_FLOAT, rank, (1, *image[1:]))
    checked("cudnnSetFilterNdDescriptor", w, lib.CUDNN_DATA_FLOAT, lib.CUDNN_TENSOR_NCHW, rank, weight)
    window = [0] * (rank - 2), operation["stride"], operation["dilation"]
    mode = getattr(lib, "CUDNN_" + operation["math_mode"])
    checked("cudnnSetConvolutionNdDescriptor", convolution, rank - 2, *window, mode, lib.CUDNN_DATA_FLOAT)
    checked("cudnnSetConvolutionGroupCount", convolution, image[1] // weight[1])
    shape = ffi().new("int[]", rank)
    checked("cudnnGetConvolutionNdForwardOutputDim", convolution, x, w, rank, shape)
    for kind, handle in zip(kinds, handles, strict=True):
        checked(f"cudnnDestroy{kind}Descriptor", handle[0])
    return (image[0], *tuple(shape)[1:])
