"""The band that a series' timings stay in while nothing changes."""

import math
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from app.compare.noise import jitter, reach
from app.web.queries.timeline import Sample

STRETCH = 40  # long enough to know its noise, short enough to follow a drift
MOST_STRETCHES = 300


class Stretch(NamedTuple):
    start: datetime
    end: datetime
    low_s: float
    high_s: float


def noise_band(samples: Sequence[Sample], onset_ids: Collection[int]) -> Iterator[Stretch]:
    """A stretch never spans a detected change. One that is too short to show its noise has no band."""
    timed = [sample for sample in samples if sample.median_s and not sample.disturbed]
    longest = max(STRETCH, len(timed) / MOST_STRETCHES)
    onsets = [index for index, sample in enumerate(timed) if sample.id in onset_ids]
    for start, end in pairwise([0, *onsets, len(timed)]):
        pieces = max(math.ceil((end - start) / longest), 1)
        for first, after in pairwise(start + (end - start) * piece // pieces for piece in range(pieces + 1)):
            timings = [sample.median_s or 0 for sample in timed[first:after]]
            if (noise := jitter(timings)) is not None:
                level, width = median(timings), reach(noise)
                yield Stretch(timed[first].at, timed[min(after, end - 1)].at, level / width, level * width)
