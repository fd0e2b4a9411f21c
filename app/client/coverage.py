"""The cases that the baseline ran as part of the same suite, and that a run no longer holds.

A track keeps the cases of all its suites, and of their past, for good. So it is the suite's newest run that says which
cases belong to it.
"""

from collections.abc import Iterator
from itertools import islice

from app.client.baseline import Baseline
from app.client.order import SUITE_LABEL, Order
from app.client.readings import Readings, by_key, results_of
from app.client.server import Server
from opsuite.cases import case_id
from opsuite.results import Json
from opsuite.suites import suite_names

RUNS_SEARCHED = 20_000
RUNS_READ = 20  # of the same suite, to find the newest for each device


def dropped_cases(server: Server, order: Order, baseline: Baseline, head: Readings, run_id: int) -> Readings | None:
    """The baseline's results for them, on the run's devices. None where it has no run of this suite."""
    if not baseline.run:
        expected = _newest_of_suite(server, order, baseline, head, run_id)
    elif baseline.run["suite"] in suite_names() and baseline.run["suite"] != order.suite_name:
        return None
    else:
        expected = baseline.readings
    if not expected:
        return None
    devices, tracked = {key.device for key in head}, _tracked_ids(server, order, baseline)
    return {
        key: reading
        for key, reading in expected.items()
        if key not in head and reading.status.executed and key.case_id not in tracked
        if key.device in devices and order.wants(reading.result.case) and (order.all_plans or not key.variant)
    }


def _tracked_ids(server: Server, order: Order, baseline: Baseline) -> set[str]:
    """What explorations found joins the baseline's runs, but is no part of their suite."""
    query = {"backend": order.backend, "track": baseline.track}
    lists = (server.each("/tracked-cases", query | {"stopped": stopped}) for stopped in ("false", "true"))
    return {case_id(row["case"]) for rows in lists for row in rows}


def _newest_of_suite(server: Server, order: Order, baseline: Baseline, head: Readings, run_id: int) -> Readings:
    expected: Readings = {}
    devices = {key.device for key in head if key in baseline.readings}
    for run in islice(_runs_of_suite(server, order, baseline.track, run_id), RUNS_READ if devices else 0):
        held = by_key(reading for reading in results_of(server, run["id"]) if reading.result.backend == order.backend)
        # Files of one name that share no case are different suites.
        covered = devices & {key.device for key in held if key in head}
        expected |= {key: reading for key, reading in held.items() if key.device in covered}
        if not (devices := devices - covered):
            break
    return expected


def _runs_of_suite(server: Server, order: Order, track: str, before: int) -> Iterator[Json]:
    """Newest first, those that took in all that the order's filters do."""
    for run in islice(server.each("/runs"), RUNS_SEARCHED):
        if (
            run["id"] < before
            and (run["track"], run["state"]) == (track, "done")
            and run["backend"] in (order.backend, None)
            and (run["suite"] or run["labels"].get(SUITE_LABEL)) in (order.suite_name, order.filtered_name)
            and _takes_in(run["ops"], order.ops)
            and _takes_in(run["dtypes"], order.dtypes)
        ):
            yield run


def _takes_in(theirs: list[str] | None, ours: list[str]) -> bool:
    return not theirs or (bool(ours) and set(ours) <= set(theirs))
