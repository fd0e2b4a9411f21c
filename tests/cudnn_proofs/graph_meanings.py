"""What cuDNN documents each graph operation to compute, in PyTorch. Tensors go by the names of cuDNN's ports."""

from functools import partial

import torch
from torch.nn import functional

from tests.cudnn_proofs.host_memory import gradients
from tests.cudnn_proofs.norm_meanings import norm_gradients, normalise, over_all_but_channels

_ACTIVATIONS = {
    "RELU": torch.relu,
    "GELU": functional.gelu,
    "GELU_APPROX_TANH": partial(functional.gelu, approximate="tanh"),
    "SWISH": functional.silu,
    "SIGMOID": torch.sigmoid,
    "TANH": torch.tanh,
}
_ARITHMETIC = {
    **{mode: getattr(torch, mode.lower()) for mode in ("ADD", "SUB", "MUL", "DIV", "LOG")},
    "MIN": torch.fmin,
    "MAX": torch.fmax,
    "IDENTITY": torch.clone,
}


def compute(operation, given, shapes):
    """The outputs by port, from the inputs by port. `shapes` are those of the outputs."""
    match operation["tag"]:
        case "CONV_FPROP":
            return {"Y": _convolve(operation, given["X"], given["W"])}
        case "CONV_DGRAD":
            x = given["W"].new_zeros(shapes["DX"])
            return {"DX": gradients(partial(_convolve, operation), given["DY"], x, given["W"])[0]}
        case "CONV_WGRAD":
            w = given["X"].new_zeros(shapes["DW"])
            return {"DW": gradients(partial(_convolve, operation), given["DY"], given["X"], w)[1]}
        case "MATMUL":
            return {"C": given["A"] @ given["B"]}
        case "MOE_GROUPED_MATMUL":
            groups = given["Token"].tensor_split(given["FirstTokenOffset"].flatten().long(), 1)
            assert groups[0].numel() == 0, "the first rows belong to no group"
            return {"Output": torch.cat([rows @ w for rows, w in zip(groups[1:], given["Weight"], strict=True)], 1)}
        case "BLOCK_SCALE_DEQUANTIZE":
            (height, width), (_, rows, columns) = operation["block_size"], given["X"].shape
            scales = given["scale"].repeat_interleave(height, 1).repeat_interleave(width, 2)
            return {"Y": given["X"] * scales[:, :rows, :columns]}
        case "REDUCTION" if operation["mode"] == "ADD":
            return {"Y": given["X"].sum_to_size(shapes["Y"])}
        case "REDUCTION" if operation["mode"] == "AMAX":
            return {"Y": given["X"].abs().amax([axis for axis, size in enumerate(shapes["Y"]) if size == 1], True)}
        case "POINTWISE" if operation["mode"] in _ARITHMETIC:
            return {"OUT_0": _ARITHMETIC[operation["mode"]](*(given[port] for port in sorted(given)))}
        case "POINTWISE":
            name, _, direction = operation["mode"].rpartition("_")
            if direction == "FWD":
                return {"OUT_0": _ACTIVATIONS[name](given["IN_0"])}
            return {"OUT_0": gradients(_ACTIVATIONS[name], given["IN_0"], given["IN_1"])[0]}
    return _norm(operation["tag"], given)


def _convolve(operation, x, w):
    assert operation["math_mode"] == "CROSS_CORRELATION", "the filter would be flipped"
    convolve = {4: functional.conv2d, 5: functional.conv3d}[x.ndim]
    sides = zip(operation["pre_padding"][::-1], operation["post_padding"][::-1], strict=True)
    x = functional.pad(x, [side for pair in sides for side in pair])
    return convolve(x, w, None, operation["stride"], 0, operation["dilation"], x.shape[1] // w.shape[1])


def _norm(tag, given):
    x, scale = given["X"], given["SCALE"]
    over = over_all_but_channels(x) if tag in ("BATCHNORM", "DBN") else list(range(1, x.ndim))
    if "DY" in given:
        results = norm_gradients(x, given["DY"], scale, given.get("MEAN"), given["INV_VARIANCE"], over)
        return dict(zip(("DX", "DSCALE", "DBIAS"), results, strict=True))
    results = normalise(x, scale, given.get("BIAS", 0), given["EPSILON"], over, centred=tag != "RMS_NORM")
    return dict(zip(("Y", "MEAN", "INV_VARIANCE"), results, strict=True))
