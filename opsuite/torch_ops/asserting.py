"""`assert_correct`: judging one call of a kernel in the caller's own process."""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opsuite.backend import Backend, plans
from opsuite.cases import COMMON_KEYS, parse_case
from opsuite.devices import open_device
from opsuite.devices.base import Device
from opsuite.dtypes import DTYPES
from opsuite.environment import environment
from opsuite.evaluate import Evaluation, Options
from opsuite.judging.reference import ComputedDraw
from opsuite.op import SampledOp, Sampling, Signature
from opsuite.plan import PerOutput
from opsuite.problem import Problem
from opsuite.results import Result, Status
from opsuite.torch_ops.op import as_names, expected_of

_OP = "assert_correct"
_UNSET: Any = object()


@dataclass(frozen=True)
class Recorder:
    """Who wants the results of `assert_correct`, and whether with timings."""

    begin: Callable[[Result], None]  # gets the result that stands if the kernel kills the process
    keep: Callable[[Result], None]
    timing: bool
    baseline: str | None = None


_recorder: ContextVar[Recorder | None] = ContextVar("recorder", default=None)


@contextmanager
def recording(recorder: Recorder) -> Iterator[None]:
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
    """Raise AssertionError unless `kernel(*args, **kwargs)` is as right as the PyTorch function `reference` is.

    Either may be a module. The kernel runs several times, on guarded copies of the tensors. What it raises is passed
    on. If the reference raises, or no bound can be derived from it, this raises ReferenceFailed.

    mutates: the parameters of the reference that it and the kernel change in place.
    backward: True demands gradients, and False leaves them out. By default they are checked if both sides have them.
    tf32: the kernel may multiply float32 matrices in TF32, as Triton's `tl.dot` does by default.
    The other options are those of `Backend.kernel`.
    """
    __tracebackhide__ = True  # pytest leaves this frame out
    import torch

    from opsuite.devices.torch_allocations import dtype_name
    from opsuite.devices.torch_precision import allowing_only
    from opsuite.torch_ops.arguments import Arguments, module_of, parameter_names
    from opsuite.torch_ops.objects import Snapshot
    from opsuite.torch_ops.reference import Checks, forward_signature, weights_generator

    options: dict[str, Any] = {"backward": backward, "intermediates": intermediates, "reuses_output": reuses_output}
    options = {name: value for name, value in options.items() if value is not _UNSET}
    for name in options.keys() & parameter_names(reference, keyword_only=True):
        kwargs[name] = options.pop(name)
    checks = Checks(as_names(mutates), options.pop("backward", None))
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

    with ExitStack() as stack:
        stack.callback(Snapshot.release)
        stack.enter_context(torch.cuda.device(arguments.device if place == "cuda" else -1))
        stack.enter_context(allowing_only(DTYPES[dtype]))
        stack.enter_context(np.errstate(all="ignore"))
        op = SampledOp(_OP, (), {}, signature, expected_of)
        problem = Problem(parse_case({"op": _OP, "dtype": dtype}, {_OP: op}), op).for_kernel(kernel)
        draws = [ComputedDraw(problem, 0, number, None) for number in range(1 + arguments.has_constant_weights)]
        backend = Backend("pytest", "torch")
        backend.kernel(op, **options)(kernel)
        result = _examined(problem, backend, open_device("torch", place), draws)
    if result.faults:
        allowed = f", judged with {result.bound_note}" if result.bound_note else ""
        raise AssertionError(f"{result.ran} fails with {', '.join(result.faults)}{allowed}: {result.reason}")


def _examined(problem: Problem, backend: Backend, device: Device, draws: list[ComputedDraw]) -> Result:
    __tracebackhide__ = True
    recorder, plan = _recorder.get(), next(plans(backend, problem))
    options = Options(timing=bool(recorder and recorder.timing), baseline=recorder.baseline if recorder else None)
    evaluation = Evaluation(problem, backend, device, options, draws=draws)
    if not recorder:
        return evaluation.examine(plan)
    env = environment(device)
    recorder.begin(replace(evaluation.result(Status.CRASH, "the test's process died"), ran=str(plan.ran), env=env))
    try:
        result = evaluation.examine(plan)
    except Exception as error:
        recorder.keep(replace(evaluation.stopped_by(error), env=env))
        raise
    recorder.keep(replace(result, env=env))
    return result
