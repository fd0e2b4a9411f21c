"""Running a reference in float64, whatever dtypes it asks for."""

from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map

from opsuite.devices.torch_allocations import LightDispatchMode
from opsuite.errors import ReferenceFailed
from opsuite.torch_reference.step import Operator

# Rounding to float8 is part of what an op computes, so it stays.
_WIDER = dict.fromkeys((torch.bfloat16, torch.float16, torch.float32), torch.float64)
_WIDER[torch.complex64] = torch.complex128


def widened(given: Any) -> Any:
    """A tensor or a dtype in float64. Anything else is left as it is."""
    if isinstance(given, Tensor):
        return given.to(_WIDER[given.dtype]) if given.dtype in _WIDER else given
    if isinstance(given, list):
        return [widened(each) for each in given]
    return _WIDER.get(given, given) if isinstance(given, torch.dtype) else given


def _viewed(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    if tensor.dtype == widened(dtype):
        return tensor.view(tensor.dtype)
    if tensor.dtype == torch.float64:
        raise ReferenceFailed("a reference that reads the bits of a float cannot be used with `intermediates`")
    return widened(tensor.view(dtype))


class Float64(LightDispatchMode):
    def __torch_dispatch__(self, operator: Operator, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if operator is torch.ops.aten.view.dtype:
            return _viewed(*args)
        if operator.is_view and operator is not torch.ops.aten.lift_fresh.default:
            return operator(*args, **kwargs)
        # This also widens a tensor that the reference closes over, so writing to one changes only a copy.
        result = operator(*map(widened, args), **{name: widened(given) for name, given in kwargs.items()})
        return widened(result) if isinstance(result, Tensor) else tree_map(widened, result)
