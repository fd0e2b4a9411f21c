"""Check GPU kernels from Python. These names are the public interface; docs/python.md describes them."""

from opsuite import Backend, Bounded, InputError, Op, Param, Signature, Sizes, Tensor, Unsupported, capture
from opsuite.commands.running import run_suite
from opsuite.errors import ReferenceFailed
from opsuite.pytorch.ops.asserting import KernelFailed, assert_correct
from opsuite.pytorch.ops.op import torch_op

__all__ = [
    "Backend",
    "Bounded",
    "InputError",
    "KernelFailed",
    "Op",
    "Param",
    "ReferenceFailed",
    "Signature",
    "Sizes",
    "Tensor",
    "Unsupported",
    "assert_correct",
    "capture",
    "run_suite",
    "torch_op",
]
