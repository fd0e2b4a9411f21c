"""Telling a slowdown from a blip."""

import time
from dataclasses import dataclass

from app.client.bench import Bench
from app.client.progress import say
from app.client.readings import Key, Reading, Readings
from app.client.server import Server
from app.detection import MIN_CHANGE
from opsuite.cases import case_id

# Halfway between no change and a kernel that takes twice as long, so that each may be off by a quarter or more.
CPU_MIN_CHANGE = 0.5
# The pause before each further measurement. A busy neighbour slows a CPU for seconds on end.
GPU_PAUSES_S = (0.0, 1.0, 2.0)
CPU_PAUSES_S = (0.0, 1.0, 2.0, 4.0, 8.0)


class Limits:
    """The ratio to its baseline from which a timing is a slowdown."""

    def __init__(self, server: Server) -> None:
        self._server = server
        rules = list(server.each("/thresholds"))
        self._by_series = {rule["series_id"]: rule["min_change"] for rule in rules if rule["series_id"]}
        self._by_op = {rule["op"]: rule["min_change"] for rule in rules if rule["op"]}
        self._noise: dict[Key, float] = {}

    def of(self, base: Reading, head: Reading) -> float:
        chosen = self._by_series.get(base.series_id) or self._by_op.get(head.result.case["op"])
        least: float = chosen or (CPU_MIN_CHANGE if _on_cpu(head) else MIN_CHANGE)
        # However noisy its history, a kernel must not get away with taking twice as long.
        return max(1 + least, min(self._noise.get(head.key, 1), 1 + CPU_MIN_CHANGE))

    def is_slow(self, base: Reading | None, head: Reading) -> bool:
        if not (base and base.trusted_seconds and head.seconds):
            return False
        return head.seconds >= base.trusted_seconds * self.of(base, head)

    def learn_noise(self, base: Readings, head: Readings, run_id: int) -> None:
        """Ask the server how much the slow cases vary anyway. By runs, since the track may hold this run by now."""
        base_runs = {base[key].run_id for key, reading in head.items() if self.is_slow(base.get(key), reading)}
        for base_run in base_runs:
            for pair in self._server.each("/compare", {"base": f"run:{base_run}", "head": f"run:{run_id}"}):
                if pair["noise_ratio"]:
                    key = Key(case_id(pair["case"]), pair["variant"], pair["head"]["device"])
                    if key in base and base[key].series_id == pair["base"]["series_id"]:
                        self._noise[key] = pair["noise_ratio"]


@dataclass(frozen=True)
class Retrial:
    best: Readings  # of every case, the measurement that stands
    timings: dict[Key, int]  # of each case that was measured again, how many were undisturbed


def measure_suspects_again(bench: Bench, limits: Limits, base: Readings, first: Readings) -> Retrial:
    """A disturbance only adds time, so one timing within the limit clears a case."""
    best = dict(first)
    suspects = [reading for key, reading in first.items() if limits.is_slow(base.get(key), reading)]
    timings = {suspect.key: int(bool(suspect.trusted_seconds)) for suspect in suspects}
    pauses = CPU_PAUSES_S if any(map(_on_cpu, suspects)) else GPU_PAUSES_S
    for number, pause in enumerate(pauses, start=1):
        if not suspects:
            break
        say(f"{len(suspects):,} case(s) look slower. Measuring them again, round {number} of at most {len(pauses)}.")
        time.sleep(pause)
        again = bench.measure_again(suspects)
        for key in again.keys() & {suspect.key for suspect in suspects}:
            timings[key] += bool(again[key].trusted_seconds)
            best[key] = min(best[key], again[key], key=lambda reading: _precedence(limits, base, reading))
        suspects = [best[s.key] for s in suspects if limits.is_slow(base[s.key], best[s.key])]
    return Retrial(best, timings)


def _precedence(limits: Limits, base: Readings, reading: Reading) -> tuple[int, bool, float]:
    """A wrong result is never noise, so it comes first; then a timing that clears the case; then a slow one."""
    if reading.seconds is None:
        return 0 if reading.status.went_wrong else 3, False, 0
    return 2 if limits.is_slow(base[reading.key], reading) else 1, bool(reading.result.disturbed), reading.seconds


def _on_cpu(reading: Reading) -> bool:
    return reading.result.device_kind == "cpu"
