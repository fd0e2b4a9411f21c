"""A series' problems, the history that they are derived from, and the snapshots that people and messages leave."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from app.rules.comparable import Point, Points, in_measure, same_method
from app.rules.environments import Difference
from app.rules.measures import RISES, RULES, is_exact, measure_of
from app.rules.onsets import Onset
from app.rules.outcomes import Outcome
from app.rules.symptoms import AlertState, Ending, Flag, Occasion, Symptom
from app.rules.verdicts import ALERTS, Policy
from opsuite.measures import Measure

WINDOW = 30  # earlier points that a verdict reads; only a possible slowdown or a distant onset needs more
MUCH_SLOWER = 1.25  # a major slowdown, and how much one must grow to be news again


@dataclass(eq=False, slots=True)
class SeriesProblem:
    """A period in which one series showed one symptom. Its dates are those of measurements."""

    series_id: int
    symptom: Symptom
    stack: str
    node: str | None
    since: datetime
    found_at: datetime
    last_seen_at: datetime  # the date of the last result or absence that was judged while it was open
    last_good_id: int | None = None
    first_bad_id: int | None = None
    environment_change: Difference = field(default_factory=dict)
    doubt_from: datetime | None = None  # with noisy timings, it may have begun anywhere between these two dates
    doubt_until: datetime | None = None
    outcome: Outcome | None = None  # of its first bad result
    before_bits: str | None = None
    reported_at: datetime | None = None  # None while it is unconfirmed, and if it ended within the run that found it
    run_id: int | None = None  # the run that reported it
    evidence_id: int | None = None  # the result that was measured again
    timing_method: str | None = None
    before_s: float | None = None  # the levels are in seconds, or in the unit of their symptom's measure
    after_s: float | None = None  # the current time
    level_s: float | None = None  # the level that has held; only a rise above this is reported again
    back_s: float | None = None  # a timing below this is back at the old level
    drifts: bool = False
    ending: Ending | None = None
    ended_at: datetime | None = None
    ended_id: int | None = None  # the first result that is no part of it
    alert_id: int | None = None

    @property
    def ratio(self) -> float:
        """The level that a slowdown has held, divided by the level before it."""
        return self.level_s / self.before_s if self.level_s and self.before_s else 1.0

    def begin_at(self, onset: Onset) -> None:
        good, bad = onset
        self.last_good_id, self.first_bad_id = onset.ids
        self.environment_change, self.before_bits = onset.environment_change, good.bits if good else None
        if bad:
            self.stack, self.since, self.outcome = bad.place.stack, bad.at, bad.outcome

    def spans(self, point: Point) -> bool:
        if (point.at, point.id) < (self.since, self.first_bad_id or 0):
            return False
        return self.ended_at is None or (point.at, point.id) < (self.ended_at, self.ended_id or point.id + 1)


class SeriesInfo(NamedTuple):
    id: int
    case_id: str
    op: str
    backend: str
    variant: str
    device: str
    track: str
    on_cpu: bool


class Absence(NamedTuple):
    """A time at which a series was missing, or stopped being expected. Without an `ending`, its case has vanished."""

    at: datetime
    ending: Ending | None
    run_id: int | None


class ProblemSnapshot(NamedTuple):
    """A problem as it was when a person acted on its alert, or when a message announced it."""

    id: int
    alert_id: int
    occasion: Occasion
    state: AlertState
    symptom: Symptom
    timing_method: str | None
    level_s: float | None
    first_id: int | None  # the first bad result then
    last_id: int  # the id of the newest result that had arrived
    first_at: datetime | None  # the date range of the results that it showed and that still count
    last_at: datetime | None

    def precedes(self, point: Point) -> bool:
        return self.last_at is not None and (self.last_at, self.last_id) < (point.at, point.id)

    def covered(self, problems: Iterable[SeriesProblem]) -> list[SeriesProblem]:
        """Return the problems that this snapshot's results belong to.

        A later problem that is stacked on top of a covered one is not covered.
        """
        first, last = self.first_at, self.last_at
        if first is None or last is None:
            return []
        alike = (p for p in problems if p.symptom is self.symptom and p.since <= last)
        found: list[SeriesProblem] = []
        for problem in sorted(alike, key=lambda problem: (problem.since, problem.found_at)):
            is_timed_alike = same_method(problem.timing_method, self.timing_method)
            if not is_timed_alike or (problem.ended_at and problem.ended_at < first):
                continue
            is_same = problem.first_bad_id == self.first_id and problem.found_at <= last
            if not found or is_same or found[-1].since < problem.since <= first:
                found = [problem]
            elif found[-1].ended_at and found[-1].ended_at <= problem.found_at and problem.last_seen_at >= first:
                found.append(problem)
        return found


@dataclass(frozen=True)
class Runs:
    """What the rules need to know of the runs that some histories' points came from."""

    imported: frozenset[int] = frozenset()
    of_several_backends: frozenset[int] = frozenset()
    # (run id, node, is a slowdown), wherever all such re-measurements blamed the node.
    blamed_nodes: frozenset[tuple[int, str | None, bool]] = frozenset()
    ending: int | None = None  # the run that is about to end, and can still be measured again


@dataclass(slots=True)
class History:
    """All that one series' problems depend on, from the moment `since` on."""

    series_id: int
    since: datetime
    points: list[Point]  # from `since` on, after WINDOW or more earlier ones
    is_whole: bool = True  # whether there are no still earlier points
    has_first_timing: bool = True  # whether there are no still earlier timings
    measure: Measure = Measure.TIME  # the measure that the points' `seconds` and the problems' levels are in
    moving: Collection[Measure] = tuple(RISES)  # the measures that may have risen; a cheap test has ruled out the rest
    is_default_plan: bool = True
    earlier: Sequence[SeriesProblem] = ()  # the problems as they were just before `since`
    absences: Sequence[Absence] = ()  # from `since` on
    snapshots: Sequence[ProblemSnapshot] = ()  # oldest first
    flags: Mapping[int, set[Flag]] = field(default_factory=dict)  # by result
    remeasurements: Mapping[int, Points] = field(default_factory=dict)  # by result
    watches: Sequence[range] = ()  # the ids of the results whose output is watched
    runs: Runs = field(default_factory=Runs)
    import_policy: Policy = ALERTS
    worker_policy: Policy = ALERTS

    @property
    def rise(self) -> Symptom:
        return RISES[self.measure]

    def of(self, measure: Measure) -> "History":
        """Return the history of one measure. Outcomes, re-measurements and flags belong only to that of the time."""
        earlier = [problem for problem in self.earlier if measure_of(problem.symptom) is measure]
        if measure is Measure.TIME:
            return self if len(earlier) == len(self.earlier) else replace(self, earlier=earlier)
        points = [point for point in self.points if is_exact(measure) or not self.has_flag(point, Flag.SLOW_RUN)]
        policy = RULES[measure].policy
        return History(
            self.series_id,
            self.since,
            in_measure(points, measure),
            has_first_timing=self.has_first_timing,
            measure=measure,
            moving=self.moving,
            earlier=earlier,
            absences=[absence for absence in self.absences if absence.ending],
            snapshots=self.snapshots,
            import_policy=policy,
            worker_policy=policy,
        )

    def policy_at(self, point: Point) -> Policy:
        return self.import_policy if point.run_id in self.runs.imported else self.worker_policy

    def has_flag(self, point: Point, flag: Flag) -> bool:
        return flag in self.flags.get(point.id, ())


class Suspect(NamedTuple):
    """A result of the run that is ending, which re-measurements could confirm or refute."""

    series_id: int
    point: Point
    last_good: Point | None
    ratio: float | None = None  # of a slowdown

    @property
    def urgency(self) -> tuple[bool, float]:
        """A sort key that puts wrong results first, and then the greatest slowdowns."""
        return (True, -self.ratio) if self.ratio else (False, 0)


class NeedsMoreHistory(Exception):
    """A problem began before the points that were loaded."""


class Ledger:
    """A series' problems so far, while its history is judged one point at a time."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.problems = [replace(problem) for problem in history.earlier]
        self.suspects: list[Suspect] = []
        self.revision = 0  # counts the changes to which points belong to the kernel's normal history

    def ongoing(self, *symptoms: Symptom) -> list[SeriesProblem]:
        return [problem for problem in self.problems if problem.ending is None and problem.symptom in symptoms]

    def open(self, symptom: Symptom, point: Point, onset: Onset, *, reported: bool = True) -> SeriesProblem:
        place = point.place
        problem = SeriesProblem(self.history.series_id, symptom, place.stack, place.node, point.at, point.at, point.at)
        problem.begin_at(onset)
        self.problems.append(problem)
        if reported:
            self.report(problem, point, symptom)
        return problem

    def report(self, problem: SeriesProblem, point: Point, symptom: Symptom) -> None:
        problem.symptom, problem.reported_at, problem.run_id = symptom, point.at, point.run_id
        problem.node = point.place.node
        problem.evidence_id = point.id if point.id in self.history.remeasurements else None
        self.revision += symptom is Symptom.FAULTY_NODE

    def end(
        self, problem: SeriesProblem, ending: Ending, now: Point | Absence, first_after: Point | None = None
    ) -> None:
        """End the problem.

        `now` shows that it is over, and `first_after` is its first good point, if that is earlier.
        """
        end = first_after or now
        problem.ending, problem.ended_at, problem.last_seen_at = ending, end.at, now.at
        problem.ended_id = end.id if isinstance(end, Point) else None
        if problem.run_id == now.run_id:
            problem.reported_at = None  # it began and ended within one run, so it needs no alert
        self.revision += 1

    def suspect(self, point: Point, onset: Onset, ratio: float | None = None) -> None:
        if point.run_id == self.history.runs.ending:
            self.suspects.append(Suspect(self.history.series_id, point, onset.last_good, ratio))

    def acceptance(self, problem: SeriesProblem, point: Point) -> ProblemSnapshot | None:
        """Return the snapshot of the problem's acceptance, if it was accepted when this point arrived."""
        for snapshot in reversed(self.history.snapshots):
            is_triage = snapshot.occasion is Occasion.TRIAGED and snapshot.precedes(point)
            if is_triage and problem in snapshot.covered(self.problems):
                return snapshot if snapshot.state is AlertState.ACCEPTED else None
        return None

    def without_faulty_nodes(self, points: Points) -> Points:
        faults = [problem for problem in self.problems if problem.symptom is Symptom.FAULTY_NODE]
        if not faults:
            return points
        return [p for p in points if not any(p.place.node == fault.node and fault.spans(p) for fault in faults)]

    def without_past_problems(self, points: Points, *symptoms: Symptom, method: str | None = None) -> Points:
        """Remove the points of ended problems, so that none is found again or mistaken for the start of the next."""
        over = [
            problem
            for problem in self.problems
            if problem.symptom in symptoms
            and problem.ending not in (None, Ending.SUPERSEDED)
            and same_method(problem.timing_method, method)
        ]
        return [point for point in points if not any(problem.spans(point) for problem in over)] if over else points
