"""Which op a name means. A plugin may have defined its own `swiglu` or `add` before one was built in."""

import re
from collections.abc import Mapping
from typing import TypeVar

from opsuite.backends import BUILT_IN
from opsuite.op import Op
from opsuite.ops import OPS
from opsuite.schema import Schema

SchemaT = TypeVar("SchemaT", bound=Schema)

# The ops of the first release. No plugin has ever had one of these names, and this list never grows.
_ORIGINAL = re.compile(
    r"(conv[123]d|conv_transpose[23]d)(\.[dw]grad)?|sum|batch_norm\.inference"
    r"|((max|avg)_pool[23]d|lrn|(log_)?softmax|bce_with_logits|cross_entropy|(batch|layer|rms)_norm"
    r"|relu|gelu|silu|sigmoid|tanh|matmul|attention)(\.backward)?"
)
RESERVED_OPS: dict[str, Op] = {name: op for name, op in OPS.items() if _ORIGINAL.fullmatch(name)}


def catalog_for(backend: str | None, plugin_ops: Mapping[str, SchemaT]) -> dict[str, Op | SchemaT]:
    """Every op. Where a name is both built in and a plugin's, it means the plugin's op on a plugin's backend only."""
    catalog: dict[str, Op | SchemaT] = {**OPS, **plugin_ops}
    return catalog | OPS if backend is None or backend in BUILT_IN else catalog


def surely_built_in(backend: str) -> dict[str, Op]:
    """For whoever has a result of this backend, but not its plugin."""
    return OPS if backend in BUILT_IN else RESERVED_OPS
