"""Other series as a control: was the whole run slow, and did several series step at one upgrade?

Each series first flags its own timings. The two verdicts then read only those flags, and never a history.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from statistics import median
from typing import NamedTuple

from app.alerts.rules.problems import WINDOW, History
from app.detection.early import SEVERAL, YOUNG, chance_of_young_step, is_young_step
from app.detection.fitting import USUAL_SPAN
from app.detection.policy import HOLD
from app.rules.comparable import Point, Points, by_setting, lineage
from app.rules.environments import fingerprint
from app.rules.noise import noise_ratio
from app.rules.onsets import onset_at
from app.rules.symptoms import Flag

SLOW_SHARE = 0.1  # the share of the other backends' timings that must be unusual, whichever backend is left out
PAUSE = timedelta(hours=6)  # a file with a longer gap between its timings holds several nights


class Flagged(NamedTuple):
    point: Point
    flag: Flag
    step: str | None = None  # a key shared by young steps that have the same age and upgrade
    chance: float | None = None  # the probability that noise alone made this young step


class RunTiming(NamedTuple):
    result_id: int
    series_id: int
    at: datetime
    device: str
    backend: str
    op: str
    is_unusual: bool


def flag_timings(history: History) -> Iterator[Flagged]:
    """Flag the timings from `history.since` on that stand out from those before them."""
    runs = history.runs
    if not runs.of_several_backends and len({point.place.stack for point in history.points}) < 2:
        return
    for timings in by_setting(history.points).values():
        values = [point.seconds for point in timings]
        if len(values) <= HOLD or max(values) < min(values) * history.import_policy.limit():
            continue
        limit, stacks = history.import_policy.limit(), [point.place.stack for point in timings]
        for end in range(HOLD, len(timings)):
            point = timings[end]
            if point.at < history.since or point.run_id not in runs.imported:
                continue
            earlier = values[max(end - USUAL_SPAN, 0) : end]
            ratio = point.seconds / median(earlier) if point.run_id in runs.of_several_backends else 0
            if ratio >= limit and ratio > (noise_ratio(earlier, against_level=True) or 1):
                yield Flagged(point, Flag.UNUSUAL)
            if len(set(stacks[max(end - 2 * HOLD, 0) : end + 1])) > 1 and point.seconds >= limit * min(earlier):
                line = lineage(timings[max(end - WINDOW, 0) : end + 1], point)
                if (start := young_step_start(line, history.import_policy.min_change)) is not None:
                    upgrade, age = repr(onset_at(line, start).upgrade), len(line) - start
                    step = fingerprint({"upgrade": ascii(upgrade), "age": str(age)})
                    yield Flagged(point, Flag.YOUNG_STEP, step, chance_of_young_step(start, age))


def young_step_start(line: Points, min_change: float) -> int | None:
    """Return the index of the first point after a recent upgrade, if every timing since has been slow."""
    values = [point.seconds for point in line]
    for start in (len(line) - age for age in YOUNG if len(line) - age >= HOLD):
        if min(values[start:]) <= max(values[:start]):
            continue
        # A fact that differs at every point, such as a build's number, is no upgrade.
        is_upgrade = onset_at(line, start).upgrade.keys() - onset_at(line, start - 1).upgrade.keys()
        if is_upgrade and is_young_step(values[:start], values[start:], min_change):
            return start
    return None


def in_slow_sessions(run: Sequence[RunTiming]) -> list[RunTiming]:
    """Return the timings of a run that were taken while several backends were slow together, across unrelated ops."""
    sessions: dict[str, list[list[RunTiming]]] = defaultdict(list)
    for timing in sorted(run, key=lambda timing: timing.at):
        of_device = sessions[timing.device]
        if not of_device or timing.at - of_device[-1][-1].at > PAUSE:
            of_device.append([])
        of_device[-1].append(timing)
    return [timing for some in sessions.values() for session in some if _is_slow(session) for timing in session]


def _is_slow(session: Sequence[RunTiming]) -> bool:
    """Whether the session stays slow with any one backend left out. A regression in one library would not."""
    timed = Counter(timing.backend for timing in session)
    unusual = [timing for timing in session if timing.is_unusual]
    for left_out, count in timed.items():
        ops = [timing.op for timing in unusual if timing.backend != left_out]
        if len(set(ops)) < SEVERAL or len(ops) < SLOW_SHARE * (len(session) - count):
            return False
    return True
