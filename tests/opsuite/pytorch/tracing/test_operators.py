"""Operators with rules of their own, forward and backward, against the same operator in float64."""

import copy

import pytest
import torch
import torch.nn.functional as F

from opsuite.errors import ReferenceFailed
from opwatch import assert_correct
from tests.opsuite.pytorch.tracing.verdicts import Bounds, with_gradients

ROWS, OFFSETS = torch.tensor([0, 5, 5, 2, 7, 1, 5]), torch.tensor([0, 3, 3])
TARGETS = torch.tensor([[1, 2, 2], [3, 1, 4]])
IMAGE, VOLUME, SQUARE = (2, 4, 7, 6), (1, 2, 5, 4, 6), (2, 6, 6)


def near_identity(a):
    return a / 8 + torch.eye(a.shape[-1])


def spectrum(x):
    return torch.view_as_real(torch.fft.rfft2(x * 1.1))


OPERATORS = {
    "batch norm": (lambda x, w, b: F.batch_norm(x, None, None, w, b, training=True), IMAGE, 4, 4),
    "instance norm": (lambda x, w: F.instance_norm(x, weight=w), IMAGE, 4),
    "group norm": (lambda x, w, b: F.group_norm(x, 2, w, b), IMAGE, 4, 4),
    "embedding": (lambda table: F.embedding(ROWS, table, padding_idx=2), (8, 5)),
    "renormalised embedding": (lambda table: F.embedding(ROWS, table * 1.1, max_norm=2.0), (8, 5)),
    "mean of bags": (lambda table: F.embedding_bag(ROWS, table * 1.1, OFFSETS), (8, 5)),
    "maximum of bags": (lambda table: F.embedding_bag(ROWS, table * 1.1, OFFSETS, mode="max"), (8, 5)),
    "weighted bags": (
        lambda table, w: F.embedding_bag(ROWS, table, OFFSETS, mode="sum", per_sample_weights=w),
        (8, 5),
        7,
    ),
    "ctc loss": (lambda x: F.ctc_loss(x.log_softmax(2), TARGETS, [20, 17], [3, 2], reduction="none"), (20, 2, 5)),
    "adaptive average": (lambda x: F.adaptive_avg_pool3d(x, (2, 3, 4)), VOLUME),
    "adaptive maximum": (lambda x: F.adaptive_max_pool3d(x * 1.1, (2, 3, 4)), VOLUME),
    "negative divisor": (lambda x: F.avg_pool2d(x * 1.1, 2, divisor_override=-2), IMAGE),
    "max pool": (lambda x: F.max_pool2d(x * 1.1, 3, 2, 1, (1, 2), ceil_mode=True), IMAGE),
    "nearest": (lambda x: F.interpolate(x, scale_factor=2), VOLUME),
    "bilinear": (lambda x: F.interpolate(x, (11, 5), mode="bilinear"), IMAGE),
    "bicubic": (lambda x: F.interpolate(x, (4, 9), mode="bicubic", antialias=True), IMAGE),
    "replicated edges": (lambda x: F.pad(x, (2, 1, 0, 3), "replicate"), IMAGE),
    "grid sample": (lambda x, grid: F.grid_sample(x, grid / 2, align_corners=False), IMAGE, (2, 3, 5, 2)),
    "transposed convolution": (lambda x, w: F.conv_transpose3d(x, w, stride=2), VOLUME, (2, 3, 2, 2, 3)),
    "distances": (lambda a, b: torch.cdist(a, b, p=3), (5, 4), (6, 4)),
    "FFT": (spectrum, SQUARE),
    "FFT convolution": (lambda x, w: torch.fft.irfft(torch.fft.rfft(x, 24) * torch.fft.rfft(w, 24)), (3, 12), 12),
    "complex product": (lambda x: torch.view_as_real(torch.fft.fft(x) @ torch.fft.fft(x.mT) / (x + 3j)), SQUARE),
    "triangular solve": (lambda a, b: torch.linalg.solve_triangular(near_identity(a), b, upper=False), SQUARE, SQUARE),
    "inverse": (lambda a: torch.linalg.inv(near_identity(a)), SQUARE),
    "Cholesky": (lambda a: torch.linalg.cholesky(near_identity(a @ a.mT)), SQUARE),
    "log determinant": (lambda a: torch.logdet(near_identity(a)), SQUARE),
    "quantile": (lambda x: x.quantile(torch.tensor([0.1, 0.5, 0.75], dtype=x.dtype), 1), (4, 21)),
    "logcumsumexp": (lambda x: x.logcumsumexp(1), (4, 9)),
    "product by index": (lambda x, y: x.index_reduce(0, ROWS, y, "prod"), (8, 3), (7, 3)),
    "index from a floor": (lambda x: x.gather(1, (x.detach().sigmoid().mul(4).floor() + 1).long()) * 1.1, (4, 6)),
}


@pytest.mark.filterwarnings("ignore:index_reduce")
@pytest.mark.parametrize("name", OPERATORS)
def test_a_more_exact_kernel_passes_and_one_that_is_slightly_off_fails(name):
    forward, *shapes = OPERATORS[name]
    inputs = [torch.randn(shape) for shape in shapes]
    tensors, reference = [*inputs, torch.randn_like(forward(*inputs))], with_gradients(forward, len(inputs))
    results = [result.float() for result in reference(*(tensor.double() for tensor in tensors))]
    bounds = Bounds(reference, *tensors)
    assert bounds.failing(results) == []
    assert bounds.catch_all(results, 1e-3)


@pytest.mark.parametrize("norm", [F.batch_norm, F.instance_norm])
def test_running_statistics_are_updated_once(norm):
    def reference(x, mean, variance, momentum=0.1):
        return norm(x, mean, variance, None, None, True, momentum), mean, variance

    tensors = torch.randn(IMAGE), torch.randn(4), torch.rand(4)
    bounds = Bounds(reference, *tensors)
    assert bounds.failing([each.float() for each in reference(*(tensor.double() for tensor in tensors))]) == []
    assert bounds.failing(reference(*(tensor.clone() for tensor in tensors), momentum=0.19)) == [1, 2]


def test_other_algorithms_pass_for_an_fft_and_a_triangular_solve():
    x, steps = torch.rand(4, 256), torch.arange(256.0, dtype=torch.float64)
    angles = -2 * torch.pi * steps[:, None] * steps[:129] / 256
    by_products = torch.stack([x @ angles.cos().float(), x @ angles.sin().float()], -1)
    assert Bounds(lambda x: [torch.view_as_real(torch.fft.rfft(x))], x).failing([by_products]) == []

    a, b = near_identity(torch.randn(32, 32).tril(-1)), torch.randn(32, 8)
    solved = b.clone()
    for row in range(32):
        solved[row + 1 :] -= a[row + 1 :, row, None] * solved[row]
    bounds = Bounds(lambda a, b: [torch.linalg.solve_triangular(a, b, upper=False)], a, b)
    assert bounds.failing([solved]) == []
    assert bounds.failing([solved.half().float()]) == [0]


def test_a_max_pools_gradient_may_go_to_a_pixel_that_only_rounding_made_smaller():
    def reference(x, gain):
        return F.max_pool2d(x * gain, 2)

    x, gain, dy = (torch.randn(shape).bfloat16() for shape in ((8, 32, 32), (32, 32), (8, 16, 16)))
    both = with_gradients(reference, 2)
    results = [result.bfloat16() for result in both(x.float(), gain.float(), dy.float())]
    assert ((results[1] == 0) != (both(x, gain, dy)[1] == 0)).any()
    bounds = Bounds(both, x, gain, dy)
    assert bounds.failing(results) == []
    assert bounds.catch_all(results, 0.1)


def test_a_bound_that_would_hide_a_small_error_everywhere_gives_no_verdict():
    def reference(x):
        return (x + 2e5) - 2e5

    x = torch.rand(64) + 1
    with pytest.raises(ReferenceFailed, match="an error of 1% in every value"):
        assert_correct(lambda x: x * 1.01, reference, x)
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(lambda x: x * 2, reference, x)


def test_an_lstm_is_followed_gate_by_gate():
    lstm = torch.nn.LSTM(8, 8)
    other, x = copy.deepcopy(lstm), torch.randn(4, 2, 8)
    assert_correct(other, lstm, x)
    other.register_forward_hook(lambda module, inputs, outputs: (outputs[0] * 1.001, outputs[1]))
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(other, lstm, x)
