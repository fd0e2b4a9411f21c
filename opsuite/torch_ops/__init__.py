"""Ops whose reference is a plain PyTorch function. PyTorch is imported only when one is used."""

from opsuite.torch_ops.asserting import assert_correct
from opsuite.torch_ops.op import torch_op

__all__ = ["assert_correct", "torch_op"]
