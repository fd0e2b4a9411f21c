"""A stand-in for CuPy that computes with NumPy, and is as strict as the installed CuPy or stricter.

Its arrays never turn into host arrays or mix with them. A function, method or keyword works only if CuPy has it.
Like CuPy's kernels, it takes float32 subnormals for zero. It holds float8, but neither allocates nor computes with it.
"""

import inspect
import re
from dataclasses import dataclass
from functools import partial, reduce
from types import SimpleNamespace

import cupy
import numpy as np

UFUNC_KEYWORDS = {"out", "dtype", "casting"}
SCATTERS = {np.add, np.minimum, np.maximum}
READS_ONLY_BITS = {np.signbit, np.copysign}


@dataclass(frozen=True)
class Pointer:
    ptr: int
    owner: object

    def __add__(self, offset):
        return Pointer(self.ptr + offset, self.owner)


class DeviceArray(np.lib.mixins.NDArrayOperatorsMixin):
    def __init__(self, shape, dtype, memptr, strides):
        typestr = f"V{np.dtype(dtype).itemsize}"
        interface = {"data": (memptr.ptr, False), "shape": shape, "strides": strides, "typestr": typestr, "version": 3}
        self._host = np.asarray(SimpleNamespace(__array_interface__=interface, owner=memptr.owner)).view(dtype)

    @property
    def data(self):
        return Pointer(self._host.__array_interface__["data"][0], self._host)

    def get(self):
        return np.array(self._host, order="C")

    def set(self, host):
        assert (type(host), host.dtype, host.shape) == (np.ndarray, self.dtype, self.shape)
        self._host[...] = host

    def astype(self, dtype, copy=True):
        _refuse_float8(self.dtype, dtype)
        widens = self.dtype == np.float32 and np.dtype(dtype) == np.float64
        return _on_device((_flushed(self._host) if widens else self._host).astype(dtype, copy=copy))

    def __array__(self, *_, **__):
        raise TypeError("implicit conversion to a NumPy array is not allowed")

    def __array_ufunc__(self, ufunc, method, *inputs, **keywords):
        if method == "at" and ufunc in SCATTERS:
            return ufunc.at(*_on_host(inputs))
        if method != "__call__" or not hasattr(cupy, ufunc.__name__) or set(keywords) - UFUNC_KEYWORDS:
            return NotImplemented
        _refuse_float8(*(operand.dtype for operand in inputs if isinstance(operand, DeviceArray)))
        operands = _on_host(inputs)
        if ufunc not in READS_ONLY_BITS:
            operands = map(_flushed, operands)
        return _on_device(ufunc(*operands, **_on_host(keywords)))

    def __array_function__(self, function, types, arguments, keywords):
        real = reduce(getattr, [*function.__module__.split(".")[1:], function.__name__], cupy)
        return _call(real, function, *arguments, **keywords)

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        real, mine = getattr(cupy.ndarray, name), getattr(self._host, name)
        return partial(_call_method, real, mine) if callable(mine) else _on_device(mine)

    def __getitem__(self, index):
        return _on_device(self._host[_on_host(index)])

    def __setitem__(self, index, value):
        _refuse_float8(self.dtype)
        self._host[_on_host(index)] = _on_host(value)

    def __len__(self):
        return len(self._host)

    def __bool__(self):
        return bool(self._host)

    def __int__(self):
        return int(self._host)

    def __float__(self):
        return float(self._host)


class Module:
    """Answers for `cupy`, or for one of its submodules."""

    ndarray = DeviceArray

    def __init__(self, real=cupy, host=np):
        self._real, self._host, self.__name__ = real, host, real.__name__

    def asarray(self, array, dtype=None):
        return _on_device(np.asarray(array._host if isinstance(array, DeviceArray) else array, dtype))

    def empty(self, shape, dtype=float):
        _refuse_float8(dtype)
        return _on_device(np.empty(shape, dtype))

    def __getattr__(self, name):
        real, host = getattr(self._real, name), getattr(self._host, name)
        if inspect.ismodule(real):
            return Module(real, host)
        return partial(_call, real, host) if inspect.isfunction(real) else host


def elementwise(function):
    """A ufunc that NumPy lacks, from a function of one float."""
    return lambda x: _on_device(np.vectorize(function, otypes=[x.dtype])(_on_host(x)))


def _call(real, host, /, *arguments, **keywords):
    inspect.signature(real).bind(*arguments, **keywords)
    return _on_device(host(*_on_host(arguments), **_on_host(keywords)))


def _call_method(real, host, /, *arguments, **keywords):
    # Cython leaves a method's signature only in its docstring.
    if keywords and (unknown := set(keywords) - set(re.findall(r"(\w+)=", real.__doc__.partition("\n")[0]))):
        raise TypeError(f"CuPy's {real.__name__} takes no {unknown}")
    return _on_device(host(*_on_host(arguments), **_on_host(keywords)))


def _refuse_float8(*dtypes):
    if any(np.dtype(dtype).name.startswith("float8") for dtype in dtypes):
        raise ValueError("Unsupported dtype float8")


def _flushed(operand):
    if getattr(operand, "dtype", None) != np.float32:
        return operand
    return np.where(np.abs(operand) < np.finfo(np.float32).smallest_normal, np.copysign(0, operand), operand)


def _on_host(value):
    if isinstance(value, np.ndarray):
        raise TypeError("a NumPy array cannot be mixed with device arrays")
    if isinstance(value, dict):
        return {key: _on_host(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return type(value)(map(_on_host, value))
    return value._host if isinstance(value, DeviceArray) else value


def _on_device(value):
    if isinstance(value, tuple | list):
        return type(value)(map(_on_device, value))
    if not isinstance(value, np.ndarray | np.generic):
        return value
    array = object.__new__(DeviceArray)
    array._host = np.asarray(value)
    return array
