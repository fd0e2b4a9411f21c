"""What counts as worse: the verdicts, the policies for times, and the order of failures. Alerts share them too."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from app.detection import MIN_CHANGE
from app.rules.outcomes import WRONG, Outcome

_FAILING = (*WRONG, Outcome.KNOWN)
_FATAL = (Outcome.CRASH, Outcome.TIMEOUT)  # these take the caller's process with them
_ROUNDING = 1 - 1e-9  # so that rounding does not decide a change of exactly the threshold


class PairVerdict(StrEnum):
    """The verdict on one pair of base and head results, worst first."""

    NEWLY_FAILING = "newly_failing"
    SLOWER = "slower"
    MORE_MEMORY = "more_memory"
    LOOSENED = "loosened"  # its kernel's owner has widened or replaced the error bound
    STILL_FAILING = "still_failing"
    ONLY_BASE = "only_base"
    FIXED = "fixed"
    FASTER = "faster"
    ONLY_HEAD = "only_head"
    NOT_COMPARED = "not_compared"
    WITHIN_NOISE = "within_noise"


@dataclass(frozen=True)
class Policy:
    """Which changes of time matter, as shares: 0.05 is 5%."""

    min_change: float
    min_unexplained: float  # the threshold that applies when the software did not change
    max_noise: float = math.inf  # noise never excuses a larger change than this

    def limit(self, noise: float = 1.0, *, explained: bool = True) -> float:
        """Return the smallest ratio that counts as a change. `noise` is a ratio too, from `noise_ratio`."""
        least = self.min_change if explained else self.min_unexplained
        return max((1 + least) * _ROUNDING, min(noise / _ROUNDING, 1 + self.max_noise))


COMPARISON = Policy(MIN_CHANGE, MIN_CHANGE)
ALERTS = Policy(MIN_CHANGE, MIN_CHANGE)
# A worker shares its CPU with whatever else runs there, and a busy neighbour slows the re-measurements too.
ALERTS_ON_WORKER_CPU = Policy(0.25, 0.75)
# However noisy its history, a kernel must not get away with taking twice as long. 50% is halfway there.
GATE = Policy(MIN_CHANGE, MIN_CHANGE, max_noise=0.5)
GATE_ON_CPU = Policy(0.5, 0.5, max_noise=0.5)
UPGRADE_ON_CPU = Policy(0.25, 0.25, max_noise=0.5)


@dataclass(frozen=True)
class Thresholds:
    """The thresholds that users have set. A series' threshold overrides its op's, and both override a policy's."""

    by_series: Mapping[int, float] = field(default_factory=dict)
    by_op: Mapping[str, float] = field(default_factory=dict)

    def apply(self, policy: Policy, op: str, series_id: int | None) -> Policy:
        chosen = (series_id and self.by_series.get(series_id)) or self.by_op.get(op)
        return replace(policy, min_change=chosen, min_unexplained=chosen) if chosen else policy


def is_graver(head: Outcome | None, base: Outcome | None) -> bool:
    """Whether `head` is a crash or timeout and `base` a milder failure, so that `head` is reported as new."""
    return head in _FATAL and base in _FAILING and base not in _FATAL


def can_clear(head: Outcome, base: Outcome | None) -> bool:
    """Whether `head` can clear the failure `base`. An unchecked result cannot clear a wrong output."""
    return head is not Outcome.TIMED or base not in (Outcome.FAIL, Outcome.KNOWN)


def judge_timing(
    base_s: float, head_s: float, policy: Policy, noise: float = 1.0, *, explained: bool = True
) -> PairVerdict:
    """Compare two times, whose timing methods must have the `same_setting`."""
    limit = policy.limit(noise, explained=explained)
    if head_s >= base_s * limit:
        return PairVerdict.SLOWER
    return PairVerdict.FASTER if base_s >= head_s * limit else PairVerdict.WITHIN_NOISE
