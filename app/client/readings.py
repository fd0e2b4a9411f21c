"""Results as the gate holds them: one for each case, variant and device."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

from app.client.server import Server
from opsuite.cases import case_id
from opsuite.results import Json, Result, Status

_RESULT_FIELDS = [field.name for field in fields(Result)]


class Key(NamedTuple):
    case_id: str
    variant: str | None
    device: str


@dataclass(frozen=True)
class GateResult:
    result: Result
    run_id: int | None = None  # None until the server has it
    series_id: int | None = None

    @classmethod
    def from_api(cls, line: Json) -> Self:
        result = Result.from_json({name: line[name] for name in _RESULT_FIELDS if name in line})
        return cls(result, line["run_id"], line["series_id"])

    @property
    def key(self) -> Key:
        return Key(case_id(self.result.case), self.result.variant, self.result.device)

    @property
    def status(self) -> Status:
        return self.result.status

    @property
    def on_cpu(self) -> bool:
        return self.result.device_kind == "cpu"

    @property
    def seconds(self) -> float | None:
        """The timing of a pass, disturbed or not."""
        return (self.result.median_s or None) if self.status is Status.PASS else None

    @property
    def trusted_seconds(self) -> float | None:
        return None if self.result.disturbed else self.seconds

    @property
    def calm_seconds(self) -> float | None:
        """What a call takes on a CPU with no busy neighbour: the fastest one, but at least half the median."""
        if not (self.on_cpu and self.seconds and self.result.timing):
            return None
        return min(max(self.result.timing["min_s"], self.seconds / 2), self.seconds)


Readings = dict[Key, GateResult]


def by_key(readings: Iterable[GateResult]) -> Readings:
    return {reading.key: reading for reading in readings}


def results_of(server: Server, run_id: int) -> Iterator[GateResult]:
    return map(GateResult.from_api, server.each(f"/runs/{run_id}/results"))


def times_of(base: GateResult | None, head: GateResult) -> tuple[float, float] | None:
    """The two figures to compare, if there are two."""
    if not (base and base.trusted_seconds and head.seconds):
        return None
    if base.calm_seconds and head.calm_seconds:
        return base.calm_seconds, head.calm_seconds
    return base.trusted_seconds, head.seconds


def devices_of(readings: Readings) -> set[str]:
    """Those on which something was executed."""
    return {key.device for key, reading in readings.items() if reading.status.executed}
