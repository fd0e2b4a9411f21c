"""How much slower than its baseline a case may be."""

from app.client.readings import GateResult, Key, Readings, times_of
from app.client.server import Server
from app.detection import MIN_CHANGE
from opsuite.cases import case_id

# Halfway between no change and a kernel that takes twice as long.
CPU_MIN_CHANGE = 0.5


class Limits:
    """The ratio to its baseline from which a timing is a slowdown."""

    def __init__(self, server: Server) -> None:
        self._server = server
        rules = list(server.each("/thresholds"))
        self._by_series = {rule["series_id"]: rule["min_change"] for rule in rules if rule["series_id"]}
        self._by_op = {rule["op"]: rule["min_change"] for rule in rules if rule["op"]}
        self._noise: dict[Key, float] = {}

    def of(self, base: GateResult, head: GateResult) -> float:
        chosen = self._by_series.get(base.series_id) or self._by_op.get(head.result.case["op"])
        least: float = chosen or (CPU_MIN_CHANGE if head.on_cpu else MIN_CHANGE)
        # However noisy its history, a kernel must not get away with taking twice as long.
        return max(1 + least, min(self._noise.get(head.key, 1), 1 + CPU_MIN_CHANGE))

    def is_slow(self, base: GateResult | None, head: GateResult) -> bool:
        times = times_of(base, head)
        return bool(base and times and times[1] >= times[0] * self.of(base, head))

    def learn_noise(self, base: Readings, head: Readings, run_id: int) -> None:
        """Ask the server how much the slow cases vary anyway. By runs, since the track may hold this run by now."""
        base_runs = {base[key].run_id for key, reading in head.items() if self.is_slow(base.get(key), reading)}
        for base_run in base_runs:
            for pair in self._server.each("/compare", {"base": f"run:{base_run}", "head": f"run:{run_id}"}):
                if pair["noise_ratio"]:
                    key = Key(case_id(pair["case"]), pair["variant"], pair["head"]["device"])
                    if key in base and base[key].series_id == pair["base"]["series_id"]:
                        self._noise[key] = pair["noise_ratio"]
