"""Printing results in a terminal, with their totals and the exit code."""

from collections import Counter
from collections.abc import Collection

import typer

from opsuite.cases.case import Case
from opsuite.measures import Measure
from opsuite.results import Result, Status
from opsuite.units import format_seconds

ALL_PASSED, WENT_WRONG, BAD_USAGE_OR_NOTHING_RAN = 0, 1, 2
_INDENT = " " * 24
_NAMED_OPS = 5


def outcome(result: Result) -> str:
    return "known" if result.known_issue else str(result.status)


def conclude(outcomes: Counter[str], last_refusal: str | None) -> int:
    """Print the totals, and give the exit code."""
    typer.echo("\n" + ", ".join(f"{count:,} {name}" for name, count in outcomes.most_common()))
    if not outcomes.keys() - {Status.UNSUPPORTED, Status.SKIPPED}:
        typer.secho(f"Nothing was executed: {last_refusal}", fg="red")
        return BAD_USAGE_OR_NOTHING_RAN
    return WENT_WRONG if any(status.went_wrong for status in Status if status in outcomes) else ALL_PASSED


def _other_measures(result: Result) -> str:
    """All that was measured besides the time, as in "speed-up 2.10× over reference, peak memory 4 KiB"."""
    values = {measure: measure.of(result) for measure in Measure if measure is not Measure.TIME}
    return ", ".join(
        f"{measure.noun} {measure.spell(value)}" + f" over {result.baseline}" * (measure is Measure.SPEEDUP)
        for measure, value in values.items()
        if value is not None
    )


class ResultPrinter:
    """Prints each result as it arrives, and keeps only counts."""

    def __init__(self, offered: Collection[str] | None = None) -> None:
        """`offered` lists the backend's ops. Cases of other ops are summarised in one line."""
        self._offered = offered
        self._counts: Counter[str] = Counter()
        self._lacking: Counter[str] = Counter()
        self._last_reason: str | None = None

    def add(self, case: Case, result: Result) -> None:
        wrong = result.status.went_wrong and not result.known_issue
        self._counts[outcome(result)] += 1
        if self._offered is not None and case.op not in self._offered and not result.status.executed:
            self._lacking[case.op] += 1
            self._last_reason = self._last_reason or result.reason
            return
        colour = "red" if wrong else "green" if result.status is Status.PASS and not result.rate_note else "yellow"
        time = format_seconds(result.median_s) if result.median_s is not None else ""
        variant = f" [{result.variant}{', the default' * result.default_plan}]" if result.variant else ""
        typer.echo(f"{typer.style(f'{outcome(result):<11}', fg=colour)} {time:>10}  {case.label}{variant}")
        for note in self._notes(case, result):
            typer.echo(_INDENT + "".join(c if c.isprintable() else " " for c in note))

    def finish(self) -> int:
        if ops := list(self._lacking):
            named = ", ".join(ops[:_NAMED_OPS]) + (f" and {len(ops) - _NAMED_OPS:,} more" if ops[_NAMED_OPS:] else "")
            typer.echo(f"\nThe backend has no kernel for {self._lacking.total():,} case(s). It lacks {named}.")
        return conclude(self._counts, self._last_reason)

    def _notes(self, case: Case, result: Result) -> list[str]:
        notes = [measures] if (measures := _other_measures(result)) else []
        # A missing backend gives every case the same reason; once is enough.
        if result.reason and (result.status is not Status.SKIPPED or result.reason != self._last_reason):
            notes.append(result.reason)
        self._last_reason = result.reason
        if result.status.went_wrong and case.source:
            notes.append(f"source of the case: {case.source}")
        notes += [f"judged with {result.bound_note}"] if result.bound_note else []
        if result.known_issue:
            notes.append(f"known issue: {result.known_issue['url']}")
        if result.fixed_issue:
            notes.append(f"passes despite a known issue, which may be fixed: {result.fixed_issue['url']}")
        notes += [f"it ran at {result.rate_note}"] if result.rate_note else []
        if result.baseline_note:
            notes.append(f"no speed-up over {result.baseline}: {result.baseline_note}")
        if result.disturbed:
            notes.append(f"timing disturbed: {', '.join(result.disturbed)}")
        if result.slower_than_best:
            notes.append(f"takes {result.slower_than_best:.2f}× the time of the best plan, {result.best_variant}")
        return notes
