"""The word, sign and colour of each outcome and run. Green is for what was checked and passed, and nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from app.rules.outcomes import CORRECT, WRONG, Outcome
from app.rules.outputs import OutputChange
from app.rules.symptoms import AlertState
from app.rules.verdicts import PairVerdict
from app.storage.db.tables import Run, RunState, Severity
from app.storage.fleet import WorkerState
from app.storage.results.search import Standing


@dataclass(frozen=True)
class StatusStyle:
    word: str
    sign: str
    tone: Literal["good", "bad", "warn", "info", "idle"]


OUTCOMES = {
    Outcome.FAIL: StatusStyle("fail", "✕", "bad"),
    Outcome.ERROR: StatusStyle("error", "✕", "bad"),
    Outcome.CRASH: StatusStyle("crash", "✕", "bad"),
    Outcome.TIMEOUT: StatusStyle("timeout", "✕", "bad"),
    Outcome.KNOWN: StatusStyle("known", "!", "warn"),
    Outcome.SKIPPED: StatusStyle("skipped", "⊘", "idle"),
    Outcome.UNSUPPORTED: StatusStyle("unsupported", "⊘", "idle"),
    Outcome.TIMED: StatusStyle("timed only", "○", "info"),
    Outcome.FIXED: StatusStyle("fixed", "✓", "good"),
    Outcome.PASS: StatusStyle("pass", "✓", "good"),
}
SEVERITIES = {
    Severity.CRITICAL: StatusStyle("critical", "✕", "bad"),
    Severity.MAJOR: StatusStyle("major", "!", "warn"),
    Severity.MINOR: StatusStyle("minor", "○", "info"),
}
ALERT_STATES = {
    AlertState.OPEN: StatusStyle("open", "●", "bad"),
    AlertState.ACKNOWLEDGED: StatusStyle("acknowledged", "◐", "info"),
    AlertState.ACCEPTED: StatusStyle("accepted", "○", "idle"),
    AlertState.RESOLVED: StatusStyle("resolved", "✓", "idle"),
}
STANDINGS = {
    Standing.FAILING: StatusStyle("failing", "✕", "bad"),
    Standing.SLOWER: StatusStyle("slower", "▲", "warn"),
    Standing.KNOWN: StatusStyle("known", "!", "warn"),
    Standing.NOT_RUN: StatusStyle("not run", "⊘", "idle"),
    Standing.TIMED: StatusStyle("timed only", "○", "info"),
    Standing.PASSING: StatusStyle("passing", "✓", "good"),
}
VERDICTS = {
    PairVerdict.NEWLY_FAILING: StatusStyle("newly failing", "✕", "bad"),
    PairVerdict.SLOWER: StatusStyle("slower", "▲", "warn"),
    PairVerdict.MORE_MEMORY: StatusStyle("more memory", "▲", "warn"),
    PairVerdict.LOOSENED: StatusStyle("loosened bound", "!", "warn"),
    PairVerdict.STILL_FAILING: StatusStyle("still failing", "✕", "bad"),
    PairVerdict.ONLY_BASE: StatusStyle("only in base", "⊘", "idle"),
    PairVerdict.FIXED: StatusStyle("fixed", "✓", "good"),
    PairVerdict.FASTER: StatusStyle("faster", "▼", "info"),
    PairVerdict.ONLY_HEAD: StatusStyle("only in head", "+", "idle"),
    PairVerdict.NOT_COMPARED: StatusStyle("not compared", "?", "idle"),
    PairVerdict.WITHIN_NOISE: StatusStyle("within noise", "≈", "idle"),
}
OUTPUT_CHANGES = {
    OutputChange.NO_LONGER_DETERMINISTIC: StatusStyle("no longer deterministic", "≉", "warn"),
    OutputChange.OUTPUT_CHANGED: StatusStyle("output changed", "≠", "info"),
}
WORKER_STATES = {
    WorkerState.OFFLINE: StatusStyle("offline", "✕", "bad"),
    WorkerState.DRAINED: StatusStyle("drained", "⊘", "warn"),
    WorkerState.WAITING: StatusStyle("waiting", "!", "warn"),
    WorkerState.WORKING: StatusStyle("working", "▶", "info"),
    WorkerState.IDLE: StatusStyle("idle", "○", "idle"),
}
STILL_FAILS = {
    True: StatusStyle("still fails", "✕", "bad"),
    False: StatusStyle("passes now", "✓", "good"),
    None: StatusStyle("not checked", "?", "idle"),
}
PAUSED = StatusStyle("paused", "‖", "warn")
MISSED = StatusStyle("missed", "!", "bad")
EXCLUDED = StatusStyle("excluded", "⊘", "idle")
DISTURBED = StatusStyle("disturbed", "△", "warn")


def tally(counts: Mapping[str, int]) -> list[tuple[Outcome, int]]:
    """The outcomes that occur, worst first."""
    return [(outcome, counts[outcome]) for outcome in Outcome if counts.get(outcome)]


def verdict(run: Run) -> StatusStyle:
    seen = {outcome for outcome, _ in tally(run.outcome_counts)}
    if not run.state.ended:
        return StatusStyle(run.state, "…", "info")
    if run.state is RunState.CANCELLED:
        return StatusStyle("cancelled", "⊘", "idle")
    if run.state is RunState.FAILED:
        return StatusStyle("not completed", "✕", "bad")
    if seen.intersection(WRONG):
        return StatusStyle("went wrong", "✕", "bad")
    if Outcome.KNOWN in seen:
        return StatusStyle("known issues", "!", "warn")
    if Outcome.TIMED in seen:
        return StatusStyle("partly checked" if seen.intersection(CORRECT) else "timed only", "○", "info")
    if not seen.intersection(CORRECT):
        return StatusStyle("nothing ran", "!", "warn")
    return StatusStyle("partly skipped", "!", "warn") if Outcome.SKIPPED in seen else StatusStyle("passed", "✓", "good")


def severity(level: Severity, state: AlertState) -> StatusStyle:
    """An alert that is over keeps its word but loses its colour, so that a list shows what still needs attention."""
    return SEVERITIES[level] if state.active else replace(SEVERITIES[level], tone="idle")


def open_alerts(gravest: Severity | None, count: int) -> StatusStyle:
    tone = SEVERITIES[gravest].tone if gravest else "idle"
    return StatusStyle("open alert" if count == 1 else "open alerts", "●", tone)


def went_wrong(run: Run) -> int:
    return sum(run.outcome_counts.get(outcome, 0) for outcome in WRONG)


def words(styles: Mapping[str, StatusStyle]) -> dict[str, str]:
    return {name: style.word for name, style in styles.items()}
