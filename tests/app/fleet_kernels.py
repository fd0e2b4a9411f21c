"""A plugin with two variants of softmax. A file WIDTH.order beside it says what the second does at that width."""

import os
import signal
import time
from pathlib import Path

import numpy as np

from opsuite import Backend

HERE = Path(__file__).parent

twins = Backend("twins", arrays="numpy")


@twins.kernel("softmax", variant="first")
def first(x, *, out, axis):
    powers = np.exp(x - x.max(axis, keepdims=True))
    out[...] = powers / powers.sum(axis, keepdims=True)


@twins.kernel("softmax", variant="second")
def second(x, *, out, axis):
    first(x, out=out, axis=axis)
    order_file = HERE / f"{x.shape[-1]}.order"
    order = order_file.read_text() if order_file.exists() else None
    if order == "wrong":
        out += 0.5
    if order == "kill the worker":
        os.kill(os.getppid(), signal.SIGKILL)
    if order == "pause" and not (HERE / "resume").exists():
        (HERE / f"{os.getpid()}.new").write_text(f"{os.getppid()} {os.getpid()} {os.environ['CUDA_VISIBLE_DEVICES']}")
        (HERE / f"{os.getpid()}.new").rename(HERE / "paused")
        while not (HERE / "resume").exists():
            time.sleep(0.05)
