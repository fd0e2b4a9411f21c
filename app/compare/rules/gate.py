"""The gate's rules: what became of each case, and what that adds up to. docs/pull-requests.md has them as a table."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Literal

from app.compare.rules.comparison import Measurement, SeriesKey, change_of, compare_outcomes, noise_between, time_change
from app.detection import MIN_REMEASUREMENTS
from app.rules.cost import Change, KnownModel, ModelCost, cost_of, with_costs
from app.rules.environments import node_of, stack_difference
from app.rules.history import same_method
from app.rules.verdicts import GATE, GATE_ON_CPU, PairVerdict, Thresholds, judge_timing
from opsuite.results import Json, Result

_MOST_CHANGES = 12

Doubt = Literal["slower", "timed differently", "unsteady"]


class FindingKind(StrEnum):
    """Worst first."""

    NEW_FAILURE = "new failure"
    FAILURE = "failure"  # where there is no baseline to call it new or old
    SLOWER = "slower"
    LOST = "lost coverage"
    UNSETTLED = "slow but disturbed"
    OTHER_METHOD = "timed differently"
    OLD_FAILURE = "already failing"
    KNOWN = "known issue"
    FIXED = "fixed"
    FASTER = "faster"
    PLAN_GONE = "plan gone"
    NOT_RUN = "not run"
    UNTIMED = "timing not compared"
    NEW = "new"
    UNCHANGED = "unchanged"
    PASSED = "passed"


BLOCKING = (FindingKind.NEW_FAILURE, FindingKind.FAILURE, FindingKind.SLOWER, FindingKind.LOST)
UNDECIDED = (FindingKind.UNSETTLED, FindingKind.OTHER_METHOD)
_CHANGED = (FindingKind.SLOWER, FindingKind.FASTER)


class Conclusion(StrEnum):
    PASSED = "passed"
    BLOCKED = "blocked"
    NO_VERDICT = "no verdict"


@dataclass(frozen=True)
class GateFinding:
    kind: FindingKind
    case: Json
    variant: str | None
    device: str
    detail: str = ""
    ratio: float = 1.0
    result: int | None = None  # which of the given results stands for the case; None where it was dropped
    measure_again: Doubt | None = None
    costs: Sequence[ModelCost] = ()  # to each model that makes the call


@dataclass(frozen=True)
class GateVerdict:
    conclusion: Conclusion = Conclusion.NO_VERDICT
    findings: list[GateFinding] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # why there can be no verdict
    notes: list[str] = field(default_factory=list)
    costs: list[ModelCost] = field(default_factory=list)  # of all the changes together


@dataclass(frozen=True)
class GateBaseline:
    name: str
    backend: str
    results: Sequence[Measurement]  # read whole where the head has their case
    dropped: Sequence[Measurement] = ()  # those that the head should hold, and does not
    notes: Sequence[str] = ()
    excluded: int = 0  # of the head's cases, for which it has only an excluded result
    models: Sequence[KnownModel] = ()

    def gaps(self, head: Sequence[Measurement]) -> list[str]:
        """Why it cannot vouch for these results. Each device that executed something needs a case in common."""
        if not (measured := _executed_on(self.results)):
            return [f"The baseline is missing: {self.name} has executed nothing on the backend {self.backend}."]
        if self.excluded:
            return [
                f"The baseline is missing for {self.excluded:,} case(s): their results in {self.name} are excluded."
            ]
        keys = {found.key for found in head}
        return [
            f"The baseline is missing: {self.name} has executed none of these cases on {device}."
            if device in measured
            else f"The baseline is missing for {device}: {self.name} ran on {', '.join(sorted(measured))}."
            for device in sorted(_executed_on(head) - _executed_on(m for m in self.results if m.key in keys))
        ]


def judge_gate(head: Sequence[Measurement], baseline: GateBaseline | None, thresholds: Thresholds) -> GateVerdict:
    """`head` holds every measurement in the order taken, so a case that was measured again is there several times."""
    base = {found.key: found for found in baseline.results} if baseline else {}
    tries: dict[SeriesKey, dict[int, Measurement]] = defaultdict(dict)
    for index, found in enumerate(head):
        tries[found.key][index] = found
    findings = [_CaseJudge(base.get(key), some, thresholds, bool(base)).finding() for key, some in tries.items()]
    problems, notes, costs = [], [], list[ModelCost]()
    if not _executed_on(head):
        reasons = (_whole(found).reason for found in head)
        problems.append(f"Nothing was executed: {next(filter(None, reasons), 'no case gave a result')}")
    if baseline:
        problems += baseline.gaps(head)
        why = "the baseline ran it, but it is missing from this run"
        findings += [
            GateFinding(_loss_of(m), _whole(m).case, m.variant or None, m.device, why) for m in baseline.dropped
        ]
        notes = [*(() if problems else baseline.notes), *_differences(baseline.results, head)]
        findings, costs = _costed(findings, head, baseline)
    kinds = {finding.kind for finding in findings}
    if problems or (kinds.isdisjoint(BLOCKING) and kinds.intersection(UNDECIDED)):
        return GateVerdict(Conclusion.NO_VERDICT, findings, problems, notes, costs)
    conclusion = Conclusion.BLOCKED if kinds.intersection(BLOCKING) else Conclusion.PASSED
    return GateVerdict(conclusion, findings, [], notes, costs)


def calmest(base: Measurement, recent: Iterable[Measurement]) -> Measurement:
    """A CPU timing that a neighbour doubled would hide a kernel that takes twice as long. The same code's best wins."""
    timed = (m for m in recent if m.trusted_s and same_method(m.method, base.method))
    alike = [m for m in timed if node_of(m.env) == node_of(base.env) and not stack_difference(m.env, base.env)]
    return min([base, *alike], key=lambda found: _calm_s(found) or 0) if _calm_s(base) else base


@dataclass(frozen=True)
class _CaseJudge:
    base: Measurement | None
    tries: dict[int, Measurement]  # by their place among all results
    thresholds: Thresholds
    has_baseline: bool

    def finding(self) -> GateFinding:
        index, *others = self.tries
        if others:
            index = min(self.tries, key=lambda index: self._precedence(self.tries[index]))
        head = self.tries[index]
        kind, detail = self._kind(head)
        times = self._times(head)
        ratio = min(max(times[1] / times[0], 1e-18), 1e18) if times else 1.0
        case, doubt = _whole(head).case, self._doubt(head)
        return GateFinding(kind, case, head.variant or None, head.device, detail, ratio, index, doubt)

    def _precedence(self, head: Measurement) -> tuple[int, bool, float]:
        """A wrong result is never noise, so it comes first. A disturbance only adds time, so the fastest is next."""
        if not head.median_s:
            return 0 if head.status.went_wrong else 4, head.status in ("fail", "error"), 0
        rank = 3 if self._is_timed_differently(head) else 2 if self._speed(head) is PairVerdict.SLOWER else 1
        return rank, head.disturbed, head.median_s

    def _kind(self, head: Measurement) -> tuple[FindingKind, str]:
        base, result, verdict = self.base, _whole(head), compare_outcomes(self.base, head)
        if not head.status.executed:
            return _loss_of(head) if verdict is PairVerdict.ONLY_BASE else FindingKind.NOT_RUN, head.trouble
        if head.status.went_wrong:
            return self._failure(head, verdict)
        if result.fixed_issue and self._speed(head) is not PairVerdict.SLOWER:
            return FindingKind.FIXED, f"passes despite {result.fixed_issue['url']}"
        if base is None or verdict is PairVerdict.ONLY_HEAD:
            return FindingKind.NEW if self.has_baseline else FindingKind.PASSED, ""
        if verdict is PairVerdict.FIXED:
            return FindingKind.FIXED, f"was {base.trouble}"
        if self._is_timed_differently(head):
            return FindingKind.OTHER_METHOD, f"timed by {head.method}, and the baseline only by {base.method}"
        return self._timing(head)

    def _failure(self, head: Measurement, verdict: PairVerdict | None) -> tuple[FindingKind, str]:
        base, detail = self.base, head.trouble
        if issue := _whole(head).known_issue:
            return FindingKind.KNOWN, f"{issue['url']} ({detail})"
        if base and base.status.went_wrong and base.status is not head.status:
            detail = f"was {base.status}, now {detail}"
        if verdict is PairVerdict.STILL_FAILING:
            return FindingKind.OLD_FAILURE, detail
        flaky = "" if next(iter(self.tries.values())).status.went_wrong else "passed at first, then "
        return FindingKind.NEW_FAILURE if self.has_baseline else FindingKind.FAILURE, flaky + detail

    def _timing(self, head: Measurement) -> tuple[FindingKind, str]:
        if not (times := self._times(head)):
            return FindingKind.UNTIMED, ""
        detail = time_change(*times)
        if (speed := self._speed(head)) is not PairVerdict.SLOWER:
            return FindingKind.FASTER if speed is PairVerdict.FASTER else FindingKind.UNCHANGED, detail
        count = sum(not found.disturbed and self._times(found) is not None for found in self.tries.values())
        if count >= MIN_REMEASUREMENTS:
            return FindingKind.SLOWER, f"{detail}, in the best of {count} measurements"
        return FindingKind.UNSETTLED, f"{detail}, with {count} undisturbed measurement(s)"

    def _doubt(self, head: Measurement) -> Doubt | None:
        # Its median counts too, since that is what the track keeps.
        if PairVerdict.SLOWER in (self._speed(head), self._speed(head, by_median=True)):
            return "slower"
        if self._is_timed_differently(head):  # one stall on the host can make the clock change its method
            return "timed differently"
        timing = _whole(head).timing  # with no baseline it may become one, and a blip would then hide a slowdown
        is_unsteady = head.on_cpu and head.median_s and timing and not timing["converged"]
        return "unsteady" if is_unsteady and not self._times(head) else None

    def _speed(self, head: Measurement, by_median: bool = False) -> PairVerdict | None:
        base, times = self.base, self._times(head, by_median)
        if not (base and times):
            return None
        policy = self.thresholds.apply(GATE_ON_CPU if head.on_cpu else GATE, base.op, base.series_id)
        if judge_timing(*times, policy) is PairVerdict.WITHIN_NOISE:
            return PairVerdict.WITHIN_NOISE
        return judge_timing(*times, policy, self._noise)

    @cached_property
    def _noise(self) -> float:
        """Without a history it comes from intervals, and the fastest measurement's is the one that matters."""
        timed = [found for found in self.tries.values() if self._times(found)]
        noise = self.base and noise_between(self.base, min(timed, key=lambda found: found.median_s or 0))
        return noise.ratio if noise else 1

    def _times(self, head: Measurement, by_median: bool = False) -> tuple[float, float] | None:
        """The two figures to compare, if there are two."""
        base = self.base
        if not (base and base.trusted_s and head.median_s and same_method(base.method, head.method)):
            return None
        if not by_median and (before := _calm_s(base)) and (after := _calm_s(head)):
            return before, after
        return base.trusted_s, head.median_s

    def _is_timed_differently(self, head: Measurement) -> bool:
        return bool(self.base and self.base.trusted_s and head.median_s and not self._times(head))


def _costed(
    findings: Sequence[GateFinding], head: Sequence[Measurement], baseline: GateBaseline
) -> tuple[list[GateFinding], list[ModelCost]]:
    """A case's cost follows from the ratio that it was judged by, which on a CPU is not that of the medians."""
    base = {found.key: found for found in baseline.results}

    def change(finding: GateFinding, result: Measurement) -> Change | None:
        found = change_of(base.get(result.key), result)
        return (
            found._replace(after_s=found.before_s * finding.ratio)
            if found and found.before_s and found.after_s
            else found
        )

    changes = [None if f.result is None else change(f, head[f.result]) for f in findings]
    costs = cost_of([*changes, *(change_of(found, None) for found in baseline.dropped)], baseline.models)
    return [
        replace(f, costs=own, detail=with_costs(f.detail, own if f.kind in _CHANGED else ())) if own else f
        for f, own in zip(findings, costs.each, strict=False)
    ], costs.total


def _calm_s(found: Measurement) -> float | None:
    """What a call takes on a CPU with no busy neighbour: the fastest one, but at least half the median."""
    if not (found.on_cpu and found.median_s and (timing := _whole(found).timing)):
        return None
    return min(max(timing["min_s"], found.median_s / 2), found.median_s)


def _differences(base: Sequence[Measurement], head: Sequence[Measurement]) -> list[str]:
    """What else a reader needs to weigh the comparison: the software that changed, and the devices left out."""
    after = {found.key: found.env for found in head}
    distinct = {(tuple(found.env.items()), tuple(after[found.key].items())) for found in base if found.key in after}
    changes = {
        f"{name} {change['before'] or 'none'} → {change['after'] or 'none'}"
        for old, new in distinct
        for name, change in stack_difference(dict(old), dict(new)).items()
    }
    cases = {found.case_id for found in head}
    left_out = sorted(_executed_on(m for m in base if m.case_id in cases) - {found.device for found in head})
    return [
        *([f"Changed since the baseline: {'; '.join(sorted(changes)[:_MOST_CHANGES])}."] if changes else []),
        *([f"The baseline also ran on {', '.join(left_out)}, and this run did not."] if left_out else []),
    ]


def _executed_on(results: Iterable[Measurement]) -> set[str]:
    return {found.device for found in results if found.status.executed}


def _loss_of(found: Measurement) -> FindingKind:
    """Plans come and go with a library's heuristics. It is the default that users get."""
    return FindingKind.PLAN_GONE if found.variant else FindingKind.LOST


def _whole(found: Measurement) -> Result:
    assert found.whole
    return found.whole
