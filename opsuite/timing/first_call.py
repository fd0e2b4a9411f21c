"""Timing a plan's first call, which the judge makes."""

from dataclasses import replace
from time import perf_counter

from opsuite.devices.base import Device
from opsuite.plan import Launch, Operands, Plan


class FirstCall:
    """`plan` is the given one, but for a stopwatch round its first launch."""

    def __init__(self, plan: Plan, device: Device, planning_s: float) -> None:
        self.plan = replace(plan, bind=self._bind)
        self.seconds: float | None = None
        self._given, self._device = plan, device
        # A library compiles and tunes as it plans and binds. For a user's function, that work is ours.
        self._prepares = plan.setup or not plan.is_users
        self._planning_s = planning_s

    def _bind(self, operands: Operands) -> Launch:
        if self.seconds is not None:
            return self._given.bind(operands)
        self._device.synchronize()
        start = perf_counter()
        launch = self._given.bind(operands)
        self._device.synchronize()
        before_s = self._planning_s + perf_counter() - start if self._prepares else 0.0

        def timed() -> object:
            __tracebackhide__ = True  # pytest leaves this frame out
            start = perf_counter()
            returned = launch()
            self._device.synchronize()
            self.seconds = before_s + perf_counter() - start
            return returned

        return timed
