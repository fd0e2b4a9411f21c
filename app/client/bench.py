"""Where the gate's cases are measured: on a server's workers, or here."""

from collections.abc import Sequence
from typing import Protocol

from app.client.readings import GateResult, Readings
from opsuite.cases import Catalog
from opsuite.results import Json


class Incomplete(Exception):
    """The run did not reach its end. The message is a sentence that says why."""


class Bench(Protocol):
    is_local: bool
    run: Json | None  # as the server last described it

    def prepare(self) -> Catalog:
        """Read and check the cases. Gives the ops that they may use."""

    def measure(self) -> Readings:
        """Run every case."""

    def measure_again(self, suspects: Sequence[GateResult]) -> Readings:
        """Run their cases once more, in a fresh process."""

    def record(self, readings: Readings) -> Readings:
        """See that the track has them. Gives them with the known issues that the server found."""

    def close(self) -> None:
        """Leave nothing running."""
