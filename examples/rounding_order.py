"""Two releases of an RMS norm that are both right, and differ: an imitation of vllm #42325.

The first rounds to the weight's dtype and then multiplies, as the model's definition does. The second multiplies in
float32. It is the more accurate one, so no error bound objects, yet the model's tokens change.

    RELEASE=1 opwatch check --plugin rounding_order.py --backend norms --cases cases.json --out old.jsonl
    RELEASE=2 opwatch check --plugin rounding_order.py --backend norms --cases cases.json --out new.jsonl
    opwatch compare old.jsonl new.jsonl

A case is {"op": "my_rms_norm", "tokens": 7, "hidden": 4096, "dtype": "bfloat16"}.
"""

import os

import torch

import opwatch

RELEASE = os.environ.get("RELEASE", "1")

norms = opwatch.Backend("norms", arrays="torch", facts={"release": RELEASE})


def normalised(x):
    wide = x.float()
    return wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)


def reference(x, weight):
    return normalised(x).to(x.dtype) * weight


def inputs(dtype, tokens: int, hidden: int):
    return torch.randn(tokens, hidden, dtype=dtype), torch.randn(hidden, dtype=dtype)


@norms.kernel(opwatch.torch_op("my_rms_norm", reference, inputs))
def rms_norm(x, weight):
    if RELEASE == "1":
        return normalised(x).to(x.dtype) * weight
    return (normalised(x) * weight.float()).to(x.dtype)
