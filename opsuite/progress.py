"""How the runner shows that it is alive, and what it was doing if it dies."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

_TICK_INTERVAL_S = 0.05


class Phase(StrEnum):
    """Each value ends the sentence "it crashed while ..."."""

    PLANNING = "planning the call"
    KERNEL = "running the kernel"
    JUDGING = "checking the output"
    TIMING = "timing the kernel"
    BASELINE = "running the baseline"
    BATCHES = "running the kernel on other batches"
    CEILINGS = "measuring the device's peak speeds"

    @property
    def runs_backend_code(self) -> bool:
        return self not in (Phase.JUDGING, Phase.CEILINGS)


@dataclass(frozen=True)
class Attempt:
    """The plan being run. A crash or a hang is attributed to it."""

    is_default: bool
    variant: str | None = None
    ran: str | None = None


class Progress:
    def __init__(self, report: Callable[[Phase, Attempt], None] = lambda phase, attempt: None) -> None:
        self.attempt = Attempt(is_default=True)
        self._report = report
        self._phase = Phase.PLANNING
        self._reported_at = 0.0

    def enter(self, phase: Phase) -> None:
        self._phase, self._reported_at = phase, time.monotonic()
        self._report(phase, self.attempt)

    def tick(self) -> None:
        """Restart the timeout from within a long phase. Cheap enough to call between timed samples."""
        if time.monotonic() - self._reported_at > _TICK_INTERVAL_S:
            self.enter(self._phase)
