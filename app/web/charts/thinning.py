"""Fewer points for a long history, without losing what a reader is looking for."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from app.db.portable import batches
from app.web.queries.timeline import Sample

UNTHINNED = 1200
STRETCHES = 300
MOST_FAILURES = 2000


def thin(samples: Sequence[Sample]) -> list[Sample]:
    """Each stretch keeps its extremes and one result of each outcome. Failures all stay, unless they are legion."""
    if len(samples) <= UNTHINNED:
        return list(samples)
    kept = {samples[0].id, samples[-1].id}
    for stretch in batches(samples, math.ceil(len(samples) / STRETCHES)):
        kept.update(sample.id for sample in _notable(stretch))
    failures = [sample.id for sample in samples if sample.went_wrong]
    onsets = [after.id for before, after in pairwise(samples) if after.went_wrong and not before.went_wrong]
    kept.update(failures if len(failures) <= MOST_FAILURES else onsets[-MOST_FAILURES:])
    return [sample for sample in samples if sample.id in kept]


def _notable(stretch: Sequence[Sample]) -> Iterator[Sample]:
    for disturbed in (False, True):
        if timed := [s for s in stretch if s.median_s is not None and s.disturbed == disturbed]:
            yield from (extreme(timed, key=lambda s: s.median_s or 0) for extreme in (min, max))
    yield max(stretch, key=lambda sample: sample.error_share or 0)
    yield from {sample.outcome: sample for sample in reversed(stretch)}.values()
