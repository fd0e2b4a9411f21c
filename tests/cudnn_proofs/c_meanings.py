"""What cuDNN documents each C function to compute, in PyTorch. Arguments go by their names in cudnn.h."""

import ctypes
from functools import partial

import torch
from torch.nn import functional

from tests.cudnn_proofs import readback
from tests.cudnn_proofs.host_memory import gradients, require_saved, store, tensor_at
from tests.cudnn_proofs.norm_meanings import norm_gradients, normalise, over_all_but_channels


class _Arguments:
    def __init__(self, function, arguments):
        self._named = readback.by_name(function, arguments)

    def __getitem__(self, name):
        return self._named[name]

    def layout(self, name):
        """Batch norm's vectors share one descriptor."""
        candidates = (f"{name.lower()}Desc", "bnScaleBiasMeanVarDesc", "dBnScaleBiasDesc")
        return readback.tensor_layout(next(self[key] for key in candidates if key in self._named))

    def read(self, *names):
        return [tensor_at(self[name], self.layout(name)).double() for name in names]

    def write(self, **results):
        for name, values in results.items():
            self._require_overwriting(self.layout(name))
            store(tensor_at(self[name], self.layout(name)), values)

    def _require_overwriting(self, layout):
        number = ctypes.c_double if layout.data_type == "DOUBLE" else ctypes.c_float
        for name, factor in self._named.items():
            if name.startswith(("alpha", "beta")):
                assert factor._type_ is number, f"{name} is a {factor._type_}"
                assert factor[0] == name.startswith("alpha"), f"{name} is {factor[0]}"


def perform(function, arguments):
    given = _Arguments(function, arguments)
    match function.removeprefix("cudnn"):
        case "PoolingForward" | "PoolingBackward":
            _forward_or_backward(function, given, partial(_pool, given))
        case "LRNCrossChannelForward" | "LRNCrossChannelBackward":
            _forward_or_backward(function, given, partial(_lrn, *readback.lrn_settings(given["normDesc"])))
        case "SoftmaxForward" | "SoftmaxBackward":
            _softmax(function, given)
        case "ReduceTensor":
            _reduce(given)
        case _:
            _batch_norm(function, given)


def _forward_or_backward(function, given, forward):
    (x,) = given.read("x")
    if function.endswith("Forward"):
        given.write(y=forward(x))
    else:
        y, dy = given.read("y", "dy")
        require_saved(y, forward(x))
        given.write(dx=gradients(forward, dy, x)[0])


def _pool(given, x):
    """As many windows as y holds. All that lies outside the image is padding."""
    mode, kernel, padding, stride = readback.pooling_settings(given["poolingDesc"])
    axes = list(zip(x.shape[2:], given.layout("y").shape[2:], kernel, padding, stride, strict=True))
    margins = [side for size, count, k, pad, s in reversed(axes) for side in (pad, (count - 1) * s + k - size - pad)]

    def windows(image, outside):
        image = functional.pad(image, margins, value=outside)
        for axis, (size, step) in enumerate(zip(kernel, stride, strict=True), start=2):
            image = image.unfold(axis, size, step)
        return image.flatten(x.ndim)

    if "MAX" in mode:
        # Padding never wins, even where the whole window is −∞.
        winners = windows(x.clamp(min=torch.finfo(x.dtype).min), -torch.inf).argmax(-1, keepdim=True)
        return windows(x, -torch.inf).gather(-1, winners)[..., 0]
    return windows(x, 0).sum(-1) / windows(torch.ones_like(x), "INCLUDE_PADDING" in mode).sum(-1)


def _lrn(size, alpha, beta, k, x):
    squares = functional.pad(x.square().movedim(1, -1), ((size - 1) // 2, size // 2))
    return x / (k + alpha / size * squares.unfold(-1, size, 1).sum(-1).movedim(-1, 1)) ** beta


def _softmax(function, given):
    logarithm = readback.enum_name("cudnnSoftmaxAlgorithm_t", given["algo"]) == "CUDNN_SOFTMAX_LOG"
    over = [1] if readback.enum_name("cudnnSoftmaxMode_t", given["mode"]).endswith("CHANNEL") else [1, 2, 3]
    if function.endswith("Forward"):
        (x,) = given.read("x")
        y = x - x.logsumexp(over, keepdim=True)
        given.write(y=y if logarithm else y.exp())
    elif logarithm:
        y, dy = given.read("y", "dy")
        given.write(dx=dy - y.exp() * dy.sum(over, keepdim=True))
    else:
        y, dy = given.read("y", "dy")
        given.write(dx=y * (dy - (y * dy).sum(over, keepdim=True)))


def _reduce(given):
    wide = "DOUBLE" if given.layout("A").data_type == "DOUBLE" else "FLOAT"
    expected = ["REDUCE_TENSOR_ADD", f"DATA_{wide}", "PROPAGATE_NAN", "REDUCE_TENSOR_NO_INDICES"]
    settings = readback.reduction_settings(given["reduceTensorDesc"])
    assert settings == [f"CUDNN_{name}" for name in expected], f"the reduction is {settings}"
    ctypes.memset(given["workspace"], 0xFF, given["workspaceSizeInBytes"])
    given.write(C=given.read("A")[0].sum_to_size(given.layout("C").shape))


def _batch_norm(function, given):
    assert readback.enum_name("cudnnBatchNormMode_t", given["mode"]) == "CUDNN_BATCHNORM_SPATIAL", "another mode"
    x, scale = given.read("x", "bnScale")
    over = over_all_but_channels(x)
    if function.endswith("ForwardInference"):
        bias, mean, variance = given.read("bnBias", "estimatedMean", "estimatedVariance")
        given.write(y=(x - mean) * (variance + given["epsilon"]).rsqrt() * scale + bias)
    elif function.endswith("ForwardTraining"):
        assert given["resultRunningMean"] is given["resultRunningVariance"] is None, "it would keep running statistics"
        y, mean, inverse = normalise(x, scale, *given.read("bnBias"), given["epsilon"], over)
        given.write(y=y, resultSaveMean=mean, resultSaveInvVariance=inverse)
    else:
        dy, mean, inverse = given.read("dy", "savedMean", "savedInvVariance")
        dx, dscale, dbias = norm_gradients(x, dy, scale, mean, inverse, over)
        given.write(dx=dx, dBnScaleResult=dscale, dBnBiasResult=dbias)
