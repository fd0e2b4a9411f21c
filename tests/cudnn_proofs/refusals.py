"""Which cases the backend must refuse on the described GPUs, and in which words. Written from the cases alone."""

import math
from itertools import groupby, pairwise

import numpy as np

_ACTIVATIONS = ("relu", "gelu", "silu", "sigmoid", "tanh")
_TF32 = "would round float32 to TF32"
_UNFOLDABLE = "as one, which this layout"
_UNPACKED = ("strided", "channels_last")


def expected_refusal(problem):
    """Part of the reason, or None where the case must be planned."""
    return next((reason for reason, applies in _rules(problem) if applies), None)


def possible_refusal(problem, architecture=90):
    """Where cuDNN may lack an engine by no rule that it documents, or for want of a newer GPU."""
    case, params = problem.case, problem.case.params
    if case.op == "scaled_mm":
        doubtful = architecture < (90 if params["scaling"] == "block" else 89)
        doubtful |= params["scaling"] == "row" and 1 in problem.outputs[0].shape
    elif "attention" in case.op:
        # Deep heads outgrow a GPU's shared memory.
        q, k = case.shapes.values()
        needs_hopper = case.op == "attention.backward" and (k[2] == 1 or bool(params["softcap"]))
        needs_hopper |= case.op == "varlen_attention.backward" and params["v_depth"] not in (None, q[-1])
        doubtful = max(q[-1], params["v_depth"] or 0) > (256 if architecture >= 90 else 128) or (
            needs_hopper and architecture < 90
        )
    elif case.op == "fused_conv2d":
        x, w = case.shapes.values()
        usual = case.layout == "channels_last" and case.dtype != "float32" and params["groups"] == 1
        doubtful = architecture < 80 or (
            params["activation"] in ("silu", "gelu") and not (usual and x[1] % 8 == w[0] % 8 == 0)
        )
    elif case.op == "grouped_mm":
        doubtful = architecture < 90 or not params["transpose_b"]  # 9.19 takes only matrices stored by columns
    elif case.op.startswith("add_rms_norm"):
        doubtful = case.shapes["x"][-1] % 1024 and case.shapes["x"][-1] not in (256, 512)  # rows must fill its loads
    elif case.op.startswith(("swiglu", "geglu")):
        doubtful = not params["up"] and case.shapes["x"][-1] == 2  # each half is then a column
    else:
        doubtful = False
    return "engine for this GPU" if doubtful else None


def refusal_before_ampere(problem):
    """A further reason that a T4 may give. Which of these cases cuDNN refuses there depends on its version."""
    case = problem.case
    family = case.op.partition(".")[0]
    if family.endswith("attention"):
        return "requires SM80"
    # Its one matmul engine is cuBLASLt's, which cannot answer without a GPU.
    if family in ("matmul", "linear") or case.dtype == "bfloat16" or (family, case.layout) == ("batch_norm", "strided"):
        return "engine for this GPU"
    return None


def _rules(problem):
    """In the order in which they are checked."""
    case, tensors = problem.case, (*problem.inputs, *problem.outputs)
    family, params = case.op.partition(".")[0], case.params
    yield "takes no empty tensors", any(0 in tensor.shape for tensor in tensors)
    takes_views = case.op in ("matmul", "attention", "attention.backward")
    is_view = case.layout.startswith(("padded", "sliced", "transposed"))
    is_plain = case.layout in ("contiguous", "channels_last", "strided", "misaligned")
    yield "does not describe the layout", not (is_plain or (is_view and takes_views))
    too_large = "below 2^31 elements", any(tensor.span >= 2**31 for tensor in tensors)
    if family.startswith("conv"):
        yield "filter packed", case.layout == "strided"
        yield "output_padding below the stride", np.any(np.array(params.get("output_padding", 0)) >= params["stride"])
    elif family.startswith("adaptive"):
        yield "must divide the image", np.any(np.array(case.shapes["x"][2:]) % params["output_size"])
        yield too_large
    elif "pool" in family:
        yield from _pooling(problem)
        yield too_large
    elif family == "lrn":
        yield "no LRN in bfloat16", case.dtype == "bfloat16"
        yield "size of at most 16", params["size"] > 16
        yield "beta of at least 0.01", params["beta"] < 0.01
        yield "k of at least 1e-05", params["k"] < 1e-5
        yield too_large
    elif family in ("softmax", "log_softmax"):
        yield too_large
    elif family == "sum":
        yield "has no bfloat16", case.dtype == "bfloat16"
        yield "an axis of size 1", case.shapes["x"][params["axis"]] == 1
        yield too_large
    elif family in _ACTIVATIONS:
        yield "no activations in float64", case.dtype == "float64"
    elif family in ("swiglu", "geglu"):
        yield "no activations in float64", case.dtype == "float64"
        if not params["up"]:
            yield _UNFOLDABLE, any(_rows_are_apart(tensor) for tensor in tensors)
            yield "last axis is contiguous", problem.inputs[0].strides[-1] != 1
    elif family == "rope":
        yield "by position", params["positions"]
        yield "every other element", params["interleaved"]
        yield "only contiguous tensors", case.layout in _UNPACKED
        yield "no pointwise operations in float64", case.dtype == "float64"
    elif family.endswith("quantize"):
        (rows, columns), scaling = case.shapes["x"], params["scaling"]
        yield "only contiguous tensors", case.layout in _UNPACKED
        yield "a partial block", scaling in ("block", "tile") and columns > 128 and columns % 128
        yield "scales over tiles", scaling == "tile" and rows > 1 and max(rows, columns) > 128
        yield "no pointwise operations in float64", case.dtype == "float64"
    elif family in ("add", "mul"):
        yield from _binary(problem)
    elif family == "batch_norm":
        yield from _batch_norm(case)
    elif family in ("layer_norm", "rms_norm", "add_rms_norm"):
        yield "norm in float64", case.dtype == "float64"
        yield "aligned to 16 bytes", case.layout == "misaligned"
        yield "normalised axis packed", problem.inputs[0].strides[-1] != 1
    elif case.op == "linear.backward":
        yield _UNFOLDABLE, any(_rows_are_apart(tensor) for tensor in tensors)
        yield (
            "each matrix packed",
            any(1 not in (t.strides[-1], _row_stride(t)) for t in tensors if "bias" not in t.name),
        )
        yield _TF32, case.dtype == "float32"
        yield "no matmul engine", case.dtype == "float64"
    elif family in ("linear", "scaled_mm", "fused_conv2d", "grouped_mm"):
        yield from _fused(problem)
    elif family == "matmul":
        yield from _matmul(problem)
    else:
        yield from _attention(problem)


def _long_row_axes(tensor):
    return [(size, stride) for size, stride in zip(tensor.shape[:-1], tensor.strides, strict=False) if size > 1]


def _rows_are_apart(tensor):
    """Whether no single stride leads from each row to the next."""
    return any(outer != size * inner for (_, outer), (size, inner) in pairwise(_long_row_axes(tensor)))


def _row_stride(tensor):
    return next((stride for _, stride in reversed(_long_row_axes(tensor))), None)


def _binary(problem):
    case, (a, b) = problem.case, problem.case.shapes.values()
    y = np.broadcast_shapes(a, b)
    if a != b:
        yield "only contiguous tensors", case.layout in _UNPACKED
        sizes = np.array([(1,) * (len(y) - len(shape)) + shape for shape in (a, b)])
        is_broadcast = sizes[:, np.array(y) > 1] == 1
        yield "fold into 3 axes", np.count_nonzero(np.diff(is_broadcast).any(0)) > 2
        yield "only one of the two operands", "." not in case.op and is_broadcast.any(1).all()
        runs = [[bool(each) for each in flags] for flags, _ in groupby(map(tuple, is_broadcast.T))]
        awkward_sums = [False, True, False], [False, True, True], [True, False, False]
        yield (
            "no reduction along",
            "." in case.op and any(list(sums) in awkward_sums for sums in zip(*runs, strict=True)),
        )
    yield "no pointwise operations in float64", case.dtype == "float64"


def _fused(problem):
    case, (a, b, *_) = problem.case, problem.inputs
    if case.op == "fused_conv2d":
        yield "filter packed", case.layout == "strided"
    else:
        yield "more than one group", case.op == "grouped_mm" and b.shape[0] == 1
        yield "packed along its inner axis", not a.strides[-1] == b.strides[-1] == 1
        yield _UNFOLDABLE, case.layout == "channels_last" and len(a.shape) > 3
    yield "fuses nothing in float64", case.dtype == "float64"
    yield _TF32, case.op in ("linear", "grouped_mm") and case.dtype == "float32"


def _pooling(problem):
    params = problem.case.params
    yield "no dilated pooling", np.any((np.array(params.get("dilation", 1)) > 1) & (np.array(params["kernel"]) > 1))
    forward = problem.inputs[1] if problem.op.gradient_of else problem.outputs[0]
    ends = (np.array(forward.shape[2:]) - 1) * params["stride"] + params["kernel"] - params["padding"]
    overhangs = np.any(ends > problem.case.shapes["x"][2:] + np.minimum(params["padding"], params["padding_end"]))
    padded = any(params["padding"] + params["padding_end"])
    yield "set count_include_pad to false", params.get("count_include_pad") and padded and overhangs


def _batch_norm(case):
    batch, channels = case.shapes["x"][:2]
    if case.op == "batch_norm.inference":
        yield "weights of inference packed", case.layout == "strided"
        yield "ForwardInference returned CUDNN_STATUS_NOT_SUPPORTED", batch > 65535
    else:
        yield "aligned to 16 bytes", case.layout == "misaligned"
        per_load = 8 if case.dtype in ("float16", "bfloat16") else 4
        yield "no batchnorm engine", case.layout == "strided" and (channels % per_load or case.dtype == "float64")


def _matmul(problem):
    case, (a, b, y) = problem.case, (*problem.inputs, *problem.outputs)[:3]
    yield "each matrix packed", any(1 not in tensor.strides[-2:] for tensor in (a, b, y))
    a_count, b_count, count = (math.prod(tensor.shape[:-2]) for tensor in (a, b, y))
    by_rows = case.layout != "channels_last"
    # Matrices stacked by rows make one tall matrix. A gradient's sum over the batch needs both factors so.
    if case.op == "matmul.backward":
        yield "da is a sum over the batch", a_count < count and (by_rows or case.params["transpose_b"])
    yield "the whole batch or not at all", not {a_count, b_count} <= {1, count}
    # The one engine for these two is cuBLASLt's, which cannot answer without a GPU.
    yield _TF32, case.dtype == "float32"
    yield "no matmul engine", case.dtype == "float64"
    if case.op == "matmul.backward":
        yield "db is a sum over the batch", b_count < count and (case.params["transpose_a"] or not by_rows)


def _attention(problem):
    case, params = problem.case, problem.case.params
    backward, q, k = case.op.endswith(".backward"), *case.shapes.values()
    yield "gradient only in float16 and bfloat16", backward and case.dtype not in ("float16", "bfloat16")
    yield "no attention in float64", case.dtype == "float64"
    yield "aligned to 16 bytes", case.layout == "misaligned"
    yield "no soft cap with variable lengths", params["softcap"] and "align" not in params
    yield "too large for the int32", "varlen" in case.op and any(tensor.span >= 2**31 for tensor in problem.inputs)
    yield "but not both", params.get("mask") and params["bias"]
    yield _UNFOLDABLE, any(_rows_are_apart(tensor) for tensor in problem.inputs if tensor.name == "mask")
    yield "float8 cache only with float8 queries", params.get("cache_dtype", "same") != "same"
    yield "a power of two", case.op == "paged_attention" and k[1] & (k[1] - 1)
    placed = [tensor for tensor in problem.inputs if tensor.name[0] in "qkv"]
    yield "stride for the last dimension", any(tensor.strides[-1] != 1 for tensor in placed)
    dense = "align" in params
    banded, biased = dense and not params["softcap"], dense and (params["bias"] or params["mask"])
    if banded:
        upper_bound = params["causal"] or params["window_size"][1] >= 0
        yield "does not support max_s_q > max_s_kv", upper_bound and params["align"] == "bottom_right" and q[2] > k[2]
        yield "only supported with is_bias=False", upper_bound and params["align"] == "bottom_right" and biased
    yield "multiple of 8", q[-1] % 8 or (params["v_depth"] or 0) % 8
    yield "only supported with max_s_q <= max_s_kv", banded and params["window_size"][0] >= 0 and q[2] > k[2]
    yield _TF32, case.dtype == "float32"
    yield (
        "s_q = s_kv = 1",
        backward and (q[2] == k[2] == 1 if dense else max(params["seqlens_q"] + params["seqlens_k"]) == 1),
    )
