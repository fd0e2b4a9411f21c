"""What the judges are given, and what they answer with."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from app.db.tables import Alert, AlertKind, AlertMember, Symptom
from app.detection import Baseline
from app.rules.history import IsBad, Point, Points, is_straggler, leading, same_method, speaks_for, standing_bad
from app.rules.onsets import Onset, is_wrong
from app.rules.outcomes import NOT_RUN
from app.rules.outputs import OutputChange, output_change
from app.rules.verdicts import ALERTS, Policy

OUTPUT_SYMPTOMS = {
    OutputChange.OUTPUT_CHANGED: Symptom.OUTPUT_CHANGED,
    OutputChange.NO_LONGER_DETERMINISTIC: Symptom.NONDETERMINISTIC,
}


@dataclass
class Subject:
    """A series under judgement."""

    id: int
    case_id: str
    op: str
    backend: str
    variant: str
    device: str
    on_cpu: bool
    track: str
    run_id: int  # the run that is being judged
    is_imported: bool = False  # whether that run is an import
    is_watched: bool = False  # for changes of its output
    fresh: int = 0  # how many of its points are new
    policy: Policy = ALERTS
    points: list[Point] = field(default_factory=list)  # the newest few
    spells: list[AlertMember] = field(default_factory=list)  # past and present

    def ongoing(self, *symptoms: Symptom) -> Iterator[AlertMember]:
        return (spell for spell in self.spells if spell.symptom in symptoms and spell.recovered_at is None)

    def past(self, *symptoms: Symptom, method: str | None = None) -> list[AlertMember]:
        """The spells that are over, without those that were withdrawn."""
        over = (s for s in self.spells if s.symptom in symptoms and s.recovered_at and s.recovered_at > s.since)
        return [spell for spell in over if same_method(spell.timing_method, method)]

    def slow_spells(self, method: str | None) -> list[AlertMember]:
        """The ongoing ones of this timing method. Each rose from the level of the one before it."""
        alike = (spell for spell in self.ongoing(Symptom.SLOWER) if same_method(spell.timing_method, method))
        return sorted(alike, key=lambda spell: spell.since)

    @cached_property
    def sound_points(self) -> list[Point]:
        return self.without_faulty_nodes(self.points)

    def without_faulty_nodes(self, points: Points) -> list[Point]:
        faults = [spell for spell in self.spells if spell.symptom is Symptom.FAULTY_NODE]
        return [p for p in points if not any(p.place.node == spell.node and is_during(spell, p) for spell in faults)]

    def without_past_spells(self, points: Points, symptom: Symptom, method: str | None = None) -> list[Point]:
        """A spell that is over is cut out, so that it is not found again, nor taken for the start of the next."""
        past = self.past(symptom, method=method)
        return [point for point in points if not any(is_during(spell, point) for spell in past)]

    def without_mended_spells(self, points: Points, symptom: Symptom, head: Point) -> list[Point]:
        """Without the spells that a good point has ended before `head`, though on a stack that was rolled back to."""
        times = {point.at for point in points if point.at <= head.at}
        mended = [spell for spell in self.past(symptom) if spell.recovered_at in times]
        return [point for point in points if not any(is_during(spell, point) for spell in mended)]

    def unreported(self, points: Points, symptom: Symptom, is_bad: IsBad) -> Point | None:
        """The bad point that stands, unless an earlier alert has dealt with it."""
        head = standing_bad(points, is_bad)
        if head is None or self.is_old_news(points, head, symptom):
            return None
        is_over = head is not self.points[-1] and any(is_during(spell, head) for spell in self.past(symptom))
        return None if is_over else head

    def is_old_news(self, points: Points, point: Point, symptom: Symptom) -> bool:
        """Whether this is a node that still waits for the upgrade which ended an earlier spell."""
        reported = any(spell.stack == point.place.stack for spell in (*self.past(symptom), *self.ongoing(symptom)))
        return reported and is_straggler(points, point)


@dataclass(frozen=True)
class Slowdown:
    before_s: float
    after_s: float
    baseline: Baseline | None  # what re-measurements are held against, if they can tell
    method: str | None
    drifts: bool = False
    own_cause: bool = False  # a change of software goes with it, so it is no part of an earlier slowdown

    @property
    def ratio(self) -> float:
        return self.after_s / self.before_s


@dataclass(frozen=True)
class Absence:
    first_run_id: int
    last_seen_at: datetime


@dataclass(frozen=True)
class Finding:
    """One series' trouble, before it joins an alert."""

    symptom: Symptom
    subject: Subject
    point: Point  # the newest that shows it
    onsets: list[Onset]  # where it may have begun, the likeliest first
    slowdown: Slowdown | None = None
    proven: bool = True  # False if only re-measurements can tell it from noise
    remeasured_id: int | None = None  # the result that was re-measured
    former: Alert | None = None  # the alert that held it until its onset moved
    absence: Absence | None = None  # of a case that vanished, which has no point to show it

    @property
    def run_id(self) -> int:
        return self.absence.first_run_id if self.absence else self.subject.run_id

    @property
    def urgency(self) -> tuple[bool, float]:
        """Sorts wrong results first, then the greatest slowdowns."""
        return (True, -self.slowdown.ratio) if self.slowdown else (False, 0)


def shows(spell: AlertMember, point: Point) -> bool:
    """Whether the point has the spell's symptom."""
    if spell.symptom.kind is AlertKind.NODE and point.place.node != spell.node:
        return False
    if spell.before_s and spell.after_s:
        slow_limit = min(spell.before_s * ALERTS.limit(), (spell.before_s + spell.after_s) / 2)
        return point.seconds > slow_limit and same_method(point.method, spell.timing_method)
    if spell.symptom.kind is AlertKind.OUTPUT:
        change = output_change(spell.before_bits, point.bits)
        return change is not None and OUTPUT_SYMPTOMS[change] is spell.symptom
    if spell.symptom is Symptom.NOT_RUN:
        return point.outcome in NOT_RUN
    return point.disturbed if spell.symptom is Symptom.DISTURBED_NODE else is_wrong(point)


def is_during(spell: AlertMember, point: Point) -> bool:
    return spell.since <= point.at and (spell.recovered_at is None or point.at < spell.recovered_at)


def is_after_onset(spell: AlertMember, point: Point) -> bool:
    return (point.at, point.id) > (spell.since, spell.first_bad_id or spell.last_good_id or 0)


def has_ended(spell: AlertMember, points: Points, is_bad: IsBad) -> bool:
    """A good result from an old stack ends nothing while the stack that went bad, or a bad newer one, is in use."""
    if not points or not is_after_onset(spell, points[-1]):
        return False
    return not is_bad(points[-1]) and not is_bad(leading(points)) and speaks_for(points, spell.stack, spell.since)
