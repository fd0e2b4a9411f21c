"""Pages over HTTP, and the server's memory, with a short and a long history."""

import random
from collections.abc import Callable
from functools import partial
from statistics import median

from benchmarks.scale.history import SERIES, nightlies
from benchmarks.scale.measuring import interleave, p95, report, seconds_for
from benchmarks.scale.processes import Server

ROUNDS = 100

# Each takes the number of runs. Ids are drawn from the whole history, so that no request finds the last one's rows.
PAGES: dict[str, Callable[[int], str]] = {
    "overview": lambda _: "/",
    "series page": lambda _: f"/series/{random.randint(1, SERIES)}",
    "series history, 50 results": lambda _: f"/api/v1/series/{random.randint(1, SERIES)}/history?limit=50",
    "run page": lambda runs: f"/runs/{random.randrange(1, runs, len(nightlies()))}",
    "alert list": lambda _: "/alerts",
}


def measure_pages(short: Server, long: Server) -> None:
    random.seed(0)
    runs = {server: server.get("/api/v1/runs?limit=1").json()["items"][0]["id"] for server in (short, long)}

    def fetch(server: Server, page: str) -> float:
        return seconds_for(partial(server.get, PAGES[page](runs[server])))

    for page in PAGES:
        few, many = interleave({server: partial(fetch, server, page) for server in (short, long)}, ROUNDS).values()
        report(
            f"{page}: p95 {p95(few) * 1e3:.0f} ms and {p95(many) * 1e3:.0f} ms, {p95(many) / p95(few):.2f}×;"
            f" medians {median(few) * 1e3:.0f} ms and {median(many) * 1e3:.0f} ms"
        )
    report(f"server's peak memory: {short.peak_mebibytes():.0f} MiB and {long.peak_mebibytes():.0f} MiB")
