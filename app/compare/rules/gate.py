"""What a comparison adds up to: passed, blocked or no verdict. docs/design/gate.md has the same table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from app.compare.rules.comparison import Comparison, sum_up
from app.compare.rules.judging import ComparedPair, Doubt, Excuse, MeasureChange, judge_pair
from app.compare.rules.pairing import Pair, ResultSummary, Tries, tries_by_key
from app.compare.rules.standards import Standard
from app.compare.rules.wording import WORDS, WORDS_WITHOUT_BASE, spell_difference, what_happened
from app.rules.comparable import SeriesKey
from app.rules.cost import KnownModel, ModelCost
from app.rules.outputs import OutputChange
from app.rules.verdicts import PairVerdict
from opsuite.measures import Measure
from opsuite.results import Json


class Conclusion(StrEnum):
    """Each wins over those after it."""

    BLOCKED = "blocked"
    NO_VERDICT = "no verdict"
    PASSED = "passed"


EFFECTS = {
    PairVerdict.NEWLY_FAILING: Conclusion.BLOCKED,
    PairVerdict.SLOWER: Conclusion.BLOCKED,
    PairVerdict.MORE_MEMORY: Conclusion.BLOCKED,
    PairVerdict.LOOSENED: Conclusion.BLOCKED,
    PairVerdict.ONLY_BASE: Conclusion.BLOCKED,
    PairVerdict.NOT_COMPARED: Conclusion.NO_VERDICT,
    PairVerdict.STILL_FAILING: Conclusion.PASSED,
    PairVerdict.FIXED: Conclusion.PASSED,
    PairVerdict.FASTER: Conclusion.PASSED,
    PairVerdict.ONLY_HEAD: Conclusion.PASSED,
    PairVerdict.WITHIN_NOISE: Conclusion.PASSED,
}
_MAY_BE_SLOWER = (PairVerdict.SLOWER, PairVerdict.NOT_COMPARED)


@dataclass(frozen=True)
class GateFinding:
    kind: str  # its verdict or excuse, as reports put it
    verdict: PairVerdict
    excuse: Excuse | None
    effect: Conclusion
    case_id: str
    case: Json
    variant: str | None
    backend: str
    device: str
    detail: str = ""
    ratio: float = 1.0
    output: OutputChange | None = None
    result: int | None = None  # which of the given results stands for the case; None where it was dropped
    measure_again: Doubt | None = None
    costs: Sequence[ModelCost] = ()  # to each model that makes the call
    shifts: Sequence[MeasureChange] = ()


@dataclass(frozen=True)
class GateVerdict:
    conclusion: Conclusion = Conclusion.NO_VERDICT
    findings: list[GateFinding] = field(default_factory=list)  # worst first
    problems: list[str] = field(default_factory=list)  # why there can be no verdict
    notes: list[str] = field(default_factory=list)
    costs: list[ModelCost] = field(default_factory=list)  # of all the changes together


class StandingSlowdown(NamedTuple):
    """A rise of the baseline's own time or memory, which nobody has accepted."""

    measure: Measure
    alert_id: int
    before: Tries


@dataclass(frozen=True)
class GateBaseline:
    name: str
    backend: str
    results: Mapping[SeriesKey, Tries]  # read whole where the head has their case
    dropped: Sequence[ResultSummary] = ()  # those that the head should hold, and does not
    slowdowns: Mapping[SeriesKey, Sequence[StandingSlowdown]] = field(default_factory=dict)
    is_own_track: bool = False  # the head's results go to it
    notes: Sequence[str] = ()
    excluded: int = 0  # of the head's cases, for which it has only an excluded result
    models: Sequence[KnownModel] = ()

    def gaps(self, head: Sequence[ResultSummary]) -> list[str]:
        """Why it cannot vouch for these results. Each device that executed something needs a case in common."""
        if not (measured := self.devices(self.results)):
            return [f"The baseline is missing: {self.name} has executed nothing on the backend {self.backend}."]
        if self.excluded:
            return [
                f"The baseline is missing for {self.excluded:,} case(s): their results in {self.name} are excluded."
            ]
        used = {found.device for found in head if found.status.executed}
        return [
            f"The baseline is missing: {self.name} has executed none of these cases on {device}."
            if device in measured
            else f"The baseline is missing for {device}: {self.name} ran on {', '.join(sorted(measured))}."
            for device in sorted(used - self.devices(found.key for found in head))
        ]

    def devices(self, keys: Iterable[SeriesKey]) -> set[str]:
        """Those on which it executed any of these."""
        return {key.device for key in keys if any(found.status.executed for found in self.results.get(key, ()))}


def effect_of(pair: ComparedPair) -> Conclusion:
    return Conclusion.PASSED if pair.excuse else EFFECTS[pair.verdict]


def conclude(
    comparison: Comparison,
    problems: Sequence[str] = (),
    notes: Sequence[str] = (),
    *,
    given: Sequence[ResultSummary] = (),
    has_baseline: bool = True,
) -> GateVerdict:
    """Passed means that every case was compared, and that none is worse. Findings point into the `given` results."""
    places = {id(found): index for index, found in enumerate(given)}
    words = WORDS if has_baseline else WORDS | WORDS_WITHOUT_BASE
    findings = [_finding(pair, words, places.get(id(pair.head))) for pair in comparison.pairs]
    effects = {Conclusion.NO_VERDICT} if problems else {Conclusion.PASSED, *(each.effect for each in findings)}
    conclusion = next(each for each in Conclusion if each in effects)
    if comparison.environment_change:
        notes = [*notes, f"Changed since the baseline: {spell_difference(comparison.environment_change)}."]
    return GateVerdict(conclusion, findings, list(problems), list(notes), comparison.costs)


def judge_gate(head: Sequence[ResultSummary], baseline: GateBaseline | None, standard: Standard) -> GateVerdict:
    """`head` holds every measurement in the order taken, so a case that was measured again is there several times."""
    tries, problems = tries_by_key(head), []
    if not any(found.status.executed for found in head):
        reasons = (found.whole.reason for found in head if found.whole)
        problems.append(f"Nothing was executed: {next(filter(None, reasons), 'no case gave a result')}")
    if baseline is None:
        judged = [judge_pair(Pair((), some), standard) for some in tries.values()]
        return conclude(sum_up(judged, ()), problems, given=head, has_baseline=False)
    judged = [_judge_case(some, baseline, standard) for some in tries.values()]
    judged += [judge_pair(Pair((found,), ()), standard) for found in baseline.dropped]
    problems += baseline.gaps(head)
    notes = [*(() if problems else baseline.notes), *_notes_on(judged, baseline)]
    return conclude(sum_up(judged, baseline.models), problems, notes, given=head, has_baseline=bool(baseline.results))


def _judge_case(tries: Tries, baseline: GateBaseline, standard: Standard) -> ComparedPair:
    """A slowdown that the baseline has already blocks its own track, and is only told to the others."""
    key = tries[0].key
    judged = judge_pair(Pair(baseline.results.get(key, ()), tries), standard)
    if effect_of(judged) is not Conclusion.PASSED:
        return judged
    for slowdown in baseline.slowdowns.get(key, ()):
        whole = judge_pair(Pair(slowdown.before, tries), replace(standard, needs_memory=False))
        whole = whole._replace(is_loosened=False)
        if slowdown.measure is Measure.MEMORY and whole.uses_more_memory:
            excuse = None if baseline.is_own_track else Excuse.INHERITED_MEMORY
            return judged._replace(verdict=PairVerdict.MORE_MEMORY, excuse=excuse, shifts=whole.shifts)
        if slowdown.measure is Measure.TIME and whole.ratio and whole.verdict in _MAY_BE_SLOWER:
            if baseline.is_own_track:
                return whole
            return whole._replace(
                verdict=PairVerdict.SLOWER, excuse=Excuse.INHERITED, measure_again=judged.measure_again
            )
    return judged


def _notes_on(judged: Sequence[ComparedPair], baseline: GateBaseline) -> list[str]:
    """What else a reader needs to weigh the comparison: the alerts behind it, and the devices left out."""
    slow = (pair.either.key for pair in judged if pair.verdict in (PairVerdict.SLOWER, PairVerdict.MORE_MEMORY))
    alerts = sorted({slowdown.alert_id for key in slow for slowdown in baseline.slowdowns.get(key, ())})
    cases, used = ({getattr(pair.head, name) for pair in judged if pair.head} for name in ("case_id", "device"))
    left_out = sorted(baseline.devices(key for key in baseline.results if key.case_id in cases) - used)
    return [
        *(
            f"Alert {key} stands for a regression of {baseline.name}. Accept it to make that the baseline."
            for key in alerts
        ),
        *([f"The baseline also ran on {', '.join(left_out)}, and this run did not."] if left_out else []),
    ]


def _finding(pair: ComparedPair, words: Mapping[PairVerdict, str], place: int | None) -> GateFinding:
    found = pair.either
    assert found.whole
    return GateFinding(
        kind=pair.excuse or words[pair.verdict],
        verdict=pair.verdict,
        excuse=pair.excuse,
        effect=effect_of(pair),
        case_id=found.case_id,
        case=found.whole.case,
        variant=found.variant or None,
        backend=found.backend,
        device=found.device,
        detail=what_happened(pair),
        ratio=pair.ratio or 1,
        output=pair.output,
        result=place,
        measure_again=pair.measure_again,
        costs=pair.costs,
        shifts=pair.shifts,
    )
