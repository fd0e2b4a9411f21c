"""What cuDNN documents sdpa and its gradient to compute, in PyTorch. Tensors go by the names of cuDNN's ports."""

import struct

import torch

from tests.cudnn_proofs.host_memory import gradients, require_saved, store

_ALONG_KEYS = ("K", "V", "dK", "dV")
_BATCHED = ("Q", "O", "dO", "dQ", "Stats", *_ALONG_KEYS)


def perform(operation, view, starts, modify):
    """`view` gives a port's tensor, from some element on. `starts` are those of each packed tensor's sequences.

    `modify` applies the score modifier, if there is one.
    """
    ports = [port for port in operation["inputs"] | operation["outputs"] if port != "Attn_scale"]
    # Where the frontend spells attention out as products, it has transposed K by now, and for the gradient V too.
    backward = operation["tag"] == "SDPA_BWD"
    as_given = operation.get("implementation") == "UNIFIED" or "Page_table_K" in ports
    flipped = () if as_given else ("K", "V") if backward else ("K",)

    def tensor(port, start=0):
        return view(port, start).mT if port in flipped else view(port, start)

    def sequence(port, n):
        side = "KV" if port in _ALONG_KEYS else "Q"
        if f"Page_table_{port}" in ports:
            whole = torch.cat(tensor(port)[tensor(f"Page_table_{port}")[n].flatten()].unbind(), 1)[None]
            assert whole.shape[2] == operation["max_seq_len_kv"]
        else:
            whole = tensor(port, int(starts[port][n]))[:1] if port in starts else tensor(port)[n : n + 1]
        return whole[:, :, : int(tensor(f"SEQ_LEN_{side}")[n])]

    if not operation["padding_mask"]:
        _attend(operation, modify, {port: tensor(port) for port in ports})
        return
    for n in range(tensor("Q").shape[0]):
        _attend(operation, modify, {port: sequence(port, n) for port in ports if port in _BATCHED})


def _attend(operation, modify, tensors):
    (scale,) = struct.unpack(">f", bytes.fromhex(operation["attn_scale_value"]))
    inputs = [tensors[port].double() for port in ("Q", "K", "V", "Bias") if port in tensors]
    queries, keys = tensors["Q"].shape[2], tensors["K"].shape[2]
    row = torch.arange(queries)[:, None] + (keys - queries) * (operation["diagonal_alignment"] == "BOTTOM_RIGHT")
    left, right = (torch.inf if operation[key] is None else operation[key] for key in ("left_bound", "right_bound"))
    visible = (torch.arange(keys) + left > row) & (torch.arange(keys) <= row + right)

    def scores(q, k, v, bias=0):
        products = scale * q @ k.repeat_interleave(q.shape[1] // k.shape[1], 1).mT
        return (modify(products) + bias).masked_fill(~visible, -torch.inf)

    def attend(q, k, v, *bias):
        return torch._safe_softmax(scores(q, k, v, *bias), -1) @ v.repeat_interleave(q.shape[1] // v.shape[1], 1)

    results = {"O": attend(*inputs), "Stats": scores(*inputs).logsumexp(-1, keepdim=True)}
    if "dO" in tensors:
        for port, expected in results.items():
            require_saved(tensors[port].double(), expected)
        computed = gradients(attend, tensors["dO"].double(), *inputs)
        results = dict(zip(("dQ", "dK", "dV", "dBias"), computed, strict=False))
    for port in operation["outputs"]:
        store(tensors[port], results[port])
