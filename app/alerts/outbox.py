"""Writing messages to the outbox, in the same transaction as the change that causes them."""

import re
import unicodedata
from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session, joinedload

from app.alerts import wording
from app.alerts.events import history_of, record, refresh_note
from app.alerts.queries import WORST_CASES, get_alert
from app.alerts.rules.grouping import Group, Member
from app.alerts.rules.problems import MUCH_SLOWER, WINDOW, ProblemSnapshot
from app.alerts.snapshots import take_snapshots
from app.rules.outcomes import Outcome
from app.rules.symptoms import AlertState, Ending, Occasion
from app.storage.db.statements import database_now
from app.storage.db.tables import AbsenceRow, Alert, AlertAction, Message, ProblemRow, ResultRow, Run
from app.storage.results.history import newest_points

STALE_AFTER = timedelta(days=7)  # an alert about older results stays silent until one of its series has a recent one


def announce_group(session: Session, alert: Alert, group: Group, now: datetime, *, was_standing: bool) -> None:
    """Announce an open alert once, and again if a slowdown in it grows far beyond what was announced or triaged."""
    if alert.state is not AlertState.OPEN or alert.last_seen_at < now - STALE_AFTER:
        return
    told = {member: known for member in group.members if (known := _last_known(member, alert))}
    untold = [member for member in group.ongoing if member not in told]
    # Series join an active alert without a message, but an alert that had been resolved is announced again.
    is_new = len(untold) == len(group.ongoing) and not (told and was_standing)
    ratios = (known.level_s / m.problem.before_s for m, known in told.items() if known.level_s and m.problem.before_s)
    greatest = max(ratios, default=None)
    is_worse = any(member.has_outgrown(told[member]) for member in group.ongoing if member in told)
    is_worse = is_worse or any(greatest and member.problem.ratio >= MUCH_SLOWER * greatest for member in untold)
    if is_new or is_worse:
        if not is_new and [event.action for event in history_of(session, alert.id)[-1:]] != [AlertAction.WORSENED]:
            record(session, alert.id, AlertAction.WORSENED, None)
        take_snapshots(session, alert, Occasion.ANNOUNCED, [member.problem for member in group.ongoing])
        _write(session, alert, worse=not is_new)
    elif untold:
        take_snapshots(
            session, alert, Occasion.ANNOUNCED, [member.problem for member in untold], greatest_ratio=greatest
        )


def _last_known(member: Member, alert: Alert) -> ProblemSnapshot | None:
    """Return the last snapshot in which people were told of the problem or triaged it, or None if it is unannounced.

    An announcement still counts if the results that it named have since been deleted.
    """
    known = [each for each in member.snapshots if each.alert_id == alert.id or each in member.covering]
    if not any(each.occasion is Occasion.ANNOUNCED for each in known):
        return None
    known = [each for each in known if each.occasion is not Occasion.NOTED]
    return ([each for each in known if each in member.covering] or known)[-1]


def announce_once(session: Session, alert: Alert) -> None:
    """Announce an alert that has no series, unless it has been announced already."""
    is_due = alert.state is AlertState.OPEN and alert.last_seen_at >= database_now(session) - STALE_AFTER
    if is_due and session.scalar(select(Message.id).filter_by(alert_id=alert.id).limit(1)) is None:
        _write(session, alert)


def _write(session: Session, alert: Alert, *, worse: bool = False) -> None:
    message = Message(alert_id=alert.id, worse=worse, track=alert.track, path=f"/alerts/{alert.id}")
    compose(session, message)
    session.add(message)


def compose(session: Session, message: Message) -> None:
    """Write the message's text from the alert's current state. This is repeated for each attempt to send it."""
    assert message.alert_id
    report = get_alert(session, message.alert_id)
    _word(message, f"Worse now: {report.title}" if message.worse else report.title, wording.lines(report))


def announce_fixes(session: Session, run: Run) -> None:
    """Announce the cases that passed in this run for the first time since a known issue made them fail."""
    if Outcome.FIXED not in run.outcome_counts:
        return
    recent = ResultRow.measured_at >= database_now(session) - STALE_AFTER
    passed = select(ResultRow.series_id).filter_by(run_id=run.id, outcome=Outcome.FIXED).where(recent).distinct()
    fixed = []
    for *earlier, newest in newest_points(session, session.scalars(passed).all(), WINDOW + 1).values():
        before = {point.outcome for point in earlier}
        if (newest.run_id, newest.outcome) == (run.id, Outcome.FIXED) and Outcome.KNOWN in before:
            fixed += [] if Outcome.FIXED in before else [newest.id]
    if fixed:
        query = select(ResultRow).where(ResultRow.id.in_(sorted(fixed)[:WORST_CASES])).order_by(ResultRow.id)
        results = session.scalars(query.options(joinedload(ResultRow.series)))
        lines = [f"{len(fixed)} series passed in run {run.id}, although a known issue says that they fail:"]
        lines += [f"• {r.series.case.label} on {r.series.backend}, {r.series.device}" for r in results]
        message = Message(track=run.track, path=f"/runs/{run.id}")
        _word(message, "A known issue no longer occurs", lines)
        session.add(message)


def announce_removals(session: Session, run: Run) -> None:
    """Announce each alert that lost unfixed cases because this run's revision of the suite leaves them out."""
    if run.suite_revision is None:
        return
    ended = (ProblemRow.series_id == AbsenceRow.series_id) & (ProblemRow.ended_at == AbsenceRow.at)
    query = select(Alert, func.count()).join(ProblemRow, ProblemRow.alert_id == Alert.id).join(AbsenceRow, ended)
    query = query.where(AbsenceRow.run_id == run.id, ProblemRow.ending == Ending.REMOVED)
    for alert, count in session.execute(query.group_by(Alert.id).order_by(Alert.id)).all():
        note = f"{count} series left alert {alert.id} without a fix: revision {run.suite_revision} removed them from "
        note += f"the suite {run.suite}."
        run.notes = [*run.notes, note]
        record(session, alert.id, AlertAction.NOTED, None, note=note)
        refresh_note(session, alert)
        if alert.last_seen_at >= database_now(session) - STALE_AFTER:
            message = Message(track=run.track, path=f"/alerts/{alert.id}")
            _word(message, f"Removed from its suite, not fixed: {alert.title}", [note])
            session.add(message)


def _word(message: Message, subject: str, lines: list[str]) -> None:
    message.subject, message.body = inert(f"opwatch: {subject}"), "\n".join(map(inert, lines))


# Text that no chat or mail program takes for markup, a mention, a link or a header.
#
# Every service has its own syntax and its own escapes, so the characters that matter to any become look-alikes.


LONGEST_LINE = 400

_LOOK_ALIKES = str.maketrans("<>@&*`~|\\", "\u2039\u203a\uff20\uff06\u2217\u02cb\u223c\u2223\u29f5")
_BREAKS = (
    (re.compile(r"\]\("), "] ("),  # a Markdown link
    (re.compile(r":(?=//)"), "\u2236"),  # a bare one
    (re.compile(r"(?<=www)\.", re.IGNORECASE), "\u2024"),
    (re.compile(r"(?<![^\W_])_|_(?![^\W_])"), "\u02cd"),  # emphasis; inside a word, as in layer_norm, it is harmless
    (re.compile(r"^\s*#"), "\uff03"),  # a heading
)
_INVISIBLE = ("Cc", "Cf", "Cs", "Zl", "Zp")


def inert(line: str) -> str:
    shortened = line if len(line) <= LONGEST_LINE else line[:LONGEST_LINE] + "…"
    text = "".join(" " if unicodedata.category(c) in _INVISIBLE else c for c in shortened).translate(_LOOK_ALIKES)
    for pattern, replacement in _BREAKS:
        text = pattern.sub(replacement, text)
    return text
