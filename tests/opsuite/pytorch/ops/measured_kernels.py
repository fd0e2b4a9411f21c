"""A plugin whose kernels and baselines have known costs and faults."""

import ctypes
import time

import torch

from opwatch import Backend, torch_op


def reference(x):
    return torch.softmax(x * 2, -1)


def slow_reference(x):
    time.sleep(0.06)
    return x * 2


def inputs(rows: int = 32):
    return torch.randn(rows, 64)


def make_norm():
    return torch.nn.Sequential(torch.nn.Linear(64, 8), torch.nn.BatchNorm1d(8))


scaled_softmax = torch_op("scaled_softmax", reference, inputs, backward=True)
double = torch_op("double", slow_reference, inputs)
stateful = torch_op("stateful", make_norm(), inputs, backward=False)

mine, copying, sleepy, wrong, raising, crashing, hanging = (
    Backend(name, "torch", device="cpu")
    for name in ("mine", "copying", "sleepy", "wrong", "raising", "crashing", "hanging")
)
mine.kernel(scaled_softmax)(lambda x: torch.softmax(x + x, -1))
mine.kernel(double)(lambda x: x + x)
mine.kernel(stateful)(make_norm())
copying.kernel(scaled_softmax)(lambda x: torch.softmax((x + x).t().contiguous().t().contiguous(), -1))
sleepy.kernel(scaled_softmax)(lambda x: (time.sleep(0.002), reference(x))[1])
wrong.kernel(scaled_softmax)(lambda x: torch.softmax(x, -1))
crashing.kernel(scaled_softmax)(lambda x: ctypes.string_at(0))
hanging.kernel(scaled_softmax)(lambda x: time.sleep(600))
calls = []


@raising.kernel(scaled_softmax)
def tires(x):
    calls.append(None)
    if len(calls) > 2:
        raise ValueError("too many calls")
    return reference(x)


seen = set()
remembering = Backend("remembering", "torch", device="cpu")


@remembering.kernel(scaled_softmax)
def slow_on_new_values(x):
    if (key := x.numpy().tobytes()) not in seen:
        seen.add(key)
        time.sleep(0.002)
    return reference(x)


class InPlaceGradient(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.spare = torch.empty_like(x)
        return x + x

    @staticmethod
    def backward(context, incoming):
        return torch.add(incoming, incoming, out=context.spare)


mine.kernel(torch_op("twice", lambda x: x * 2, inputs, backward=True))(InPlaceGradient.apply)
