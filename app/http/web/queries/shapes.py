"""An op's latest results, by shape and backend, with their speed-ups."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import Text, cast, func, select
from sqlalchemy.orm import Session

from app.http.web.formats import device_name
from app.http.web.queries.listing import by_numbers
from app.rules.comparable import same_setting
from app.rules.days import RECENT_DAYS
from app.rules.measures import cost
from app.rules.outcomes import CORRECT, WRONG, Outcome
from app.rules.verdicts import COMPARISON
from app.storage.db.tables import CaseRow, ResultRow, Series
from app.storage.db.tables.results import MEASURED
from app.storage.results.history import is_excluded
from app.storage.results.search import SeriesFilter, narrowed
from opsuite.measures import Measure

MOST_RESULTS = 3000
MOST_ROWS = 40
MOST_COLUMNS = 8
_PASSED = (*CORRECT, Outcome.TIMED)
_LOSING_RATIO = COMPARISON.limit()


class Latest(NamedTuple):
    """Of a series with the default plan."""

    series_id: int
    case_id: str
    label: str
    case: str  # as JSON
    backend: str
    device: str
    on_cpu: bool
    track: str
    id: int
    outcome: Outcome
    disturbed: bool
    timing_method: str | None
    median_s: float | None
    baseline_s: float | None
    peak_bytes: int | None
    launch_s: float | None
    first_call_s: float | None


class Cell(NamedTuple):
    result: Latest
    value: float | None
    baseline: Latest | None  # the same case on the baseline's backend
    ratio: float | None  # the value over the baseline's

    @property
    def loses(self) -> bool:
        return (self.ratio or 0) >= _LOSING_RATIO


class ShapeTable(NamedTuple):
    measure: Measure
    shared: str  # the words of all its cases' names, which the rows leave out
    columns: list[str]
    rows: list[tuple[str, list[Cell | None]]]
    total: int
    losing: int


@dataclass(frozen=True)
class OpResults:
    results: Sequence[Latest]
    baseline: str | None  # a backend among them, or what they were timed in turns with
    has_throughput: bool
    stopped: dict[str, datetime]  # the devices that are left out, and when each last ran the op

    @property
    def is_cut_short(self) -> bool:
        return len(self.results) == MOST_RESULTS

    @cached_property
    def backends(self) -> list[str]:
        return sorted({result.backend for result in self.results})

    @cached_property
    def measures(self) -> list[Measure]:
        return [measure for measure in Measure if any(measure.of(result) is not None for result in self.results)]

    @cached_property
    def lines(self) -> dict[str, list[Latest]]:
        """By their backend, and whatever else tells them apart. Timings of two methods never share one."""
        groups = defaultdict(list)
        for result in self.results:
            groups[result.backend, result.device, result.on_cpu, result.track, result.timing_method].append(result)
        devices, tracks = ({key[part] for key in groups} for part in (1, 3))
        has_methods = len({key for key in groups if key[4]}) > len({key[:4] for key in groups if key[4]})
        lines: dict[str, list[Latest]] = defaultdict(list)
        for (backend, device, on_cpu, track, method), some in groups.items():
            place = device_name(device, on_cpu) if len(devices) > 1 or on_cpu else None
            words = (backend, place, track if len(tracks) > 1 else None, method if has_methods else None)
            lines[" · ".join(filter(None, words))] += some
        return dict(sorted(lines.items()))

    def table(self, measure: Measure) -> ShapeTable | None:
        """Where there are too many shapes, those that fail or lose come first."""
        if len(self.lines) < 2 and Measure.SPEEDUP not in self.measures:
            return None
        newest = sorted(self.lines, key=lambda name: -max(result.id for result in self.lines[name]))[:MOST_COLUMNS]
        columns = sorted(newest, key=lambda name: (self.lines[name][0].device, name))
        bases = _results_of(self.baseline, self.results)
        rows: dict[str, list[Cell | None]] = defaultdict(lambda: [None] * len(columns))
        losing, failing = set(), set()
        for index, name in enumerate(columns):
            for result in self.lines[name]:
                cell = _cell(result, bases.get(_place(result)), measure)
                if cell.value is not None or result.outcome not in _PASSED:
                    rows[result.label][index] = cell
                    if cell.loses:
                        losing.add(result.label)
                    if result.outcome in WRONG:
                        failing.add(result.label)
        shown = sorted(
            sorted(rows, key=lambda label: (label not in failing, label not in losing))[:MOST_ROWS], key=by_numbers
        )
        if not shown:
            return None
        shared = [word for word in shown[0].split() if len(shown) > 1 and all(word in label.split() for label in shown)]
        named = [
            (" ".join(word for word in label.split() if word not in shared) or label, rows[label]) for label in shown
        ]
        return ShapeTable(measure, " ".join(shared), columns, named, len(rows), len(losing))


def op_results(session: Session, search: SeriesFilter, baseline: str | None) -> OpResults | None:
    """With a `baseline`, speed-ups are over that backend. Otherwise each result has its own, if any."""
    query: Any = select(
        *(Series.id, Series.case_id, CaseRow.label, cast(CaseRow.canonical, Text)),
        *(Series.backend, Series.device, Series.on_cpu, Series.track),
        *(getattr(ResultRow, name) for name in ("id", "outcome", "disturbed", "timing_method", "median_s", *MEASURED)),
    )
    query = query.join_from(Series, CaseRow).join(ResultRow, ResultRow.id == Series.latest_result_id)
    query = narrowed(query, search).where(Series.variant == "", ~is_excluded(session))
    stopped = _stopped_devices(session, query)
    query = query.where(Series.device.not_in(stopped)).order_by(Series.id).limit(MOST_RESULTS)
    results = list(map(Latest._make, session.connection().execute(query).all()))
    if not results:
        return None
    sample = max(results, key=lambda result: (bool(result.baseline_s), bool(result.median_s), result.id))
    details = session.scalars(select(ResultRow.details).where(ResultRow.id == sample.id)).one()
    backends = sorted({result.backend for result in results})
    if baseline not in backends and not sample.baseline_s and len(backends) > 1:
        baseline = "torch" if "torch" in backends else backends[0]
    if baseline in backends:
        bases = _results_of(baseline, results)
        results = [result._replace(baseline_s=_time_beside(result, bases.get(_place(result)))) for result in results]
    else:
        baseline = details.get("baseline")
    return OpResults(results, baseline, "throughput" in details, stopped)


def _stopped_devices(session: Session, latest: Any) -> dict[str, datetime]:
    """As on the overview, those whose newest result is long before another device's."""
    dates = latest.with_only_columns(Series.device, func.max(ResultRow.measured_at)).group_by(Series.device)
    last_ran: dict[str, datetime] = dict(session.execute(dates.order_by(Series.device)).all())
    now = min(max(last_ran.values(), default=datetime.now(UTC)), datetime.now(UTC))
    return {device: at for device, at in last_ran.items() if (now - at).days >= RECENT_DAYS}


_Place = tuple[str, str, str]


def _place(result: Latest) -> _Place:
    return result.case_id, result.device, result.track


def _results_of(backend: str | None, results: Sequence[Latest]) -> dict[_Place, Latest]:
    return {_place(result): result for result in results if result.backend == backend}


def _time_beside(result: Latest, base: Latest | None) -> float | None:
    is_usable = base and base is not result and not base.disturbed
    return base.median_s if base and is_usable and same_setting(base.timing_method, result.timing_method) else None


def _cell(result: Latest, base: Latest | None, measure: Measure) -> Cell:
    base, value = None if base is result else base, measure.of(result)
    theirs = result.baseline_s if measure is Measure.TIME else measure.of(base) if base else None
    ours, theirs = cost(measure, value, result.disturbed), cost(measure, theirs)
    return Cell(result, value, base, ours / theirs if ours and theirs else None)
