"""What a build depends on besides its source, so that a cached build is not reused after that changes."""

import hashlib
import json
import os
import re
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path

from app.upgrades.tools import ToolFailed, run_tool

_COMPILERS = ("cc", "c++", "gcc", "g++", "clang", "clang++", "nvcc", "hipcc", "rustc", "gfortran", "ld")
_NAMING_COMPILERS = ("CC", "CXX", "FC", "CUDACXX", "CUDAHOSTCXX", "NVCC")
_TOOLKITS = ("CUDA_HOME", "CUDA_PATH")
_SETTING = re.compile(r"\w*FLAGS|\w*ARCH_LIST|CUDAARCHS|CMAKE_ARGS|CPATH|LIBRARY_PATH")
_PATIENCE_S = 20


@cache
def toolchain(build: str | None = None) -> str:
    """Hash the available compilers, their settings, and any program that the build command names."""
    named = [word for name in _NAMING_COMPILERS for word in os.environ.get(name, "").split()]
    homes = [*filter(None, map(os.environ.get, _TOOLKITS)), "/usr/local/cuda"]
    compilers = _found(*_COMPILERS, *named, *(f"{home}/bin/nvcc" for home in homes))
    programs = compilers + _found(*re.findall(r"[\w./+-]+", build or ""))
    settings = {
        name: text for name, text in os.environ.items() if name in _NAMING_COMPILERS or _SETTING.fullmatch(name)
    }
    files = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in map(Path, programs)]
    facts = [files, list(map(_version, compilers)), settings]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]


def _found(*names: str) -> list[str]:
    return sorted(set(filter(None, map(shutil.which, names))))


def _version(compiler: str) -> str:
    """Ask the compiler for its version, since a wrapper such as ccache hides a change of compiler."""
    with suppress(ToolFailed):
        return run_tool([compiler, "--version"], timeout_s=_PATIENCE_S)
    return ""
