"""A plugin whose kernels are wrong on long rows. The file `shortest` beside it says from which length on."""

from pathlib import Path

import numpy as np

from opsuite import Backend, Op, Signature, Tensor

double = Op(
    "double",
    ("x",),
    {},
    signature=lambda x: Signature((Tensor("x", x),), (Tensor("y", x),)),
    reference=lambda x: x * 2,
)

mine = Backend("mine", arrays="numpy")


def spoil(out):
    if out.shape[-1] >= float(Path(__file__).with_name("shortest").read_text()):
        out[..., -1] = -7


@mine.kernel("relu")
def relu(x, *, out):
    out[...] = np.maximum(x, 0)
    spoil(out)


@mine.kernel(double)
def add_to_itself(x, *, out):
    out[...] = x + x
    spoil(out)


@mine.kernel("tanh", variant="plain")
def tanh(x, *, out):
    out[...] = np.tanh(x.astype(np.float64))


@mine.kernel("tanh", variant="tiled")
def tiled_tanh(x, *, out):
    tanh(x, out=out)
    spoil(out)
