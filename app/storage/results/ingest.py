"""Turning results into rows, and storing a worker's results. Imports go through `staging`, which uses the same rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from app.rules.comparable import SeriesKey, method_of
from app.rules.environments import fingerprint, stack_of
from app.rules.outcomes import op_of, outcome_of, ran_on_cpu
from app.rules.outputs import bits_of
from app.storage.db.statements import batches, insert_missing, is_among
from app.storage.db.tables import CaseRow, Environment, ResultRow, Run, Series
from app.storage.db.tables.results import MEASURED
from app.storage.results.cases import store_cases
from app.storage.results.history import lock_exclusions, refresh_latest
from opsuite.known_issues import KnownIssues
from opsuite.results import Json, Result, Status

_TOTALS = ("cases_done", "cases_total", "status_counts", "outcome_counts", "notes")


def lock_totals(session: Session, run: Run) -> None:
    """Lock and reload the run's totals. Do this last, because the run's other workers then wait until the commit."""
    session.flush()  # or refreshing would drop what this transaction has already added
    session.refresh(run, _TOTALS, with_for_update={"key_share": True})


def add_to_totals(session: Session, run: Run, cases: int, statuses: Iterable[str], outcomes: Iterable[str]) -> None:
    """Lock the run's totals, and add these counts to them."""
    lock_totals(session, run)
    run.cases_done += cases
    run.status_counts = _plus(run.status_counts, statuses)
    run.outcome_counts = _plus(run.outcome_counts, outcomes)


def _plus(counts: dict[str, int], more: Iterable[str]) -> dict[str, int]:
    return dict(Counter(counts) + Counter(map(str, more)))


_STORED_ELSEWHERE = {"case", "backend", "variant", "device", "env", "measured_at", "status"}
_MEASURES = ("median_s", *MEASURED)
_DEFAULTS = vars(Result(case={}, backend="", device="", status=Status.PASS))


@dataclass(frozen=True)
class Entry:
    """A result that is about to be stored, with its case."""

    case: CaseRow
    position: int  # of its case in the run
    result: Result
    checked: bool = True

    @property
    def series_key(self) -> SeriesKey:
        return SeriesKey(self.case.id, self.result.variant or "", self.result.backend, self.result.device)


def ingest(session: Session, run: Run, entries: Sequence[Entry], known_issues: KnownIssues) -> None:
    """Add results to a run that this transaction has created, locked or shares."""
    lock_exclusions(session, shared=True)
    for entry in entries:
        known_issues.annotate(entry.result)
    environment_ids = store_environments(session, [entry.result for entry in entries])
    series_ids = _store_series(session, entries, run.track)
    rows: list[Json] = [
        result_columns(entry) | {"run_id": run.id, "series_id": series_id, "environment_id": environment_id}
        for entry, series_id, environment_id in zip(entries, series_ids, environment_ids, strict=True)
    ]
    session.connection().execute(insert(ResultRow), rows)
    refresh_latest(session, series_ids)
    cases = len({entry.position for entry in entries})
    add_to_totals(session, run, cases, (row["status"] for row in rows), (row["outcome"] for row in rows))


def measurement_columns(result: Result, checked: bool = True) -> Json:
    """Return the columns that a result and a re-measurement share."""
    return {
        "measured_at": datetime.fromisoformat(result.measured_at),
        "outcome": outcome_of(result, checked),
        "median_s": result.median_s if result.status is Status.PASS else None,
        "disturbed": bool(result.disturbed),
        "timing_method": method_of(result),
        "bits": bits_of(result),
    }


def result_columns(entry: Entry) -> Json:
    result = entry.result
    details = {k: v for k, v in vars(result).items() if k not in _STORED_ELSEWHERE and v != _DEFAULTS[k]}
    # A wrong result's measures stay in its details, out of the performance history.
    measures = {name: details.pop(name, None) if result.status is Status.PASS else None for name in _MEASURES}
    own = {"position": entry.position, "status": result.status, "checked": entry.checked, "details": details}
    return measurement_columns(result, entry.checked) | measures | own


def store_environments(session: Session, results: Sequence[Result]) -> list[str]:
    """Store any new environments, and return the id of each result's environment."""
    ids, rows = environment_rows(results)
    insert_missing(session, Environment, rows)
    return ids


def environment_rows(results: Sequence[Result], first_position: int = 0) -> tuple[list[str], list[Json]]:
    """Return the id of each result's environment, and the rows of the distinct environments, sorted by id."""
    first_seen: dict[tuple[tuple[str, str], ...], datetime] = {}
    keys = [tuple(sorted(result.env.items())) for result in results]
    for position, (key, result) in enumerate(zip(keys, results, strict=True), first_position):
        # The lines of an undated file share one instant, so there the order of the lines says which is newer.
        seen = datetime.fromisoformat(result.measured_at) + timedelta(microseconds=position)
        first_seen[key] = min(seen, first_seen.get(key, seen))
    ids = {key: fingerprint(dict(key)) for key in first_seen}
    rows = [
        {"id": ids[key], "facts": dict(key), "stack": stack_of(dict(key)), "first_seen": first_seen[key]}
        for key in sorted(ids, key=ids.__getitem__)
    ]
    return [ids[key] for key in keys], rows


def series_columns(entry: Entry) -> Json:
    """Return the columns of the entry's series, except for the track."""
    return entry.series_key._asdict() | {"op": op_of(entry.case.canonical), "on_cpu": ran_on_cpu(entry.result)}


def _store_series(session: Session, entries: Sequence[Entry], track: str) -> list[int]:
    """Store any new series, and return the id of each entry's series."""
    keys = [entry.series_key for entry in entries]
    ids = _find_series(session, keys, track)
    new = {key: entry for key, entry in zip(keys, entries, strict=True) if key not in ids}
    store_cases(session, (entry.case for entry in new.values()))  # a known series has its case already
    insert_missing(session, Series, [series_columns(new[key]) | {"track": track} for key in sorted(new)])
    ids |= _find_series(session, list(new), track)
    return [ids[key] for key in keys]


def _find_series(session: Session, keys: Sequence[SeriesKey], track: str) -> dict[SeriesKey, int]:
    ids: dict[SeriesKey, int] = {}
    for batch in batches(set(keys)):
        query = select(Series.id, Series.case_id, Series.variant, Series.backend, Series.device).where(
            is_among(session, Series.case_id, {key.case_id for key in batch}),
            Series.backend.in_({key.backend for key in batch}),
            Series.track == track,
        )
        ids |= {SeriesKey(*key): series_id for series_id, *key in session.execute(query)}
    return ids
