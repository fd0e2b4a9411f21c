"""`assert_correct`: judging one call of a kernel in the caller's own process."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext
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
from opsuite.op import SampledOp
from opsuite.problem import Problem
from opsuite.results import Result
from opsuite.torch_ops.op import as_names, expected_of

_OP = "assert_correct"


@dataclass(frozen=True)
class Recorder:
    """Who wants the results of `assert_correct`, and whether with timings."""

    keep: Callable[[Result], None]
    timing: bool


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
    tf32: bool = False,
    approximate: str | Collection[str] = (),
    intermediates: object = None,
    setup: bool = False,
    widen: float | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    compare: Callable[[Any, Any], object] | None = None,
    **kwargs: Any,
) -> None:
    """Raise AssertionError unless `kernel(*args, **kwargs)` is as right as the PyTorch function `reference` is.

    The kernel runs several times, on guarded copies of the tensors. What it raises is passed on. If the reference
    raises, or no bound can be derived from it, this raises ReferenceFailed.

    mutates: the parameters of the reference that it and the kernel change in place.
    tf32: the kernel may multiply float32 matrices in TF32, as Triton's `tl.dot` does by default.
    The other options are those of `Backend.kernel`.
    """
    __tracebackhide__ = True  # pytest leaves this frame out
    import torch

    from opsuite.devices.torch_allocations import dtype_name
    from opsuite.devices.torch_precision import allowing_only
    from opsuite.torch_ops.arguments import Arguments, parameter_names
    from opsuite.torch_ops.reference import TorchReference

    arguments = Arguments(parameter_names(reference), args, kwargs)
    place = arguments.device.type
    if not arguments.tensors or place not in ("cpu", "cuda"):
        raise TypeError("assert_correct needs PyTorch tensors, on the CPU or on CUDA, among the kernel's arguments")
    given = (dtype_name(tensor.dtype) for tensor in arguments.tensors)
    dtype = "tf32" if tf32 else next((name for name in given if name in DTYPES), COMMON_KEYS["dtype"][0])
    on_its_gpu = torch.cuda.device(arguments.device) if place == "cuda" else nullcontext()
    with on_its_gpu, allowing_only(DTYPES[dtype]), np.errstate(all="ignore"):
        signature = TorchReference(reference, arguments, as_names(mutates), place).signature()
        op = SampledOp(_OP, (), {}, lambda sampling: signature, expected_of)
        problem = Problem(parse_case({"op": _OP, "dtype": dtype}, {_OP: op}), op)
        backend, recorder = Backend("pytest", "torch"), _recorder.get()
        backend.kernel(
            op,
            approximate=approximate,
            intermediates=intermediates,
            setup=setup,
            widen=widen,
            rtol=rtol,
            atol=atol,
            compare=compare,
        )(kernel)
        device, draws = open_device("torch", place), [ComputedDraw(problem, 0, 0, None)]
        evaluation = Evaluation(
            problem, backend, device, Options(timing=bool(recorder and recorder.timing)), draws=draws
        )
        try:
            result = evaluation.examine(next(plans(backend, problem)))
        except Exception as error:
            _record(evaluation.stopped_by(error), device)
            raise
    _record(result, device)
    if result.faults:
        allowed = f", judged with {result.bound_note}" if result.bound_note else ""
        raise AssertionError(f"{result.ran} fails with {', '.join(result.faults)}{allowed}: {result.reason}")


def _record(result: Result, device: Device) -> None:
    if recorder := _recorder.get():
        recorder.keep(replace(result, env=environment(device)))
