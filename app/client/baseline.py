"""What a run is compared with. It is read before the run starts, so it never holds the run itself."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from app.client.order import REMEASURES_LABEL, Order, parse_name
from app.client.readings import GateResult, Readings, by_key, devices_of, results_of
from app.client.server import Refused, Server
from app.rules.environments import node_fact
from opsuite.errors import InputError
from opsuite.results import Json

RUNS_SEARCHED = 1000
RECENT_RUNS = 6  # a run and all its re-measurements


@dataclass(frozen=True)
class Baseline:
    readings: Readings  # of the order's backend
    track: str
    run: Json | None = None  # where a run was named

    @property
    def name(self) -> str:
        return f"run {self.run['id']}" if self.run else f"track {self.track}"

    def gaps(self, head: Readings, backend: str) -> list[str]:
        """Why it cannot vouch for these results. Each device that executed something needs a case in common."""
        if not (measured := devices_of(self.readings)):
            return [f"The baseline is missing: {self.name} has executed nothing on the backend {backend}."]
        shared = devices_of({key: reading for key, reading in self.readings.items() if key in head})
        return [
            f"The baseline is missing: {self.name} has executed none of these cases on {device}."
            if device in measured
            else f"The baseline is missing for {device}: {self.name} ran on {', '.join(sorted(measured))}."
            for device in sorted(devices_of(head) - shared)
        ]


def read_baseline(server: Server, against: str, order: Order) -> Baseline:
    """`against` is a run's number or a track's name. `run:` or `track:` before it settles which."""
    text = against.strip()
    number = text.removeprefix("run:")
    if number.isascii() and number.isdigit():
        run = _finished_run(server, number)
        of_backend = (reading for reading in results_of(server, run["id"]) if reading.result.backend == order.backend)
        # An import or an exploration may hold several results of one series. The last one wins.
        in_order = sorted(of_backend, key=_measured_at)
        baseline = Baseline(by_key(_not_excluded(server, in_order)), run["track"], run)
    else:
        track = parse_name("--against", text.removeprefix("track:"))
        latest = server.get("/exports/series", {"format": "json", "track": track, "backend": order.backend})
        baseline = Baseline(by_key(_not_excluded(server, map(GateResult.from_api, latest))), track)
    if any(reading.calm_seconds for reading in baseline.readings.values()):
        _take_out_blips(baseline.readings, _not_excluded(server, _recent_results(server, baseline, order.backend)))
    return baseline


def _take_out_blips(readings: Readings, recent: Iterable[GateResult]) -> None:
    """A CPU timing that a neighbour doubled would hide a kernel that takes twice as long. The same code's best wins."""
    for other in recent:
        held = readings.get(other.key)
        if held and other.result.env == held.result.env and other.trusted_seconds:
            is_faster = other.calm_seconds and held.calm_seconds and other.calm_seconds < held.calm_seconds
            readings[other.key] = other if is_faster else held


def _recent_results(server: Server, baseline: Baseline, backend: str) -> Iterator[GateResult]:
    """Of the track's last few runs, or of the runs that measured the named one again."""
    runs = (
        run
        for run in islice(server.each("/runs"), RUNS_SEARCHED)
        if (run["track"], run["backend"], run["state"]) == (baseline.track, backend, "done")
        if not baseline.run or run["labels"].get(REMEASURES_LABEL) == str(baseline.run["id"])
    )
    for run in islice(runs, RECENT_RUNS):
        yield from results_of(server, run["id"])


def _finished_run(server: Server, number: str) -> Json:
    try:
        run: Json = server.get(f"/runs/{number}")
    except Refused as refusal:
        raise InputError("--against", f"the baseline is missing: {refusal.message}") from None
    if run["state"] != "done":
        raise InputError("--against", f"run {number} is {run['state']}, and only one that is done can be a baseline")
    return run


def _not_excluded(server: Server, readings: Iterable[GateResult]) -> Iterator[GateResult]:
    """Without the results that an operator has said do not count."""
    periods = [
        (exclusion["node"], datetime.fromisoformat(exclusion["since"]), datetime.fromisoformat(exclusion["until"]))
        for exclusion in server.each("/exclusions")
    ]
    for reading in readings:
        nodes = [node_fact(reading.result.env, name) for name in ("gpu_uuid", "host")]
        if not any(node in nodes and since <= _measured_at(reading) < until for node, since, until in periods):
            yield reading


def _measured_at(reading: GateResult) -> datetime:
    return datetime.fromisoformat(reading.result.measured_at)
