"""Which result of one side answers to which of the other."""

from collections.abc import Sequence
from operator import attrgetter

from app.compare.sides import Reading

Pair = tuple[Reading | None, Reading | None]


def pair_up(base: Sequence[Reading], head: Sequence[Reading]) -> list[Pair]:
    """By case, variant, backend and device. Where each side has just one backend, or one device, it need not match."""
    if _one_each(base, head, "backend") and base[0].backend != head[0].backend:
        # One backend's variants mean nothing to another.
        base, head = ([reading for reading in side if not reading.variant] for side in (base, head))
    key = attrgetter("case_id", "variant", *(name for name in ("backend", "device") if not _one_each(base, head, name)))
    before, after = (dict(zip(map(key, side), side, strict=True)) for side in (base, head))
    shared_or_new: list[Pair] = [(before.pop(name, None), reading) for name, reading in after.items()]
    return shared_or_new + [(reading, None) for reading in before.values()]


def _one_each(base: Sequence[Reading], head: Sequence[Reading], field: str) -> bool:
    return all(len(set(map(attrgetter(field), side))) == 1 for side in (base, head))
