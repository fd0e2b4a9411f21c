"""Whether a row's bits depend on its batch: the mark on a result, and `assert_correct`'s demand."""

import pytest

import opwatch

torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")

PLUGIN = """
import os
import numpy as np, opwatch, torch

mine, traced = opwatch.Backend("mine"), opwatch.Backend("traced", arrays="torch", device="cpu")

@mine.kernel("sum")
def turns_round_from_256_rows(x, *, axis):
    return np.cumsum(x[:, ::-1] if len(x) >= 256 else x, axis).take(-1, axis)

@mine.kernel("relu")
def dies_on_one_row(x):
    return np.maximum(x, 0) if len(x) > 1 else os.abort()

@mine.kernel("tanh")
def writes_whole_tiles(x, *, out):
    np.lib.stride_tricks.as_strided(out, (4, x.shape[1]))[...] = np.tanh(x)

@mine.kernel("sigmoid")
def refuses_one_row(x):
    assert len(x) > 1
    return 1 / (1 + np.exp(-x))

def inputs(tokens: int, hidden: int):
    return torch.randn(tokens, hidden), torch.randn(hidden)

def scaled(x, weight):
    return x * weight

def running(x, weight):
    return x.cumsum(0) * weight

for reference in (scaled, running):
    traced.kernel(opwatch.torch_op(reference.__name__, reference, inputs))(reference)
"""


def marks(tmp_path, backend, *cases):
    (tmp_path / "mine.py").write_text(PLUGIN)
    results = opwatch.run_suite(list(cases), backend, plugins=[tmp_path / "mine.py"], timing=False)
    assert {result.status for result in results} == {"pass"}
    return [result.fingerprint.get("batch_invariant") for result in results]


def test_a_pass_is_marked_where_its_rows_are_independent(tmp_path):
    sums = [{"op": "sum", "x": x} for x in ([255, 64], [256, 64], [1, 64])] + [{"op": "sum", "x": [8, 8], "axis": 0}]
    assert marks(tmp_path, "mine", *sums) == [True, False, None, None]
    sizes = {"tokens": 8, "hidden": 8}
    assert marks(tmp_path, "traced", {"op": "scaled", **sizes}, {"op": "running", **sizes}) == [True, None]


def test_a_kernel_that_cannot_run_one_row_loses_only_the_mark(tmp_path):
    assert marks(tmp_path, "mine", *({"op": op, "x": [4, 8]} for op in ("relu", "tanh", "sigmoid"))) == [None] * 3


def norm(x, weight):
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * weight


def in_order(x, weight, backwards=False):
    squares = x.pow(2).where(~torch.as_tensor(backwards).reshape(-1, 1), x.pow(2).flip(-1))
    return x / (sum(squares.unbind(-1))[:, None] / x.shape[1] + 1e-6).double().sqrt().float() * weight


@pytest.mark.parametrize("rows", [1, 7, 32])
def test_an_invariant_kernel_passes_even_with_as_many_rows_as_weights(rows):
    opwatch.assert_correct(in_order, norm, torch.randn(rows, 48)[:, :32], torch.ones(32), batch_invariant=True)


@pytest.mark.parametrize(
    ("backwards", "seen"),
    [
        (lambda x: len(x) >= 256, "in a batch of 257 than in the given batch of 16"),
        (lambda x: (torch.arange(len(x)) % 2 == 1) & (len(x) == 16), "in a batch of 1 than"),
        (lambda x: len(x) == 16 and len(x.unique(dim=0)) < 16, "among other rows"),
    ],
)
def test_a_kernel_whose_order_follows_the_batch_fails_only_on_demand(backwards, seen):
    def kernel(x, weight):
        return in_order(x, weight, backwards(x))

    torch.manual_seed(0)
    arguments = kernel, norm, torch.randn(16, 32), torch.randn(32)
    opwatch.assert_correct(*arguments)
    with pytest.raises(AssertionError, match=f"batch_dependent: row \\d+ of the output has other bits {seen}"):
        opwatch.assert_correct(*arguments, batch_invariant=True)


def test_a_block_size_that_follows_the_tokens_shows_through_bfloat16():
    def rms_norm(x, weight):
        lanes = sum(x.float().pow(2).unflatten(-1, (-1, 1024 if len(x) < 256 else 256)).unbind(-2))
        while lanes.shape[1] > 1:
            lanes = lanes[:, ::2] + lanes[:, 1::2]
        return (x.float() / (lanes / x.shape[1] + 1e-6).sqrt() * weight).to(x.dtype)

    def reference(x, weight):
        return norm(x.float(), weight).to(x.dtype)

    torch.manual_seed(0)
    with pytest.raises(AssertionError, match="batch_dependent"):
        opwatch.assert_correct(
            rms_norm, reference, *(torch.randn(n).bfloat16() for n in ((256, 4096), 4096)), batch_invariant=True
        )


def test_a_modules_weights_and_a_changed_input_are_followed():
    def add_in_place(x, residual):
        residual += x

    opwatch.assert_correct(add_in_place, add_in_place, *torch.randn(2, 4, 4), mutates="residual", batch_invariant=True)
    opwatch.assert_correct(torch.nn.PReLU(4), torch.nn.PReLU(4), torch.randn(4, 4), batch_invariant=True)


def test_rows_that_depend_on_each_other_cannot_be_held_to_it():
    with pytest.raises(opwatch.ReferenceFailed, match="batch_invariant needs"):
        opwatch.assert_correct(*[lambda x: x.softmax(0)] * 2, torch.randn(4, 8), batch_invariant=True)
