"""The backend's prototypes and constants agree with the wheel's cudnn.h."""

import ctypes
from enum import IntEnum

import pytest

from opsuite.backends.cudnn_calls import c_api
from tests.cudnn_proofs import header

pytestmark = pytest.mark.usefixtures("toolchain")

_PRIMITIVES = {"int": ctypes.c_int, "unsigned int": ctypes.c_uint, "double": ctypes.c_double, "size_t": ctypes.c_size_t}


def as_ctypes(declared):
    match declared.kind:
        case "void":
            return None
        case "enum":
            return ctypes.c_int
        case "primitive":
            return _PRIMITIVES[declared.cname]
    if declared.item.kind in ("void", "struct"):
        return ctypes.c_void_p
    return ctypes.c_char_p if declared.item.cname == "char" else ctypes.POINTER(as_ctypes(declared.item))


@pytest.mark.parametrize("function", c_api.PROTOTYPES)
def test_prototype(function):
    result, parameters = header.types(function)
    assert c_api.PROTOTYPES[function] == (as_ctypes(result), tuple(map(as_ctypes, parameters)))


def test_constants():
    ours = {name: value for name, value in vars(c_api).items() if name.startswith("CUDNN_")}
    enums = [enum for enum in IntEnum.__subclasses__() if enum.__module__ == c_api.__name__]
    ours |= {f"CUDNN_{name}": member.value for enum in enums for name, member in enum.__members__.items()}
    assert {"CUDNN_DATA_BFLOAT16", "CUDNN_LRN_MIN_K"} <= set(ours)
    assert ours == {name: header.constant(name) for name in ours}
