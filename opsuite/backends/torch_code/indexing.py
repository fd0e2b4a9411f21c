"""Embedding, gather and top-k."""

from opsuite.backends.torch_code.call import Call

CALLS = {
    "embedding": Call(lambda torch, weight, indices: torch.nn.functional.embedding(indices, weight)),
    "gather": Call(lambda torch, x, index, axis: torch.gather(x, axis, index)),
    "topk": Call(lambda torch, x, k, axis: tuple(torch.topk(x, k, axis))),
}
