"""cuDNN does not give a graph's score modifiers back. They are noted on their way in, and called again on PyTorch."""

import torch


class Value:
    """Answers as a node of the graph."""

    def __init__(self, tensor):
        self.tensor = tensor

    def set_data_type(self, data_type):
        return self


def _index(x, axis):
    return torch.arange(x.shape[axis]).reshape(-1, *[1] * (x.ndim - axis - 1))


_MEANINGS = {
    **{name: getattr(torch, name) for name in ("add", "mul", "div", "tanh")},
    "cmp_le": torch.le,
    "cmp_ge": torch.ge,
    "gen_index": _index,
    "binary_select": lambda chosen, otherwise, mask: torch.where(mask, chosen, otherwise),
    "tanh_backward": lambda loss, input: loss * (1 - input.tanh() ** 2),
}


class _Operations:
    """Answers as the graph that a modifier is given. `view` gives the tensor of a uid."""

    def __init__(self, view):
        self._view = view

    def __getattr__(self, name):
        def operation(*nodes, **named):
            return Value(_MEANINGS[name](*map(self._read, nodes), **{k: self._read(v) for k, v in named.items()}))

        return operation

    def _read(self, node):
        if isinstance(node, int):
            return node
        return node.tensor if isinstance(node, Value) else self._view(node.get_uid()).double()


def noting(graph_class):
    """The frontend's graph, which also keeps the `settings` of its attention."""

    class Noting(graph_class):
        def sdpa(self, *tensors, **settings):
            self.settings = settings
            return super().sdpa(*tensors, **settings)

        def sdpa_backward(self, *tensors, **settings):
            self.settings = settings
            return super().sdpa_backward(*tensors, **settings)

    return Noting


def modifier(settings, view):
    """A function of the scores. Its gradient is what the graph says, not what PyTorch would work out."""

    def apply(name, tensor):
        return settings[name](_Operations(view), Value(tensor)).tensor if name in settings else tensor.clone()

    class Modified(torch.autograd.Function):
        forward = staticmethod(lambda context, scores: apply("score_mod", scores))
        backward = staticmethod(lambda context, dscores: apply("score_mod_bprop", dscores))

    return Modified.apply
