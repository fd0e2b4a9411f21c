"""How soon, and how often falsely, imported series alert when they step together at an upgrade.

    python -m benchmarks.upgrade_alerts SERIES.json...

A file lists the series of one project as `{"values": [...]}`, with a value for each night. Each is divided by its
running median, which leaves the noise and what the series share of it. Every night in turn is taken to be an upgrade.
"""

import json
import random
import sys
from pathlib import Path
from statistics import median

from app.alerts.rules.problems import WINDOW
from app.detection import find_slowdowns
from app.detection.early import YOUNG, chance_of_young_step, is_beyond_chance, is_young_step

WARM_UP = 20
STEPS = (1.08, 1.15, 1.4)
STEPPED = 5  # series that an upgrade slows


def noise_of(values: list[float]) -> list[float]:
    return [value / median(values[max(night - 10, 0) : night + 11]) for night, value in enumerate(values)]


def points_to_alert(project: list[list[float]], upgrade: int) -> int | None:
    for age in YOUNG:
        start = max(upgrade + age - WINDOW - 1, 0)
        stepped = sum(is_young_step(series[start:upgrade], series[upgrade : upgrade + age]) for series in project)
        if is_beyond_chance(stepped, len(project) * chance_of_young_step(upgrade - start, age)):
            return age
    return None


def slowed(project: list[list[float]], upgrade: int, ratio: float, rng: random.Random) -> list[list[float]]:
    chosen = rng.sample(range(len(project)), STEPPED)
    return [
        [*series[:upgrade], *(value * ratio for value in series[upgrade:])] if index in chosen else series
        for index, series in enumerate(project)
    ]


def main() -> None:
    for path in map(Path, sys.argv[1:]):
        project = [noise_of(series["values"]) for series in json.loads(path.read_text())]
        nights, rng = range(WARM_UP, len(project[0]) - max(YOUNG)), random.Random(0)
        early = {night for night in nights if points_to_alert(project, night)}
        usual = {onset for series in project for onset in find_slowdowns(series)}.intersection(nights)
        print(f"{path.name}: {len(project)} series, {len(nights)} upgrades")
        print(f"  false alerts: {len(usual)} by the detector, {len(early)} by this rule ({len(early - usual)} new)")
        for ratio in STEPS:
            found = sum(points_to_alert(slowed(project, night, ratio, rng), night) == min(YOUNG) for night in nights)
            print(f"  {STEPPED} series {ratio - 1:.0%} slower: {found / len(nights):.0%} alert on the second point")


if __name__ == "__main__":
    main()
