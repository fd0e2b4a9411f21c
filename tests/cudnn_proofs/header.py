"""The wheel's cudnn.h, as cffi reads it."""

import re
import subprocess
from functools import cache
from importlib.util import find_spec
from pathlib import Path


def find_header(name):
    folders = find_spec("nvidia").submodule_search_locations
    return next((path for folder in folders for path in sorted(Path(folder).glob(f"*/include/{name}"))), None)


def _preprocess(*options):
    includes = [f"-I{find_header('cuda.h').parent}", f"-I{find_header('crt/host_defines.h').parents[1]}"]
    command = ["gcc", "-E", *options, *includes, find_header("cudnn.h")]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@cache
def _declarations():
    """What cuDNN's own headers declare, without the CUDA headers that they include."""
    parts = re.split(r'^# \d+ "(.*)".*$', _preprocess("-D__attribute__(x)="), flags=re.MULTILINE)
    own = (text for path, text in zip(parts[1::2], parts[2::2], strict=True) if Path(path).name.startswith("cudnn"))
    return "".join(own)


@cache
def ffi():
    import cffi

    parser = cffi.FFI()
    parser.cdef("typedef void *cudaStream_t, *cudaGraph_t; typedef int libraryPropertyType;" + _declarations())
    return parser


def constant(name):
    """A member of an enum, or a macro."""
    macro = re.search(rf"^#define {name} (.+)$", _macros(), flags=re.MULTILINE)
    return float(macro[1]) if macro else getattr(ffi().dlopen(None), name)


@cache
def _macros():
    return _preprocess("-dM")


@cache
def _prototype(function):
    result, parameters = re.search(rf"([\w\s*]+?)\b{function}\s*\(([^)]*)\)", _declarations()).groups()
    return result.strip(), [re.fullmatch(r"\s*(.*?)(\w+)(\[\])?\s*", p, re.DOTALL) for p in parameters.split(",")]


def parameter_names(function):
    return [parameter[2] for parameter in _prototype(function)[1]]


def types(function):
    """The result's type, and each parameter's."""
    result, parameters = _prototype(function)
    return ffi().typeof(result), [ffi().typeof(p[1] + ("*" if p[3] else "")) for p in parameters]
