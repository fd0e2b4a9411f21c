"""Faulty and sound kernels for the small ops of a model's layers: RoPE, gated units, norms, lookups and top-k."""

import numpy as np

from opsuite import Backend
from tests.suite.kernels.mutants import mutant, right
from tests.suite.kernels.sound import wide

POSITIONS = {"x": [2, 2, 5, 16], "max_positions": 64, "positions": [2, 5]}
IGNORED = {"logits": [32, 10], "ignore_index": -100}
UNEQUAL = {"x": [1, 2, 6, 6], "kernel": 3, "stride": 2, "padding": 0, "padding_end": 1}


@mutant("forgotten parameter", "rope")
def always_pairs_the_halves(x, cos, sin, *, out, interleaved, **params):
    out[...] = right("rope", out, x, cos, sin, interleaved=False, **params)


@mutant("forgotten parameter", "rope", case=POSITIONS)
def every_sequence_has_the_first_ones_positions(x, cos, sin, *, out, positions, **params):
    out[...] = right("rope", out, x, cos, sin, positions=positions[:1], **params)


@mutant("lost tail", "rope", "unwritten_output")
def leaves_out_what_it_does_not_rotate(x, cos, sin, *, out, **params):
    out[..., : 2 * cos.shape[1]] = right("rope", out, x, cos, sin, **params)[..., : 2 * cos.shape[1]]


@mutant("wrong gradient", "rope.backward")
def rotates_the_gradient_forwards(x, cos, sin, dy, *, out, **params):
    out[...] = right("rope", out, dy, cos, sin, **params)


@mutant("wrong formula", "swiglu", case={"x": [4, 16], "dtype": "bfloat16"})
def gates_with_the_second_half(x, *, out, up):
    out[...] = right("swiglu", out, np.roll(x, x.shape[-1] // 2, -1), up=up)


@mutant("forgotten parameter", "geglu", case={"x": [32, 64]})
def always_takes_the_tanh_form(x, *, out, up, approximate):
    out[...] = right("geglu", out, x, up=up, approximate="tanh")


@mutant("wrong gradient", "swiglu.backward", case={"x": [4, 16], "up": [4, 16], "dtype": "bfloat16"})
def takes_the_sigmoid_for_a_constant(x, dy, *, out, up):
    gate = 1 / (1 + np.exp(-wide(x)))
    out[0][...], out[1][...] = wide(dy) * wide(up) * gate, wide(dy) * wide(x) * gate


@mutant("wrong formula", "add_rms_norm", case={"x": [4, 64], "dtype": "bfloat16"})
def takes_the_scale_before_the_residual(x, residual, weight, *, out, eps):
    total = wide(x) + wide(residual)
    out[0][...], out[1][...] = total / np.sqrt(2 * np.mean(wide(x) ** 2, -1, keepdims=True)) * wide(weight), total


@mutant("low precision", "add_rms_norm", case={"x": [4, 64], "dtype": "float16", "values": "shifted"})
def squares_in_16_bits(x, residual, weight, *, out, eps):
    total = x + residual
    out[0][...], out[1][...] = total / np.sqrt(np.mean(total * total, -1, keepdims=True) + eps) * weight, total


@mutant("low precision", "group_norm", case={"x": [2, 8, 9, 9], "groups": 2, "values": "shifted"})
def variance_from_the_mean_square(x, weight, bias, *, out, groups, eps):
    rows = x.reshape(len(x), groups, -1)
    mean = rows.mean(-1, keepdims=True)
    unit = (rows - mean) / np.sqrt((rows * rows).mean(-1, keepdims=True) - mean * mean + eps)
    out[...] = unit.reshape(x.shape) * weight[:, None, None] + bias[:, None, None]


@mutant("wrong gradient", "mul.backward")
def keeps_one_copy_of_a_broadcast_gradient(a, b, dy, *, out):
    for gradient, terms in zip(out, (wide(dy) * wide(b), wide(dy) * wide(a)), strict=True):
        first = (*(0 for _ in terms.shape[gradient.ndim :]), *map(slice, gradient.shape))
        gradient[...] = terms[first]


@mutant("wrong layout", "add", case={"a": [6, 6], "b": [6, 1]})
def broadcasts_along_the_other_axis(a, b, *, out):
    out[...] = a + b.T


@mutant("race", "embedding.backward", case={"weight": [50, 8], "indices": [40], "dtype": "bfloat16"})
def repeated_indices_overwrite_each_other(weight, indices, dy, *, out):
    out[...] = 0
    out[indices] += dy


@mutant("index overflow", "embedding", case={"weight": [70000, 2], "indices": [256]})
def narrows_its_indices(weight, indices, *, out):
    out[...] = weight[indices.astype(np.uint16)]


@mutant("wrong layout", "gather", case={"x": [5, 7], "index": [4, 3], "axis": 0})
def steps_through_x_by_the_width_of_index(x, index, *, out, axis):
    out[...] = x.ravel()[index * index.shape[1] + np.arange(index.shape[1])]


@mutant("wrong formula", "topk", case={"x": [8, 300], "k": 8, "dtype": "bfloat16", "values": "shifted"})
def looks_each_value_up_again(x, *, out, k, axis):
    out[0][...] = values = np.sort(wide(x))[:, : -k - 1 : -1]
    out[1][...] = np.argmax(values[:, :, None] == wide(x)[:, None], -1)


@mutant("lost tail", "topk", case={"x": [2, 4099], "k": 2})
def never_sees_the_last_block(x, *, out, k, axis):
    out[1][...] = np.argsort(-x[:, :4096])[:, :k]
    out[0][...] = np.take_along_axis(x, out[1], -1)


@mutant("wrong formula", "cross_entropy", case=IGNORED | {"dtype": "bfloat16"})
def counts_ignored_targets_in_the_mean(logits, targets, *, out, reduction, ignore_index):
    out[...] = right("cross_entropy", out, logits, targets, reduction="sum", ignore_index=ignore_index) / targets.size


@mutant("wrong gradient", "cross_entropy.backward", case=IGNORED | {"reduction": "sum"})
def ignored_rows_keep_their_softmax(logits, targets, dy, *, out, reduction, ignore_index):
    out[...] = right("cross_entropy.backward", out, logits, targets, dy, reduction=reduction, ignore_index=None)
    out[targets < 0] = right("softmax", out, logits, axis=1)[targets < 0] * dy


@mutant("wrong formula", "adaptive_avg_pool2d", case={"x": [1, 2, 7, 7], "output_size": 3, "dtype": "bfloat16"})
def rounds_a_windows_end_down(x, *, out, output_size):
    for i, j in np.ndindex(output_size):
        out[..., i, j] = wide(x)[..., i * 7 // 3 : (i + 1) * 7 // 3, j * 7 // 3 : (j + 1) * 7 // 3].mean((2, 3))


@mutant("forgotten parameter", "avg_pool2d", case=UNEQUAL)
def counts_only_the_padding_at_the_start(x, *, out, padding_end, **params):
    out[...] = right("avg_pool2d", out, x, **params)


other_layers = Backend("other layers")


@other_layers.kernel("rope")
def as_complex_numbers(x, cos, sin, *, out, interleaved, positions, **_):
    pairs = cos.shape[1]
    first, second = np.s_[..., :pairs], np.s_[..., pairs : 2 * pairs]
    if interleaved:
        first, second = np.s_[..., : 2 * pairs : 2], np.s_[..., 1 : 2 * pairs : 2]
    turn = wide(cos) + 1j * wide(sin)
    numbers = wide(x[first]).astype(turn.dtype)
    numbers.imag = wide(x[second])
    numbers *= turn[: x.shape[2]] if positions is None else turn[positions][:, None]
    out[...] = x
    out[first], out[second] = numbers.real, numbers.imag


@other_layers.kernel("swiglu")
def rounds_the_activation(x, *, out, up):
    gate, value = np.split(x, 2, -1) if up is None else (x, up)
    out[...] = (wide(gate) / (1 + np.exp(-wide(gate)))).astype(x.dtype) * value


@other_layers.kernel("add_rms_norm")
def normalises_the_rounded_sum(x, residual, weight, *, eps):
    total = x + residual
    scale = (np.sum(wide(total) ** 2, -1, keepdims=True) / x.shape[-1] + eps) ** -0.5
    return (wide(total) * scale).astype(x.dtype) * weight, total


@other_layers.kernel("group_norm")
def folds_the_statistics_into_the_weights(x, weight, bias, *, out, groups, eps):
    if x.size:
        rows, shape = np.ascontiguousarray(wide(x)).reshape(len(x), groups, -1), (*x.shape[:2], *[1] * (x.ndim - 2))
        mean, variance = (np.repeat(each(rows, -1), x.shape[1] // groups, 1) for each in (np.mean, np.var))
        scale = wide(weight) / np.sqrt(variance + eps)
        out[...] = wide(x) * scale.reshape(shape) + (wide(bias) - mean * scale).reshape(shape)


@other_layers.kernel("embedding.backward")
def sorts_the_indices_and_adds_each_run(weight, indices, dy, *, out):
    out[...] = 0
    if dy.size:
        order = np.argsort(indices, axis=None)
        rows, starts = np.unique(indices.ravel()[order], return_index=True)
        out[rows] = np.add.reduceat(wide(dy).reshape(indices.size, -1)[order], starts)


@other_layers.kernel("topk")
def takes_the_first_of_equal_values(x, *, out, k, axis):
    out[1][...] = np.lexsort((-wide(x), ~np.isnan(wide(x))), axis=axis).take(range(k), axis)
    out[0][...] = np.take_along_axis(x, out[1], axis)


@other_layers.kernel("adaptive_avg_pool2d")
def window_by_window(x, *, out, output_size):
    for index in np.ndindex(output_size):
        window = (
            slice(i * n // m, -(-(i + 1) * n // m)) for i, n, m in zip(index, x.shape[2:], output_size, strict=True)
        )
        out[(..., *index)] = np.ascontiguousarray(wide(x)[(..., *window)]).mean((2, 3))


SOUND = [other_layers]
