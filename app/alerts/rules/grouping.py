"""Which alerts stand, and in what state: one pure function over a track's problems and the snapshots of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from app.alerts.rules.problems import MUCH_SLOWER, ProblemSnapshot, SeriesProblem
from app.rules.onsets import upgrade_in
from app.rules.symptoms import AlertKind, AlertState, Occasion, Symptom

ONE_NIGHT = timedelta(hours=12)


@dataclass(eq=False, slots=True)
class Member:
    """A reported problem, with the facts about its series and results that grouping needs."""

    id: int
    problem: SeriesProblem
    name: tuple[str, ...]  # a sort key that orders series the same way in every database
    backend: str
    device: str
    good_at: datetime | None
    bad_run_id: int | None
    snapshots: Sequence[ProblemSnapshot] = ()  # all the snapshots of its series, oldest first
    covering: list[ProblemSnapshot] = field(
        default_factory=list
    )  # the snapshots whose results are part of this problem

    @property
    def triage(self) -> ProblemSnapshot | None:
        return next((each for each in reversed(self.covering) if each.occasion is Occasion.TRIAGED), None)

    @property
    def former_alert_id(self) -> int | None:
        """The alert that the problem was last in, or None if people only saw a very different slowdown there."""
        problem = self.problem
        seen = [each for each in self.snapshots if each.alert_id == problem.alert_id]
        if not (seen and problem.level_s and seen[-1].level_s) or any(each in self.covering for each in seen):
            return problem.alert_id
        low, high = sorted((problem.level_s, seen[-1].level_s))
        return problem.alert_id if high < MUCH_SLOWER * low else None

    def has_outgrown(self, snapshot: ProblemSnapshot) -> bool:
        level = self.problem.level_s
        return bool(level and snapshot.level_s and level >= MUCH_SLOWER * snapshot.level_s)


@dataclass(eq=False)
class Group:
    """The problems of one alert. The first is the one that opened it."""

    members: list[Member]
    ended_at: datetime | None  # None while any of them goes on

    @property
    def ongoing(self) -> list[Member]:
        return [member for member in self.members if member.problem.ending is None]

    @property
    def triage(self) -> ProblemSnapshot | None:
        return max(filter(None, (member.triage for member in self.members)), default=None)

    @property
    def is_worse_than_triaged(self) -> bool:
        return any(member.triage and member.has_outgrown(member.triage) for member in self.ongoing)

    @property
    def state(self) -> AlertState:
        if self.ended_at:
            return AlertState.RESOLVED
        triage = self.triage
        return triage.state if triage and not self.is_worse_than_triaged else AlertState.OPEN


def group_problems(members: Iterable[Member]) -> list[Group]:
    """Group problems into alerts, in the order in which those opened.

    A problem joins the first group that was active when the problem was reported and that has the same cause.
    """
    groups: list[Group] = []
    standing: dict[object, list[Group]] = defaultdict(list)
    for member in sorted(_with_snapshots(list(members)), key=_order):
        problem, alike = member.problem, standing[_scope(member)]
        assert problem.reported_at
        ended_at = problem.last_seen_at if problem.ending else None
        in_time = (group for group in alike if group.ended_at is None or group.ended_at >= problem.reported_at)
        if group := next((group for group in in_time if _explains(group.members[0], member)), None):
            group.members.append(member)
            group.ended_at = group.ended_at and ended_at and max(group.ended_at, ended_at)
        else:
            groups.append(Group([member], ended_at))
            alike.append(groups[-1])
    return groups


def _with_snapshots(members: list[Member]) -> list[Member]:
    by_series: dict[int, dict[SeriesProblem, Member]] = defaultdict(dict)
    for member in members:
        if member.snapshots:
            by_series[member.problem.series_id][member.problem] = member
    for own in by_series.values():
        for snapshot in next(iter(own.values())).snapshots:
            for problem in snapshot.covered(own):
                own[problem].covering.append(snapshot)
    return members


def _order(member: Member) -> tuple[object, ...]:
    """Return a sort key. Within a day, problems with a certain onset come first, and the rest are matched to them."""
    problem = member.problem
    assert problem.reported_at
    return problem.reported_at.date(), bool(problem.doubt_from), problem.reported_at, problem.since, member.name


def _scope(member: Member) -> object:
    """Return a key that problems must share to be grouped.

    Triage covers only the series that the alert had then, but that of a node alert covers all series on the node.
    """
    symptom, triage = member.problem.symptom, member.triage
    if symptom.kind is AlertKind.NODE:
        return symptom, member.device if symptom is Symptom.SLOW_NODE else member.problem.node
    return symptom, triage and triage.alert_id


def _explains(first: Member, member: Member) -> bool:
    """Whether two problems have one cause: the same software change, or else the same backend, device and onset."""
    ours, theirs = first.problem, member.problem
    # A series that missed the first slow run joins, if it has had no normal run since.
    if ours.symptom is Symptom.SLOW_NODE:
        return member.good_at is not None and member.good_at < ours.since
    if ours.symptom.kind is AlertKind.NODE or (
        ours.environment_change and ours.environment_change == theirs.environment_change
    ):
        return True
    if (first.backend, first.device) != (member.backend, member.device):
        return False
    is_alike = ours.environment_change == theirs.environment_change
    if not (first.good_at and member.good_at and ours.first_bad_id and theirs.first_bad_id):
        return is_alike and first.bad_run_id == member.bad_run_id
    # One import can hold years of timings, with many unrelated slowdowns.
    is_close = ours.symptom.kind is not AlertKind.PERFORMANCE or abs(ours.since - theirs.since) < ONE_NIGHT
    if is_alike and first.bad_run_id == member.bad_run_id and is_close:
        return True
    middle = first.good_at + (ours.since - first.good_at) / 2
    if theirs.doubt_from and theirs.doubt_until and not upgrade_in(theirs.environment_change):
        return theirs.doubt_from < middle <= theirs.doubt_until
    return is_alike and member.good_at < middle <= theirs.since
