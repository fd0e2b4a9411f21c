"""What a series' earlier results say about the result being reported."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from opsuite.cases.case import case_id
from opsuite.results import Result, Status

LEAST_SLOWDOWN = 1.05


@dataclass(frozen=True, kw_only=True)
class SeriesHistory:
    """The environments on either side of the change. With `before_s`, a result that passed is a slowdown."""

    last_good: Mapping[str, str] | None = None
    first_bad: Mapping[str, str] | None = None
    before_s: float | None = None
    after_s: float | None = None  # the result's own median, unless given


class SavedResult(NamedTuple):
    """A result from a file, with the two marks that the API adds."""

    result: Result
    checked: bool
    excluded: bool


def series_of(result: Result) -> tuple[str | None, ...]:
    return case_id(result.case), result.backend, result.variant, result.device


def history_of(result: Result, saved: Sequence[SavedResult]) -> SeriesHistory:
    """Derive the history from a file's earlier results, oldest first. A server uses `app.rules.onsets` instead."""
    needs_check = result.status is Status.FAIL  # an unchecked pass says nothing about a wrong output
    earlier = [each.result for each in saved if not each.excluded and (each.checked or not needs_check)]
    if result.status is not Status.PASS:
        executed = [each for each in earlier if each.status.executed]
        return _since_last_good([*executed, result], [each.status is Status.PASS for each in executed])
    timed = [each for each in earlier if each.status is Status.PASS and each.median_s and not each.disturbed]
    if timing := result.timing:  # timings of different methods are never compared
        timed = [each for each in timed if not each.timing or each.timing["method"] == timing["method"]]
    times = [each.median_s or 0.0 for each in timed]
    if not times or not result.median_s or result.median_s < LEAST_SLOWDOWN * min(times):
        return SeriesHistory()
    limit = math.sqrt(min(times) * result.median_s)
    fast = [seconds < limit for seconds in times]
    before_s = statistics.median(seconds for seconds in times if seconds < limit)
    return replace(_since_last_good([*timed, result], fast), before_s=before_s)


def _since_last_good(results: Sequence[Result], good: Sequence[bool]) -> SeriesHistory:
    last = max((index for index, is_good in enumerate(good) if is_good), default=None)
    return (
        SeriesHistory() if last is None else SeriesHistory(last_good=results[last].env, first_bad=results[last + 1].env)
    )
