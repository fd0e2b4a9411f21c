"""Watching PyTorch's dispatcher. Each operator runs once, on the kernel that it would have run on anyway."""

import math
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch._subclasses import FakeTensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from opsuite.pytorch.capture.calls import OperatorCall, TensorInfo
from opsuite.pytorch.capture.operators import MAPPERS, NO_SUCH_OP

_VECTOR_BYTES = 16
_COMPOSITE = "CompositeImplicitAutograd"
# The fast paths of nn.TransformerEncoderLayer and nn.MultiheadAttention, whose kernels call further operators.
_FAST_PATHS = ("aten::_transformer_encoder_layer_fwd", "aten::_native_multi_head_attention")
# These launch nothing, although their schemas do not mark them as views.
_NO_KERNELS = {
    f"aten::{name}"
    for name in (
        *("empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"),
        *("_efficientzerotensor", "_unsafe_view", "unsafe_split", "unsafe_split_with_sizes", "set_", "record_stream"),
    )
}


class CallCounter(TorchDispatchMode):  # type: ignore[misc]
    """A dispatch mode that counts each distinct operator call."""

    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()
        self.calls: Counter[OperatorCall] = Counter()
        self._lock = threading.Lock()  # autograd has a thread for each GPU
        # For each storage, facts about the call that wrote it, which a later call needs.
        self._origins: WeakKeyDictionary[Any, dict[str, Any]] = WeakKeyDictionary()

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Let `torch.compile` compile as usual. Otherwise the model would run eagerly, and give other numbers."""
        return True

    def __torch_dispatch__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if not isinstance(func, torch._ops.OpOverload):
            result = func(*args, **kwargs)
            with self._lock:
                self.calls[
                    OperatorCall(f"{func.namespace}::{func.name()}", refusal="it runs a function of its own")
                ] += 1
            return result

        inputs = _tensors((args, kwargs))
        unsupported = next(filter(None, map(_unsupported_kind, inputs)), None)
        inner = None if unsupported else _kernel_to_look_into(func, inputs)
        with as_without_a_mode(func, calls_operators=bool(inner) or func.namespace != "aten"):
            if inner:
                with self:
                    # Not func.decompose, which prefers Python rewrites that round differently.
                    return func._op_dk(getattr(torch._C.DispatchKey, inner), *args, **kwargs)
            result = func(*args, **kwargs)
        outputs = _tensors(result)
        if _launches_a_kernel(func, outputs):
            with self._lock:
                self.calls[self._describe(func, args, kwargs, result, unsupported)] += 1
                if not unsupported:
                    self._note_origins(func, args, kwargs, outputs)
        return result

    def _describe(
        self, func: Any, args: Sequence[Any], kwargs: Any, result: Any, unsupported: str | None
    ) -> OperatorCall:
        operator = func._schema.name
        if unsupported:
            return OperatorCall(operator, refusal=f"it takes {unsupported}")
        if operator in _FAST_PATHS:
            return OperatorCall(operator, refusal="it can be decomposed only on real tensors")
        if operator not in MAPPERS:
            return OperatorCall(operator, refusal=NO_SUCH_OP)
        if func._overloadname.startswith("quantized"):
            return OperatorCall(operator, refusal="it is quantized")
        arguments = _by_name(func, args, kwargs)
        outputs = result if isinstance(result, tuple) else (result,)
        if (offsets := arguments.get("offs")) is not None and _is_readable(offsets):
            arguments["group_ends"] = offsets.tolist()
        if "convolution" in operator or "mm" in operator:
            arguments["precision"] = _precision(outputs, "conv" if "convolution" in operator else "matmul", arguments)
        elif "rstd" in arguments:
            arguments |= self._origins.get(arguments["rstd"].untyped_storage(), {})
        elif "nll_loss" in operator:
            targets, ignored = arguments["target"], arguments["ignore_index"]
            arguments["may_ignore"] = not _is_readable(targets) or bool((targets == ignored).any())
            origin = self._origins.get(arguments["self"].untyped_storage(), {})
            if "logits" in origin and _same_classes(origin["y"], _frozen(arguments["self"])):
                arguments["logits"] = origin["logits"]
        return OperatorCall(operator, _frozen(tuple(arguments.items())), _frozen(outputs))

    def _note_origins(self, func: Any, args: Sequence[Any], kwargs: Any, outputs: list[Any]) -> None:
        operator = func._schema.name
        if func._schema.is_mutable:
            for overwritten in outputs:
                if not _unsupported_kind(overwritten):
                    self._origins.pop(overwritten.untyped_storage(), None)
        elif operator in ("aten::native_layer_norm", "aten::_fused_rms_norm", "aten::native_group_norm"):
            # The backward operator is not told eps, but it is handed this last output.
            self._origins[outputs[-1].untyped_storage()] = {"eps": _by_name(func, args, kwargs)["eps"]}
        elif operator == "aten::_log_softmax" and args[0].ndim > 1 and args[1] % args[0].ndim == 1:
            self._origins[outputs[0].untyped_storage()] = {"logits": _frozen(args[0]), "y": _frozen(outputs[0])}


def _tensors(nested: Any) -> list[Any]:
    return [leaf for leaf in tree_leaves(nested) if isinstance(leaf, torch.Tensor)]


def _unsupported_kind(tensor: Any) -> str | None:
    """Describe a tensor that is not a plain strided array, or return None."""
    if tensor.is_nested:
        return "a nested tensor"
    if tensor.is_quantized:
        return "a quantized tensor"
    if tensor.layout != torch.strided:
        return f"a tensor of layout {tensor.layout}"
    if not isinstance(tensor, FakeTensor) and torch._C._dispatch_keys(tensor).has(torch._C.DispatchKey.Python):
        return f"a {type(tensor).__name__}, which runs operators in its own way"
    return None


def _has_values(tensor: Any) -> bool:
    return not (tensor.is_meta or isinstance(tensor, FakeTensor))


def _kernel_to_look_into(func: Any, inputs: list[Any]) -> str | None:
    """The dispatch key of the call's kernel, if that only calls other operators.

    Autograd's layer takes such operators apart before they get here, but inference mode skips that layer.
    """
    if not inputs:
        return None
    device: str = torch._C._dispatch_key_for_device(inputs[0].device.type)
    if func._schema.name in _FAST_PATHS:
        return device if _has_values(inputs[0]) else None
    return _COMPOSITE if has_kernel(func, _COMPOSITE) and not has_kernel(func, device) else None


def _launches_a_kernel(func: Any, outputs: list[Any]) -> bool:
    if func.is_view or torch.Tag.inplace_view in func.tags or func._schema.name in _NO_KERNELS:
        return False
    if func.namespace in ("aten", "prim", "profiler"):
        return bool(outputs or func._schema.is_mutable)  # the rest answer questions, such as item()
    return True


def _by_name(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    parameters = func._schema.arguments
    defaults = {parameter.name: parameter.default_value for parameter in parameters}
    return defaults | {parameter.name: given for parameter, given in zip(parameters, args, strict=False)} | kwargs


def _frozen(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(map(_frozen, value))
    if not isinstance(value, torch.Tensor):
        return value
    aligned = value.storage_offset() * value.element_size() % _VECTOR_BYTES == 0
    return TensorInfo(tuple(value.shape), value.stride(), str(value.dtype).removeprefix("torch."), aligned)


def _precision(outputs: Sequence[Any], kind: str, arguments: dict[str, Any]) -> str:
    """What PyTorch's settings allow float32 products of this kind, at this moment and on this device."""
    backends, device = torch.backends, _tensors(outputs)[0].device.type
    if device == "cpu" and backends.mkldnn.enabled:
        return str(getattr(getattr(backends.mkldnn, kind, None), "fp32_precision", "ieee"))
    if device != "cuda":
        return "ieee"
    by_cudnn = kind == "conv" and arguments.get("cudnn_enabled", backends.cudnn.enabled)
    if by_cudnn and "allow_tf32" in arguments:
        return "tf32" if arguments["allow_tf32"] else "ieee"
    if hasattr(backends.cudnn, "conv"):  # from PyTorch 2.9, where reading the older flags can raise
        return str((backends.cudnn.conv if by_cudnn else backends.cuda.matmul).fp32_precision)
    return "tf32" if (backends.cudnn if by_cudnn else backends.cuda.matmul).allow_tf32 else "ieee"


def _is_readable(tensor: Any) -> bool:
    """Whether the tensor's values can be read. Reading during a CUDA graph's capture would break it."""
    return _has_values(tensor) and not (tensor.is_cuda and torch.cuda.is_current_stream_capturing())


def _same_classes(made: TensorInfo, taken: TensorInfo) -> bool:
    """Whether a view of log-probabilities still has whole rows of classes along axis 1."""
    same_rows = made.shape[:2] == taken.shape[:2] and math.prod(made.shape[2:]) == math.prod(taken.shape[2:])
    return made == taken or (same_rows and made.is_contiguous and taken.is_contiguous)


# A dispatch mode runs its kernels with the dispatcher's upper layers off. Two of those change what a kernel gives.


_AUTOCAST_KEYS = {"cpu": "AutocastCPU", "cuda": "AutocastCUDA"}
# The dispatch keys re-enabled for the operator that this thread is inside, if any.
_turned_on: ContextVar[list[str] | None] = ContextVar("turned_on", default=None)


def has_kernel(func: Any, key: str) -> bool:
    name = func.name()
    return bool(torch._C._dispatch_has_kernel(name) and torch._C._dispatch_has_kernel_for_dispatch_key(name, key))


@contextmanager
def as_without_a_mode(func: Any, *, calls_operators: bool) -> Iterator[None]:
    """Re-enable autocast and view tracking for the operators that `func` calls."""
    # Untracked, a transposed weight no longer requires grad, and matmul then picks a path that rounds differently.
    keys = ["ADInplaceOrView"] if torch.is_inference_mode_enabled() else []
    keys += _autocast_keys() if calls_operators else []
    # A layer that has handled this operator turns itself off, with or without a mode.
    keys = [key for key in keys if not has_kernel(func, key)]
    with ExitStack() as stack:
        stack.callback(_turned_on.reset, _turned_on.set(keys))
        for key in keys:
            stack.enter_context(torch._C._SetExcludeDispatchKeyGuard(getattr(torch._C.DispatchKey, key), False))
        yield


def _autocast_keys() -> list[str]:
    """The autocast dispatch keys that were enabled for the operator's caller."""
    if (inherited := _turned_on.get()) is not None:
        return [key for key in _AUTOCAST_KEYS.values() if key in inherited]
    with torch.overrides.enable_reentrant_dispatch():  # back in the state of the outermost operator's caller
        return [key for device, key in _AUTOCAST_KEYS.items() if torch.is_autocast_enabled(device)]
