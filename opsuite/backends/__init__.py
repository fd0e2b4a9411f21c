"""The built-in backends, each imported only when it is asked for."""

from importlib import import_module

from opsuite.backends.backend import LibraryBackend

BUILT_IN = ("cudnn", "cupy", "numpy", "torch")


def load_built_in(name: str) -> LibraryBackend:
    """Import a built-in backend. This works without its library, so any machine can list its ops."""
    backend: LibraryBackend = import_module(f"{__name__}.{name}_backend").backend
    return backend
