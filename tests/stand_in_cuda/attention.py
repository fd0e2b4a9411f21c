"""Formulas for PyTorch's three fused attention kernels, which differ in their layouts and in how they take a mask."""

from functools import partial
from itertools import pairwise

import torch
import torch.nn.functional as F


class Attention:
    """On tensors of batch × heads × tokens × features.

    A query sees the keys from `left` before its own position to `right` after it, and None sets no limit. With
    `from_end`, the last query's position is that of the last key.
    """

    def __init__(self, q, k, v, *, scale, dropout_p, bias=None, left=None, right=None, from_end=False):
        self.group, self.scale = q.shape[1] // k.shape[1], q.shape[3] ** -0.5 if scale is None else scale
        self.q, (self.k, self.v) = q, (t.repeat_interleave(self.group, 1) for t in (k, v))
        queries, keys = q.shape[2], k.shape[2]
        ahead = torch.arange(keys) - torch.arange(queries)[:, None] - (keys - queries if from_end else 0)
        hidden = (ahead < -(queries + keys if left is None else left)) | (
            ahead > (queries + keys if right is None else right)
        )
        self.scores = (q @ self.k.mT * self.scale + (0 if bias is None else bias)).masked_fill(hidden, -torch.inf)
        self.weights = torch._safe_softmax(self.scores, -1)
        # Each call drops the same weights, so that the gradient knows which they were.
        chances = torch.rand(self.weights.shape, generator=torch.Generator().manual_seed(0))
        self.kept = (chances >= dropout_p) / (1 - dropout_p)

    def forward(self):
        return (self.weights * self.kept) @ self.v, self.scores.logsumexp(-1)

    def backward(self, dy):
        """The gradients of q, k, v and the scores."""
        by_weight = dy @ self.v.mT * self.kept
        ds = self.weights * (by_weight - (by_weight * self.weights).sum(-1, keepdim=True))
        by_head = ds.mT @ self.q * self.scale, (self.weights * self.kept).mT @ dy
        dk, dv = (t.unflatten(1, (-1, self.group)).sum(2) for t in by_head)
        return ds @ self.k * self.scale, dk, dv, ds


def swapped(*tensors):
    """Between tokens × heads and heads × tokens."""
    return [tensor.transpose(1, 2) for tensor in tensors]


def flash_batches(query, key, value, cum_seq_q, cum_seq_k, is_causal, scale, dropout_p, **named):
    """Each packed sequence is a batch of its own. Gives the attention of each, and where its queries lie."""
    if named.get("seqused_k") is not None or named.get("alibi_slopes") is not None:
        raise NotImplementedError("the stand-in has no formula for seqused_k or alibi_slopes")
    left, right = (None if (size := named[f"window_size_{side}"]) in (None, -1) else size for side in ("left", "right"))
    attend = partial(
        Attention, scale=scale, dropout_p=dropout_p, left=left, right=0 if is_causal else right, from_end=True
    )
    if cum_seq_q is None:
        return [(attend(*swapped(query, key, value)), slice(None))]
    rows, columns = ([(None, slice(*ends)) for ends in pairwise(each.tolist())] for each in (cum_seq_q, cum_seq_k))
    return [(attend(*swapped(query[r], key[c], value[c])), r) for r, c in zip(rows, columns, strict=True)]


def flash_forward(**named):
    outputs, sums = zip(*(attention.forward() for attention, _ in flash_batches(**named)), strict=True)
    return torch.cat(swapped(*outputs), 1), torch.cat(sums, 2)


def flash_backward(grad_out, **named):
    gradients = [attention.backward(*swapped(grad_out[rows]))[:3] for attention, rows in flash_batches(**named)]
    return [torch.cat(swapped(*parts), 1) for parts in zip(*gradients, strict=True)]


def efficient(query, key, value, bias, cu_seqlens_q, custom_mask_type, window_size, scale, dropout_p, **_):
    if cu_seqlens_q is not None or window_size:
        raise NotImplementedError("the stand-in has no formula for this kernel's packed sequences or window")
    causality = {"right": 0 if custom_mask_type else None, "from_end": custom_mask_type == 2}
    return Attention(*swapped(query, key, value), bias=bias, scale=scale, dropout_p=dropout_p, **causality)


def efficient_forward(**named):
    output, sums = efficient(**named).forward()
    return *swapped(output), F.pad(sums, (0, -sums.shape[2] % 32), value=torch.inf)


def efficient_backward(grad_out_, **named):
    *gradients, by_score = efficient(**named).backward(*swapped(grad_out_))
    return *swapped(*gradients), by_score


def cudnn(query, key, value, attn_bias, is_causal, scale, dropout_p, **_):
    return Attention(
        query, key, value, bias=attn_bias, right=0 if is_causal else None, scale=scale, dropout_p=dropout_p
    )


FORMULAS = {
    "_flash_attention_forward": flash_forward,
    "_flash_attention_backward": flash_backward,
    "_efficient_attention_forward": efficient_forward,
    "_efficient_attention_backward": efficient_backward,
    "_cudnn_attention_forward": lambda **named: cudnn(**named).forward(),
    "_cudnn_attention_backward": lambda grad_out, **named: cudnn(**named).backward(grad_out),
}
