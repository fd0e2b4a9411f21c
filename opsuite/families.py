"""Finding the modules of a package, so that a new family of ops or kernels is one new file."""

import pkgutil
from importlib import import_module
from typing import Any


def gather(package: str, name: str) -> dict[str, Any]:
    """What each of the package's modules defines as `name`, by the module's own name, in alphabetical order."""
    found = pkgutil.iter_modules(import_module(package).__path__)
    modules = {each.name: import_module(f"{package}.{each.name}") for each in found}
    return {family: getattr(module, name) for family, module in modules.items() if hasattr(module, name)}
