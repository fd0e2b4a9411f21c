"""When to stop sampling, and what the samples say. Pure functions of the samples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_Z_95 = 1.96


@dataclass(frozen=True)
class Rule:
    precision: float = 0.005  # the median's 95% interval must lie within this share of it
    min_samples: int = 10
    min_seconds: float = 0.01  # a burst of samples can agree with itself and still be unlike the next
    max_seconds: float = 0.25
    min_slow_samples: int = 5  # taken even past `max_seconds`


@dataclass(frozen=True)
class SampleSummary:
    median: float
    low: float
    high: float
    minimum: float
    spread: float
    count: int

    def is_precise(self, rule: Rule) -> bool:
        reach = max(self.high - self.median, self.median - self.low)
        return self.count >= rule.min_samples and reach <= rule.precision * self.median


def summarise(samples: Sequence[float]) -> SampleSummary:
    """The median and its 95% interval. The interval comes from ranks, so it assumes no particular distribution."""
    ordered, count = np.sort(samples), len(samples)
    median = float(ordered[(count - 1) // 2] + ordered[count // 2]) / 2
    # The number of samples below the true median is binomial, with mean n/2 and deviation √n/2.
    outside = max(math.floor((count - _Z_95 * math.sqrt(count) - 1) / 2), 0)
    quartiles = float(ordered[-1 - count // 4] - ordered[count // 4])
    low, high, minimum = float(ordered[outside]), float(ordered[-1 - outside]), float(ordered[0])
    return SampleSummary(median, low, high, minimum, quartiles / median if median else 0.0, count)


def should_stop(samples: Sequence[float], elapsed: float, rule: Rule) -> bool:
    if elapsed >= rule.max_seconds:
        return len(samples) >= rule.min_slow_samples
    return elapsed >= rule.min_seconds and _is_checkpoint(len(samples)) and summarise(samples).is_precise(rule)


def _is_checkpoint(count: int) -> bool:
    """True four times per doubling of the count. Testing after every sample would cost n², and stop on a lucky run."""
    return count % (1 << max(count.bit_length() - 3, 0)) == 0
