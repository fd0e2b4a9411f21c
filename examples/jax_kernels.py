"""A plugin that puts jitted JAX functions under test, on the CPU. It finds the release that broke softmax:

    echo '[{"op": "softmax", "x": [3, 1, 1], "axis": 0}]' > case.json
    opwatch bisect --cases case.json --plugin examples/jax_kernels.py --backend jax \\
        --package jax --good 0.4.18 --bad 0.4.26 --with 'jaxlib=={version}' --with 'numpy<2' --with 'scipy<1.12'

JAX compiles during the first call for each shape. That call is judged but not timed.
"""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from opwatch import Backend, Unsupported

jax.config.update("jax_platforms", "cpu")
backend = Backend("jax")


def register(op: str, function: Callable[..., Any]) -> None:
    jitted = jax.jit(function, static_argnames="axis")

    @backend.kernel(op)
    def along_axis(x: Any, *, axis: int) -> Any:
        if x.dtype == np.float64:
            raise Unsupported("JAX computes in 32 bits unless it is told otherwise")
        return np.asarray(jitted(x, axis=axis))


register("softmax", jax.nn.softmax)
register("log_softmax", jax.nn.log_softmax)
