"""Loading a file of kernels that was written for opwatch, with a stand-in for the `opsuite` that it imports."""

import importlib
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from .bench import Array, Bench, Launch
from .supervisor import CannotRun

Function = Callable[..., Any]


class Unsupported(CannotRun):
    def __str__(self) -> str:
        return f"the kernel declines this case: {super().__str__()}"


@dataclass(frozen=True)
class Op:
    name: str
    shapes: Any = None
    params: Any = None
    signature: Any = None
    reference: Any = None
    summary: str = ""
    space: Any = None


class _Record(SimpleNamespace):
    """Takes the place of what describes a new op. The bundle holds all that was worked out from those."""

    def __init__(self, *_: Any, **fields: Any) -> None:
        super().__init__(**fields)


@dataclass(frozen=True)
class Kernel:
    function: Function
    variant: str | None
    workspace: Callable[..., int] | None

    def bind(
        self, bench: Bench, inputs: list[Array], out: Array, shapes: dict[str, Any], /, *late: str, **params: Any
    ) -> Launch:
        keywords = {"out": out, **params}
        if self.workspace:
            keywords["workspace"] = bench.workspace(self.workspace(**_taken(self.workspace, params | shapes, late)))
        return partial(self.function, *inputs, **_taken(self.function, keywords, late))


def _taken(function: Function, keywords: dict[str, Any], late: tuple[str, ...]) -> dict[str, Any]:
    """The keywords that a function names. With **keywords, it also gets the others that are not `late`."""
    named = inspect.signature(function).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in named.values())
    return {key: value for key, value in keywords.items() if key in named or (takes_any and key not in late)}


_kernels: dict[tuple[str, str], list[Kernel]] = {}  # by backend and op


class Backend:
    def __init__(self, name: str, arrays: str = "numpy", *, device: str | None = None) -> None:
        self.name, self.arrays, self.device = name, arrays, device

    def kernel(
        self, op: str | Op, *, variant: str | None = None, workspace: Function | None = None, **_bound: Any
    ) -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            key = self.name, op if isinstance(op, str) else op.name
            _kernels.setdefault(key, []).append(Kernel(function, variant, workspace))
            return function

        return register


STAND_INS = {
    "Backend": Backend,
    "InputError": type("InputError", (ValueError,), {}),
    "Op": Op,
    "Unsupported": Unsupported,
    **dict.fromkeys(("Bounded", "Param", "Signature", "Sizes", "Tensor", "capture"), _Record),
}


def load_kernel(source: Path | str, *, backend: str, op: str, variant: str | None, function: str | None) -> Kernel:
    """`source` is a file, or an installed module's name. A file named on the command line takes its place."""
    opsuite = sys.modules["opsuite"] = ModuleType("opsuite")
    vars(opsuite).update(STAND_INS)
    source = Path(sys.argv[1]) if sys.argv[1:] else source
    if isinstance(source, str):
        importlib.import_module(source)
    elif source.is_file():
        print(f"Kernels from {source}. To try another copy, run: python repro.py FILE")
        module = sys.modules["plugin_under_test"] = ModuleType("plugin_under_test")
        module.__file__ = str(source.absolute())
        sys.path.append(str(source.absolute().parent))
        exec(compile(source.read_bytes(), str(source), "exec"), vars(module))
    else:
        raise CannotRun(f"put the file that defines the backend {backend!r} at {source}, or name it after repro.py")
    kernels = [kernel for kernel in _kernels.get((backend, op), []) if variant in (None, kernel.variant)]
    if not kernels:
        raise CannotRun(f"{source} has no kernel for {op!r} on {backend!r}" + (f" as {variant!r}" if variant else ""))
    return next((kernel for kernel in kernels if getattr(kernel.function, "__name__", None) == function), kernels[0])
