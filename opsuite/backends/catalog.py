"""Which op a name means. On a plugin's backend, a plugin's op wins over a built-in one of the same name."""

from collections.abc import Mapping
from typing import TypeVar

from opsuite.backends import BUILT_IN
from opsuite.ops import OPS
from opsuite.spec.op import Op
from opsuite.spec.schema import Schema

SchemaT = TypeVar("SchemaT", bound=Schema)


def catalog_for(backend: str | None, plugin_ops: Mapping[str, SchemaT]) -> dict[str, Op | SchemaT]:
    """Every op, by the name that it has on this backend."""
    catalog: dict[str, Op | SchemaT] = {**OPS, **plugin_ops}
    return catalog | OPS if backend is None or backend in BUILT_IN else catalog


def surely_built_in(backend: str) -> dict[str, Op]:
    """The ops whose names cannot mean a plugin's op on this backend: all on a built-in backend, else none."""
    return OPS if backend in BUILT_IN else {}
