"""Judging whether a watched series gives another output, or a varying one, though it is still right."""

from app.alerts.findings import OUTPUT_SYMPTOMS, Finding, Subject, has_ended, shows
from app.db.tables import AlertMember, AlertState, Symptom
from app.rules.history import Points
from app.rules.onsets import OutputEvent, is_steady, output_changes
from app.rules.outputs import OutputChange


def mark_recoveries(subject: Subject) -> None:
    for spell in subject.ongoing(*OUTPUT_SYMPTOMS.values()):
        points = [point for point in subject.sound_points if point.bits]
        for event in output_changes(points):  # an old file may show that it began earlier
            ends = (event.before.id == spell.last_good_id, event.after.id == spell.first_bad_id)
            if any(ends) and OUTPUT_SYMPTOMS[event.change] is spell.symptom:
                spell.begin_at(event.onset)
        if _has_recovered(spell, points):
            spell.recovered_at = points[-1].at


def find(subject: Subject) -> list[Finding]:
    """The first change of each kind that is new, and that has not been undone."""
    if not (subject.is_watched and subject.fresh):
        return []
    points = [point for point in subject.sound_points if point.bits]
    fresh = {point.id for point in subject.points[-subject.fresh :]}
    standing: list[OutputEvent] = []
    for event in output_changes(points):
        if event.after.id in fresh and _is_news(subject, points, event):
            undone = next((at for at, old in enumerate(standing) if old.before.bits == event.after.bits), None)
            standing = [*standing, event] if undone is None else standing[:undone]
    first = {event.change: event for event in reversed(standing)}
    return [Finding(OUTPUT_SYMPTOMS[change], subject, event.after, [event.onset]) for change, event in first.items()]


def _has_recovered(spell: AlertMember, points: Points) -> bool:
    if not has_ended(spell, points, lambda point: shows(spell, point)):
        return False
    return points[-1].bits == spell.before_bits if spell.symptom is Symptom.OUTPUT_CHANGED else is_steady(points)


def _is_news(subject: Subject, points: Points, event: OutputEvent) -> bool:
    after, symptom = event.after, OUTPUT_SYMPTOMS[event.change]
    for spell in subject.spells:
        if spell.symptom is symptom and spell.recovered_at != spell.since:
            # An alert stands for later changes too, and for the way back, until its output is accepted as the new one.
            covers = spell.recovered_at is None or after.at <= spell.recovered_at
            if after.id == spell.first_bad_id or (covers and spell.alert.state is not AlertState.ACCEPTED):
                return False
    if event.change is OutputChange.NO_LONGER_DETERMINISTIC:
        return not is_steady(points)
    # An autotuner, or a fleet of unlike nodes, moves back and forth between a few outputs on one stack.
    earlier = points[: points.index(event.before)]
    return not any((point.bits, point.place.stack) == (after.bits, after.place.stack) for point in earlier) or (
        event.before.place.stack != after.place.stack
    )
