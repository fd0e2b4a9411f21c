"""Is B worse than A, and must it be measured again? Pages, the gate, `compare`, `upgrade` and `bisect` all ask here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, NamedTuple

from app.compare.rules.bounds import is_looser
from app.compare.rules.pairing import Pair, ResultSummary, Tries
from app.compare.rules.standards import Standard
from app.detection import MIN_REMEASUREMENTS
from app.rules.comparable import same_setting
from app.rules.cost import ModelCost
from app.rules.measures import RULES, cost
from app.rules.noise import noise_ratio
from app.rules.outcomes import Outcome
from app.rules.outputs import OutputChange, output_change
from app.rules.verdicts import PairVerdict, can_clear, is_graver, judge_timing
from opsuite.measures import Measure
from opsuite.results import Status

# How often a case is measured in all, while its verdict is in doubt.
TRIES = 4
TRIES_ON_CPU = 8  # for a change that a busy neighbour could have made
TRIES_WITHOUT_BASE = 3
NEIGHBOUR_RATIO = 3  # a busy neighbour on a CPU's core can make a process take nearly this many times as long

_WIDEST_RATIO = 1e18  # an import can claim any time, and JSON has no infinity
_FATAL = (Status.CRASH, Status.TIMEOUT)
_NO_WORSE = (PairVerdict.WITHIN_NOISE, PairVerdict.FASTER)
_LAUNCH_LIMIT, _FIRST_CALL_LIMIT = (RULES[each].policy.limit() for each in (Measure.LAUNCH, Measure.FIRST_CALL))

NoiseBasis = Literal["history", "intervals"]


class Doubt(StrEnum):
    """Why a case should be measured again. Each completes the sentence "It looks ..."."""

    SLOWER = "slower"
    FASTER = "faster"
    LARGER = "larger in memory"
    DISTURBED = "disturbed"
    OTHER_METHOD = "timed differently"
    UNSTEADY = "unsteady"  # and has no base, so that it may become one
    UNCONFIRMED = "unconfirmed"


class Excuse(StrEnum):
    """Why a verdict is not held against the head."""

    INHERITED = "already slower"  # the base is as slow, by a regression that nobody has accepted
    INHERITED_MEMORY = "already more memory"
    KNOWN = "known issue"
    PLAN_GONE = "plan gone"  # plans come and go with a library's heuristics, and users get the default
    NOT_RUN = "not run"  # on either side
    UNTIMED = "not timed"  # it is only there to be checked


class PairNoise(NamedTuple):
    ratio: float  # the slower timing over the faster can reach this by chance
    basis: NoiseBasis


@dataclass(frozen=True)
class MeasureChange:
    """A change in a measure besides time."""

    measure: Measure
    before: float
    after: float
    ratio: float  # of the costs, so above 1 is worse


class ComparedPair(NamedTuple):
    base: ResultSummary | None  # of each side's tries, the one that the verdict rests on
    head: ResultSummary | None
    verdict: PairVerdict
    ratio: float | None = None  # head's time over base's, where both can be trusted
    noise: PairNoise | None = None  # only for a change that is large enough to matter
    output: OutputChange | None = None
    costs: Sequence[ModelCost] = ()  # to each model that makes the call
    excuse: Excuse | None = None
    measure_again: Doubt | None = None
    is_loosened: bool = False  # also where a graver verdict stands
    tries: Pair = Pair((), ())
    shifts: Sequence[MeasureChange] = ()

    @property
    def uses_more_memory(self) -> bool:
        return any(shift.measure is Measure.MEMORY and shift.ratio > 1 for shift in self.shifts)

    @property
    def either(self) -> ResultSummary:
        found = self.head or self.base
        assert found
        return found


def judge_pair(pair: Pair, standard: Standard) -> ComparedPair:
    """A disturbed timing counts for nothing, and of the others each side's fastest stands."""
    return judge_if_steady(pair, standard) or _judge_in_full(pair, standard)


def judge_if_steady(pair: Pair, standard: Standard) -> ComparedPair | None:
    """A shortcut for most pairs of a large run: two plain passes, with every measure too close to count."""
    if standard.in_turns or len(pair.base) != 1 or len(pair.head) != 1:
        return None
    (base,), (head,) = pair
    if base.whole or head.whole or base.disturbed or head.disturbed or not (base.median_s and head.median_s):
        return None
    if base.method != head.method or base.bits != head.bits or base.peak_bytes != head.peak_bytes:
        return None
    ratio, limit = head.median_s / base.median_s, standard.policy_for(base, head).limit()
    is_steady = (
        _is_within(limit, 1, ratio)
        and _is_within(limit, base.baseline_s, head.baseline_s and head.baseline_s / ratio)
        and _is_within(_LAUNCH_LIMIT, base.launch_s, head.launch_s)
        and _is_within(_FIRST_CALL_LIMIT, base.first_call_s, head.first_call_s)
    )
    return ComparedPair(base, head, PairVerdict.WITHIN_NOISE, ratio, tries=pair) if is_steady else None


def _is_within(limit: float, before: float | None, after: float | None) -> bool:
    if before is None or after is None:
        return True
    return after < before * limit and before < after * limit


def _judge_in_full(pair: Pair, standard: Standard) -> ComparedPair:
    judged = outcomes = _by_outcome(pair, standard)
    if outcomes.head and outcomes.head.status is Status.PASS:
        timings = _by_timing(pair, standard)
        # A case that is mended, or is back, may still be slower than when it last passed.
        may_be_slower = timings.verdict in (PairVerdict.SLOWER, PairVerdict.NOT_COMPARED)
        if outcomes.verdict is PairVerdict.WITHIN_NOISE or (may_be_slower and any(old.median_s for old in pair.base)):
            judged = timings
        doubt = outcomes.measure_again or timings.measure_again
        judged = judged._replace(measure_again=doubt, output=_output_change(pair))
    if standard.only_outcome_and_time:
        return judged
    if standard.needs_memory and judged.verdict in _NO_WORSE and _has_lost_peak(pair):
        judged = judged._replace(verdict=PairVerdict.NOT_COMPARED, ratio=None, noise=None)
    shifts, is_loosened = [] if judged.either.status.went_wrong else _shifts(pair, standard), _is_loosened(pair)
    if not (shifts or is_loosened):
        return judged
    judged = judged._replace(shifts=shifts, is_loosened=is_loosened)
    if judged.uses_more_memory and _count(pair, standard) < MIN_REMEASUREMENTS:  # an autotuner may choose otherwise
        judged = judged._replace(measure_again=judged.measure_again or Doubt.LARGER)
    if judged.verdict in (PairVerdict.NEWLY_FAILING, PairVerdict.SLOWER) and not judged.excuse:
        return judged
    if judged.uses_more_memory:
        return judged._replace(verdict=PairVerdict.MORE_MEMORY, excuse=None)
    return judged._replace(verdict=PairVerdict.LOOSENED, excuse=None) if is_loosened else judged


def best_of(tries: Tries) -> ResultSummary:
    """A wrong result is never noise, so it comes first. Noise only adds time, so the fastest is next."""
    return tries[0] if len(tries) == 1 else min(tries, key=_precedence)


def time_ratio(base: ResultSummary, head: ResultSummary, by_fastest_call: bool = False) -> float | None:
    """Head's time over base's, where both are undisturbed and may be compared."""
    if not ((before := base.trusted_s) and (after := head.trusted_s) and same_setting(base.method, head.method)):
        return None
    if by_fastest_call and (old_s := _fastest_call_s(base)) and (new_s := _fastest_call_s(head)):
        before, after = old_s, new_s
    return _within_range(after / before)


def has_time_changed(pair: Pair, standard: Standard) -> bool:
    """Whether any two of its timings differ by so much that the series' noise must be known to judge them."""
    return any(
        judge_timing(1, ratio, standard.policy_for(old, new)) is not PairVerdict.WITHIN_NOISE
        for old in pair.base
        for new in pair.head
        if (ratio := time_ratio(old, new, standard.by_fastest_call))
    )


def _has_lost_peak(pair: Pair) -> bool:
    """Whether the base's peak memory is known and the head's is not, as when it has moved to another allocator."""
    if not pair.base or (base := pair.base[0]).status is not Status.PASS or base.peak_bytes is None:
        return False
    return all(new.backend == base.backend and new.peak_bytes is None for new in pair.head)


def new_faults(base: Tries, head: ResultSummary) -> list[str]:
    """The ways in which head goes wrong and none of base's tries did. Nothing was seen of a base that died."""
    failures = [found for found in base if found.status.went_wrong]
    if any(found.status in _FATAL or (found.status is head.status and not _faults(found)) for found in failures):
        return []
    known = {fault for found in failures for fault in _faults(found) or [found.status]}
    is_unnamed = not _faults(head) and any(found.status is head.status for found in failures)
    return [] if is_unnamed else [fault for fault in _faults(head) or [head.status] if fault not in known]


def _by_outcome(pair: Pair, standard: Standard) -> ComparedPair:
    """What the two sides' statuses say. Two passes are within noise, until their timings are looked at."""
    base, head = _deciding_base(pair.base, standard), best_of(pair.head) if pair.head else None
    base_ran, excuse = base is not None and base.status.executed, None
    if not (head and head.status.executed):
        verdict = PairVerdict.ONLY_BASE if base_ran else PairVerdict.NOT_COMPARED
        excuse = Excuse.NOT_RUN if not base_ran else Excuse.PLAN_GONE if base and base.variant else None
    elif head.status.went_wrong:
        is_old = base and base.status.went_wrong and not is_graver(Outcome(head.status), Outcome(base.status))
        is_new = not is_old or any(new_faults(pair.base, found) for found in pair.head if found.status.went_wrong)
        verdict = PairVerdict.NEWLY_FAILING if is_new else PairVerdict.STILL_FAILING
        excuse = Excuse.KNOWN if standard.excuses_known and head.outcome is Outcome.KNOWN else None
    elif not (base and base_ran):
        verdict = PairVerdict.ONLY_HEAD
    elif base.status.went_wrong:
        verdict = PairVerdict.FIXED if can_clear(head.outcome, Outcome(base.status)) else PairVerdict.NOT_COMPARED
    else:
        verdict = PairVerdict.WITHIN_NOISE
    has_changed = verdict in (
        PairVerdict.NEWLY_FAILING,
        PairVerdict.FIXED,
        PairVerdict.ONLY_BASE,
        PairVerdict.ONLY_HEAD,
    )
    is_doubted = has_changed and 0 < _count(pair, standard) < standard.failure_tries
    doubt = Doubt.UNCONFIRMED if is_doubted else None
    return ComparedPair(base, head, verdict, excuse=excuse, measure_again=doubt, tries=pair)


def _deciding_base(tries: Tries, standard: Standard) -> ResultSummary | None:
    """Where the base is not measured again, its further tries are earlier results, which only lend their timings."""
    return None if not tries else best_of(tries) if standard.in_turns else tries[0]


def _by_timing(pair: Pair, standard: Standard) -> ComparedPair:
    heads = [new for new in pair.head if any(time_ratio(old, new) for old in pair.base)]
    if not heads:
        return _without_timings(pair, standard)
    head = _fastest(heads, standard)
    bases = [old for old in pair.base if time_ratio(old, head)]
    base = _fastest(bases, standard)
    ratio, policy = time_ratio(base, head, standard.by_fastest_call), standard.policy_for(base, head)
    assert ratio
    verdict, noise = judge_timing(1, ratio, policy), None
    if verdict is not PairVerdict.WITHIN_NOISE and (noise := _noise_between(base, head)):
        verdict = judge_timing(1, ratio, policy, noise.ratio)

    limit, doubt = policy.limit(noise.ratio if noise else 1), None
    # In turns, one slow timing of the base could hide half a slowdown. A track keeps medians, so those count for it.
    is_suspect = ratio >= math.sqrt(limit) if standard.in_turns else (time_ratio(base, head) or 1) >= limit
    if verdict is PairVerdict.SLOWER or is_suspect:
        doubt = Doubt.SLOWER
    elif standard.in_turns and verdict is PairVerdict.FASTER:
        doubt = Doubt.FASTER
    elif standard.in_turns and min(len(bases), len(heads)) < MIN_REMEASUREMENTS:
        doubt = Doubt.UNCONFIRMED
    if verdict is PairVerdict.SLOWER and standard.confirms and len(heads) < MIN_REMEASUREMENTS:
        verdict = PairVerdict.NOT_COMPARED
    most = TRIES_ON_CPU if head.on_cpu and max(ratio, 1 / ratio) < NEIGHBOUR_RATIO else TRIES
    doubt = doubt if _count(pair, standard) < most else None
    return ComparedPair(base, head, verdict, ratio, noise, measure_again=doubt, tries=pair)


def _without_timings(pair: Pair, standard: Standard) -> ComparedPair:
    """The two sides have no timings that can be held against each other."""
    timed = [old for old in pair.base if old.median_s]
    base, head = best_of(timed or pair.base) if pair.base else None, best_of(pair.head)
    most = TRIES_ON_CPU if head.on_cpu else TRIES
    doubt = None
    if head.median_s and not timed:
        timing = head.whole.timing if head.whole and head.on_cpu else None
        is_unsteady = head.disturbed or (timing and not timing["converged"])
        doubt, most = Doubt.UNSTEADY if is_unsteady and not standard.in_turns else None, TRIES_WITHOUT_BASE
    elif head.median_s and not any(old.trusted_s for old in pair.base):
        doubt = Doubt.DISTURBED if standard.in_turns or head.disturbed else None
    elif head.median_s:  # one stall on the host can make the clock change its method
        doubt = Doubt.DISTURBED if head.disturbed else Doubt.OTHER_METHOD
    is_unasked = head.whole is not None and head.whole.untimed
    excuse = None if (timed or head.median_s) and not is_unasked else Excuse.UNTIMED
    doubt = doubt if _count(pair, standard) < most else None
    return ComparedPair(base, head, PairVerdict.NOT_COMPARED, excuse=excuse, measure_again=doubt, tries=pair)


def _shifts(pair: Pair, standard: Standard) -> list[MeasureChange]:
    """Of each side's passes the best stands, or the base's latest where it is not measured again."""
    shifts = []
    for measure, rule in RULES.items():
        if not (olds := _values(pair.base, measure)) or not (news := _values(pair.head, measure)):
            continue
        (old_cost, before), (new_cost, after) = min(olds) if standard.in_turns else olds[0], min(news)
        if old_cost == new_cost:
            continue
        base, head = pair.base[0], pair.head[0]
        policy = standard.policy_for(base, head) if measure is Measure.SPEEDUP else rule.policy
        is_alike = rule.is_exact or same_setting(base.method, head.method)
        if is_alike and judge_timing(old_cost, new_cost, policy) is not PairVerdict.WITHIN_NOISE:
            shifts.append(MeasureChange(measure, before, after, _within_range(new_cost / old_cost)))
    return shifts


def _values(tries: Tries, measure: Measure) -> list[tuple[float, float]]:
    """The cost and the value of each try that has one that counts."""
    values = [(found, value) for found in tries if (value := measure.of(found)) is not None]
    costs = [(cost(measure, value, found.disturbed), value) for found, value in values if found.status is Status.PASS]
    return [each for each in costs if 0 < each[0] < math.inf]


def _within_range(ratio: float) -> float:
    return min(max(ratio, 1 / _WIDEST_RATIO), _WIDEST_RATIO)


def _count(pair: Pair, standard: Standard) -> int:
    """How often the case has been measured."""
    return min(len(pair.base), len(pair.head)) if standard.in_turns else len(pair.head)


def _precedence(found: ResultSummary) -> tuple[int, bool, bool, bool, float]:
    rank = 0 if found.status.went_wrong else 1 if found.status.executed else 2
    return rank, found.status not in _FATAL, found.outcome is Outcome.KNOWN, not found.trusted_s, found.median_s or 0


def _fastest(tries: Tries, standard: Standard) -> ResultSummary:
    return min(tries, key=lambda found: (standard.by_fastest_call and _fastest_call_s(found)) or found.median_s or 0)


def _fastest_call_s(found: ResultSummary) -> float | None:
    """What a call takes on a CPU with no busy neighbour: the fastest one, but at least half the median."""
    if not (found.on_cpu and found.median_s and found.whole and found.whole.timing):
        return None
    return min(max(found.whole.timing["min_s"], found.median_s / 2), found.median_s)


def _noise_between(base: ResultSummary, head: ResultSummary) -> PairNoise | None:
    """From the noisier of their histories, or else from the two timings' own intervals."""
    if known := [ratio for found in (base, head) if (ratio := noise_ratio(found.history))]:
        return PairNoise(max(known), "history")
    fast, slow = map(_interval, sorted((base, head), key=lambda found: found.median_s or 0))
    return PairNoise(min(fast[1] / slow[0], _WIDEST_RATIO), "intervals") if fast and slow else None


def _interval(found: ResultSummary) -> tuple[float, float] | None:
    """Its ends, as shares of the median. One sample, such as a call that a trace holds once, has none."""
    timing, median = found.whole and found.whole.timing, found.median_s
    if not (timing and median and 0 < timing["low_s"] / median <= 1 <= timing["high_s"] / median):
        return None
    return (timing["low_s"] / median, timing["high_s"] / median) if timing["samples"] > 1 else None


def _faults(found: ResultSummary) -> Sequence[str]:
    return found.whole.faults if found.whole else ()


def _output_change(pair: Pair) -> OutputChange | None:
    """Another backend or device is expected to round in its own way."""
    if not pair.base or (base := pair.base[0]).bits == (head := pair.head[0]).bits or base.target != head.target:
        return None
    return output_change(base.bits, head.bits)


def _is_loosened(pair: Pair) -> bool:
    """Only a result whose output was judged records its bound, so the base's first such try speaks for it."""
    head = next((new.whole for new in pair.head if new.whole and new.whole.bound_note), None)
    ran = [old for old in pair.base if old.status.executed] if head else []
    if not (head and ran):
        return False
    base = next((old for old in ran if old.status in (Status.PASS, Status.FAIL)), ran[0]).whole
    return base is not None and is_looser(head, base)
