"""A reference that is traced in slices gets the bounds and the verdicts that it gets when it is traced whole."""

import itertools
import random

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from opsuite.errors import Missing
from opsuite.numerics.bounded import Arithmetic
from opsuite.numerics.dtypes import DTYPES
from opsuite.pytorch.tracing import Reference, blocks, pieces, reductions, traced_pieces
from opwatch import ReferenceFailed, assert_correct
from tests.opsuite.pytorch.tracing.verdicts import copies, slice_finely, with_gradients

ROWS, IMAGE, HEADS = (13, 24), (3, 4, 7, 6), (2, 3, 10, 8)
TARGETS = torch.tensor([3, 0, 23, -100, 7, 7, 1, 2, 9, 11, 20, 5, 4])


def rms_norm(x, weight):
    wide = x.float()
    return (wide * (wide.square().mean(-1, keepdim=True) + 1e-6).rsqrt()).to(x.dtype) * weight


def attention(q, k, v):
    scores = (q @ k.mT).float() * 0.35
    return scores.masked_fill(torch.ones(10, 10, dtype=torch.bool).triu(1), -torch.inf).softmax(-1).to(q.dtype) @ v


def heads_from_rows(x, w):
    q, k, v = (x @ w).view(2, 10, 3, 2, 4).permute(2, 0, 3, 1, 4)
    return F.scaled_dot_product_attention(q, k, v).transpose(1, 2).reshape(20, 8)


def rotated(x, angles):
    first, second = (x * 1.1).chunk(2, -1)
    return x * angles.cos() + torch.cat([-second, first], -1) * angles.sin()


def added_in_place(x, residual):
    before = residual * 1.1
    residual += x
    return before, residual, residual.clone().mul_(residual.mean(-1, keepdim=True)).relu_()


def overwritten_in_part(x):
    y = x * 1.1
    before, row = y.exp(), y[2]
    y[:4] = y[4:8] * 0.3
    return before, y, row * 1.3


def recurrence(x):
    state, states = x[0] * 1.1, []
    for row in x:
        state = state * 0.7 + row
        states.append(state)
    return torch.stack(states)


def scaled_by_a_python_number(x):
    early = x * 0.3
    return early, x * (x * 1.1).std().item()


INDEPENDENT_ROWS = {
    "rms norm": (rms_norm, ROWS, 24),
    "layer norm": (lambda x, w, b: F.layer_norm(x, (24,), w, b), ROWS, 24, 24),
    "group norm": (lambda x, w, b: F.group_norm(x, 2, w, b), IMAGE, 4, 4),
    "losses": (lambda x: F.cross_entropy(x.float(), TARGETS, reduction="none"), ROWS),
    "linear": (lambda x, w, b: F.gelu(F.linear(x, w, b)), (3, 7, 8), (20, 8), 20),
    "gate": (lambda x: F.silu(x[:, :12]) * x[:, 12:].sigmoid() + F.elu(x[:, ::2].float()), ROWS),
    "attention": (attention, HEADS, HEADS, HEADS),
    "fused attention": (
        lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True),
        *((2, 4, 20, 4), (2, 2, 20, 4), (2, 2, 20, 4)),
    ),
    "heads from rows": (heads_from_rows, (20, 5), (5, 24)),
    "clamp": (lambda x, low, high: x.clamp(low * 1.1, high + 2), ROWS, (13, 1), 24),
    "rotation": (rotated, HEADS, (10, 8)),
    "convolution": (lambda x, w, b: F.avg_pool2d(F.conv2d(x, w, b, padding=1), 2), IMAGE, (6, 4, 3, 3), 6),
    "groups": (lambda x, w: F.max_pool2d(F.conv2d(x, w, groups=2), 2), IMAGE, (6, 2, 2, 2)),
    "transposed": (lambda x, w: F.conv_transpose2d(x, w, stride=2).min(1).values, IMAGE, (4, 4, 2, 2)),
    "upsampling": (lambda x: F.interpolate(F.pad(x * 1.1, (1, 2)), scale_factor=2, mode="bilinear"), IMAGE),
}
DEPENDENT_ROWS = {
    "batch norm": (
        lambda x, w: F.batch_norm(F.conv2d(x, w), None, None, training=True),
        *((9, 4, 7, 7), (3, 4, 2, 2)),
    ),
    "mean loss": (lambda x: F.cross_entropy(x.float(), TARGETS, label_smoothing=0.1), ROWS),
    "squared error": (F.mse_loss, ROWS, ROWS),
    "whole variance": (lambda x: x / (x * 1.1).var(), ROWS),
    "whole maximum": (lambda x: x / (x * 1.1).abs().amax(), ROWS),
    "both axes": (lambda x: (x * 1.1).softmax(0).softmax(1) - x.mean(0), ROWS),
    "running sum": (lambda x: (x * 1.1).cumsum(0), ROWS),
    "own transpose": (lambda x: x * 1.1 + (x * 1.3).T, (18, 18)),
    "gram matrix": (lambda x: (y := x * 1.1) @ y.T, ROWS),
    "neighbours": (lambda x: (y := x.exp())[1:] - y[:-1] + y[:1], ROWS),
    "reversed": (lambda x: (x * 1.1).flip(0).roll(3, 0) * x, ROWS),
    "triangle": (lambda x: (x * 1.1).tril(2) * 1.3, (3, 9, 9)),
    "positions": (lambda x: x * torch.arange(len(x))[:, None] / len(x), ROWS),
    "regrouped": (lambda x: (x * 1.1).view(8, 39).softmax(1).view(24, 13).T * x, ROWS),
    "windows": (lambda x: (x * 1.1).flatten().unfold(0, 30, 7).sum(1), ROWS),
    "diagonal": (lambda x: (x * 1.1).diagonal(2)[:, None] * x, ROWS),
    "gathered rows": (lambda x: (x * 1.1).gather(0, TARGETS.remainder(13)[:, None].expand(13, 20)), ROWS),
    "sorted columns": (lambda x: (x * 1.1).sort(0).values * 1.3, ROWS),
    "recurrence": (recurrence, ROWS),
}
WITHOUT_GRADIENTS = {
    "in place": (added_in_place, ROWS, ROWS),
    "in part": (overwritten_in_part, ROWS),
    "python number": (scaled_by_a_python_number, ROWS),
    "indices": (lambda x: tuple((x * 1.1).max(1)), (20, 24)),
    "float8": (lambda x: (x / x.abs().amax(1, keepdim=True) * 448).to(torch.float8_e4m3fn), ROWS),
    "bits": (lambda x: (x.float() * 2).view(torch.int32) >> 23, ROWS),
}
REFERENCES = INDEPENDENT_ROWS | DEPENDENT_ROWS | WITHOUT_GRADIENTS


def targets(function, tensors, largest):
    """Each result's values and bounds, and how many pieces there were."""

    def call(*tensors):
        results = function(*tensors)
        return results if isinstance(results, tuple) else (results,)

    arithmetic = Arithmetic(DTYPES[str(tensors[0].dtype).removeprefix("torch.")])
    found = [np.full((3, *result.shape), np.nan) for result in call(*copies(tensors))]
    steps = list(traced_pieces(Reference(call, lambda: copies(tensors), arithmetic, largest)))
    for step in steps:
        for whole, piece in zip(found, step, strict=True):
            if piece:
                target, block = piece.target, whole[:, *piece.region]
                assert np.isnan(block).all()  # no element is in two pieces
                block[0], block[1], block[2] = target.value, target.bound, 0 if target.leeway is None else target.leeway
    return found, len(steps)


def assert_alike(function, tensors):
    whole, _ = targets(function, tensors, largest=None)
    sliced, count = targets(function, tensors, largest=max(tensor.numel() for tensor in tensors))
    for (value, bound, leeway), (own_value, own_bound, own_leeway) in zip(whole, sliced, strict=True):
        assert np.all(np.abs(own_value - value) <= 1e-5 * bound)
        np.testing.assert_allclose(own_bound, bound, rtol=1e-5, equal_nan=False)
        np.testing.assert_allclose(own_leeway, leeway, rtol=1e-5, equal_nan=False)
    return count


@pytest.mark.parametrize(("dtype", "kept"), [(torch.float32, 0), (torch.bfloat16, 0), (torch.bfloat16, 400)])
@pytest.mark.parametrize("name", REFERENCES)
def test_every_element_has_the_same_bound(name, dtype, kept, monkeypatch):
    slice_finely(monkeypatch, kept)
    function, *shapes = REFERENCES[name]
    count = assert_alike(function, [torch.randn(shape, dtype=dtype) for shape in shapes])
    assert count > 2 or name not in INDEPENDENT_ROWS.keys() - {"losses"}


@pytest.mark.parametrize("name", INDEPENDENT_ROWS | DEPENDENT_ROWS)
def test_every_gradient_has_the_same_bound(name, monkeypatch):
    slice_finely(monkeypatch, kept=400)
    monkeypatch.setattr(pieces, "DEVIATIONS", np.inf)  # replays draw other signs for slices; see the next test
    function, *shapes = REFERENCES[name]
    tensors = [torch.randn(shape, dtype=torch.bfloat16) for shape in shapes]
    assert_alike(with_gradients(function, len(tensors)), [*tensors, torch.randn_like(function(*tensors))])


def test_replays_cap_a_loose_bound_in_slices_too(monkeypatch):
    def sinkhorn(x):
        for _ in range(6):
            x = x / x.sum(-1, keepdim=True)
            x = x / x.sum(-2, keepdim=True)
        return x

    slice_finely(monkeypatch, kept=400)
    tensors = [torch.rand(6, 6, 6) + 0.1]
    (whole,), (sliced,) = (targets(sinkhorn, tensors, largest)[0] for largest in (None, 216))
    monkeypatch.setattr(pieces, "DEVIATIONS", np.inf)
    (carried,), _ = targets(sinkhorn, tensors, None)
    assert np.median(sliced[1] / whole[1]) == pytest.approx(1, abs=0.1)
    assert np.all(sliced[1] < carried[1] / 2)


@pytest.mark.parametrize("name", ["rms norm", "fused attention", "batch norm", "running sum", "both axes"])
def test_one_wrong_element_gets_the_same_verdict(name, monkeypatch):
    function, *shapes = REFERENCES[name]
    tensors = [torch.randn(shape) for shape in shapes]

    def verdict(place):
        def kernel(*tensors):
            y = function(*(tensor.double() for tensor in tensors)).float()
            y.view(-1)[place] += 0.01
            return y

        with pytest.raises(AssertionError, match="wrong_value: 1 of") as failure:
            assert_correct(kernel, function, *tensors)
        return str(failure.value).partition(", expected")[0]

    whole = [verdict(place) for place in (0, 157, -1)]
    slice_finely(monkeypatch)
    assert [verdict(place) for place in (0, 157, -1)] == whole
    assert_correct(lambda *tensors: function(*(tensor.double() for tensor in tensors)).float(), function, *tensors)


@pytest.mark.parametrize("name", ["whole variance", "whole maximum", "both axes", "running sum", "positions"])
def test_a_kernel_that_slices_dependent_rows_fails(name, monkeypatch):
    slice_finely(monkeypatch)
    function, shape = REFERENCES[name]
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(lambda x: torch.cat([function(part) for part in x.chunk(2)]), function, torch.randn(shape))


def test_a_bound_is_doubted_by_the_whole_output_and_not_by_one_slice(monkeypatch):
    def reference(x, shift):
        return (x + shift).bfloat16().float() - (x + shift).bfloat16().float() * 1.0001 + x * 1.1

    slice_finely(monkeypatch)
    x, rows = torch.randn(16, 24), torch.arange(16)[:, None]
    assert_correct(reference, reference, x, 512.0 * (rows < 4))
    with pytest.raises(ReferenceFailed, match="would mean nothing"):
        assert_correct(reference, reference, x, 512.0 * (rows < 14))


def test_any_box_of_any_view_is_found_in_its_block():
    rng = random.Random(0)
    for _ in range(1500):
        shape = [rng.choice([1, 2, 3, 4, 6]) for _ in range(rng.randint(1, 4))]
        whole = torch.empty_permuted(shape, rng.sample(range(len(shape)), len(shape)))
        size = whole.numel()
        whole.as_strided([size], [1]).copy_(torch.arange(size))
        lengths = [rng.randint(1, 5) for _ in range(rng.randint(1, 3))]
        strides = [rng.choice([0, 1, 2, 5, *whole.stride()]) for _ in lengths]
        room = size - sum((length - 1) * stride for length, stride in zip(lengths, strides, strict=True))
        if room > 0:
            view = blocks.NodeView(
                blocks.Node(whole.to("meta"), whole.device, whole), lengths, strides, rng.randrange(room)
            )
            box = tuple(rng.choice([range(*ends) for ends in itertools.combinations(range(n + 1), 2)]) for n in lengths)
            needed = view.needs(box)
            block = blocks.dense(needed, whole, "cpu").copy_(whole[tuple(slice(r.start, r.stop) for r in needed)])
            assert torch.equal(view.within(block, needed, box), view.held(box))


def test_sums_of_sizes_in_float32_give_the_same_bound(monkeypatch):
    def two_layers(x, w):
        return (x @ w).tanh() @ w

    for scale in (1, 1e-12, 3e18):  # the last overflows float32
        tensors = [scale * torch.randn(20, 300), scale * torch.randn(300, 300) / 4]
        bounds = []
        for slow in (0, np.inf):
            monkeypatch.setattr(reductions, "SLOW_PRODUCTS", slow)
            bounds.append(targets(two_layers, tensors, None)[0][0][1])
        np.testing.assert_allclose(*bounds, rtol=1e-5)


def test_what_cannot_be_sliced_or_fit_is_refused_with_the_memory_that_it_needs(monkeypatch):
    def reference(x):
        return (x.abs() + 1).sort().values

    x = torch.randn(2**22)
    monkeypatch.setattr("opsuite.devices.torch_device.free_host_bytes", lambda: 2**28)
    with pytest.raises(Missing, match=r"^checking this case needs about 640 MiB of host memory, and 256 MiB is free"):
        assert_correct(torch.abs, reference, x)


def test_a_reference_that_runs_out_of_memory_is_not_blamed():
    with pytest.raises(Missing, match=r"needs more memory than is free.* 4611686018427387904 bytes"):
        assert_correct(torch.abs, lambda x: x.new_empty(2**60), torch.randn(4))


def test_reordered_attention_is_refused_for_its_hidden_scores(monkeypatch):
    monkeypatch.setattr("opsuite.devices.torch_device.free_host_bytes", lambda: 100 * 2**20)
    tensors, attention = torch.randn(3, 1, 4, 1024, 4), F.scaled_dot_product_attention
    with pytest.raises(Missing, match="needs about 128 MiB of host memory"):
        assert_correct(attention, attention, *tensors, intermediates=torch.float32)


def test_a_failure_stands_when_the_search_for_a_declaration_does_not_fit(monkeypatch):
    def greedy(self, factors):
        raise Missing("no memory")

    monkeypatch.setattr(Reference, "in_float64", greedy)
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(lambda x: x.exp() * 1.05, torch.exp, torch.randn(64, dtype=torch.bfloat16))
