"""`opwatch bisect`: measure the versions that the cases' searches need, until every search is finished."""

import math
from collections import Counter

from app.cli.client.bench import Stopped, stoppable
from app.cli.client.progress import erase_progress, say
from app.cli.upgrades.bisect_report import BisectReport, report_of
from app.cli.upgrades.measuring import Measurer, Versions, Workload
from app.compare.rules.bisection import Bisection, Bracket, CaseKey
from app.compare.rules.judging import Doubt
from app.compare.rules.remeasuring import measure_until_settled
from app.compare.rules.standards import FOR_BISECT


def find_changes(versions: Versions, workload: Workload) -> BisectReport:
    measurer = Measurer(versions, workload, FOR_BISECT)
    searches: dict[CaseKey, Bisection] = {}
    say(f"Searching {len(versions.names):,} {versions.noun}s of {versions.subject}.")
    try:
        with stoppable(math.inf):
            measurer.measure_ends()
            for key, tries in measurer.tries.items():
                if tries.get(0) and tries.get(measurer.last):
                    searches[key] = Bisection(tries, measurer.last, measurer.untestable, measurer.standard)
            search_all(measurer, {key: search for key, search in searches.items() if search.has_changed})
    except Stopped as why:
        return report_of(measurer, searches, why)
    finally:
        erase_progress()
    return report_of(measurer, searches)


def search_all(measurer: Measurer, searches: dict[CaseKey, Bisection]) -> None:
    """Narrow each case's range, and then measure both sides of its boundary again, which may move it."""

    def find_doubts() -> dict[tuple[Bracket, CaseKey], Doubt | None]:
        while _narrow(measurer, searches):
            pass
        return {(step, key): search.doubt_about(step) for key, search in searches.items() for step in search.steps()}

    def confirm(suspects: list[tuple[Bracket, CaseKey]], _round: int) -> None:
        for step in dict(suspects):
            for position in step:
                _measure(measurer, position, [key for doubted, key in suspects if doubted == step], "to confirm")

    measure_until_settled(find_doubts, confirm, say)


def _narrow(measurer: Measurer, searches: dict[CaseKey, Bisection]) -> bool:
    """Test one more version, for all the cases whose range includes it. Return False if none is left to test."""
    steps = [(key, search, step) for key, search in searches.items() for step in search.steps()]
    wishes = Counter(position for _, search, step in steps if (position := search.next_position(step)) is not None)
    if not wishes:
        return False
    [(position, _)] = wishes.most_common(1)
    served = {key: step for key, search, step in steps if position in search.open_positions(step)}
    left = max(step.bad - step.good - 1 for step in served.values())
    _measure(measurer, position, list(served), f"{left:,} left to search")
    return True


def _measure(measurer: Measurer, position: int, keys: list[CaseKey], purpose: str) -> None:
    measurer.measure(position, keys, purpose)
    if why := measurer.untestable.get(position):
        say(f"Skipping {measurer.versions.title(position)}, which {why}")
