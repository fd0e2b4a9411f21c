"""Seeded histories of timings, built as a level times noise."""

import numpy as np

NOISES = {
    "quiet": lambda rng, n: rng.normal(0, 0.005, n),
    "normal 2%": lambda rng, n: rng.normal(0, 0.02, n),
    "normal 5%": lambda rng, n: rng.normal(0, 0.05, n),
    "normal 15%": lambda rng, n: rng.normal(0, 0.15, n),
    "heavy tails": lambda rng, n: 0.02 * rng.standard_t(3, n),
    "spikes": lambda rng, n: rng.normal(0, 0.01, n) + rng.exponential(0.5, n) * (rng.random(n) < 0.05),
    "rare slow mode": lambda rng, n: rng.normal(0, 0.01, n) + 0.3 * (rng.random(n) < 0.2),
    "two equal modes": lambda rng, n: rng.normal(0, 0.01, n) + 0.3 * (rng.random(n) < 0.5),
    "timer ticks": lambda rng, n: np.log(np.round(rng.normal(8.4, 0.3, n)) / 8),
}


def levels(*spells):
    """`levels((20, 1.0), (5, 1.2))` is twenty points at 1.0, then five at 1.2."""
    return [level for points, level in spells for _ in range(points)]


def ramp(points, start, end):
    return np.geomspace(start, end, points + 1)[1:].tolist()


def noisy(values, kind="quiet", seed=0):
    return (np.array(values) * np.exp(NOISES[kind](np.random.default_rng(seed), len(values)))).tolist()


def eventful(points, seed):
    """Steps, drifts, bursts and flat stretches in both directions, in random order."""
    rng = np.random.default_rng(seed)
    values = [1.0]
    while len(values) < points:
        length, target = int(rng.integers(1, 120)), values[-1] * rng.uniform(0.8, 1.25)
        values += ramp(length, values[-1], target) if rng.random() < 0.4 else [target] * length
    return noisy(values[:points], list(NOISES)[seed % len(NOISES)], seed)
