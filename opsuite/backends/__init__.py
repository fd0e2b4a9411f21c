"""The built-in backends, each imported only when it is asked for."""

from importlib import import_module

from opsuite.backend import LibraryBackend

BUILT_IN = ("cudnn", "cupy", "numpy", "torch")


def load_built_in(name: str) -> LibraryBackend:
    """Each backend's module imports without its library, so that a machine that lacks it can still list its ops."""
    backend: LibraryBackend = import_module(f"{__name__}.{name}_backend").backend
    return backend
