"""The values of the operators that have no CPU kernel, or one that means something else.

A formula takes the operator's arguments by name, as CPU tensors of at least 32 bits. It returns the outputs in order,
and may leave out, or give None for, those that hold no values.
"""

import math
from functools import partial

import torch

from tests.stand_in_cuda import attention

aten = torch.ops.aten
FORMULAS = dict(attention.FORMULAS)


def formula(*names):
    def register(function):
        FORMULAS.update(dict.fromkeys(names, function))
        return function

    return register


def with_bias(tensor, bias):
    return tensor if bias is None else tensor + bias


@formula("cudnn_convolution", "cudnn_convolution.out", "_conv_depthwise2d", "conv_depthwise3d")
def convolution(self, weight, stride, padding, dilation, bias=None, groups=None, **_):
    return aten.convolution(self, weight, bias, stride, padding, dilation, False, [0], groups or self.shape[1])


@formula("cudnn_convolution_transpose")
def transposed_convolution(self, weight, stride, padding, dilation, output_padding, groups, **_):
    return aten.convolution(self, weight, None, stride, padding, dilation, True, output_padding, groups)


def max_pool_backward(axes, /, grad_output, self, indices, **window):
    """The CPU kernel writes to the wrong place where a dilated window misses the image."""
    window = {key: window[key] for key in ("kernel_size", "stride", "padding", "dilation", "ceil_mode")}
    inside = getattr(aten, f"max_pool{axes}d")(torch.zeros_like(self), **window).flatten(-axes) == 0
    dx, dy, indices = (tensor.flatten(-axes) for tensor in (torch.zeros_like(self), grad_output, indices))
    return dx.scatter_add_(-1, indices * inside, dy.where(inside, 0))


FORMULAS |= {f"max_pool{axes}d_with_indices_backward": partial(max_pool_backward, axes) for axes in (2, 3)}


@formula("cudnn_grid_sampler")
def grid_sampler(self, grid):
    return aten.grid_sampler_2d(self, grid, 0, 0, True)


@formula("cudnn_grid_sampler_backward")
def grid_sampler_backward(self, grid, grad_output):
    return aten.grid_sampler_2d_backward(grad_output, self, grid, 0, 0, True, [True, True])


@formula("mm.dtype", "mm.dtype_out", "bmm.dtype", "bmm.dtype_out")
def product(self, mat2, **_):
    return self @ mat2


@formula("addmm.dtype", "addmm.dtype_out")
def added_product(self, mat1, mat2, beta, alpha, **_):
    return torch.addmm(self, mat1, mat2, beta=beta, alpha=alpha)


@formula("baddbmm.dtype", "baddbmm.dtype_out")
def added_products(self, batch1, batch2, beta, alpha, **_):
    return torch.baddbmm(self, batch1, batch2, beta=beta, alpha=alpha)


@formula("_scaled_mm", "_scaled_mm.out")
def scaled_product(self, mat2, scale_a, scale_b, bias, **_):
    def scaled(matrix, scales):
        """There is a scale for the whole matrix, for each row or column, or for each block of 128."""
        scales = torch.atleast_2d(scales)
        for axis, size in enumerate(matrix.shape):
            if scales.shape[axis] not in (1, size):
                scales = scales.repeat_interleave(128, axis).narrow(axis, 0, size)
        return matrix.float() * scales

    return with_bias(scaled(self, scale_a) @ scaled(mat2, scale_b), bias)


@formula("_softmax")
def softmax(self, dim, **_):
    return self.softmax(dim)


@formula("_log_softmax")
def log_softmax(self, dim, **_):
    return self.log_softmax(dim)


@formula("log_sigmoid_backward")
def log_sigmoid_backward(grad_output, self, **_):
    return grad_output * torch.sigmoid(-self)


@formula("_embedding_bag")
def embedding_bag(weight, per_sample_weights, **named):
    """In float64, because the CPU's quick path for other dtypes leaves out what the gradient needs on CUDA."""
    scales = None if per_sample_weights is None else per_sample_weights.double()
    return aten._embedding_bag(weight.double(), per_sample_weights=scales, **named)


@formula("cudnn_batch_norm")
def batch_norm(input, weight, bias, running_mean, running_var, training, exponential_average_factor, epsilon):
    statistics = running_mean, running_var
    return aten.native_batch_norm(input, weight, bias, *statistics, training, exponential_average_factor, epsilon)


@formula("cudnn_batch_norm_backward")
def batch_norm_backward(input, grad_output, weight, save_mean, save_var, epsilon, **_):
    saved = save_mean, save_var
    return aten.native_batch_norm_backward(grad_output, input, weight, None, None, *saved, True, epsilon, [True] * 3)


@formula("_fused_rms_norm")
def rms_norm(input, normalized_shape, weight, eps):
    axes = list(range(-len(normalized_shape), 0))
    scale = (input.square().mean(axes, keepdim=True) + (torch.finfo(input.dtype).eps if eps is None else eps)).rsqrt()
    return input * scale * (1 if weight is None else weight), scale


@formula("_fused_rms_norm_backward")
def rms_norm_backward(grad_out, input, normalized_shape, rstd, weight, **_):
    width, scale = math.prod(normalized_shape), rstd.reshape(-1, 1)
    dy, normalised = grad_out.reshape(len(scale), width), input.reshape(len(scale), width) * scale
    weighted = dy if weight is None else dy * weight.flatten()
    return (weighted - normalised * (weighted * normalised).mean(1, keepdim=True)) * scale, (dy * normalised).sum(0)


@formula("_thnn_fused_lstm_cell")
def lstm_cell(input_gates, hidden_gates, cx, input_bias, hidden_bias):
    i, f, g, o = (with_bias(input_gates, input_bias) + with_bias(hidden_gates, hidden_bias)).chunk(4, 1)
    i, f, g, o = gates = i.sigmoid(), f.sigmoid(), g.tanh(), o.sigmoid()
    cy = f * cx + i * g
    return o * cy.tanh(), cy, torch.cat(gates, 1)


@formula("_thnn_fused_lstm_cell_backward_impl")
def lstm_cell_backward(grad_hy, grad_cy, cx, cy, workspace, **_):
    i, f, g, o = workspace.chunk(4, 1)
    dh, dc = (0 if gradient is None else gradient for gradient in (grad_hy, grad_cy))
    dc = dc + dh * o * (1 - cy.tanh() ** 2)
    gates = [dc * g * i * (1 - i), dc * cx * f * (1 - f), dc * i * (1 - g**2), dh * cy.tanh() * o * (1 - o)]
    return torch.cat(gates, 1), dc * f, torch.cat(gates, 1).sum(0)


@formula("_thnn_fused_gru_cell")
def gru_cell(input_gates, hidden_gates, hx, input_bias, hidden_bias):
    (xr, xz, xn), (hr, hz, hn) = (
        with_bias(*pair).chunk(3, 1) for pair in ((input_gates, input_bias), (hidden_gates, hidden_bias))
    )
    r, z = (xr + hr).sigmoid(), (xz + hz).sigmoid()
    n = (xn + r * hn).tanh()
    return n + z * (hx - n), torch.cat([r, z, n, hx, hn], 1)


@formula("_thnn_fused_gru_cell_backward")
def gru_cell_backward(grad_hy, workspace, **_):
    r, z, n, hx, hn = workspace.chunk(5, 1)
    dz, dn = grad_hy * (hx - n) * z * (1 - z), grad_hy * (1 - z) * (1 - n**2)
    dr = dn * hn * r * (1 - r)
    by_input, by_hidden = torch.cat([dr, dz, dn], 1), torch.cat([dr, dz, dn * r], 1)
    return by_input, by_hidden, grad_hy * z, by_input.sum(0), by_hidden.sum(0)


@formula("_cudnn_rnn_flatten_weight")
def flatten_weights(**_):
    """The weights stay where they are."""
    return torch.empty(0)


@formula("_cudnn_rnn")
def recurrent_layers(input, weight, weight_stride0, hx, cx, mode, num_layers, batch_sizes, **settings):
    layers = (torch.rnn_relu, torch.rnn_tanh, torch.lstm, torch.gru)[mode]
    shared = [hx if cx is None else (hx, cx), weight, weight_stride0 >= 4, num_layers]
    shared += [settings[name] for name in ("dropout", "train", "bidirectional")]
    if batch_sizes:
        outputs = layers(input, torch.tensor(batch_sizes), *shared)
    else:
        outputs = layers(input, *shared, settings["batch_first"])
    return *outputs, *(torch.empty(0) for _ in range(5 - len(outputs)))
