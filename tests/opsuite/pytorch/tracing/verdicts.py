"""Judging results against a reference's bounds, which are derived once."""

import numpy as np
import torch

from opsuite.devices.torch_allocations import dtype_name
from opsuite.judging.reference import target_of
from opsuite.numerics.bounded import Arithmetic
from opsuite.numerics.dtypes import DTYPES, TENSOR_DTYPES
from opsuite.pytorch.tracing import Reference, blocks, pieces, slicing, traced_pieces


def copies(tensors):
    return [torch.empty_strided(t.shape, t.stride(), dtype=t.dtype).copy_(t) for t in tensors]


def expected_outputs(call, tensors, arithmetic):
    """For each of the results, from a trace that is not sliced."""
    (whole,) = traced_pieces(Reference(call, lambda: copies(tensors), arithmetic))
    return [piece.expected for piece in whole]


def with_gradients(function, inputs):
    """`function` of the first so many arguments, then the gradients that the other arguments bring in."""

    def both(*tensors):
        leaves = [tensor.detach().requires_grad_() for tensor in tensors[:inputs]]
        outputs = function(*leaves)
        outputs = outputs if isinstance(outputs, tuple) else (outputs,)
        return tuple(each.detach() for each in (*outputs, *torch.autograd.grad(outputs, leaves, tensors[inputs:])))

    return both


class Bounds:
    def __init__(self, reference, *tensors, intermediates=None):
        arithmetic = Arithmetic(DTYPES[dtype_name(tensors[0].dtype)], intermediates=DTYPES.get(intermediates))
        self.expected = expected_outputs(reference, tensors, arithmetic)
        assert [expected.doubt for expected in self.expected if expected.doubt] == []

    def failing(self, results):
        """The positions of the results that are outside their bounds."""
        shares = (
            target_of(expected, TENSOR_DTYPES[dtype_name(result.dtype)]).shares(result.double().numpy())
            for expected, result in zip(self.expected, results, strict=True)
        )
        return [position for position, share in enumerate(shares) if np.any(share > 1)]

    def catch_all(self, results, error):
        return self.failing([result * (1 + error) for result in results]) == list(range(len(results)))


def slice_finely(patch, kept=0):
    """Tensors of a few dozen elements are then treated as those of millions are."""
    patch.setattr(slicing, "SLICED_ELEMENTS", 0)
    patch.setattr(slicing, "LARGE_ELEMENTS", 16)
    patch.setattr(pieces, "WHOLE_ELEMENTS", 16)
    patch.setattr(blocks, "FITTING_ELEMENTS", {"cpu": 64, "cuda": 64})
    patch.setattr(blocks, "MOST_ELEMENTS", 256)
    patch.setattr(blocks, "KEPT_ELEMENTS", kept)
    patch.setattr(blocks, "STEP_WORK", 0)
    patch.setattr("opsuite.judging.declarations.MOST_REORDERED", 0)
