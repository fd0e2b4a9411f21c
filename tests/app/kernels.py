"""A plugin whose softmax misbehaves on demand: a file WIDTH.order beside it says what to do at that width."""

import os
import signal
import time
from pathlib import Path

import numpy as np

from opsuite import Backend, Op, Param, Signature, Tensor

HERE = Path(__file__).parent

scale = Op(
    "scale",
    ("x",),
    {"by": Param("float", 2.0)},
    signature=lambda x, by: Signature((Tensor("x", x),), (Tensor("y", x),)),
    reference=lambda x, by: x * by,
)

mine = Backend("mine", arrays="numpy")


@mine.kernel(scale)
def multiply(x, *, out, by):
    out[...] = x * by


@mine.kernel("softmax")
def softmax(x, *, out, axis):
    order_file = HERE / f"{x.shape[-1]}.order"
    order = order_file.read_text() if order_file.exists() else None
    if order == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if order == "raise":
        raise ValueError("bad \x00 \udc80 <b>bytes</b>")
    if order == "hang":
        (HERE / "pids.new").write_text(f"{os.getppid()} {os.getpid()}")
        (HERE / "pids.new").rename(HERE / "pids")
        time.sleep(600)
    powers = np.exp(x - x.max(axis, keepdims=True))
    out[...] = powers / powers.sum(axis, keepdims=True) + (0.5 if order == "wrong" else 0)
