"""The device that a script runs on, and the judge's guarded buffers there."""

import platform
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opsuite.devices import open_device
from opsuite.dtypes import DTYPES, Array
from opsuite.judging.draw import Draw
from opsuite.judging.judge import Judge
from opsuite.plan import Launch, Operands, Plan
from opsuite.repro.support.supervisor import watchdog


class ScriptBench:
    """With `by_address`, the code under test gets each tensor as its address in the GPU's memory."""

    def __init__(self, arrays: str, place: str | None = None, *, dtype: str, by_address: bool = False) -> None:
        np.seterr(all="ignore")  # NaN and overflow are judged, not warned of
        self.device, self._by_address = open_device(arrays, place), by_address
        self.device.prepare(DTYPES[dtype])
        versions = {"Python": platform.python_version(), "NumPy": np.__version__, **self.device.env}
        versions.pop("gpu_uuid", None)
        print(*(f"{name} {version}" for name, version in versions.items()), self.device.name, sep=", ")

    def plan(self, prepare: Callable[..., Launch], **declared: Any) -> Plan:
        """`prepare` takes every input and output, and returns the call under test."""

        def bind(operands: Operands) -> Launch:
            return prepare(*map(self._as_passed, (*operands.inputs, *operands.outputs)))

        return Plan("the script's call", bind, **declared)

    def judge(self, plan: Plan, draws: Sequence[Draw]) -> Judge:
        self._judge = Judge(draws, self.device, plan, watchdog)
        return self._judge

    def workspace(self, size: int, name: str = "workspace") -> Array:
        return self._as_passed(self._judge.bench.workspace(size, f"the script's {name}"))

    def _as_passed(self, array: Array) -> Array:
        return address_of(array) if self._by_address else array


def address_of(array: Array) -> int:
    return int(array.data.ptr)
