"""A PyTorch function as an op's reference: running it tells what the outputs are, and tracing it their bound."""

import random
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from opsuite.bounded import Arithmetic, Bounded
from opsuite.devices import open_device
from opsuite.devices.torch_allocations import dtype_name
from opsuite.devices.torch_device import outputs_in, to_host
from opsuite.dtypes import Array, widen
from opsuite.errors import ReferenceFailed, blaming_reference
from opsuite.op import Expected, Sampling, Signature, Tensor
from opsuite.torch_ops.arguments import Arguments, parameter_names
from opsuite.torch_ops.metering import Meter
from opsuite.torch_reference import expected_outputs

Function = Callable[..., Any]


class TorchReference:
    """The reference, with one call's plain arguments."""

    def __init__(self, function: Function, arguments: Arguments, mutates: Collection[str], place: str) -> None:
        self._function, self._arguments, self._place = function, arguments, place
        self._inputs = arguments.inputs(mutates)

    def signature(self, most_elements: int | None = None) -> Signature:
        tensors = self._tensors([tensor.content for tensor in self._inputs])
        meter = Meter(most_elements)
        with _own_random_state(), blaming_reference("the reference"), meter:
            outputs = self._outputs(tensors)
        for tensor, after in zip(self._inputs, tensors, strict=True):
            if not tensor.mutated and to_host(after).tobytes() != np.asarray(tensor.content).tobytes():
                raise ReferenceFailed(
                    f"the reference changes {tensor.name}; if the kernel may too, name it in `mutates`"
                )
        names = ["the output"] if len(outputs) == 1 else [f"output {n}" for n in range(len(outputs))]
        with blaming_reference("describing the reference's outputs"):
            described = tuple(
                Tensor(name, tuple(output.shape), dtype=dtype_name(output.dtype))
                for name, output in zip(names, outputs, strict=True)
            )
        signature = Signature(self._inputs, described, meter.flops or 0, meter.largest, convention=self._arguments)
        if not signature.results:
            raise ReferenceFailed("the reference returns nothing, and `mutates` names nothing, so nothing is checked")
        return replace(signature, constants={"reference": self})

    def expected(self, inputs: Sequence[Array], arithmetic: Arithmetic) -> tuple[Expected, ...]:
        tensors = self._tensors(inputs)
        if not arithmetic.own_tolerance:
            return tuple(expected_outputs(self._results, tensors, arithmetic))
        # A tolerance is held against the reference as it stands, so it also serves where no bound can be derived.
        with _own_random_state():
            return tuple(Expected(Bounded(widen(to_host(t)), arithmetic)) for t in self._results(*tensors))

    def _results(self, *tensors: torch.Tensor) -> list[torch.Tensor]:
        outputs = self._outputs(tensors)
        return outputs + [after for after, tensor in zip(tensors, self._inputs, strict=True) if tensor.mutated]

    def _outputs(self, tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        return [torch.as_tensor(output) for output in outputs_in(self._arguments(self._function, tensors)())]

    def _tensors(self, inputs: Sequence[Array]) -> list[torch.Tensor]:
        """Fresh copies, with the strides that the owner's tensors had."""
        device, tensors = open_device("torch", self._place), []
        for host, tensor in zip(inputs, self._inputs, strict=True):
            values, strides = device.from_host(host), tensor.strides or ()
            distinct = tuple(slice(None if stride else 1) for stride in strides)  # a broadcast axis has one element
            tensors.append(values.new_empty_strided(tensor.shape, strides))
            tensors[-1][distinct] = values[distinct]
        return tensors


def sampled_signature(
    reference: Function,
    make_inputs: Function,
    mutates: Collection[str],
    sampling: Sampling,
    keywords: Mapping[str, Any],
) -> Signature:
    """Call the owner's function for inputs, with every generator that it is likely to use seeded."""
    with _own_random_state(), blaming_reference("the function that makes the inputs"):
        torch.manual_seed(sampling.seed)
        random.seed(sampling.seed)
        np.random.seed(sampling.seed % 2**32)
        with Meter(sampling.most_elements):
            made = make_inputs(**keywords)
        args, kwargs = (
            ((), made) if isinstance(made, Mapping) else (made if isinstance(made, tuple | list) else (made,), {})
        )
        arguments = Arguments(parameter_names(reference), args, kwargs)
        place = "cuda" if sampling.on_gpu and torch.cuda.is_available() else arguments.device.type
        bound = TorchReference(reference, arguments, mutates, place)
    return bound.signature(sampling.most_elements)


@contextmanager
def _own_random_state() -> Iterator[None]:
    states = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[torch.cuda.current_device()] if torch.cuda.is_initialized() else []):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
