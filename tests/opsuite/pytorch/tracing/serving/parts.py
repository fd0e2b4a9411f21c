"""What the imitated kernels are made of."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch

import opwatch
from tests.opsuite.kernels.tensor_cores import CHIPS

BF16, F16, F32, FP8 = torch.bfloat16, torch.float16, torch.float32, torch.float8_e4m3fn
LOG2E = math.log2(math.e)


@dataclass(frozen=True)
class ServingOp:
    name: str
    reference: Callable
    inputs: Callable
    sound: dict[str, Callable]
    faulty: dict[str, Callable]
    mutates: tuple[str, ...] = ()

    def draw(self, seed):
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            return self.inputs()

    def accepts(self, kernel, seed):
        try:
            opwatch.assert_correct(kernel, self.reference, *self.draw(seed), mutates=self.mutates)
        except AssertionError:
            return False
        return True


def normal(*shape, dtype=BF16, scale=1.0, mean=0.0):
    return (torch.randn(shape) * scale + mean).to(dtype)


def running_sum(terms, dtype=F32, lanes=1):
    """Over the last axis, which is kept. Each lane adds one term at a time in `dtype`; lanes add up in float32."""
    total = torch.zeros(*terms.shape[:-1], lanes, dtype=dtype)
    for chunk in terms.split(lanes, -1):
        total[..., : chunk.shape[-1]] += chunk.to(dtype)
    return total.float().sum(-1, keepdim=True)


def blocked_product(a, b, block, accumulator=F32):
    total = torch.zeros(*a.shape[:-1], b.shape[-1], dtype=accumulator)
    for left, right in zip(a.float().split(block, -1), b.float().split(block, -2), strict=True):
        total = (total.float() + left @ right).to(accumulator)
    return total.float()


def tensor_core_product(a, b, chip, operands, promoted=False):
    core = CHIPS[chip][operands]
    multiply = partial(core.promoted_matmul, every=128) if promoted else core.matmul
    return torch.from_numpy(multiply(a.float().numpy(), b.float().numpy())).float()


def widened(reference):
    """The reference in float64, rounded once at the end."""

    def kernel(*arguments):
        wide = (each.double() if torch.is_tensor(each) and each.is_floating_point() else each for each in arguments)
        return reference(*wide).to(arguments[0].dtype)

    return kernel
