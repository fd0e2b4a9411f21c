"""`opwatch bisect`: measure wherever a case's search asks, until none asks any more."""

import math
from collections import Counter

from app.client.bench import Stopped, stoppable
from app.client.progress import erase_progress, say
from app.compare.rules.bisection import CaseKey, Search, Step
from app.upgrades.bisect_report import BisectReport, report_of
from app.upgrades.measuring import Measurer, Versions, Workload


def find_changes(versions: Versions, workload: Workload) -> BisectReport:
    measurer = Measurer(versions, workload)
    searches: dict[CaseKey, Search] = {}
    say(f"Searching {len(versions.names):,} {versions.noun}s of {versions.subject}.")
    try:
        with stoppable(math.inf):
            measurer.measure_ends()
            thresholds = measurer.thresholds()
            for key, tries in measurer.tries.items():
                if tries.get(0) and tries.get(measurer.last):
                    searches[key] = Search(tries, measurer.last, measurer.untestable, thresholds)
            search_all(measurer, {key: search for key, search in searches.items() if search.has_changed})
    except Stopped as why:
        return report_of(measurer, searches, why)
    finally:
        erase_progress()
    return report_of(measurer, searches)


def search_all(measurer: Measurer, searches: dict[CaseKey, Search]) -> None:
    while _narrow(measurer, searches) or _confirm(measurer, searches):
        pass


def _narrow(measurer: Measurer, searches: dict[CaseKey, Search]) -> bool:
    """Test one more version, for all the cases that it could tell something about. False if there is none."""
    steps = [(key, search, step) for key, search in searches.items() for step in search.steps()]
    wishes = Counter(position for _, search, step in steps if (position := search.next_position(step)) is not None)
    if not wishes:
        return False
    [(position, _)] = wishes.most_common(1)
    served = {key: step for key, search, step in steps if position in search.open_positions(step)}
    left = max(step.bad - step.good - 1 for step in served.values())
    _measure(measurer, position, list(served), f"{left:,} left to search")
    return True


def _confirm(measurer: Measurer, searches: dict[CaseKey, Search]) -> bool:
    """Measure both sides of one boundary again, which may move it. False if all have had their turns."""
    doubted: dict[Step, list[CaseKey]] = {}
    for key, search in searches.items():
        for step in filter(search.needs_confirming, search.steps()):
            doubted.setdefault(step, []).append(key)
    if not doubted:
        return False
    step, keys = next(iter(doubted.items()))
    for position in step:
        _measure(measurer, position, keys, "to confirm")
    for key in keys:
        searches[key].confirmations[step] += 1
    return True


def _measure(measurer: Measurer, position: int, keys: list[CaseKey], purpose: str) -> None:
    measurer.measure(position, keys, purpose)
    if why := measurer.untestable.get(position):
        say(f"Skipping {measurer.versions.title(position)}, which {why}")
