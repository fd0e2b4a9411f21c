"""How far apart timings of one series can be by chance."""

import math
from collections.abc import Sequence

import numpy as np

from app.detection.fitting import trailing_noise
from app.detection.policy import BAND, HABIT, SWING_MARGIN

FEWEST_TIMINGS = 5
NOISE_TIMINGS = 20  # how many of a series' timings a comparison reads
_JUMP_IN_DEVIATIONS = 1.81  # for normal noise, one move in five between two draws is at least this large
_WIDEST_LOG = 100  # an import can claim any time, and JSON has no infinity


def noise_ratio(timings: Sequence[float], *, against_level: bool = False) -> float | None:
    """Return the ratio that two timings of this series rarely exceed, or None if there are too few timings.

    With `against_level`, the ratio is between one timing and the series' level. It comes from the same noise estimates
    as the detector uses.
    """
    if len(timings) < FEWEST_TIMINGS:
        return None
    logs = np.log(timings)
    noise = trailing_noise(logs, HABIT)
    # A step or a drift widens the scatter about the level, but hardly the moves from one timing to the next.
    deviation = min(noise.jitter[-1], noise.jump[-1] / _JUMP_IN_DEVIATIONS)
    low = np.interp(HABIT * (len(logs) - 1), np.arange(len(logs)), np.sort(logs))  # a quantile; `np.quantile` is slow
    between_modes = noise.swing(float(low))[-1]
    width = max(BAND * deviation * (1 if against_level else math.sqrt(2)), SWING_MARGIN * between_modes)
    return math.exp(min(width, _WIDEST_LOG))
