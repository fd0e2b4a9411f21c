"""What an array library reports of one call."""

from collections import Counter
from dataclasses import dataclass, field

from opsuite.results import Activity

# An activity is stored with every result.
MOST_NAMES, MOST_TUNED, MOST_SETTINGS, LONGEST_NAME = 24, 8, 12, 80
OTHERS = "(others)"


@dataclass
class Usage:
    peak_bytes: int | None = None  # of what the library allocated during the call
    allocations: int | None = None
    launches: Counter[str] = field(default_factory=Counter)
    tuned: dict[str, dict[str, object]] = field(default_factory=dict)

    @property
    def activity(self) -> Activity | None:
        """The commonest launches by name, and the rest in one count."""
        if self.allocations is None and not self.launches:
            return None
        launches: Counter[str] = Counter()
        for rank, (name, count) in enumerate(self.launches.most_common()):
            launches[name[:LONGEST_NAME] if rank < MOST_NAMES else OTHERS] += count
        activity = Activity(launches=dict(launches))
        if self.allocations is not None:
            activity["allocations"] = self.allocations
        if tuned := list(self.tuned.items())[:MOST_TUNED]:
            activity["tuned"] = {kernel[:LONGEST_NAME]: _as_text(settings) for kernel, settings in tuned}
        return activity


def _as_text(settings: dict[str, object]) -> dict[str, str]:
    return {name[:LONGEST_NAME]: str(value)[:LONGEST_NAME] for name, value in list(settings.items())[:MOST_SETTINGS]}
