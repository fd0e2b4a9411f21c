"""Starting the service's programs with our own `app`, `workers` and `migrations`.

Those are common names, and a user's packages on PYTHONPATH would otherwise be imported in their place. Kernels run in
another process, where the names still mean the user's.

python -m opwatch.launcher MODULE [ARGUMENT]...
"""

import runpy
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType


class _OwnPackages:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        ours = name in ("app", "workers", "migrations")
        return PathFinder.find_spec(name, [str(Path(__file__).parents[1])]) if ours else None


def main() -> None:
    """The `opwatch` command."""
    sys.meta_path.insert(0, _OwnPackages)
    import_module("app.cli.main").main()


if __name__ == "__main__":
    sys.meta_path.insert(0, _OwnPackages)
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
