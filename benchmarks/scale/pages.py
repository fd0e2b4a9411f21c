"""Pages over HTTP, and the server's memory, with a short and a long history."""

import random
from collections.abc import Callable, Iterable
from functools import partial
from statistics import median

from benchmarks.scale.history import MODELS, OPS, SERIES, SUITES, nightlies
from benchmarks.scale.measuring import interleave, p95, report, seconds_for
from benchmarks.scale.processes import Server

ROUNDS = 100

# Each takes the number of runs. Ids are drawn from the whole history, so that no request finds the last one's rows.
PAGES: dict[str, Callable[[int], str]] = {
    "overview": lambda _: "/",
    "overview of a year": lambda _: "/?days=365",
    "series page": lambda _: f"/series/{random.randint(1, SERIES)}",
    "series history, 50 results": lambda _: f"/api/v1/series/{random.randint(1, SERIES)}/history?limit=50",
    "run page": lambda runs: f"/runs/{random.randrange(1, runs, len(nightlies()))}",
    "alert list": lambda _: "/alerts",
    "alert page": lambda runs: f"/alerts/{random.randint(1, runs // len(nightlies()) - 1)}",
    "result page": lambda runs: f"/results/{random.randint(1, runs // len(nightlies()) * SERIES)}",
    "series list": lambda _: "/series",
    "search": lambda _: f"/series?q=softmax+64x{random.randint(8, 5000)}",
    "op page": lambda _: f"/series?op={random.choice(OPS)}",
    "op page, speed-ups": lambda _: f"/series?op={random.choice(OPS)}&measure=speedup",
    "op page, memory": lambda _: f"/series?op={random.choice(OPS)}&measure=peak_bytes",
    "run list": lambda _: "/runs",
    "compare form": lambda _: "/compare",
    "comparison of two runs": lambda runs: _comparison(random.randint(1, runs - len(nightlies()))),
    "form for a run": lambda _: "/runs/new",
    "tracks": lambda _: "/runs/tracks",
    "tracked cases": lambda _: "/runs/tracked-cases",
    "workers": lambda _: "/workers",
    "schedules": lambda _: "/schedules",
    "models": lambda _: "/models",
    "model page": lambda _: f"/models/{random.randint(1, MODELS)}",
    "schedule page": lambda _: f"/schedules/{random.randint(1, len(nightlies()))}",
    "suites": lambda _: "/suites",
    "suite page": lambda _: f"/suites/{random.choice(list(SUITES))}",
}
# It judges histories again, which takes seconds, so it is measured only on request.
SLOW_PAGES: dict[str, Callable[[int], str]] = {"deletion page": lambda runs: f"/delete?run={random.randint(1, runs)}"}


def _comparison(run_id: int) -> str:
    return f"/compare?base=run:{run_id}&head=run:{run_id + len(nightlies())}"


def _count_runs(server: Server) -> int:
    return int(server.get("/api/v1/runs?limit=1").json()["items"][0]["id"])


def measure_pages(short: Server, long: Server) -> None:
    random.seed(0)
    runs = {server: _count_runs(server) for server in (short, long)}

    def fetch(server: Server, page: str) -> float:
        return seconds_for(partial(server.get, PAGES[page](runs[server])))

    for page in PAGES:
        few, many = interleave({server: partial(fetch, server, page) for server in (short, long)}, ROUNDS).values()
        report(
            f"{page}: p95 {p95(few) * 1e3:.0f} ms and {p95(many) * 1e3:.0f} ms, {p95(many) / p95(few):.2f}×;"
            f" medians {median(few) * 1e3:.0f} ms and {median(many) * 1e3:.0f} ms"
        )
    report(f"server's peak memory: {short.peak_mebibytes():.0f} MiB and {long.peak_mebibytes():.0f} MiB")


def measure_against_overview(server: Server, pages: Iterable[str], rounds: int) -> None:
    """All the pages in turns, with the overview among them."""
    random.seed(0)
    runs = _count_runs(server)

    def fetch(page: str) -> float:
        return seconds_for(partial(server.get, (PAGES | SLOW_PAGES)[page](runs)))

    times = interleave({page: partial(fetch, page) for page in ("overview", *pages)}, rounds)
    overview = times["overview"]
    for page, own in times.items():
        ratios = f"{p95(own) / p95(overview):.2f}×; by medians {median(own) / median(overview):.2f}×"
        report(f"{page}: p95 {p95(own) * 1e3:.0f} ms, {ratios}")
