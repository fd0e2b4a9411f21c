"""The report of `compare` and of `upgrade`."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from app.client.progress import tally
from app.client.reports import cost_sections
from app.client.writers import ReportFiles, Section, Summary, as_markdown
from app.compare.rules.comparison import ComparedPair, Comparison, Measurement, compare, models_of, pair_up, time_change
from app.rules.cost import SUM_OF_OP_TIMES, with_costs
from app.rules.environments import Difference
from app.rules.names import name_some
from app.rules.outcomes import CORRECT
from app.rules.outputs import OutputChange
from app.rules.verdicts import COMPARISON, PairVerdict, Thresholds, judge_timing
from opsuite.report import ALL_PASSED, BAD_USAGE_OR_NOTHING_RAN, WENT_WRONG

_BAD_NEWS = (PairVerdict.NEWLY_FAILING, PairVerdict.SLOWER, PairVerdict.ONLY_BASE)
_GOOD_NEWS = (PairVerdict.FIXED, PairVerdict.FASTER)
_LISTED = (*_BAD_NEWS, *_GOOD_NEWS, PairVerdict.STILL_FAILING)
_OUTPUT_CHANGES = {
    OutputChange.NO_LONGER_DETERMINISTIC: "still right, but calls on the same inputs now give different bits",
    OutputChange.OUTPUT_CHANGED: "still right, but the same inputs give different bits",
}


@dataclass
class ComparisonReport:
    subject: str = ""
    comparison: Comparison = field(default_factory=lambda: compare([]))
    labels: Mapping[str, str] = field(default_factory=dict)  # by case id
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    signal: int | None = None  # the one that stopped the command

    @classmethod
    def of(
        cls,
        subject: str,
        base: Sequence[Measurement],
        head: Sequence[Measurement],
        labels: Mapping[str, str],
        min_change: float,
    ) -> Self:
        thresholds = Thresholds(by_op={found.op: min_change for found in base})
        comparison = compare(pair_up(base, head), thresholds, models_of(base, head))
        before, after = (name_some({f"{found.backend} on {found.device}" for found in side}) for side in (base, head))
        report = cls(f"{subject}: {after}" + f", against {before}" * (before != after), comparison, labels)
        both = [(pair, pair.base, pair.head) for pair in comparison.pairs if pair.base and pair.head]
        if not any(old.status.executed and new.status.executed for _, old, new in both):
            cause = next((f" ({found.trouble})" for found in (*head, *base) if not found.status.executed), "")
            report.problems.append(f"No case was executed on both sides{cause}.")
        doubts = sum(
            judge_timing(old.median_s, new.median_s, thresholds.apply(COMPARISON, old.op, None)) is PairVerdict.SLOWER
            for pair, old, new in both
            if old.median_s and new.median_s and not pair.ratio
        )
        if doubts:
            text = f"{doubts:,} case(s) look slower, but a timing was disturbed or the two were timed differently."
            (report.notes if report.has_regression else report.problems).append(text)
        if comparison.timed_pairs:
            report.notes.append(f"A change of time under {100 * min_change:g}% counts as noise.")
        return report

    @property
    def has_regression(self) -> bool:
        """Plans come and go with a library's heuristics, so only the loss of a default counts."""
        bad_news = (pair for pair in self.comparison.pairs if pair.verdict in _BAD_NEWS)
        return any(pair.verdict is not PairVerdict.ONLY_BASE or not pair.either.variant for pair in bad_news)

    @property
    def summary(self) -> Summary:
        comparison, notes = self.comparison, []
        if comparison.environment_change:
            notes.append(f"Environment: {spell_difference(comparison.environment_change)}.")
        if mean := comparison.geometric_mean:
            notes.append(f"Geometric mean: {mean:.2f}× the time, over {comparison.timed_pairs:,} timed case(s).")
        if mean := comparison.weighted_mean:
            notes += [
                f"Weighted by calls: {mean:.2f}× the time, over {comparison.weighted_pairs:,} case(s).",
                SUM_OF_OP_TIMES,
            ]
        if self.problems:
            conclusion, code = "no verdict", 128 + self.signal if self.signal else BAD_USAGE_OR_NOTHING_RAN
        else:
            conclusion, code = ("regression", WENT_WRONG) if self.has_regression else ("no regression", ALL_PASSED)
        return Summary(
            subject=self.subject,
            conclusion=conclusion,
            exit_code=code,
            totals=self._totals(),
            sections=[*self._sections(), *cost_sections(comparison.costs)],
            notes=[*notes, *self.notes],
            problems=self.problems,
        )

    def name_of(self, pair: ComparedPair) -> str:
        found = pair.either
        return label_of(found, self.labels) + f", {found.backend} on {found.device}" * self._has_several_targets

    @cached_property
    def _has_several_targets(self) -> bool:
        return len({(pair.head.backend, pair.head.device) for pair in self.comparison.pairs if pair.head}) > 1

    def _totals(self) -> str:
        counts = {_words(verdict): count for verdict, count in self.comparison.counts.items()}
        unjudged = self.comparison.with_verdict(PairVerdict.NOT_COMPARED)
        right = sum(all(side and side.outcome in CORRECT for side in (pair.base, pair.head)) for pair in unjudged)
        counts[_words(PairVerdict.NOT_COMPARED)] = len(unjudged) - right
        return tally(counts | {"right on both sides, with no timings to compare": right})

    def _sections(self) -> Iterator[Section]:
        for verdict in PairVerdict:
            if verdict in _LISTED and (pairs := self.comparison.with_verdict(verdict)):
                yield Section(
                    f"{_words(verdict).capitalize()} ({len(pairs):,})",
                    "red" if verdict in _BAD_NEWS else "green" if verdict in _GOOD_NEWS else "yellow",
                    [
                        (self.name_of(pair), with_costs(what_happened(pair.base, pair.head), pair.costs))
                        for pair in pairs
                    ],
                )
        for change, meaning in _OUTPUT_CHANGES.items():
            if pairs := self.comparison.with_verdict(None, change):
                title = f"{change.replace('_', ' ').capitalize()} ({len(pairs):,})"
                yield Section(title, "yellow", [(self.name_of(pair), meaning) for pair in pairs])


def comparison_files(
    markdown: Path | None,
    html: Path | None,
    inputs: Sequence[Path | None],
    out_from: Path | None = None,
    out_to: Path | None = None,
) -> ReportFiles[ComparisonReport]:
    return ReportFiles[ComparisonReport](
        {
            "--markdown": (markdown, as_markdown),
            "--html": (html, _as_html),
            "--out-from": (out_from, lambda report: _as_lines(pair.base for pair in report.comparison.pairs)),
            "--out-to": (out_to, lambda report: _as_lines(pair.head for pair in report.comparison.pairs)),
        },
        lambda problem: ComparisonReport(problems=[problem]),
        inputs,
    )


def label_of(found: Measurement, labels: Mapping[str, str]) -> str:
    return labels[found.case_id] + (f" [{found.variant}]" if found.variant else "")


def what_happened(base: Measurement | None, head: Measurement | None) -> str:
    if base and head and base.median_s and head.median_s:
        return time_change(base.median_s, head.median_s)
    if base and base.status.went_wrong and not (head and head.status.went_wrong):
        return f"now {head.status if head else 'absent'}, was {base.trouble}"
    return f"was {base.status if base else 'absent'}, now {head.trouble if head else 'absent'}"


def spell_difference(difference: Difference) -> str:
    return "; ".join(f"{name} {c['before'] or 'none'} → {c['after'] or 'none'}" for name, c in difference.items())


def _words(verdict: PairVerdict) -> str:
    return verdict.replace("only_", "only in ").replace("_", " ")


def _as_html(report: ComparisonReport) -> str:
    from app.web.rendering import render_file  # it brings in the whole web service

    return render_file("comparison_file.html", report=report)


def _as_lines(side: Iterable[Measurement | None]) -> str:
    return "".join(json.dumps(found.whole.to_json()) + "\n" for found in side if found and found.whole)
