"""A PyTorch function as an op's reference. Running it gives the outputs' shapes, and tracing it their bounds."""

import random
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from opsuite.devices import open_device
from opsuite.devices.torch_allocations import dtype_name
from opsuite.devices.torch_device import SHARED_BYTES, as_real, outputs_in, to_host
from opsuite.errors import NotDifferentiable, ReferenceFailed, blaming_reference
from opsuite.judging.digests import same_bits
from opsuite.numerics.bounded import Arithmetic
from opsuite.numerics.dtypes import Array
from opsuite.pytorch.ops.arguments import Arguments, Function
from opsuite.pytorch.ops.metering import Meter
from opsuite.pytorch.ops.objects import ObjectSnapshot
from opsuite.pytorch.ops.passes import BackwardCall, Forward
from opsuite.pytorch.tracing import Reference, TracedPiece, traced_pieces
from opsuite.spec.layouts import INCOMING
from opsuite.spec.op import Sampling, Signature, Tensor

Inputs = tuple[Tensor, ...]
RunReference = Callable[[Inputs], list[torch.Tensor]]  # gives the reference's results

VARIED = "the constant weights varied through load_state_dict"
_UNJUDGED_STATE = "num_batches_tracked"  # fused batch norms do not update it, and by default nothing reads it


@dataclass(frozen=True)
class Checks:
    """What is checked besides the values that a function returns."""

    mutates: Collection[str] = ()
    backward: bool | None = None  # None checks gradients wherever both sides have them
    state: bool = True  # the tensors that the reference changes inside objects
    # Gives the inputs other values, which it may try on the reference, and says in words what it changed.
    vary: Callable[[Arguments, Inputs, RunReference], tuple[Inputs, list[str]]] = lambda _, inputs, trial: (inputs, [])


@dataclass(frozen=True)
class TorchReference:
    """One pass of the reference, with one call's plain arguments."""

    function: Function
    convention: Forward | BackwardCall
    inputs: tuple[Tensor, ...]
    place: str
    largest: int = 0  # elements of the largest tensor that it has

    def pieces(self, inputs: Sequence[Array], arithmetic: Arithmetic) -> Iterator[list[TracedPiece | None]]:
        tensors = partial(self.tensors, inputs, may_share=True)
        try:
            yield from traced_pieces(Reference(self._results, tensors, arithmetic, self.largest))
        except ReferenceFailed as error:
            if self.convention.is_gradient:
                raise ReferenceFailed(f"in the backward pass, which backward=False leaves out, {error}") from error
            raise

    def outputs(self, tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        returned = self.convention.outputs(self.convention(self.function, tensors)())
        return [torch.as_tensor(output) for output in outputs_in(returned)]

    def tensors(self, inputs: Sequence[Array] | None = None, may_share: bool = False) -> list[torch.Tensor]:
        """The inputs as tensors with their original strides. With `may_share`, large read-only ones are not copied."""
        device, tensors = open_device("torch", self.place), []
        for host, tensor in zip(inputs or [tensor.content for tensor in self.inputs], self.inputs, strict=True):
            values, strides = device.from_host(host), tensor.strides or ()
            is_read_only = may_share and values.nbytes > SHARED_BYTES and not (tensor.mutated or tensor.scratch)
            if values.stride() != strides or not (is_read_only or values.is_cuda):
                distinct = tuple(slice(None if step else 1) for step in strides)  # a broadcast axis has one element
                given, values = values, values.new_empty_strided(tensor.shape, strides)
                values[distinct] = given[distinct]
            tensors.append(values)
        return tensors

    def _results(self, *tensors: torch.Tensor) -> list[torch.Tensor]:
        with _own_random_state():
            outputs = self.outputs(tensors)
        return outputs + [after for after, tensor in zip(tensors, self.inputs, strict=True) if tensor.mutated]


def forward_signature(
    function: Function, arguments: Arguments, checks: Checks, place: str, sampling: Sampling
) -> Signature:
    def trial(inputs: Inputs) -> list[torch.Tensor]:
        tried = TorchReference(function, Forward(arguments, of_kernel=False), inputs, place)
        with _own_random_state(), blaming_reference("the reference"), Meter(sampling.most_elements):
            return tried._results(*tried.tensors())

    given, changes = checks.vary(arguments, arguments.inputs(checks.mutates), trial)
    reference = TorchReference(function, Forward(arguments, of_kernel=False), given, place)
    tensors, meter = reference.tensors(), Meter(sampling.most_elements)
    with _own_random_state(), blaming_reference("the reference"), meter:
        outputs = reference.outputs(tensors)
    state = arguments.state(of_kernel=False)
    written = {n for n, pair in enumerate(zip(tensors, reference.inputs, strict=True)) if _differs(*pair)}
    for index in written - set(arguments.held.values()):
        if not (tensor := reference.inputs[index]).mutated:
            raise ReferenceFailed(f"the reference changes {tensor.name}; if the kernel may too, name it in `mutates`")
    held = {path: reference.inputs[index] for path, index in arguments.held.items()}
    on_device = {path: tensor for path, tensor in state.items() if tensor.device.type == place}
    changed = [path for path, tensor in on_device.items() if path not in held or _differs(tensor, held[path])]
    judged = tuple(path for path in changed if checks.state and not path.endswith(_UNJUDGED_STATE))
    scratch = {arguments.held[path] for path in changed if path in held}
    inputs = tuple(replace(tensor, scratch=index in scratch) for index, tensor in enumerate(reference.inputs))
    names = ["the output"] if len(outputs) == 1 else [f"output {n}" for n in range(len(outputs))]
    described = _described([*names, *judged], [*outputs, *(as_real(state[path]) for path in judged)])
    forward = Forward(arguments, judged, single_use=bool(changed))
    largest = max([meter.largest, *(tensor.size for tensor in inputs)])
    reference = replace(reference, convention=replace(forward, of_kernel=False), inputs=inputs, largest=largest)
    signature = Signature(inputs, described, meter.flops or 0, meter.largest, {"reference": reference})
    if not signature.results:
        raise ReferenceFailed("the reference returns nothing, and `mutates` names nothing, so nothing is checked")
    signature = replace(signature, purpose=" and ".join([VARIED] * arguments.varied + changes) or None)
    gradient = partial(_shared_gradient, signature, [output.requires_grad for output in outputs], checks, sampling)
    return replace(signature, convention=forward, gradient=gradient)


def _shared_gradient(
    forward: Signature, theirs: Sequence[bool], checks: Checks, sampling: Sampling, ours: Sequence[bool]
) -> Signature | None:
    if checks.backward is not None:
        return backward_signature(forward, sampling) if checks.backward else None
    through = [index for index, both in enumerate(zip(theirs, ours, strict=False)) if all(both)]
    with suppress(NotDifferentiable):
        return backward_signature(forward, sampling, through) if through else None
    return None


def backward_signature(forward: Signature, sampling: Sampling, through: Sequence[int] | None = None) -> Signature:
    """The signature of the backward pass through these outputs.

    Without `through`, gradients are required, through every output of the reference that has one. They are taken for
    the inputs that require a gradient, or for all float arguments if they are required and none does.
    """
    reference: TorchReference = forward.constants["reference"]
    arguments, demanded = reference.convention.arguments, through is None
    wanted = {index for index, tensor in enumerate(arguments.tensors) if tensor.requires_grad}
    if demanded and wanted <= set(arguments.held.values()):
        direct = (pair for pair in enumerate(arguments.tensors) if pair[0] not in arguments.held.values())
        wanted |= {index for index, t in direct if (t.is_floating_point() and t.itemsize > 1) or t.is_complex()}
    mutated = tuple(index for index, tensor in enumerate(forward.inputs) if tensor.mutated)
    if through is None:
        with _own_random_state(), blaming_reference("the reference"), torch.enable_grad():
            filled = [t.clone() for t in arguments.filled(reference.tensors(), wanted)]
            outputs = outputs_in(arguments.launch(reference.function, filled)())
        through = [index for index, output in enumerate(outputs) if getattr(output, "requires_grad", False)]
    if not (through and wanted):
        raise (ReferenceFailed if demanded else NotDifferentiable)("no output of the reference has a gradient")
    generator = torch.Generator().manual_seed(sampling.seed)
    incoming = tuple(_incoming(forward.outputs[index], generator) for index in through)
    inputs = (*(replace(tensor, mutated=False) for tensor in forward.inputs), *incoming)
    backward = BackwardCall(arguments, tuple(through), tuple(sorted(wanted)), mutated, demanded)
    reference = replace(reference, convention=backward, inputs=inputs)
    with _own_random_state(), blaming_reference("the reference's backward pass"):
        launch, meter = backward(reference.function, reference.tensors()), Meter(sampling.most_elements)
        with meter:
            gradients = outputs_in(backward.outputs(launch()))
    described = _described([f"d{arguments.names[index]}" for index in backward.wanted], gradients)
    largest, purpose = max(meter.largest, forward.scratch), forward.purpose
    constants = {"reference": replace(reference, largest=max(largest, reference.largest))}
    return Signature(inputs, described, meter.flops or 0, largest, constants, convention=backward, purpose=purpose)


def _incoming(output: Tensor, generator: torch.Generator) -> Tensor:
    """A random incoming gradient for an output. It is scratch, since many backward kernels overwrite it."""
    values = torch.randn(output.shape, generator=generator, device="cpu").to(getattr(torch, str(output.dtype)))
    return replace(output, name=INCOMING + output.name, scratch=True, strides=values.stride(), content=to_host(values))


def _differs(after: torch.Tensor, before: Tensor) -> bool:
    return not same_bits(to_host(as_real(after), may_share=True), np.asarray(before.content))


def _described(names: Sequence[str], outputs: Sequence[torch.Tensor]) -> tuple[Tensor, ...]:
    with blaming_reference("describing the reference's outputs"):
        pairs = zip(names, outputs, strict=True)
        return tuple(Tensor(name, tuple(output.shape), dtype=dtype_name(output.dtype)) for name, output in pairs)


def sampled_signature(
    reference: Function, make_inputs: Function, checks: Checks, sampling: Sampling, keywords: Mapping[str, Any]
) -> Signature:
    """Call the owner's function for inputs, with every generator that it is likely to use seeded."""
    ObjectSnapshot.release()
    with _own_random_state(), blaming_reference("the function that makes the inputs"):
        torch.manual_seed(sampling.seed)
        random.seed(sampling.seed)
        np.random.seed(sampling.seed % 2**32)
        with Meter(sampling.most_elements):
            made = make_inputs(**keywords)
        args, kwargs = (
            ((), made) if isinstance(made, Mapping) else (made if isinstance(made, tuple | list) else (made,), {})
        )
        arguments = Arguments(reference, args, kwargs, sampling.module, weights_generator(sampling))
        arguments.inputs(checks.mutates)
        place = "cuda" if sampling.on_gpu and torch.cuda.is_available() else arguments.device.type
    return forward_signature(reference, arguments, checks, place, sampling)


def weights_generator(sampling: Sampling) -> torch.Generator | None:
    """The generator that varies constant weights. None for the first input set, which keeps them as given."""
    return torch.Generator().manual_seed(sampling.seed + 1) if sampling.number else None


@contextmanager
def _own_random_state() -> Iterator[None]:
    states = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[torch.cuda.current_device()] if torch.cuda.is_initialized() else []):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
