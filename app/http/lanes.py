"""Threads apart from the server's shared pool, for work that must not wait for the rest or hold it up."""

from dataclasses import dataclass, field

from anyio import CapacityLimiter


@dataclass(frozen=True)
class Lanes:
    """A request that waits for its lane holds no thread and no connection to the database."""

    health: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(4))
