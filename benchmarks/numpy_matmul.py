"""A plugin for `benchmarks.bisecting`: NumPy's matmul, asked for a result in Fortran order."""

from typing import Any

import numpy as np

from opsuite import Backend

backend = Backend("fortran-order")


@backend.kernel("matmul")
def matmul(a: Any, b: Any) -> Any:
    return np.matmul(a, b, order="F")
