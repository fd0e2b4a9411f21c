"""Why a call got slower or larger: how what it did differs between two results, and whether its baseline moved too."""

import math
from collections import Counter
from collections.abc import Iterator

from app.rules.verdicts import COMPARISON
from opsuite.results import Activity, Result
from opsuite.units import format_seconds

NAMES_SHOWN = 3
LONGEST_NAME = 60


def explain(before: Result, after: Result, *, with_baseline: bool) -> list[str]:
    """The baseline says something only of a call that got slower."""
    found = [_activity_change(before, after), _baseline_change(before, after) if with_baseline else None]
    return list(filter(None, found))


def _activity_change(before: Result, after: Result) -> str | None:
    """As in "3 → 5 launches, adds aten::copy_ twice; BLOCK_M 128 → 64"."""
    if not (before.activity and after.activity):
        return None
    old, new = before.activity, after.activity
    return "; ".join(filter(None, [_launches(old, new), _allocations(old, new), ", ".join(_tuning(old, new))])) or None


def _baseline_change(before: Result, after: Result) -> str | None:
    """A baseline that shows half the slowdown points to a cause that they share."""
    old, new = before.baseline_s, after.baseline_s
    if not (old and new and before.median_s and after.median_s) or before.baseline != after.baseline:
        return None
    name = f"its baseline, {_short(after.baseline)}," if after.baseline else "its baseline"
    if new / old < COMPARISON.limit():
        verb = "did not slow down with it"
    elif new / old < math.sqrt(after.median_s / before.median_s):
        verb = "slowed down much less"
    else:
        verb = "slowed down too"
    return f"{name} {verb} ({format_seconds(old)} → {format_seconds(new)})"


def _launches(before: Activity, after: Activity) -> str:
    old, new = Counter(before["launches"]), Counter(after["launches"])
    totals = [f"{old.total():,} → {new.total():,} launches"] if old.total() != new.total() else []
    changes = [f"{verb} {_some(names)}" for verb, names in (("adds", new - old), ("drops", old - new)) if names]
    return ", ".join(totals + changes)


def _some(counts: Counter[str]) -> str:
    times = {1: "", 2: " twice"}
    shown = [_short(name) + times.get(count, f" {count:,} times") for name, count in counts.most_common(NAMES_SHOWN)]
    return " and ".join(shown + [f"{len(counts) - NAMES_SHOWN} more"] * (len(counts) > NAMES_SHOWN))


def _allocations(before: Activity, after: Activity) -> str:
    old, new = before.get("allocations"), after.get("allocations")
    return "" if old is None or new is None or old == new else f"{old:,} → {new:,} allocations"


def _tuning(before: Activity, after: Activity) -> Iterator[str]:
    old, new = before.get("tuned", {}), after.get("tuned", {})
    for kernel in (kernel for kernel in new if kernel in old):
        where = f" in {_short(kernel)}" * (len(new) > 1)
        for name in old[kernel] | new[kernel]:
            was, now = (_short(settings[kernel].get(name, "unset")) for settings in (old, new))
            if was != now:
                yield f"{_short(name)} {was} → {now}{where}"


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
