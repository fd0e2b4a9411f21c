"""The word, sign and colour of each outcome and run. Green is for what was checked and passed, and nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from app.db.tables import Run, RunState, Severity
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


def tally(counts: Mapping[str, int]) -> list[tuple[Outcome, int]]:
    """The outcomes that occur, worst first."""
    return [(outcome, counts[outcome]) for outcome in Outcome if counts.get(outcome)]


def verdict(run: Run) -> Look:
    seen = {outcome for outcome, _ in tally(run.outcome_counts)}
    if not run.state.ended:
        return Look(run.state, "…", "info")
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
