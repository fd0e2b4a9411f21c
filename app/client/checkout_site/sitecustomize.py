"""Makes the runner of `opwatch run --local --plugin F` run the checkout's code, and no copy of it.

Python imports this as it starts, because app/client/local.py puts this folder on the runner's PYTHONPATH.
"""

import importlib.metadata
import os
import runpy
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

ROOTS = os.environ["OPWATCH_CHECKOUT_ROOTS"].split(os.pathsep)
NEVER_THE_CHECKOUTS = {*sys.stdlib_module_names, "opsuite", "numpy", "ml_dtypes", "cupy", "torch", "triton", "cudnn"}

_cached_code = SourceFileLoader.get_code
_installed_entry_points = importlib.metadata.entry_points


class CheckoutFirst:
    """A module of the checkout beats an installed one of the same name."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, ROOTS) if path is None and name not in NEVER_THE_CHECKOUTS else None
        return spec if spec and spec.origin else None  # a mere folder is no reason to hide a library


def fresh_code(loader: SourceFileLoader, name: str) -> CodeType | None:
    """Bytecode is trusted on a file's size and second of change, which an edit can leave as they were."""
    is_library = {"site-packages", "dist-packages"}.intersection(Path(loader.path).parts)
    if is_library or name.partition(".")[0] in NEVER_THE_CHECKOUTS:
        return _cached_code(loader, name)
    return loader.source_to_code(loader.get_data(loader.path), loader.path)


def without_installed_backends(**selection: str) -> object:
    if selection.get("group") == "opwatch.backends":
        return importlib.metadata.EntryPoints()
    return _installed_entry_points(**selection)


def run_the_sitecustomize_that_this_hides() -> None:
    hidden = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != str(Path(__file__).parent)])
    if hidden and hidden.origin:
        runpy.run_path(hidden.origin)


sys.meta_path.insert(0, CheckoutFirst())
SourceFileLoader.get_code = fresh_code  # type: ignore[assignment, method-assign]
importlib.metadata.entry_points = without_installed_backends  # type: ignore[assignment]
run_the_sitecustomize_that_this_hides()
