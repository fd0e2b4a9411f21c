"""Which points of a history may be compared, when nodes, software stacks and timing methods alternate.

These are pure functions over a series' points, oldest first.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from app.rules.environments import Facts
from app.rules.measures import cost, is_exact
from app.rules.names import storable
from app.rules.outcomes import Outcome
from app.rules.outputs import Bits
from opsuite.measures import Measure
from opsuite.results import Result

IN_MODEL = "in_model_mean"  # the timing method of a profiler trace
# Suffixes of a timing method that the kernel causes, by synchronising with the GPU or by using other streams.
_FORCED_BY_KERNEL = ("_with_launch", "_all_streams")
_LONGEST_METHOD = 200
SOLE_USE = 5  # this many points in a row show that stacks have replaced each other, and do not alternate
RETIRED_AFTER = 20  # a node or stack that produced none of this many latest points is considered gone


class SeriesKey(NamedTuple):
    """What the results of one series share, whatever the track."""

    case_id: str
    variant: str
    backend: str
    device: str


@dataclass(frozen=True)
class Place:
    """The node and software stack that a point was measured on."""

    facts: Facts
    node: str | None
    stack: str
    born: datetime  # when any series first saw this stack; it tells a newer stack from an older one


class Point(NamedTuple):
    id: int
    run_id: int
    at: datetime
    outcome: Outcome
    seconds: float  # zero unless it is a correct result's undisturbed timing
    disturbed: bool
    place: Place
    method: str | None = None  # the timing method, if it was recorded
    bits: Bits | None = None
    baseline_s: float | None = None
    peak_bytes: int | None = None
    launch_s: float | None = None
    first_call_s: float | None = None

    @property
    def median_s(self) -> float | None:
        return self.seconds or None


Points = Sequence[Point]
IsBad = Callable[[Point], bool]


def in_measure(points: Points, measure: Measure) -> list[Point]:
    """Copy the points with another measure's cost in `seconds`, so that every rule for timings applies to it."""
    if measure is Measure.TIME:
        return list(points)
    return [
        point._replace(
            seconds=cost(measure, measure.of(point), point.disturbed),
            method=None if is_exact(measure) else method_setting(point.method),
        )
        for point in points
    ]


def method_of(result: Result) -> str | None:
    return storable(result.timing["method"][:_LONGEST_METHOD]) or None if result.timing else None


def same_method(one: str | None, other: str | None) -> bool:
    """Whether timings of these two methods may be compared. An unrecorded method matches any other."""
    return one == other or not one or not other


def is_forced_by_kernel(method: str | None) -> bool:
    return method is not None and any(part in method for part in _FORCED_BY_KERNEL)


@lru_cache(maxsize=256)
def method_setting(method: str | None) -> str | None:
    """Return the part of a timing method that the user chose, without the suffixes that depend on the kernel.

    `_padded` is such a suffix, because padding stops once the kernel begins to synchronise.
    """
    for part in (*_FORCED_BY_KERNEL, "_padded"):
        method = method and method.replace(part, "")
    return method


def same_setting(one: str | None, other: str | None) -> bool:
    """Whether the user chose the same timing method for both. Overhead that the kernel causes is a real cost."""
    return one == other or same_method(method_setting(one), method_setting(other))


def by_setting(points: Points) -> dict[str | None, list[Point]]:
    """Group timings as `by_method` does, but keep them together across a change of method that the kernel caused."""
    return by_method(points, method_setting)


def by_method(points: Points, key: Callable[[str], str | None] = str) -> dict[str | None, list[Point]]:
    """Group the usable timings by method. A timing with no recorded method joins the next one that has a method."""
    timed = [point for point in points if point.seconds]
    method = next((point.method for point in reversed(timed) if point.method), None)
    if len({point.method for point in timed}) == 1:
        return {key(method) if method else None: timed}
    groups = defaultdict(list)
    for point in reversed(timed):
        method = point.method or method
        groups[key(method) if method else None].append(point)
    return {method: group[::-1] for method, group in groups.items()}


def timings_like(points: Points, method: str | None) -> list[Point]:
    """Return the usable timings that may be compared with a timing of this method, and with each other."""
    return next((group for other, group in by_method(points).items() if same_method(other, method)), [])


def lineage(points: Points, head: Point) -> list[Point]:
    """Return the history that leads to `head`, as if each upgrade had reached all nodes at once.

    With stacks A A B A B A B, the lineage of the last B is A A B B B, and that of the last A is A A A A. But if A
    returns after only B was in use for a while, that is a rollback, and B is part of A's lineage.
    """
    end = next(index for index in reversed(range(len(points))) if points[index].id == head.id)
    return _lineage(points, _first_of_eras(points[: end + 1]), end)


def lineages(points: Points) -> Iterator[tuple[list[Point], set[int]]]:
    """Yield lineages, newest first, until every point is in one. Each comes with the ids that no newer one holds."""
    if len({point.place.stack for point in points}) == 1:
        yield list(points), {point.id for point in points}
        return
    eras = _first_of_eras(points)
    seen: set[int] = set()
    for end in reversed(range(len(points))):
        if points[end].id not in seen:
            line = _lineage(points, eras, end)
            yield line, {point.id for point in line} - seen
            seen.update(point.id for point in line)


def _lineage(points: Points, eras: list[int], end: int) -> list[Point]:
    line: list[Point] = []
    while end >= 0:
        start = eras[end]
        line += [points[index] for index in range(end, start - 1, -1) if eras[index] == start]
        end = start - 1
    return line[::-1]


def _first_of_eras(points: Points) -> list[int]:
    """Return, for each point, the index at which its stack came into use, or came back into use."""
    eras: list[int] = []
    last_use: dict[str, int] = {}
    on_node: dict[str | None, str] = {}
    for index, point in enumerate(points):
        stack, node = point.place.stack, point.place.node
        last = last_use.get(stack)
        never_left = node is not None and on_node.get(node) == stack
        eras.append(eras[last] if last is not None and (index - last <= SOLE_USE or never_left) else index)
        last_use[stack], on_node[node] = index, stack
    return eras


def heads(points: Points) -> list[Point]:
    """Return the latest point of each node that is still in use, newest first. Without node names, go by stack."""
    latest: dict[str, Point] = {}
    hosts: set[str] = set()
    for index in reversed(range(max(len(points) - RETIRED_AFTER, 0), len(points))):
        place = points[index].place
        # A node whose driver is broken is named after its host, and after its GPU again once it is repaired.
        if place.node not in hosts and (place.node or not _was_replaced(points, index)):
            latest.setdefault(place.node or place.stack, points[index])
        hosts.add(place.facts.get("host", ""))
    return list(latest.values())


def _was_replaced(points: Points, index: int) -> bool:
    """Whether the point's stack was once the only one in use, and is absent from the last SOLE_USE points."""
    stack = points[index].place.stack
    if any(point.place.stack == stack for point in points[-SOLE_USE:]):
        return False
    last = max(later for later in range(index, len(points)) if points[later].place.stack == stack)
    return sum(point.place.stack == stack for point in points[: last + 1][-SOLE_USE:]) == SOLE_USE


def leading(points: Points) -> Point:
    """Return the latest point of the newest stack that is still in use."""
    return max(heads(points), key=lambda point: point.place.born)


def is_straggler(points: Points, point: Point) -> bool:
    return point.place.born < leading(points).place.born


def can_resolve(points: Points, stack: str, since: datetime) -> bool:
    """Whether the newest point may end a problem that began on `stack` at the time `since`.

    It may if it ran on that stack or a newer one, or if that stack was rolled back.
    """
    newest = points[-1].place
    return newest.stack == stack or newest.born > since or all(head.place.stack != stack for head in heads(points))


def spell_start(points: Points, is_bad: IsBad) -> int:
    """Return the index at which the final run of bad points begins."""
    return next((index + 1 for index in reversed(range(len(points))) if not is_bad(points[index])), 0)
