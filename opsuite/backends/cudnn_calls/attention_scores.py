"""What happens to attention's scores before the softmax: the scale, the soft cap and the band of visible keys."""

import math
from typing import Any

from opsuite.backends.cudnn_calls.graph import Graph, Node
from opsuite.ops.attention import SCORING, Scoring
from opsuite.problem import Problem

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
