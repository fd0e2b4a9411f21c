"""Importing a checkout's current source files, never an installed copy or cached bytecode."""

import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from opsuite.errors import RunnerError

# Lists folders whose modules take precedence over installed ones. `opwatch run --local` sets it for its runner.
CHECKOUT_ROOTS = "OPWATCH_CHECKOUT_ROOTS"

NEVER_THE_CHECKOUTS = {
    *sys.stdlib_module_names,
    "opsuite",
    "opwatch",
    "numpy",
    "ml_dtypes",
    "cupy",
    "torch",
    "triton",
    "cudnn",
}


def is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def import_root(plugin: Path) -> Path:
    """The folder from which the plugin's own package is imported, or else the one that it lies in."""
    return next(folder for folder in plugin.resolve().parents if not (folder / "__init__.py").exists())


class FreshLoader(SourceFileLoader):
    """Ignores cached bytecode, which Python validates only by size and mtime in seconds, and so can be stale."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class CheckoutFinder:
    """An import hook that looks in the checkout's folders before installed packages."""

    def __init__(self, roots: Sequence[str]) -> None:
        self._roots = roots

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name.partition(".")[0] in NEVER_THE_CHECKOUTS:
            return None
        places = [*self._roots, *sys.path] if path is None else path
        spec = PathFinder.find_spec(name, places)
        # A spec with no origin is just a folder, which must not hide an installed library of that name.
        if not (spec and spec.origin) or is_installed(Path(spec.origin)):
            return None
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = FreshLoader(name, spec.origin)
        return spec


def import_file(path: Path) -> ModuleType:
    name = path.stem
    while name in sys.modules:
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    if not path.is_file() or spec is None:
        raise RunnerError("there is no such Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))  # so it can import its siblings; last, so that they shadow nothing
    # Straight from source: cached bytecode would hide an edit made within the same second.
    exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    return module
