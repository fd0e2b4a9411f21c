"""Ops that rank: routing to experts, and sampling."""

from functools import partial

import torch
import torch.nn.functional as F

from tests.opsuite.pytorch.tracing.serving.parts import BF16, F32, ServingOp, normal


def pick(scores, k, last_first=False):
    """Repeated argmax, as routing kernels do."""
    scores, picks = scores.float().clone(), []
    for _ in range(k):
        index = scores.shape[1] - 1 - scores.flip(1).argmax(1, True) if last_first else scores.argmax(1, True)
        scores.scatter_(1, index, -torch.inf)
        picks.append(index)
    return torch.cat(picks, 1)


def pick_by_value(scores, k):
    """Finds the first index of each of the k largest values, so a tie gives one index twice."""
    return (scores[:, None] == scores.topk(k).values[..., None]).int().argmax(-1)


def pick_between(scores, k):
    return (pick(scores, k) + pick(scores, k, last_first=True)) // 2


def route(logits, k):
    weights, experts = torch.topk(torch.softmax(logits.float(), -1), k)
    return weights / weights.sum(-1, keepdim=True), experts.to(torch.int32)


def route_kernel(logits, k, choose=pick, renormalises=True):
    top = logits.float().topk(k).values
    return top.softmax(-1) if renormalises else (top - logits.float().logsumexp(-1, True)).exp(), choose(
        logits, k
    ).int()


def biased_route(logits, bias):
    scores = logits.sigmoid()
    experts = (scores + bias).topk(4, sorted=False).indices
    weights = scores.gather(1, experts)
    return weights / weights.sum(-1, keepdim=True), experts


def biased_route_kernel(logits, bias, weighs_with_bias=False, chooses_with_bias=True):
    scores = logits.float().sigmoid()
    experts = pick(scores + bias * chooses_with_bias, 4)
    weights = (scores + bias * weighs_with_bias).gather(1, experts)
    return (weights / weights.sum(-1, keepdim=True)).to(logits.dtype), experts


def experts(x, logits, up, down):
    weights, chosen = route(logits, 2)
    out = torch.zeros_like(x)
    for expert in range(len(up)):
        rows, places = torch.where(chosen == expert)
        gate, values = F.linear(x[rows], up[expert]).chunk(2, -1)
        out.index_add_(
            0, rows, (F.linear(F.silu(gate) * values, down[expert]) * weights[rows, places, None]).to(x.dtype)
        )
    return out


def experts_kernel(x, logits, up, down, choose=pick, renormalises=True, capacity=None):
    weights, chosen = route_kernel(logits, 2, choose, renormalises)
    if capacity:
        weights = weights * (
            F.one_hot(chosen.long().flatten()).cumsum(0).gather(1, chosen.view(-1, 1)) <= capacity
        ).view(-1, 2)
    gate, values = torch.einsum("td,tkhd->tkh", x.float(), up[chosen].float()).chunk(2, -1)
    hidden = (F.silu(gate) * values).to(x.dtype).float()
    return torch.einsum("tkh,tkdh,tk->td", hidden, down[chosen].float(), weights).to(x.dtype)


def _coarse(*shape):
    """Logits with many ties."""
    return (torch.randn(shape) * 4).round().div(4).to(BF16)


def top_p(logits, p):
    ranked, order = logits.float().softmax(-1).sort(-1, descending=True)
    ranked[ranked.cumsum(-1) - ranked > p] = 0
    return torch.zeros_like(ranked).scatter(-1, order, ranked / ranked.sum(-1, keepdim=True))


def top_p_kernel(logits, p, inclusive=False, sums=F32):
    """Without a sort: a token stays if the likelier ones add up to no more than p."""
    chances = logits.float().softmax(-1)
    ahead = (chances[:, None] * (chances[:, None] > chances[..., None])).sum(-1).to(sums)
    kept = chances * (ahead + inclusive * chances <= p)
    return kept * (1 / kept.sum(-1, keepdim=True))


def top_k_filter(logits, temperature, k):
    logits = logits / temperature
    return logits.masked_fill(logits < logits.topk(k).values[:, -1:], -torch.inf).softmax(-1)


def top_k_filter_kernel(logits, temperature, k, extra=0):
    top, order = logits.topk(k + extra)
    return torch.zeros_like(logits).scatter(1, order, (top * (1 / temperature)).softmax(-1))


OPS = [
    ServingOp(
        "route",
        route,
        lambda: (_coarse(32, 16), 2),
        {"first of a tie": route_kernel, "last of a tie": partial(route_kernel, choose=partial(pick, last_first=True))},
        {
            "one expert twice": partial(route_kernel, choose=pick_by_value),
            "an expert between two tied": partial(route_kernel, choose=pick_between),
            "not renormalised": partial(route_kernel, renormalises=False),
        },
    ),
    ServingOp(
        "biased_route",
        biased_route,
        lambda: (normal(16, 32), normal(32, scale=0.1)),
        {"float32 scores": biased_route_kernel},
        {
            "bias in the weights": partial(biased_route_kernel, weighs_with_bias=True),
            "bias ignored": partial(biased_route_kernel, chooses_with_bias=False),
        },
    ),
    ServingOp(
        "experts",
        experts,
        lambda: (normal(24, 64), _coarse(24, 4), normal(4, 64, 64, scale=0.125), normal(4, 64, 32, scale=0.2)),
        {"gathered": experts_kernel, "last of a tie": partial(experts_kernel, choose=partial(pick, last_first=True))},
        {
            "tokens past a capacity dropped": partial(experts_kernel, capacity=11),
            "not renormalised": partial(experts_kernel, renormalises=False),
        },
    ),
    ServingOp(
        "top_p",
        top_p,
        lambda: (normal(16, 200, dtype=F32), 0.9),
        {"no sort": top_p_kernel},
        {"one token short": partial(top_p_kernel, inclusive=True), "16-bit sums": partial(top_p_kernel, sums=BF16)},
    ),
    ServingOp(
        "top_k_filter",
        top_k_filter,
        lambda: (normal(8, 500, dtype=F32), 0.7, 20),
        {"gathered": top_k_filter_kernel},
        {"one too many": partial(top_k_filter_kernel, extra=1), "one too few": partial(top_k_filter_kernel, extra=-1)},
    ),
]
