"""How each kind of comparison judges: which changes of time matter to it, and how much evidence it asks for."""

from dataclasses import dataclass, field, replace
from typing import Self

from app.compare.rules.pairing import ResultSummary
from app.rules.verdicts import COMPARISON, GATE, GATE_ON_CPU, UPGRADE_ON_CPU, Policy, Thresholds


@dataclass(frozen=True)
class Standard:
    on_gpu: Policy
    on_cpu: Policy
    by_fastest_call: bool = True  # on a CPU, where a busy neighbour slows most calls but seldom all
    confirms: bool = False  # a slowdown counts only once it has been timed twice
    in_turns: bool = False  # the base is measured again too
    failure_tries: int = 1  # of each side, where a case has begun or ceased to fail
    only_outcome_and_time: bool = False  # other measures and loosened bounds are left out
    needs_memory: bool = True  # a case whose peak is no longer known counts as not compared
    excuses_known: bool = False  # a known issue is not held against the head
    thresholds: Thresholds = field(default_factory=Thresholds)

    def policy_for(self, base: ResultSummary, head: ResultSummary) -> Policy:
        policy = self.on_cpu if base.on_cpu or head.on_cpu else self.on_gpu
        return self.thresholds.apply(policy, base.op, base.series_id)

    def with_min_change(self, share: float | None) -> Self:
        if not share:
            return self
        on_gpu, on_cpu = (replace(each, min_change=share, min_unexplained=share) for each in (self.on_gpu, self.on_cpu))
        return replace(self, on_gpu=on_gpu, on_cpu=on_cpu)


FOR_PAGES = Standard(COMPARISON, COMPARISON, by_fastest_call=False, needs_memory=False)
FOR_FILES = Standard(GATE, GATE_ON_CPU)
FOR_GATE = Standard(GATE, GATE_ON_CPU, confirms=True, excuses_known=True)
FOR_CHECKOUT = replace(FOR_GATE, in_turns=True)
FOR_UPGRADE = Standard(GATE, UPGRADE_ON_CPU, confirms=True, in_turns=True)
# A search steers by single timings, and confirms only the boundary that it ends at.
FOR_BISECT = replace(FOR_UPGRADE, confirms=False, failure_tries=2, only_outcome_and_time=True)
