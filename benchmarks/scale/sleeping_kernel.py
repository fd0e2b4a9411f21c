"""A plugin whose kernel waits, as a process does for a GPU, and notes when in a file beside this one."""

import os
import time
from pathlib import Path

from opsuite import Backend
from opsuite.numerics.dtypes import Array

SLEEP_S = 0.2

sleeping = Backend("sleeping", arrays="numpy")


@sleeping.kernel("sum")
def total(x: Array, *, out: Array, axis: int) -> None:
    start = time.time()
    time.sleep(SLEEP_S)
    out[...] = x.sum(axis).reshape(out.shape)
    with Path(__file__).with_name(f"{os.getpid()}.calls").open("a") as log:
        log.write(f"{start}\n")
