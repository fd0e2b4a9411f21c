"""Since when, and what changed? Alerts, messages, pages and bug reports all take the answer from here."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from app.detection import Change, find_baseline
from app.detection.fitting import NOISE_SPAN
from app.detection.policy import HOLD
from app.detection.today import current_changes
from app.rules.comparable import IsBad, Point, Points, by_setting, lineage, lineages, spell_start
from app.rules.environments import Difference, is_own_code, stack_difference
from app.rules.outcomes import CORRECT, NOT_RUN, WRONG, Outcome
from app.rules.outputs import OutputChange, inputs_of, is_deterministic, output_change
from app.rules.verdicts import is_graver

# By how many points noise can misplace the onset of a step, and of a drift.
STEP_DOUBT = 2
DRIFT_DOUBT = 10
# If a kernel's output varied within this many results, a repeated output may be luck.
LUCK_SPAN = 10

_WRONG_OUTPUT = (Outcome.FAIL, Outcome.KNOWN)


class Onset(NamedTuple):
    last_good: Point | None
    first_bad: Point | None  # None where the series has no more points

    @property
    def ids(self) -> tuple[int | None, int | None]:
        return self.last_good.id if self.last_good else None, self.first_bad.id if self.first_bad else None

    @property
    def environment_change(self) -> Difference:
        if self.last_good is None or self.first_bad is None:
            return {}
        return stack_difference(self.last_good.place.facts, self.first_bad.place.facts)

    @property
    def upgrade(self) -> Difference:
        return upgrade_in(self.environment_change)


def upgrade_in(difference: Difference) -> Difference:
    """Keep only the libraries and drivers that changed. The user's own code may change every night."""
    return {name: change for name, change in difference.items() if not is_own_code(name)}


def onset_at(line: Points, index: int) -> Onset:
    return Onset(line[index - 1] if index else None, line[index])


def onset_of(points: Points, head: Point, is_bad: IsBad) -> Onset:
    """Find where the run of bad points that leads up to `head` began."""
    line = lineage(points, head)
    return onset_at(line, spell_start(line, is_bad))


def is_wrong(point: Point) -> bool:
    return point.outcome in WRONG


def verdicts(points: Points) -> list[Point]:
    """Keep the points that say whether the kernel is correct.

    An unchecked result clears an error, crash or timeout. Only a checked pass clears a wrong output.
    """
    kept, needs_check = [], False
    for point in points:
        needs_check = point.outcome in _WRONG_OUTPUT or (needs_check and point.outcome not in CORRECT)
        if point.outcome not in NOT_RUN and not (needs_check and point.outcome is Outcome.TIMED):
            kept.append(point)
    return kept


def wrong_since(points: Points, head: Point) -> Onset:
    """Find the onset of the failure at `head`. For a wrong output, the last good result must be a checked one."""
    line = lineage(verdicts(points), head)
    start = spell_start(line, lambda point: is_wrong(point) or point.outcome is head.outcome)
    milder = [index for index in range(start, len(line)) if is_graver(head.outcome, line[index].outcome)]
    if milder:  # a crash has its own onset, although the case was wrong before
        return onset_at(line, milder[-1] + 1)
    good = CORRECT if line[start].outcome in _WRONG_OUTPUT else (*CORRECT, Outcome.TIMED)
    return Onset(next((point for point in reversed(line[:start]) if point.outcome in good), None), line[start])


class OutputEvent(NamedTuple):
    change: OutputChange
    before: Point
    after: Point

    @property
    def onset(self) -> Onset:
        return Onset(self.before, self.after)


def output_changes(points: Points) -> list[OutputEvent]:
    """List the changes of output, oldest first. Stacks that alternate during an upgrade give only one change."""
    known = [point for point in points if point.bits]
    if len({point.bits for point in known}) < 2:
        return []
    found = [event for line, own_ids in lineages(known) for event in _output_events(line) if event.after.id in own_ids]
    return sorted(found, key=lambda event: (event.after.at, event.after.id))


def is_steady(line: Points) -> bool:
    """Whether the last of these results can be trusted to be deterministic. All of them must have a fingerprint."""
    recent = [point.bits or "" for point in line[-LUCK_SPAN:]]
    return is_deterministic(recent[-1]) and (all(map(is_deterministic, recent)) or recent[-2] == recent[-1])


def _output_events(line: Points) -> Iterator[OutputEvent]:
    """Compare each output with the last one from the same inputs, so that a run with another seed hides no change."""
    last_with: dict[str, int] = {}
    for index, point in enumerate(line):
        assert point.bits
        earlier = last_with.get(inputs_of(point.bits), -1) if is_deterministic(point.bits) else index - 1
        last_with[inputs_of(point.bits)] = index
        change = output_change(line[earlier].bits, point.bits) if earlier >= 0 else None
        if change and all(is_steady(line[max(end - LUCK_SPAN, 0) : end]) for end in (earlier + 1, index)):
            yield OutputEvent(change, line[earlier], point)


@dataclass(frozen=True)
class SpeedChange:
    """A lasting change of a series' timings, placed in its history."""

    change: Change
    line: Points

    @cached_property
    def is_sharp(self) -> bool:
        """Whether this is a step so far above the noise that no point can be mistaken for one on the other level."""
        change = self.change
        if change.shape == "drift":
            return False
        if change.onset < HOLD:  # an early step is found only if its two levels are clearly apart
            return True
        earlier = find_baseline([point.seconds for point in self.line[: change.onset][-NOISE_SPAN:]])
        return earlier is not None and earlier.high / earlier.level <= math.sqrt(max(change.ratio, 1 / change.ratio))

    @cached_property
    def onsets(self) -> list[Onset]:
        """The places where the change may have begun, likeliest first. For a step, a software change is likeliest."""
        start, is_step = self.change.onset, self.change.shape == "step"
        doubt = 0 if self.is_sharp else STEP_DOUBT if is_step else DRIFT_DOUBT
        near = range(max(start - doubt, 1), min(start + doubt + 1, len(self.line)))
        onsets = [onset_at(self.line, index) for index in sorted(near, key=lambda index: abs(index - start))]
        if is_step:
            onsets.sort(key=lambda onset: (not onset.upgrade, not onset.environment_change))
        return onsets

    @property
    def first_after(self) -> Point:
        point = self.onsets[0].first_bad
        assert point
        return point

    @property
    def environment_change(self) -> Difference:
        return self.onsets[0].environment_change


def changes_along(line: Points, min_change: float) -> list[SpeedChange]:
    """Find the lasting changes in `line`, which must be one lineage of usable timings of one method."""
    values = [point.seconds for point in line]
    return [SpeedChange(change, line) for change in current_changes(values, min_change) if change.onset]


def speed_changes(points: Points, min_change: float) -> list[SpeedChange]:
    """List a series' changes, oldest first, for every timing method and also on stacks that were rolled back."""

    def each() -> Iterator[SpeedChange]:
        for timings in by_setting(points).values():
            for line, own_ids in lineages(timings):
                yield from (found for found in changes_along(line, min_change) if found.first_after.id in own_ids)

    return sorted(each(), key=lambda found: (found.first_after.at, found.first_after.id))
