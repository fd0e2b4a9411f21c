"""Finding a step among a series' first timings, before the other searches have a level to compare with."""

import math
from collections.abc import Sequence
from statistics import median

from app.detection.policy import BAND, HOLD, MIN_CHANGE
from app.detection.records import Change
from app.detection.together import BY_CHANCE, chance_of_young_step

GROSS = 2  # a step by this factor is believed even after a single timing
LONGEST_WAIT = 30


def find_early_step(values: Sequence[float], min_change: float = MIN_CHANGE) -> Change | None:
    """Find a step that follows fewer than HOLD timings.

    So few timings say little about the noise, so every later timing must be slower than all of them. The step counts at
    its fifth point if it is by a factor of GROSS, or if it follows two timings and is far wider than the range of the
    later ones. Any other step counts once that order is too unlikely to be chance.
    """
    found = []
    for onset in range(1, min(HOLD, len(values) - HOLD + 1)):
        top = max(values[:onset])
        for end in range(onset + HOLD, min(len(values), LONGEST_WAIT) + 1):
            since = values[onset:end]
            gap = min(since) / top
            # In a steady climb, the gap is no wider than the later timings' own range.
            if gap < 1 + min_change or math.log(gap) <= math.log(median(since[-HOLD:]) / median(since[:HOLD])):
                break
            is_plain = onset > 1 and gap >= (max(since) / min(since)) ** BAND
            if gap >= GROSS or is_plain or chance_of_young_step(onset, len(since)) < BY_CHANCE:
                found.append((end, -gap, Change(onset, end - 1, "step", median(values[:onset]), median(since))))
                break
    return min(found, key=lambda each: each[:2])[2] if found else None
