"""Timing a plan's first call, which the judge makes."""

from dataclasses import replace
from time import perf_counter

from opsuite.devices.base import Device
from opsuite.plan import Launch, Operands, Plan


class FirstCall:
    """Wraps a plan to time its first launch. Run `self.plan` instead of the original, and then read `seconds`."""

    def __init__(self, plan: Plan, device: Device, planning_s: float) -> None:
        self.plan = replace(plan, bind=self._bind)
        self.seconds: float | None = None
        self._given, self._device = plan, device
        # A library compiles and tunes while it plans and binds, so that counts. Binding a user's function is our
        # overhead.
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
