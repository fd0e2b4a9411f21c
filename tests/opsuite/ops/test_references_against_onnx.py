"""Every reference, against the node test cases that ONNX publishes for its op."""

import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from tests.opsuite.support import problem_of, reference_values

onnx = pytest.importorskip("onnx", reason="needs the onnx package")

UNMAPPED = Path(__file__).with_name("onnx_unmapped.txt")


class NoMatch(Exception):
    pass


def need(holds, otherwise):
    if not holds:
        raise NoMatch(otherwise)


def window(x, kernel, attributes, transposed=False):
    rank = x.ndim - 2
    stride, dilation = (attributes.get(key, [1] * rank) for key in ("strides", "dilations"))
    pads = attributes.get("pads", [0] * 2 * rank)
    if attributes.get("auto_pad", b"").startswith(b"SAME"):
        axes = zip(x.shape[2:], kernel, stride, dilation, strict=True)
        totals = [max((-(-n // s) - 1) * s + d * (k - 1) + 1 - n, 0) for n, k, s, d in axes]
        if transposed:
            totals = [d * (k - 1) + 1 - s for k, s, d in zip(kernel, stride, dilation, strict=True)]
        pads = [total // 2 for total in totals] + [total - total // 2 for total in totals]
        pads = pads if attributes["auto_pad"] == b"SAME_UPPER" else pads[rank:] + pads[:rank]
    return {"stride": stride, "padding": pads[:rank], "padding_end": pads[rank:], "dilation": dilation}


def in_two_dimensions(params, *arrays):
    """A 1-D op as the 2-D one, on an image of one row."""
    if arrays[0].ndim > 3:
        return params, arrays
    lifted = {k: [int("padding" not in k), *v] if isinstance(v, list) else v for k, v in params.items()}
    return lifted, [array[:, :, None] for array in arrays]


def conv(attributes, x, w):
    params = window(x, w.shape[2:], attributes) | {"groups": attributes.get("group", 1)}
    return {"op": f"conv{x.ndim - 2}d", "x": x.shape, "w": w.shape} | params, [x, w]


def conv_transpose(attributes, x, w):
    need("output_shape" not in attributes or "output_padding" in attributes, "an output shape instead of padding")
    params = window(x, w.shape[2:], attributes, transposed=True) | {"groups": attributes.get("group", 1)}
    params, (x, w) = in_two_dimensions(params | {"output_padding": attributes.get("output_padding", 0)}, x, w)
    return {"op": f"conv_transpose{x.ndim - 2}d", "x": x.shape, "w": w.shape} | params, [x, w]


def pool(kind):
    def mapping(attributes, x):
        kernel = attributes.get("kernel_shape", list(x.shape[2:]))
        params = window(x, kernel, attributes) | {"kernel": kernel, "ceil_mode": bool(attributes.get("ceil_mode"))}
        if kind == "avg":
            need(set(params.pop("dilation")) == {1}, "dilated average pooling")
            params["count_include_pad"] = bool(attributes.get("count_include_pad"))
        params, (x,) = in_two_dimensions(params, x)
        return {"op": f"{kind}_pool{x.ndim - 2}d", "x": x.shape} | params, [x]

    return mapping


def unary(op, **renamed):
    def mapping(attributes, x):
        params = {ours: attributes[theirs] for ours, theirs in renamed.items() if theirs in attributes}
        params = {key: value.decode() if isinstance(value, bytes) else value for key, value in params.items()}
        return {"op": op, "x": x.shape} | params, [x]

    return mapping


def row_norm(op):
    def mapping(attributes, x, *parameters):
        x = x.reshape(-1, parameters[0].size)
        case = {"op": op, "x": x.shape, "eps": attributes.get("epsilon", 1e-5)}
        return case, [x, *(p.ravel() for p in parameters)]

    return mapping


def batch_norm(attributes, x, *vectors):
    op, used = ("batch_norm", 2) if attributes.get("training_mode") else ("batch_norm.inference", 4)
    return {"op": op, "x": x.shape, "eps": attributes.get("epsilon", 1e-5)}, [x, *vectors[:used]]


def cross_entropy(attributes, logits, targets, *weights):
    need(not weights, "class weights")
    reduction = attributes.get("reduction", b"mean").decode()
    params = {"reduction": reduction, "ignore_index": attributes.get("ignore_index")}
    return {"op": "cross_entropy", "logits": logits.shape} | params, [logits, targets]


def matmul(attributes, a, b, *bias):
    need(not any(c.any() for c in bias) and attributes.get("alpha", 1) == 1, "a bias or a scale")
    a, b = np.atleast_2d(a), b[:, None] if b.ndim == 1 else b
    transposes = {"transpose_a": bool(attributes.get("transA")), "transpose_b": bool(attributes.get("transB"))}
    return {"op": "matmul", "a": a.shape, "b": b.shape} | transposes, [a, b]


def reduce_sum(attributes, x, axes):
    need(len(axes) or not attributes.get("noop_with_empty_axes"), "a sum over no axis")
    x, axis = (x, int(axes.item())) if len(axes) else (x.ravel(), 0)
    return {"op": "sum", "x": x.shape, "axis": axis}, [x]


def attention(attributes, q, k, v, *more):
    if q.ndim == 3:
        heads = (attributes["q_num_heads"], attributes["kv_num_heads"], attributes["kv_num_heads"])
        q, k, v = (t.reshape(*t.shape[:2], n, -1).swapaxes(1, 2) for t, n in zip((q, k, v), heads, strict=True))
    params = {"causal": bool(attributes.get("is_causal")), "v_depth": v.shape[3]}
    params |= {key: attributes.get(key) for key in ("scale", "softcap")}
    params["window_size"] = [attributes.get(f"{side}_window_size", -1) for side in ("left", "right")]
    has_band = params["causal"] or max(params["window_size"]) >= 0
    if more and more[-1].dtype == np.int64:
        need(len(more) == 1, "a mask beside the lengths of a padded cache")
        # Each sequence's cache is one page.
        (q, k, v), lengths = (t.swapaxes(1, 2) for t in (q, k, v)), more[0]
        case = {"op": "paged_attention", "q": q.shape, "k_cache": k.shape, "seqlens_k": lengths.tolist()}
        return case | params, [q, k, v, np.arange(len(q))[:, None], lengths]
    if len(more) > 1:
        need(not has_band or q.shape[2] == k.shape[2], "a diagonal in neither corner")
        *more, past_k, past_v = more
        k, v, params["align"] = np.concatenate([past_k, k], 2), np.concatenate([past_v, v], 2), "bottom_right"
    masks = {"mask" if mask.dtype == bool else "bias": mask.shape for mask in more}
    return {"op": "attention", "q": q.shape, "k": k.shape} | masks | params, [q, k, v, *more]


def binary(op):
    def mapping(attributes, a, b):
        need(a.dtype.kind == "f", "whole numbers")
        a, b = np.atleast_1d(a, b)
        return {"op": op, "a": a.shape, "b": b.shape}, [a, b]

    return mapping


def swiglu(attributes, gate, value):
    need(attributes.get("alpha", 1) == 1, "a scaled sigmoid")
    return {"op": "swiglu", "x": gate.shape, "up": value.shape}, [gate, value]


def group_norm(attributes, x, weight, bias):
    params = {"groups": attributes.get("num_groups", x.shape[1]), "eps": attributes.get("epsilon", 1e-5)}
    return {"op": "group_norm", "x": x.shape} | params, [x, weight, bias]


def embedding(attributes, table, indices):
    need(attributes.get("axis", 0) == 0, "slices along a later axis")
    rows = table.reshape(len(table), -1)
    return {"op": "embedding", "weight": rows.shape, "indices": indices.shape}, [rows, indices % len(rows)]


def gather(attributes, x, index):
    axis = attributes.get("axis", 0)
    return {"op": "gather", "x": x.shape, "index": index.shape, "axis": axis}, [x, index % x.shape[axis]]


def topk(attributes, x, k):
    need(attributes.get("largest", 1), "the smallest values")
    return {"op": "topk", "x": x.shape, "k": k.item(), "axis": attributes.get("axis", -1)}, [x]


def rope(attributes, x, cos, sin, positions=None):
    if x.ndim == 3:
        x = x.reshape(*x.shape[:2], attributes["num_heads"], -1).swapaxes(1, 2)
    if positions is None:  # the tables have a row for each token
        positions = np.arange(cos.size // cos.shape[-1]).reshape(cos.shape[:2])
        cos, sin = (table.reshape(positions.size, -1) for table in (cos, sin))
    params = {"interleaved": bool(attributes.get("interleaved")), "rotary_dim": 2 * cos.shape[1]}
    case = {"op": "rope", "x": x.shape, "max_positions": len(cos), "positions": positions.shape}
    return case | params, [x, cos, sin, positions]


MAPPINGS = {
    "Add": binary("add"),
    "Mul": binary("mul"),
    "GroupNormalization": group_norm,
    "InstanceNormalization": group_norm,
    "Gather": embedding,
    "GatherElements": gather,
    "SwiGLU": swiglu,
    "TopK": topk,
    "RotaryEmbedding": rope,
    "Conv": conv,
    "ConvTranspose": conv_transpose,
    "MaxPool": pool("max"),
    "GlobalMaxPool": pool("max"),
    "AveragePool": pool("avg"),
    "GlobalAveragePool": pool("avg"),
    "LRN": unary("lrn", size="size", alpha="alpha", beta="beta", k="bias"),
    "Softmax": unary("softmax", axis="axis"),
    "LogSoftmax": unary("log_softmax", axis="axis"),
    "Relu": unary("relu"),
    "Gelu": unary("gelu", approximate="approximate"),
    "Swish": unary("silu"),
    "Sigmoid": unary("sigmoid"),
    "Tanh": unary("tanh"),
    "SoftmaxCrossEntropyLoss": cross_entropy,
    "BatchNormalization": batch_norm,
    "LayerNormalization": row_norm("layer_norm"),
    "RMSNormalization": row_norm("rms_norm"),
    "MatMul": matmul,
    "Gemm": matmul,
    "ReduceSum": reduce_sum,
    "Attention": attention,
}


def test_references_agree_with_onnx():
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")  # the generators of other ops' cases overflow on purpose
        from onnx.backend.test.case.node import collect_testcases

        onnx_cases = collect_testcases()
    agreed, unmapped = Counter(), []
    for onnx_case in onnx_cases:
        node, *others = onnx_case.model.graph.node
        if others or node.op_type not in MAPPINGS or "_expanded" in onnx_case.name:
            continue
        attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
        (arrays, (expected, *_)), *_ = onnx_case.data_sets
        try:
            case, inputs = MAPPINGS[node.op_type](attributes, *arrays)
        except NoMatch as reason:
            unmapped.append(f"{reason}: {onnx_case.name}")
            continue
        ours, *_ = reference_values(problem_of(case), inputs)
        if (case["op"], expected.ndim) in (("attention", 3), ("paged_attention", 4), ("rope", 3)):
            ours = ours.swapaxes(1, 2)
        # ONNX works its 16-bit cases out in 16 bits, so they hold only to a few of those roundings.
        rtol = {"float16": 2**-9, "bfloat16": 2**-6}.get(expected.dtype.name, onnx_case.rtol)
        np.testing.assert_allclose(
            ours.reshape(expected.shape), expected.astype(np.float64), rtol, atol=1e-6, err_msg=onnx_case.name
        )
        agreed[node.op_type] += 1
    assert agreed.keys() == MAPPINGS.keys()
    assert set(unmapped) <= set(UNMAPPED.read_text().splitlines())
