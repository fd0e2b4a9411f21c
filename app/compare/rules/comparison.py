"""Two lists of results, paired and judged. Nothing here needs a server: `compare(pair_up(base, head))`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple, Self

from app.rules.cost import Change, KnownModel, ModelCost, Step, Target, cost_of, greatest_share, weighted_ratio
from app.rules.environments import Difference, Facts, merged, stack_difference
from app.rules.history import method_of, same_method
from app.rules.names import tidy_name
from app.rules.noise import noise_ratio
from app.rules.outcomes import Outcome, op_of, outcome_of, ran_on_cpu
from app.rules.outputs import Bits, OutputChange, bits_of, output_change
from app.rules.verdicts import COMPARISON, PairVerdict, Thresholds, judge_outcome, judge_timing
from opsuite.cases import case_id
from opsuite.results import Result, Status
from opsuite.units import format_seconds

_WIDEST_RATIO = 1e18  # an import can claim any time, and JSON has no infinity
_RANK = {verdict: rank for rank, verdict in enumerate(PairVerdict)}
_OUTPUT_RANK = _RANK[PairVerdict.NOT_COMPARED] - 0.5  # before the cases of which there is nothing to tell

NoiseBasis = Literal["history", "intervals"]


class SeriesKey(NamedTuple):
    """What the results of one series share, whatever the track."""

    case_id: str
    variant: str
    backend: str
    device: str


class Measurement(NamedTuple):
    """As much of a result as pairing and judging need. A side has thousands, so the whole is read only on demand."""

    case_id: str
    variant: str  # empty for the backend's default choice
    backend: str
    device: str
    op: str
    on_cpu: bool
    status: Status
    outcome: Outcome
    median_s: float | None  # only a pass has one
    disturbed: bool
    method: str | None
    bits: Bits | None
    result_id: int  # these three are 0 for a result that is not stored
    series_id: int
    run_id: int
    env: Facts
    whole: Result | None = None
    history: Sequence[float] = ()  # earlier timings that show its noise, oldest first

    @classmethod
    def of(cls, result: Result, checked: bool = True) -> Self:
        return cls(
            case_id=case_id(result.case),
            variant=tidy_name(result.variant or ""),
            backend=tidy_name(result.backend),
            device=tidy_name(result.device),
            op=op_of(result.case),
            on_cpu=ran_on_cpu(result),
            status=result.status,
            outcome=outcome_of(result, checked),
            median_s=result.median_s if result.status is Status.PASS else None,
            disturbed=bool(result.disturbed),
            method=method_of(result),
            bits=bits_of(result),
            result_id=0,
            series_id=0,
            run_id=0,
            env=result.env,
            whole=result,
        )

    @property
    def key(self) -> SeriesKey:
        return tuple.__new__(SeriesKey, self[:4])  # as `_make` does, in half the time

    @property
    def target(self) -> Target:
        return Target(self.backend, self.device)

    @property
    def trusted_s(self) -> float | None:
        return None if self.disturbed else self.median_s or None

    @property
    def trouble(self) -> str:
        return f"{self.status}: {self.whole.reason}" if self.whole and self.whole.reason else str(self.status)


Pair = tuple[Measurement | None, Measurement | None]


class Noise(NamedTuple):
    ratio: float  # the slower timing over the faster can reach this by chance
    basis: NoiseBasis


class ComparedPair(NamedTuple):
    base: Measurement | None
    head: Measurement | None
    verdict: PairVerdict
    ratio: float | None = None  # head's time over base's, where both can be trusted
    noise: Noise | None = None  # only for a change that is large enough to matter
    output: OutputChange | None = None
    costs: Sequence[ModelCost] = ()  # to each model that makes the call

    @property
    def either(self) -> Measurement:
        found = self.head or self.base
        assert found
        return found


@dataclass(frozen=True)
class Comparison:
    pairs: list[ComparedPair]  # worst first
    counts: dict[PairVerdict, int]
    output_changes: dict[OutputChange, int]
    geometric_mean: float | None  # of the ratios
    timed_pairs: int
    environment_change: Difference
    weighted_mean: float | None  # head's time over base's, with each case as often as the models call it
    weighted_pairs: int
    costs: list[ModelCost]  # of all the pairs together

    def with_verdict(self, verdict: PairVerdict | None, output: OutputChange | None = None) -> list[ComparedPair]:
        pairs = [pair for pair in self.pairs if pair.output is output] if output else self.pairs
        return [pair for pair in pairs if pair.verdict is verdict] if verdict else pairs


def pair_up(base: Sequence[Measurement], head: Sequence[Measurement]) -> list[Pair]:
    """By case, variant, backend and device. Of several results of one series, the last stands."""
    if is_across_backends(base, head):  # one backend's variants mean nothing to another
        before, after = _default_plans(base), _default_plans(head)
        any_device = _devices(base).isdisjoint(_devices(head))
    else:
        before, after = ({found.key: found for found in side} for side in (base, head))
        any_device = len(_devices(base)) == len(_devices(head)) == 1 and base[0].device != head[0].device
    if not any_device:
        pairs: list[Pair] = [(before.get(key), new) for key, new in after.items()]
        return pairs + [(old, None) for key, old in before.items() if key not in after]
    matched = slice(-1)  # the device is a key's last part
    counterparts = defaultdict(list)
    for key, found in before.items():
        counterparts[key[matched]].append(found)
    pairs = [(old, new) for key, new in after.items() for old in counterparts.get(key[matched], [None])]
    paired = {key[matched] for key in after}
    return pairs + [(old, None) for key, old in before.items() if key[matched] not in paired]


def is_across_backends(base: Sequence[Measurement], head: Sequence[Measurement]) -> bool:
    before, after = ({found.backend for found in side} for side in (base, head))
    return len(before) == len(after) == 1 and before != after


def compare(
    pairs: Iterable[Pair], thresholds: Thresholds | None = None, models: Sequence[KnownModel] = ()
) -> Comparison:
    chosen = thresholds or Thresholds()
    judged = [judge_pair(base, head, chosen) for base, head in pairs]
    changes = [change_of(pair.base, pair.head) for pair in judged] if models else []
    costs, (weighted_mean, weighted_pairs) = cost_of(changes, models), weighted_ratio(changes, models)
    for index, own in enumerate(costs.each):
        judged[index] = judged[index]._replace(costs=own)
    judged.sort(key=_badness)
    logs = [math.log(pair.ratio) for pair in judged if pair.ratio]
    both = [(pair.base.env, pair.head.env) for pair in judged if pair.base and pair.head]
    return Comparison(
        pairs=judged,
        counts=dict.fromkeys(PairVerdict, 0) | Counter(pair.verdict for pair in judged),
        output_changes=dict.fromkeys(OutputChange, 0) | Counter(pair.output for pair in judged if pair.output),
        geometric_mean=math.exp(fmean(logs)) if logs else None,
        timed_pairs=len(logs),
        environment_change=stack_difference(merged(old for old, _ in both), merged(new for _, new in both)),
        weighted_mean=weighted_mean,
        weighted_pairs=weighted_pairs,
        costs=costs.total,
    )


def judge_pair(base: Measurement | None, head: Measurement | None, thresholds: Thresholds) -> ComparedPair:
    if verdict := compare_outcomes(base, head):
        return ComparedPair(base, head, verdict)
    assert base
    assert head
    # Another backend or device is expected to round in its own way.
    output = output_change(base.bits, head.bits) if base.bits != head.bits and base.target == head.target else None
    if not (ratio := time_ratio(base, head)):
        return ComparedPair(base, head, PairVerdict.NOT_COMPARED, output=output)
    policy = thresholds.apply(COMPARISON, base.op, base.series_id)
    if judge_timing(1, ratio, policy) is PairVerdict.WITHIN_NOISE:
        return ComparedPair(base, head, PairVerdict.WITHIN_NOISE, ratio, None, output)
    noise = noise_between(base, head)
    return ComparedPair(base, head, judge_timing(1, ratio, policy, noise.ratio if noise else 1), ratio, noise, output)


def change_of(base: Measurement | None, head: Measurement | None) -> Change | None:
    """None for a variant, since models get the default plan. Two backends are only ever paired on theirs."""
    if base is None or (base.variant and (head or base).backend == base.backend):
        return None
    after_s = head.trusted_s if head and time_ratio(base, head) else None
    return Change(base.case_id, base.target, base.trusted_s, after_s, head.target if head else None)


def models_of(base: Sequence[Measurement], head: Sequence[Measurement]) -> list[KnownModel]:
    """Where no server knows the models, the calls that whole results count are taken for one model's."""
    calls = {m.case_id: m.whole.calls for m in (*base, *head) if m.whole and m.whole.calls}
    timings: dict[Target, dict[str, float]] = defaultdict(dict)
    for found in base:
        if found.trusted_s and not found.variant:
            timings[found.target][found.case_id] = found.trusted_s
    return [KnownModel(Step(0, "the model", calls), target, own) for target, own in timings.items() if calls]


def time_ratio(base: Measurement, head: Measurement) -> float | None:
    """Head's time over base's, where both are undisturbed and of one method."""
    if not ((before := base.trusted_s) and (after := head.trusted_s) and same_method(base.method, head.method)):
        return None
    return after / before if 1 / _WIDEST_RATIO < after / before < _WIDEST_RATIO else None


def time_change(before_s: float, after_s: float) -> str:
    return f"{format_seconds(before_s)} → {format_seconds(after_s)}, {after_s / before_s:.2f}× the time"


def compare_outcomes(base: Measurement | None, head: Measurement | None) -> PairVerdict | None:
    """What went wrong decides, whether or not a known issue foretold it."""
    return judge_outcome(_plain_outcome(base), _plain_outcome(head))


def noise_between(base: Measurement, head: Measurement) -> Noise | None:
    """From the noisier of their histories, or else from the two timings' own intervals."""
    if known := [ratio for found in (base, head) if (ratio := noise_ratio(found.history))]:
        return Noise(max(known), "history")
    fast, slow = map(_interval, sorted((base, head), key=lambda found: found.median_s or 0))
    return Noise(min(fast[1] / slow[0], _WIDEST_RATIO), "intervals") if fast and slow else None


def _plain_outcome(found: Measurement | None) -> Outcome | None:
    if found is None:
        return None
    return Outcome(found.status) if found.outcome is Outcome.KNOWN else found.outcome


def _interval(found: Measurement) -> tuple[float, float] | None:
    """Its ends, as shares of the median. One sample, such as a call that a trace holds once, has none."""
    timing, median = found.whole and found.whole.timing, found.median_s
    if not (timing and median and 0 < timing["low_s"] / median <= 1 <= timing["high_s"] / median):
        return None
    return (timing["low_s"] / median, timing["high_s"] / median) if timing["samples"] > 1 else None


def _default_plans(side: Sequence[Measurement]) -> dict[SeriesKey, Measurement]:
    """Keyed without backend or variant. An import may have its default's result only under a variant's name."""
    named = [found for found in side if found.variant and found.whole and found.whole.default_plan]
    return {
        SeriesKey(m.case_id, "", "", m.device): m for m in (*named, *(found for found in side if not found.variant))
    }


def _devices(side: Sequence[Measurement]) -> set[str]:
    return {found.device for found in side}


def _badness(pair: ComparedPair) -> tuple[float, float, float, int]:
    ratio = pair.ratio or 1
    size = ratio if pair.verdict is PairVerdict.FASTER else -ratio
    rank = min(_RANK[pair.verdict], _OUTPUT_RANK) if pair.output else _RANK[pair.verdict]
    return rank, -greatest_share(pair.costs), size, pair.either.series_id
