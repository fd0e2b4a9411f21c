"""A plan whose launches are replayed from a CUDA graph, as serving stacks launch kernels."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from opsuite.devices.base import Device
from opsuite.errors import Missing, Unsupported
from opsuite.spec.plan import Launch, Operands, Plan
from opsuite.timing.stream import stream_of


class CaptureError(RuntimeError):
    pass


def replayed(plan: Plan, device: Device) -> Plan:
    """Wrap a plan so that its first `bind` captures a CUDA graph, and its launches replay that.

    Later binds must have the same operands. They do not capture again, so a graph that has missed some of the work
    gives a wrong answer for new inputs.
    """
    if device.kind != "gpu":
        raise Unsupported("CUDA graphs need a GPU, and this backend runs on the CPU")
    if plan.uncapturable:
        raise Unsupported(f"no CUDA graph can hold this call, because {plan.uncapturable}")
    return replace(plan, bind=_Replay(plan.bind, device).bind, captured=True)


class _Replay:
    def __init__(self, bind: Callable[[Operands], Launch], device: Device) -> None:
        self._bind, self._stream = bind, stream_of(device)
        self._captured = False

    def bind(self, operands: Operands) -> Launch:
        if operands.convention and operands.convention.single_use:
            raise Unsupported("no CUDA graph can replay a backward pass by autograd, or a call that changes an object")
        if not self._captured:
            # A gradient's `bind` runs the forward pass and saves tensors, which must then stay where they are.
            self._eager_launch, self._replay_bind = self._capture(partial(self._bind, operands))
            self._replay_bind()
            self._returned, self._replay_launch = self._capture(self._eager_launch)
            self._captured = True
        self._replay_bind()
        return self._launch

    def _launch(self) -> Any:
        self._replay_launch()
        return self._returned

    def _capture(self, work: Callable[[], Any]) -> tuple[Any, Callable[[], None]]:
        try:
            return self._stream.capture(work)
        except (Missing, Unsupported):
            raise
        except Exception as error:
            failure = CaptureError(f"the kernel cannot be captured in a CUDA graph: {type(error).__name__}: {error}")
            raise failure.with_traceback(error.__traceback__) from error  # which names the kernel's own line
