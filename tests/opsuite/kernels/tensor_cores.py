"""A model of NVIDIA's tensor cores, after the results that Khattak and Mikaitis recorded on hardware.

A block's products are exact. They and the running sum are aligned to the largest exponent among them, truncated, and
added exactly. That sum is truncated again.
"""

import ctypes
import math
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import ml_dtypes
import numpy as np

FORMATS = {
    "float16": np.float16,
    "bfloat16": ml_dtypes.bfloat16,
    "tf32": np.float32,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
}


def truncate(x, fraction_bits):
    bits = np.array(x, np.float32, order="C").view(np.int32)
    return (bits & ~((1 << (23 - fraction_bits)) - 1)).view(np.float32)


@cache
def _multiply():
    with tempfile.TemporaryDirectory() as folder:
        library, source = Path(folder) / "tensor_cores.so", Path(__file__).with_suffix(".c")
        subprocess.run(["gcc", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
        multiply = ctypes.CDLL(str(library)).multiply
    multiply.argtypes = [np.ctypeslib.ndpointer(np.float32, flags="C")] * 3 + [ctypes.c_long] * 8
    return multiply


@dataclass(frozen=True)
class TensorCore:
    operands: str
    block: int  # products in one step
    kept_bits: int  # fraction bits left to each aligned term
    sum_bits: int = 23  # fraction bits left to their sum

    def rounded(self, x):
        return truncate(x, 10) if self.operands == "tf32" else x.astype(FORMATS[self.operands]).astype(np.float32)

    def matmul(self, a, b, c=0):
        """a @ b + c, with each sum in one accumulator from end to end, which is the least exact order."""
        batch, (rows, length), columns = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2:], b.shape[-1]
        factors = [np.broadcast_to(self.rounded(x), batch + x.shape[-2:]) for x in (a, b.swapaxes(-1, -2))]
        sums = np.full((*batch, rows, columns), c, np.float32)
        settings = self.block, self.kept_bits, self.sum_bits, ml_dtypes.finfo(FORMATS[self.operands]).minexp
        _multiply()(*map(np.ascontiguousarray, factors), sums, math.prod(batch), rows, columns, length, *settings)
        return sums

    def promoted_matmul(self, a, b, every):
        """Each run of products starts from zero, and is added to a float32 sum outside the tensor cores."""
        return sum(self.matmul(a[..., k : k + every], b[..., k : k + every, :]) for k in range(0, a.shape[-1], every))


def _chip(*cores):
    return {core.operands: core for core in cores}


# The B200 is the H100 in the 16-bit formats and tf32.
CHIPS = {
    "V100": _chip(TensorCore("float16", 4, 23)),
    "A100": _chip(TensorCore("float16", 8, 24), TensorCore("bfloat16", 8, 24), TensorCore("tf32", 4, 24)),
    "H100": _chip(
        TensorCore("float16", 16, 25),
        TensorCore("bfloat16", 16, 25),
        TensorCore("tf32", 8, 25),
        TensorCore("e4m3", 32, 13, sum_bits=13),
        TensorCore("e5m2", 32, 13, sum_bits=13),
    ),
}
