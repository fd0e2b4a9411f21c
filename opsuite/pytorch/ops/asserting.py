"""`assert_correct`: judging one call of a kernel in the caller's own process."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from opsuite.backends.backend import Backend, plans
from opsuite.cases.case import COMMON_KEYS, parse_case
from opsuite.cases.problem import Problem, module_of
from opsuite.devices import open_device
from opsuite.devices.base import Device
from opsuite.environment.facts import environment
from opsuite.errors import ReferenceFailed
from opsuite.evaluation.evaluate import Evaluation, Options
from opsuite.judging.batches import MOST_BYTES, Batch, Resize, WroteOutside, likely_batched
from opsuite.judging.reference import ComputedInputSet
from opsuite.judging.verdict import KernelVerdict, whole_references
from opsuite.numerics.dtypes import DTYPES
from opsuite.pytorch.ops.op import as_names, expected_of
from opsuite.results import Fault, Fingerprint, Result, Status
from opsuite.spec.op import SampledOp, Sampling, Signature
from opsuite.spec.plan import PerOutput, Plan

_OP = "assert_correct"
_UNSET: Any = object()
_BATCH_SIZES = (1, 2, 5, 17, 65, 257, 1025)  # past each size at which a library may change its tiles or split a row


class KernelFailed(AssertionError):
    """What `assert_correct` raises. Where values are wrong, it holds that call's tensors, on the CPU."""

    output: str | None = None  # the first output that is wrong, as the message names it
    actual: Any = None
    expected: Any = None  # in float32, or in float64 for an output of over 16 bits
    inputs: tuple[Any, ...] = ()

    def keep_tensors(self, verdict: KernelVerdict, plan: Plan) -> None:
        assert verdict.mismatch
        assert verdict.wrong_call
        (draw, call), self.output = verdict.wrong_call, verdict.mismatch["output"]
        index = [placement.name for placement in draw.result_placements].index(self.output)
        actual, to_torch = call.results[index], open_device("torch", "cpu").from_host
        expected = whole_references(draw, plan, {index: np.float32 if actual.itemsize <= 2 else np.float64})[index]
        self.actual, self.expected = to_torch(actual), to_torch(expected)
        self.inputs = tuple(to_torch(array.copy()) for array in draw.inputs)


@dataclass(frozen=True)
class ResultHooks:
    """Callbacks that receive the results of `assert_correct`, and whether to time the kernels."""

    begin: Callable[[Result], None]  # gets the result to report if the kernel kills the process
    keep: Callable[[Result], None]
    timing: bool
    baseline: str | None = None


_recorder: ContextVar[ResultHooks | None] = ContextVar("recorder", default=None)


@contextmanager
def recording(recorder: ResultHooks) -> Iterator[None]:
    token = _recorder.set(recorder)
    try:
        yield
    finally:
        _recorder.reset(token)


def assert_correct(
    kernel: Callable[..., Any],
    reference: Callable[..., Any],
    /,
    *args: Any,
    mutates: str | Collection[str] = (),
    backward: bool | None = _UNSET,
    batch_invariant: bool = _UNSET,
    tf32: bool = False,
    approximate: str | Collection[str] = (),
    intermediates: object = _UNSET,
    setup: bool = False,
    reuses_output: bool = _UNSET,
    widen: PerOutput = None,
    rtol: PerOutput = None,
    atol: PerOutput = None,
    compare: Callable[[Any, Any], object] | None = None,
    **kwargs: Any,
) -> None:
    """Raise KernelFailed unless `kernel(*args, **kwargs)` is as right as the PyTorch function `reference` is.

    Either may be a module. The kernel runs several times, on guarded copies of the tensors. What it raises is passed
    on. If the reference raises, or no bound can be derived from it, this raises ReferenceFailed.

    mutates: the parameters of the reference that it and the kernel change in place.
    backward: True demands gradients, and False leaves them out. By default they are checked if both sides have them.
    batch_invariant: demands that a row's bits depend on neither the batch's size nor its other rows. The batch is the
        first axis of the first tensor.
    tf32: the kernel may multiply float32 matrices in TF32, as Triton's `tl.dot` does by default.
    The other options are those of `Backend.kernel`.
    """
    __tracebackhide__ = True  # pytest leaves this frame out
    import torch
    from torch.utils._pytree import tree_map

    from opsuite.devices.torch_allocations import dtype_name
    from opsuite.devices.torch_precision import allowing_only
    from opsuite.pytorch.ops.arguments import Arguments, parameter_names, with_rows
    from opsuite.pytorch.ops.objects import ObjectSnapshot
    from opsuite.pytorch.ops.reference import Checks, forward_signature, weights_generator

    options: dict[str, Any] = {"backward": backward, "intermediates": intermediates, "reuses_output": reuses_output}
    options["batch_invariant"] = batch_invariant
    options = {name: value for name, value in options.items() if value is not _UNSET}
    for name in options.keys() & parameter_names(reference, keyword_only=True):
        kwargs[name] = options.pop(name)
    checks = Checks(as_names(mutates), options.pop("backward", None))
    demands_invariance = options.pop("batch_invariant", False)
    options |= {"approximate": approximate, "setup": setup, "compare": compare}
    options |= {"widen": widen, "rtol": rtol, "atol": atol}

    arguments = Arguments(reference, args, kwargs, module_of(kernel))
    place = arguments.device.type
    if not arguments.tensors or place not in ("cpu", "cuda"):
        raise TypeError("assert_correct needs PyTorch tensors, on the CPU or on CUDA, among the kernel's arguments")
    given = (dtype_name(tensor.dtype) for tensor in arguments.tensors)
    dtype = "tf32" if tf32 else next((name for name in given if name in DTYPES), COMMON_KEYS["dtype"][0])

    def signature(sampling: Sampling) -> Signature:
        vary = weights_generator(sampling)
        own = Arguments(reference, args, kwargs, module_of(kernel), vary) if vary else arguments
        return forward_signature(reference, own, checks, place, sampling)

    def resized(names: Collection[str], rows: int) -> Problem:
        chosen = {id(arguments.tensors[arguments.names.index(name)]) for name in names}
        replaced = {key: with_rows(t, rows) for t in arguments.tensors if (key := id(t)) in chosen}
        own_args, own_kwargs = tree_map(lambda leaf: replaced.get(id(leaf), leaf), (args, kwargs))
        own = Arguments(reference, own_args, own_kwargs, module_of(kernel))
        return replace(problem, op=replace(op, signature=partial(forward_signature, reference, own, checks, place)))

    with ExitStack() as stack:
        stack.callback(ObjectSnapshot.release)
        stack.enter_context(torch.cuda.device(arguments.device if place == "cuda" else -1))
        stack.enter_context(allowing_only(DTYPES[dtype]))
        stack.enter_context(np.errstate(all="ignore"))
        op = SampledOp(_OP, (), {}, signature, expected_of)
        problem = Problem(parse_case({"op": _OP, "dtype": dtype}, {_OP: op}), op).for_kernel(kernel)
        draws = [ComputedInputSet(problem, 0, number, None) for number in range(1 + arguments.has_constant_weights)]
        backend = Backend("pytest", "torch")
        backend.kernel(op, **options)(kernel)
        shapes = {name: tuple(tensor.shape) for name, tensor in zip(arguments.names, arguments.tensors, strict=True)}
        guesses = [partial(resized, names) for names in likely_batched(shapes, shapes[arguments.names[0]][:1])]
        device, failure = open_device("torch", place), KernelFailed()
        result = _examined(problem, backend, device, draws, guesses if demands_invariance else None, failure)
    if result.faults:
        allowed = f", judged with {result.bound_note}" if result.bound_note else ""
        failure.args = (f"{result.ran} fails with {', '.join(result.faults)}{allowed}: {result.reason}",)
        raise failure


def _examined(
    problem: Problem,
    backend: Backend,
    device: Device,
    draws: list[ComputedInputSet],
    guesses: Sequence[Resize] | None,
    failure: KernelFailed,
) -> Result:
    """Judge the kernel, and record the result. With `guesses` at the batch axis, also require batch invariance."""
    __tracebackhide__ = True
    recorder, plan = _recorder.get(), next(plans(backend, problem))
    options = Options(timing=bool(recorder and recorder.timing), baseline=recorder.baseline if recorder else None)
    evaluation = Evaluation(problem, backend, device, options, draws=draws)
    evaluation.on_wrong_output = failure.keep_tensors

    def examine() -> Result:
        __tracebackhide__ = True
        result = evaluation.examine(plan)
        if guesses is None or not result.fingerprint:
            return result
        return _require_invariance(result, result.fingerprint, Batch.find(draws[0], guesses, backend, device))

    if not recorder:
        return examine()
    env = environment(device)
    recorder.begin(replace(evaluation.result(Status.CRASH, "the test's process died"), ran=str(plan.ran), env=env))
    try:
        result = examine()
    except Exception as error:
        recorder.keep(replace(evaluation.stopped_by(error), env=env))
        raise
    recorder.keep(replace(result, env=env))
    return result


def _require_invariance(result: Result, fingerprint: Fingerprint, batch: Batch | None) -> Result:
    if batch is None:
        raise ReferenceFailed(
            "batch_invariant needs a reference that computes each row of its outputs from the same row of its first "
            f"tensor, and at most {MOST_BYTES // 2**20} MiB in those tensors"
        )
    fault, seen = Fault.BATCH_DEPENDENT, "two calls on the same batch gave different bits"
    try:
        if fingerprint["deterministic"] and not (seen := batch.dependence(_BATCH_SIZES) or ""):
            return replace(result, fingerprint=fingerprint | {"batch_invariant": True})
    except WroteOutside as error:
        fault, seen = Fault.OUT_OF_BOUNDS, str(error)
    failed = replace(result, status=Status.FAIL, faults=[fault], reason=seen, fingerprint=None)
    return replace(failed, median_s=None, timing=None, throughput=None)
