"""What the judges are given, and what they answer with."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from app.db.tables import Alert, AlertMember, Symptom
from app.detection import Baseline
from app.rules.history import IsBad, Onset, Point, Points, is_straggler, leading, speaks_for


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
    fresh: int  # how many points the run added
    points: list[Point] = field(default_factory=list)  # the newest few
    spells: list[AlertMember] = field(default_factory=list)  # past and present
    in_doubt: list[AlertMember] = field(default_factory=list)  # spells set aside, to be found anew after a back-fill

    def ongoing(self, *symptoms: Symptom) -> Iterator[AlertMember]:
        return (spell for spell in self.spells if spell.symptom in symptoms and spell.recovered_at is None)

    @cached_property
    def sound_points(self) -> list[Point]:
        return self.without_faulty_nodes(self.points)

    def without_faulty_nodes(self, points: Points) -> list[Point]:
        faults = [spell for spell in self.spells if spell.symptom is Symptom.FAULTY_NODE]
        return [p for p in points if not any(p.place.node == spell.node and is_during(spell, p) for spell in faults)]

    def without_past_spells(self, points: Points, symptom: Symptom) -> list[Point]:
        """A spell that is over is cut out, so that it is not found again, nor taken for the start of the next."""
        past = [spell for spell in self.spells if spell.symptom is symptom and spell.recovered_at]
        return [point for point in points if not any(is_during(spell, point) for spell in past)]

    def is_old_news(self, points: Points, point: Point, symptom: Symptom) -> bool:
        """Whether this is a node that still waits for the upgrade which ended an earlier spell."""
        reported = any(spell.symptom is symptom and spell.stack == point.place.stack for spell in self.spells)
        return reported and is_straggler(points, point)


@dataclass(frozen=True)
class Slowdown:
    before_s: float
    after_s: float
    baseline: Baseline  # what re-measurements are held against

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
    former: Alert | None = None  # the alert that held it until a back-fill moved its onset
    absence: Absence | None = None  # of a case that vanished, which has no point to show it

    @property
    def urgency(self) -> tuple[bool, float]:
        """Sorts wrong results first, then the greatest slowdowns."""
        return (True, -self.slowdown.ratio) if self.slowdown else (False, 0)


def is_during(spell: AlertMember, point: Point) -> bool:
    return spell.since <= point.at and (spell.recovered_at is None or point.at < spell.recovered_at)


def is_after_onset(spell: AlertMember, point: Point) -> bool:
    return (point.at, point.id) > (spell.since, spell.first_bad_id or spell.last_good_id or 0)


def has_ended(spell: AlertMember, points: Points, is_bad: IsBad) -> bool:
    """A good result from an old stack ends nothing while the stack that went bad, or a bad newer one, is in use."""
    if not points or not is_after_onset(spell, points[-1]):
        return False
    return not is_bad(points[-1]) and not is_bad(leading(points)) and speaks_for(points, spell.stack, spell.since)
