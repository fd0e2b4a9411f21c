"""Numbers, addresses and commands, as pages spell them."""

import json
import re
import shlex
from collections.abc import Sequence
from datetime import date, datetime, time
from urllib.parse import urlencode

from fastapi import Request

from app.http.sub_path import root_of, route_of
from app.storage.db.tables import ResultRow, Series
from opsuite.backends import BUILT_IN


def link(root: str, path: str, /, **query: object) -> str:
    """Templates call it without the root."""
    given = {name: value for name, value in query.items() if value is not None}
    return f"{root}{path}?{urlencode(given, doseq=True)}".removesuffix("?")


def here(request: Request, path: str | None = None, **changes: object) -> str:
    """This view with some of its filters changed, from its first page. None takes a filter away."""
    kept = {name: request.query_params.getlist(name) for name in request.query_params if name != "cursor"}
    query = {name: value for name, value in (kept | changes).items() if value is not None}
    return f"{root_of(request)}{path or route_of(request)}?{urlencode(query, doseq=True)}".removesuffix("?")


def count(number: int, noun: str = "", plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 or not noun else plural or noun + 's'}".rstrip()


def figure(number: float | str) -> str:
    """A string is "nan", "inf" or "-inf"."""
    if isinstance(number, str):
        return number
    return f"{number:,.0f}" if 100 <= abs(number) < 1e7 else f"{number:.3g}"


def percent(share: float) -> str:
    return f"{figure(100 * share)}%"


def share_of_bound(share: float) -> str:
    if 0 < share < 1e-4:
        return "under 0.01% of the bound"
    return f"{figure(share)}× the bound" if share >= 10 else f"{percent(share)} of the bound"


def change(ratio: float) -> str:
    return f"{figure(ratio)}×" if ratio >= 2 else f"{ratio - 1:+z.1%}".replace("-", "−")


def is_day_only(at: datetime) -> bool:
    """A date that came without a time is stored as midnight in UTC. It must read as that day in every zone."""
    return at.time() == time.min


def iso(at: datetime) -> str:
    """For scripts, which leave a day as it is and show an instant in the reader's zone."""
    return (at.date() if is_day_only(at) else at).isoformat()


def utc(at: datetime) -> str:
    return at.strftime("%Y-%m-%d" if is_day_only(at) else "%Y-%m-%d %H:%M UTC")


def day_name(day: date) -> str:
    return f"{day.day} {day:%b}"


def short_commit(commit: str) -> str:
    """A full hash is cut as git cuts it. Any other text stays whole."""
    return commit[:8] if re.fullmatch(r"[0-9a-f]{40,}", commit) else commit


def cases_file(cases: Sequence[object]) -> str:
    return "[\n" + ",\n".join(f"  {json.dumps(case, ensure_ascii=False)}" for case in cases) + "\n]"


def device_name(device: str, on_cpu: bool) -> str:
    return f"CPU: {device}" if on_cpu and not device.startswith("CPU") else device


def check_command(result: ResultRow) -> str:
    """Runs the result's case again, with no server."""
    return command_for_cases("check", result, [result.series])


def command_for_cases(name: str, result: ResultRow, series: Sequence[Series], options: Sequence[str] = ()) -> str:
    """One line that saves the cases of the series, and one that runs them as the result was run."""
    backend, seed = series[0].backend, result.record.seed
    cases = list({each.case_id: each.case.canonical for each in series}.values())
    words = ["opwatch", name, "--cases", "case.json", "--backend", backend]
    words += [] if backend in BUILT_IN else ["--plugin", "YOUR_PLUGIN.py"]
    words += ["--seed", str(seed)] if seed else []
    words += ["--all-plans"] if any(each.variant for each in series) else []
    words += (
        ["--cuda-graph"] if result.record.cuda_graph or (result.timing_method or "").startswith("cuda_graph") else []
    )
    return f"printf %s {shlex.quote(json.dumps(cases))} > case.json\n{shlex.join([*words, *options])}"
