"""Many pairs, judged and summed up. Nothing here needs a server: `compare(pair_up(base, head))`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from app.compare.rules.judging import ComparedPair, judge_pair
from app.compare.rules.pairing import Pair, ResultSummary
from app.compare.rules.standards import FOR_PAGES, Standard
from app.rules.cost import (
    CostTarget,
    KnownModel,
    ModelCost,
    ModelStep,
    TimeChange,
    cost_of,
    greatest_share,
    weighted_ratio,
)
from app.rules.environments import Difference, merged, stack_difference
from app.rules.outputs import OutputChange
from app.rules.verdicts import PairVerdict

_RANK = {verdict: rank for rank, verdict in enumerate(PairVerdict)}
_OUTPUT_RANK = _RANK[PairVerdict.NOT_COMPARED] - 0.5  # before the cases of which there is nothing to tell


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


def compare(pairs: Iterable[Pair], standard: Standard = FOR_PAGES, models: Sequence[KnownModel] = ()) -> Comparison:
    return sum_up([judge_pair(pair, standard) for pair in pairs], models)


def sum_up(judged: Sequence[ComparedPair], models: Sequence[KnownModel]) -> Comparison:
    changes = [change_of(pair.base, pair.head, pair.ratio) for pair in judged] if models else []
    costs, (weighted_mean, weighted_pairs) = cost_of(changes, models), weighted_ratio(changes, models)
    pairs = list(judged)
    for index, own in enumerate(costs.each):
        pairs[index] = pairs[index]._replace(costs=own)
    pairs.sort(key=_badness)
    logs = [math.log(pair.ratio) for pair in pairs if pair.ratio]
    both = [(pair.base.env, pair.head.env) for pair in pairs if pair.base and pair.head]
    return Comparison(
        pairs=pairs,
        counts=dict.fromkeys(PairVerdict, 0) | Counter(pair.verdict for pair in pairs),
        output_changes=dict.fromkeys(OutputChange, 0) | Counter(pair.output for pair in pairs if pair.output),
        geometric_mean=math.exp(fmean(logs)) if logs else None,
        timed_pairs=len(logs),
        environment_change=stack_difference(merged(old for old, _ in both), merged(new for _, new in both)),
        weighted_mean=weighted_mean,
        weighted_pairs=weighted_pairs,
        costs=costs.total,
    )


def change_of(
    base: ResultSummary | None, head: ResultSummary | None = None, ratio: float | None = None
) -> TimeChange | None:
    """None for a variant, since models get the default plan. Two backends are only ever paired on theirs."""
    if base is None or (base.variant and (head or base).backend == base.backend):
        return None
    after_s = base.trusted_s * ratio if base.trusted_s and ratio else None
    return TimeChange(base.case_id, base.target, base.trusted_s, after_s, head.target if head else None)


def models_of(base: Sequence[ResultSummary], head: Sequence[ResultSummary]) -> list[KnownModel]:
    """Where no server knows the models, the calls that whole results count are taken for one model's."""
    old, new = ({m.case_id: m.whole.calls for m in side if m.whole and m.whole.calls} for side in (base, head))
    before, after = ModelStep(0, "the model", old or new), ModelStep(0, "the model", new)
    timings: dict[CostTarget, dict[str, float]] = defaultdict(dict)
    for found in base:
        if found.trusted_s and not found.variant:
            timings[found.target][found.case_id] = found.trusted_s
    return [KnownModel(before, target, own, after) for target, own in timings.items() if before.calls]


def _badness(pair: ComparedPair) -> tuple[float, float, float, int]:
    ratio = pair.ratio or 1
    size = ratio if pair.verdict is PairVerdict.FASTER else -ratio
    rank = min(_RANK[pair.verdict], _OUTPUT_RANK) if pair.output or pair.shifts else _RANK[pair.verdict]
    return rank, -greatest_share(pair.costs) if pair.costs else 0, size, pair.either.series_id
