"""Results as comparisons see them, and which of two lists' results belong together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from app.rules.comparable import SeriesKey, method_of
from app.rules.cost import CostTarget
from app.rules.environments import Facts
from app.rules.names import tidy_name
from app.rules.outcomes import Outcome, op_of, outcome_of, ran_on_cpu
from app.rules.outputs import Bits, bits_of
from opsuite.cases.case import case_id
from opsuite.measures import speedup
from opsuite.results import Result, Status


class ResultSummary(NamedTuple):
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
    baseline_s: float | None
    peak_bytes: int | None
    launch_s: float | None
    first_call_s: float | None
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
            baseline_s=result.baseline_s,
            peak_bytes=result.peak_bytes,
            launch_s=result.launch_s,
            first_call_s=result.first_call_s,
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
    def target(self) -> CostTarget:
        return CostTarget(self.backend, self.device)

    @property
    def trusted_s(self) -> float | None:
        return None if self.disturbed else self.median_s or None

    @property
    def speedup(self) -> float | None:
        return speedup(self.baseline_s, self.median_s)

    @property
    def trouble(self) -> str:
        return f"{self.status}: {self.whole.reason}" if self.whole and self.whole.reason else str(self.status)


Tries = Sequence[ResultSummary]  # of one case on one side: its own result first, and none if the side lacks the case


class Pair(NamedTuple):
    base: Tries
    head: Tries


def tries_by_key(results: Iterable[ResultSummary]) -> dict[SeriesKey, list[ResultSummary]]:
    tries = defaultdict(list)
    for found in results:
        tries[found.key].append(found)
    return dict(tries)


def pair_up(base: Sequence[ResultSummary], head: Sequence[ResultSummary]) -> list[Pair]:
    """By case, variant, backend and device. Of several results of one series, the last stands."""
    if is_across_backends(base, head):  # one backend's variants mean nothing to another
        before, after = _default_plans(base), _default_plans(head)
        any_device = _devices(base).isdisjoint(_devices(head))
    else:
        before, after = ({found.key: found for found in side} for side in (base, head))
        any_device = len(_devices(base)) == len(_devices(head)) == 1 and base[0].device != head[0].device
    if not any_device:
        pairs = [Pair((before[key],) if key in before else (), (new,)) for key, new in after.items()]
        return pairs + [Pair((old,), ()) for key, old in before.items() if key not in after]

    def matched(key: SeriesKey) -> SeriesKey:
        return key._replace(device="")

    counterparts: dict[SeriesKey, list[Tries]] = defaultdict(list)
    for key, found in before.items():
        counterparts[matched(key)].append((found,))
    pairs = [Pair(old, (new,)) for key, new in after.items() for old in counterparts.get(matched(key), [()])]
    paired = {matched(key) for key in after}
    return pairs + [Pair((old,), ()) for key, old in before.items() if matched(key) not in paired]


def is_across_backends(base: Sequence[ResultSummary], head: Sequence[ResultSummary]) -> bool:
    before, after = ({found.backend for found in side} for side in (base, head))
    return len(before) == len(after) == 1 and before != after


def _default_plans(side: Sequence[ResultSummary]) -> dict[SeriesKey, ResultSummary]:
    """Keyed without backend or variant. An import may have its default's result only under a variant's name."""
    named = [found for found in side if found.variant and found.whole and found.whole.default_plan]
    return {
        SeriesKey(m.case_id, "", "", m.device): m for m in (*named, *(found for found in side if not found.variant))
    }


def _devices(side: Sequence[ResultSummary]) -> set[str]:
    return {found.device for found in side}
