"""Reading a history in which nodes and software stacks alternate. Pure functions over points, oldest first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from app.rules.environments import Difference, Facts, stack_difference
from app.rules.names import storable
from app.rules.outcomes import Outcome
from opsuite.results import Result

_LONGEST_METHOD = 200
RETIRED_AFTER = 20  # a node or stack that gave none of this many points is taken to be gone


@dataclass(frozen=True)
class Place:
    """Where a point was measured."""

    facts: Facts
    node: str | None
    stack: str
    born: datetime  # when any series first saw this stack, which tells an upgrade from a straggler


class Point(NamedTuple):
    id: int
    run_id: int
    at: datetime
    outcome: Outcome
    seconds: float  # zero unless it is a correct result's undisturbed timing
    disturbed: bool
    place: Place
    method: str | None = None  # of its timing, where that was recorded


Points = Sequence[Point]
IsBad = Callable[[Point], bool]


class Onset(NamedTuple):
    last_good: Point | None
    first_bad: Point | None  # None where the series has no more points

    @property
    def environment_change(self) -> Difference:
        if self.last_good is None or self.first_bad is None:
            return {}
        return stack_difference(self.last_good.place.facts, self.first_bad.place.facts)


def method_of(result: Result) -> str | None:
    return storable(result.timing["method"][:_LONGEST_METHOD]) or None if result.timing else None


def same_method(one: str | None, other: str | None) -> bool:
    """Whether timings of these methods may be compared. One that was not recorded is compared with any."""
    return one == other or not one or not other


def timings_like(points: Points, method: str | None) -> list[Point]:
    """The usable timings that may be compared with one of this method, and with each other."""
    timed = [point for point in points if point.seconds]
    method = method or next((point.method for point in reversed(timed) if point.method), None)
    return [point for point in timed if same_method(point.method, method)]


def lineage(points: Points, head: Point) -> list[Point]:
    """The history of `head` as if each upgrade had reached all nodes at once.

    With stacks A A B A B A B, that of the last B is A A B B B, and that of the last A is A A A A.
    """
    first_use = {point.place.stack: index for index, point in reversed(list(enumerate(points)))}
    line: list[Point] = []
    end = next(index for index in reversed(range(len(points))) if points[index].id == head.id)
    while end >= 0:
        stack = points[end].place.stack
        start = first_use[stack]
        line += [point for point in reversed(points[start : end + 1]) if point.place.stack == stack]
        end = start - 1
    return line[::-1]


def heads(points: Points) -> list[Point]:
    """The last word of each node that is still in use, newest first. Without node names, that of each stack."""
    latest: dict[str, Point] = {}
    hosts: set[str] = set()
    for point in reversed(points[-RETIRED_AFTER:]):
        # A node without its driver knows only its host's name, and goes by its GPU's again once it is mended.
        if point.place.node not in hosts:
            latest.setdefault(point.place.node or point.place.stack, point)
        hosts.add(point.place.facts.get("host", ""))
    return list(latest.values())


def leading(points: Points) -> Point:
    """The last word of the newest stack that is still in use."""
    return max(heads(points), key=lambda point: point.place.born)


def is_straggler(points: Points, point: Point) -> bool:
    return point.place.born < leading(points).place.born


def speaks_for(points: Points, stack: str, since: datetime) -> bool:
    """Whether the newest point can end a spell that began on `stack`: as that stack, a later one, or a rollback."""
    newest = points[-1].place
    return newest.stack == stack or newest.born > since or all(head.place.stack != stack for head in heads(points))


def standing_bad(points: Points, is_bad: IsBad) -> Point | None:
    """The newest bad point that no later one, on the same stack or a newer, has made good."""
    for head in filter(is_bad, heads(points)):
        later = points[points.index(head) + 1 :]
        if not any(point.place.born >= head.place.born and not is_bad(point) for point in later):
            return head
    return None


def spell_start(points: Points, is_bad: IsBad) -> int:
    """The index from which all points are bad."""
    return next((index + 1 for index in reversed(range(len(points))) if not is_bad(points[index])), 0)
