"""The word, sign and colour of each outcome and run. Green is for what was checked and passed, and nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from app.compare import Verdict
from app.db.tables import AlertState, Run, RunState, Severity
from app.exports.search import Standing
from app.fleet import WorkerState
from app.results.outcome import CORRECT, WRONG, Outcome


@dataclass(frozen=True)
class Look:
    word: str
    sign: str
    tone: Literal["good", "bad", "warn", "info", "idle"]


OUTCOMES = {
    Outcome.FAIL: Look("fail", "✕", "bad"),
    Outcome.ERROR: Look("error", "✕", "bad"),
    Outcome.CRASH: Look("crash", "✕", "bad"),
    Outcome.TIMEOUT: Look("timeout", "✕", "bad"),
    Outcome.KNOWN: Look("known", "!", "warn"),
    Outcome.SKIPPED: Look("skipped", "⊘", "idle"),
    Outcome.UNSUPPORTED: Look("unsupported", "⊘", "idle"),
    Outcome.TIMED: Look("timed only", "○", "info"),
    Outcome.FIXED: Look("fixed", "✓", "good"),
    Outcome.PASS: Look("pass", "✓", "good"),
}
SEVERITIES = {
    Severity.CRITICAL: Look("critical", "✕", "bad"),
    Severity.MAJOR: Look("major", "!", "warn"),
    Severity.MINOR: Look("minor", "○", "info"),
}
ALERT_STATES = {
    AlertState.OPEN: Look("open", "●", "bad"),
    AlertState.ACKNOWLEDGED: Look("acknowledged", "◐", "info"),
    AlertState.ACCEPTED: Look("accepted", "○", "idle"),
    AlertState.RESOLVED: Look("resolved", "✓", "idle"),
}
STANDINGS = {
    Standing.FAILING: Look("failing", "✕", "bad"),
    Standing.SLOWER: Look("slower", "▲", "warn"),
    Standing.KNOWN: Look("known", "!", "warn"),
    Standing.NOT_RUN: Look("not run", "⊘", "idle"),
    Standing.TIMED: Look("timed only", "○", "info"),
    Standing.PASSING: Look("passing", "✓", "good"),
}
VERDICTS = {
    Verdict.NEWLY_FAILING: Look("newly failing", "✕", "bad"),
    Verdict.SLOWER: Look("slower", "▲", "warn"),
    Verdict.STILL_FAILING: Look("still failing", "✕", "bad"),
    Verdict.ONLY_BASE: Look("only in base", "⊘", "idle"),
    Verdict.FIXED: Look("fixed", "✓", "good"),
    Verdict.FASTER: Look("faster", "▼", "info"),
    Verdict.ONLY_HEAD: Look("only in head", "+", "idle"),
    Verdict.NOT_COMPARED: Look("not compared", "?", "idle"),
    Verdict.WITHIN_NOISE: Look("within noise", "≈", "idle"),
}
WORKER_STATES = {
    WorkerState.OFFLINE: Look("offline", "✕", "bad"),
    WorkerState.DRAINED: Look("drained", "⊘", "warn"),
    WorkerState.WAITING: Look("waiting", "!", "warn"),
    WorkerState.WORKING: Look("working", "▶", "info"),
    WorkerState.IDLE: Look("idle", "○", "idle"),
}
DISTURBED = Look("disturbed", "△", "warn")


def tally(counts: Mapping[str, int]) -> list[tuple[Outcome, int]]:
    """The outcomes that occur, worst first."""
    return [(outcome, counts[outcome]) for outcome in Outcome if counts.get(outcome)]


def verdict(run: Run) -> Look:
    seen = {outcome for outcome, _ in tally(run.outcome_counts)}
    if not run.state.ended:
        return Look(run.state, "…", "info")
    if run.state is RunState.CANCELLED:
        return Look("cancelled", "⊘", "idle")
    if run.state is RunState.FAILED:
        return Look("not completed", "✕", "bad")
    if seen.intersection(WRONG):
        return Look("went wrong", "✕", "bad")
    if Outcome.KNOWN in seen:
        return Look("known issues", "!", "warn")
    if Outcome.TIMED in seen:
        return Look("partly checked" if seen.intersection(CORRECT) else "timed only", "○", "info")
    if not seen.intersection(CORRECT):
        return Look("nothing ran", "!", "warn")
    return Look("partly skipped", "!", "warn") if Outcome.SKIPPED in seen else Look("passed", "✓", "good")


def went_wrong(run: Run) -> int:
    return sum(run.outcome_counts.get(outcome, 0) for outcome in WRONG)


def words(looks: Mapping[str, Look]) -> dict[str, str]:
    return {name: look.word for name, look in looks.items()}
