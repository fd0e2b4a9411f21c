"""Measuring the tensor sizes and FLOPs of PyTorch code, and stopping it at a size limit."""

from contextlib import suppress
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.flop_counter import flop_registry

from opsuite.devices.torch_allocations import LightDispatchMode
from opsuite.errors import TooLarge

# Under a size limit, each operator call counts as this many elements, which stops a long Python loop.
ELEMENTS_PER_CALL = 200


class Meter(LightDispatchMode):
    def __init__(self, most_elements: int | None = None) -> None:
        super().__init__()
        self.largest = 0  # elements of the largest tensor made
        self.flops: int | None = 0  # of products and convolutions, as PyTorch counts them, unless it could not
        self._most_elements, self._calls = most_elements, 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, self._calls = kwargs or {}, self._calls + 1
        limit = self._most_elements
        if limit and max(self._calls * ELEMENTS_PER_CALL, _predicted_elements(func, args, kwargs)) > limit:
            raise TooLarge
        made = func(*args, **kwargs)
        self.largest = max(self.largest, _elements(made))
        if self.flops is not None and (count := flop_registry.get(getattr(func, "overloadpacket", func))):
            try:
                self.flops += count(*_countable(func, args), **kwargs, out_val=made)
            except Exception:  # PyTorch's formulas refuse some calls that its operators take
                self.flops = None
        return made


def _countable(func: Any, args: Any) -> list[Any]:
    """The arguments as PyTorch's formulas expect them: with no `out_dtype`, and a key and a value for each head."""
    kept = [arg for arg in args if not isinstance(arg, torch.dtype)]
    if "scaled_dot_product" in func.name():
        heads, count = args[0].shape[1], 4 if "backward" in func.name() else 3
        kept[:count] = [torch.empty(t.shape[0], heads, *t.shape[2:], device="meta") for t in args[:count]]
    return kept


def _predicted_elements(func: Any, args: Any, kwargs: dict[str, Any]) -> int:
    """The size of an operator's result, from a call on tensors that have no memory."""
    with suppress(Exception):  # the size may depend on values, and then the inputs' size bounds it
        args, kwargs = tree_map_only(torch.Tensor, lambda tensor: tensor.to("meta"), (args, kwargs))
        is_factory = any(argument.name == "device" for argument in func._schema.arguments)
        return _elements(func(*args, **kwargs | ({"device": torch.device("meta")} if is_factory else {})))
    return 0


def _elements(made: Any) -> int:
    return max((leaf.numel() for leaf in tree_leaves(made) if isinstance(leaf, torch.Tensor)), default=0)
