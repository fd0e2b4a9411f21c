"""Kernels that reorder the algebra, under `intermediates=`."""

import copy

import pytest
import torch
import torch.nn.functional as F

from opwatch import assert_correct
from tests.opsuite.pytorch.tracing.verdicts import Bounds, with_gradients

NARROW = pytest.mark.parametrize("dtype", ["bfloat16", "float16"])


def recurrent(q, k, v, gate, keep_state_in=torch.float32):
    state, outputs = torch.zeros(k.shape[1], v.shape[1]), []
    for t in range(len(k)):
        state = state * gate[t].float().exp()[:, None] + k[t].float()[:, None] * v[t].float()
        state = state.to(keep_state_in).float()
        outputs.append((q[t].float()[:, None] * state).sum(0))
    return torch.stack(outputs).to(q.dtype), state


def chunked(q, k, v, gate, add_gates_in=torch.float32):
    def rounded(operand):
        return operand.to(q.dtype).float()

    state, outputs = torch.zeros(k.shape[1], v.shape[1]), []
    for queries, keys, values, gates in zip(*(each.float().split(32) for each in (q, k, v, gate)), strict=True):
        decay = gates.cumsum(0).to(add_gates_in).float()
        between = (decay[:, None] - decay).clamp(max=0).exp()
        scores = (queries[:, None] * keys * between).sum(-1).tril()
        outputs.append(rounded(queries * decay.exp()) @ rounded(state) + rounded(scores) @ values)
        state = state * decay[-1].exp()[:, None] + rounded(keys * (decay[-1] - decay).exp()).T @ values
    return torch.cat(outputs).to(q.dtype), state


def inputs(dtype, length=64, slowness=1, draw=torch.randn):
    q, k, v, gate = draw(4, length, 16)
    return [each.to(getattr(torch, dtype)) for each in (q, k, v, F.logsigmoid(gate) / slowness)]


@NARROW
@pytest.mark.parametrize("draw", [torch.randn, torch.rand])
def test_a_chunked_recurrence_passes_forward_and_backward_only_when_declared(dtype, draw):
    tensors = inputs(dtype, slowness=4, draw=draw)
    tensors += [torch.randn_like(output) for output in recurrent(*tensors)]
    reference, results = with_gradients(recurrent, 4), with_gradients(chunked, 4)(*tensors)
    declared = Bounds(reference, *tensors, intermediates=dtype)
    assert Bounds(reference, *tensors).failing(results)
    assert declared.failing(results) == []
    assert declared.catch_all(results, 0.1)


@NARROW
@pytest.mark.parametrize("draw", [torch.randn, torch.rand])
def test_a_state_that_is_kept_in_16_bits_fails(dtype, draw):
    tensors = inputs(dtype, length=256, slowness=256, draw=draw)
    declared = Bounds(recurrent, *tensors, intermediates=dtype)
    assert declared.failing(chunked(*tensors)) == []
    assert declared.failing(recurrent(*tensors, keep_state_in=tensors[0].dtype))


@NARROW
def test_a_running_sum_of_gates_in_16_bits_fails(dtype):
    tensors = inputs(dtype)
    declared = Bounds(recurrent, *tensors, intermediates=dtype)
    assert declared.failing(chunked(*tensors)) == []
    assert declared.failing(chunked(*tensors, add_gates_in=tensors[0].dtype))


def test_products_may_be_regrouped_and_the_declared_dtype_sets_the_bound():
    def reference(a, b, c):
        return (a @ b) @ c

    def kernel(a, b, c):
        return a @ (b @ c).bfloat16().float()

    tensors = torch.randn(3, 32, 32)
    assert_correct(kernel, reference, *tensors, intermediates=torch.bfloat16)
    for declared in (None, torch.float32, torch.float16):
        with pytest.raises(AssertionError, match="wrong_value"):
            assert_correct(kernel, reference, *tensors, intermediates=declared)


def test_a_tie_a_mask_and_a_copy_gain_no_room():
    def reference(x, mask):
        picked = x.cumsum(1).gather(1, x.argmax(1, keepdim=True)) * (mask == 1)
        return picked, torch.cat([x, x * 1.1])

    x, mask = torch.rand(64, 8), torch.ones(64, 1)
    x[:, 1] = x[:, 6] = 2.5
    declared = Bounds(reference, x, mask, intermediates="bfloat16")
    picked, joined = reference(x, mask)
    assert declared.failing([picked * 1.003, torch.cat([x, x * 1.103])]) == []
    assert declared.failing([picked * 1.05, joined * 1.003]) == [0, 1]


class Regrouped(torch.nn.Sequential):
    def forward(self, x):
        return x @ (self[1].weight @ self[0].weight).half().to(x.dtype).T


def test_a_module_and_its_gradients_are_judged_under_the_declaration():
    layers = [torch.nn.Linear(32, 32, bias=False) for _ in range(2)]
    kernel, reference, x = Regrouped(*copy.deepcopy(layers)), torch.nn.Sequential(*layers), torch.randn(16, 32)
    assert_correct(kernel, reference, x, backward=True, intermediates=torch.float16)
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(kernel, reference, x, backward=True)
