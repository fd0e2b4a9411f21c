"""The cases that the proofs cover."""

import json

from opsuite.backends.cudnn_calls import PLANNERS
from opsuite.cases.case import parse_case
from opsuite.cases.problem import Problem
from opsuite.ops import OPS
from tests.cudnn_proofs.refusals import expected_refusal, possible_refusal
from tests.opsuite.support import swept
from tests.opsuite.unequal_padding import UNEQUAL_PADDING
from tests.sweeps import RUNS_ALL


def problem_of(case):
    return Problem(parse_case(case), OPS[case["op"]])


def distinct_calls(suite):
    """A suite's cases for cuDNN's ops, without their values, which change no call."""
    cases = (case.canonical for case in swept(suite, 10**6 if RUNS_ALL else 200, PLANNERS))
    calls = ({key: value for key, value in case.items() if key not in ("values", "data")} for case in cases)
    return list({json.dumps(call, sort_keys=True): call for call in calls}.values())


def must_plan(cases):
    """Those for which no refusal is tolerated on the H100."""
    return [case for case in cases if not (expected_refusal(problem := problem_of(case)) or possible_refusal(problem))]


def grid(ops, *cases, **choices):
    """Each case for each op, and for each choice of one more key."""
    ((key, values),) = choices.items()
    return [{"op": op, **case, key: value} for op in ops for case in cases for value in values]


_LAYOUTS = ["contiguous", "channels_last", "strided", "misaligned"]
_HALF = {"dtype": "float16"}

# Where describing memory to cuDNN is hardest: axes of size 1, high ranks, and batches that broadcast.
AWKWARD = [
    *UNEQUAL_PADDING,
    *grid(
        ["softmax", "log_softmax.backward", "sum"],
        *({"x": x, "axis": axis} for x in ([3, 1, 4, 1, 2], [2, 3, 4, 5], [1, 3, 1]) for axis in range(len(x))),
        {"x": [2, 2, 2, 2, 2, 2, 2, 3], "axis": 3},
        {"x": [5]},
        layout=_LAYOUTS,
    ),
    *grid(["silu.backward"], *({"x": x} for x in ([1], [2, 1, 3], [2, 3, 1, 1], [2, 3, 2, 2, 2, 2])), layout=_LAYOUTS),
    *grid(
        ["batch_norm", "batch_norm.backward", "batch_norm.inference"],
        *({"x": x} for x in ([6, 8], [3, 8, 5], [3, 3, 5], [2, 8, 2, 2, 3], [2, 4, 2, 2, 2, 2])),
        layout=_LAYOUTS,
    ),
    *grid(["lrn.backward"], {"x": [2, 5, 3], "size": 4}, {"x": [2, 5, 2, 3, 2], "size": 3}, layout=_LAYOUTS),
    *grid(["layer_norm.backward", "rms_norm.backward"], {"x": [16]}, {"x": [2, 3, 2, 16]}, layout=_LAYOUTS),
    *grid(
        ["matmul", "matmul.backward"],
        {"a": [3, 8, 16], "b": [16, 24], **_HALF},
        {"a": [3, 8, 16], "b": [24, 16], "transpose_b": True, **_HALF},
        {"a": [3, 16, 8], "b": [16, 24], "transpose_a": True, **_HALF},
        {"a": [8, 16], "b": [3, 24, 16], "transpose_b": True, **_HALF},
        {"a": [2, 3, 8, 16], "b": [2, 3, 16, 24], **_HALF},
        {"a": [2, 3, 8, 16], "b": [1, 1, 16, 24], **_HALF},
        layout=_LAYOUTS,
    ),
    *grid(
        ["conv_transpose2d", "conv_transpose2d.dgrad", "conv_transpose2d.wgrad"],
        {"x": [2, 4, 3, 5], "w": [4, 3, 3, 2], "stride": [3, 2], "dilation": [1, 2], "groups": 2, "output_padding": 1},
        {"x": [2, 4, 3, 5], "w": [4, 3, 3, 2], "dilation": 2, "output_padding": 1},
        layout=_LAYOUTS,
    ),
    *grid(
        ["avg_pool2d", "avg_pool2d.backward"],
        *({"x": [2, 3, 6, 7], "kernel": 3, "stride": 2, "padding": pad, "ceil_mode": True} for pad in (0, 1, [0, 1])),
        count_include_pad=[True, False],
    ),
    *grid(
        ["attention", "attention.backward"],
        *(
            {"q": [2, 4, 9, 16], "k": [2, 2, 24, 16], "bias": bias, **_HALF}
            for bias in ([24], [4, 9, 24], [2, 1, 9, 24])
        ),
        {"q": [1, 2, 9, 16], "k": [1, 2, 24, 16], "align": "bottom_right", **_HALF},
        {"q": [1, 2, 24, 16], "k": [1, 2, 9, 16], "align": "bottom_right", **_HALF},
        window_size=[-1, [0, 3], [5, -1]],
    ),
    *grid(
        ["varlen_attention", "varlen_attention.backward"],
        {"q": [18, 2, 16], "k": [14, 1, 16], "seqlens_q": [0, 7, 2], "seqlens_k": [3, 4, 0], "v_depth": 8, **_HALF},
        causal=[False, True],
    ),
    *grid(
        ["paged_attention"],
        *({"q": [3, 2, 4, 16], "k_cache": [40, size, 2, 16], "seqlens_k": [17, 1], **_HALF} for size in (1, 8, 12)),
        window_size=[-1, [4, 0]],
    ),
    *grid(["lrn"], {"x": [1, 4, 2], "size": 3, "beta": 0.001}, {"x": [1, 4, 2], "size": 3, "k": 1e-6}, dtype=["tf32"]),
]

_HEADS = {"q": [2, 4, 9, 16], "k": [2, 2, 24, 16], **_HALF}

# A case for each way of putting a graph together, or several, that `smoke` leaves out.
FORMS = [
    *grid(
        ["attention", "attention.backward"],
        _HEADS | {"mask": [2, 1, 9, 24], "causal": True},
        _HEADS | {"softcap": 1.5, "bias": [9, 24]},
        _HEADS | {"softcap": 1.5, "mask": [24], "window_size": [5, 2], "align": "bottom_right"},
        scale=[0.5],
    ),
    *grid(["add", "mul.backward"], {"a": [16], "b": [3, 8, 16]}, {"a": [8, 16], "b": [8, 1]}, dtype=["bfloat16"]),
    *grid(["add.backward"], {"a": [8, 1], "b": [16]}, {"a": [8, 16], "b": [1]}, dtype=["float16"]),
    *grid(["rope", "rope.backward"], {"x": [2, 3, 5, 24], "rotary_dim": 16, "max_positions": 9}, dtype=["float16"]),
    *grid(["quantize", "dequantize"], {"x": [5, 256], "scaling": "block"}, quant_dtype=["float8_e5m2"]),
    *grid(["adaptive_avg_pool2d", "adaptive_avg_pool2d.backward"], {"x": [2, 3, 6, 5]}, output_size=[[2, 1]]),
    *grid(["adaptive_avg_pool3d", "adaptive_avg_pool3d.backward"], {"x": [2, 3, 4, 6, 2]}, output_size=[2]),
    *grid(
        ["fused_conv2d"],
        {"x": [2, 8, 6, 6], "w": [16, 8, 3, 3], "layout": "channels_last", **_HALF},
        activation=["silu", "gelu"],
    ),
    {"op": "scaled_mm", "a": [33, 144], "b": [144, 144], "scaling": "block", "bias": [144], "dtype": "bfloat16"},
]


def core_cases():
    """Every op and form, in cases that the H100 must plan."""
    return must_plan(distinct_calls("smoke")) + FORMS
