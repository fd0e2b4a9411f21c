"""Fused scaled dot-product attention: dense, packed and paged."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

from opsuite.backends.cudnn_calls.failures import refuse_unless
from opsuite.backends.cudnn_calls.gpu import CudnnGpu
from opsuite.backends.cudnn_calls.graph import Graph, Node, require_alignment
from opsuite.backends.cudnn_calls.graph_steps import graph_steps
from opsuite.backends.cudnn_calls.pointwise import pointwise_steps
from opsuite.backends.cudnn_calls.steps import BatchTable, CudnnStep, as_plans
from opsuite.backends.cudnn_calls.views import by_name, by_rows, folded, packed, saved_like, statistic, with_rank
from opsuite.cases.problem import Problem
from opsuite.ops.attention import SCORING, Scoring
from opsuite.spec.placement import Placement
from opsuite.spec.plan import Plan


@dataclass(frozen=True)
class _SdpaOperands:
    """A case's tensors as sdpa takes them."""

    tensors: Mapping[str, Placement]  # q, k, v, y and their gradients, as batch × heads × length × depth
    ports: Mapping[str, Placement]  # further tensors, by sdpa's names for them
    settings: Mapping[str, Any] = field(default_factory=dict)
    tables: Sequence[BatchTable] = ()
    offsets: Mapping[str, Placement] = field(default_factory=dict)  # where each sequence of a packed tensor starts
    mask: Placement | None = None  # a boolean mask, which an earlier call turns into the bias


def _with_output(problem: Problem) -> dict[str, Placement]:
    placed = by_name(problem)
    return placed | {"y": saved_like(placed["dy"], "y")} if "dy" in placed else placed


def _dense(problem: Problem) -> _SdpaOperands:
    placed = _with_output(problem)
    if "mask" not in placed:
        return _SdpaOperands(placed, {"bias": with_rank(placed["bias"], 4)} if "bias" in placed else {})
    refuse_unless("bias" not in placed, "cuDNN takes a mask or a bias, but not both")
    mask = with_rank(placed["mask"], 4)
    return _SdpaOperands(placed, {"bias": packed("mask_as_bias", mask.shape, problem.dtype.storage)}, mask=mask)


def _mask_calls(gpu: CudnnGpu, problem: Problem, layout: _SdpaOperands) -> dict[str, Iterator[CudnnStep]]:
    """The call that turns a boolean mask into a bias by taking its logarithm, since sdpa takes no byte mask."""
    if layout.mask is None:
        return {}
    mask, bias = by_rows(layout.mask), by_rows(layout.ports["bias"])
    return {"mask": pointwise_steps(gpu, problem, "log", [mask], (lambda graph, x: graph.ops.log(x), bias))}


def _packed(problem: Problem) -> _SdpaOperands:
    """Describe packed sequences. cuDNN wants lengths and element offsets, which are derived from the case."""
    placed, params = _with_output(problem), problem.case.params
    refuse_unless(
        not any(name.startswith("cu_") for name in problem.case.data), "on cuDNN, lengths cannot be given as `data`"
    )
    batch = placed["cu_seqlens_q"].shape[0] - 1
    queries, keys = (params[key] * (batch // len(params[key])) for key in ("seqlens_q", "seqlens_k"))
    tables = {"seq_len_q": BatchTable("seq_len_q", queries), "seq_len_kv": BatchTable("seq_len_kv", keys)}
    tensors, offsets = {}, {}
    for name in (name for name in placed if not name.startswith("cu_")):
        lengths, (token, head, element) = queries if name[-1] in "qy" else keys, placed[name].strides
        shape = (batch, placed[name].shape[1], max(lengths), placed[name].shape[2])
        refuse_unless(sum(lengths) * token < 2**31, "the offsets are too large for the int32 that we pass to cuDNN")
        tensors[name] = replace(placed[name], shape=shape, strides=(max(lengths) * token, head, token, element))
        offsets[name] = BatchTable(f"{name}_offsets", [token * start for start in accumulate(lengths, initial=0)])
    return _SdpaOperands(
        tensors,
        {port: table.placement for port, table in tables.items()},
        {"use_padding_mask": True},
        [*tables.values(), *offsets.values()],
        {name: table.placement for name, table in offsets.items()},
    )


def _paged(problem: Problem) -> _SdpaOperands:
    placed = _with_output(problem)
    refuse_unless("k_scale" not in placed, "cuDNN takes a float8 cache only with float8 queries")
    refuse_unless(placed["k_cache"].shape[1].bit_count() == 1, "cuDNN needs a page size that is a power of two")
    names = {"q": "q", "k": "k_cache", "v": "v_cache", "y": "y"}
    tensors = {port: folded(placed[name], [0], [2], [1], [3]) for port, name in names.items()}
    (batch, queries, *_), table = placed["q"].shape, folded(placed["block_table"], [0], [], [1], [])
    lengths = BatchTable("seq_len_q", [queries] * batch)
    ports = {
        "paged_attention_k_table": table,
        "paged_attention_v_table": table,
        "seq_len_q": lengths.placement,
        "seq_len_kv": folded(placed["cache_seqlens"], [0], [], [], []),
    }
    settings = {"use_padding_mask": True, "paged_attention_max_seq_len_kv": table.shape[2] * tensors["k"].shape[2]}
    return _SdpaOperands(tensors, ports, settings, [lengths])


_LAYOUTS = {"attention": _dense, "varlen_attention": _packed, "paged_attention": _paged}


def _layout(problem: Problem) -> _SdpaOperands:
    refuse_unless(problem.dtype.name != "float64", "cuDNN has no attention in float64")
    require_alignment(problem, "attention")
    op = problem.op.gradient_of or problem.op.name
    refuse_unless(
        op == "attention" or not problem.case.params["softcap"], "cuDNN takes no soft cap with variable lengths"
    )
    return _LAYOUTS[op](problem)


def _declare_tanh(problem: Problem, plans: Iterator[Plan]) -> Iterator[Plan]:
    """Declare approximate tanh on plans with a soft cap, since cuDNN's tanh uses the hardware's approximation."""
    return (replace(plan, approximate=("tanh",) if problem.case.params["softcap"] else ()) for plan in plans)


def _forward(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    layout = _layout(problem)
    calls = _mask_calls(gpu, problem, layout) | {"sdpa": _forward_steps(gpu, problem, layout)}
    return _declare_tanh(problem, as_plans(gpu, problem, calls, tables=layout.tables))


def _forward_steps(gpu: CudnnGpu, problem: Problem, layout: _SdpaOperands, *saved: Placement) -> Iterator[CudnnStep]:
    def define(graph: Graph) -> None:
        inputs = [graph.input(layout.tensors[name]) for name in "qkv"]
        results = graph.ops.sdpa(*inputs, generate_stats=bool(saved), **_settings(graph, problem, layout))
        graph.outputs(results, (layout.tensors["y"], *saved))
        graph.pack(layout.offsets)

    return graph_steps(gpu, problem.dtype, "sdpa", define, products=True)


def _backward(gpu: CudnnGpu, problem: Problem) -> Iterator[Plan]:
    refuse_unless(problem.dtype.storage.itemsize == 2, "cuDNN has attention's gradient only in float16 and bfloat16")
    layout = _layout(problem)
    log_sums = statistic("log_sums", (*layout.tensors["q"].shape[:3], 1), problem.dtype)
    forward = [*_mask_calls(gpu, problem, layout).values(), _forward_steps(gpu, problem, layout, log_sums)]

    def define(graph: Graph) -> None:
        inputs = [*(graph.input(layout.tensors[name]) for name in ("q", "k", "v", "y", "dy")), graph.input(log_sums)]
        settings = _settings(graph, problem, layout, backward=True)
        if "dbias" in layout.tensors:  # the frontend takes this output as an argument
            settings["dBias"] = graph.input(replace(layout.ports["bias"], name="dbias"))
        gradients = [layout.tensors[name] for name in ("dq", "dk", "dv")]
        graph.outputs(graph.ops.sdpa_backward(*inputs, **settings), gradients)
        graph.pack(layout.offsets)

    calls = {"sdpa": graph_steps(gpu, problem.dtype, "sdpa_backward", define, products=True)}
    return _declare_tanh(problem, as_plans(gpu, problem, calls, [next(steps) for steps in forward], layout.tables))


def _settings(graph: Graph, problem: Problem, layout: _SdpaOperands, *, backward: bool = False) -> dict[str, Any]:
    """The keyword arguments of sdpa. Grouped heads need none, since cuDNN infers them from the shapes."""
    nodes = {tensor: graph.input(tensor) for tensor in dict.fromkeys(layout.ports.values())}
    ports = {port: nodes[tensor] for port, tensor in layout.ports.items()}
    return {**score_settings(graph, problem, backward=backward), **ports, **layout.settings}


PLANNERS = dict.fromkeys(_LAYOUTS, _forward) | {"attention.backward": _backward, "varlen_attention.backward": _backward}


_RANK, _QUERIES, _KEYS = 4, 2, 3  # of the scores


def score_settings(graph: Graph, problem: Problem, *, backward: bool) -> dict[str, Any]:
    """Arguments for `sdpa` or its gradient."""
    params = problem.case.params
    scoring = Scoring(**{key: params[key] for key in (*SCORING, "align") if key in params})
    scale = 1 / math.sqrt(problem.inputs[0].shape[-1]) if scoring.scale is None else scoring.scale
    settings = _capped(graph, problem, scoring, backward) if scoring.softcap else _band(graph, scoring)
    return {"attn_scale": scale, **settings}


def _band(graph: Graph, scoring: Scoring) -> dict[str, Any]:
    left, right = scoring.window_size[0], 0 if scoring.causal else scoring.window_size[1]
    # Its left bound counts the diagonal too.
    band = {"diagonal_band_left_bound": left + 1} if left >= 0 else {}
    band |= {"diagonal_band_right_bound": right} if right >= 0 else {}
    return band and band | {"diagonal_alignment": getattr(graph.frontend.diagonal_alignment, scoring.align.upper())}


def _capped(graph: Graph, problem: Problem, scoring: Scoring, backward: bool) -> dict[str, Any]:
    """Apply the soft cap as a score modifier. cuDNN allows no band with a modifier, so it also masks the keys."""
    queries, keys = (tensor.shape[2] for tensor in problem.inputs[:2])
    first, last = scoring.band(queries, keys)
    ends = [("cmp_le", first)] * (first > 1 - queries) + [("cmp_ge", last)] * (last < keys - 1)
    bounds = [(comparison, graph.scalar(end, _RANK)) for comparison, end in ends]
    cap, hidden = graph.scalar(scoring.softcap, _RANK), graph.scalar(-math.inf, _RANK) if ends else None
    shared, boolean, kept = graph.shared, graph.frontend.data_type.BOOLEAN, {}

    def modify(ops: Any, scores: Node) -> Node:
        kept["ratio"] = shared("ratio", ops.div(scores, cap))
        scores = ops.mul(ops.tanh(kept["ratio"]), cap)
        for comparison, end in bounds:
            scores = shared("scores", scores)
            query, key = ops.gen_index(scores, _QUERIES), ops.gen_index(scores, _KEYS)
            visible = getattr(ops, comparison)(ops.add(query, end), key).set_data_type(boolean)
            scores = ops.binary_select(scores, hidden, visible)
        return scores

    def gradient(ops: Any, dscores: Node) -> Node:
        return ops.tanh_backward(loss=dscores, input=kept["ratio"])

    callbacks = {"score_mod": modify} | ({"score_mod_bprop": gradient} if backward else {})
    return {name: graph.modifier(name, function) for name, function in callbacks.items()}
