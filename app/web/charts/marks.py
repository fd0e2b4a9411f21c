"""Where the driver, a library, the commit or the algorithm changed along a history."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from app.environments import Difference, Facts, stack_difference
from app.web.queries.timeline import Sample

MOST_MARKS = 200


class Mark(NamedTuple):
    sample: Sample  # the first after the change
    difference: Difference

    @property
    def routine(self) -> bool:
        """A nightly run has a new commit every time."""
        return set(self.difference) <= {"commit"}


def marks_along(samples: Sequence[Sample], facts: Mapping[str, Facts]) -> list[Mark]:
    """Of very many, the newest, and routine ones last of all."""
    marks = []
    environment_id, algorithm = samples[0].environment_id if samples else "", None
    for sample in samples:
        moved = sample.environment_id != environment_id
        difference = stack_difference(facts[environment_id], facts[sample.environment_id]) if moved else {}
        if algorithm and sample.ran and sample.ran != algorithm:
            difference["algorithm"] = {"before": algorithm, "after": sample.ran}
        if difference:
            marks.append(Mark(sample, difference))
        environment_id, algorithm = sample.environment_id, sample.ran or algorithm
    kept = sorted(marks, key=lambda mark: not mark.routine)[-MOST_MARKS:]
    return sorted(kept, key=lambda mark: (mark.sample.at, mark.sample.id))
