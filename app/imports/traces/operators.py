"""From an operator as the profiler records it to a call that `opsuite.pytorch.capture` can map.

The profiler gives arguments by position, so their names are listed here. It records no outputs and no text.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from opsuite.pytorch.capture.calls import Detail, OperatorCall, TensorInfo, Unrecorded
from opsuite.pytorch.capture.operators import NO_SUCH_OP
from opsuite.results import Json

# Scalars are recorded from PyTorch 2.1, and strides from 2.4.
INPUT_KEYS = ("Input Dims", "Input type", "Input Strides", "Concrete Inputs")

_DTYPES = {
    **{"float": "float32", "double": "float64", "c10::Half": "float16", "signed char": "int8", "int": "int32"},
    **dict.fromkeys(("long int", "long", "long long", "__int64"), "int64"),
    **{"unsigned char": "uint8", "short int": "int16"},
}
_SCALAR_TYPES = {5: "float16", 6: "float32", 7: "float64", 15: "bfloat16"}  # by ATen's number
_NO_TENSORS = ("", "Scalar", "ScalarList", "TensorList", "GenericList")
_NO_SCALARS = "the trace has no scalar arguments, which PyTorch records from 2.1 on"
# PyTorch runs a convolution's bias, and its gradient, as operators of their own, and the case has no bias.
_BIAS_OPERATORS = {
    "aten::convolution": "aten::add_",
    "aten::_convolution": "aten::add_",
    "aten::convolution_backward": "aten::sum",
}


def _signatures() -> Iterator[tuple[str, str, int]]:
    """Yield operators' names, arguments and number of outputs. A longer overload must come after a shorter one."""
    convolution = "stride padding dilation transposed output_padding groups"
    yield "convolution _convolution", f"input weight bias {convolution}", 1
    yield "convolution_backward", f"grad_output input weight bias_sizes {convolution} output_mask", 3
    yield "mm bmm", "self mat2", 1
    yield "mm bmm", "self mat2 out_dtype", 1
    for names, operands in (("addmm addmm_", "mat1 mat2"), ("baddbmm baddbmm_", "batch1 batch2")):
        yield names, f"self {operands} beta alpha", 1
    yield "_addmm_activation", "self mat1 mat2 beta alpha use_gelu", 1
    yield "_grouped_mm", "self mat2 offs bias out_dtype", 1
    yield "_scaled_mm", "self mat2 scale_a scale_b bias scale_result out_dtype use_fast_accum", 1
    yield "add add_", "self other alpha", 1
    yield "mul mul_", "self other", 1
    yield "sum mean", "self dtype", 1
    yield "sum mean", "self dim keepdim dtype", 1
    yield "embedding", "weight indices", 1
    yield "embedding_dense_backward", "grad_output indices num_weights padding_idx scale_grad_by_freq", 1
    yield "gather index_select", "self dim index", 1
    yield "topk", "self k dim largest sorted", 2
    yield "relu relu_ gelu gelu_ silu silu_ sigmoid sigmoid_ tanh tanh_", "self", 1
    yield "gelu_backward silu_backward", "grad_output self", 1
    yield "threshold_backward", "grad_output self threshold", 1
    yield "sigmoid_backward tanh_backward", "grad_output output", 1
    yield "_safe_softmax", "self dim dtype", 1
    yield "_softmax _log_softmax", "self dim half_to_float", 1
    yield "_softmax_backward_data _log_softmax_backward_data", "grad_output output dim input_dtype", 1
    yield "binary_cross_entropy_with_logits", "self target weight pos_weight reduction", 1
    yield from _norm_signatures()
    yield from _attention_signatures()
    largest, mean = "dilation ceil_mode", "ceil_mode count_include_pad divisor_override"
    for rank in (2, 3):
        for name, rest, outputs in ((f"max_pool{rank}d_with_indices", largest, 2), (f"avg_pool{rank}d", mean, 1)):
            yield name, f"self kernel_size stride padding {rest}", outputs
            yield f"{name}_backward", f"grad_output self kernel_size stride padding {rest}", 1
        yield f"_adaptive_avg_pool{rank}d", "self output_size", 1
        yield f"_adaptive_avg_pool{rank}d_backward", "grad_output self", 1


def _norm_signatures() -> Iterator[tuple[str, str, int]]:
    yield "native_layer_norm", "input normalized_shape weight bias eps", 3
    yield "native_layer_norm_backward", "grad_out input normalized_shape mean rstd weight bias output_mask", 3
    yield "_fused_rms_norm", "input normalized_shape weight eps", 2
    yield "_fused_rms_norm_backward", "grad_out input normalized_shape rstd weight output_mask", 2
    yield "native_group_norm", "input weight bias N C HxW group eps", 3
    yield "native_group_norm_backward", "grad_out input mean rstd weight N C HxW group output_mask", 3
    running = "running_mean running_var"
    yield "native_batch_norm", f"input weight bias {running} training momentum eps", 3
    saved = f"{running} save_mean save_invstd"
    yield "native_batch_norm_backward", f"grad_out input weight {saved} train eps output_mask", 3
    for library, outputs in (("cudnn", 4), ("miopen", 3)):
        name = f"{library}_batch_norm"
        yield name, f"input weight bias {running} training exponential_average_factor epsilon", outputs
        yield f"{name}_backward", f"input grad_output weight {running} save_mean save_var epsilon", 3
    yield "_C::rms_norm", "result input weight epsilon", 0
    yield "_C::fused_add_rms_norm", "input residual weight epsilon", 0
    yield "_C::silu_and_mul", "result input", 0


def _attention_signatures() -> Iterator[tuple[str, str, int]]:
    flash, efficient, cudnn = (f"_scaled_dot_product_{kind}_attention" for kind in ("flash", "efficient", "cudnn"))
    qkv, causal = "query key value", "dropout_p is_causal"
    lengths, seed = "cum_seq_q cum_seq_k max_q max_k", "philox_seed philox_offset"
    yield flash, f"{qkv} {causal} return_debug_mask scale", 9
    yield f"{flash}_backward", f"grad_out {qkv} out logsumexp {lengths} {causal} {seed} scale", 3
    yield efficient, f"{qkv} attn_bias compute_log_sumexp {causal} scale", 4
    rest = "dropout_p grad_input_mask is_causal scale"
    yield f"{efficient}_backward", f"grad_out_ {qkv} attn_bias out logsumexp {seed} {rest}", 4
    yield cudnn, f"{qkv} attn_bias compute_log_sumexp {causal} return_debug_mask scale", 9
    yield f"{cudnn}_backward", f"grad_out {qkv} out logsumexp {seed} attn_bias {lengths} {causal} scale", 3


def _by_operator() -> dict[str, list[tuple[list[str], int]]]:
    found: dict[str, list[tuple[list[str], int]]] = {}
    for names, arguments, outputs in _signatures():
        for name in names.split():
            found.setdefault(name if "::" in name else f"aten::{name}", []).append((arguments.split(), outputs))
    return found


SIGNATURES = _by_operator()


def is_own_call(name: str, inside: str) -> bool:
    """Whether a nested operator is a call of its own.

    An operator that can have a case takes the work of those that it calls, since `capture` sees only the outer one.
    """
    return inside not in SIGNATURES or _BIAS_OPERATORS.get(inside) == name


@dataclass(frozen=True)
class Recorded:
    name: str
    inputs: tuple[Any, ...]  # tensors are Seen, lists are tuples, and what was not recorded is None
    has_strides: bool
    has_scalars: bool

    @classmethod
    def of(cls, name: str, text: str) -> Self:
        dims, types, strides, scalars = (found if isinstance(found, list) else [] for found in json.loads(text))
        columns = (column + [None] * len(dims) for column in (types, strides, scalars))
        return cls(name, tuple(map(_input, dims, *columns)), bool(strides), bool(scalars))

    @property
    def arguments(self) -> Json:
        """The inputs by name. Those past the longest fitting signature are flags and `out` tensors, and are ignored."""
        fitting = [names for names, _ in SIGNATURES.get(self.name, ()) if len(names) <= len(self.inputs)]
        return dict(zip(fitting[-1], self.inputs, strict=False)) if fitting else {}

    @property
    def benchmark(self) -> Json:
        """The case of a call that no op expresses. Floats are left out, as a learning rate changes with each step."""
        tensors = [value for value in self.inputs if isinstance(value, TensorInfo)]
        params = {
            "shapes": [shape for value in self.inputs if (shape := _shapes(value)) is not None],
            "dtypes": [tensor.dtype for tensor in tensors],
            "scalars": [value for value in self.inputs if _is_whole(value)],
        }
        return {"benchmark": self.name, "params": json.loads(json.dumps({k: v for k, v in params.items() if v}))}

    def call(self, precision: str, epsilons: set[Any]) -> OperatorCall:
        """Convert it to a call that can be mapped to a case.

        `precision` is that of float32 products. `epsilons` are those of the forward norms that this may be the gradient
        of.
        """
        if self.name not in SIGNATURES:
            return OperatorCall(self.name, refusal=NO_SUCH_OP)
        arguments, assumed = self.arguments, []
        if not self.has_scalars:
            factors = arguments.keys() & {"alpha", "beta"}
            if not all(isinstance(value, TensorInfo) for key, value in arguments.items() if key not in factors):
                return OperatorCall(self.name, refusal=_NO_SCALARS)
            arguments |= dict.fromkeys(factors, 1)
            assumed += ["its factors, which are not recorded and are taken to be 1"] * bool(factors)
        if not self.has_strides:
            assumed.append("its strides, which are not recorded and are taken to be contiguous")
        if "gelu" in self.name:
            assumed.append("its approximation, which is not recorded and is taken to be none")
        if self.name in _BIAS_OPERATORS:
            arguments |= {"bias": None, "output_mask": (*(arguments.get("output_mask") or ())[:2], False)}
        if "rstd" in arguments and len(epsilons) == 1:
            (arguments["eps"],) = epsilons
        outputs = (Unrecorded(dtype=_output_dtype(arguments)),) * SIGNATURES[self.name][0][1]
        named = (*arguments.items(), ("precision", precision))
        return OperatorCall(self.name, named, outputs, assumed=tuple(map(Detail, assumed)))


def _input(dims: Any, kind: Any, strides: Any, text: Any) -> Any:
    if kind == "TensorList" and isinstance(dims, list):
        return tuple(TensorInfo.packed(tuple(shape), "") for shape in dims if _is_shape(shape))
    if not isinstance(kind, str) or kind in _NO_TENSORS or not _is_shape(dims):
        return _scalar(text)
    dtype = _DTYPES.get(kind, kind.removeprefix("c10::").lower())
    has_strides = _is_shape(strides) and len(strides) == len(dims)
    return TensorInfo(tuple(dims), tuple(strides), dtype) if has_strides else TensorInfo.packed(tuple(dims), dtype)


def _scalar(text: Any) -> Any:
    """Parse a scalar as C++ prints it: 1, 0., False, -inf or [1, 1]."""
    if not isinstance(text, str):
        return None
    if text.startswith("["):
        return tuple(_scalar(item.strip(" [")) for item in text.strip("[]").split(",") if item)
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return None


def _is_shape(value: Any) -> bool:
    return isinstance(value, list) and len(value) <= 64 and all(isinstance(n, int) and 0 <= n < 2**63 for n in value)


def _shapes(value: Any) -> Any:
    if isinstance(value, tuple) and value and isinstance(value[0], TensorInfo):
        return [tensor.shape for tensor in value]
    return value.shape if isinstance(value, TensorInfo) else None


def _is_whole(value: Any) -> bool:
    return all(map(_is_whole, value)) and bool(value) if isinstance(value, tuple) else isinstance(value, int)


def _output_dtype(arguments: Json) -> str:
    if arguments.get("half_to_float"):
        return "float32"
    asked = [number for key, number in arguments.items() if key.endswith("dtype") and isinstance(number, int)]
    return _SCALAR_TYPES.get(asked[0], f"ATen's type {asked[0]}") if asked else ""
