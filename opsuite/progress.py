"""How the runner shows that it is alive, and what it was doing if it dies."""

import time
from collections.abc import Callable
from enum import StrEnum

_TICK_INTERVAL_S = 0.05


class Phase(StrEnum):
    """Each value ends the sentence "it crashed while ..."."""

    PLANNING = "planning the call"
    KERNEL = "running the kernel"
    JUDGING = "judging the output"
    TIMING = "timing the kernel"
    CEILINGS = "measuring the device's ceilings"

    @property
    def runs_backend_code(self) -> bool:
        return self not in (Phase.JUDGING, Phase.CEILINGS)


class Progress:
    def __init__(self, report: Callable[[Phase, str | None], None] = lambda phase, variant: None) -> None:
        self.variant: str | None = None
        self._report = report
        self._phase = Phase.PLANNING
        self._reported_at = 0.0

    def enter(self, phase: Phase) -> None:
        self._phase, self._reported_at = phase, time.monotonic()
        self._report(phase, self.variant)

    def tick(self) -> None:
        """Restart the timeout from within a long phase. Cheap enough to call between timed samples."""
        if time.monotonic() - self._reported_at > _TICK_INTERVAL_S:
            self.enter(self._phase)
