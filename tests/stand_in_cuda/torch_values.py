"""Gives PyTorch's CUDA operators their values.

Each operator first runs its real CUDA code, which checks the arguments, allocates the outputs and launches kernels that
do nothing. Then its CPU kernel, or a formula, computes the values on the same memory.
"""

import re
import threading
import warnings
from contextlib import contextmanager, nullcontext
from functools import cached_property

import torch

from tests.stand_in_cuda.formulas import FORMULAS
from tests.stand_in_cuda.host_work import host_view, queue, unobserved
from tests.stand_in_cuda.start import cuda

# These launch nothing themselves: they allocate, make views, or call other operators.
_LEFT_ALONE = re.compile(
    r"(empty|empty_strided|_efficientzerotensor|resize_|set_|is_set_to|record_stream|_local_scalar_dense|_pin_memory"
    r"|is_pinned|_fused_sdp_choice|_scaled_dot_product_\w+|_use_\w+)(\.|$)"
)
# The real code of these reads a result back from the device, or needs more of cuDNN than the stand-in has.
_HOST_ONLY = re.compile(r"(nonzero|masked_select|_?unique\w*|bincount|repeat_interleave|equal|_cudnn_rnn\w*)(\.|$)")
# CUDA computes on 16-bit floats in float32, and rounds once. The CPU kernels of these are exact, or do the same.
_NOT_WIDENED = re.compile(r"(copy_|fill_|zero_|cat|index|flip|_grouped_mm|_foreach_\w+)(\.|$)")
_NARROW = (torch.float16, torch.bfloat16)

_thread = threading.local()
_library = torch.library.Library("aten", "IMPL")


def install():
    names = {*torch._C._dispatch_get_registrations_for_dispatch_key("CUDA"), "aten::copy_"}
    with warnings.catch_warnings(action="ignore"):  # PyTorch warns of replacing a kernel
        for name in (name.removeprefix("aten::") for name in names if name.startswith("aten::")):
            packet, _, overload = name.partition(".")
            op = getattr(getattr(torch.ops.aten, packet), overload or "default")
            if not (op.is_view or _LEFT_ALONE.match(name)):
                _library.impl(name, Kernel(name, op), "CUDA", with_keyset=True, allow_override=True)


def mapped(function, value):
    if isinstance(value, dict):
        return {key: mapped(function, item) for key, item in value.items()}
    return [mapped(function, item) for item in value] if isinstance(value, list | tuple) else function(value)


def leaves(value):
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list | tuple) else [value]


def on_host(value):
    if isinstance(value, torch.Tensor):
        return host_view(value)
    if isinstance(value, torch.device):
        return torch.device("cpu")
    return None if isinstance(value, torch.Generator) else value


def widened(value):
    """Also contiguous, because the CPU's kernels for other layouts have faults that CUDA's do not."""
    if isinstance(value, torch.Tensor):
        return (value.float() if value.dtype in _NARROW else value).contiguous()
    return torch.float32 if isinstance(value, torch.dtype) and value in _NARROW else value


@contextmanager
def dry_run():
    """The operators that the real code calls must not compute, or one that works in place would do so twice."""
    _thread.dry = True
    cuda.standInSetDryRun(True)
    try:
        yield
    finally:
        _thread.dry = False
        cuda.standInSetDryRun(False)


@contextmanager
def seeded(seed):
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


@contextmanager
def plain_cpu_kernels():
    """oneDNN and NNPACK have faults and transforms of their own, which depend on the CPU."""
    with torch.backends.mkldnn.flags(False, None, None, None), torch.backends.nnpack.flags(False):
        yield


class Kernel:
    def __init__(self, name, op):
        self.name, self.op, self.real = name, op, torch.library.get_kernel(op, "CUDA")

    def __call__(self, keys, *args, **kwargs):
        named = dict(zip(self.parameters, args, strict=False)) | kwargs
        if _HOST_ONLY.match(self.name) and named.get("output_size") is None:
            return self.without_real_code(named)
        args = self.with_numbers_as_tensors(args)
        if not torch._C._should_allow_numbers_as_tensors(self.name.partition(".")[0]):
            named |= zip(self.parameters, args, strict=False)
        # Between the host and the device, the real code copies the memory itself.
        crosses = self.name == "copy_" and args[0].is_cuda != args[1].is_cuda
        if crosses or getattr(_thread, "dry", False):
            return self.real.call_boxed(keys, *args, **kwargs)
        seed = self.seed(named)
        with dry_run():
            returned = self.real.call_boxed(keys, *args, **kwargs)
        arguments, outputs = mapped(on_host, named), mapped(on_host, leaves(returned))

        def work():
            with nullcontext() if seed is None else seeded(seed):
                results = leaves(self.compute(arguments))
            # The two devices differ in the buffers that they save for a gradient, which one of them may leave empty.
            for output, result in zip(outputs, results, strict=False):
                if all(isinstance(each, torch.Tensor) and each.numel() for each in (output, result)):
                    output.copy_(result.reshape(output.shape))

        tensors = (each for each in leaves([*arguments.values(), outputs]) if isinstance(each, torch.Tensor))
        queue(work, sum(tensor.nbytes for tensor in tensors))
        return returned

    def with_numbers_as_tensors(self, args):
        """PyTorch hands a Python kernel the `2` of `x + 2` as a number, but its own kernels take only a tensor."""

        def as_tensor(value, parameter):
            if not (isinstance(value, int | float | complex) and isinstance(parameter.type, torch.TensorType)):
                return value
            with unobserved():
                dtype = torch.result_type(next(each for each in args if isinstance(each, torch.Tensor)), value)
                return torch.tensor(value, device="cpu").to(dtype)

        return list(map(as_tensor, args, self.parameters.values()))

    def without_real_code(self, named):
        torch.cuda.current_stream().synchronize()
        arguments = mapped(on_host, named)
        with unobserved():
            if "out" in named:
                arguments["out"] = arguments["out"].new_empty(0)  # a view of device memory cannot be resized
            results = self.compute(arguments)
        if "out" in named:
            return named["out"].resize_(results.shape).copy_(results)
        narrow = next((t.dtype for t in leaves(list(named.values())) if getattr(t, "dtype", None) in _NARROW), None)

        def uploaded(result):
            if not isinstance(result, torch.Tensor):
                return result
            return result.to("cuda", narrow if result.is_floating_point() else None)

        return tuple(map(uploaded, results)) if isinstance(results, tuple) else uploaded(results)

    def compute(self, arguments):
        wide = mapped(widened, arguments) if self.widens else arguments
        has_cpu_kernel = torch._C._dispatch_has_computed_kernel_for_dispatch_key(self.op.name(), "CPU")
        if not (has_cpu_kernel or self.name in FORMULAS):
            raise NotImplementedError(f"{self.name} has no CPU kernel: add it to tests/stand_in_cuda/formulas.py")
        with plain_cpu_kernels():
            results = FORMULAS[self.name](**self.defaults | wide) if self.name in FORMULAS else self.op(**wide)
        for name in self.written & arguments.keys():
            for narrow, changed in zip(leaves(arguments[name]), leaves(wide[name]), strict=True):
                if changed is not narrow and ("running_" not in name or arguments.get("training", True)):
                    narrow.copy_(changed)
        return results

    def seed(self, named):
        """Random values follow the state of the CUDA generator, which the real code then advances."""
        if not self.is_random or torch.cuda.is_current_stream_capturing():
            return None
        generator = named.get("generator") or torch.cuda.default_generators[0]
        return hash((generator.initial_seed(), generator.get_offset()))

    @cached_property
    def parameters(self):
        return {parameter.name: parameter for parameter in self.op._schema.arguments}

    @cached_property
    def defaults(self):
        return {name: parameter.default_value for name, parameter in self.parameters.items()}

    @cached_property
    def written(self):
        """Batch norm's schemas do not say that it updates its statistics."""
        return {name for name, parameter in self.parameters.items() if parameter.is_write or "running_" in name}

    @cached_property
    def is_random(self):
        return torch.Tag.nondeterministic_seeded in self.op.tags

    @cached_property
    def widens(self):
        exact = self.is_random or torch.Tag.pointwise in self.op.tags or _NOT_WIDENED.match(self.name)
        return self.name in FORMULAS or not exact
