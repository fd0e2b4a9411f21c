"""Faulty and sound kernels for the small ops of a model's layers: RoPE, gated units, norms, lookups and top-k."""

import numpy as np

from opsuite import Backend, Unsupported
from tests.opsuite.kernels.mutants import mutant, right
from tests.opsuite.kernels.sound import wide


@mutant("forgotten parameter", "rope")
def always_pairs_the_halves(x, cos, sin, *, out, interleaved, **params):
    out[...] = right("rope", out, x, cos, sin, interleaved=False, **params)


@mutant("forgotten parameter", "rope")
def every_sequence_has_the_first_ones_positions(x, cos, sin, *, out, positions, **params):
    out[...] = right("rope", out, x, cos, sin, positions=None if positions is None else positions[:1], **params)


@mutant("lost tail", "rope", "unwritten_output")
def leaves_out_what_it_does_not_rotate(x, cos, sin, *, out, **params):
    out[..., : 2 * cos.shape[1]] = right("rope", out, x, cos, sin, **params)[..., : 2 * cos.shape[1]]


@mutant("wrong gradient", "rope.backward")
def rotates_the_gradient_forwards(x, cos, sin, dy, *, out, **params):
    out[...] = right("rope", out, dy, cos, sin, **params)


@mutant("wrong formula", "swiglu", dtype="bfloat16")
def gates_with_the_second_half(x, *, out, up):
    out[...] = right("swiglu", out, np.roll(x, x.shape[-1] // 2, -1) if up is None else x, up=up)


@mutant("forgotten parameter", "geglu")
def always_takes_the_tanh_form(x, *, out, up, approximate):
    out[...] = right("geglu", out, x, up=up, approximate="tanh")


@mutant("wrong gradient", "swiglu.backward", dtype="bfloat16")
def takes_the_sigmoid_for_a_constant(x, dy, *, out, up):
    if up is None:
        raise Unsupported("separate tensors only")
    gate = 1 / (1 + np.exp(-wide(x)))
    out[0][...], out[1][...] = wide(dy) * wide(up) * gate, wide(dy) * wide(x) * gate


@mutant("wrong formula", "add_rms_norm", dtype="bfloat16")
def takes_the_scale_before_the_residual(x, residual, weight, *, out, eps):
    total = wide(x) + wide(residual)
    out[0][...], out[1][...] = total / np.sqrt(2 * np.mean(wide(x) ** 2, -1, keepdims=True)) * wide(weight), total


@mutant("low precision", "add_rms_norm", dtype="float16")
def squares_in_16_bits(x, residual, weight, *, out, eps):
    total = x + residual
    out[0][...], out[1][...] = total / np.sqrt(np.mean(total * total, -1, keepdims=True) + eps) * weight, total


@mutant("low precision", "group_norm", values="shifted")
def variance_from_the_mean_square(x, weight, bias, *, out, groups, eps):
    rows = wide(x).reshape(len(x), groups, -1)
    mean = rows.mean(-1, keepdims=True)
    unit = (rows - mean) / np.sqrt((rows * rows).mean(-1, keepdims=True) - mean * mean + eps)
    out[...] = np.moveaxis(np.moveaxis(unit.reshape(x.shape), 1, -1) * weight + bias, -1, 1)


@mutant("wrong gradient", "mul.backward")
def keeps_one_copy_of_a_broadcast_gradient(a, b, dy, *, out):
    for gradient, terms in zip(out, (wide(dy) * wide(b), wide(dy) * wide(a)), strict=True):
        first = (*(0 for _ in terms.shape[gradient.ndim :]), *map(slice, gradient.shape))
        gradient[...] = terms[first]


@mutant("wrong layout", "add")
def repeats_b_as_if_it_were_a_row(a, b, *, out):
    out[...] = wide(a) + np.resize(wide(b), out.shape)


@mutant("race", "embedding.backward", dtype="bfloat16")
def repeated_indices_overwrite_each_other(weight, indices, dy, *, out):
    out[...] = 0
    out[indices] += dy


@mutant("index overflow", "embedding")
def narrows_its_indices(weight, indices, *, out):
    out[...] = weight[indices.astype(np.uint8)]


@mutant("wrong layout", "gather")
def steps_through_x_by_the_sizes_of_index(x, index, *, out, axis):
    assumed = list(index.shape)
    assumed[axis] = x.shape[axis]
    out[...] = np.take_along_axis(np.resize(x, assumed), index, axis)


@mutant("wrong formula", "topk", dtype="bfloat16")
def looks_each_value_up_again(x, *, out, k, axis):
    rows, values, indices = (np.moveaxis(each, axis, -1) for each in (x, *out))
    values[...] = np.sort(wide(rows))[..., : -k - 1 : -1]
    indices[...] = np.argmax(values[..., None] == rows[..., None, :], -1)


@mutant("lost tail", "topk")
def never_sees_the_last_block(x, *, out, k, axis):
    seen = x.take(range(max(k, x.shape[axis] // 32 * 32 or x.shape[axis])), axis)
    out[0][...], out[1][...] = right("topk", out, seen, k=k, axis=axis)


@mutant("wrong formula", "cross_entropy", dtype="bfloat16")
def counts_ignored_targets_in_the_mean(logits, targets, *, out, reduction, ignore_index):
    total = right(
        "cross_entropy", out, logits, targets, reduction=reduction.replace("mean", "sum"), ignore_index=ignore_index
    )
    out[...] = total / targets.size if reduction == "mean" else total


@mutant("wrong gradient", "cross_entropy.backward")
def ignored_rows_keep_their_softmax(logits, targets, dy, *, out, reduction, ignore_index):
    ignored = (targets == ignore_index)[:, None]
    gradient = right("cross_entropy.backward", out, logits, targets, dy, reduction=reduction, ignore_index=ignore_index)
    out[...] = np.where(ignored, right("softmax", out, logits, axis=1) / max(targets.size, 1), gradient)


@mutant("wrong formula", "adaptive_avg_pool2d", dtype="bfloat16")
def rounds_a_windows_end_down(x, *, out, output_size):
    for index in np.ndindex(output_size):
        axes = zip(index, x.shape[2:], output_size, strict=True)
        window = (slice(i * n // m, max((i + 1) * n // m, i * n // m + 1)) for i, n, m in axes)
        out[(..., *index)] = wide(x)[(..., *window)].mean((2, 3))


@mutant("forgotten parameter", "avg_pool2d")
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
