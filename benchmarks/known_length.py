"""CPU kernels of known length, timed by `check`. This file is also the plugin that holds them.

python -m benchmarks.known_length
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from opsuite import Backend
from opsuite.numerics.dtypes import Array

MILLISECONDS = (1, 2, 5, 20, 100)

spinner = Backend("spinner")


@spinner.kernel("relu")
def one_millisecond_per_element(x: Array, *, out: Array) -> None:
    end = time.perf_counter() + len(x) / 1000
    np.maximum(x, 0, out=out)
    while time.perf_counter() < end:
        pass


def main() -> None:
    from benchmarks.small_cases import check_command, medians_in, wall_time

    with tempfile.TemporaryDirectory() as name:
        cases = [{"op": "relu", "x": [length]} for length in MILLISECONDS]
        wall_time(check_command(Path(name), cases, "--plugin", __file__, "--backend", "spinner"))
        for length, median in zip(MILLISECONDS, medians_in(Path(name)), strict=True):
            print(f"{length:4} ms timed as {median * 1000:9.4f} ms: {median * 1000 / length - 1:+.3%}")


if __name__ == "__main__":
    main()
